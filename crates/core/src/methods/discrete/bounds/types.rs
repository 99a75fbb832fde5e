//! Response types, searched for and never listed: at five levels there are ten million.
//!
//! A type picks, in each arm, the cell that such an individual would land in. Whether one
//! individual can land in a set of cells is decided pair by pair, so the best type is a small
//! branch-and-bound search.

use std::cmp::Ordering;

use fixedbitset::FixedBitSet;
use itertools::Itertools;

use super::layout::{Layout, Structure};
use crate::methods::discrete::sample::{State, cell_at, cells_of, levels_in};
use crate::spec::Direction;

/// Types that agree on what the target asks about: the outcome, or the mediators, under each intervention.
pub struct Class {
    allowed: FixedBitSet,
    /// For each cell, the least payoff of a member who lands there.
    pub costs: Vec<f64>,
}

/// A combination of the causes, and the outcome that it gives.
#[derive(Debug, Clone, Copy)]
struct Response {
    cause: usize,
    outcome: usize,
}

/// The cells of a stratum's table, arm by arm, and which of them one individual could share.
pub struct Grid<'a> {
    layout: &'a Layout,
    sizes: &'a [usize],
    pub arms: usize,
    pub cells_per_arm: usize,
    responses: Vec<Response>,
    /// For two combinations of the causes: the first never gives the higher outcome.
    at_most: Vec<FixedBitSet>,
    /// For each cell: itself, and the cells of other arms that go with it.
    compatible: Vec<FixedBitSet>,
}

fn relation(count: usize, holds: impl Fn(usize, usize) -> bool) -> Vec<FixedBitSet> {
    (0..count).map(|a| subset(count, |b| holds(a, b))).collect()
}

fn subset(count: usize, holds: impl Fn(usize) -> bool) -> FixedBitSet {
    let mut set = FixedBitSet::with_capacity(count);
    set.extend((0..count).filter(|&member| holds(member)));
    set
}

impl<'a> Grid<'a> {
    pub fn new(layout: &'a Layout, sizes: &'a [usize]) -> Self {
        let nodes = layout.nodes();
        let (cells, arms) = (cells_of(&nodes, sizes), cells_of(&layout.arms, sizes));
        let mut state = vec![0; sizes.len()];
        let response = |cell| {
            let levels = nodes.iter().zip(levels_in(cell, &nodes, sizes));
            levels.for_each(|(&node, level)| state[node] = level);
            Response {
                cause: cell_at(&state, &layout.causes, sizes),
                outcome: state[layout.outcome],
            }
        };
        let order = |nodes: &[usize], directions: &[Option<Direction>]| {
            let count = cells_of(nodes, sizes);
            let levels = (0..count).map(|c| levels_in(c, nodes, sizes)).collect_vec();
            relation(count, |a, b| {
                let mut steps = levels[a].iter().zip(&levels[b]).zip(directions);
                steps.all(|((a, b), direction)| match a.cmp(b) {
                    Ordering::Equal => true,
                    Ordering::Less => *direction == Some(Direction::Increasing),
                    Ordering::Greater => *direction == Some(Direction::Decreasing),
                })
            })
        };
        let mut grid = Self {
            responses: (0..cells).map(response).collect(),
            at_most: order(&layout.causes, &layout.monotone),
            cells_per_arm: cells / arms,
            compatible: Vec::new(),
            layout,
            sizes,
            arms,
        };
        let rising =
            |nodes: &[usize]| order(nodes, &vec![Some(Direction::Increasing); nodes.len()]);
        let (arm_order, cause_order) = (rising(&layout.arms), rising(&layout.causes));
        let defies = |a: usize, b: usize| {
            layout.no_defiers
                && arm_order[grid.arm(a)][grid.arm(b)]
                && !cause_order[grid.responses[a].cause][grid.responses[b].cause]
        };
        let compatible = relation(cells, |a, b| match layout.structure {
            _ if grid.arm(a) == grid.arm(b) => a == b,
            // The arms hold different people, who share only the mediators' response.
            Structure::Mediator => true,
            Structure::Instrument => {
                grid.agree(grid.responses[a], grid.responses[b]) && !defies(a, b) && !defies(b, a)
            }
        });
        grid.compatible = compatible;
        grid
    }

    pub fn cells(&self) -> usize {
        self.responses.len()
    }

    pub fn arm(&self, cell: usize) -> usize {
        cell / self.cells_per_arm
    }

    /// Whether one individual could show both responses.
    fn agree(&self, a: Response, b: Response) -> bool {
        (a.outcome <= b.outcome || !self.at_most[a.cause][b.cause])
            && (b.outcome <= a.outcome || !self.at_most[b.cause][a.cause])
    }

    /// Whether there are tables that no mixture of types gives.
    pub fn is_restrictive(&self) -> bool {
        let others = self.cells() - self.cells_per_arm;
        self.compatible
            .iter()
            .any(|with| with.count_ones(..) <= others)
    }

