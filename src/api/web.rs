//! The web page, its examples and the API reference. All of it is built into the program.

use axum::extract::Path;
use axum::http::StatusCode;
use axum::http::header::{CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;
use utoipa_swagger_ui::{Config, SwaggerUi};

use super::{AppState, JsonBody, Problem, blocking};
use crate::graph::Graph;

/// The page may load nothing from elsewhere, and no other page may frame it.
const POLICY: &str = "default-src 'self'; img-src 'self' blob:; base-uri 'none'; form-action 'self'; frame-ancestors 'none'";

macro_rules! embedded {
    ($folder:literal: $($name:literal),+) => {
        &[$(($name, include_str!(concat!("../../", $folder, "/", $name)))),+]
    };
}

type Files = &'static [(&'static str, &'static str)];

const WEB: Files = embedded!("web":
    "index.html", "style.css", "icon.svg", "main.js", "api.js", "dom.js", "start.js", "editor.js", "roles.js",
    "fields.js", "question.js", "assumptions.js", "diagram.js", "job.js", "result.js", "history.js", "snippets.js");
const EXAMPLES: Files = embedded!("examples":
    "fertiliser.csv", "fertiliser.json", "trial.csv", "trial.json", "smoking.csv", "smoking.json");

pub fn routes() -> OpenApiRouter<AppState> {
    let page = get(async || file(WEB, "index.html"));
    let folder = |files: Files| get(async move |Path(name): Path<String>| file(files, &name));
    // By default the reference asks an outside service to validate the description.
    let config = Config::from("/openapi.yaml")
        .validator_url("none")
        .use_base_layout();
    OpenApiRouter::from(Router::from(SwaggerUi::new("/docs").config(config)))
        .route("/", page.clone())
        .route("/jobs", page.clone())
        .route("/jobs/{id}", page)
        .route("/web/{name}", folder(WEB))
        .route("/examples/{name}", folder(EXAMPLES))
        .routes(routes!(parse_graph))
}

fn file(files: Files, wanted: &str) -> Response {
    let Some(&(name, text)) = files.iter().find(|(name, _)| *name == wanted) else {
        return StatusCode::NOT_FOUND.into_response();
    };
    let media_type = match name.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("js") => "text/javascript; charset=utf-8",
        Some("svg") => "image/svg+xml",
        Some("json") => "application/json",
        _ => "text/csv; charset=utf-8",
    };
    let headers = [
        (CONTENT_TYPE, media_type),
        (CONTENT_SECURITY_POLICY, POLICY),
        (CACHE_CONTROL, "no-cache"),
    ];
    (headers, text).into_response()
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct GraphText {
    /// Arrows, DAGitty or DOT.
    #[schema(example = "Z -> X; X -> Y; X <-> Y")]
    graph: String,
}

/// A graph as the service understands it. An edge is a pair of indices into `nodes`.
#[derive(Serialize, ToSchema)]
struct GraphEdges {
    /// Causes come before their effects.
    nodes: Vec<String>,
    directed: Vec<[usize; 2]>,
    /// Pairs that share a hidden cause.
    bidirected: Vec<[usize; 2]>,
}

/// Read a graph's nodes and edges
///
/// Nothing is stored. Latent nodes become bidirected edges.
#[utoipa::path(post, path = "/v1/graphs/parse", tag = "graphs", request_body = GraphText,
    responses((status = 200, description = "The graph", body = GraphEdges)))]
async fn parse_graph(JsonBody(text): JsonBody<GraphText>) -> Result<Json<GraphEdges>, Problem> {
    let graph = blocking(move || Graph::parse(&text.graph, "graph")).await?;
    Ok(Json(GraphEdges {
        nodes: graph.names().to_vec(),
        directed: graph.directed_edges().map(Into::into).collect(),
        bidirected: graph.bidirected_edges().map(Into::into).collect(),
    }))
}
