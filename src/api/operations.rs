//! Health, readiness and metrics.

use std::sync::Arc;

use axum::Router;
use axum::extract::{FromRef, State};
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use prometheus_client::registry::Registry;
use tokio_util::sync::CancellationToken;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::Problem;
use super::observe::Metrics;
use crate::store::{Store, StoreError};

/// What any process, serving or only working, can report about itself.
#[derive(Clone)]
pub struct Probes {
    pub(super) store: Store,
    pub(super) metrics: Arc<Metrics>,
    pub(super) shutdown: CancellationToken,
}

impl Probes {
    /// `registry` holds the metrics of the rest of the process.
    pub fn new(store: Store, registry: Registry, shutdown: CancellationToken) -> Self {
        Self {
            store,
            metrics: Arc::new(Metrics::register(registry)),
            shutdown,
        }
    }

    pub fn router(self) -> Router {
        routes().with_state(self).into()
    }
}

pub fn routes<S: Clone + Send + Sync + 'static>() -> OpenApiRouter<S>
where
    Probes: FromRef<S>,
{
    OpenApiRouter::new()
        .routes(routes!(health))
        .routes(routes!(readiness))
        .routes(routes!(metrics))
}

/// Check that the process is alive
#[utoipa::path(get, path = "/healthz", tag = "operations",
    responses((status = 200, description = "Alive", body = String)))]
async fn health() -> &'static str {
    "ok\n"
}

/// Check that the process can serve
///
/// 503 while the database does not answer or its disk is full, and during shutdown.
#[utoipa::path(get, path = "/readyz", tag = "operations",
    responses((status = 200, description = "Ready", body = String)))]
async fn readiness(State(state): State<Probes>) -> Result<&'static str, Problem> {
    if state.shutdown.is_cancelled() {
        let detail = "the service is shutting down";
        return Err(Problem::new(StatusCode::SERVICE_UNAVAILABLE, detail));
    }
    match state.store.check_ready().await {
        Ok(()) => Ok("ok\n"),
        Err(StoreError::DiskFull) => Err(Problem::new(
            StatusCode::SERVICE_UNAVAILABLE,
            "the database's disk is full; deleting datasets or jobs makes room",
        )),
        Err(error) => Err(error.into()),
    }
}

/// Read metrics for Prometheus
#[utoipa::path(get, path = "/metrics", tag = "operations",
    responses((status = 200, description = "OpenMetrics text", body = String,
        content_type = "application/openmetrics-text")))]
async fn metrics(State(state): State<Probes>) -> Result<impl IntoResponse, Problem> {
    let backlog = state.store.backlog().await.ok();
    let text = state.metrics.encode(backlog).map_err(Problem::internal)?;
    let media_type = "application/openmetrics-text; version=1.0.0; charset=utf-8";
    Ok(([(header::CONTENT_TYPE, media_type)], text))
}
