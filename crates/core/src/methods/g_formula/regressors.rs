//! What each regression sees: its inputs, and what the learners make of the covariates.
//!
//! Splines and products miss steps and interactions. So each input, and the response, is predicted out of fold
//! from the covariates before it, and those predictions join the series. With the inputs' predictions it spans
//! the weights of the efficient score, and with the response's the regression, so its bias is the product
//! of two errors (Chernozhukov, Newey, Singh and Syrgkanis 2022).

use std::sync::Arc;

use foldhash::HashMap;
use itertools::Itertools;
use rand::seq::SliceRandom;

use super::chain::{Input, Link, Origin};
use super::terms::Parts;
use crate::Result;
use crate::algebra::matrix::Matrix;
use crate::algebra::passes::Rows;
use crate::control::Control;
use crate::data::study::Study;
use crate::data::variables::Unit;
use crate::graph::query::Query;
use crate::graph::{Node, NodeSet};
use crate::methods::nodes::Nodes;
use crate::random::stream;
use crate::regression::basis::Marginal;
use crate::regression::crossfit::Crossfit;
use crate::regression::jumps::above;

/// A value is wild when it lies beyond the middle 90% by this many times its range: 18 normal deviations out.
const FENCE: f64 = 5.0;

/// An intervention, as (variable, value).
pub type Set<'a> = &'a [(usize, f64)];
/// A prediction for every row, from all the training rows and then from each quarter of them.
type Feature = Arc<Vec<Vec<f64>>>;

/// Keeps a code such as 999999999 from deciding every slope, by moving it to the edge of the other values.
pub fn fence_in(nodes: &mut Nodes, outcome: Node) {
    let continuous = nodes.levels.iter().positions(Option::is_none);
    for variable in nodes.variables(continuous.filter(|&node| node != outcome)) {
        let (values, weights) = (nodes.values.row_mut(variable), &nodes.sampling.weights);
        let marginal = Marginal::of(values, weights);
        let (low, high) = (marginal.at(-1.645), marginal.at(1.645));
        if low < high {
            let reach = FENCE * (high - low);
            let tame = values
                .iter()
                .filter(|value| (low - reach..=high + reach).contains(*value));
            let (least, most) =
                tame.fold((low, high), |(least, most), &v| (least.min(v), most.max(v)));
            (values.iter_mut()).for_each(|value| *value = value.clamp(least, most));
            let unit = Unit::standardise(values, weights);
            let doses = nodes.interventions.iter_mut().flatten();
            doses
                .filter(|dose| dose.0 == variable)
                .for_each(|dose| dose.1 = unit.to_standard(dose.1));
        }
    }
}

/// In order: the inputs proper, the features, and the baseline covariates.
pub struct Regressors<'a> {
    values: &'a Matrix,
    /// By variable.
    inputs: Vec<(usize, Input)>,
    /// Further inputs: whether the numbered one lies above a cut.
    pub jumps: Vec<(usize, f64)>,
    /// The last is the response's.
    features: Vec<Feature>,
    baseline: Vec<usize>,
    donors: Arc<HashMap<usize, Vec<usize>>>,
}

