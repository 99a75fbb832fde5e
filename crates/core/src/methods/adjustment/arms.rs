//! Treatments with few values, by augmented inverse weighting (Robins, Rotnitzky and Zhao 1994).
//!
//! A population is a tilt h(W) of the covariates' law, and H is a row's membership, with E[H | W] = h.
//! The mean under an arm with chance e and outcome regression μ is E[H·μ + (h/e)·1(arm)·(Y − μ)] / E[H].

use std::cell::RefCell;
use std::rc::Rc;

use itertools::{Itertools, izip};

use super::interval::Means;
use super::{Data, attrition, odds_ratio};
use crate::algebra::matrix::dot;
use crate::data::study::{Coded, find_level};
use crate::regression::correction::Correction;
use crate::regression::crossfit::Predictions;
use crate::regression::score::{Score, Span};
use crate::spec::{Assignment, MissingOutcomes, Population};
use crate::{Result, refuse};

/// Cochran's rule: fewer observations than this are next to none.
const FEW_OBSERVATIONS: f64 = 5.0;

pub struct Arms<'a> {
    data: &'a Data<'a>,
    treatments: Vec<Coded>,
    /// The latest two, since each holds several numbers for every row.
    learned: RefCell<Vec<Rc<Arm>>>,
}

pub struct Arm {
    pub at: Assignment,
    pub is_in: Vec<bool>,
    /// As learned, and then by version as calibrated.
    raw_chances: Predictions,
    pub chances: Vec<Vec<f64>>,
    pub outcome: Regression,
    /// The outcome as learned in the arm, and outside it.
    raw_outcomes: [Rc<Predictions>; 2],
}

/// Something measured in one arm, and by version its prediction at every row.
pub struct Regression {
    /// Zero outside the arm.
    pub residuals: Vec<Vec<f64>>,
    pub fitted: Vec<Vec<f64>>,
}

/// How the rows of one arm stand in for a population.
#[derive(Clone)]
pub struct Weighting {
    pub members: Vec<f64>,
    /// `members`, with zeros where the arm has next to no data.
    pub known: Vec<f64>,
    /// By version, h/e in the arm and otherwise zero, scaled to the total of `known`.
    pub k: Vec<Vec<f64>>,
}

pub fn indicator(flags: &[bool]) -> Vec<f64> {
    flags.iter().map(|&flag| f64::from(flag)).collect()
}

impl<'a> Arms<'a> {
    pub fn new(data: &'a Data) -> Result<Self> {
        let treatments = data.study.request.treatments.iter();
        Ok(Self {
            data,
            treatments: treatments
                .map(|name| data.study.coded(name))
                .try_collect()?,
            learned: RefCell::default(),
        })
    }

    pub fn arm(&self, at: &Assignment) -> Result<Rc<Arm>> {
        let mut learned = self.learned.borrow_mut();
        let arm = match learned.iter().position(|arm| arm.at == *at) {
            Some(place) => learned.remove(place),
            None => Rc::new(self.learn(at, &learned)?),
        };
        learned.insert(0, arm.clone());
        learned.truncate(2);
        Ok(arm)
    }

