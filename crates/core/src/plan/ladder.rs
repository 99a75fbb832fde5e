//! The rungs that another method answers. Those that come from the same fit are the method's own.

use crate::data::table::Summary;
use crate::notes::Step;
use crate::spec::Request;

/// The jobs that a careful analyst would run next. `request` is as the method sees it. A neighbour may
/// use no column that the job does not, and is left out if it is refused.
pub fn neighbours(_request: &Request, _summary: &Summary) -> Vec<(Step, Request)> {
    Vec::new()
}
