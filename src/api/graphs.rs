//! Identification, and queries of a learned distribution.

use axum::Json;
use axum::body::Body;
use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use futures_util::stream;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::{AppState, FinishedJob, JsonBody, Problem, blocking};
use crate::discrete::{Distribution, Generator};

use crate::graph::{Question, Verdict};
use crate::report::spreadsheet_safe;
use crate::spec::{Assignment, Estimand, Level};
use crate::{Error, Result, refuse};

const MOST_ROWS: usize = 10_000_000;
const MOST_CELLS: usize = 1_000_000_000;
/// Rows are drawn and sent about this many cells at a time.
const CELLS_PER_CHUNK: usize = 1 << 18;

pub fn routes() -> OpenApiRouter<AppState> {
    OpenApiRouter::new()
        .routes(routes!(identify))
        .routes(routes!(probabilities))
        .routes(routes!(samples))
}

/// Identify an effect
///
/// Says whether the observed distribution determines the effect in this graph, with the formula or
/// the hedge that blocks it. Needs no data.
#[utoipa::path(post, path = "/v1/identify", tag = "graphs", request_body = Question,
    responses((status = 200, description = "The verdict", body = Verdict)))]
async fn identify(JsonBody(question): JsonBody<Question>) -> Result<Json<Verdict>, Problem> {
    Ok(Json(blocking(move || question.answer()).await?))
}

/// Events whose probabilities are wanted under one intervention.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Events {
    /// A level for every treatment of the job.
    #[serde(rename = "do")]
    #[schema(value_type = IndexMap<String, Level>)]
    intervention: Assignment,
    /// Variables that an event leaves out are summed out.
    #[schema(value_type = Vec<IndexMap<String, Level>>)]
    events: Vec<Assignment>,
}

#[derive(Serialize, ToSchema)]
struct Probabilities {
    /// In the order of `events`.
    probabilities: Vec<f64>,
}

/// Evaluate a learned distribution
#[utoipa::path(post, path = "/v1/jobs/{id}/probabilities", tag = "graphs", request_body = Events,
    params(("id" = String, Path, description = "A job with the `distribution` estimand")),
    responses((status = 200, description = "One probability for each event", body = Probabilities)))]
async fn probabilities(
    State(state): State<AppState>,
    job: FinishedJob,
    JsonBody(asked): JsonBody<Events>,
) -> Result<Json<Probabilities>, Problem> {
    let model = distribution(&job, &state).await?;
    let evaluate = move || model.probabilities(&asked.intervention, &asked.events);
    let probabilities = blocking(evaluate).await?;
    Ok(Json(Probabilities { probabilities }))
}

/// Rows to draw under one intervention.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Draws {
    /// A level for every treatment of the job.
    #[serde(rename = "do")]
    #[schema(value_type = IndexMap<String, Level>)]
    intervention: Assignment,
    #[schema(maximum = 10_000_000)]
    rows: usize,
    #[serde(default)]
    seed: u64,
}

/// Sample from a learned distribution
#[utoipa::path(post, path = "/v1/jobs/{id}/samples", tag = "graphs", request_body = Draws,
    params(("id" = String, Path, description = "A job with the `distribution` estimand")),
    responses((status = 200, description = "One column for each variable", body = String, content_type = "text/csv")))]
async fn samples(
    State(state): State<AppState>,
    job: FinishedJob,
    JsonBody(draws): JsonBody<Draws>,
) -> Result<impl IntoResponse, Problem> {
    let model = distribution(&job, &state).await?;
    let sheet = blocking(move || Sheet::new(&model, &draws)).await?;
    let chunks = stream::try_unfold(sheet, |mut sheet| {
        tokio::task::spawn_blocking(move || sheet.next_chunk().map(|chunk| (chunk, sheet)))
    });
    let headers = [(header::CONTENT_TYPE, "text/csv; charset=utf-8")];
    Ok((headers, Body::from_stream(chunks)))
}

async fn distribution(job: &FinishedJob, state: &AppState) -> Result<Distribution, Problem> {
    match (&job.request.estimand, job.model(state).await?) {
        (Estimand::Distribution { .. }, Some(model)) => {
            blocking(move || Distribution::from_stored(&model)).await
        }
        (Estimand::Distribution { .. }, None) => Err(Problem::new(
            StatusCode::CONFLICT,
            "the data refute this job's graph, so it learned no distribution; see its `warnings`",
        )),
        _ => Err(Problem::new(
            StatusCode::CONFLICT,
            "this job learned no distribution; submit one whose `estimand.type` is `distribution`",
        )),
    }
}

/// Generated rows as CSV, a chunk at a time.
struct Sheet {
    generator: Generator,
    header: Vec<u8>,
    /// For each variable and level, the cell and the separator after it.
    cells: Vec<Vec<Vec<u8>>>,
    rows_left: usize,
}

impl Sheet {
    fn new(model: &Distribution, draws: &Draws) -> Result<Self> {
        let width = model.variables().count();
        let most = MOST_ROWS.min(MOST_CELLS / width);
        if draws.rows > most {
            refuse!(
                "rows",
                "ask for at most {most} at a time, changing `seed` for more"
            );
        }
        let (mut header, mut cells) = (Vec::new(), Vec::new());
        for (place, (name, levels)) in model.variables().enumerate() {
            let end = if place + 1 == width { b'\n' } else { b',' };
            header.extend(cell(name, end)?);
            let levels = levels.iter().map(|level| cell(&level.to_string(), end));
            cells.push(levels.collect::<Result<_>>()?);
        }
        Ok(Self {
            generator: model.generator(&draws.intervention, draws.seed)?,
            rows_left: draws.rows,
            header,
            cells,
        })
    }

    fn next_chunk(&mut self) -> Option<Vec<u8>> {
        let rows = self.rows_left.min(CELLS_PER_CHUNK / self.cells.len());
        self.rows_left -= rows;
        let mut chunk = std::mem::take(&mut self.header);
        let block = self.generator.block(rows);
        for row in 0..rows {
            for (cells, levels) in self.cells.iter().zip(&block) {
                chunk.extend_from_slice(&cells[usize::from(levels[row])]);
            }
        }
        (!chunk.is_empty()).then_some(chunk)
    }
}

fn cell(text: &str, end: u8) -> Result<Vec<u8>> {
    let mut builder = csv::WriterBuilder::new();
    let mut writer = builder.buffer_capacity(64).from_writer(Vec::new());
    let written = writer.write_record([spreadsheet_safe(text).as_bytes()]);
    written.map_err(Error::internal)?;
    let mut bytes = writer.into_inner().map_err(Error::internal)?;
    bytes.pop();
    bytes.push(end);
    Ok(bytes)
}
