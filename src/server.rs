//! A running process: its listener, workers and upkeep, and the order in which they stop.

use std::net::SocketAddr;
use std::time::Duration;

use anyhow::{Context, ensure};
use axum::Router;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use hyper_util::service::TowerToHyperService;
use prometheus_client::registry::Registry;
use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::api::{self, Access, AppState, Limits};
use crate::store::{Store, parse_period};
use crate::worker;

const UPKEEP_INTERVAL: Duration = Duration::from_secs(60);

/// What `serve` and `worker` share.
#[derive(Debug, Clone, clap::Args)]
pub struct Settings {
    /// Delete jobs and datasets once they are this old, such as 30days [default: keep them]
    #[arg(long, env = "CAUSAL_BOUNDS_RETENTION", value_name = "TIME", value_parser = parse_period)]
    pub retention: Option<Duration>,
    /// How long requests and tasks get to end after SIGTERM
    #[arg(long, env = "CAUSAL_BOUNDS_GRACE", value_name = "TIME", value_parser = parse_period)]
    #[arg(default_value = "8s")]
    pub grace: Duration,
    #[command(flatten)]
    pub pool: worker::Settings,
}

/// What a process answers over HTTP.
pub enum Role {
    Api {
        listen: SocketAddr,
        limits: Limits,
        access: Access,
    },
    /// Health and metrics only, if anything.
    Worker { listen: Option<SocketAddr> },
}

/// Runs until SIGTERM or SIGINT.
pub async fn run(store: Store, settings: Settings, role: Role) -> anyhow::Result<()> {
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    let shutdown = CancellationToken::new();
    let parts = TaskTracker::new();
    let mut registry = Registry::with_prefix("causal_bounds");
    let pool = worker::Pool {
        store: store.clone(),
        settings: settings.pool,
        metrics: worker::Metrics::register(&mut registry),
        shutdown: shutdown.clone(),
    };
    let probes = api::Probes::new(store.clone(), registry, shutdown.clone());
    let site = match role {
        Role::Api {
            listen,
            limits,
            mut access,
        } => {
            access.exposed = !listen.ip().is_loopback();
            ensure!(
                !access.exposed || store.keys().await?.iter().any(|key| !key.revoked),
                "{listen} is open to other machines, so it needs an API key: run `causal-bounds keys create NAME` on this database first"
            );
            let patience = limits.client_timeout;
            Some((
                listen,
                api::router(AppState::new(probes, limits, access)),
                patience,
            ))
        }
        Role::Worker { listen } => listen.map(|listen| (listen, probes.router(), settings.grace)),
    };
    if let Some((listen, router, patience)) = site {
        let listener = TcpListener::bind(listen)
            .await
            .with_context(|| format!("cannot listen on {listen}; choose another with --listen"))?;
        let url = format!("http://{}", listener.local_addr()?);
        tracing::info!(url, "listening");
        parts.spawn(accept(listener, router, patience, shutdown.clone()));
    }
    tracing::info!(
        version = env!("CARGO_PKG_VERSION"),
        workers = pool.settings.workers,
        "started"
    );
    parts.spawn(pool.run());
    parts.close();

    tokio::select! {
        _ = terminate.recv() => {}
        _ = interrupt.recv() => {}
        () = keep_tidy(&store, settings.retention) => {}
    }
    tracing::info!("shutting down");
    shutdown.cancel();
    let ended = async {
        parts.wait().await;
        store.close().await;
    };
    if timeout(settings.grace, ended).await.is_err() {
        tracing::warn!("the grace period is over; dropping what is left");
    }
    Ok(())
}

/// `axum::serve` would let a client take for ever over its headers.
async fn accept(
    mut listener: TcpListener,
    router: Router,
    patience: Duration,
    shutdown: CancellationToken,
) {
    let connections = GracefulShutdown::new();
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(patience);
    while let Some((stream, _)) = shutdown
        .run_until_cancelled(axum::serve::Listener::accept(&mut listener))
        .await
    {
        // A connection works without these options, so a failure to set them is ignored.
        let _ = stream.set_nodelay(true);
        // This closes the connection of a client that stops reading its reply.
        #[cfg(target_os = "linux")]
        let _ = socket2::SockRef::from(&stream).set_tcp_user_timeout(Some(patience));
        let service = TowerToHyperService::new(router.clone());
        tokio::spawn(connections.watch(http.serve_connection(TokioIo::new(stream), service)));
    }
    drop(listener);
    connections.shutdown().await;
}

async fn keep_tidy(store: &Store, retention: Option<Duration>) {
    loop {
        let mut outcome = store.sweep().await;
        if let Some(age) = retention {
            outcome = outcome.and(store.expire(age).await);
        }
        if let Err(error) = outcome {
            tracing::warn!(%error, "cannot remove old data");
        }
        sleep(retention.map_or(UPKEEP_INTERVAL, |age| age.min(UPKEEP_INTERVAL))).await;
    }
}
