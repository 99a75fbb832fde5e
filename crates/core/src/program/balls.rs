//! A task whose only cones are the budgets' balls, solved from its neighbour's solution.
//!
//! With a multiplier on each ball, what is left is a [`Projection`] on the rows. The multipliers maximise a concave
//! dual, by Newton's method on the secular equation (Moré and Sorensen 1983) with the affine scaling of Coleman and
//! Li (1996). A bound stands only on its duality gap, and a task that fails here goes to the conic solver.

use std::ops::Range;

use itertools::{Itertools, izip};

use super::Program;
use super::projection::{HalfSpace, Projection};
use super::solver::{Goal, Hint, Noise, Task};
use crate::algebra::matrix::{Matrix, add_scaled, dot, multiply, norm};

/// The least multiplier, which picks one point where many are optimal. A bound loses this share of its reach.
const LEAST_FOR_BOUND: f64 = 1e-7;
/// The same for a fit, whose rounding errors do not grow as it falls.
const LEAST_FOR_FIT: f64 = 1e-11;
/// Each step may multiply or divide a multiplier by this.
const STRIDE: f64 = 100.0;
/// How far off a ball's radius a solution may be, and how near it must be before more rows are sought.
const ON_BALL: f64 = 1e-9;
const NEAR_BALL: f64 = 1e-2;
/// In standard units, and below what [`super::Inequalities::violated`] allows.
const EXCESS: f64 = 2e-8;
/// As a share of how far the target could move with no rows.
const MOST_GAP: f64 = 2e-6;
/// In standard errors. Noise with no limit gets this one, and a solution that reaches it does not stand.
const FAR: f64 = 1e3;
const MOST_STEPS: usize = 400;

/// The task in the variables that move, scaled so that every ball and every direct effect has radius 1.
pub struct Balls<'a> {
    task: &'a Task<'a>,
    program: &'a Program,
    moving: &'a [usize],
    /// The program's variables at zero, and what one unit of each moving one adds.
    origin: Vec<f64>,
    units: Vec<f64>,
    /// Each ball's place in [`Hint::multipliers`], and its variables.
    balls: Vec<(usize, Range<usize>)>,
    direct: Range<usize>,
    /// To be maximised, less half the squared length of the `fitted` variables.
    objective: Vec<f64>,
    fitted: Range<usize>,
    /// What the objective was divided by.
    reach: f64,
    least: f64,
    /// Both ends of each direct effect's range, then some of the program's inequalities.
    rows: Vec<HalfSpace>,
}

/// The optimum at some multipliers, in variables `scales` times smaller, in which it is a projection.
struct Trial {
    projection: Projection,
    scales: Vec<f64>,
    point: Vec<f64>,
    /// Of the point, in each ball.
    lengths: Vec<f64>,
    dual: f64,
}

impl<'a> Balls<'a> {
    /// `None` if some variable has no budget.
    pub fn new(
        task: &'a Task,
        program: &'a Program,
        start: &[f64],
        moving: &'a [usize],
    ) -> Option<Self> {
        let radius = match (task.goal, task.noise) {
            _ if !program.null().is_empty() || program.inequalities.is_empty() => return None,
            (Goal::Maximise(_), Noise::Within(radius)) => Some(radius),
            (Goal::Maximise(_), Noise::Any) => Some(FAR),
            (Goal::Maximise(_), Noise::At(_)) | (Goal::Fit, _) => None,
            (Goal::LeastConfounding, _) => return None,
        };
        let places = |variables: Range<usize>| {
            let place = |end| moving.partition_point(|&variable| variable < end);
            place(variables.start)..place(variables.end)
        };
        let (mut origin, mut units, mut balls) =
            (start.to_vec(), vec![1.0; moving.len()], Vec::new());
        let radii = [radius, Some(1.0), Some(task.budgets.tolerance)];
        for (slot, variables, radius) in izip!(
            0..,
            [program.noise.clone(), program.bias(), program.slack.clone()],
            radii
        ) {
            if let (Some(radius), false) = (radius, places(variables.clone()).is_empty()) {
                units[places(variables.clone())].fill(radius);
                balls.push((slot, places(variables)));
            }
        }
        let (direct, mut rows) = (places(program.direct.clone()), Vec::new());
        for place in direct.clone() {
            let [least, greatest] = task.budgets.direct[moving[place] - program.direct.start];
            (origin[moving[place]], units[place]) =
                (least.midpoint(greatest), (greatest - least) / 2.0);
            rows.extend([-1.0, 1.0].map(|sign| {
                HalfSpace {
                    id: usize::MAX,
                    normal: (0..moving.len())
                        .map(|at| sign * f64::from(at == place))
                        .collect(),
                    limit: 1.0,
                }
            }));
        }
        let mut own = Self {
            objective: vec![0.0; moving.len()],
            fitted: places(program.doubt()),
            reach: 1.0,
            least: LEAST_FOR_FIT,
            task,
            program,
            moving,
            origin,
            units,
            balls,
            direct,
            rows,
        };
        if let Goal::Maximise(target) = task.goal {
            let slopes = own.restricted(&target.slopes);
            (own.fitted, own.reach, own.least) = (0..0, own.support(&slopes), LEAST_FOR_BOUND);
            add_scaled(&mut own.objective, own.reach.recip(), &slopes);
        }
        own.reach.is_normal().then_some(own)
    }

