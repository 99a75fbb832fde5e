//! Reading request bodies within the limits on size and pace.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use axum::body::{Body, Bytes, HttpBody};
use axum::extract::{FromRequest, Request};
use axum::http::{StatusCode, header};
use bytesize::ByteSize;
use futures_util::stream::BoxStream;
use futures_util::{StreamExt, TryStreamExt, stream};
use serde::de::DeserializeOwned;
use tokio::time::Instant;

use super::{AppState, Problem, Quotas};
use crate::{Error, spec};

/// In bytes a second. A body that trickles in more slowly runs out of time.
const SLOWEST_PACE: f64 = 1024.0;
/// Room in a multipart body for what is not the file.
const ENVELOPE: usize = 2 << 20;

/// A JSON body. Its errors name the field at fault.
pub struct JsonBody<T>(pub T);

impl<T: DeserializeOwned> FromRequest<AppState> for JsonBody<T> {
    type Rejection = Problem;

    async fn from_request(request: Request, state: &AppState) -> Result<Self, Problem> {
        let limit = Limit(state.limits.max_json, "--max-json");
        limit.check(request.body().size_hint().lower())?;
        let mut chunks = paced(request.into_body(), state.limits.client_timeout);
        let mut json = Vec::new();
        while let Some(chunk) = chunks.try_next().await? {
            limit.check((json.len() + chunk.len()) as u64)?;
            json.extend_from_slice(&chunk);
        }
        Ok(Self(spec::from_json(&json)?))
    }
}

/// A size, and the flag that sets it.
#[derive(Clone, Copy)]
struct Limit(ByteSize, &'static str);

impl Limit {
    fn check(self, bytes: u64) -> crate::Result<()> {
        let Self(most, flag) = self;
        if bytes <= most.0 {
            return Ok(());
        }
        Err(Error::TooLarge(format!(
            "the body is larger than the limit of {most} ({flag})"
        )))
    }
}

/// The body's chunks. Each buys time at the slowest pace, up to `timeout` ahead.
fn paced(body: Body, timeout: Duration) -> Chunks {
    let start = (body.into_data_stream(), timeout);
    Box::pin(stream::try_unfold(
        start,
        move |(mut chunks, left)| async move {
            let asked = Instant::now();
            match tokio::time::timeout(left, chunks.next()).await {
                Ok(None) => Ok(None),
                Ok(Some(Ok(chunk))) => {
                    let earned = Duration::from_secs_f64(chunk.len() as f64 / SLOWEST_PACE);
                    let left = (left + earned).saturating_sub(asked.elapsed());
                    Ok(Some((chunk, (chunks, left.min(timeout)))))
                }
                Ok(Some(Err(_))) => Err(Problem::new(
                    StatusCode::BAD_REQUEST,
                    "the body was cut short, so nothing was stored; send it again",
                )),
                Err(_) => Err(Problem::new(
                    StatusCode::REQUEST_TIMEOUT,
                    "the body arrived too slowly (--client-timeout), so nothing was stored",
                )),
            }
        },
    ))
}

pub(super) type Chunks = BoxStream<'static, Result<Bytes, Problem>>;

/// A file on its way: the body, or its multipart field `file`.
pub(super) struct Upload {
    /// Ends in an error unless the file arrives whole and within the limit.
    pub chunks: Chunks,
    /// The length that the request declares, if any.
    pub most_bytes: Option<u64>,
    /// Only a form names its file.
    pub name: Option<String>,
}

impl Upload {
    pub async fn open(request: Request, limits: &Quotas) -> Result<Self, Problem> {
        let limit = Limit(limits.max_upload, "--max-upload");
        let (parts, body) = request.into_parts();
        let declared = body.size_hint();
        let chunks = paced(body, limits.client_timeout);
        let media_type = parts.headers.get(header::CONTENT_TYPE);
        let media_type = media_type.and_then(|text| text.to_str().ok());
        let (name, chunks) = match media_type {
            Some(text) if text.to_ascii_lowercase().starts_with("multipart/") => {
                limit.check(declared.lower().saturating_sub(ENVELOPE as u64))?;
                only_field(chunks, multer::parse_boundary(text)?).await?
            }
            _ => {
                limit.check(declared.lower())?;
                (None, chunks)
            }
        };
        let mut size = 0;
        let limited = chunks.map(move |chunk| {
            let chunk = chunk?;
            size += chunk.len() as u64;
            limit.check(size)?;
            Ok(chunk)
        });
        Ok(Self {
            chunks: Box::pin(limited.fuse()),
            most_bytes: declared.upper(),
            name,
        })
    }
}

/// The name and content of the file in a form.
async fn only_field(body: Chunks, boundary: String) -> Result<(Option<String>, Chunks), Problem> {
    // The parser keeps all that it reads while it looks for a field, so that is limited too.
    let held = Arc::new(AtomicUsize::new(0));
    let counter = held.clone();
    let body = body.map(move |chunk| {
        let chunk = chunk?;
        if counter.fetch_add(chunk.len(), Relaxed) > ENVELOPE {
            return Err(not_one_file());
        }
        Ok(chunk)
    });
    // It also reads for as long as chunks are ready, so it is made to pause well short of that limit.
    let counter = held.clone();
    let body = body.then(move |chunk| {
        let is_far_ahead = counter.load(Relaxed) > ENVELOPE / 4;
        async move {
            if is_far_ahead {
                tokio::task::yield_now().await;
            }
            chunk
        }
    });
    let mut form = multer::Multipart::new(body, boundary);
    let field = form.next_field().await?;
    let field = field.filter(|field| field.name() == Some("file"));
    let field = field.ok_or_else(not_one_file)?;
    let printable = |name: &str| name.chars().filter(|c| !c.is_control()).take(255).collect();
    let name = field.file_name().map(printable);
    let content = field.err_into().inspect_ok(move |_| held.store(0, Relaxed));
    let end = stream::once(async move {
        match form.next_field().await? {
            None => Ok(Bytes::new()),
            Some(_) => Err(not_one_file()),
        }
    });
    Ok((name, Box::pin(content.chain(end))))
}

fn not_one_file() -> Problem {
    let message = "the form must have one field, named `file`; options go in the query string";
    Error::field("file", message).into()
}

impl From<multer::Error> for Problem {
    fn from(error: multer::Error) -> Self {
        let own = match &error {
            multer::Error::StreamReadFailed(cause) => cause.downcast_ref().cloned(),
            _ => None,
        };
        own.unwrap_or_else(|| {
            let detail = format!("the multipart body is invalid: {error}");
            Self::new(StatusCode::BAD_REQUEST, detail)
        })
    }
}
