//! Effects read off the fitted factors, with errors by the delta method.

use super::circuit::{Run, Wire};
use super::laws::Laws;
use super::limit::{Candidates, Limit};
use super::sample::{Sample, State};
use super::target::{Separable, Target};

pub struct PlugIn<'a> {
    laws: &'a Laws,
    /// The law of the outcome.
    output: Wire,
    sample: &'a Sample,
    run: Run<'a>,
}

impl<'a> PlugIn<'a> {
    pub fn new(laws: &'a Laws, output: Wire, sample: &'a Sample, counts: &'a [Vec<f64>]) -> Self {
        Self {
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
        let mut scores = vec![0.0; self.sample.rows()];
        for (&wire, table) in circuit.inputs.iter().zip(&slopes) {
            (self.sample).add_scores(circuit.scope(wire), table, &mut scores);
        }
        let mut moments = self.sample.moments(&scores);
        for &input in &self.laws.observed {
            let scope = circuit.scope(circuit.inputs[input]);
            let contexts = slopes[input].chunks(self.sample.sizes[scope[scope.len() - 1]]);
            contexts.for_each(|context| moments.add_unseen(context));
        }
        Limit {
            value,
            bias: 0.0,
            moments,
        }
    }
}
