//! All the SQL, written once for SQLite and Postgres.

mod blobs;
mod connect;
mod datasets;
mod disk;
mod error;
mod jobs;
mod keys;
mod listing;
mod lookup;
mod new_dataset;
mod signals;
mod space;
mod tasks;
mod upkeep;

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use sqlx::{Any, AnyPool, AssertSqlSafe, Transaction};

pub use datasets::Dataset;
pub use error::StoreError;
pub use jobs::{Failure, Job, JobStatus, NewJob, Progress};
pub use keys::Key;
pub use listing::{Stretch, Window};
pub use new_dataset::NewDataset;
pub use signals::Watch;
pub use space::Erasure;
pub use tasks::{Output, Step, Task, Wanted};
pub use upkeep::Backlog;

type Result<T, E = StoreError> = std::result::Result<T, E>;

/// The version of the JSON that is stored: summaries, requests, results and failures.
const JSON_FORMAT: i64 = 1;

/// How long a short statement may take before the link to the database counts as dead.
const PATIENCE: Duration = Duration::from_secs(10);

/// A handle on the database. Clones share connections.
#[derive(Clone)]
pub struct Store {
    readers: AnyPool,
    /// On SQLite one connection, so that this process's writers queue instead of contending.
    writers: AnyPool,
    /// For the writes of workers, which do not wait for the disk: a power cut may lose the last
    /// of them, and those tasks then run again. On SQLite this is `writers`.
    queue: AnyPool,
    /// SQLite's files.
    disk: Option<Arc<disk::Disk>>,
    dialect: &'static Dialect,
    signals: Arc<signals::Signals>,
    lookups: lookup::Lookups,
}

/// The few phrases in which the two databases differ.
struct Dialect {
    migrations: &'static [&'static str],
    /// Counts the tables named `schema_version`.
    has_schema: &'static str,
    begin: &'static str,
    /// Stands for `{now}`.
    now: &'static str,
    /// Stands for `{skip_locked}`. SQLite has one writer at a time, so it needs no row locks.
    skip_locked: &'static str,
    /// Stands for `{for_share}`.
    for_share: &'static str,
    /// Stands for `{in_list}`: membership of the JSON array of strings in `$1`.
    in_list: &'static str,
    /// How often to look for what other processes have done.
    poll: Duration,
}

const SQLITE: Dialect = Dialect {
    migrations: &[
        include_str!("../../migrations/sqlite/0001_start.sql"),
        include_str!("../../migrations/0002_restart_searches.sql"),
    ],
    has_schema: "SELECT COUNT(*) FROM sqlite_schema WHERE name = 'schema_version'",
    begin: "BEGIN IMMEDIATE",
    now: "CAST(unixepoch('subsec') * 1000 AS BIGINT)",
    skip_locked: "",
    for_share: "",
    in_list: "IN (SELECT value FROM json_each($1))",
    poll: Duration::from_millis(100),
};

const POSTGRES: Dialect = Dialect {
    migrations: &[
        include_str!("../../migrations/postgres/0001_start.sql"),
        include_str!("../../migrations/0002_restart_searches.sql"),
    ],
    has_schema: "SELECT COUNT(*) FROM pg_class WHERE relname = 'schema_version' AND pg_table_is_visible(oid)",
    begin: "BEGIN",
    now: "CAST(extract(epoch FROM statement_timestamp()) * 1000 AS BIGINT)",
    skip_locked: "FOR UPDATE SKIP LOCKED",
    for_share: "FOR SHARE",
    in_list: "= ANY(ARRAY(SELECT json_array_elements_text($1::json)))",
    poll: Duration::from_millis(500),
};

impl Dialect {
    /// Only literals go in, so no user's text can reach the statement.
    fn sql(&self, template: &[&'static str]) -> AssertSqlSafe<String> {
        let statement = template
            .join(" ")
            .replace("{now}", self.now)
            .replace("{skip_locked}", self.skip_locked)
            .replace("{for_share}", self.for_share)
            .replace("{in_list}", self.in_list);
        AssertSqlSafe(statement)
    }
}

impl Store {
    fn sql(&self, template: &'static str) -> AssertSqlSafe<String> {
        self.dialect.sql(&[template])
    }

    async fn begin(&self) -> Result<Transaction<'static, Any>> {
        Ok(self.writers.begin_with(self.dialect.begin).await?)
    }

    /// Makes what `writers` have committed survive a power cut; call it before acknowledging.
    /// Postgres has already done so.
    async fn flush(&self) -> Result<()> {
        match &self.disk {
            Some(disk) => disk.flush().await,
            None => Ok(()),
        }
    }

    /// Closes every connection, which lets SQLite fold its log into the main file.
    pub async fn close(&self) {
        if let Some(disk) = &self.disk {
            disk.close().await;
        }
        self.readers.close().await;
        self.writers.close().await;
        self.queue.close().await;
    }
}

async fn promptly<T>(statement: impl Future<Output = sqlx::Result<T>>) -> Result<T> {
    match tokio::time::timeout(PATIENCE, statement).await {
        Ok(result) => Ok(result?),
        Err(_) => Err(StoreError::Unavailable("no answer in time".into())),
    }
}

fn check_format(format: i64) -> Result<()> {
    if format == JSON_FORMAT {
        Ok(())
    } else {
        Err(StoreError::Broken(format!("unknown format {format}")))
    }
}

fn time(milliseconds: i64) -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_millis(milliseconds as u64)
}

fn milliseconds(duration: Duration) -> i64 {
    duration.as_millis().min(1 << 60) as i64
}

/// Reads a length of time, such as `30s` or `7days`, that timers and the database can use.
pub fn parse_period(text: &str) -> Result<Duration, String> {
    const CENTURY: Duration = Duration::from_secs(100 * 366 * 86_400);
    match humantime::parse_duration(text) {
        Ok(period) if (Duration::from_millis(100)..=CENTURY).contains(&period) => Ok(period),
        Ok(_) => Err("it must be between 100ms and 100years".into()),
        Err(error) => Err(error.to_string()),
    }
}
