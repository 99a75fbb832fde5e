//! Byte strings of any length, kept as chunks so that no statement is large.

use futures_util::TryStreamExt;
use itertools::Itertools;
use sqlx::{AnyConnection, AssertSqlSafe};

use super::{Result, Store};

const CHUNK_BYTES: usize = 1 << 20;
const MOST_IN_STATEMENT: usize = 16;

pub(super) struct Chunk {
    pub part: i64,
    pub number: usize,
    pub bytes: Vec<u8>,
}

/// Small chunks share a statement, to save round trips.
pub(super) async fn insert_chunks(
    connection: &mut AnyConnection,
    parent: &str,
    mut chunks: Vec<Chunk>,
) -> Result<()> {
    while !chunks.is_empty() {
        let small = chunks
            .iter()
            .take(MOST_IN_STATEMENT)
            .take_while(|chunk| chunk.bytes.len() < CHUNK_BYTES / 8);
        let count = small.count().max(1);
        let row =
            |row: usize| format!("($1, ${}, ${}, ${})", 3 * row + 2, 3 * row + 3, 3 * row + 4);
        let statement = format!(
            "INSERT INTO blobs (parent, part, chunk, bytes) VALUES {}",
            (0..count).map(row).join(", ")
        );
        let mut query = sqlx::query(AssertSqlSafe(statement)).bind(parent);
        for chunk in chunks.drain(..count) {
            query = query
                .bind(chunk.part)
                .bind(chunk.number as i64)
                .bind(chunk.bytes);
        }
        query.execute(&mut *connection).await?;
    }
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
        insert_chunks(
            connection,
            parent,
            vec![Chunk {
                part,
                number,
                bytes: chunk.into(),
            }],
        )
        .await?;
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
