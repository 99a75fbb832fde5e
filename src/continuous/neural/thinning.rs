//! A random sample that stands for a very large study.

use rand::seq::index;

use crate::random::stream;
use crate::study::Study;
use crate::table::{Column, Table, Values};

/// Sampling error is far below any usable tolerance here, and every task loads every row.
pub const MOST_ROWS: usize = 50_000;

/// `None` when the study is small enough as it is.
pub fn thinned<'a>(study: &Study<'a>) -> Option<Study<'a>> {
    if study.rows() <= MOST_ROWS {
        return None;
    }
    let mut rng = stream(study.request.seed, "thinning", &[]);
    let rows = index::sample(&mut rng, study.rows(), MOST_ROWS).into_vec();
    let pick = |numbers: &Vec<f64>| rows.iter().map(|&row| numbers[row]).collect::<Vec<_>>();
    let column = |column: &Column| Column {
        name: column.name.clone(),
        values: match &column.values {
            Values::Numbers(numbers) => Values::Numbers(pick(numbers)),
            Values::Labels { labels, codes } => Values::Labels {
                labels: labels.clone(),
                codes: rows.iter().map(|&row| codes[row]).collect(),
            },
        },
    };
    Some(Study {
        table: Table {
            columns: study.table.columns.iter().map(column).collect(),
        },
        weights: study.weights.as_ref().map(pick),
        counts: study.counts.as_ref().map(pick),
        clusters: None,
        outcome_among_all: None,
        at: study.at.clone(),
        versus: study.versus.clone(),
        ..*study
    })
}
