//! What the operator may set.

use std::time::Duration;

use axum::http::{HeaderValue, Uri};
use bytesize::ByteSize;

use crate::{graph, refuse, table};

#[derive(Debug, Clone, clap::Args)]
#[command(next_help_heading = "Limits")]
pub struct Quotas {
    /// Largest upload, before and after decompression
    #[arg(long, env = "CAUSAL_BOUNDS_MAX_UPLOAD", value_name = "SIZE")]
    #[arg(default_value_t = ByteSize(table::Limits::default().bytes))]
    pub max_upload: ByteSize,
    /// Most rows in a dataset
    #[arg(long, env = "CAUSAL_BOUNDS_MAX_ROWS", value_name = "N")]
    #[arg(default_value_t = table::Limits::default().rows)]
    pub max_rows: usize,
    /// Most columns in a dataset
    #[arg(long, env = "CAUSAL_BOUNDS_MAX_COLUMNS", value_name = "N")]
    #[arg(default_value_t = table::Limits::default().columns)]
    pub max_columns: usize,
    /// Largest JSON body
    #[arg(long, env = "CAUSAL_BOUNDS_MAX_JSON", value_name = "SIZE")]
    #[arg(default_value = "4MiB")]
    pub max_json: ByteSize,
    /// Longest text of a graph, up to the default
    #[arg(long, env = "CAUSAL_BOUNDS_MAX_GRAPH", value_name = "SIZE")]
    #[arg(default_value_t = ByteSize(graph::MOST_BYTES as u64))]
    pub max_graph: ByteSize,
    /// Most CPU time that one job may be expected to take
    #[arg(long, env = "CAUSAL_BOUNDS_MAX_JOB_COST", value_name = "TIME")]
    #[arg(default_value = "24h", value_parser = humantime::parse_duration)]
    pub max_job_cost: Duration,
    /// The most memory that a worker has for one job, if that is known.
    #[arg(skip)]
    pub max_job_memory: Option<ByteSize>,
    /// Most unfinished jobs for each key
    #[arg(long, env = "CAUSAL_BOUNDS_MAX_QUEUE", value_name = "N")]
    #[arg(default_value_t = 10_000)]
    pub max_queue: u32,
    /// How long a client may stall
    #[arg(long, env = "CAUSAL_BOUNDS_CLIENT_TIMEOUT", value_name = "TIME")]
    #[arg(default_value = "30s", value_parser = crate::store::parse_period)]
    pub client_timeout: Duration,
}

impl Quotas {
    pub(super) fn check_graph(&self, text: &str, field: &str) -> crate::Result<()> {
        if text.len() as u64 > self.max_graph.0 {
            refuse!(
                field,
                "it is longer than the limit of {} (--max-graph)",
                self.max_graph
            );
        }
        Ok(())
    }

    pub(super) fn table(&self) -> table::Limits {
        table::Limits {
            bytes: self.max_upload.0,
            rows: self.max_rows,
            columns: self.max_columns,
        }
    }
}

#[derive(Debug, Clone, Default, clap::Args)]
#[command(next_help_heading = "Access")]
pub struct Access {
    /// A web origin, such as `https://app.example.com`, whose pages may call the API
    #[arg(long, env = "CAUSAL_BOUNDS_ALLOW_ORIGIN", value_name = "ORIGIN")]
    #[arg(value_delimiter = ',', value_parser = parse_origin)]
    pub allow_origin: Vec<HeaderValue>,
    /// True when other machines can connect, so that a request without a key is never served.
    #[arg(skip)]
    pub exposed: bool,
}

fn parse_origin(text: &str) -> Result<HeaderValue, &'static str> {
    let uri = text.parse::<Uri>().ok().filter(|uri| uri.path() == "/");
    uri.and_then(|uri| {
        let origin = format!("{}://{}", uri.scheme()?, uri.authority()?);
        origin.to_lowercase().parse().ok()
    })
    .filter(|_| !text.contains('*'))
    .ok_or("an origin is a scheme and a host, such as https://app.example.com")
}
