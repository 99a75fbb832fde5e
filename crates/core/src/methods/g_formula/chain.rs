//! A recipe as nested regressions (Robins 1986; Bang and Robins 2005). Nothing here needs data.
//!
//! The mean of a function after a draw is a regression on whatever that function and the draw's law depend
//! on. So no law is ever fitted, and the shape of the noise does not matter.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::recipe::{Source, Step};
use crate::graph::{Graph, Node, NodeSet};

/// Where a row gets a node's value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    Own,
    /// From another row, by the numbered pairing: the formula needs it independent of this row's draw.
    Donor(usize),
    /// From the intervention.
    Set,
}

/// A regressor.
#[derive(Debug, Clone, Copy)]
pub struct Input {
    pub node: Node,
    /// In the rows that the regression is fitted to, and in those of the link before, where it predicts.
    pub fitted: Origin,
    pub asked: Origin,
    /// Whether the intervention sets it, here or in an earlier link.
    pub is_dose: bool,
}

/// One regression, which averages over `node`.
pub struct Link {
    pub node: Node,
    pub inputs: Vec<Input>,
    /// Empty if it is fitted to the data. Otherwise these links weight the rows.
    pub inner: Vec<Link>,
}

/// One of a node's values in the formula, which may hold several.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Version {
    Start,
    Set,
    Drawn(usize),
}

type Value = (Node, Version);

struct Draw<'a> {
    value: Value,
    context: Vec<Value>,
    inner: &'a [Step],
}

pub fn links(graph: &Graph, steps: &[Step], treatments: &NodeSet) -> Vec<Link> {
    compile(graph, steps, treatments, &graph.set([]), &mut 0).0
}

/// `current` holds each node's version. A mixture's private copies are forgotten after it.
fn flatten<'a>(steps: &'a [Step], current: &mut [Version], draws: &mut Vec<Draw<'a>>) {
    for step in steps {
        let inner = match &step.source {
            Source::Mixture(parts) => {
                let mut private = current.to_vec();
                flatten(parts, &mut private, draws);
                current[step.node] = private[step.node];
                continue;
            }
            Source::Generated(parts) => &parts[..],
            Source::Observed => &[],
        };
        let context = step
            .context
            .ones()
            .map(|node| (node, current[node]))
            .collect();
        current[step.node] = Version::Drawn(draws.len());
        let value = (step.node, current[step.node]);
        draws.push(Draw {
            value,
            context,
            inner,
        });
    }
}

/// The starting row already holds a draw of any node that is independent of the rest of it, given the context.
fn use_starting_row(graph: &Graph, draws: &mut Vec<Draw>, kept: &mut [Value]) {
    let mut index = 0;
    while index + 1 < draws.len() {
        let all = draws.iter().flat_map(|draw| &draw.context).chain(&*kept);
        let used = graph.set(
            all.filter(|value| value.1 == Version::Start)
                .map(|value| value.0),
        );
        let Draw {
            value,
            context,
            inner,
        } = &draws[index];
        let (value, given) = (*value, graph.set(context.iter().map(|value| value.0)));
        if inner.is_empty()
            && context.iter().all(|value| value.1 == Version::Start)
            && !used.contains(value.0)
            && graph.separated(&graph.set([value.0]), &(&used ^ &given), &given)
        {
            draws.remove(index);
            let all = draws
                .iter_mut()
                .flat_map(|draw| &mut draw.context)
                .chain(&mut *kept);
            all.filter(|other| **other == value)
                .for_each(|other| other.1 = Version::Start);
        } else {
            index += 1;
        }
    }
}

/// The links, and where the last one's rows hold each of the nodes that are to be `kept`.
fn compile(
    graph: &Graph,
    steps: &[Step],
    treatments: &NodeSet,
    kept: &NodeSet,
    pairings: &mut usize,
) -> (Vec<Link>, Vec<Origin>) {
    let mut current = vec![Version::Start; graph.nodes().len()];
    treatments
        .ones()
        .for_each(|node| current[node] = Version::Set);
    let mut draws = Vec::new();
    flatten(steps, &mut current, &mut draws);
    let mut kept = kept.ones().map(|node| (node, current[node])).collect_vec();
    use_starting_row(graph, &mut draws, &mut kept);

    let mut needed = BTreeSet::from_iter(kept.iter().copied());
    let mut tables = Vec::new();
    for draw in draws.iter().rev() {
        let given = graph.set(draw.context.iter().map(|value| value.0));
        let (inner, origins) = match draw.inner {
            [] => (Vec::new(), vec![Origin::Own; draw.context.len()]),
            parts => compile(graph, parts, &graph.set([]), &given, pairings),
        };
        let mut table = draw.context.iter().copied().zip(origins).collect_vec();
        let own = graph.set([draw.value.0]);
        let mut taken = &given | &own;
        needed.remove(&draw.value);
        needed.retain(|value| value.1 != Version::Set && !draw.context.contains(value));
        for &value in &needed {
            let is_independent = inner.is_empty()
                && !taken.put(value.0)
                && graph.separated(&own, &graph.set([value.0]), &given);
            *pairings += usize::from(!is_independent);
            table.push((
                value,
                if is_independent {
                    Origin::Own
                } else {
                    Origin::Donor(*pairings)
                },
            ));
        }
        needed.extend(&draw.context);
        tables.push((draw.value, table, inner));
    }

    let mut before: Vec<(Value, Origin)> = Vec::new();
    let find = |before: &[(Value, Origin)], value: &Value| match before
        .iter()
        .find(|entry| entry.0 == *value)
    {
        Some(entry) => entry.1,
        None if value.1 == Version::Set => Origin::Set,
        None => Origin::Own,
    };
    let mut links = Vec::new();
    for ((node, _), table, inner) in tables.into_iter().rev() {
        let input = |(value, fitted): &(Value, Origin)| Input {
            node: value.0,
            fitted: *fitted,
            asked: find(&before, value),
            is_dose: value.1 == Version::Set,
        };
        let inputs = table.iter().map(input).collect();
        links.push(Link {
            node,
            inputs,
            inner,
        });
        before = table;
    }
    (
        links,
        kept.iter().map(|value| find(&before, value)).collect(),
    )
}
