//! What every method provides, so that one runner and one queue serve them all.

use serde::{Deserialize, Serialize};

use super::discrete::Distribution;
use crate::control::{Control, Device};
use crate::data::study::Study;
use crate::data::table::Summary;
use crate::graph::query::Query;
use crate::notes::Findings;
use crate::regression::first_stage::FitFlow;
use crate::spec::{Belief, Population, Request};
use crate::{Error, Result, refuse};

/// See [`Estimator::working_columns`].
pub const USUAL_COLUMNS: usize = 100;

/// A method that has accepted one request. Its constructor refuses what it cannot honour, and keeps
/// whatever it worked out on the way.
pub trait Estimator: Send + Sync {
    fn name(&self) -> &'static str;

    /// A rough figure for the job's CPU seconds.
    fn cost(&self, request: &Request, summary: &Summary) -> f64;

    fn fit(&self, study: &Study, control: &Control) -> Result<Fitted>;

    /// The most numbers that it holds for each row, besides the data: fitted values, residuals and influences.
    fn working_columns(&self, _request: &Request, _summary: &Summary) -> usize {
        USUAL_COLUMNS
    }

    /// The most bytes that it holds in tables which do not grow with the rows.
    fn tables_in_memory(&self, _request: &Request, _summary: &Summary) -> u64 {
        0
    }

    /// Whether `fit` honours the request's `fixed_effects`.
    fn absorbs_fixed_effects(&self) -> bool {
        false
    }

    /// Whether its errors allow for two columns of clusters, as those from `Sampling` do.
    fn takes_crossed_clusters(&self) -> bool {
        false
    }

    /// Whether it answers for this. A request that needs what the method does not offer is refused.
    fn offers(&self, _feature: Feature) -> bool {
        false
    }

    /// The tasks that follow [`Fitted::Searching`].
    fn search(&self) -> Option<&dyn Search> {
        None
    }
}

/// A part of a request that only some methods honour.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Feature {
    /// Any but `all`.
    Population(Population),
    Ratio,
    Slope,
    /// `confounder_r2`, `max_odds_ratio` or `missing_outcomes`.
    Belief(Belief),
}

pub enum Fitted {
    Done(Findings),
    Learned(Findings, Distribution),
    /// The findings so far. `tasks` solves remain, each needing only `model`.
    Searching {
        draft: Findings,
        model: Vec<u8>,
        tasks: usize,
    },
}

pub trait Search {
    fn solve(&self, model: &[u8], task: usize, control: &Control) -> Result<Vec<u8>>;

    /// Completes `draft` with the outputs of the solve tasks, which come in task order.
    fn assemble(&self, draft: Findings, model: &[u8], parts: &[Vec<u8>]) -> Result<Findings>;
}

pub type Accepted = Result<Box<dyn Estimator>>;

/// The parts of the product that need libtorch, which the core does not link.
pub struct Libtorch {
    pub neural: fn(&Request, &Summary) -> Accepted,
    pub generative: fn(&Request, &Summary, Query) -> Accepted,
    pub fit_flow: FitFlow,
    /// Readies the calling thread for libtorch.
    pub enter_thread: fn(),
    /// Fails when this machine cannot use the device.
    pub check_device: fn(Device) -> Result<()>,
}

/// Refuses any stated assumption that is not among those that the method honours.
pub fn honour_only(request: &Request, method: &str, honoured: &[Belief]) -> Result<()> {
    let names: Vec<_> = honoured
        .iter()
        .map(|belief| format!("`{}`", belief.field()))
        .collect();
    let takes = match names.is_empty() {
        true => "no assumption".into(),
        false => format!("only {}", names.join(", ")),
    };
    match (request.assume.beliefs()).find(|belief| !honoured.contains(belief)) {
        Some(belief) => refuse!(
            belief.field(),
            "the {method} method cannot honour this here, and takes {takes}; remove it"
        ),
        None => Ok(()),
    }
}

const MODEL_FORMAT: u8 = 1;

/// The stored form of a fitted model or a task's output: a format version, then postcard.
/// Postcard cannot read back untagged or skipped fields, so types from `spec` do not belong here.
pub fn pack(value: &impl Serialize) -> Result<Vec<u8>> {
    postcard::to_extend(value, vec![MODEL_FORMAT]).map_err(Error::internal)
}

pub fn unpack<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Result<T> {
    match bytes.split_first() {
        Some((&MODEL_FORMAT, body)) => postcard::from_bytes(body).map_err(Error::internal),
        _ => Err(Error::internal(
            "a stored model has a format that this version does not know",
        )),
    }
}