    /// Every type as one class with no payoff.
    pub fn any_type(&self) -> Vec<Class> {
        vec![Class {
            allowed: subset(self.cells(), |_| true),
            costs: vec![0.0; self.cells()],
        }]
    }

    /// The classes for a payoff of the outcomes under the first and the last of `states`.
    pub fn classes(&self, states: &[&State], payoff: impl Fn(usize, usize) -> f64) -> Vec<Class> {
        let (layout, sizes, cells) = (self.layout, self.sizes, self.cells());
        let set = |nodes| [0, states.len() - 1].map(|i| cell_at(states[i], nodes, sizes));
        let pairs = |causes: [usize; 2]| {
            let responses = causes.map(|cause| {
                (0..sizes[layout.outcome]).map(move |outcome| Response { cause, outcome })
            });
            let [first, second] = responses;
            first
                .cartesian_product(second)
                .filter(|&(a, b)| self.agree(a, b))
        };
        let admits = |cell: usize, (a, b): (Response, Response)| {
            self.agree(self.responses[cell], a) && self.agree(self.responses[cell], b)
        };
        if layout.structure == Structure::Instrument {
            let class = |pair: (Response, Response)| Class {
                allowed: subset(cells, |cell| admits(cell, pair)),
                costs: vec![payoff(pair.0.outcome, pair.1.outcome); cells],
            };
            return pairs(set(&layout.causes)).map(class).collect();
        }
        let arms = set(&layout.arms);
        let class = |causes: [usize; 2]| {
            let pairs = pairs(causes).collect_vec();
            let cost = |cell| {
                let possible = pairs.iter().filter(|&&pair| admits(cell, pair));
                possible.fold(1.0, |least: f64, (a, b)| {
                    least.min(payoff(a.outcome, b.outcome))
                })
            };
            let obeys = |cell: usize, i: usize| {
                self.arm(cell) != arms[i] || self.responses[cell].cause == causes[i]
            };
            Class {
                allowed: subset(cells, |cell| obeys(cell, 0) && obeys(cell, 1)),
                costs: (0..self.cells_per_arm)
                    .map(cost)
                    .collect_vec()
                    .repeat(self.arms),
            }
        };
        let causes = 0..self.at_most.len();
        let choices = causes.clone().cartesian_product(causes);
        let choices = choices.filter(|(a, b)| a == b || arms[0] != arms[1]);
        choices.map(|(a, b)| class([a, b])).collect()
    }
}

/// An arm's two best open cells, with their gains.
type Top = [(Option<usize>, f64); 2];

/// The search for types whose cells' gains add up to more than a threshold.
pub struct Search<'a> {
    pub grid: &'a Grid<'a>,
    pub gains: Vec<f64>,
    /// Raised by each find.
    pub threshold: f64,
    pub best: Option<Box<[u16]>>,
    pub steps_left: usize,
}

impl Search<'_> {
    /// Leaves the best member of `class` in `best`, if it passes the threshold.
    pub fn run(&mut self, class: &Class) {
        let tops = (0..self.grid.arms).map(|arm| self.top(arm, &class.allowed));
        self.branch(class.allowed.clone(), tops.collect());
    }

    fn top(&self, arm: usize, open: &FixedBitSet) -> Top {
        let (first, mut top) = (
            arm * self.grid.cells_per_arm,
            [(None, f64::NEG_INFINITY); 2],
        );
        for (cell, &gain) in (first..).zip(&self.gains[first..][..self.grid.cells_per_arm]) {
            if gain > top[1].1 && open.contains(cell) {
                top = if gain > top[0].1 {
                    [(Some(cell), gain), top[0]]
                } else {
                    [top[0], (Some(cell), gain)]
                };
            }
        }
        top
    }

    /// `tops` are those of a set that holds `open`.
    fn branch(&mut self, mut open: FixedBitSet, mut tops: Vec<Top>) {
        let grid = self.grid;
        while let Some(left) = self.steps_left.checked_sub(1) {
            self.steps_left = left;
            for (arm, top) in tops.iter_mut().enumerate() {
                if top
                    .iter()
                    .flat_map(|(cell, _)| cell)
                    .any(|&cell| !open.contains(cell))
                {
                    *top = self.top(arm, &open);
                }
            }
            let total: f64 = tops.iter().map(|[(_, gain), _]| gain).sum();
            if total <= self.threshold {
                return;
            }
            // Each arm's best cell, and its lead over the runner-up.
            let leads = || {
                tops.iter()
                    .filter_map(|[best, next]| Some((best.0?, best.1 - next.1)))
            };
            let clashes = |cell: usize| leads().any(|(other, _)| !grid.compatible[cell][other]);
            let clashing = leads().filter(|&(cell, _)| clashes(cell));
            let Some((cell, _)) = clashing.max_by(|a, b| a.1.total_cmp(&b.1)) else {
                self.threshold = total;
                self.best = Some(leads().map(|(cell, _)| cell as u16).collect());
                return;
            };
            let mut with_cell = open.clone();
            with_cell.intersect_with(&grid.compatible[cell]);
            self.branch(with_cell, tops.clone());
            open.remove(cell);
        }
    }
}
