//! Who may call: the checks on Host, Origin and API key.

use std::collections::HashMap;
use std::net::IpAddr;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use axum::extract::{FromRequestParts, Request, State};
use axum::http::request::Parts;
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderName, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::Response;
use tower_http::cors::CorsLayer;

use super::observe::REQUEST_ID;
use super::{Access, AppState, Problem};

/// A good key is looked up again after this long, so a revocation takes this long to bite.
const TRUSTED_FOR: Duration = Duration::from_secs(1);

/// The owner of what a request under `/v1` makes and sees: its key's name, or `""` with no keys.
#[derive(Debug, Clone)]
pub struct Caller(pub String);

impl FromRequestParts<AppState> for Caller {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &AppState) -> Result<Self, Problem> {
        let caller = parts.extensions.get().cloned();
        caller.ok_or_else(|| Problem::internal("a route outside /v1 asked for the caller"))
    }
}

/// The owners of the secrets seen lately; `None` stands for a request with no key.
#[derive(Default)]
pub(super) struct KnownKeys(Mutex<HashMap<Option<String>, (String, Instant)>>);

pub(super) async fn admit(
    State(state): State<AppState>,
    mut request: Request,
    next: Next,
) -> Result<Response, Problem> {
    let headers = request.headers();
    check_origin(&state.access, headers)?;
    // With no keys, a page at a name that resolves to loopback could otherwise read everything.
    if !is_local(text(headers, header::HOST)) && owner(&state, None).await?.is_some() {
        return Err(Problem::new(
            StatusCode::FORBIDDEN,
            "without API keys the Host must be localhost; to serve another name, run `causal-bounds keys create NAME`",
        ));
    }
    if request.uri().path().starts_with("/v1/") {
        let caller = authenticate(&state, headers).await?;
        request.extensions_mut().insert(caller);
    }
    Ok(next.run(request).await)
}

fn text(headers: &HeaderMap, name: HeaderName) -> &str {
    let value = headers.get(name).and_then(|value| value.to_str().ok());
    value.unwrap_or_default()
}

fn is_local(host: &str) -> bool {
    host.parse::<Authority>().is_ok_and(|authority| {
        let name = authority.host();
        let address = name.trim_matches(['[', ']']).parse::<IpAddr>();
        name.eq_ignore_ascii_case("localhost") || address.is_ok_and(|address| address.is_loopback())
    })
}

fn check_origin(access: &Access, headers: &HeaderMap) -> Result<(), Problem> {
    let Some(origin) = headers.get(header::ORIGIN) else {
        return Ok(());
    };
    let own = text(headers, header::ORIGIN)
        .split_once("://")
        .is_some_and(|(_, host)| host.eq_ignore_ascii_case(text(headers, header::HOST)));
    if own || access.allow_origin.contains(origin) {
        return Ok(());
    }
    Err(Problem::new(
        StatusCode::FORBIDDEN,
        "pages from this Origin may not call the service; --allow-origin admits one",
    ))
}

async fn authenticate(state: &AppState, headers: &HeaderMap) -> Result<Caller, Problem> {
    let secret = text(headers, header::AUTHORIZATION)
        .split_once(' ')
        .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
        .map(|(_, secret)| secret.trim());
    owner(state, secret).await?.map(Caller).ok_or_else(|| {
        let detail = match secret {
            Some(_) => "this API key is unknown or revoked",
            None => "send an API key in the header `Authorization: Bearer KEY`",
        };
        Problem::new(StatusCode::UNAUTHORIZED, detail)
    })
}

async fn owner(state: &AppState, secret: Option<&str>) -> Result<Option<String>, Problem> {
    if secret.is_none() && state.access.exposed {
        return Ok(None);
    }
    let known = || {
        state
            .known_keys
            .0
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    };
    let key = secret.map(String::from);
    if let Some((owner, checked)) = known().get(&key)
        && checked.elapsed() < TRUSTED_FOR
    {
        return Ok(Some(owner.clone()));
    }
    let checked = Instant::now();
    let owner = state.store.owner(secret).await?;
    match &owner {
        Some(owner) => known().insert(key, (owner.clone(), checked)),
        None => known().remove(&key),
    };
    Ok(owner)
}

/// Nothing unless some origin is allowed.
pub(super) fn cors(access: &Access) -> Option<CorsLayer> {
    let idempotency_key = HeaderName::from_static("idempotency-key");
    (!access.allow_origin.is_empty()).then(|| {
        CorsLayer::new()
            .allow_origin(access.allow_origin.clone())
            .allow_methods([Method::GET, Method::POST, Method::DELETE])
            .allow_headers([
                header::AUTHORIZATION,
                header::CONTENT_TYPE,
                idempotency_key,
                REQUEST_ID,
            ])
            .expose_headers([header::LOCATION, header::RETRY_AFTER, REQUEST_ID])
            .max_age(Duration::from_secs(600))
    })
}
