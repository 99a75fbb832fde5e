//! Writes that take space and writes that free it. The second kind must work on a full disk.

use std::sync::atomic::Ordering::Relaxed;

use sqlx::{Any, AnyPool, Transaction};

use super::error::SAID_FULL;
use super::{Result, Store, StoreError, blobs, promptly};

/// A store with less room than this is not ready.
const LEAST_ROOM: usize = 1 << 20;

/// How far a deletion has come. Either way, nobody can see the thing any more.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Erasure {
    Done,
    /// A sweep will finish it.
    Pending,
}

impl Store {
    /// Begins a transaction that will add about `bytes`.
    pub(super) async fn begin_storing(
        &self,
        pool: &AnyPool,
        bytes: usize,
    ) -> Result<Transaction<'static, Any>> {
        let mut tx = pool.begin_with(self.dialect.begin).await?;
        if let Some(disk) = &self.disk
            && !disk.has_room(&mut tx, bytes as u64).await?
        {
            tx.rollback().await?;
            disk.empty_log().await?;
            tx = pool.begin_with(self.dialect.begin).await?;
            if !disk.has_room(&mut tx, bytes as u64).await? {
                return Err(StoreError::DiskFull);
            }
        }
        Ok(tx)
    }

    /// Runs a transaction that deletes, making room for it if it must.
    pub(super) async fn freeing<T, F>(&self, transaction: impl Fn() -> F) -> Result<T>
    where
        F: Future<Output = Result<T>>,
    {
        let Some(disk) = &self.disk else {
            return transaction().await;
        };
        let done = match transaction().await {
            Err(StoreError::DiskFull) => {
                disk.spend_reserve();
                disk.empty_log().await?;
                transaction().await
            }
            outcome => outcome,
        }?;
        disk.note_deletion();
        Ok(done)
    }

    /// Removes the copies of deleted rows that are ours to remove. Postgres vacuums its own.
    pub(super) async fn erase(&self) -> Result<Erasure> {
        let Some(disk) = &self.disk else {
            return Ok(Erasure::Done);
        };
        let is_erased = disk.erase_deleted().await?;
        disk.keep_reserve();
        Ok(if is_erased {
            Erasure::Done
        } else {
            Erasure::Pending
        })
    }

    /// Acknowledges a deletion whose first step is committed, and which no fault of the `rest` undoes.
    pub(super) async fn conclude(&self, rest: impl Future<Output = Result<()>>) -> Result<Erasure> {
        self.flush().await?;
        let erasure = async {
            rest.await?;
            self.erase().await
        };
        Ok(erasure.await.unwrap_or_else(|error| {
            tracing::warn!(%error, "cannot finish a deletion yet");
            Erasure::Pending
        }))
    }

    /// Succeeds when the database answers and has room.
    pub async fn check_ready(&self) -> Result<()> {
        let query = sqlx::query("SELECT version FROM schema_version");
        promptly(query.execute(&self.readers)).await?;
        let is_short = match &self.disk {
            Some(disk) => {
                let mut reader = self.readers.acquire().await?;
                !disk.has_room(&mut reader, LEAST_ROOM as u64).await?
            }
            None => false,
        };
        // Only a write can tell whether Postgres has room again.
        if is_short || SAID_FULL.load(Relaxed) {
            let mut tx = self.begin_storing(&self.writers, LEAST_ROOM).await?;
            blobs::insert(&mut tx, "probe", 0, &vec![0; LEAST_ROOM]).await?;
            tx.rollback().await?;
            SAID_FULL.store(false, Relaxed);
        }
        Ok(())
    }
}
