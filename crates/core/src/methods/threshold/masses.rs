//! For each group of the instruments: how the treatment and outcome would be distributed if the
//! whole population, with its own mix of covariates, were in that group.

use itertools::{Itertools, iproduct, izip};

use super::groups::Groups;
use crate::Result;
use crate::algebra::matrix::{Matrix, add_scaled, dot};
use crate::algebra::passes::{self, Rows};
use crate::control::Control;
use crate::data::variables::Unit;
use crate::methods::convex::types::least_variance;
use crate::regression::covariates::Covariates;
use crate::regression::frame::Frame;
use crate::regression::partialled::Partialled;

/// A share seen as 0 or 1 in n rows may be off by 3/n (the rule of three): two of these errors.
const UNSEEN_ROWS: f64 = 1.5;

/// Where each estimate stands. A cut is a group and a level other than the last.
#[derive(Debug, Clone, Copy)]
pub struct Places {
    pub groups: usize,
    pub levels: usize,
    has_covariates: bool,
}

impl Places {
    fn per_group(self) -> usize {
        2 * self.levels - 1
    }

    /// P(treatment ≤ level).
    pub fn below(self, group: usize, level: usize) -> usize {
        group * self.per_group() + level
    }

    /// E[outcome · 1(treatment = level)].
    pub fn mass(self, group: usize, level: usize) -> usize {
        self.below(group, self.levels - 1) + level
    }

    /// The part of the outcome under `response` that the covariates explain among those below a cut.
    pub fn composition(self, response: usize, (group, level): (usize, usize)) -> Option<usize> {
        self.has_covariates.then(|| {
            self.below(self.groups, 0)
                + (response * self.groups + group) * (self.levels - 1)
                + level
        })
    }

    pub fn cuts(self) -> impl Iterator<Item = (usize, usize)> + Clone {
        iproduct!(0..self.groups, 0..self.levels - 1)
    }

    pub fn len(self) -> usize {
        self.below(self.groups, 0)
            + if self.has_covariates {
                self.levels * self.cuts().count()
            } else {
                0
            }
    }
}

pub struct Masses {
    pub places: Places,
    pub values: Vec<f64>,
    pub covariance: Matrix,
    /// For each numeric instrument: how the estimates change when it is taken from the outcome.
    pub without_instrument: Matrix,
    /// The mean outcome under each level if nothing were confounded.
    pub unconfounded: Vec<f64>,
    /// How far some group falls short of being able to stand for the covariates' mix.
    pub imbalance: f64,
    pub degrees_of_freedom: f64,
}

/// Regressions on the covariates: of the indicators and masses within each group, and of the outcome within each level.
struct Fits<'a> {
    frame: &'a Frame,
    groups: &'a Groups,
    level_of_row: &'a [u32],
    places: Places,
    by_group: Vec<Partialled>,
    by_level: Vec<Partialled>,
    covariate_means: Vec<f64>,
}

impl Masses {
    pub fn of(
        frame: &Frame,
        groups: &Groups,
        level_of_row: &[u32],
        levels: usize,
        control: &Control,
    ) -> Result<Self> {
        let fits = Fits::of(frame, groups, level_of_row, levels, control)?;
        let (places, means) = (fits.places, &fits.covariate_means);
        let adjusted: Vec<Vec<f64>> = fits
            .by_group
            .iter()
            .map(|fit| fit.coefficients.apply(means))
            .collect();
        let mut values: Vec<f64> = adjusted
            .iter()
            .flat_map(|own| own[..places.per_group()].to_vec())
            .collect();
        let mut without_instrument = Matrix::zeros(frame.instruments.len(), places.len());
        for (group, own) in adjusted.iter().enumerate() {
            for (index, mass) in own[places.per_group()..].iter().enumerate() {
                without_instrument[(index / levels, places.mass(group, index % levels))] = -mass;
            }
        }

        // The covariates' mix below each cut, and in the whole group, less that share of the usual mix.
        let mut mixes = fits.covariate_sums(control)?;
        for (group, level) in iproduct!(0..groups.len(), 0..levels) {
            let share = if level + 1 == levels {
                1.0
            } else {
                values[places.below(group, level)]
            };
            add_scaled(mixes.row_mut(group * levels + level), -share, means);
        }
        let wholes = mixes.each_row().skip(levels - 1).step_by(levels);
        let linear = frame
            .covariates
            .linear_terms()
            .into_iter()
            .flat_map(|(_, terms)| terms)
            .collect_vec();
        let imbalance =
            iproduct!(wholes, linear).fold(0.0, |worst, (gaps, term)| gaps[term].abs().max(worst));
        let mixes = mixes.select_rows(places.cuts().map(|(group, level)| group * levels + level));
        if places.has_covariates {
            fits.by_level
                .iter()
                .for_each(|fit| values.extend(mixes.apply(fit.coefficients.row(0))));
        }

        let pulls: Vec<Matrix> = fits
            .by_level
            .iter()
            .map(|fit| mixes.times(&fit.covariate_inverse))
            .collect();
        let covariance = frame.sampling.covariance(places.len(), control, |rows| {
            fits.influence(&values, &pulls, rows)
        })?;
        let (inflation, degrees_of_freedom) = fits.inflation(control)?;
        let mut covariance = covariance.map(|entry| entry * inflation);
        let furthest = frame
            .outcome
            .row(0)
            .iter()
            .fold(0.0, |most, value| value.abs().max(most));
        for (group, level) in iproduct!(0..groups.len(), 0..levels) {
            let (at, rows) = (
                places.mass(group, level),
                groups.shares[group] * frame.sampling.effective,
            );
            covariance[(at, at)] += least_variance(furthest, rows) / levels as f64;
        }
        for (group, level) in places.cuts() {
            let at = places.below(group, level);
            covariance[(at, at)] +=
                (UNSEEN_ROWS / (groups.shares[group] * frame.sampling.effective)).powi(2);
        }
        let unconfounded = fits
            .by_level
            .iter()
            .map(|fit| dot(fit.coefficients.row(0), means))
            .collect();
        Ok(Self {
            places,
            values,
            covariance,
            without_instrument,
            unconfounded,
            imbalance,
            degrees_of_freedom,
        })
    }
}

