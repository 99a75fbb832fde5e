//! Why the store did not do what was asked.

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
    /// Trying again will not help.
    #[error("{0}")]
    Broken(String),
}

const SQLITE_FULL: &str = "13";
const POSTGRES_DISK_FULL: &str = "53100";

impl From<sqlx::Error> for StoreError {
    fn from(error: sqlx::Error) -> Self {
        use sqlx::Error::{Database, Io, PoolClosed, PoolTimedOut, Protocol, Tls};
        match &error {
            Database(cause) => match cause.code().as_deref() {
                Some(SQLITE_FULL | POSTGRES_DISK_FULL) => Self::DiskFull,
                _ => Self::Unavailable(cause.message().into()),
            },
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
