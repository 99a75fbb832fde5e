//! How far a learned distribution is likely to be from the truth.
//!
//! The error is the mean distance to models refitted on posterior draws of the counts. It is summed
//! exactly when the joint table is small, and otherwise estimated from generated rows.

use itertools::Itertools;
use rand::RngExt;
use rand_distr::{Exp1, Gamma};

use super::{Distribution, Generator, smoothed};
use crate::control::Control;
use crate::graph::query::Query;
use crate::methods::discrete::laws::Laws;
use crate::methods::discrete::sample::{Sample, State, cells_of, levels_in};
use crate::random::{Stream, stream};
use crate::{Error, Result};

const REFITS: usize = 8;
const MOST_INTERVENTIONS: usize = 8;
const GENERATED_ROWS: usize = 1000;
const MOST_EXACT_WORK: usize = 1 << 20;

/// Each at the worst of the interventions examined.
pub struct Accuracy {
    pub total_variation: f64,
    /// The probability of meeting a context with no data, where smoothing alone decides.
    pub unsupported: f64,
}

impl Accuracy {
    pub fn of(
        model: &Distribution,
        query: &Query,
        sample: &Sample,
        laws: &Laws,
        counts: &[Vec<f64>],
        seed: u64,
        control: &Control,
    ) -> Result<Self> {
        let rng = &mut stream(seed, "accuracy", &[]);
        let states = interventions(query, &sample.sizes, rng);
        let mut joint = laws.clone();
        let output = joint.add_outcomes(query, &sample.sizes).ok();
        let output =
            output.filter(|_| joint.circuit.work() - laws.circuit.work() < MOST_EXACT_WORK);
        let exact = |counts: &[Vec<f64>], output| {
            let mut run = joint.circuit.run(counts);
            let law = |state: &State| run.at(state).value(output).to_vec();
            states.iter().map(law).collect_vec()
        };
        let fitted = output.map(|output| (output, exact(&smoothed(counts), output)));
        let generated = states.iter().filter(|_| output.is_none());
        let generated = generated
            .map(|state| generated_cells(model, state, seed))
            .collect_vec();
        // For each intervention, the probability that the model has and one fitted to `counts` lacks.
        let shortfalls = |counts: &[Vec<f64>]| -> Vec<f64> {
            let Some((output, fitted)) = &fitted else {
                let tables = laws.tables(counts);
                return (generated
                    .iter()
                    .map(|cells| shortfall(model, &tables, cells)))
                .collect();
            };
            let lacking = |(a, b): (&Vec<f64>, Vec<f64>)| {
                a.iter().zip(b).map(|(a, b)| (a - b).max(0.0)).sum()
            };
            fitted
                .iter()
                .zip(exact(counts, *output))
                .map(lacking)
                .collect()
        };
        let mut errors = vec![0.0; states.len()];
        for refit in 0..REFITS {
            control.advance(refit as f64 / REFITS as f64)?;
            let distances = shortfalls(&redrawn(sample, laws, counts, rng)?);
            (errors.iter_mut().zip(distances)).for_each(|(sum, one)| *sum += one / REFITS as f64);
        }
        let unsupported: Vec<f64> = match output {
            Some(output) => (exact(counts, output).iter())
                .map(|law| 1.0 - law.iter().sum::<f64>())
                .collect(),
            None => {
                let tables = supported(model, laws.tables(counts));
                (generated
                    .iter()
                    .map(|cells| shortfall(model, &tables, cells)))
                .collect()
            }
        };
        let worst = |figures: Vec<f64>| {
            figures
                .into_iter()
                .filter(|&f| f > 1e-9)
                .fold(0.0, f64::max)
        };
        Ok(Self {
            total_variation: worst(errors),
            unsupported: worst(unsupported),
        })
    }
}

/// All of them if they are few, or else a random few.
fn interventions(query: &Query, sizes: &[usize], rng: &mut Stream) -> Vec<State> {
    let treatments = query.acting_treatments().ones().collect_vec();
    let count = cells_of(&treatments, sizes);
    let state = |cell: usize| {
        let mut state = vec![0; sizes.len()];
        for (&node, level) in treatments.iter().zip(levels_in(cell, &treatments, sizes)) {
            state[node] = match count <= MOST_INTERVENTIONS {
                true => level,
                false => rng.random_range(0..sizes[node]),
            };
        }
        state
    };
    (0..count.min(MOST_INTERVENTIONS)).map(state).collect()
}

/// For each table, the cell of each generated row.
fn generated_cells(model: &Distribution, state: &State, seed: u64) -> Vec<Vec<u32>> {
    let mut cells = vec![vec![0; GENERATED_ROWS]; model.tables.len()];
    let mut generator = Generator::new(model, state.clone(), stream(seed, "generated", &[]));
    generator.draw(GENERATED_ROWS, |table, row, cell| {
        cells[table][row] = cell as u32
    });
    cells
}

/// The mean over generated rows of the share of their probability that the other tables do not give them.
fn shortfall(model: &Distribution, others: &[Vec<f64>], cells: &[Vec<u32>]) -> f64 {
    let mut ratios = vec![1.0; GENERATED_ROWS];
    for ((own, other), cells) in model.tables.iter().zip(others).zip(cells) {
        for (ratio, &cell) in ratios.iter_mut().zip(cells) {
            *ratio *= other[cell as usize] / own[cell as usize];
        }
    }
    ratios
        .iter()
        .map(|ratio| (1.0 - ratio).max(0.0))
        .sum::<f64>()
        / GENERATED_ROWS as f64
}

/// The model's tables, with each context scaled by the probability that its unsmoothed version keeps.
fn supported(model: &Distribution, mut unsmoothed: Vec<Vec<f64>>) -> Vec<Vec<f64>> {
    for ((raw, own), scope) in unsmoothed.iter_mut().zip(&model.tables).zip(&model.scopes) {
        let size = model.sizes[scope[scope.len() - 1]];
        for (raw, own) in raw.chunks_mut(size).zip(own.chunks(size)) {
            let kept: f64 = raw.iter().sum();
            raw.iter_mut()
                .zip(own)
                .for_each(|(raw, own)| *raw = kept * own);
        }
    }
    unsmoothed
}

/// Counts from the posterior of the add-one prior. Clusters are reweighted whole.
fn redrawn(
    sample: &Sample,
    laws: &Laws,
    counts: &[Vec<f64>],
    rng: &mut Stream,
) -> Result<Vec<Vec<f64>>> {
    let Some(clusters) = &sample.clusters else {
        let mut draw =
            |count: &f64| Ok(rng.sample(Gamma::new(count + 1.0, 1.0).map_err(Error::internal)?));
        return (counts
            .iter()
            .map(|table| table.iter().map(&mut draw).collect()))
        .collect();
    };
    let multipliers: Vec<f64> = rng.sample_iter(Exp1).take(clusters.count).collect();
    let rows = sample.masses.iter().zip(&clusters.of_row);
    let masses = rows.map(|(mass, &cluster)| mass * multipliers[cluster as usize]);
    let mut counts = laws.counts(sample, &masses.collect_vec());
    (counts.iter_mut().flatten()).for_each(|count| *count += rng.sample::<f64, _>(Exp1));
    Ok(counts)
}