impl<'a> Fits<'a> {
    fn of(
        frame: &'a Frame,
        groups: &'a Groups,
        level_of_row: &'a [u32],
        levels: usize,
        control: &Control,
    ) -> Result<Self> {
        let covariates = &frame.covariates;
        let places = Places {
            groups: groups.len(),
            levels,
            has_covariates: !covariates.is_empty(),
        };
        let means = passes::sum(frame.rows(), (1, covariates.len()), control, |sum, rows| {
            let ones = Matrix::from_fn(1, rows.len(), |_, _| 1.0);
            covariates
                .block(rows.clone())
                .add_cross(sum, (0, 0), &ones, &frame.weights()[rows]);
        })?;
        let mut fits = Self {
            frame,
            groups,
            level_of_row,
            places,
            by_group: Vec::new(),
            by_level: Vec::new(),
            covariate_means: means.row(0).to_vec(),
        };
        let within = |codes: &[u32], wanted: usize| -> Covariates {
            let weight =
                |(&code, &share): (&u32, &f64)| if code as usize == wanted { share } else { 0.0 };
            covariates.reweighted(codes.iter().zip(frame.weights()).map(weight).collect())
        };
        let instruments = if frame
            .instruments
            .list
            .iter()
            .all(|instrument| instrument.label.is_none())
        {
            frame.instruments.len()
        } else {
            0
        };
        let count = places.per_group() + instruments * levels;
        let in_group = |group| {
            Partialled::of(&within(&groups.of_row, group), count, control, |rows| {
                fits.features(rows, instruments)
            })
        };
        fits.by_group = (0..groups.len()).map(in_group).try_collect()?;
        let in_level = |level| {
            Partialled::of(&within(level_of_row, level), 1, control, |rows| {
                frame.outcome.slice(rows)
            })
        };
        fits.by_level = (0..levels).map(in_level).try_collect()?;
        Ok(fits)
    }

    /// How far few or uneven clusters and dominant weights hide the error of the outcome's slope in what is assigned.
    fn inflation(&self, control: &Control) -> Result<(f64, f64)> {
        let frame = self.frame;
        let assigned = if self.groups.len() > 1 {
            &self.groups.of_row
        } else {
            self.level_of_row
        };
        let mut k: Vec<f64> = assigned.iter().map(|&code| f64::from(code)).collect();
        Unit::standardise(&mut k, frame.weights());
        let outcome = frame.outcome.row(0);
        let slope: f64 = izip!(&k, outcome, frame.weights())
            .map(|(k, y, weight)| k * y * weight)
            .sum();
        let influence: Vec<f64> = izip!(&k, outcome)
            .map(|(k, y)| k * (y - slope * k))
            .collect();
        (frame.sampling).inflation(&k, &influence, frame.absorbed_terms(), control)
    }

