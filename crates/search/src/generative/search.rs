//! Pushes models from the fitted one towards the least and greatest effect.

use itertools::{Itertools, izip};
use tch::Tensor;

use super::models::{Models, Values, on};
use super::program::{AUDIT, BATCH, Judge, LOOK, Program};
use crate::learning::{Lagrangian, Penalty, Run, Side, Stacked};
use causal_bounds_core::Result;
use causal_bounds_core::algebra::matrix::Matrix;
use causal_bounds_core::control::Control;
use causal_bounds_core::random::stream;
use causal_bounds_core::spec::GenerativeSettings;

/// Interventions in one task. Each side has its own tasks, so even one contrast uses two cores.
const INTERVENTIONS_PER_TASK: usize = 6;
const RATE: f64 = 0.004;
/// The constraint is on the squared distance in multiples of the slack, and the effect is in
/// standard deviations, so multipliers are of the order of the range's width.
const PENALTY: Penalty = Penalty {
    first: 0.2,
    growth: 1.0,
    most: 0.2,
};
/// The multiplier starts as if the constraint had been missed by this much, so that searches
/// approach it from inside.
const FIRST_EXCESS: f64 = 3.0;
/// The constraint always pulls, since a model is judged only between rounds.
const LEAST_FORCE: f64 = 0.03;
/// Searches aim a little inside the slack.
const AIM: f64 = 0.9;
/// Draws that estimate the effect in each step.
const EFFECT_DRAWS: i64 = 64;
/// A model that fails the audit is first moved these shares of the way back to the fitted one.
const RETREATS: [f64; 2] = [0.03, 0.08];
/// Failing that, it gives way to the best model as of these shares of the run, the latest first.
const CHECKPOINTS: [f64; 5] = [0.0, 0.25, 0.5, 0.7, 0.85];

pub fn tasks(program: &Program, settings: &GenerativeSettings) -> usize {
    2 * program.at.len().div_ceil(INTERVENTIONS_PER_TASK) * settings.restarts
}

/// Each run, with the index of its intervention.
pub fn search(
    program: &Program,
    settings: &GenerativeSettings,
    task: usize,
    control: &Control,
) -> Result<Vec<(usize, Run)>> {
    let first = task / 2 / settings.restarts * INTERVENTIONS_PER_TASK;
    let interventions = first..program.at.len().min(first + INTERVENTIONS_PER_TASK);
    let problems = interventions
        .map(|index| (index, Side::BOTH[task % 2]))
        .collect_vec();
    let mut rng = stream(program.seed, "generative search", &[task]);
    let judge = Judge::new(program, control)?.anchored();
    let (mut descent, device, treated) = (
        judge.descent(problems.len()),
        judge.device,
        &program.treated,
    );
    let column = |values: Vec<f64>| on(device, &Matrix::from_points(values.len(), &[values]));
    let stacked =
        |points: Vec<&Vec<f64>>| on(device, &Matrix::from_rows(treated.len(), points)).unsqueeze(2);
    let at = stacked(
        problems
            .iter()
            .map(|&(index, _)| &program.at[index])
            .collect(),
    );
    let versus = (program.versus.as_ref()).map(|versus| stacked(vec![versus; problems.len()]));
    let effect = |models: &Models, noise: &Tensor, natural: &Values| {
        let mean = |set| {
            (models.outcome(noise, natural, treated, set)).mean_dim([1, 2].as_slice(), false, None)
        };
        versus
            .iter()
            .fold(mean(&at), |at, versus| at - mean(versus))
    };
    let signs = problems.iter().map(|(_, side)| -side.sign()).collect_vec();
    let sign = column(signs.clone()).view([-1]);

    let start = || judge.fitted(problems.len());
    let best = start();
    let mut reached = judge.audit(&best, LOOK, Some(&effect)).effects;
    let mut reached_earlier = reached.clone();
    let mut lagrangian = Lagrangian::new(PENALTY);
    lagrangian.update(&column(vec![FIRST_EXCESS; problems.len()]));
    let mut excess = column(vec![0.0; problems.len()]);
    let mut checkpoints = Vec::new();
    for round in 0..settings.rounds {
        let done = round as f64 / settings.rounds as f64;
        control.advance(done)?;
        if CHECKPOINTS
            .get(checkpoints.len())
            .is_some_and(|&due| due <= done)
        {
            let copy = start();
            copy.approach(&best, &column(vec![1.0]));
            checkpoints.push(copy);
        }
        if done <= 0.9 {
            reached_earlier.clone_from(&reached);
        }
        // One batch's distance is too noisy to square, so the penalty uses the last look's.
        let force = lagrangian.force(&excess).clamp_min(LEAST_FORCE).view([-1]);
        let rate = RATE * (1.0 - 0.8 * done);
        descent.round(settings.steps_per_round, rate, control, |models| {
            let (noise, natural, distance) = judge.batch(models, BATCH, &mut rng);
            let few = |all: &Tensor| all.narrow(-1, 0, EFFECT_DRAWS);
            &sign * effect(models, &few(&noise), &natural.iter().map(few).collect())
                + &force * distance
        })?;
        let look = judge.audit(&descent.average, LOOK, Some(&effect));
        let gains = izip!(&look.distances, look.effects, &mut reached, &signs);
        let is_better = gains.map(|(&distance, effect, reached, sign)| {
            let is_better = distance <= 1.0 && sign * effect < sign * *reached;
            *reached = if is_better { effect } else { *reached };
            f64::from(is_better)
        });
        best.approach(&descent.average, &column(is_better.collect()));
        excess = column(look.distances.iter().map(|d| (d - AIM).min(2.0)).collect());
        lagrangian.update(&excess);
    }

    let mut audit = judge.audit(&best, AUDIT, Some(&effect));
    let nudges = RETREATS.map(|share| (&checkpoints[0], share));
    for (earlier, retreat) in nudges
        .into_iter()
        .chain(checkpoints.iter().rev().map(|models| (models, 1.0)))
    {
        control.check()?;
        if audit.distances.iter().all(|&distance| distance <= 1.0) {
            break;
        }
        let shares = audit
            .distances
            .iter()
            .map(|&d| if d <= 1.0 { 0.0 } else { retreat });
        best.approach(earlier, &column(shares.collect()));
        audit = judge.audit(&best, AUDIT, Some(&effect));
    }
    let unit = program.outcome_unit;
    let run = |(problem, (index, side)): (usize, (usize, Side))| {
        let run = Run {
            side,
            value: unit.to_user(audit.effects[problem], versus.is_some()),
            gap: (audit.distances[problem] - 1.0) * program.kernel.slack,
            late_movement: unit.to_user(reached[problem] - reached_earlier[problem], true),
        };
        (index, run)
    };
    Ok(problems.iter().copied().enumerate().map(run).collect())
}
