//! The API's description, generated from the handlers.

use std::sync::LazyLock;

use axum::http::header;
use axum::routing::get;
use utoipa::OpenApi;
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityRequirement, SecurityScheme};
use utoipa::openapi::{Content, Ref, ResponseBuilder};
use utoipa_axum::router::OpenApiRouter;

use super::{AppState, Problem, problem};

#[derive(OpenApi)]
#[openapi(
    info(
        title = "causal-bounds",
        description = "Bounds on causal effects under hidden confounding. Upload a table, submit a job, and poll it."
    ),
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
