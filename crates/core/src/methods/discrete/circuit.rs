//! Arithmetic on tables, laid out before any data is read: so its size is known at once, and it can
//! be run backwards for derivatives.

use std::borrow::Cow;

use itertools::Itertools;

use super::sample::cells_of;
use crate::graph::{Node, NodeSet};

/// The largest table, and the most cells over all steps.
pub const MOST_CELLS: usize = 1 << 22;
pub const MOST_WORK: usize = 1 << 25;

/// A table in a circuit. Its cells run over its sorted scope, the last node fastest.
pub type Wire = usize;

/// The nodes of the table that passed a limit.
pub struct Oversized(pub Vec<Node>);

type Laid = Result<Wire, Oversized>;

#[derive(Debug, Clone, Copy)]
pub enum Operation {
    Add,
    Subtract,
    Multiply,
    /// Zero where the divisor is: a context with no data passes on no probability.
    Divide,
}

impl Operation {
    /// The result, and its derivatives by `a` and by `b`.
    #[inline(always)]
    fn apply(self, a: f64, b: f64) -> [f64; 3] {
        match self {
            Self::Add => [a + b, 1.0, 1.0],
            Self::Subtract => [a - b, 1.0, -1.0],
            Self::Multiply => [a * b, b, a],
            Self::Divide if b < 1e-13 => [0.0; 3],
            Self::Divide => [a / b, 1.0 / b, -a / (b * b)],
        }
    }
}

#[derive(Debug, Clone, Copy)]
enum Step {
    One,
    Input(usize),
    /// The slice in which the nodes that it drops have their levels in the run's state.
    Slice(Wire),
    /// Cell by cell, then summed over the nodes that it drops.
    Combine(Operation, Wire, Wire),
}

#[derive(Debug, Clone)]
pub struct Circuit {
    sizes: Vec<usize>,
    steps: Vec<Step>,
    scopes: Vec<Vec<Node>>,
    /// The wires whose values each run is given.
    pub inputs: Vec<Wire>,
    work: usize,
}

impl Circuit {
    pub const ONE: Wire = 0;

    /// `sizes` holds each node's number of levels.
    pub fn new(sizes: &[usize]) -> Self {
        Self {
            sizes: sizes.to_vec(),
            steps: vec![Step::One],
            scopes: vec![Vec::new()],
            inputs: Vec::new(),
            work: 0,
        }
    }

    pub fn scope(&self, wire: Wire) -> &[Node] {
        &self.scopes[wire]
    }

    /// The cells visited in one run.
    pub fn work(&self) -> usize {
        self.work
    }

    fn push(&mut self, step: Step, visited: Vec<Node>, dropped: &[Node]) -> Laid {
        let cells = cells_of(&visited, &self.sizes);
        self.work = self.work.saturating_add(cells);
        if cells > MOST_CELLS || self.work > MOST_WORK {
            return Err(Oversized(visited));
        }
        self.steps.push(step);
        let scope = visited.into_iter().filter(|node| !dropped.contains(node));
        self.scopes.push(scope.collect());
        Ok(self.steps.len() - 1)
    }

    pub fn input(&mut self, scope: Vec<Node>) -> Laid {
        let wire = self.push(Step::Input(self.inputs.len()), scope, &[])?;
        self.inputs.push(wire);
        Ok(wire)
    }

    pub fn slice(&mut self, wire: Wire, fixed: &NodeSet) -> Laid {
        let mut open = self.scopes[wire].clone();
        open.retain(|&node| !fixed.contains(node));
        if open.len() == self.scopes[wire].len() {
            return Ok(wire);
        }
        self.push(Step::Slice(wire), open, &[])
    }

    pub fn combine(&mut self, operation: Operation, a: Wire, b: Wire, summed: &[Node]) -> Laid {
        self.push(Step::Combine(operation, a, b), self.union(&[a, b]), summed)
    }

