//! A dataset while it is written. Nobody sees it until all of it is stored.

use sqlx::{Any, Transaction};
use tokio::task::JoinSet;
use uuid::Uuid;

use super::blobs::{self, Chunk};
use super::upkeep::ABANDONED_AFTER;
use super::{Dataset, JSON_FORMAT, Result, Store, StoreError, milliseconds, time};
use crate::table::{Piece, Summary};

/// A large dataset takes many transactions, so that SQLite's other writers get their turns.
const TRANSACTION_BYTES: usize = 4 << 20;

pub struct NewDataset {
    store: Store,
    id: String,
    owner: String,
    name: Option<String>,
    has_row: bool,
    waiting: Vec<Chunk>,
    waiting_bytes: usize,
    /// They let the disk work meanwhile. The system reports a failed write only once, so each is checked.
    flushes: JoinSet<Result<()>>,
}

impl Store {
    pub fn new_dataset(&self, owner: String, name: Option<String>) -> NewDataset {
        NewDataset {
            store: self.clone(),
            id: Uuid::now_v7().to_string(),
            owner,
            name,
            has_row: false,
            waiting: Vec::new(),
            waiting_bytes: 0,
            flushes: JoinSet::new(),
        }
    }
}

impl NewDataset {
    pub async fn push(&mut self, piece: Piece) -> Result<()> {
        match piece {
            Piece::Add {
                column,
                number,
                bytes,
            } => {
                self.waiting_bytes += bytes.len();
                self.waiting.push(Chunk {
                    part: column as i64,
                    number,
                    bytes,
                });
            }
            Piece::Retract { column } => {
                let mut tx = self.write_waiting().await?;
                blobs::delete(&mut tx, &self.id, column as i64).await?;
                tx.commit().await?;
            }
        }
        if self.waiting_bytes >= TRANSACTION_BYTES {
            self.save().await?;
            let store = self.store.clone();
            self.flushes.spawn(async move { store.flush().await });
        }
        Ok(())
    }

    /// Writes the pieces that wait, and keeps the sweep away for a while.
    pub async fn save(&mut self) -> Result<()> {
        Ok(self.write_waiting().await?.commit().await?)
    }

    pub async fn finish(&mut self, summary: Summary) -> Result<Dataset> {
        let json = serde_json::to_string(&summary)?;
        self.waiting_bytes += json.len();
        let update = sqlx::query_scalar(
            "UPDATE datasets SET whole = 1, summary = $2 WHERE id = $1 RETURNING created_at",
        )
        .bind(self.id.clone())
        .bind(json);

        let mut tx = self.write_waiting().await?;
        let created_at = update.fetch_one(&mut *tx).await?;
        tx.commit().await?;
        self.store.flush().await?;
        while let Some(flushed) = self.flushes.join_next().await {
            flushed.map_err(std::io::Error::from)??;
        }
        Ok(Dataset {
            id: self.id.clone(),
            name: self.name.clone(),
            created_at: time(created_at),
            summary,
        })
    }

    /// Frees what was written, and starts afresh. What this cannot free now, a sweep does.
    pub async fn abandon(&mut self) {
        let fresh = (self.store).new_dataset(self.owner.clone(), self.name.clone());
        let Self {
            store, id, has_row, ..
        } = std::mem::replace(self, fresh);
        // It may have been committed and then failed to flush, and must not be seen with parts missing.
        let hide = || async {
            let hide = sqlx::query("UPDATE datasets SET whole = 0, created_at = 0 WHERE id = $1");
            Ok(hide.bind(&id).execute(&store.writers).await?)
        };
        if has_row && store.freeing(hide).await.is_ok() {
            let _ = store.purge_dataset(&id).await;
        }
    }

    async fn write_waiting(&mut self) -> Result<Transaction<'static, Any>> {
        let store = &self.store;
        let mut tx = store
            .begin_storing(&store.writers, self.waiting_bytes)
            .await?;
        let statement = if std::mem::replace(&mut self.has_row, true) {
            // A row that a sweep may already have chosen is not revived.
            let touch =
                "UPDATE datasets SET created_at = {now} WHERE id = $1 AND created_at > {now} - $2";
            let margin = milliseconds(ABANDONED_AFTER / 2);
            sqlx::query(self.store.sql(touch))
                .bind(&self.id)
                .bind(margin)
        } else {
            sqlx::query(self.store.sql(
                "INSERT INTO datasets (id, owner, name, whole, created_at, format, summary)
                 VALUES ($1, $2, $3, 0, {now}, $4, '')",
            ))
            .bind(&self.id)
            .bind(&self.owner)
            .bind(&self.name)
            .bind(JSON_FORMAT)
        };
        if statement.execute(&mut *tx).await?.rows_affected() == 0 {
            return Err(StoreError::Unavailable(
                "the upload stalled for too long".into(),
            ));
        }
        self.waiting_bytes = 0;
        blobs::insert_chunks(&mut tx, &self.id, std::mem::take(&mut self.waiting)).await?;
        Ok(tx)
    }
}
