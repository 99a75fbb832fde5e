//! A call's keywords as a request. Only the short forms are known here: every other field passes through.

use causal_bounds_core::graph::Question;
use causal_bounds_core::spec::{Request, from_json};
use causal_bounds_core::{Error, Result, refuse};
use causal_bounds_formats::ReadOptions;
use itertools::Itertools;
use pyo3::prelude::*;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};
use utoipa::PartialSchema;

use crate::{detached, to_json};

type Fields = Map<String, Value>;

/// Each keyword that picks a design, with that design's type.
const DESIGNS: [(&str, &str); 3] = [
    ("instruments", "instrument"),
    ("mediators", "mediator"),
    ("graph", "graph"),
];

/// The request that the keywords stand for, with its defaults filled in.
#[pyfunction]
pub fn request(py: Python, keywords: &str) -> PyResult<String> {
    detached(py, || {
        let mut fields: Fields = parse(keywords)?;
        let design = design(&mut fields)?;
        fields.insert("design".into(), design);
        make_lists::<Request>(&mut fields);
        let treatments: Vec<String> =
            parse_keyword("treatments", &to_json(&fields.get("treatments"))?)?;
        for (name, value) in &mut fields {
            match (name.as_str(), value) {
                ("at", Value::Array(all)) => all
                    .iter_mut()
                    .try_for_each(|one| assign(one, &treatments, name))?,
                ("versus", one) => assign(one, &treatments, name)?,
                ("estimand", choice) => tag(choice, "mean"),
                ("method", choice) => tag(choice, "auto"),
                _ => {}
            }
        }
        to_json(&parse::<Request>(&to_json(&fields)?)?)
    })
}

/// The keyword `do` as a level for each treatment.
#[pyfunction]
pub fn intervention(py: Python, level: &str, treatments: Vec<String>) -> PyResult<String> {
    detached(py, || {
        let mut value = parse(level)?;
        assign(&mut value, &treatments, "do")?;
        to_json(&value)
    })
}

/// The keyword `read` as an upload's query, in which a list is its entries with commas between.
#[pyfunction]
pub fn read_options(py: Python, options: &str) -> PyResult<String> {
    let text = |value: &Value| (value.as_str()).map_or_else(|| value.to_string(), String::from);
    detached(py, || {
        let mut options: Fields = parse_keyword("read", options)?;
        options.retain(|_, value| !value.is_null());
        for value in options.values_mut() {
            make_list(value);
            let entries = value.as_array().into_iter().flatten();
            *value = entries.map(text).join(",").into();
        }
        let query = to_json(&options)?;
        parse_keyword::<ReadOptions>("read", &query)?;
        Ok(query)
    })
}

pub fn question(keywords: &str) -> Result<Question> {
    let mut fields = parse(keywords)?;
    make_lists::<Question>(&mut fields);
    parse(&to_json(&fields)?)
}

/// Reads JSON that the caller never saw, so its errors give no line or column.
pub fn parse<T: DeserializeOwned>(json: &str) -> Result<T> {
    from_json(json.as_bytes()).map_err(|error| match &error {
        Error::Field { field, message }
            if let Some((message, _)) = message.rsplit_once(" at line ") =>
        {
            Error::field(field, message)
        }
        _ => error,
    })
}

/// Reads one keyword's value, with errors that start at its name.
pub fn parse_keyword<T: DeserializeOwned>(name: &str, json: &str) -> Result<T> {
    let named: std::collections::HashMap<String, T> = parse(&format!(r#"{{"{name}":{json}}}"#))?;
    (named.into_values().next()).ok_or_else(|| Error::internal("a keyword has no value"))
}

fn design(fields: &mut Fields) -> Result<Value> {
    let given = |&(keyword, kind)| Some((keyword, kind, fields.shift_remove(keyword)?));
    let mut picks = DESIGNS.iter().filter_map(given).collect_vec();
    let mut design = fields.shift_remove("design").unwrap_or(json!({}));
    if let [(first, ..), (second, ..), ..] = picks[..] {
        refuse!(
            second,
            "`{first}` picks another design; give only one, or draw both in `graph`"
        );
    }
    let Some((keyword, kind, mut value)) = picks.pop() else {
        tag(&mut design, "confounded");
        return Ok(design);
    };
    tag(&mut design, kind);
    if design["type"] != kind || design.get(keyword).is_some() {
        refuse!(
            "design",
            "`{keyword}` already picks the design; give only one of the two"
        );
    }
    // Checked here, because an error inside the design would not name the keyword.
    if keyword == "graph" {
        parse_keyword::<String>(keyword, &to_json(&value)?)?;
    } else {
        make_list(&mut value);
        parse_keyword::<Vec<String>>(keyword, &to_json(&value)?)?;
    }
    design[keyword] = value;
    Ok(design)
}

/// A name stands for the choice of that type, and settings with no type for those of the `usual` one.
fn tag(choice: &mut Value, usual: &str) {
    match choice {
        Value::Object(settings) => drop(settings.entry("type").or_insert(usual.into())),
        _ => *choice = json!({"type": choice.take()}),
    }
}

/// A bare level is one of the only treatment.
fn assign(value: &mut Value, treatments: &[String], keyword: &str) -> Result<()> {
    match treatments {
        _ if value.is_object() => {}
        [only] => *value = json!({only: value.take()}),
        _ => refuse!(
            keyword,
            "give a dict of values by treatment, since there is not exactly one"
        ),
    }
    Ok(())
}

/// Lets one value stand for a list of one, in every field that `T`'s schema says is a list.
fn make_lists<T: PartialSchema>(fields: &mut Fields) {
    let schema = json!(T::schema());
    for (name, value) in fields {
        let kind = &schema["properties"][name]["type"];
        if kind == "array" || kind[0] == "array" {
            make_list(value);
        }
    }
}

fn make_list(value: &mut Value) {
    if !value.is_array() {
        *value = json!([value.take()]);
    }
}