    fn restricted(&self, slopes: &[f64]) -> Vec<f64> {
        izip!(self.moving, &self.units)
            .map(|(&variable, unit)| slopes[variable] * unit)
            .collect()
    }

    /// The greatest value of a linear function within the budgets.
    fn support(&self, slopes: &[f64]) -> f64 {
        let of_balls = self
            .balls
            .iter()
            .map(|(_, ball)| norm(&slopes[ball.clone()]));
        of_balls
            .chain(slopes[self.direct.clone()].iter().map(|slope| slope.abs()))
            .sum()
    }

    fn add_row(&mut self, id: usize) {
        let excess = self.program.excess(id);
        self.rows.push(HalfSpace {
            id,
            normal: self.restricted(&excess.slopes),
            limit: self.task.leeway - excess.value(&self.origin),
        });
    }

    /// The program's variables at the optimum, and the duality gap. Only then does `hint` change.
    pub fn solve(mut self, hint: &mut Hint) -> Option<(Vec<f64>, f64)> {
        let first_row = self.rows.len();
        hint.rows.iter().for_each(|&id| self.add_row(id));
        let guess = |(slot, ball): &(usize, Range<usize>)| {
            let unhindered = norm(&self.objective[ball.clone()]);
            hint.multipliers[*slot]
                .unwrap_or(unhindered)
                .max(self.least)
        };
        let mut multipliers = self.balls.iter().map(guess).collect_vec();
        let mut best = self.trial(&multipliers, &(first_row..self.rows.len()).collect_vec())?;
        let (mut step, mut is_scanned) = (Vec::new(), false);
        for _ in 0..MOST_STEPS {
            let off_ball = izip!(&multipliers, &best.lengths)
                .map(|(&multiplier, length)| {
                    if multiplier > self.least {
                        (length - 1.0).abs()
                    } else {
                        length - 1.0
                    }
                })
                .fold(0.0, f64::max);
            if off_ball < ON_BALL || off_ball < NEAR_BALL && !is_scanned {
                let mut variables = self.origin.clone();
                izip!(self.moving, &self.units, &best.point)
                    .for_each(|(&variable, unit, value)| variables[variable] += unit * value);
                // Rounding in a row that was given cannot spoil a bound, which rests on the prices.
                let given = self.rows[first_row..]
                    .iter()
                    .map(|row| row.id)
                    .filter(|_| self.fitted.is_empty());
                let violated = self
                    .task
                    .violated(self.program, &variables, &given.collect_vec());
                is_scanned = violated.is_empty();
                if is_scanned && off_ball < ON_BALL {
                    let gap = self.gap(&best, &multipliers)?;
                    let active = best
                        .projection
                        .active
                        .iter()
                        .filter(|&&row| row >= first_row);
                    hint.rows = active.map(|&row| self.rows[row].id).collect();
                    izip!(&self.balls, multipliers)
                        .for_each(|((slot, _), found)| hint.multipliers[*slot] = Some(found));
                    return Some((variables, gap));
                } else if !is_scanned {
                    // A fit must keep to them all.
                    self.rows
                        .iter()
                        .all(|row| !violated.contains(&row.id))
                        .then_some(())?;
                    violated.into_iter().for_each(|id| self.add_row(id));
                    best = self.completed(best.projection, best.scales, &multipliers)?;
                    step.clear();
                    continue;
                }
            }
            if step.is_empty() {
                step = self.newton_step(&best, &multipliers)?;
            }
            let tried = izip!(&multipliers, &step)
                .map(|(now, step)| (now + step).max(now / STRIDE).max(self.least));
            let tried = tried.collect_vec();
            let trial = self.trial(&tried, &best.projection.active)?;
            let rounding = 1e-11 * (best.dual.abs() + multipliers.iter().sum::<f64>());
            if trial.dual >= best.dual - rounding {
                (best, multipliers) = (trial, tried);
                step.clear();
            } else {
                step.iter_mut().for_each(|part| *part /= 3.0);
            }
        }
        None
    }