    pub fn sum(&mut self, wire: Wire, summed: &[Node]) -> Laid {
        self.combine(Operation::Multiply, wire, Self::ONE, summed)
    }

    /// The table divided by its sum over `nodes`.
    pub fn normalise(&mut self, wire: Wire, nodes: &[Node]) -> Laid {
        let total = self.sum(wire, nodes)?;
        self.combine(Operation::Divide, wire, total, &[])
    }

    fn union(&self, wires: &[Wire]) -> Vec<Node> {
        let nodes = wires.iter().flat_map(|&wire| self.scope(wire));
        nodes.copied().sorted_unstable().dedup().collect()
    }

    fn product(&mut self, wires: &[Wire], summed: &[Node]) -> Laid {
        let mut wires = wires.to_vec();
        wires.sort_by_key(|&wire| self.scopes[wire].len());
        let last = wires.pop().unwrap_or(Self::ONE);
        let mut product = wires.first().copied().unwrap_or(Self::ONE);
        for &wire in wires.iter().skip(1) {
            product = self.combine(Operation::Multiply, product, wire, &[])?;
        }
        self.combine(Operation::Multiply, product, last, summed)
    }

    /// The product of `wires`, summed over `hidden` one node at a time, the smallest table first.
    pub fn eliminate(&mut self, wires: &[Wire], hidden: &NodeSet) -> Laid {
        let hidden = hidden.ones().collect_vec();
        let place = |node: &Node| hidden.binary_search(node).ok();
        let mut holders = vec![Vec::new(); hidden.len()];
        for &wire in wires {
            let places = self.scope(wire).iter().filter_map(place);
            places.for_each(|place| holders[place].push(wire));
        }
        let cost = |circuit: &Self, wires: &[Wire]| cells_of(&circuit.union(wires), &circuit.sizes);
        let mut costs = holders.iter().map(|h| cost(self, h)).collect_vec();
        let mut left = (0..hidden.len()).collect_vec();
        let mut live = wires.to_vec();
        while let Some(next) = left.iter().position_min_by_key(|&place| costs[place]) {
            let next = left.remove(next);
            let used = std::mem::take(&mut holders[next]);
            let result = self.product(&used, &[hidden[next]])?;
            let lists = self.scope(result).iter().filter_map(place);
            for place in lists {
                holders[place].retain(|wire| !used.contains(wire));
                holders[place].push(result);
                costs[place] = cost(self, &holders[place]);
            }
            live.retain(|wire| !used.contains(wire));
            live.push(result);
        }
        self.product(&live, &[])
    }

    /// How far one level of each node of `over` moves in the cells of `wire`.
    fn strides(&self, wire: Wire, over: &[Node]) -> Vec<usize> {
        let scope = self.scope(wire);
        let stride = |node| match scope.binary_search(node) {
            Ok(place) => cells_of(&scope[place + 1..], &self.sizes),
            Err(_) => 0,
        };
        over.iter().map(stride).collect()
    }

    /// Calls `visit` with matching cells of three tables, for every combination of the nodes `over`.
    fn walk(&self, over: &[Node], wires: [Wire; 3], mut visit: impl FnMut([usize; 3])) {
        let strides = wires.map(|wire| self.strides(wire, over));
        let mut levels = vec![0; over.len()];
        let mut cells = [0; 3];
        'cells: loop {
            visit(cells);
            for axis in (0..over.len()).rev() {
                if levels[axis] + 1 < self.sizes[over[axis]] {
                    levels[axis] += 1;
                    (0..3).for_each(|table| cells[table] += strides[table][axis]);
                    continue 'cells;
                }
                (0..3).for_each(|table| cells[table] -= levels[axis] * strides[table][axis]);
                levels[axis] = 0;
            }
            return;
        }
    }

    /// Where the slice `wire` of the table `from` starts.
    fn offset(&self, wire: Wire, from: Wire, state: &[usize]) -> usize {
        self.scope(from).iter().fold(0, |cell, node| {
            let is_fixed = !self.scope(wire).contains(node);
            cell * self.sizes[*node] + if is_fixed { state[*node] } else { 0 }
        })
    }

    /// Computes all that comes before the first slice. [`Run::at`] does the rest.
    pub fn run<'a>(&'a self, inputs: impl IntoIterator<Item = &'a Vec<f64>>) -> Run<'a> {
        let mut run = Run {
            circuit: self,
            inputs: inputs.into_iter().collect(),
            values: Vec::new(),
            state: Vec::new(),
            shared: (self.steps.iter())
                .take_while(|step| !matches!(step, Step::Slice(_)))
                .count(),
        };
        run.compute(run.shared);
        run
    }
}

