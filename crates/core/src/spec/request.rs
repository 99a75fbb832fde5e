//! What a caller asks for.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Assignment, Assumptions, Estimand, Level, Method};
use crate::{Error, Result};

/// A causal question about one dataset.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Request {
    /// The id of an uploaded dataset. The `run` command takes a file instead.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    #[schema(required = true)]
    pub dataset: String,
    /// What is known of the causal structure.
    pub design: Design,
    /// The columns that are set.
    pub treatments: Vec<String>,
    /// Required, except for the `distribution` estimand.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub outcome: Option<String>,
    /// Observed columns, fixed before treatment, to adjust for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub covariates: Vec<String>,
    /// Interventions. A treatment left out stays at its mean.
    /// Default: a grid over the first treatment's quantiles, or every level.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Vec<IndexMap<String, Level>>>)]
    pub at: Option<Vec<Assignment>>,
    /// Makes each effect the contrast with this intervention.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<IndexMap<String, Level>>)]
    pub versus: Option<Assignment>,
    /// Restricts the effect to the subgroup with these values of covariates.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    #[schema(value_type = IndexMap<String, Level>)]
    pub given: Assignment,
    /// Gives every effect for each label or few values of this column, or else for its quartiles.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub by: Option<String>,
    /// A column of sampling weights.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub weight: Option<String>,
    /// A column that says how many observations each row stands for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub count: Option<String>,
    /// A column of labels, or a list of two; rows that share a label may be correlated.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cluster: Option<Cluster>,
    /// Columns whose labels, or numbers read as labels, each shift the other variables.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fixed_effects: Vec<String>,
    /// Default: the mean.
    #[serde(default)]
    pub estimand: Estimand,
    /// Further beliefs. Default: none.
    #[serde(default)]
    pub assume: Assumptions,
    /// Default: `auto`.
    #[serde(default)]
    pub method: Method,
    /// The probability that `interval` holds the true effect.
    #[serde(default = "usual_confidence")]
    #[schema(default = 0.95, minimum = 0.5, maximum = 0.9999)]
    pub confidence: f64,
    /// For the methods that draw random numbers.
    #[serde(default)]
    pub seed: u64,
    /// `false` leaves out the sensitivity tables and the ladder.
    #[serde(default = "yes", skip_serializing_if = "Clone::clone")]
    #[schema(default = true)]
    pub sensitivity: bool,
}

fn yes() -> bool {
    true
}

fn usual_confidence() -> f64 {
    0.95
}

/// Which rows may be correlated.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(untagged, expecting = "a column, or a list of two")]
pub enum Cluster {
    /// Those that share a label of this column.
    Column(String),
    /// Those that share a label of either column, such as a firm or a year.
    Crossed(Vec<String>),
}

impl From<&str> for Cluster {
    fn from(column: &str) -> Self {
        Self::Column(column.into())
    }
}

/// What is known about how the columns cause one another.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(tag = "type", rename_all = "snake_case", deny_unknown_fields)]
pub enum Design {
    /// The instruments move the treatments, and reach the outcome in no other way.
    Instrument {
        /// Their columns.
        instruments: Vec<String>,
    },
    /// The treatments act only through the mediators. Both may be confounded with the outcome.
    Mediator {
        /// Their columns.
        mediators: Vec<String>,
    },
    /// Given the covariates, the treatments are as good as randomly assigned.
    Adjustment {},
    /// Treatments and outcome share hidden causes.
    Confounded {},
    /// Any mixed graph, such as `Z -> X; X -> Y; X <-> Y`.
    Graph {
        /// As arrows, or as DAGitty or DOT writes it.
        graph: String,
        /// Nodes that stand for several columns.
        #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
        clusters: IndexMap<String, Vec<String>>,
    },
}

impl Request {
    /// A request with every optional field at its default.
    pub fn new(design: Design, treatments: Vec<String>, outcome: impl Into<String>) -> Self {
        Self {
            dataset: String::new(),
            design,
            treatments,
            outcome: Some(outcome.into()),
            covariates: Vec::new(),
            at: None,
            versus: None,
            given: Assignment::new(),
            by: None,
            weight: None,
            count: None,
            cluster: None,
            fixed_effects: Vec::new(),
            estimand: Estimand::default(),
            assume: Assumptions::default(),
            method: Method::default(),
            confidence: usual_confidence(),
            seed: 0,
            sensitivity: true,
        }
    }

    /// Asks what setting the first treatment `to` one value does, against `from` another.
    pub fn contrast(self, to: f64, from: f64) -> Self {
        let set = |value| {
            Assignment::from_iter(
                self.treatments
                    .first()
                    .map(|name| (name.clone(), Level::Number(value))),
            )
        };
        let (at, versus) = (Some(vec![set(to)]), Some(set(from)));
        Self { at, versus, ..self }
    }

    /// The default job for one treatment and one instrument.
    pub fn instrumented(instrument: &str, treatment: &str, outcome: &str) -> Self {
        let instruments = vec![instrument.into()];
        Self::new(
            Design::Instrument { instruments },
            vec![treatment.into()],
            outcome,
        )
    }

    /// The outcome's name; empty for the `distribution` estimand, which has none.
    pub fn outcome(&self) -> &str {
        self.outcome.as_deref().unwrap_or_default()
    }

    /// The columns of `cluster`.
    pub fn clusters(&self) -> &[String] {
        match &self.cluster {
            Some(Cluster::Column(column)) => std::slice::from_ref(column),
            Some(Cluster::Crossed(columns)) => columns,
            None => &[],
        }
    }

    /// Empty unless the design is `instrument`.
    pub fn instruments(&self) -> &[String] {
        match &self.design {
            Design::Instrument { instruments } => instruments,
            _ => &[],
        }
    }

    /// Empty unless the design is `mediator`.
    pub fn mediators(&self) -> &[String] {
        match &self.design {
            Design::Mediator { mediators } => mediators,
            _ => &[],
        }
    }
}

/// Reads any JSON body, with an error that names the field at fault.
pub fn from_json<T: serde::de::DeserializeOwned>(json: &[u8]) -> Result<T> {
    let mut reader = serde_json::Deserializer::from_slice(json);
    let value = serde_path_to_error::deserialize(&mut reader).map_err(|error| {
        let path = error.path().to_string();
        let field = if path == "." || path == "?" {
            "request".into()
        } else {
            path
        };
        Error::field(field, error.into_inner().to_string())
    })?;
    reader
        .end()
        .map_err(|error| Error::field("request", error.to_string()))?;
    Ok(value)
}
