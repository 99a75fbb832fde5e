//! The categorical columns that pandas lists beside its data.

use foldhash::HashSet;
use serde::Deserialize;
use serde::de::IgnoredAny;

#[derive(Default, Deserialize)]
struct Schema {
    #[serde(alias = "columns")]
    fields: Vec<Field>,
}

#[derive(Deserialize)]
struct Field {
    name: Option<String>,
    pandas_type: Option<String>,
    constraints: Option<Constraints>,
}

#[derive(Deserialize)]
struct Constraints {
    #[serde(rename = "enum")]
    categories: Option<IgnoredAny>,
}

/// From Parquet's `pandas` metadata, or the `schema` of JSON written with `orient="table"`.
pub fn categoricals(schema: &str) -> HashSet<String> {
    let schema: Schema = serde_json::from_str(schema).unwrap_or_default();
    let is_categorical = |field: &Field| {
        field.pandas_type.as_deref() == Some("categorical")
            || (field.constraints.as_ref()).is_some_and(|given| given.categories.is_some())
    };
    let fields = schema.fields.into_iter().filter(is_categorical);
    fields.filter_map(|field| field.name).collect()
}
