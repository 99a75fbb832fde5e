//! Lists that run from newest to oldest, in stretches of bounded length and size.

use sqlx::Any;
use sqlx::any::{AnyArguments, AnyRow};
use sqlx::query::QueryAs;
use uuid::Uuid;

use super::{Result, Store};

/// A stretch holds at most this much stored JSON, unless its first item alone is larger.
const MOST_BYTES: i64 = 8 << 20;

/// Which stretch of a list is wanted.
#[derive(Debug, Clone, Copy)]
pub struct Window {
    pub after: Option<Uuid>,
    pub limit: u32,
}

pub struct Stretch<T> {
    pub items: Vec<T>,
    /// The id after which the list goes on, if it does.
    pub next: Option<String>,
}

impl Store {
    /// `sizes` selects ids and their bytes, newest first. Its last two parameters, an id to stay below
    /// and a limit, are bound here. `select` is the query for whole items, up to its last condition.
    pub(super) async fn stretch<T>(
        &self,
        sizes: QueryAs<'_, Any, (String, i64), AnyArguments>,
        window: Window,
        select: &'static str,
        from_row: impl Fn(&AnyRow) -> Result<T>,
    ) -> Result<Stretch<T>> {
        // Ids grow with time. One item more shows whether the list goes on.
        let sizes = sizes
            .bind(window.after.unwrap_or(Uuid::max()).to_string())
            .bind(i64::from(window.limit) + 1)
            .fetch_all(&self.readers)
            .await?;
        let (mut ids, mut total) = (Vec::new(), 0);
        for (id, bytes) in sizes.iter().take(window.limit as usize) {
            total += bytes;
            if total > MOST_BYTES && !ids.is_empty() {
                break;
            }
            ids.push(id);
        }
        let rows = sqlx::query(self.dialect.sql(&[select, "id {in_list} ORDER BY id DESC"]))
            .bind(serde_json::to_string(&ids)?)
            .fetch_all(&self.readers)
            .await?;
        let last = ids.last().filter(|_| ids.len() < sizes.len());
        Ok(Stretch {
            items: rows.iter().map(from_row).collect::<Result<_>>()?,
            next: last.copied().cloned(),
        })
    }
}
