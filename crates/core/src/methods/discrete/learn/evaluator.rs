//! Probabilities of events under an intervention.

use indexmap::IndexMap;

use super::Distribution;
use crate::graph::NodeSet;
use crate::methods::discrete::circuit::{Circuit, MOST_CELLS, Oversized, Wire};
use crate::methods::discrete::sample::cell_at;
use crate::spec::Assignment;
use crate::{Error, Result, refuse};

/// The most cells visited for one request: a few seconds.
const MOST_STEPS: usize = 500_000_000;

/// How to find the probability of any event that sets the same variables.
struct Sum {
    /// Tables of which the event and the intervention pick one entry.
    settled: Vec<usize>,
    /// The other tables that matter, which are the circuit's inputs.
    open: Vec<usize>,
    circuit: Circuit,
    output: Wire,
}

impl Distribution {
    /// The probability of each event under `intervention`. Variables that an event leaves out are summed out.
    pub fn probabilities(
        &self,
        intervention: &Assignment,
        events: &[Assignment],
    ) -> Result<Vec<f64>> {
        let mut state = self.intervene(intervention)?;
        let reader = self.reader(&self.over, "the variables of the job's distribution");
        let mut kinds: IndexMap<NodeSet, Vec<(usize, Vec<usize>)>> = IndexMap::new();
        for (index, event) in events.iter().enumerate() {
            let set = reader.read(event, &format!("events[{index}]"), &mut state)?;
            let levels = set.ones().map(|node| state[node]).collect();
            kinds.entry(set).or_default().push((index, levels));
        }
        let mut probabilities = vec![0.0; events.len()];
        let mut steps = 0;
        for (set, members) in kinds {
            let sum = self.sum(&set).map_err(|_| {
                let message = format!(
                    "summing out the other variables needs a table of more than {MOST_CELLS} cells; set more of them, or estimate this from /samples"
                );
                Error::field(format!("events[{}]", members[0].0), message)
            })?;
            let each = sum.circuit.work() + 200 * sum.open.len() + sum.settled.len();
            steps += each * members.len() + sum.open.len().pow(2) + 10 * self.sizes.len();
            if steps > MOST_STEPS {
                refuse!("events", "these take too long to sum; send fewer at a time");
            }
            let mut run = sum
                .circuit
                .run(sum.open.iter().map(|&table| &self.tables[table]));
            for (index, levels) in members {
                set.ones()
                    .zip(levels)
                    .for_each(|(node, level)| state[node] = level);
                let entry = |&table: &usize| {
                    self.tables[table][cell_at(&state, &self.scopes[table], &self.sizes)]
                };
                let settled: f64 = sum.settled.iter().map(entry).product();
                probabilities[index] = (settled * run.at(&state).value(sum.output)[0]).min(1.0);
            }
        }
        Ok(probabilities)
    }

    fn sum(&self, set: &NodeSet) -> Result<Sum, Oversized> {
        let mut fixed = set.clone();
        fixed.extend(self.treatments.iter().copied());
        // A variable that is not upstream of the event sums to one.
        let mut needed = set.clone();
        let (mut settled, mut open, mut slices) = (Vec::new(), Vec::new(), Vec::new());
        let mut circuit = Circuit::new(&self.sizes);
        for (table, scope) in self.scopes.iter().enumerate().rev() {
            if !needed.contains(scope[scope.len() - 1]) {
                continue;
            }
            needed.extend(scope.iter().copied());
            if scope.iter().all(|&node| fixed.contains(node)) {
                settled.push(table);
            } else {
                let input = circuit.input(scope.clone())?;
                slices.push(circuit.slice(input, &fixed)?);
                open.push(table);
            }
        }
        needed.difference_with(&fixed);
        let output = circuit.eliminate(&slices, &needed)?;
        Ok(Sum {
            settled,
            open,
            circuit,
            output,
        })
    }
}
