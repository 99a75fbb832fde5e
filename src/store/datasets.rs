//! Datasets: a summary, and one blob for each column.

use std::time::SystemTime;

use sqlx::FromRow;
use sqlx::any::AnyRow;
use uuid::Uuid;

use super::{Erasure, Result, Store, StoreError, Stretch, Window, check_format, time};
use crate::table::Summary;

#[derive(Debug, Clone)]
pub struct Dataset {
    pub id: String,
    /// The name of the uploaded file.
    pub name: Option<String>,
    pub created_at: SystemTime,
    pub summary: Summary,
}

type Row = (String, Option<String>, i64, i64, String);

const SELECT: &str =
    "SELECT id, name, created_at, format, summary FROM datasets WHERE whole = 1 AND";

pub(super) fn from_row((id, name, created_at, format, summary): Row) -> Result<Dataset> {
    check_format(format)?;
    Ok(Dataset {
        id,
        name,
        created_at: time(created_at),
        summary: serde_json::from_str(&summary)?,
    })
}

impl Store {
    pub async fn dataset(&self, owner: &str, id: Uuid) -> Result<Dataset> {
        let row = sqlx::query_as(self.dialect.sql(&[SELECT, "id = $1 AND owner = $2"]))
            .bind(id.to_string())
            .bind(owner)
            .fetch_optional(&self.readers)
            .await?;
        from_row(row.ok_or(StoreError::NoDataset)?)
    }

    pub async fn datasets(&self, owner: &str, window: Window) -> Result<Stretch<Dataset>> {
        let sizes = sqlx::query_as(
            "SELECT id, CAST(octet_length(summary) AS BIGINT) FROM datasets
             WHERE whole = 1 AND owner = $1 AND id < $2 ORDER BY id DESC LIMIT $3",
        );
        let read = |row: &AnyRow| from_row(Row::from_row(row)?);
        self.stretch(sizes.bind(owner), window, SELECT, read).await
    }

    /// The encoded columns at `positions`, in that order. Neighbours share a query.
    pub async fn columns(&self, dataset: &str, positions: &[usize]) -> Result<Vec<Vec<u8>>> {
        let runs: Vec<&[usize]> = positions.chunk_by(|a, b| a + 1 == *b).collect();
        let mut columns = Vec::new();
        for run in runs {
            let (first, last) = (run[0] as i64, run[run.len() - 1] as i64);
            columns.extend(self.blobs(dataset, first, last).await?);
        }
        if columns.len() == positions.len() {
            Ok(columns)
        } else {
            Err(StoreError::NoDataset)
        }
    }

    /// Removes a dataset that no unfinished job uses. Finished jobs keep their results.
    pub async fn delete_dataset(&self, owner: &str, id: &str) -> Result<Erasure> {
        self.freeing(|| self.hide_dataset(owner, id)).await?;
        self.conclude(self.purge_dataset(id)).await
    }

    pub(super) async fn hide_dataset(&self, owner: &str, id: &str) -> Result<()> {
        let mut tx = self.begin().await?;
        // This waits for submissions in progress, which hold a shared lock on the row.
        let hidden = sqlx::query(
            "UPDATE datasets SET whole = 0, created_at = 0 WHERE id = $1 AND owner = $2 AND whole = 1",
        )
        .bind(id)
        .bind(owner)
        .execute(&mut *tx)
        .await?;
        if hidden.rows_affected() == 0 {
            return Err(StoreError::NoDataset);
        }
        let user = sqlx::query("SELECT id FROM jobs WHERE dataset = $1 AND state = 'open' LIMIT 1")
            .bind(id)
            .fetch_optional(&mut *tx)
            .await?;
        if user.is_some() {
            return Err(StoreError::DatasetInUse);
        }
        Ok(tx.commit().await?)
    }

    /// Frees the space of a dataset that is not whole.
    pub(super) async fn purge_dataset(&self, id: &str) -> Result<()> {
        // So few that the log of their overwriting fits on a full disk.
        const SOME_CHUNKS: &str = "DELETE FROM blobs WHERE parent = $1 AND (part, chunk) IN
            (SELECT part, chunk FROM blobs WHERE parent = $1 LIMIT 4)";
        let delete = |statement: &'static str| {
            self.freeing(move || async move {
                Ok(sqlx::query(statement)
                    .bind(id)
                    .execute(&self.writers)
                    .await?)
            })
        };
        while delete(SOME_CHUNKS).await?.rows_affected() > 0 {}
        delete("DELETE FROM datasets WHERE id = $1").await?;
        Ok(())
    }
}
