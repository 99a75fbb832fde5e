//! A job's result as CSV, SVG and a paragraph.

use axum::extract::Query;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_SECURITY_POLICY, CONTENT_TYPE};
use axum::response::IntoResponse;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::{AppState, FinishedJob, Problem};
use crate::report::{self, PlotOptions};

pub fn routes() -> OpenApiRouter<AppState> {
    OpenApiRouter::new()
        .routes(routes!(get_result_csv))
        .routes(routes!(get_plot))
        .routes(routes!(get_reading))
}

/// Download the effects
///
/// One row for each effect. An open side is an empty cell.
#[utoipa::path(get, path = "/v1/jobs/{id}/result.csv", tag = "results", params(("id" = String, Path)),
    responses((status = 200, description = "CSV that is safe in a spreadsheet", body = String, content_type = "text/csv")))]
async fn get_result_csv(job: FinishedJob) -> impl IntoResponse {
    let headers = [
        (CONTENT_TYPE, "text/csv; charset=utf-8"),
        (CONTENT_DISPOSITION, "attachment; filename=\"result.csv\""),
    ];
    (headers, report::to_csv(&job.report))
}

/// Draw the result
#[utoipa::path(get, path = "/v1/jobs/{id}/plot.svg", tag = "results", params(("id" = String, Path), PlotOptions),
    responses((status = 200, description = "The picture", body = String, content_type = "image/svg+xml")))]
async fn get_plot(
    job: FinishedJob,
    Query(options): Query<PlotOptions>,
) -> Result<impl IntoResponse, Problem> {
    let headers = [
        (CONTENT_TYPE, "image/svg+xml"),
        (
            CONTENT_SECURITY_POLICY,
            "default-src 'none'; style-src 'unsafe-inline'",
        ),
    ];
    Ok((headers, report::plot(&job.request, &job.report, &options)?))
}

/// Read the result in one paragraph
#[utoipa::path(get, path = "/v1/jobs/{id}/reading.txt", tag = "results", params(("id" = String, Path)),
    responses((status = 200, description = "Plain words", body = String)))]
async fn get_reading(job: FinishedJob) -> String {
    report::reading(&job.request, &job.report) + "\n"
}
