//! From the steps of a recipe to their laws.

use itertools::Itertools;
use rand::seq::SliceRandom;

use super::bands::{Bands, Chances};
use super::law::{Fitted, Law, Noise, draw};
use super::population::{self, Donors, LEFT_OUT, Population};
use super::recipe::{Source, Step};
use super::regression::{Change, Regression, Sample};
use crate::Result;
use crate::algebra::matrix::Matrix;
use crate::control::Control;
use crate::graph::Node;
use crate::methods::nodes::Nodes;
use crate::random::Stream;

/// A fitted spread stays above this share of the mean spread.
const LEAST_SPREAD: f64 = 0.1;

/// Fits the steps of a recipe, and keeps notes for the report.
pub struct Fitter<'a> {
    pub nodes: &'a Nodes,
    pub outcome: Node,
    pub rng: Stream,
    pub control: &'a Control,
    /// Each regression's node and number of terms.
    pub terms: Vec<(Node, usize)>,
    /// Nodes whose noise changes in more than its spread.
    pub changing: Vec<Node>,
}

/// The population of each replicate, for a law that is not fitted to the data.
type Generated<'a> = Option<&'a dyn Fn(usize) -> Result<Population>>;

impl Fitter<'_> {
    pub fn fit(&mut self, steps: &[Step]) -> Result<Vec<Law>> {
        steps.iter().map(|step| self.law(step)).collect()
    }

    fn law(&mut self, step: &Step) -> Result<Law> {
        let (nodes, control) = (self.nodes, self.control);
        let fitted = match &step.source {
            Source::Mixture(parts) => {
                let (laws, span) = (self.fit(parts)?, nodes.spans[step.node].clone());
                return Ok(Law::Mixture { laws, span });
            }
            Source::Observed => self.fitted(step, None)?,
            Source::Generated(parts) => {
                let (laws, donors) = (self.fit(parts)?, Donors::draw(nodes, &mut self.rng));
                let start = nodes.values.select_columns(&donors.rows);
                let generate = |replicate| {
                    let mut population = Population::new(start.clone(), &donors, replicate);
                    draw(&laws, &mut population, control).map(|()| population)
                };
                self.fitted(step, Some(&generate))?
            }
        };
        Ok(Law::Fitted(Box::new(fitted)))
    }

    fn fitted(&mut self, step: &Step, generated: Generated) -> Result<Fitted> {
        let (nodes, control) = (self.nodes, self.control);
        let span = nodes.spans[step.node].clone();
        let context = nodes.variables(step.context.ones());
        let points = |values: &Matrix| values.select_rows(context.iter().copied());
        let own = |values: &Matrix| values.select_rows(span.clone());
        let regress = |margin, responses: &dyn Fn(&Matrix) -> Result<Matrix>| {
            regress(nodes, generated, &context, margin, responses, control)
        };
        let size = population::size(nodes);
        let (mean, noise) = match &nodes.levels[step.node] {
            _ if step.node == self.outcome => (regress(1, &|v| Ok(own(v)))?, Noise::Ignored),
            Some(table) => {
                let table = table.clone();
                let mut places = (0..size)
                    .map(|i| (i as f64 + 0.5) / size as f64)
                    .collect_vec();
                places.shuffle(&mut self.rng);
                let mean = regress(1, &|values| Ok(indicators(&own(values), &table)))?;
                (mean, Noise::Levels { table, places })
            }
            None => {
                let mean = regress(1, &|values| Ok(own(values)))?;
                let residuals = |values: &Matrix| -> Result<Matrix> {
                    Ok(own(values).plus(-1.0, &mean.predict(0, &points(values), control)?))
                };
                let spread = regress(0, &|values| Ok(residuals(values)?.map(f64::abs)))?;
                let first = generated.map(|generate| generate(0)).transpose()?;
                let (pool, donors) = match &first {
                    Some(first) => (first.values.clone(), None),
                    None => {
                        let donors = Donors::draw(nodes, &mut self.rng);
                        (nodes.values.select_columns(&donors.rows), Some(donors))
                    }
                };
                let sizes = residuals(&pool)?.map(f64::abs);
                let least_spread =
                    LEAST_SPREAD * sizes.row(0).iter().sum::<f64>() / size as f64 + 1e-12;
                let scaled = |values: &Matrix| -> Result<Matrix> {
                    let spreads = spread.predict(0, &points(values), control)?;
                    let factors = spreads.map(|spread| spread.max(least_spread).recip());
                    Ok(residuals(values)?.weighted(factors.row(0)))
                };
                let mut residuals = scaled(&pool)?.row(0).to_vec();
                if donors.is_none() {
                    residuals.shuffle(&mut self.rng);
                }
                let bands = Bands::of(&residuals);
                let in_bands = |values: &Matrix| Ok(bands.indicators(scaled(values)?.row(0)));
                let (values, weights) = match &first {
                    Some(first) => (&first.values, first.weights()),
                    None => (&nodes.values, nodes.sampling.weights.clone()),
                };
                let sample = Sample {
                    points: points(values),
                    responses: in_bands(values)?,
                    weights,
                };
                let effective = nodes.sampling.effective.min(values.columns() as f64);
                let trial = Regression::fit(&sample, effective, 0, std::iter::empty(), control)?;
                let regression = (trial.terms > 1)
                    .then(|| regress(1, &in_bands))
                    .transpose()?;
                self.changing
                    .extend(regression.is_some().then_some(step.node));
                let chances = regression.map(|regression| Box::new(Chances { bands, regression }));
                let spread = Box::new(spread);
                (
                    mean,
                    Noise::Residuals {
                        chances,
                        spread,
                        least_spread,
                        residuals,
                        donors,
                    },
                )
            }
        };
        self.terms.push((step.node, mean.terms));
        Ok(Fitted {
            span,
            context,
            mean,
            noise,
        })
    }
}

/// Regresses what `responses` makes of the variables on those of `context`, in every replicate.
fn regress(
    nodes: &Nodes,
    generated: Generated,
    context: &[usize],
    margin: usize,
    responses: &dyn Fn(&Matrix) -> Result<Matrix>,
    control: &Control,
) -> Result<Regression> {
    let sample = |values: &Matrix, weights| -> Result<Sample> {
        Ok(Sample {
            points: values.select_rows(context.iter().copied()),
            responses: responses(values)?,
            weights,
        })
    };
    let (groups, sampling) = (&nodes.groups, &nodes.sampling);
    let Some(generate) = generated else {
        let loss = |&row: &usize| -LEFT_OUT * groups.exposure[row] * sampling.weights[row];
        let changes = groups.members.iter().map(|rows| {
            let weights = rows.iter().map(loss).collect();
            sample(&nodes.values.select_columns(rows), weights).map(Change::Added)
        });
        let whole = sample(&nodes.values, sampling.weights.clone())?;
        return Regression::fit(&whole, sampling.effective, margin, changes, control);
    };
    let of_replicate = |replicate| {
        let population = generate(replicate)?;
        sample(&population.values, population.weights())
    };
    let changes = (1..=groups.members.len()).map(|r| of_replicate(r).map(Change::Replaced));
    let effective = sampling.effective.min(population::size(nodes) as f64);
    Regression::fit(&of_replicate(0)?, effective, margin, changes, control)
}

/// A row for each column of `table`, marking the individuals that have those values.
fn indicators(values: &Matrix, table: &Matrix) -> Matrix {
    Matrix::from_fn(table.columns(), values.columns(), |level, individual| {
        f64::from((0..table.rows()).all(|v| values[(v, individual)] == table[(v, level)]))
    })
}