    fn learn(&self, at: &Assignment, others: &[Rc<Arm>]) -> Result<Arm> {
        let Data {
            learners,
            control,
            outcome,
            ..
        } = self.data;
        let mut is_in = vec![true; outcome.len()];
        for (coded, level) in self.treatments.iter().zip(at.values()) {
            let code = find_level(&coded.levels, level, "at").ok();
            izip!(&mut is_in, &coded.codes)
                .for_each(|(is_in, &own)| *is_in &= Some(own as usize) == code);
        }
        let taken = indicator(&is_in);
        let opposite = others
            .iter()
            .find(|other| izip!(&other.is_in, &is_in).all(|(a, b)| a != b));
        let seen = |inside: bool| {
            izip!(&is_in, outcome)
                .map(|(&is_in, y)| is_in == inside && !y.is_nan())
                .collect_vec()
        };
        let is_seen = seen(true);
        let (raw_chances, raw_outcomes) = match opposite {
            Some(other) => (
                other.raw_chances.map(|chance| 1.0 - chance),
                [1, 0].map(|side| other.raw_outcomes[side].clone()),
            ),
            None => {
                let learn =
                    |mask: &[bool]| learners.predict(outcome, Some(mask), control).map(Rc::new);
                (
                    learners.predict(&taken, None, control)?,
                    [learn(&is_seen)?, learn(&seen(false))?],
                )
            }
        };
        let raws = [&raw_chances, &*raw_outcomes[0], &*raw_outcomes[1]];
        let refits = self.data.each_version(|version| {
            let [chances, own, rest] = raws.map(|raw| raw.version(version));
            // Where the arm is thin, the other rows know more of what the covariates do.
            let pooled = izip!(chances, own, rest)
                .map(|(chance, own, rest)| chance * own + (1.0 - chance) * rest)
                .collect_vec();
            Ok((
                learners.refit(&taken, None, chances, &[&pooled], control)?,
                learners.refit(outcome, Some(&is_seen), own, &[chances, &pooled], control)?,
            ))
        })?;
        let (chances, fitted) = refits.into_iter().unzip();
        let outcome = self.data.with_residuals(outcome, &is_seen, fitted);
        Ok(Arm {
            at: at.clone(),
            is_in,
            raw_chances,
            chances,
            outcome,
            raw_outcomes,
        })
    }

    /// The arms of an effect, each with its weighting.
    pub fn weighted(
        &self,
        at: &Assignment,
        versus: Option<&Assignment>,
        population: Population,
    ) -> Result<Vec<(Rc<Arm>, Weighting)>> {
        // `versus` first, so that it is never the one forgotten.
        let versus = versus.map(|versus| self.arm(versus)).transpose()?;
        let arms = [self.arm(at)?].into_iter().chain(versus).collect_vec();
        let (first, last) = (&*arms[0], &*arms[arms.len() - 1]);
        let tilt = |version: usize, row: usize| {
            let (a, b) = (first.chances[version][row], last.chances[version][row]);
            match population {
                Population::Treated => a,
                Population::Untreated => b,
                Population::Overlap => a * b / (a + b).max(f64::MIN_POSITIVE),
                _ => 1.0,
            }
        };
        let member = |row: usize| {
            let (in_first, in_last) = (f64::from(first.is_in[row]), f64::from(last.is_in[row]));
            let (a, b) = (first.chances[0][row], last.chances[0][row]);
            match population {
                Population::Treated => in_first,
                Population::Untreated => in_last,
                // The tilt's derivatives, which allow for its having been estimated.
                Population::Overlap => {
                    (in_first * b * b + in_last * a * a) / (a + b).powi(2).max(f64::MIN_POSITIVE)
                }
                _ => 1.0,
            }
        };
        let members = (0..self.data.outcome.len()).map(member).collect_vec();
        if members.iter().all(|&member| member == 0.0) {
            refuse!(
                "estimand.population",
                "no row belongs to this population; ask about interventions that occur in the data, or for `all`"
            );
        }
        Ok(arms
            .iter()
            .map(|arm| (arm.clone(), self.data.weighting(arm, &members, tilt)))
            .collect())
    }

