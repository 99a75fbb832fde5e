//! What every request gets: an id, a line in the log, a count, and errors in one format.

use std::time::Instant;

use axum::extract::{MatchedPath, Request, State};
use axum::http::{HeaderName, HeaderValue, Method, header};
use axum::middleware::Next;
use axum::response::Response;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;
use tracing::Instrument;
use tracing::field::Empty;

use super::{Probes, Problem, problem};
use crate::store::Backlog;

pub(super) const REQUEST_ID: HeaderName = HeaderName::from_static("x-request-id");

type RequestLabels = [(&'static str, String); 3];

pub(super) struct Metrics {
    registry: Registry,
    requests: Family<RequestLabels, Histogram, fn() -> Histogram>,
    backlog: Family<[(&'static str, &'static str); 1], Gauge>,
    database_up: Gauge,
}

impl Metrics {
    pub fn register(mut registry: Registry) -> Self {
        let histogram: fn() -> Histogram = || Histogram::new(exponential_buckets(0.001, 4.0, 9));
        let requests = Family::new_with_constructor(histogram);
        let (backlog, database_up) = (Family::default(), Gauge::default());
        let help = "Time to the start of the reply";
        registry.register("http_request_seconds", help, requests.clone());
        let help = "Unfinished work in the database";
        registry.register("backlog", help, backlog.clone());
        let help = "1 when the database answers";
        registry.register("database_up", help, database_up.clone());
        Self {
            registry,
            requests,
            backlog,
            database_up,
        }
    }

    /// The OpenMetrics text. `backlog` is absent when the database did not answer.
    pub fn encode(&self, backlog: Option<Backlog>) -> Result<String, std::fmt::Error> {
        self.database_up.set(backlog.is_some().into());
        if let Some(backlog) = backlog {
            let set = |kind, count| self.backlog.get_or_create(&[("kind", kind)]).set(count);
            set("jobs", backlog.jobs);
            set("waiting_tasks", backlog.waiting_tasks);
            set("leased_tasks", backlog.leased_tasks);
        }
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &self.registry)?;
        Ok(text)
    }
}

/// Logs name the route, never the path, query or headers, which may hold a key or a user's text.
pub(super) async fn observe(State(state): State<Probes>, request: Request, next: Next) -> Response {
    let started = Instant::now();
    let id = request_id(&request);
    let route = request.extensions().get::<MatchedPath>();
    let route = route.map_or("other", MatchedPath::as_str).to_owned();
    let method = match *request.method() {
        Method::GET | Method::HEAD => "GET",
        Method::POST => "POST",
        Method::DELETE => "DELETE",
        _ => "other",
    };
    let span = tracing::info_span!("request", request_id = id, job_id = Empty);
    let mut response = next.run(request).instrument(span.clone()).await;

    let status = response.status();
    let failed = status.is_client_error() || status.is_server_error();
    let media_type = response.headers().get(header::CONTENT_TYPE);
    if failed && media_type.is_none_or(|media_type| media_type != problem::MEDIA_TYPE) {
        response = Problem::from_rejection(response).await;
    }
    let headers = response.headers_mut();
    headers.extend(HeaderValue::try_from(id).ok().map(|id| (REQUEST_ID, id)));
    let nosniff = HeaderValue::from_static("nosniff");
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, nosniff);

    let (status, seconds) = (status.as_u16(), started.elapsed().as_secs_f64());
    if method == "GET" && !failed {
        tracing::debug!(parent: &span, method, route, status, seconds, "request");
    } else {
        tracing::info!(parent: &span, method, route, status, seconds, "request");
    }
    let labels = [
        ("method", method.into()),
        ("route", route),
        ("status", status.to_string()),
    ];
    state
        .metrics
        .requests
        .get_or_create(&labels)
        .observe(seconds);
    response
}

/// The caller's own id if it is plain and short, so that logs can be joined across services.
fn request_id(request: &Request) -> String {
    let plain = |id: &&str| {
        let allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte);
        (1..=64).contains(&id.len()) && id.bytes().all(allowed)
    };
    let given = request.headers().get(REQUEST_ID);
    let given = given.and_then(|id| id.to_str().ok()).filter(plain);
    given.map_or_else(|| format!("{:016x}", rand::random::<u64>()), String::from)
}