/// A circuit's values for some inputs.
pub struct Run<'a> {
    circuit: &'a Circuit,
    inputs: Vec<&'a Vec<f64>>,
    values: Vec<Cow<'a, [f64]>>,
    state: Vec<usize>,
    /// This many wires are the same in every state.
    shared: usize,
}

impl Run<'_> {
    pub fn value(&self, wire: Wire) -> &[f64] {
        &self.values[wire]
    }

    /// Finishes the run, with slices taken at `state`.
    pub fn at(&mut self, state: &[usize]) -> &Self {
        state.clone_into(&mut self.state);
        self.values.truncate(self.shared);
        self.compute(self.circuit.steps.len());
        self
    }

    fn compute(&mut self, end: Wire) {
        let circuit = self.circuit;
        for wire in self.values.len()..end {
            let zeros = || vec![0.0; cells_of(circuit.scope(wire), &circuit.sizes)];
            let value = match circuit.steps[wire] {
                Step::One => Cow::Borrowed(&[1.0][..]),
                Step::Input(index) => Cow::Borrowed(&self.inputs[index][..]),
                Step::Slice(from) => {
                    let mut out = zeros();
                    let slice = &self.values[from][circuit.offset(wire, from, &self.state)..];
                    let wires = [wire, from, from];
                    circuit.walk(circuit.scope(wire), wires, |[i, j, _]| out[i] = slice[j]);
                    out.into()
                }
                Step::Combine(operation, a, b) => {
                    let (mut out, left, right) = (zeros(), self.value(a), self.value(b));
                    circuit.walk(&circuit.union(&[a, b]), [wire, a, b], |[i, j, k]| {
                        out[i] += operation.apply(left[j], right[k])[0];
                    });
                    out.into()
                }
            };
            self.values.push(value);
        }
    }

    /// The derivative of the sum of `weights` times the cells of `output`, by each cell of each input.
    pub fn derivatives(&self, output: Wire, weights: Vec<f64>) -> Vec<Vec<f64>> {
        let circuit = self.circuit;
        let mut slopes = (self.values.iter().map(|value| vec![0.0; value.len()])).collect_vec();
        slopes[output] = weights;
        for wire in (0..=output).rev() {
            let (earlier, own) = slopes.split_at_mut(wire);
            let own = &own[0];
            match circuit.steps[wire] {
                Step::One | Step::Input(_) => {}
                Step::Slice(from) => {
                    let slice = &mut earlier[from][circuit.offset(wire, from, &self.state)..];
                    let wires = [wire, from, from];
                    circuit.walk(circuit.scope(wire), wires, |[i, j, _]| slice[j] += own[i]);
                }
                Step::Combine(operation, a, b) => {
                    let (left, right) = (self.value(a), self.value(b));
                    circuit.walk(&circuit.union(&[a, b]), [wire, a, b], |[i, j, k]| {
                        let [_, by_left, by_right] = operation.apply(left[j], right[k]);
                        earlier[a][j] += own[i] * by_left;
                        earlier[b][k] += own[i] * by_right;
                    });
                }
            }
        }
        let inputs = circuit.inputs.iter();
        inputs
            .map(|&wire| std::mem::take(&mut slopes[wire]))
            .collect()
    }
}