    fn scaled_row(&self, id: usize, scales: &[f64]) -> HalfSpace {
        let mut normal = self.rows[id].normal.clone();
        multiply(&mut normal, scales);
        HalfSpace {
            id,
            normal,
            limit: self.rows[id].limit,
        }
    }

    fn trial(&self, multipliers: &[f64], guesses: &[usize]) -> Option<Trial> {
        let mut scales = vec![0.0; self.moving.len()];
        scales[self.fitted.clone()].fill(1.0);
        scales[self.direct.clone()].fill(self.least);
        for ((_, ball), multiplier) in izip!(&self.balls, multipliers) {
            scales[ball.clone()]
                .iter_mut()
                .for_each(|weight| *weight += multiplier);
        }
        scales
            .iter_mut()
            .for_each(|weight| *weight = weight.sqrt().recip());
        let mut from = self.objective.clone();
        multiply(&mut from, &scales);
        let projection = Projection::new(
            from,
            guesses.iter().map(|&row| self.scaled_row(row, &scales)),
        );
        self.completed(projection, scales, multipliers)
    }

    /// Admits the most violated of the rows, until none is.
    fn completed(
        &self,
        mut projection: Projection,
        scales: Vec<f64>,
        multipliers: &[f64],
    ) -> Option<Trial> {
        for _ in 0..4 * self.rows.len() + 1 {
            let mut point = projection.point.clone();
            multiply(&mut point, &scales);
            let excesses = (self.rows.iter().enumerate())
                .filter(|(row, _)| !projection.active.contains(row))
                .map(|(row, own)| (row, dot(&own.normal, &point) - own.limit));
            if let Some((row, _)) = excesses
                .filter(|(_, excess)| *excess > EXCESS)
                .max_by(|a, b| a.1.total_cmp(&b.1))
            {
                projection.admit(&self.scaled_row(row, &scales))?;
                continue;
            }
            let penalties =
                dot(&projection.point, &projection.point) - multipliers.iter().sum::<f64>();
            return Some(Trial {
                dual: penalties / 2.0 - dot(&self.objective, &point),
                lengths: self
                    .balls
                    .iter()
                    .map(|(_, ball)| norm(&point[ball.clone()]))
                    .collect(),
                projection,
                scales,
                point,
            });
        }
        None
    }

    fn newton_step(&self, trial: &Trial, multipliers: &[f64]) -> Option<Vec<f64>> {
        let (mut changes, mut slopes, mut damping) =
            (Matrix::empty(self.moving.len()), Vec::new(), Vec::new());
        for ((_, ball), &multiplier, &length) in izip!(&self.balls, multipliers, &trial.lengths) {
            let is_idle = multiplier <= self.least && length < 1.0;
            // With this factor, a lone ball's step is Newton's for the reciprocal of its length.
            let secular = ((length + 1.0) / 2.0).sqrt() / length.max(1e-100);
            let mut change = vec![0.0; self.moving.len()];
            for place in ball.clone().filter(|_| !is_idle) {
                change[place] = secular * trial.scales[place] * trial.point[place] * multiplier;
            }
            changes.push(&trial.projection.split(change).1);
            let slope = multiplier * f64::from(!is_idle) * (length * length - 1.0) / 2.0;
            damping.push(if slope < 0.0 { -slope } else { slope / STRIDE });
            slopes.push(slope);
        }
        let mut curvature = changes.cross(&changes);
        (damping.iter().enumerate()).for_each(|(at, damping)| curvature[(at, at)] += damping);
        // In units that make the diagonal 1, since the multipliers differ by many orders.
        let sizes = curvature
            .diagonal()
            .into_iter()
            .map(|entry| entry.max(f64::MIN_POSITIVE).sqrt().recip())
            .collect_vec();
        multiply(&mut slopes, &sizes);
        let mut step = curvature
            .weighted(&sizes)
            .transposed()
            .weighted(&sizes)
            .solver()?(slopes);
        multiply(&mut step, &sizes);
        multiply(&mut step, multipliers);
        Some(step)
    }

