//! Effects read off the fitted factors, with errors by the delta method.

use super::circuit::{Run, Wire};
use super::errors::{Errors, Law};
use super::laws::Laws;
use super::limit::{Candidates, Limit};
use super::sample::{Sample, State, levels_in, typical_weight};
use super::target::{Separable, Target};
use crate::graph::Node;

pub struct PlugIn<'a> {
    laws: &'a Laws,
    /// The law of the outcome.
    output: Wire,
    sample: &'a Sample,
    treatments: &'a [Node],
    /// For each input: the masses in its cells, and their sums of squared weights.
    counts: &'a [Vec<f64>],
    squares: Vec<Vec<f64>>,
    run: Run<'a>,
}

impl<'a> PlugIn<'a> {
    pub fn new(
        laws: &'a Laws,
        output: Wire,
        sample: &'a Sample,
        counts: &'a [Vec<f64>],
        treatments: &'a [Node],
    ) -> Self {
        Self {
            squares: match sample.squares == sample.masses {
                true => counts.to_vec(),
                false => laws.counts(sample, &sample.squares),
            },
            counts,
            treatments,
            laws,
            output,
            sample,
            run: laws.circuit.run(counts),
        }
    }

    /// The probability under the intervention of which the data do not say where it goes.
    pub fn unknown(&mut self, state: &State) -> f64 {
        let known: f64 = self.run.at(state).value(self.output).iter().sum();
        if known > 1.0 - 1e-9 { 0.0 } else { 1.0 - known }
    }

    /// `states` are `at` and perhaps `versus`.
    pub fn limits(&mut self, target: &Target, states: &[&State]) -> Candidates {
        let [below, above] = [1.0, -1.0].map(|sign| {
            let terms = target.separable(sign).into_iter();
            terms.map(|term| self.limit(&term, states)).collect()
        });
        Candidates {
            below,
            above,
            backstop: None,
        }
    }

    /// The least value of `term`: all unknown probability goes to the worst outcome.
    fn limit(&mut self, term: &Separable, states: &[&State]) -> Limit {
        let circuit = &self.laws.circuit;
        let mut value = term.constant;
        let mut slopes: Vec<Vec<f64>> = Vec::new();
        for (scores, state) in term.scores.iter().zip(states) {
            let Some(scores) = scores else { continue };
            let worst = scores.iter().copied().fold(f64::INFINITY, f64::min);
            let gains: Vec<f64> = scores.iter().map(|score| score - worst).collect();
            let run = self.run.at(state);
            let law = run.value(self.output).iter();
            value += worst + law.zip(&gains).map(|(p, gain)| p * gain).sum::<f64>();
            let earlier = std::mem::replace(&mut slopes, run.derivatives(self.output, gains));
            let pairs = slopes.iter_mut().flatten().zip(earlier.iter().flatten());
            pairs.for_each(|(slope, earlier)| *slope += earlier);
        }
        let (sizes, mut errors) = (&self.sample.sizes, Errors::new(self.sample));
        for (input, (&wire, slopes)) in circuit.inputs.iter().zip(&slopes).enumerate() {
            let (scope, is_law) = (circuit.scope(wire), self.laws.observed.contains(&input));
            let context = &scope[..if is_law { scope.len() - 1 } else { 0 }];
            let width = if is_law {
                sizes[scope[context.len()]]
            } else {
                slopes.len()
            };
            let stratum = |cell| {
                let levels = context.iter().zip(levels_in(cell, context, sizes));
                let untreated = levels.filter(|(node, _)| !self.treatments.contains(node));
                untreated.fold(0, |stratum, (&node, level)| stratum * sizes[node] + level)
            };
            let strata = (0..slopes.len() / width).filter(|_| self.sample.clusters.is_some());
            let strata: Vec<usize> = strata.map(stratum).collect();
            errors.add_table(
                scope,
                &Law {
                    slopes,
                    width,
                    stratum: &|context| strata[context],
                },
            );
            let tables = [slopes, &self.counts[input], &self.squares[input]];
            let [slopes, masses, squares] = tables.map(|table| table.chunks(width));
            for (slopes, masses, squares) in
                itertools::izip!(slopes, masses, squares).filter(|_| is_law)
            {
                errors.imagine(slopes, typical_weight(masses, squares));
            }
        }
        let moments = errors.moments();
        Limit {
            value,
            bias: 0.0,
            moments,
        }
    }
}
