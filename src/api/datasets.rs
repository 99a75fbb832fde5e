//! Uploading, listing and removing datasets.

use axum::Json;
use axum::extract::{Path, Query, Request, State};
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;
use tracing::Instrument;
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;
use uuid::Uuid;

use super::paging::{self, Page};
use super::{AppState, Caller, Problem, body, upload};
use crate::store::{self, Erasure, StoreError};
use crate::table::{ColumnSummary, ReadOptions};

pub fn routes() -> OpenApiRouter<AppState> {
    OpenApiRouter::new()
        .routes(routes!(upload_dataset, list_datasets))
        .routes(routes!(get_dataset, delete_dataset))
}

/// An uploaded table.
#[derive(Serialize, ToSchema)]
struct Dataset {
    id: String,
    /// The file's name, if it came in a form.
    #[schema(required = true)]
    name: Option<String>,
    #[schema(format = DateTime)]
    created_at: String,
    rows: usize,
    columns: Vec<ColumnSummary>,
    /// What was done to read the file, such as skipping title rows.
    notes: Vec<String>,
}

impl From<store::Dataset> for Dataset {
    fn from(dataset: store::Dataset) -> Self {
        Self {
            id: dataset.id,
            name: dataset.name,
            created_at: humantime::format_rfc3339_millis(dataset.created_at).to_string(),
            rows: dataset.summary.rows,
            columns: dataset.summary.columns,
            notes: dataset.summary.notes,
        }
    }
}

/// The bytes of a file.
#[derive(ToSchema)]
#[schema(value_type = String, format = Binary)]
#[expect(dead_code, reason = "it only describes the body")]
struct FileBytes(Vec<u8>);

#[derive(ToSchema)]
#[expect(dead_code, reason = "it only describes the body")]
struct FileForm {
    file: FileBytes,
}

/// Upload a table
///
/// The format is told from the file's content.
#[utoipa::path(post, path = "/v1/datasets", tag = "datasets", params(ReadOptions),
    request_body(content(
        (FileBytes = "application/octet-stream"),
        (String = "text/csv"),
        (FileForm = "multipart/form-data"),
    )),
    responses((status = 201, description = "The stored dataset", body = Dataset)))]
async fn upload_dataset(
    State(state): State<AppState>,
    Caller(owner): Caller,
    Query(options): Query<ReadOptions>,
    request: Request,
) -> Result<impl IntoResponse, Problem> {
    let upload = body::Upload::open(request, &state.limits).await?;
    // In a task of its own, so that a client who hangs up leaves no half-stored dataset.
    let hung_up = CancellationToken::new();
    let _until_dropped = hung_up.clone().drop_guard();
    let stored =
        tokio::spawn(upload::store(state, owner, options, upload, hung_up).in_current_span());
    let dataset = stored.await.map_err(Problem::internal)??;
    let location = [(header::LOCATION, format!("/v1/datasets/{}", dataset.id))];
    Ok((StatusCode::CREATED, location, Json(Dataset::from(dataset))))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
struct Listing {
    /// The most items on the page.
    #[param(minimum = 1, maximum = 200, default = 50)]
    limit: Option<u32>,
    /// The `next` of the page before.
    after: Option<String>,
}

/// List datasets
#[utoipa::path(get, path = "/v1/datasets", tag = "datasets", params(Listing),
    responses((status = 200, description = "Newest first", body = Page<Dataset>)))]
async fn list_datasets(
    State(state): State<AppState>,
    Caller(owner): Caller,
    Query(listing): Query<Listing>,
) -> Result<Json<Page<Dataset>>, Problem> {
    let window = paging::window(listing.limit, listing.after.as_deref())?;
    let found = state.store.datasets(&owner, window).await?;
    Ok(Json(found.into()))
}

pub(super) fn parse_id(id: &str) -> Result<Uuid, StoreError> {
    id.parse().map_err(|_| StoreError::NoDataset)
}

/// Describe a dataset
#[utoipa::path(get, path = "/v1/datasets/{id}", tag = "datasets", params(("id" = String, Path)),
    responses((status = 200, description = "The dataset's columns", body = Dataset)))]
async fn get_dataset(
    State(state): State<AppState>,
    Caller(owner): Caller,
    Path(id): Path<String>,
) -> Result<Json<Dataset>, Problem> {
    Ok(Json(
        state.store.dataset(&owner, parse_id(&id)?).await?.into(),
    ))
}

/// Delete a dataset
///
/// Refused with 409 while an unfinished job uses it. Finished jobs keep their results.
#[utoipa::path(delete, path = "/v1/datasets/{id}", tag = "datasets", params(("id" = String, Path)),
    responses((status = 204, description = "Deleted"),
        (status = 202, description = "Deleted; its bytes will be erased shortly")))]
async fn delete_dataset(
    State(state): State<AppState>,
    Caller(owner): Caller,
    Path(id): Path<String>,
) -> Result<StatusCode, Problem> {
    let id = parse_id(&id)?.to_string();
    Ok(deleted(state.store.delete_dataset(&owner, &id).await?))
}

pub(super) fn deleted(erasure: Erasure) -> StatusCode {
    match erasure {
        Erasure::Done => StatusCode::NO_CONTENT,
        Erasure::Pending => StatusCode::ACCEPTED,
    }
}