impl Regressors<'_> {
    pub fn parts(&self) -> Parts {
        let inputs = self.inputs.len() + self.jumps.len();
        let learned = inputs + self.features.len();
        let response = (learned - usize::from(learned > inputs))..learned;
        Parts {
            inputs: 0..inputs,
            features: inputs..response.start,
            response,
            covariates: learned..learned + self.baseline.len(),
        }
    }

    /// The inputs that the intervention sets.
    pub fn doses(&self) -> Vec<usize> {
        self.inputs
            .iter()
            .positions(|(_, input)| input.is_dose)
            .collect()
    }

    /// The inputs that come from elsewhere when asked about than when fitted.
    pub fn moved(&self) -> Vec<usize> {
        let is_moved = |(_, input): &(usize, Input)| input.asked != input.fitted;
        self.inputs.iter().positions(is_moved).collect()
    }

    /// One input in the rows that are fitted.
    pub fn fitted(&self, input: usize) -> Vec<f64> {
        self.input(
            input,
            self.inputs[input].1.fitted,
            0..self.values.columns(),
            None,
        )
    }

    /// Points at which one input takes these values, and all else is at its mean.
    pub fn along(&self, input: usize, values: &[f64]) -> Matrix {
        let mut points = Matrix::zeros(self.parts().covariates.end, values.len());
        points.row_mut(input).copy_from_slice(values);
        for (&(of, cut), row) in self.jumps.iter().zip(self.inputs.len()..) {
            let is_above = above(points.row(of), cut);
            points.row_mut(row).copy_from_slice(&is_above);
        }
        points
    }

    /// The dose that an intervention gives one input.
    pub fn asked(&self, input: usize, set: Option<Set>) -> f64 {
        let dose = set
            .into_iter()
            .flatten()
            .find(|dose| dose.0 == self.inputs[input].0);
        dose.expect("every treatment is set").1
    }

    fn input(&self, input: usize, origin: Origin, rows: Rows, set: Option<Set>) -> Vec<f64> {
        let own = self.values.row(self.inputs[input].0);
        match origin {
            Origin::Own => own[rows].to_vec(),
            Origin::Donor(pairing) => (self.donors[&pairing][rows].iter())
                .map(|&donor| own[donor])
                .collect(),
            Origin::Set => vec![self.asked(input, set); rows.len()],
        }
    }

    pub fn versions(&self) -> usize {
        self.features.iter().map(|all| all.len()).max().unwrap_or(1)
    }

    /// The rows as they are fitted, or with an intervention as they are asked about.
    pub fn points(&self, rows: Rows, version: usize, set: Option<Set>) -> Matrix {
        let mut points = Matrix::empty(rows.len()).reserved(self.parts().covariates.end);
        for (place, (_, input)) in self.inputs.iter().enumerate() {
            let origin = set.map_or(input.fitted, |_| input.asked);
            points.push(&self.input(place, origin, rows.clone(), set));
        }
        for &(input, cut) in &self.jumps {
            points.push(&above(points.row(input), cut));
        }
        for feature in &self.features {
            points.push(&feature.get(version).unwrap_or(&feature[0])[rows.clone()]);
        }
        for &variable in &self.baseline {
            points.push(&self.values.row(variable)[rows.clone()]);
        }
        points
    }
}

/// Makes the regressors of every link, and learns nothing twice.
pub struct Learner<'a> {
    study: &'a Study<'a>,
    query: &'a Query,
    pub nodes: &'a Nodes,
    pub control: &'a Control,
    crossfits: HashMap<NodeSet, Crossfit>,
    features: HashMap<(usize, NodeSet), Feature>,
    donors: Arc<HashMap<usize, Vec<usize>>>,
}

impl<'a> Learner<'a> {
    pub fn new(
        study: &'a Study<'a>,
        query: &'a Query,
        nodes: &'a Nodes,
        links: &[Link],
        control: &'a Control,
    ) -> Result<Self> {
        let mut learner = Self {
            study,
            query,
            nodes,
            control,
            crossfits: HashMap::default(),
            features: HashMap::default(),
            donors: Arc::default(),
        };
        let mut donors = HashMap::default();
        learner.pair_rows(links, true, &mut donors)?;
        learner.donors = Arc::new(donors);
        Ok(learner)
    }

    /// Any other row would be a valid donor. One with a like prediction keeps the rows near the data.
    fn pair_rows(
        &mut self,
        links: &[Link],
        learns: bool,
        all: &mut HashMap<usize, Vec<usize>>,
    ) -> Result<()> {
        for link in links {
            self.pair_rows(&link.inner, false, all)?;
            let (_, baseline) = self.covariates(link, learns);
            for input in &link.inputs {
                let Origin::Donor(pairing) = input.fitted else {
                    continue;
                };
                let mut order = (0..self.study.rows()).collect_vec();
                // Sorted first, so that the order of the rows in the file decides nothing.
                let (values, outcome) = (
                    &self.nodes.values,
                    &self.nodes.spans[self.query.outcomes[0]],
                );
                let key = |row| {
                    outcome
                        .clone()
                        .chain(0..values.rows())
                        .map(move |v| values[(v, row)])
                };
                order.sort_by(|&a, &b| key(a).partial_cmp(key(b)).expect("values are finite"));
                order.shuffle(&mut stream(self.study.request.seed, "donors", &[pairing]));
                if !baseline.is_clear() {
                    let feature = self.feature(self.nodes.spans[input.node].start, &baseline)?;
                    order.sort_by(|&a, &b| feature[0][a].total_cmp(&feature[0][b]));
                }
                let mut donors = vec![0; order.len()];
                for (place, &row) in order.iter().enumerate() {
                    donors[row] = order[(place + pairing) % order.len()];
                }
                all.entry(pairing).or_insert(donors);
            }
        }
        Ok(())
    }

