//! A random sample that stands for a very large study.

use rand::seq::index;

use causal_bounds_core::data::study::Study;
use causal_bounds_core::random::stream;

/// Sampling error is far below any usable tolerance here, and every task loads every row.
pub const MOST_ROWS: usize = 50_000;

/// `None` when the study is small enough as it is.
pub fn thinned<'a>(study: &Study<'a>) -> Option<Study<'a>> {
    if study.rows() <= MOST_ROWS {
        return None;
    }
    let mut rng = stream(study.request.seed, "thinning", &[]);
    let rows = index::sample(&mut rng, study.rows(), MOST_ROWS).into_vec();
    Some(study.of_rows(&rows))
}