    /// Indicators of being at or below each level but the last, then the outcome and some instruments at each level.
    fn features(&self, rows: Rows, instruments: usize) -> Matrix {
        let (levels, of_row) = (self.places.levels, &self.level_of_row[rows.clone()]);
        let mut features = Matrix::from_fn(levels - 1, rows.len(), |level, row| {
            f64::from(of_row[row] as usize <= level)
        });
        let at_level = indicators(of_row, levels);
        for values in self
            .frame
            .outcome
            .each_row()
            .chain(self.frame.instruments.values.each_row().take(instruments))
        {
            at_level
                .each_row()
                .for_each(|indicator| features.push_product(indicator, &values[rows.clone()]));
        }
        features
    }

    /// For each group, the weights under which its rows have the whole population's covariates.
    fn weights(&self, rows: Rows) -> Matrix {
        let factors = self
            .by_group
            .iter()
            .map(|fit| fit.covariate_inverse.apply(&self.covariate_means));
        let weights = self
            .frame
            .covariates
            .block(rows.clone())
            .combined(&Matrix::from_rows(self.covariate_means.len(), factors));
        Matrix::from_fn(weights.rows(), rows.len(), |group, row| {
            if self.groups.of_row[rows.start + row] as usize == group {
                weights[(group, row)]
            } else {
                0.0
            }
        })
    }

    /// For each group and level: the weighted sum of the covariates' terms at or below that level.
    fn covariate_sums(&self, control: &Control) -> Result<Matrix> {
        let (frame, levels) = (self.frame, self.places.levels);
        passes::sum(
            frame.rows(),
            (self.groups.len() * levels, frame.covariates.len()),
            control,
            |sum, rows| {
                let (weights, of_row) =
                    (self.weights(rows.clone()), &self.level_of_row[rows.clone()]);
                let below = Matrix::from_fn(sum.rows(), rows.len(), |at, row| {
                    if of_row[row] as usize <= at % levels {
                        weights[(at / levels, row)]
                    } else {
                        0.0
                    }
                });
                let block = frame.covariates.block(rows.clone());
                block.add_cross(sum, (0, 0), &below, &frame.weights()[rows]);
            },
        )
    }

    /// `pulls` turns a row's covariates into its leverage on each composition, through its level's regression.
    fn influence(&self, values: &[f64], pulls: &[Matrix], rows: Rows) -> Matrix {
        let (frame, places) = (self.frame, self.places);
        let (block, features, weights) = (
            frame.covariates.block(rows.clone()),
            self.features(rows.clone(), 0),
            self.weights(rows.clone()),
        );
        let mut influence = Matrix::zeros(places.len(), rows.len());
        let left_out = |fit: &Partialled| {
            frame
                .sampling
                .left_out_factors(rows.clone(), &block.lengths(&fit.covariate_inverse))
        };
        for (group, fit) in self.by_group.iter().enumerate() {
            let fitted = block.combined(&fit.coefficients.select_rows(0..places.per_group()));
            let residuals = features
                .clone()
                .plus(-1.0, &fitted)
                .weighted(weights.row(group))
                .weighted(&left_out(fit));
            influence.add_at((places.below(group, 0), 0), &fitted.plus(1.0, &residuals));
        }
        let centre = |influence: &mut Matrix, at: usize| {
            influence
                .row_mut(at)
                .iter_mut()
                .for_each(|value| *value -= values[at])
        };
        (0..places.below(places.groups, 0)).for_each(|at| centre(&mut influence, at));

        let at_level = indicators(&self.level_of_row[rows.clone()], places.levels);
        for (response, (fit, pull)) in self
            .by_level
            .iter()
            .zip(pulls)
            .enumerate()
            .filter(|_| places.has_covariates)
        {
            let (fitted, mean) = (
                block.combined(&fit.coefficients),
                dot(fit.coefficients.row(0), &self.covariate_means),
            );
            let residuals = frame
                .outcome
                .slice(rows.clone())
                .plus(-1.0, &fitted)
                .weighted(at_level.row(response))
                .weighted(&left_out(fit));
            let mut own = block.combined(pull).weighted(residuals.row(0));
            let of_cuts = influence.select_rows(
                places
                    .cuts()
                    .map(|(group, level)| places.below(group, level)),
            );
            own = own.plus(
                1.0,
                &of_cuts.weighted(fitted.map(|value| value - mean).row(0)),
            );
            for (cut, row) in places.cuts().zip(own.each_row()) {
                let at = places.composition(response, cut).unwrap_or_default();
                influence.row_mut(at).copy_from_slice(row);
                centre(&mut influence, at);
            }
        }
        influence
    }
}

fn indicators(codes: &[u32], count: usize) -> Matrix {
    Matrix::from_fn(count, codes.len(), |code, row| {
        f64::from(codes[row] as usize == code)
    })
}
