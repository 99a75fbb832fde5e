//! The `serve` and `worker` commands.

use std::io::IsTerminal;
use std::net::SocketAddr;

use anyhow::ensure;
use tracing_subscriber::EnvFilter;

use super::database::Database;
use crate::api::{Access, Quotas};
use crate::server::{self, Role};

#[derive(Debug, clap::Args)]
pub struct ServeArgs {
    /// Any address but loopback needs an API key
    #[arg(long, env = "CAUSAL_BOUNDS_LISTEN", value_name = "ADDRESS")]
    #[arg(default_value = "127.0.0.1:8080")]
    listen: SocketAddr,
    #[command(flatten)]
    process: Process,
    #[command(flatten)]
    limits: Quotas,
    #[command(flatten)]
    access: Access,
}

#[derive(Debug, clap::Args)]
pub struct WorkerArgs {
    /// Answer /healthz, /readyz and /metrics here [default: nowhere]
    #[arg(long, env = "CAUSAL_BOUNDS_LISTEN", value_name = "ADDRESS")]
    listen: Option<SocketAddr>,
    #[command(flatten)]
    process: Process,
}

#[derive(Debug, clap::Args)]
struct Process {
    #[command(flatten)]
    database: Database,
    /// What to log, such as `warn` or `causal_bounds=debug`
    #[arg(long, env = "CAUSAL_BOUNDS_LOG", value_name = "FILTER")]
    #[arg(default_value = "error,causal_bounds=info")]
    log: String,
    /// [default: text on a terminal, otherwise json]
    #[arg(long, env = "CAUSAL_BOUNDS_LOG_FORMAT", value_name = "FORMAT")]
    log_format: Option<LogFormat>,
    #[command(flatten)]
    settings: server::Settings,
}

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
enum LogFormat {
    Text,
    Json,
}

pub fn serve(args: ServeArgs) -> anyhow::Result<()> {
    args.process.run(Role::Api {
        listen: args.listen,
        limits: args.limits,
        access: args.access,
    })
}

pub fn work(args: WorkerArgs) -> anyhow::Result<()> {
    let workers = args.process.settings.pool.workers;
    ensure!(workers > 0, "--workers must be at least 1");
    args.process.run(Role::Worker {
        listen: args.listen,
    })
}

impl Process {
    fn run(self, role: Role) -> anyhow::Result<()> {
        self.start_logging()?;
        crate::analysis::check_device(self.settings.pool.device)?;
        let run = async |store| server::run(store, self.settings, role).await;
        self.database.with_store(run)
    }

    fn start_logging(&self) -> anyhow::Result<()> {
        let terminal = std::io::stderr().is_terminal();
        let logger = tracing_subscriber::fmt()
            .with_env_filter(EnvFilter::try_new(&self.log)?)
            .with_writer(std::io::stderr)
            .with_ansi(terminal)
            .with_target(false);
        match (self.log_format, terminal) {
            (Some(LogFormat::Text), _) | (None, true) => logger.init(),
            _ => logger
                .json()
                .flatten_event(true)
                .with_span_list(false)
                .init(),
        }
        std::panic::set_hook(Box::new(|panic| tracing::error!(%panic, "panic")));
        Ok(())
    }
}
