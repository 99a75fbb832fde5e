//! Opening a database and bringing its schema up to date.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use sqlx::any::AnyPoolOptions;
use sqlx::{AnyConnection, AnyPool, Connection, Executor};

use super::{Dialect, PATIENCE, POSTGRES, Result, SQLITE, Store, StoreError, lookup, promptly};

/// `Store::flush` stands in for `synchronous = FULL`. A writer folds the log into the main file only
/// if `fold_log` has let it grow to 128 MiB.
const SQLITE_SETTINGS: &str = "PRAGMA busy_timeout = 8000; PRAGMA synchronous = NORMAL;
    PRAGMA wal_autocheckpoint = 16384; PRAGMA journal_size_limit = 150000000";
/// Room for a whole transaction of an upload.
const SQLITE_WRITER_SETTINGS: &str = "PRAGMA cache_size = -8000";
const FOLD_INTERVAL: Duration = Duration::from_secs(1);
/// A frozen process must not keep its row locks.
const POSTGRES_SETTINGS: &str = "SET idle_in_transaction_session_timeout = '20s'; SET jit = off";
const POSTGRES_QUEUE_SETTINGS: &str = "SET synchronous_commit = off";

impl Store {
    /// Opens `sqlite://FILE`, creating it if absent, or `postgres://…`.
    pub async fn open(url: &str) -> Result<Self> {
        sqlx::any::install_default_drivers();
        match url.split_once("://") {
            Some(("postgres" | "postgresql", _)) => Self::open_postgres(url).await,
            Some(("sqlite", file)) if !file.is_empty() && !file.contains('?') => {
                Self::open_sqlite(file).await
            }
            _ => Err(StoreError::Broken(
                "the URL must be sqlite://FILE or postgres://USER:PASSWORD@HOST/DATABASE".into(),
            )),
        }
    }

    async fn open_sqlite(file: &str) -> Result<Self> {
        let path = std::path::absolute(file)?;
        let path = path.to_string_lossy().replace('%', "%25");
        let url = format!("sqlite://{}?mode=rwc", path.replace('#', "%23"));
        let mut connection = AnyConnection::connect(&url).await?;
        connection.execute(SQLITE_SETTINGS).await?;
        use_write_ahead_log(&mut connection).await?;
        migrate(connection, &SQLITE, "SELECT 1").await?;

        let mut log = std::fs::canonicalize(file)?.into_os_string();
        log.push("-wal");
        let readers = pool_options(4, &[SQLITE_SETTINGS]).connect_lazy(&url)?;
        let writers =
            pool_options(1, &[SQLITE_SETTINGS, SQLITE_WRITER_SETTINGS]).connect_lazy(&url)?;
        tokio::spawn(fold_log(readers.clone()));
        Ok(Self {
            log: Some(Path::new(&log).into()),
            ..Self::new(readers, writers.clone(), writers, &SQLITE)
        })
    }

    async fn open_postgres(url: &str) -> Result<Self> {
        let connection = promptly(AnyConnection::connect(url)).await?;
        let lock = "SELECT pg_advisory_xact_lock(hashtext('causal_bounds'))";
        migrate(connection, &POSTGRES, lock).await?;

        let pool = |size, settings| {
            pool_options(size, settings)
                .acquire_timeout(PATIENCE / 2)
                .connect_lazy(url)
        };
        let main = pool(8, &[POSTGRES_SETTINGS])?;
        let queue = pool(3, &[POSTGRES_SETTINGS, POSTGRES_QUEUE_SETTINGS])?;
        let store = Self::new(main.clone(), main, queue, &POSTGRES);
        tokio::spawn(store.clone().exchange_signals(url.into()));
        Ok(store)
    }

    fn new(readers: AnyPool, writers: AnyPool, queue: AnyPool, dialect: &'static Dialect) -> Self {
        Self {
            lookups: lookup::Lookups::start(readers.clone(), dialect),
            signals: Arc::default(),
            readers,
            writers,
            queue,
            log: None,
            dialect,
        }
    }
}

fn pool_options(size: u32, settings: &'static [&'static str]) -> AnyPoolOptions {
    AnyPoolOptions::new()
        .max_connections(size)
        .after_connect(move |connection, _| {
            Box::pin(async move {
                for setting in settings {
                    connection.execute(*setting).await?;
                }
                Ok(())
            })
        })
        // A connection that has just worked is not worth a round trip to test.
        .test_before_acquire(false)
        .before_acquire(|connection, state| {
            Box::pin(async move {
                if state.idle_for > Duration::from_secs(1) {
                    connection.ping().await?;
                }
                Ok(true)
            })
        })
}

/// Copies SQLite's log into the main file, so that no request waits for that. A fault, such as a full
/// disk, loses nothing, and the writers report it.
async fn fold_log(pool: AnyPool) {
    while !pool.is_closed() {
        tokio::time::sleep(FOLD_INTERVAL).await;
        let _ = pool.execute("PRAGMA wal_checkpoint(PASSIVE)").await;
    }
}

/// SQLite does not wait for the lock that this change needs, so processes starting together retry.
async fn use_write_ahead_log(connection: &mut AnyConnection) -> Result<()> {
    let statement = "PRAGMA page_size = 8192; PRAGMA journal_mode = WAL";
    for _ in 0..100 {
        if connection.execute(statement).await.is_ok() {
            return Ok(());
        }
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
    Ok(connection.execute(statement).await.map(drop)?)
}

/// One transaction under one lock, because sqlx's own migrator takes no lock on SQLite.
async fn migrate(
    mut connection: AnyConnection,
    dialect: &Dialect,
    lock: &'static str,
) -> Result<()> {
    let mut tx = connection.begin_with(dialect.begin).await?;
    tx.execute(lock).await?;
    tx.execute("CREATE TABLE IF NOT EXISTS schema_version (version BIGINT PRIMARY KEY)")
        .await?;
    let found: i64 = sqlx::query_scalar("SELECT COALESCE(MAX(version), 0) FROM schema_version")
        .fetch_one(&mut *tx)
        .await?;
    let known = dialect.migrations.len() as i64;
    if found > known {
        return Err(StoreError::Broken(format!(
            "its schema is version {found}, newer than this program's {known}: upgrade causal-bounds"
        )));
    }
    for version in found + 1..=known {
        tx.execute(dialect.migrations[version as usize - 1]).await?;
        sqlx::query("INSERT INTO schema_version VALUES ($1)")
            .bind(version)
            .execute(&mut *tx)
            .await?;
    }
    tx.commit().await?;
    Ok(connection.close().await?)
}
