//! Why the store did not do what was asked.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use sqlx::error::DatabaseError;
use sqlx::sqlite::SqliteError;

#[derive(Debug, Clone, thiserror::Error)]
pub enum StoreError {
    #[error("no such dataset")]
    NoDataset,
    #[error("an unfinished job uses the dataset")]
    DatasetInUse,
    #[error("the queue is full")]
    QueueFull,
    #[error("the idempotency key belongs to another request")]
    KeyReused,
    /// Trying again later may work.
    #[error("the database is unavailable: {0}")]
    Unavailable(String),
    #[error("the disk is full")]
    DiskFull,
    /// The database said no, and would again.
    #[error("the database refused: {0}")]
    Refused(String),
    /// Trying again will not help.
    #[error("{0}")]
    Broken(String),
}

/// The database has said that its disk is full, and has not been seen to have room since.
pub(super) static SAID_FULL: AtomicBool = AtomicBool::new(false);

/// Only the faults listed here pass with time or an operator's help.
fn classify(error: &dyn DatabaseError) -> StoreError {
    use libsqlite3_sys as sqlite;

    let code = error.code().unwrap_or_default();
    let (is_full, may_pass) = if error.try_downcast_ref::<SqliteError>().is_some() {
        let code: i32 = code.parse().unwrap_or_default();
        let passing = [
            sqlite::SQLITE_BUSY,
            sqlite::SQLITE_LOCKED,
            sqlite::SQLITE_NOMEM,
            sqlite::SQLITE_READONLY,
            sqlite::SQLITE_INTERRUPT,
            sqlite::SQLITE_IOERR,
            sqlite::SQLITE_CANTOPEN,
            sqlite::SQLITE_PROTOCOL,
        ];
        let is_full = matches!(code, sqlite::SQLITE_FULL | sqlite::SQLITE_IOERR_SHMSIZE);
        (is_full, passing.contains(&(code & 0xff)))
    } else {
        // SQLSTATE classes: connection, transaction state (a standby), log-in, no such database,
        // deadlock, resources, locks, shutdown, and input or output.
        let passing = ["08", "25", "28", "3D", "40", "53", "55", "57", "58"];
        let may_pass = passing.iter().any(|class| code.starts_with(class));
        (code == "53100", may_pass)
    };
    if is_full {
        SAID_FULL.store(true, Relaxed);
        StoreError::DiskFull
    } else if may_pass {
        StoreError::Unavailable(error.message().into())
    } else {
        StoreError::Refused(error.message().into())
    }
}

impl From<sqlx::Error> for StoreError {
    fn from(error: sqlx::Error) -> Self {
        use sqlx::Error::{Database, Io, PoolClosed, PoolTimedOut, Protocol, Tls};
        match &error {
            Database(cause) => classify(&**cause),
            Io(_) | Tls(_) | Protocol(_) | PoolTimedOut | PoolClosed => {
                Self::Unavailable(error.to_string())
            }
            _ => Self::Broken(error.to_string()),
        }
    }
}

impl From<serde_json::Error> for StoreError {
    /// serde's own message may quote the data, which must stay out of logs.
    fn from(error: serde_json::Error) -> Self {
        Self::Broken(format!("stored JSON is invalid at byte {}", error.column()))
    }
}

impl From<std::io::Error> for StoreError {
    fn from(error: std::io::Error) -> Self {
        use std::io::ErrorKind::{FileTooLarge, QuotaExceeded, StorageFull};
        match error.kind() {
            StorageFull | QuotaExceeded | FileTooLarge => Self::DiskFull,
            _ => Self::Unavailable(error.to_string()),
        }
    }
}
