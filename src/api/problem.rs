//! Errors as RFC 9457 problem details.

use axum::Json;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use utoipa::ToSchema;

use crate::Error;
use crate::store::{Failure, StoreError};

pub(super) const MEDIA_TYPE: &str = "application/problem+json";

/// What went wrong (RFC 9457).
#[derive(Debug, Clone, Serialize, ToSchema, thiserror::Error)]
#[error("{detail}")]
pub struct Problem {
    /// Always `about:blank`: the status says what kind of problem this is.
    r#type: &'static str,
    title: &'static str,
    status: u16,
    /// Names the field, column or line at fault, and the remedy.
    detail: String,
    /// The path of the request's field that is at fault.
    #[serde(skip_serializing_if = "Option::is_none")]
    field: Option<String>,
}

impl Problem {
    pub fn new(status: StatusCode, detail: impl Into<String>) -> Self {
        Self {
            r#type: "about:blank",
            title: status.canonical_reason().unwrap_or_default(),
            status: status.as_u16(),
            detail: detail.into(),
            field: None,
        }
    }

    /// Logs the cause, which the client never sees.
    pub fn internal(cause: impl std::fmt::Display) -> Self {
        tracing::error!(%cause, "internal error");
        Self::new(
            StatusCode::INTERNAL_SERVER_ERROR,
            "the service failed; its log has the cause, under this reply's X-Request-Id",
        )
    }

    pub(super) fn not_found(what: &str) -> Self {
        Self::new(
            StatusCode::NOT_FOUND,
            format!("there is no {what} with this id; GET /v1/{what}s lists yours"),
        )
    }

    /// Rewrites a refusal that axum itself made, which is plain text or empty.
    pub(super) async fn from_rejection(response: Response) -> Response {
        let (mut parts, body) = response.into_parts();
        let text = axum::body::to_bytes(body, 1 << 16)
            .await
            .unwrap_or_default();
        let detail = match parts.status {
            _ if !text.is_empty() => String::from_utf8_lossy(&text),
            StatusCode::METHOD_NOT_ALLOWED => {
                "see the Allow header for this route's methods".into()
            }
            _ => "there is no such route; /openapi.yaml lists them".into(),
        };
        parts.headers.remove(header::CONTENT_LENGTH);
        parts.headers.remove(header::CONTENT_TYPE);
        (parts.headers, Self::new(parts.status, detail)).into_response()
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        let detail = error.to_string();
        match error {
            Error::Field { field, .. } => Self {
                field: Some(field),
                ..Self::new(StatusCode::UNPROCESSABLE_ENTITY, detail)
            },
            Error::File(_) => Self::new(StatusCode::UNPROCESSABLE_ENTITY, detail),
            Error::TooLarge(_) => Self::new(StatusCode::PAYLOAD_TOO_LARGE, detail),
            Error::Stopped => Self::new(StatusCode::SERVICE_UNAVAILABLE, detail),
            Error::Internal(cause) => Self::internal(cause),
        }
    }
}

impl From<StoreError> for Problem {
    fn from(error: StoreError) -> Self {
        match error {
            StoreError::NoDataset => Self::not_found("dataset"),
            StoreError::DatasetInUse => Self::new(
                StatusCode::CONFLICT,
                "an unfinished job uses this dataset; cancel it or wait for it",
            ),
            StoreError::QueueFull => Self::new(
                StatusCode::TOO_MANY_REQUESTS,
                "you have as many unfinished jobs as the service allows (--max-queue); wait for some, or cancel them",
            ),
            StoreError::KeyReused => Error::field(
                "Idempotency-Key",
                "this key was used for a different request; send a new key",
            )
            .into(),
            StoreError::Unavailable(_) => {
                tracing::warn!(%error, "request refused");
                Self::new(
                    StatusCode::SERVICE_UNAVAILABLE,
                    "the database is unavailable; try again shortly",
                )
            }
            StoreError::DiskFull => {
                tracing::error!(%error, "request refused");
                Self::new(
                    StatusCode::INSUFFICIENT_STORAGE,
                    "the service's disk is full, so nothing was stored; deleting datasets or jobs makes room",
                )
            }
            StoreError::Refused(_) | StoreError::Broken(_) => Self::internal(error),
        }
    }
}

impl From<Failure> for Problem {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Request { field, detail } => Self {
                field,
                ..Self::new(StatusCode::UNPROCESSABLE_ENTITY, detail)
            },
            Failure::Service { detail } => Self::new(StatusCode::INTERNAL_SERVER_ERROR, detail),
        }
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let status = StatusCode::from_u16(self.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        let mut response =
            (status, [(header::CONTENT_TYPE, MEDIA_TYPE)], Json(self)).into_response();
        let (name, value) = match status {
            StatusCode::UNAUTHORIZED => (header::WWW_AUTHENTICATE, "Bearer"),
            StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE => {
                (header::RETRY_AFTER, "2")
            }
            _ => return response,
        };
        let value = HeaderValue::from_static(value);
        response.headers_mut().insert(name, value);
        response
    }
}
