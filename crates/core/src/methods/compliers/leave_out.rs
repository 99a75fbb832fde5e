//! Several instruments as one: the treatment that they predict for each row from the other rows, less what the
//! covariates predict from those (UJIVE; Kolesár 2013). With clusters, the row's whole cluster is left out
//! (Frandsen, Leslie and McIntyre 2023).
//!
//! With M = I − H and A the inverse of M's diagonal blocks, the prediction is G·x, where G = A₀M₀ − A₁M₁ for the
//! covariates (0) and for them with the instruments (1). G's diagonal blocks are zero, so no row's noise meets itself.

use itertools::izip;

use crate::Result;
use crate::algebra::matrix::add_scaled;
use crate::control::Control;
use crate::data::sampling::Sampling;
use crate::regression::fixed_effects::{Hat, Span};
use crate::threads;

const FIELD: &str = "design.instruments";

pub struct LeaveOut<'a> {
    spans: [&'a Span; 2],
    units: Units<'a>,
}

enum Units<'a> {
    /// The diagonals of M₀ and M₁.
    Rows([Vec<f64>; 2]),
    Clusters([Hat<'a>; 2], &'a [u32]),
}

impl<'a> LeaveOut<'a> {
    /// `spans` are those of the covariates, and of them with the instruments.
    pub fn new(spans: [&'a Span; 2], sampling: &'a Sampling, control: &Control) -> Result<Self> {
        let hat = |span: usize| Hat::of(spans[span], FIELD, control);
        let left = |span| hat(span)?.shares_left(sampling, control);
        let units = match sampling.groupings().first() {
            Some(clusters) => Units::Clusters([hat(0)?, hat(1)?], &clusters.codes),
            None => Units::Rows([left(0)?, left(1)?]),
        };
        Ok(Self { spans, units })
    }

    /// G·x, and the residual M₁·x.
    pub fn predicted(&self, x: &[f64], control: &Control) -> Result<(Vec<f64>, Vec<f64>)> {
        let [of_covariates, of_all] = [
            self.spans[0].residual(x, control)?,
            self.spans[1].residual(x, control)?,
        ];
        let mut predicted =
            self.predictable(&self.inflated(0, &of_covariates, control)?, control)?;
        add_scaled(&mut predicted, -1.0, &self.inflated(1, &of_all, control)?);
        Ok((predicted, of_all))
    }

    /// Gᵀ·e: how much each row's treatment adds to Σ weight · e · G·x by way of the other rows' predictions.
    pub fn echoes(&self, e: &[f64], control: &Control) -> Result<Vec<f64>> {
        let e = self.predictable(e, control)?;
        let part =
            |span: usize| self.spans[span].residual(&self.inflated(span, &e, control)?, control);
        Ok(izip!(part(0)?, part(1)?).map(|(a, b)| a - b).collect())
    }

    /// A·values.
    fn inflated(&self, span: usize, values: &[f64], control: &Control) -> Result<Vec<f64>> {
        match &self.units {
            Units::Rows(left) => {
                let inflated =
                    |(value, &left): (&f64, &f64)| if left > 0.0 { value / left } else { 0.0 };
                Ok(izip!(values, &left[span]).map(inflated).collect())
            }
            Units::Clusters(hats, codes) => by_cluster(codes, |rows| {
                let own = &values[rows.clone()];
                hats[span].block(rows).solve(own, own, control)
            }),
        }
    }

    /// `values`, less what no other unit can predict, such as the mean of a judge who is seen nowhere else.
    fn predictable(&self, values: &[f64], control: &Control) -> Result<Vec<f64>> {
        match &self.units {
            Units::Rows([_, left]) => Ok(izip!(values, left)
                .map(|(value, &left)| value * f64::from(left > 0.0))
                .collect()),
            Units::Clusters([_, hat], codes) => by_cluster(codes, |rows| {
                let (own, block) = (&values[rows.clone()], hat.block(rows));
                block.solve(&block.apply(own), own, control)
            }),
        }
    }
}

fn by_cluster(
    codes: &[u32],
    work: impl Fn(std::ops::Range<usize>) -> Result<Vec<f64>> + Sync,
) -> Result<Vec<f64>> {
    let start = |cluster: usize| codes.partition_point(|&code| (code as usize) < cluster);
    let count = codes.last().map_or(0, |&last| last as usize + 1);
    Ok(threads::each(count, |cluster| work(start(cluster)..start(cluster + 1)))?.concat())
}
