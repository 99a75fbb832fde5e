//! How a job's optimisations are shared among tasks. It depends on the job alone.

use super::program::Program;
use crate::learning::Side;

/// Enough to hide libtorch's cost per call; larger stacks fall out of the cache.
const LARGEST_STACK: usize = 25;
/// Numbers that one layer of a stack may hold.
const STACK_NUMBERS: usize = 400_000;
/// What a point costs in the network for μ, in the same measure.
const NETWORK_NUMBERS: usize = 32;

/// One optimisation.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Problem {
    pub intervention: usize,
    pub side: Side,
    pub restart: usize,
}

/// Each side has the same number of tasks, of nearly equal size.
pub fn count(program: &Program, restarts: usize) -> usize {
    let features = program.features.rows();
    let per_point = NETWORK_NUMBERS
        + features.pow(if program.factor.is_some() { 2 } else { 1 })
        + program.limits.restrictions.inequalities.len() / 4;
    let points = program.support.len() + super::rounds::BATCH;
    let stack = (STACK_NUMBERS / (points * per_point)).clamp(1, LARGEST_STACK);
    2 * (program.at.len() * restarts).div_ceil(stack)
}

pub fn problems(program: &Program, restarts: usize, task: usize) -> Vec<Problem> {
    let (per_side, tasks) = (program.at.len() * restarts, count(program, restarts) / 2);
    let start = |part: usize| part * per_side / tasks;
    let problem = |index: usize| Problem {
        intervention: index / restarts,
        side: Side::BOTH[task % 2],
        restart: index % restarts,
    };
    (start(task / 2)..start(task / 2 + 1))
        .map(problem)
        .collect()
}
