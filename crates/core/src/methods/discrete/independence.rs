//! Tests of the independences that a graph's missing edges imply.

use itertools::Itertools;

use super::errors::{Errors, Law};
use super::sample::{Sample, cells_of};
use super::test_level;
use crate::Result;
use crate::algebra::critical::critical_value;
use crate::control::Control;
use crate::graph::{Graph, Node};
use crate::notes::{Diagnostic, Findings, Warning};
use crate::spec::Request;
use crate::threads;

/// Larger tables are too sparse to refute anything.
const MOST_CELLS: usize = 1 << 16;
/// Rows and cells visited over all tests. Pairs that are close in the order come first.
const MOST_STEPS: usize = 10_000_000;
const FEWEST_TESTS: usize = 20;

/// Tests each node against earlier ones outside its family, given that family. True if one fails.
pub fn refute(
    graph: &Graph,
    sample: &Sample,
    request: &Request,
    findings: &mut Findings,
    control: &Control,
) -> Result<bool> {
    let all = graph.all();
    let families = graph
        .nodes()
        .map(|node| graph.family(node, &all))
        .collect_vec();
    let implied: usize = graph
        .nodes()
        .map(|n| n + 1 - families[n].count_ones(..))
        .sum();
    let contexts = graph
        .nodes()
        .map(|n| families[n].ones().filter(|&m| m != n).collect_vec());
    let contexts = contexts.collect_vec();
    let family_cells =
        |n: Node| cells_of(&contexts[n], &sample.sizes).saturating_mul(sample.sizes[n]);
    let family_cells = graph.nodes().map(family_cells).collect_vec();
    let pairs =
        (1..contexts.len()).flat_map(|gap| (gap..contexts.len()).map(move |b| (b - gap, b)));
    let mut steps = 0;
    let mut tests = Vec::new();
    for (a, b) in pairs {
        let cells = family_cells[b].saturating_mul(sample.sizes[a]);
        if steps > MOST_STEPS && tests.len() >= FEWEST_TESTS {
            break;
        }
        if !families[b].contains(a) && cells <= MOST_CELLS {
            steps += sample.rows() + 20 * cells + 1000;
            tests.push([&contexts[b][..], &[a, b]].concat());
        }
    }
    let level = test_level(request) / tests.len() as f64;
    let strengths = threads::each(tests.len(), |test| {
        control
            .check()
            .map(|()| dependence(sample, &tests[test], level))
    })?;
    let failures = strengths.into_iter().zip(&tests);
    let mut failures = failures
        .filter_map(|(strength, nodes)| Some((strength?, nodes)))
        .collect_vec();
    if implied > 0 {
        let (tested, failed) = (tests.len(), failures.len());
        findings.diagnostics.push(Diagnostic::Independences {
            implied,
            tested,
            failed,
        });
    }
    failures.sort_by(|a, b| b.0.total_cmp(&a.0));
    for (_, nodes) in failures.iter().take(3) {
        let (context, pair) = nodes.split_at(nodes.len() - 2);
        findings.warnings.push(Warning::GraphRefuted {
            pair: [0, 1].map(|side| graph.name(pair[side]).into()),
            given: graph.names_of(context.iter().copied()),
        });
    }
    Ok(!failures.is_empty())
}

/// One level of each of two nodes against their other levels, in one context.
struct Fourfold {
    /// Of the whole table.
    cell: usize,
    /// Half the likelihood-ratio statistic.
    evidence: f64,
    total: f64,
    shares: [f64; 2],
    excess: f64,
}

impl Fourfold {
    fn new(cell: usize, both: f64, [a, b]: [f64; 2], total: f64) -> Self {
        let term = |count: f64, a: f64, b: f64| match count > 1e-9 * total {
            true => count * (count * total / (a * b)).ln(),
            false => 0.0,
        };
        let (not_a, not_b) = (total - a, total - b);
        Self {
            cell,
            evidence: term(both, a, b)
                + term(a - both, a, not_b)
                + term(b - both, not_a, b)
                + term(not_a - b + both, not_a, not_b),
            total,
            shares: [a / total, b / total],
            excess: (both - a * b / total) / total,
        }
    }
}

/// The evidence that the last two `nodes` are dependent given the rest, if it is significant at `level`.
fn dependence(sample: &Sample, nodes: &[Node], level: f64) -> Option<f64> {
    let [height, width] = [2, 1].map(|back| sample.sizes[nodes[nodes.len() - back]]);
    let table = sample.tabulate(nodes, &sample.masses);
    let mut folds = Vec::new();
    for (context, counts) in table.chunks(height * width).enumerate() {
        let rows = counts
            .chunks(width)
            .map(|row| row.iter().sum())
            .collect_vec();
        let column = |b: usize| counts.iter().skip(b).step_by(width).sum();
        let columns = (0..width).map(column).collect_vec();
        let total: f64 = rows.iter().sum();
        let varies = |margin: &f64| *margin > 0.0 && *margin < total * (1.0 - 1e-9);
        for (cell, &both) in counts.iter().enumerate() {
            let margins = [rows[cell / width], columns[cell % width]];
            if margins.iter().all(varies) {
                folds.push(Fourfold::new(
                    context * counts.len() + cell,
                    both,
                    margins,
                    total,
                ));
            }
        }
    }
    // Chernoff's bound on the tail holds for small counts too, where the chi-squared law does not.
    let level = level / folds.len() as f64;
    let worst = folds
        .iter()
        .max_by(|a, b| a.evidence.total_cmp(&b.evidence))?;
    if 2.0 * (-worst.evidence).exp() > level {
        return None;
    }
    // Weights and clusters may make that cell noisier than a simple sample would.
    let [a, b] = worst.shares;
    let mut residuals = vec![0.0; table.len()];
    let start = worst.cell - worst.cell % (height * width);
    for (cell, residual) in (start..).zip(&mut residuals[start..][..height * width]) {
        let in_row = f64::from(cell / width == worst.cell / width);
        let in_column = f64::from(cell % width == worst.cell % width);
        *residual = (in_row - a) * (in_column - b) - worst.excess;
    }
    let (slopes, width, mut errors) = (&residuals[..], height * width, Errors::new(sample));
    errors.add_table(
        nodes,
        &Law {
            slopes,
            width,
            stratum: &|_| 0,
        },
    );
    let moments = errors.moments();
    let inflation = moments.variance / (worst.total * a * (1.0 - a) * b * (1.0 - b));
    let statistic = (2.0 * worst.evidence / inflation.max(1.0)).sqrt();
    (statistic > critical_value(level / 2.0, moments.degrees_of_freedom)).then_some(statistic)
}
