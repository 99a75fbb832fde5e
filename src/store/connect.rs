//! Opening a database and bringing its schema up to date.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use sqlx::any::AnyPoolOptions;
use sqlx::{AnyConnection, AnyPool, Connection, Executor};

use super::disk::Disk;
use super::{Dialect, PATIENCE, POSTGRES, Result, SQLITE, Store, StoreError, lookup, promptly};

/// `Store::flush` stands in for `synchronous = FULL`. A writer folds the log into the main file only
/// if `Disk` has let it grow to 128 MiB. `secure_delete` overwrites what is deleted.
const SQLITE_SETTINGS: &str = "PRAGMA busy_timeout = 8000; PRAGMA synchronous = NORMAL;
    PRAGMA wal_autocheckpoint = 16384; PRAGMA journal_size_limit = 150000000; PRAGMA secure_delete = ON";
/// Room for a whole transaction of an upload.
const SQLITE_WRITER_SETTINGS: &str = "PRAGMA cache_size = -8000";
/// Emptying the log holds up the writers while it waits.
const SQLITE_FOLDER_SETTINGS: &str = "PRAGMA busy_timeout = 250";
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

        let readers = pool_options(4, &[SQLITE_SETTINGS]).connect_lazy(&url)?;
        let writers =
            pool_options(1, &[SQLITE_SETTINGS, SQLITE_WRITER_SETTINGS]).connect_lazy(&url)?;
        let folder =
            pool_options(1, &[SQLITE_SETTINGS, SQLITE_FOLDER_SETTINGS]).connect_lazy(&url)?;
        let disk = Disk::new(Path::new(file), folder, writers.clone())?;
        Ok(Self {
            disk: Some(Arc::new(disk)),
            ..Self::new(readers, writers.clone(), writers, &SQLITE)
        })
    }

    async fn open_postgres(url: &str) -> Result<Self> {
        let connection = promptly(AnyConnection::connect(url)).await;
        let mut connection = connection.map_err(advise_on_pooler)?;
        check_encoding(&mut connection).await?;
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
            disk: None,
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

/// sqlx always sends this parameter, and its `Any` driver has no way to leave it out.
fn advise_on_pooler(error: StoreError) -> StoreError {
    match error {
        StoreError::Unavailable(cause) if cause.contains("extra_float_digits") => {
            StoreError::Refused(format!(
                "{cause}; add `ignore_startup_parameters = extra_float_digits` to pgbouncer.ini"
            ))
        }
        other => other,
    }
}

fn advise_on_rights(error: sqlx::Error) -> StoreError {
    match error.into() {
        StoreError::Refused(cause) => StoreError::Refused(format!(
            "{cause}; the schema is out of date, so run `causal-bounds migrate` as the database's owner"
        )),
        other => other,
    }
}

/// Any other encoding refuses some users' names and some results. SQL_ASCII stores bytes as they are.
async fn check_encoding(connection: &mut AnyConnection) -> Result<()> {
    let query = sqlx::query_scalar("SELECT current_setting('server_encoding')");
    let encoding: String = query.fetch_one(connection).await?;
    match &*encoding {
        "UTF8" | "SQL_ASCII" => Ok(()),
        _ => Err(StoreError::Broken(format!(
            "its encoding is {encoding}, which cannot hold all text; use a database made with `createdb -E UTF8 -T template0`"
        ))),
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
    // A role that may only read and write is refused even `CREATE TABLE IF NOT EXISTS`.
    let has_schema = sqlx::query_scalar::<_, i64>(dialect.has_schema);
    if has_schema.fetch_one(&mut *tx).await? == 0 {
        let create = "CREATE TABLE schema_version (version BIGINT PRIMARY KEY)";
        tx.execute(create).await.map_err(advise_on_rights)?;
    }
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
        let migration = dialect.migrations[version as usize - 1];
        tx.execute(migration).await.map_err(advise_on_rights)?;
        sqlx::query("INSERT INTO schema_version VALUES ($1)")
            .bind(version)
            .execute(&mut *tx)
            .await?;
    }
    tx.commit().await?;
    Ok(connection.close().await?)
}