    /// The untreated inputs that stay with their rows, and those of them that no treatment affects.
    fn covariates(&self, link: &Link, learns: bool) -> (NodeSet, NodeSet) {
        let (graph, treatments) = (&self.query.graph, self.query.treatment_set());
        let stays = |input: &&Input| (input.fitted, input.asked) == (Origin::Own, Origin::Own);
        let own = graph.set(link.inputs.iter().filter(stays).map(|input| input.node));
        let own = &own & &graph.all_but(&treatments);
        let baseline = &own & &graph.all_but(&graph.descendants(&treatments));
        if learns && link.inner.is_empty() {
            return (own, baseline);
        }
        // Reweighting changes the law of the graph's own nodes, and leaves that of the covariates alone.
        let covariates = &self.study.request.covariates;
        let baseline = graph.set(
            baseline
                .ones()
                .filter(|&node| covariates.iter().any(|name| name == graph.name(node))),
        );
        (baseline.clone(), baseline)
    }

    fn predict(&mut self, values: &[f64], from: &NodeSet) -> Result<Feature> {
        if !self.crossfits.contains_key(from) {
            let columns = self.query.graph.names_of(from.ones());
            let crossfit = Crossfit::new(self.study, &columns, self.control)?;
            self.crossfits.insert(from.clone(), crossfit);
        }
        let predictions = self.crossfits[from].predict(values, None, self.control)?;
        let mut versions = predictions.quarters;
        versions.insert(0, predictions.full);
        for version in &mut versions {
            Unit::standardise(version, &self.nodes.sampling.weights);
        }
        Ok(Arc::new(versions))
    }

    fn feature(&mut self, variable: usize, from: &NodeSet) -> Result<Feature> {
        let key = (variable, from.clone());
        if !self.features.contains_key(&key) {
            let feature = self.predict(self.nodes.values.row(variable), from)?;
            self.features.insert(key.clone(), feature);
        }
        Ok(self.features[&key].clone())
    }

    /// `response` is typical of what the link will regress.
    pub fn regressors(
        &mut self,
        link: &Link,
        response: &[f64],
        learns: bool,
    ) -> Result<Regressors<'a>> {
        let (nodes, (own, baseline)) = (self.nodes, self.covariates(link, learns));
        let is_baseline = |input: &Input| {
            baseline.contains(input.node)
                && (input.fitted, input.asked) == (Origin::Own, Origin::Own)
        };
        let inputs = link.inputs.iter().filter(|input| !is_baseline(input));
        let inputs =
            inputs.flat_map(|&input| nodes.spans[input.node].clone().map(move |v| (v, input)));
        let (inputs, mut features) = (inputs.collect_vec(), Vec::new());
        for &(variable, input) in inputs.iter().unique_by(|(variable, _)| variable) {
            let earlier = own
                .ones()
                .filter(|&node| node < input.node || baseline.contains(node));
            let earlier = self.query.graph.set(earlier);
            if !earlier.is_clear() && !earlier.contains(input.node) {
                features.push(self.feature(variable, &earlier)?);
            }
        }
        if !features.is_empty() {
            features.push(self.predict(response, &own)?);
        }
        Ok(Regressors {
            values: &nodes.values,
            baseline: nodes.variables(baseline.ones()),
            donors: self.donors.clone(),
            jumps: Vec::new(),
            inputs,
            features,
        })
    }
}
