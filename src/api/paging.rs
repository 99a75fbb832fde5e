//! Lists, a page at a time.

use serde::Serialize;
use utoipa::ToSchema;

use super::Problem;
use crate::Error;
use crate::store::Window;

const USUAL_LIMIT: u32 = 50;
const LARGEST_LIMIT: u32 = 200;

/// Part of a list, newest first.
#[derive(Serialize, ToSchema)]
pub(super) struct Page<T> {
    items: Vec<T>,
    /// Pass this as `after` for the next page. Null on the last page.
    #[schema(required = true)]
    next: Option<String>,
}

/// The window for a page: one item longer, to learn whether another page follows.
pub(super) fn window(limit: Option<u32>, after: Option<&str>) -> Result<Window, Problem> {
    let limit = limit.unwrap_or(USUAL_LIMIT);
    if !(1..=LARGEST_LIMIT).contains(&limit) {
        let message = format!("it must be from 1 to {LARGEST_LIMIT}");
        return Err(Error::field("limit", message).into());
    }
    let after = after.map(str::parse).transpose();
    Ok(Window {
        after: after.map_err(|_| Error::field("after", "it must be the `next` of a page"))?,
        limit: limit + 1,
    })
}

impl<T> Page<T> {
    pub fn new<S: Into<T>>(mut found: Vec<S>, window: Window, id: fn(&S) -> String) -> Self {
        let more = found.len() == window.limit as usize;
        found.truncate(window.limit as usize - 1);
        Self {
            next: found.last().filter(|_| more).map(id),
            items: found.into_iter().map(S::into).collect(),
        }
    }
}
