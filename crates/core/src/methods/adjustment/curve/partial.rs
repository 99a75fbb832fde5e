//! What the covariates and fixed effects leave of a variable.

use itertools::{Itertools, izip};

use crate::Result;
use crate::algebra::cholesky::Cholesky;
use crate::algebra::matrix::{Matrix, add_scaled, dot};
use crate::data::table::Values;
use crate::methods::adjustment::Data;
use crate::regression::crossfit::Predictions;
use crate::regression::fixed_effects::FixedEffects;

pub struct Partialler<'a> {
    data: &'a Data<'a>,
    mask: &'a [bool],
    /// The rows' shares, with zeros outside the mask.
    pub weights: Vec<f64>,
    pub fixed: FixedEffects,
    /// With fixed effects: the numeric covariates, and the same with the effects absorbed.
    lines: Vec<&'a [f64]>,
    absorbed_lines: Matrix,
}

impl<'a> Partialler<'a> {
    pub fn new(data: &'a Data, mask: &'a [bool]) -> Result<Self> {
        let study = data.study;
        let weights = izip!(&data.sampling.weights, mask)
            .map(|(weight, &is_in)| weight * f64::from(is_in))
            .collect_vec();
        let fixed = FixedEffects::of(study, &data.sampling)?.reweighted(weights.as_slice().into());
        let mut lines = Vec::new();
        for name in study
            .request
            .covariates
            .iter()
            .filter(|_| !fixed.is_empty())
        {
            if let Values::Numbers(numbers) = &study.column(name)?.values {
                lines.push(&numbers[..]);
            }
        }
        let mut absorbed_lines = Matrix::from_rows(study.rows(), &lines);
        fixed.absorb(&mut absorbed_lines, data.control)?;
        Ok(Self {
            data,
            mask,
            weights,
            fixed,
            lines,
            absorbed_lines,
        })
    }

    /// How many terms a residual has lost to fits on its own rows.
    pub fn parameters(&self) -> usize {
        let cells = self
            .data
            .learners
            .cells()
            .and_then(|cells| cells.iter().max());
        1 + cells.map_or(0, |&last| last as usize) + self.fixed.parameters() + self.lines.len()
    }

    pub fn learn(&self, values: &[f64]) -> Result<Predictions> {
        self.data
            .learners
            .predict(values, Some(self.mask), self.data.control)
    }

    /// The covariates' part of a variable. With fixed effects, a first fit would credit the covariates
    /// with the effects that go with them; so the effects are estimated beside it, and it is learned again.
    pub fn predict(&self, values: &[f64]) -> Result<Predictions> {
        let first = self.learn(values)?;
        if self.fixed.is_empty() || self.data.study.request.covariates.is_empty() {
            return Ok(first);
        }
        let (mut without_effects, slopes) = self.within(values, &first.full)?;
        for (control, slope) in self
            .lines
            .iter()
            .copied()
            .chain([&first.full[..]])
            .zip(slopes)
        {
            add_scaled(&mut without_effects, slope, control);
        }
        self.learn(&without_effects)
    }

    /// By version. `others` are further predictions to calibrate on.
    pub fn residuals(
        &self,
        values: &[f64],
        own: &Predictions,
        others: &[&Predictions],
    ) -> Result<Vec<Vec<f64>>> {
        let Data {
            learners, control, ..
        } = self.data;
        self.data.each_version(|version| {
            let own = own.version(version);
            let mut residuals = if self.fixed.is_empty() {
                let others = others
                    .iter()
                    .map(|other| other.version(version))
                    .collect_vec();
                let fitted = learners.refit(values, Some(self.mask), own, &others, control)?;
                izip!(values, fitted)
                    .map(|(value, fitted)| value - fitted)
                    .collect()
            } else {
                self.within(values, own)?.0
            };
            izip!(&mut residuals, self.mask)
                .for_each(|(residual, &is_in)| *residual *= f64::from(is_in));
            Ok(residuals)
        })
    }

    /// The residuals and slopes of a regression on the fixed effects, the lines and `prediction`.
    fn within(&self, values: &[f64], prediction: &[f64]) -> Result<(Vec<f64>, Vec<f64>)> {
        let mut own = Matrix::from_rows(values.len(), [prediction, values]);
        self.fixed.absorb(&mut own, self.data.control)?;
        let all = Matrix::stack(&[&self.absorbed_lines, &own]);
        let (gram, target) = (all.to_weighted(&self.weights).cross(&all), all.rows() - 1);
        let raw = self.lines.iter().copied().chain([prediction]);
        let factor =
            Cholesky::empty(&gram, raw.map(|values| self.size(values)).collect()).with(0..target);
        let slopes = factor.coefficients(target);
        let mut residuals = own.row(1).to_vec();
        add_scaled(&mut residuals, -1.0, &all.combine(&slopes));
        Ok((residuals, slopes))
    }

    /// A variable's variance, raised enough that what rounding leaves of a constant counts as nothing.
    pub fn size(&self, values: &[f64]) -> f64 {
        let mean = dot(values, &self.weights) / self.weights.iter().sum::<f64>();
        izip!(values, &self.weights)
            .map(|(value, weight)| weight * (value - mean).powi(2))
            .sum::<f64>()
            + 1e-12 * mean * mean
    }
}