    pub fn means(
        &self,
        at: &Assignment,
        versus: Option<&Assignment>,
        population: Population,
    ) -> Result<Means> {
        let (data, arms) = (self.data, self.weighted(at, versus, population)?);
        let assume = &data.study.request.assume;
        let each = |mean: &dyn Fn(&Arm, &Weighting) -> Result<Span>| -> Result<Vec<Span>> {
            arms.iter()
                .map(|(arm, weighting)| mean(arm, weighting))
                .collect()
        };
        let mut spans = match (assume.missing_outcomes, assume.max_odds_ratio) {
            (MissingOutcomes::Monotone, _) => attrition::trimmed(data, &arms)?,
            (MissingOutcomes::Anything, _) => {
                each(&|arm, weighting| attrition::filled(data, arm, weighting))?
            }
            (_, Some(ratio)) => {
                each(&|arm, weighting| odds_ratio::bounds(data, arm, weighting, ratio))?
            }
            _ => {
                each(&|arm, weighting| Ok(data.bounded_mean(&arm.outcome, weighting, data.range)))?
            }
        };
        let rows = 0..data.outcome.len();
        let in_either = rows
            .clone()
            .map(|row| f64::from(arms.iter().any(|(arm, _)| arm.is_in[row])))
            .collect_vec();
        let squares = rows.map(|row| {
            arms.iter()
                .map(|(arm, _)| arm.outcome.residuals[0][row].powi(2))
                .fold(0.0, f64::max)
        });
        Ok(Means {
            noise: match in_either.contains(&1.0) {
                true => Score::mean(squares, &in_either, &data.sampling.weights),
                false => Score::constant(0.0, in_either.len()),
            },
            unknown: arms
                .iter()
                .map(|(_, weighting)| data.unknown(weighting).value)
                .fold(0.0, f64::max),
            versus: versus.and_then(|_| spans.pop()),
            at: spans.remove(0),
            parameters: 1,
        })
    }
}

