//! A running process: its listener, workers and upkeep, and the order in which they stop.

use std::net::SocketAddr;
use std::pin::pin;
use std::time::Duration;

use anyhow::{Context, ensure};
use axum::Router;
use bytesize::ByteSize;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use prometheus_client::registry::Registry;
use tokio::io::AsyncWriteExt;
use tokio::net::{TcpListener, TcpStream};
use tokio::signal::unix::{SignalKind, signal};
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::api::{self, Access, AppState, Quotas};
use crate::memory::{self, Memory};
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
    /// Memory for the jobs and uploads of this process [default: three quarters of what it may use]
    #[arg(long, env = "CAUSAL_BOUNDS_MAX_MEMORY", value_name = "SIZE")]
    pub max_memory: Option<ByteSize>,
    #[command(flatten)]
    pub pool: worker::Settings,
}

/// What a process answers over HTTP.
pub enum Role {
    Api {
        listen: SocketAddr,
        limits: Quotas,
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
    let memory = Memory::new(match settings.max_memory {
        Some(limit) => limit,
        None => memory::default_limit()
            .context("cannot tell how much memory there is; set --max-memory")?,
    });
    let pool = worker::Pool {
        store: store.clone(),
        settings: settings.pool,
        memory: memory.clone(),
        metrics: worker::Metrics::register(&mut registry),
        shutdown: shutdown.clone(),
    };
    let probes = api::Probes::new(store.clone(), registry, shutdown.clone());
    let site = match role {
        Role::Api {
            listen,
            mut limits,
            mut access,
        } => {
            access.exposed = !listen.ip().is_loopback();
            ensure!(
                !access.exposed || store.keys().await?.iter().any(|key| !key.revoked),
                "{listen} is open to other machines, so it needs an API key: run `causal-bounds keys create NAME` on this database first"
            );
            // A process that only serves cannot know how much memory the workers have.
            limits.max_job_memory = match pool.settings.workers {
                0 => settings.max_memory,
                _ => Some(memory.limit()),
            };
            let patience = limits.client_timeout;
            Some((
                listen,
                api::router(AppState::new(probes, limits, access, memory.clone())),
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
        max_memory = memory.limit().0,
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
    let connections = TaskTracker::new();
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(patience);
    while let Some((mut stream, _)) = shutdown
        .run_until_cancelled(axum::serve::Listener::accept(&mut listener))
        .await
    {
        // A connection works without these options, so a failure to set them is ignored.
        let _ = stream.set_nodelay(true);
        // This closes the connection of a client that stops reading its reply.
        #[cfg(target_os = "linux")]
        let _ = socket2::SockRef::from(&stream).set_tcp_user_timeout(Some(patience));
        let service = TowerToHyperService::new(router.clone());
        let (http, shutdown, open) = (http.clone(), shutdown.clone(), connections.token());
        tokio::spawn(async move {
            let served = {
                let mut connection =
                    pin!(http.serve_connection(TokioIo::new(&mut stream), service));
                match shutdown.run_until_cancelled(&mut connection).await {
                    Some(served) => served,
                    None => {
                        connection.as_mut().graceful_shutdown();
                        connection.await
                    }
                }
            };
            drop(open);
            if served.is_ok() {
                let _ = timeout(patience, linger(stream)).await;
            }
        });
    }
    drop(listener);
    connections.close();
    connections.wait().await;
}

/// Closing a socket with a body still unread resets it, and the sender loses our reply: nginx then
/// answers 502 in place of a 401 or 413. So what still comes is discarded (RFC 9112, section 9.6).
async fn linger(mut stream: TcpStream) -> std::io::Result<u64> {
    stream.shutdown().await?;
    tokio::io::copy(&mut stream, &mut tokio::io::sink()).await
}

async fn keep_tidy(store: &Store, retention: Option<Duration>) {
    loop {
        let expired = match retention {
            Some(age) => store.expire(age).await,
            None => Ok(()),
        };
        if let Err(error) = expired.and(store.sweep().await) {
            tracing::warn!(%error, "cannot remove old data");
        }
        sleep(retention.map_or(UPKEEP_INTERVAL, |age| age.min(UPKEEP_INTERVAL))).await;
    }
}
