//! The fitted chain. Backwards it regresses, and forwards it reweights the rows; the two give one estimate.
//!
//! With ρₖ the forward weights of link k and rₖ its residuals, a row's influence is Σₖ ρₖrₖ plus its own
//! deviation in the first link's prediction: the efficient influence function, within the series.

use itertools::{Itertools, izip};

use super::chain::Link;
use super::regression::Regression;
use super::regressors::{Learner, Set};
use crate::Result;
use crate::algebra::matrix::{Matrix, add_products, add_scaled, dot, multiply};
use crate::graph::Node;

pub struct Nested<'a> {
    stages: Vec<Stage<'a>>,
    /// Of the starting rows.
    weights: &'a [f64],
}

struct Stage<'a> {
    node: Node,
    regression: Regression<'a>,
    /// The chain that weights this regression's rows, with its own forward weights.
    inner: Option<(Nested<'a>, Forward<'static>)>,
}

pub struct Forward<'a> {
    version: usize,
    known: &'a [Vec<f64>],
    /// For each link, what the intervention multiplies each row's weight by.
    pub ratios: Vec<Vec<f64>>,
    /// The largest share of individuals for whom some regression has no answer.
    pub undetermined: f64,
}

fn products(left: &[f64], right: &[f64]) -> Vec<f64> {
    izip!(left, right).map(|(a, b)| a * b).collect()
}

impl<'a> Nested<'a> {
    /// The series are chosen once, for the effects of doses one deviation below and above the mean, so that
    /// no answer depends on what else was asked.
    pub fn fit(links: &[Link], learner: &mut Learner<'a>) -> Result<Self> {
        let nodes = learner.nodes;
        let outcome = nodes.spans[links[links.len() - 1].node].start;
        Self::for_pilots(links, nodes.values.select_rows([outcome; 2]), true, learner)
    }

    fn for_pilots(
        links: &[Link],
        mut pilots: Matrix,
        learns: bool,
        learner: &mut Learner<'a>,
    ) -> Result<Self> {
        let (nodes, control) = (learner.nodes, learner.control);
        let doses = [-1.0, 1.0].map(|dose| {
            nodes.interventions[0]
                .iter()
                .map(|own| (own.0, dose))
                .collect_vec()
        });
        let mut stages = Vec::new();
        for link in links.iter().rev() {
            let typical = pilots.combine(&vec![1.0; pilots.rows()]);
            let regressors = learner.regressors(link, &typical, learns)?;
            let (mut weights, mut inner) = (nodes.sampling.weights.clone(), None);
            if !link.inner.is_empty() {
                // The inner chain must get right the second moments that this regression rests on.
                let mut moments = Matrix::from_rows(typical.len(), [&typical]);
                for input in regressors.points(0..typical.len(), 0, None).each_row() {
                    moments.push_product(input, input);
                    moments.push_product(input, &typical);
                }
                let chain = Self::for_pilots(&link.inner, moments, false, learner)?;
                let forward = chain.forward(&[], 0, &[])?;
                let last = chain.stages.len() - 1;
                weights = products(
                    &chain.stages[last].regression.weights,
                    &forward.ratios[last],
                );
                inner = Some((chain, forward));
            }
            let regression =
                Regression::new(regressors, &pilots, weights, &nodes.sampling, control)?;
            for (pilot, set) in (0..pilots.rows()).zip(doses.iter().cycle()) {
                let coefficients = regression
                    .solve((0, None), &products(&regression.weights, pilots.row(pilot)))?;
                pilots
                    .row_mut(pilot)
                    .copy_from_slice(&regression.predict((0, Some(set)), &coefficients)?);
            }
            stages.insert(
                0,
                Stage {
                    node: link.node,
                    regression,
                    inner,
                },
            );
        }
        let weights = &nodes.sampling.weights;
        Ok(Self { stages, weights })
    }

    pub fn versions(&self) -> usize {
        let each = self.stages.iter().map(|stage| stage.regression.versions());
        each.max().unwrap_or(1)
    }

    /// Each regression's node and number of terms.
    pub fn sizes(&self) -> Vec<(Node, usize)> {
        let of_stage = |stage: &Stage| {
            let inner = stage.inner.iter().flat_map(|(chain, _)| chain.sizes());
            inner
                .chain([(stage.node, stage.regression.rank)])
                .collect_vec()
        };
        self.stages.iter().flat_map(of_stage).collect()
    }

    /// For each link, [`Regression::known`].
    pub fn known(&self, set: Set) -> Result<Vec<Vec<f64>>> {
        (self.stages.iter().map(|stage| stage.regression.known(set))).collect()
    }

    /// Individuals drop out at the first link that does not know them. With no `known`, all stay.
    pub fn forward<'k>(
        &self,
        set: Set,
        version: usize,
        known: &'k [Vec<f64>],
    ) -> Result<Forward<'k>> {
        let (mut masses, mut ratios, mut undetermined) =
            (self.weights.to_vec(), Vec::new(), 0.0_f64);
        for (
            index,
            Stage {
                regression, inner, ..
            },
        ) in self.stages.iter().enumerate()
        {
            (known.get(index).iter()).for_each(|known| multiply(&mut masses, known));
            let of_inner = inner
                .as_ref()
                .map_or(0.0, |(_, forward)| forward.undetermined);
            undetermined = undetermined
                .max(of_inner)
                .max(regression.undetermined(set, &masses)?);
            let coefficients = regression.solve((version, Some(set)), &masses)?;
            let ratio = regression.predict((version, None), &coefficients)?;
            masses = products(&regression.weights, &ratio);
            ratios.push(ratio);
        }
        Ok(Forward {
            version,
            known,
            ratios,
            undetermined,
        })
    }

    /// The mean of `response` under the intervention, with `fill` for those who drop out. It adds to each row's
    /// `influence`, and to any parts in the local fits.
    pub fn mean(
        &self,
        (mut response, fill): (Vec<f64>, f64),
        set: Set,
        forward: &Forward,
        influence: &mut [f64],
        mut nearby: Option<&mut [f64]>,
    ) -> Result<f64> {
        let version = forward.version;
        for (
            index,
            Stage {
                regression, inner, ..
            },
        ) in self.stages.iter().enumerate().rev()
        {
            let coefficients =
                regression.solve((version, None), &products(&regression.weights, &response))?;
            add_scaled(
                &mut response,
                -1.0,
                &regression.predict((version, None), &coefficients)?,
            );
            let scores = products(&forward.ratios[index], &response);
            match inner {
                Some((chain, own)) => _ = chain.mean((scores, 0.0), &[], own, influence, None)?,
                None => add_products(influence, &scores, &regression.left_out),
            }
            if let Some(nearby) = &mut nearby {
                regression.add_nearby(nearby, set, &coefficients, &response, self.weights)?;
            }
            response = regression.predict((version, Some(set)), &coefficients)?;
            for (own, known) in izip!(
                &mut response,
                forward.known.get(index).into_iter().flatten()
            ) {
                *own = known * *own + (1.0 - known) * fill;
            }
        }
        let mean = dot(&response, self.weights);
        izip!(influence, response).for_each(|(sum, own)| *sum += own - mean);
        Ok(mean)
    }
}
