//! The web page, its examples and the API reference. All of it is built into the program.

use axum::extract::Path;
use axum::http::StatusCode;
use axum::http::header::{CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE};
use axum::response::{IntoResponse, Redirect, Response};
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
const POLICY: &str = "default-src 'self'; img-src 'self' blob: data:; base-uri 'none'; form-action 'self'; frame-ancestors 'none'";

macro_rules! embedded {
    ($folder:literal: $($name:literal),+) => {
        &[$(($name, include_str!(concat!("../../", $folder, "/", $name)))),+]
    };
}

type Files = &'static [(&'static str, &'static str)];

const PAGE: &str = include_str!("../../web/index.html");
const WEB: Files = embedded!("web":
    "api.js", "code.js", "datasets.js", "diagram.js", "docs.css", "docs.html", "docs.js", "dom.js",
    "form/assumptions.js", "form/columns.js", "form/controls.js", "form/data.js", "form/draft.js",
    "form/editor.js", "form/form.js", "form/question.js", "form/roles.js", "form/sheet.js", "icon.svg",
    "key.js", "labels.js", "main.js", "messages.js", "numbers.js", "paging.js", "paths.js",
    "results/compare.js", "results/history.js", "results/job.js", "results/plots.js", "results/result.js",
    "results/tables.js", "results/words.js", "screen.js", "snippets.js", "style.css", "vendor/preact.js");
const EXAMPLES: Files = embedded!("examples":
    "course.csv", "course.json", "trial.csv", "trial.json", "fertiliser.csv", "fertiliser.json", "prices.csv",
    "prices.json", "smoking.csv", "smoking.json");

/// Every address in these pages is relative, so that a proxy may put them under a prefix.
pub fn routes() -> OpenApiRouter<AppState> {
    let page = get(async || reply("index.html", PAGE));
    let page_in_folder = get(async || reply("index.html", PAGE.replace("\"./", "\"../")));
    let folder = |files: Files| get(async move |Path(name): Path<String>| file(files, &name));
    // Only Swagger UI's script and styles are used, but it serves a page of its own beside them.
    let config = Config::from("../../openapi.yaml").validator_url("none");
    OpenApiRouter::from(Router::from(SwaggerUi::new("/docs/swagger").config(config)))
        .route("/", page.clone())
        .route("/compare", page.clone())
        .route("/datasets", page.clone())
        .route("/jobs", page)
        .route("/jobs/{id}", page_in_folder)
        .route("/docs", get(async || Redirect::to("docs/")))
        .route("/docs/", get(async || file(WEB, "docs.html")))
        .route("/web/{*name}", folder(WEB))
        .route("/examples/{name}", folder(EXAMPLES))
        .routes(routes!(parse_graph))
}

fn file(files: Files, wanted: &str) -> Response {
    match files.iter().find(|(name, _)| *name == wanted) {
        Some(&(name, text)) => reply(name, text),
        None => StatusCode::NOT_FOUND.into_response(),
    }
}

fn reply(name: &str, text: impl IntoResponse) -> Response {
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
