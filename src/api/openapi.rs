//! The API's description, generated from the handlers.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use axum::http::header;
use axum::routing::get;
use utoipa::OpenApi;
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityRequirement, SecurityScheme};
use utoipa::openapi::{Content, Object, Ref, RefOr, ResponseBuilder, Schema};
use utoipa_axum::router::OpenApiRouter;

use super::{AppState, Problem, problem};

#[derive(OpenApi)]
#[openapi(
    info(
        title = "causal-bounds",
        description = "Bounds on causal effects under hidden confounding. Upload a table, submit a job, and poll it."
    ),
    servers((url = ".", description = "Where this description is served")),
    components(schemas(Problem))
)]
struct Header;

pub(super) fn routes() -> OpenApiRouter<AppState> {
    let serve = async || ([(header::CONTENT_TYPE, "application/yaml")], openapi_yaml());
    OpenApiRouter::new().route("/openapi.yaml", get(serve))
}

/// The text of `openapi.yaml`.
pub fn openapi_yaml() -> &'static str {
    static TEXT: LazyLock<String> =
        LazyLock::new(|| describe().to_yaml().expect("the description is plain data"));
    &TEXT
}

/// The handlers' own descriptions, with what they share: errors and keys.
fn describe() -> utoipa::openapi::OpenApi {
    let mut api = Header::openapi().merge_from(super::routes().into_openapi());
    let bearer = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    let components = api.components.get_or_insert_default();
    components.add_security_scheme("api_key", bearer);
    name_variants(&mut components.schemas);
    for (path, item) in &mut api.paths.paths {
        for operation in [&mut item.get, &mut item.post, &mut item.delete]
            .into_iter()
            .flatten()
        {
            for (status, meaning) in [
                ("4XX", "The request is refused; `detail` says why"),
                ("5XX", "The service cannot answer; after a 503, try again"),
            ] {
                let body = Content::new(Some(Ref::from_schema_name("Problem")));
                let response = ResponseBuilder::new()
                    .description(meaning)
                    .content(problem::MEDIA_TYPE, body);
                let responses = &mut operation.responses.responses;
                responses.insert(status.into(), response.into());
            }
            if path.starts_with("/v1/") {
                // The empty requirement is a service that has no keys.
                let key = SecurityRequirement::new("api_key", [""; 0]);
                operation.security = Some(vec![key, SecurityRequirement::default()]);
            }
        }
    }
    api
}

type Schemas = BTreeMap<String, RefOr<Schema>>;

/// Gives each variant of a tagged enum a schema of its own, such as `DesignGraph`. Client generators
/// need the names.
fn name_variants(schemas: &mut Schemas) {
    let (original, mut named) = (schemas.clone(), Schemas::new());
    for (name, schema) in schemas.iter_mut() {
        let RefOr::T(Schema::OneOf(union)) = schema else {
            continue;
        };
        for variant in &mut union.items {
            if let Some(object) = as_object(variant, &original)
                && let Some(tag) = object
                    .properties
                    .get("type")
                    .and_then(|tag| as_object(tag, &original)?.enum_values?.pop())
            {
                let words = tag.as_str().unwrap_or_default().split('_');
                let name = words.fold(name.clone(), |name, word| {
                    name + &word[..1].to_uppercase() + &word[1..]
                });
                *variant = Ref::from_schema_name(&name).into();
                named.insert(name, object.into());
            }
        }
    }
    schemas.extend(named);
}

/// Merges the parts of an `allOf`: left apart, settings that deny unknown fields would deny their tag.
fn as_object(schema: &RefOr<Schema>, schemas: &Schemas) -> Option<Object> {
    match schema {
        RefOr::Ref(link) => as_object(schemas.get(link.ref_location.rsplit('/').next()?)?, schemas),
        RefOr::T(Schema::Object(object)) => Some(object.clone()),
        RefOr::T(Schema::AllOf(all)) => {
            let mut whole = Object::new();
            whole.description.clone_from(&all.description);
            for part in &all.items {
                let part = as_object(part, schemas)?;
                whole.properties.extend(part.properties);
                whole.required.extend(part.required);
            }
            Some(whole)
        }
        _ => None,
    }
}
