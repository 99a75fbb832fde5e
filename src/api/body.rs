//! Reading request bodies within the limits on size and pace.

use std::fs::File;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use axum::body::{Body, Bytes, HttpBody};
use axum::extract::multipart::MultipartError;
use axum::extract::{FromRequest, Multipart, Request};
use axum::http::{StatusCode, header};
use bytesize::ByteSize;
use futures_util::{Stream, StreamExt, TryStreamExt, stream};
use serde::de::DeserializeOwned;
use tokio::io::{AsyncSeekExt, AsyncWriteExt, BufWriter};
use tokio::time::Instant;

use super::{AppState, Limits, Problem};
use crate::store::StoreError;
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
fn paced(body: Body, timeout: Duration) -> impl Stream<Item = Result<Bytes, Problem>> + Unpin {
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

/// A file that has arrived whole.
pub(super) struct Upload {
    pub file: File,
    pub size: u64,
    /// Only a form names its file.
    pub name: Option<String>,
}

/// Copies an upload, which is the body or its multipart field `file`, to a temporary file.
pub(super) async fn spool(request: Request, limits: &Limits) -> Result<Upload, Problem> {
    let limit = Limit(limits.max_upload, "--max-upload");
    let (parts, body) = request.into_parts();
    let declared = body.size_hint().lower();
    let chunks = paced(body, limits.client_timeout);
    let media_type = parts.headers.get(header::CONTENT_TYPE);
    if !media_type.is_some_and(|text| {
        text.as_bytes()
            .to_ascii_lowercase()
            .starts_with(b"multipart/")
    }) {
        limit.check(declared)?;
        return write_file(chunks, limit).await;
    }

    limit.check(declared.saturating_sub(ENVELOPE as u64))?;
    // The parser keeps all that it reads while it looks for a field, so that is limited too.
    let held = Arc::new(AtomicUsize::new(0));
    let counter = held.clone();
    let body = Body::from_stream(chunks.map(move |chunk| {
        let chunk = chunk?;
        if counter.fetch_add(chunk.len(), Relaxed) > ENVELOPE {
            return Err(not_one_file());
        }
        Ok(chunk)
    }));
    let mut form = Multipart::from_request(Request::from_parts(parts, body), &())
        .await
        .map_err(|rejection| Problem::new(rejection.status(), rejection.body_text()))?;
    let field = form.next_field().await?;
    let field = field.filter(|field| field.name() == Some("file"));
    let field = field.ok_or_else(not_one_file)?;
    let printable = |name: &str| name.chars().filter(|c| !c.is_control()).take(255).collect();
    let name = field.file_name().map(printable);
    let chunks = field.err_into().inspect_ok(|_| held.store(0, Relaxed));
    let upload = write_file(chunks, limit).await?;
    match form.next_field().await? {
        None => Ok(Upload { name, ..upload }),
        Some(_) => Err(not_one_file()),
    }
}

fn not_one_file() -> Problem {
    let message = "the form must have one field, named `file`; options go in the query string";
    Error::field("file", message).into()
}

impl From<MultipartError> for Problem {
    fn from(error: MultipartError) -> Self {
        let first: &dyn std::error::Error = &error;
        std::iter::successors(Some(first), |error| error.source())
            .find_map(|error| error.downcast_ref().cloned())
            .unwrap_or_else(|| {
                let detail = format!("the multipart body is invalid: {}", error.body_text());
                Self::new(StatusCode::BAD_REQUEST, detail)
            })
    }
}

async fn write_file(
    mut chunks: impl Stream<Item = Result<Bytes, Problem>> + Unpin,
    limit: Limit,
) -> Result<Upload, Problem> {
    let disk_fault = |error: std::io::Error| match error.into() {
        StoreError::Unavailable(cause) => {
            Problem::internal(format_args!("cannot write a temporary file: {cause}"))
        }
        full => full.into(),
    };
    let file = tempfile::tempfile().map_err(disk_fault)?;
    let mut writer = BufWriter::with_capacity(1 << 20, tokio::fs::File::from_std(file));
    let mut size = 0;
    while let Some(chunk) = chunks.try_next().await? {
        size += chunk.len() as u64;
        limit.check(size)?;
        writer.write_all(&chunk).await.map_err(disk_fault)?;
    }
    writer.flush().await.map_err(disk_fault)?;
    writer.rewind().await.map_err(disk_fault)?;
    Ok(Upload {
        file: writer.into_inner().into_std().await,
        size,
        name: None,
    })
}
