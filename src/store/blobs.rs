//! Byte strings of any length, kept as chunks so that no statement is large.

use futures_util::TryStreamExt;
use sqlx::AnyConnection;

use super::{Result, Store};

const CHUNK_BYTES: usize = 1 << 20;

pub(super) async fn insert_chunk(
    connection: &mut AnyConnection,
    parent: &str,
    part: i64,
    chunk: usize,
    bytes: Vec<u8>,
) -> Result<()> {
    sqlx::query("INSERT INTO blobs (parent, part, chunk, bytes) VALUES ($1, $2, $3, $4)")
        .bind(parent)
        .bind(part)
        .bind(chunk as i64)
        .bind(bytes)
        .execute(connection)
        .await?;
    Ok(())
}

pub(super) async fn insert(
    connection: &mut AnyConnection,
    parent: &str,
    part: i64,
    bytes: &[u8],
) -> Result<()> {
    // An empty blob still gets a row, so that it can be told from a missing one.
    let empty = bytes.is_empty().then_some(bytes);
    for (number, chunk) in bytes.chunks(CHUNK_BYTES).chain(empty).enumerate() {
        insert_chunk(connection, parent, part, number, chunk.into()).await?;
    }
    Ok(())
}

pub(super) async fn delete(connection: &mut AnyConnection, parent: &str, part: i64) -> Result<()> {
    sqlx::query("DELETE FROM blobs WHERE parent = $1 AND part = $2")
        .bind(parent)
        .bind(part)
        .execute(connection)
        .await?;
    Ok(())
}

pub(super) async fn delete_all(connection: &mut AnyConnection, parent: &str) -> Result<()> {
    sqlx::query("DELETE FROM blobs WHERE parent = $1")
        .bind(parent)
        .execute(connection)
        .await?;
    Ok(())
}

impl Store {
    /// The blobs from part `first` to part `last` that exist, in order.
    pub(super) async fn blobs(&self, parent: &str, first: i64, last: i64) -> Result<Vec<Vec<u8>>> {
        let mut rows = sqlx::query_as::<_, (i64, Vec<u8>)>(
            "SELECT chunk, bytes FROM blobs WHERE parent = $1 AND part BETWEEN $2 AND $3
             ORDER BY part, chunk",
        )
        .bind(parent)
        .bind(first)
        .bind(last)
        .fetch(&self.readers);
        let mut blobs: Vec<Vec<u8>> = Vec::new();
        while let Some((chunk, bytes)) = rows.try_next().await? {
            match blobs.last_mut() {
                Some(blob) if chunk > 0 => blob.extend_from_slice(&bytes),
                _ => blobs.push(bytes),
            }
        }
        Ok(blobs)
    }
}