impl Data<'_> {
    /// Learns `values` within an arm.
    pub fn regression(&self, arm: &Arm, values: &[f64]) -> Result<Regression> {
        let (learners, mask) = (&self.learners, Some(&arm.is_in[..]));
        let raw = learners.predict(values, mask, self.control)?;
        let chances = &arm.raw_chances;
        let fitted = self.each_version(|version| {
            learners.refit(
                values,
                mask,
                raw.version(version),
                &[chances.version(version)],
                self.control,
            )
        })?;
        Ok(self.with_residuals(values, &arm.is_in, fitted))
    }

    fn with_residuals(&self, values: &[f64], mask: &[bool], fitted: Vec<Vec<f64>>) -> Regression {
        let residuals = |fitted: &Vec<f64>| {
            izip!(values, fitted, mask)
                .map(|(value, fitted, &is_in)| if is_in { value - fitted } else { 0.0 })
                .collect()
        };
        let mut residuals: Vec<Vec<f64>> = fitted.iter().map(residuals).collect();
        if let Some(cells) = self
            .learners
            .cells()
            .filter(|cells| cells.iter().any(|&cell| cell > 0))
        {
            self.leave_out(&mut residuals[0], values, mask, cells);
        }
        Regression { residuals, fitted }
    }

    /// A cell's own mean hides part of each residual (HC2), and all of a lone observation's. That one is
    /// measured from the arm's mean instead.
    fn leave_out(&self, residuals: &mut [f64], values: &[f64], mask: &[bool], cells: &[u32]) {
        let (sampling, rows) = (&self.sampling, || mask.iter().positions(|&is_in| is_in));
        let mut totals = vec![0.0; cells.iter().max().map_or(0, |&last| last as usize + 1)];
        rows().for_each(|row| totals[cells[row] as usize] += sampling.weights[row]);
        let mean = rows()
            .map(|row| sampling.weights[row] * values[row])
            .sum::<f64>()
            / totals.iter().sum::<f64>();
        for row in rows() {
            residuals[row] = match 1.0 - sampling.share_of_one(row) / totals[cells[row] as usize] {
                left if left > 1e-9 => residuals[row] / left.sqrt(),
                _ => values[row] - mean,
            };
        }
    }

    /// How many equally weighted observations are as precise as these rows.
    pub fn effective_size(&self, members: &[f64]) -> f64 {
        let squares = izip!(0.., members, &self.sampling.weights)
            .map(|(row, m, w)| m * m * w * self.sampling.share_of_one(row));
        dot(members, &self.sampling.weights).powi(2) / squares.sum::<f64>().max(f64::MIN_POSITIVE)
    }

    /// The greatest inverse weight that the data support. Beyond it the arm has next to no observations,
    /// and the noise of a single one would exceed two standard errors of a plain mean.
    pub fn greatest_weight(&self, is_in: &[bool], members: &[f64], weights: &[f64]) -> f64 {
        let size = self
            .effective_size(&indicator(is_in))
            .min(self.effective_size(members));
        let limit =
            2.0 / size.sqrt() * self.sampling.effective * dot(members, &self.sampling.weights);
        let heavy = is_in
            .iter()
            .positions(|&is_in| is_in)
            .filter(|&row| weights[row] > limit && weights[row].is_finite());
        let mut seen = 0.0;
        let mut heaviest = heavy.sorted_by(|&a, &b| weights[b].total_cmp(&weights[a]));
        let enough = heaviest.find(|&row| {
            seen += self.sampling.count(row);
            seen >= FEW_OBSERVATIONS
        });
        enough.map_or(limit, |row| weights[row])
    }

    fn weighting(
        &self,
        arm: &Arm,
        members: &[f64],
        tilt: impl Fn(usize, usize) -> f64,
    ) -> Weighting {
        let weights = &self.sampling.weights;
        let inverse = |version: usize| {
            let of_row = |(row, chance): (usize, &f64)| match tilt(version, row) {
                0.0 => 0.0,
                tilt => tilt / chance,
            };
            arm.chances[version]
                .iter()
                .enumerate()
                .map(of_row)
                .collect_vec()
        };
        let own = inverse(0);
        let limit = self.greatest_weight(&arm.is_in, members, &own);
        let is_used = izip!(&arm.is_in, &own)
            .map(|(&is_in, &own)| is_in && own <= limit)
            .collect_vec();
        let has_data = izip!(&is_used, &own).any(|(&is_used, &own)| is_used && own > 0.0);
        let known = izip!(members, &own)
            .map(|(member, &own)| member * f64::from(has_data && own <= limit))
            .collect_vec();
        let k = (0..arm.chances.len()).map(|version| {
            let mut k = izip!(inverse(version), &is_used)
                .map(|(k, &is_used)| if is_used { k.min(limit) } else { 0.0 })
                .collect_vec();
            let scale = dot(&known, weights) / dot(&k, weights).max(f64::MIN_POSITIVE);
            k.iter_mut().for_each(|k| *k *= scale);
            k
        });
        Weighting {
            members: members.to_vec(),
            k: k.collect(),
            known,
        }
    }

    fn unknown(&self, weighting: &Weighting) -> Score {
        let is_unknown = izip!(&weighting.members, &weighting.known)
            .map(|(member, known)| f64::from(member != known));
        Score::mean(is_unknown, &weighting.members, &self.sampling.weights)
    }

    /// The known part of a population's mean. The weights are normalised, as Hájek's are.
    pub fn known_mean(&self, regression: &Regression, weighting: &Weighting) -> Score {
        let (weights, Weighting { members, known, k }) = (&self.sampling.weights, weighting);
        let (size, known_size) = (dot(members, weights), dot(known, weights));
        let total =
            |a: &[f64], b: &[f64]| izip!(a, b, weights).map(|(a, b, w)| a * b * w).sum::<f64>();
        let of_version = |version: usize| {
            let (k, residuals, fitted) = (
                &k[version],
                &regression.residuals[version],
                &regression.fitted[version],
            );
            // Cells' means leave nothing to correct.
            let correction = match self.learners.cells() {
                Some(_) => 0.0,
                None => total(k, residuals),
            };
            let value = (total(known, fitted) + correction) / size;
            let shift = if known_size > 0.0 {
                correction / known_size
            } else {
                0.0
            };
            let rows = izip!(k, residuals, known, fitted, members);
            let influence = rows.map(|(k, residual, known, fitted, member)| {
                (k * (residual - shift) + known * (fitted + shift) - member * value) / size
            });
            (value, influence.collect_vec())
        };
        let (value, influence) = of_version(0);
        let quarters = (1..self.learners.versions()).map(of_version);
        Score {
            drift: Correction::of_drift((value, &influence), quarters),
            k: k[0].iter().map(|k| k / size).collect(),
            ..Score::new(value, influence)
        }
    }

    /// A population's mean, of something that lies in `range`.
    pub fn bounded_mean(
        &self,
        regression: &Regression,
        weighting: &Weighting,
        range: [f64; 2],
    ) -> Span {
        Span::with_unknown(
            self.known_mean(regression, weighting),
            &self.unknown(weighting),
            range,
        )
    }
}
