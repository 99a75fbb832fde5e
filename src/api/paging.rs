//! Lists, a page at a time.

use serde::Serialize;
use utoipa::ToSchema;

use super::Problem;
use crate::Error;
use crate::store::{Stretch, Window};

const USUAL_LIMIT: u32 = 50;
const LARGEST_LIMIT: u32 = 200;

/// Part of a list, newest first. Large items make a page shorter than its `limit`.
#[derive(Serialize, ToSchema)]
pub(super) struct Page<T> {
    items: Vec<T>,
    /// Pass this as `after` for the next page. Null on the last page.
    #[schema(required = true)]
    next: Option<String>,
}

pub(super) fn window(limit: Option<u32>, after: Option<&str>) -> Result<Window, Problem> {
    let limit = limit.unwrap_or(USUAL_LIMIT);
    if !(1..=LARGEST_LIMIT).contains(&limit) {
        let message = format!("it must be from 1 to {LARGEST_LIMIT}");
        return Err(Error::field("limit", message).into());
    }
    let after = after.map(str::parse).transpose();
    Ok(Window {
        after: after.map_err(|_| Error::field("after", "it must be the `next` of a page"))?,
        limit,
    })
}

impl<S: Into<T>, T> From<Stretch<S>> for Page<T> {
    fn from(found: Stretch<S>) -> Self {
        Self {
            items: found.items.into_iter().map(S::into).collect(),
            next: found.next,
        }
    }
}
