//! For whom the data speak of a dose.

use itertools::{Itertools, izip};

use super::Curve;
use crate::data::table::FEW_LEVELS;
use crate::regression::nearby::{reach, residuals_seen};

impl Curve<'_> {
    /// Whether each row could have taken this intervention, going by the treatments of rows like it.
    /// A stated response, or fixed effects, are taken at their word that the others respond alike.
    pub(super) fn supported(&self, point: &[f64]) -> Vec<bool> {
        let (data, terms, rows) = (self.data, &self.terms, self.errors.len());
        let mut supported = vec![true; rows];
        if self.is_stated {
            return supported;
        }
        let is_by_row = data.study.request.fixed_effects.is_empty();
        let set = terms.at(point);
        let expected = |line: usize| {
            izip!(self.lines.row(line), self.residuals.row(line))
                .map(|(own, residual)| own - residual)
        };
        for (line, dose) in terms.doses.iter().enumerate() {
            let value = point[dose.treatment];
            if terms.is_heap(dose, value) {
                continue;
            }
            let above = dose.values.partition_point(|&other| other < value);
            let neighbours = dose.values[above.saturating_sub(1)..].iter().take(2);
            let gap = neighbours.fold(f64::INFINITY, |gap, other| gap.min((other - value).abs()))
                / dose.unit.deviation;
            let widest = match dose.clamp(value) == value {
                false => reach(data.sampling.effective),
                true if dose.values.len() > FEW_LEVELS => 1.0,
                true => f64::INFINITY,
            };
            if gap > widest {
                return vec![false; rows];
            }
            if is_by_row {
                let seen = residuals_seen(self.residuals.row(line), data.sampling.effective);
                for (supported, expected, &is_fitted) in
                    izip!(&mut supported, expected(line), &terms.is_fitted)
                {
                    *supported &= !is_fitted || seen.contains(&(set[line] - expected));
                }
            }
        }
        for (line, _) in (terms.doses.len()..)
            .zip(&terms.flags)
            .filter(|_| is_by_row)
        {
            let is_in = self
                .lines
                .row(line)
                .iter()
                .map(|&own| own == set[line])
                .collect_vec();
            let inverse = expected(line)
                .map(|chance| {
                    if set[line] == 1.0 {
                        chance
                    } else {
                        1.0 - chance
                    }
                    .max(0.0)
                    .recip()
                })
                .collect_vec();
            let limit = data.greatest_weight(&is_in, &vec![1.0; rows], &inverse);
            for (supported, inverse, &is_fitted) in izip!(&mut supported, inverse, &terms.is_fitted)
            {
                *supported &= !is_fitted || inverse <= limit;
            }
        }
        supported
    }
}