    /// Any prices on the rows bound the target from above. `None` unless that bound is near the point's value.
    fn gap(&self, trial: &Trial, multipliers: &[f64]) -> Option<f64> {
        if !self.fitted.is_empty() {
            return Some(0.0);
        }
        let (mut left, mut bound) = (self.objective.clone(), 0.0);
        for (&row, price) in izip!(&trial.projection.active, &trial.projection.prices) {
            add_scaled(&mut left, -price.max(0.0), &self.rows[row].normal);
            bound += price.max(0.0) * self.rows[row].limit;
        }
        if let (Noise::Any, Some((_, noise))) = (self.task.noise, self.balls.first()) {
            (multipliers[0] <= self.least).then_some(())?;
            // A slope that the least multiplier can balance is no slope, as for a null direction.
            left[noise.clone()]
                .iter_mut()
                .for_each(|slope| *slope *= trial.lengths[0]);
        }
        let gap = bound + self.support(&left) - dot(&self.objective, &trial.point);
        (gap.abs() < MOST_GAP).then_some(gap.max(0.0) * self.reach)
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::super::setting::Setting;
    use super::super::solver::Solution;
    use super::super::{Budgets, Cell, Directions, Inequalities};
    use super::*;
    use crate::control::Control;
    use crate::random::stream;

    #[test]
    fn random_tasks_have_the_conic_solvers_optimum() {
        const SIZE: usize = 8;
        let mut solved = 0;
        for seed in 0..90 {
            let mut rng = stream(seed, "balls", &[]);
            // The last coordinate is the constant 1, which meets the limits.
            let mut rows = |count, scale: f64| {
                Matrix::from_fn(count, SIZE, |_, c| {
                    f64::from(c + 1 < SIZE) * scale * rng.random_range(-1.0..1.0)
                })
            };
            let directions = Directions {
                noise: rows(SIZE, 0.05),
                seen: rows(2, 0.1),
                unseen: rows(seed as usize % 5, 1.0),
                slack: rows(4, 1.0),
                null: rows(0, 0.0),
                direct: rows(2, 1.0),
            };
            let centre = Matrix::identity(SIZE).row(SIZE - 1).to_vec();
            let mut program = Program::new(centre, directions, &Matrix::empty(SIZE));
            let (is_fit, normals) = (seed % 3 == 0, rows(if seed % 3 == 0 { 6 } else { 40 }, 1.0));
            let limits = normals.each_row().map(|_| if is_fit { -0.4 } else { 0.2 });
            program.inequalities = Inequalities {
                on_responses: Inequalities::with_limits(&normals.slice(0..SIZE - 1), limits),
                types: Matrix::identity(1),
                cells: (0..SIZE)
                    .map(|at| Cell {
                        coordinate: at,
                        response: at,
                        feature: 0,
                    })
                    .collect(),
                all_at_once: false,
            };
            let (target, at_rest) = (program.functional(rows(1, 1.0).row(0)), [0.0; SIZE + 2]);
            let task = Task {
                goal: if is_fit {
                    Goal::Fit
                } else {
                    Goal::Maximise(&target)
                },
                noise: match seed % 6 {
                    1 | 4 => Noise::At(&at_rest),
                    2 => Noise::Within(2.0),
                    _ => Noise::Any,
                },
                budgets: &Budgets {
                    tolerance: [0.0, 0.1][seed as usize % 2],
                    confounding: None,
                    direct: vec![[-0.05, 0.1], [0.0; 2]],
                },
                leeway: 0.0,
            };
            let (start, moving) = (task.start(&program), task.moving(&program));
            let setting = Setting::new(&task, &program, &start, &moving);
            let Ok(Solution::Optimal(theirs)) = task.solve_as_conic(
                &program,
                &setting,
                &mut Vec::new(),
                false,
                &Control::default(),
            ) else {
                panic!("{seed}");
            };
            if let Some((variables, gap)) = Balls::new(&task, &program, &start, &moving)
                .unwrap()
                .solve(&mut Hint::default())
            {
                let ours = if is_fit {
                    norm(&variables[program.noise.clone()])
                } else {
                    target.value(&variables) + gap
                };
                assert!(
                    (ours - theirs.value).abs() < 1e-4 * (1.0 + ours.abs()),
                    "{seed}: {ours} and {}",
                    theirs.value
                );
                solved += 1;
            }
        }
        assert!(solved >= 75, "{solved} did not need the conic solver");
    }
}
