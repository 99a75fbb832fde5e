//! The HTTP interface.

mod body;
mod datasets;
mod events;
pub mod exports;
pub mod graphs;
mod guard;
mod jobs;
mod observe;
mod openapi;
mod operations;
mod paging;
mod prefix;
mod problem;
mod settings;
mod upload;
pub mod web;

use std::sync::Arc;

use axum::Router;
use axum::extract::FromRef;
use axum::middleware::{from_fn, from_fn_with_state};
use axum::response::IntoResponse;
use tokio::sync::Semaphore;
use tower::ServiceBuilder;
use tower_http::catch_panic::CatchPanicLayer;
use utoipa_axum::router::OpenApiRouter;

use crate::memory::Memory;
use crate::store::Store;
pub use body::JsonBody;
pub use guard::Caller;
pub use jobs::FinishedJob;
pub use openapi::openapi_yaml;
pub use operations::Probes;
pub use problem::Problem;
pub use settings::{Access, Quotas};

/// What handlers share. Clones are cheap.
#[derive(Clone)]
pub struct AppState(Arc<Shared>);

pub struct Shared {
    pub store: Store,
    pub limits: Quotas,
    access: Access,
    known_keys: guard::KnownKeys,
    memory: Memory,
    /// Turns at parsing an upload while it arrives.
    streams: Semaphore,
    probes: Probes,
}

impl std::ops::Deref for AppState {
    type Target = Shared;

    fn deref(&self) -> &Shared {
        &self.0
    }
}

impl AppState {
    pub fn new(probes: Probes, limits: Quotas, access: Access, memory: Memory) -> Self {
        Self(Arc::new(Shared {
            store: probes.store.clone(),
            limits,
            access,
            known_keys: guard::KnownKeys::default(),
            memory,
            streams: Semaphore::new(upload::MOST_STREAMS),
            probes,
        }))
    }
}

fn routes() -> OpenApiRouter<AppState> {
    OpenApiRouter::new()
        .merge(datasets::routes())
        .merge(jobs::routes())
        .merge(events::routes())
        .merge(exports::routes())
        .merge(graphs::routes())
        .merge(operations::routes())
        .merge(web::routes())
}

/// The whole service.
pub fn router(state: AppState) -> Router {
    let guards = ServiceBuilder::new()
        .layer(from_fn(prefix::restore))
        .layer(from_fn_with_state(state.clone(), guard::admit))
        .layer(CatchPanicLayer::custom(|_| {
            Problem::internal("a handler panicked").into_response()
        }));
    let mut router =
        Router::from(routes().merge(openapi::routes()).with_state(state.clone())).layer(guards);
    if let Some(cors) = guard::cors(&state.access) {
        router = router.layer(cors);
    }
    router.layer(from_fn_with_state(state.probes.clone(), observe::observe))
}

impl FromRef<AppState> for Probes {
    fn from_ref(state: &AppState) -> Self {
        state.probes.clone()
    }
}

/// Runs CPU work off the async threads. A panic in it becomes a 500.
pub async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> crate::Result<T> + Send + 'static,
) -> Result<T, Problem> {
    // Workers and disk flushes use the same pool of threads, so requests may not take them all.
    static THREADS: Semaphore = Semaphore::const_new(64);
    let thread = THREADS.acquire().await.map_err(Problem::internal)?;
    let span = tracing::Span::current();
    let result = tokio::task::spawn_blocking(move || {
        let _held = thread;
        span.in_scope(work)
    })
    .await;
    Ok(result.map_err(Problem::internal)??)
}
