//! What every method provides, so that one runner and one queue serve them all.

use serde::{Deserialize, Serialize};

use crate::control::Control;
use crate::spec::{Report, Request};
use crate::study::Study;
use crate::table::Summary;
use crate::{Error, Result, refuse};

/// How a job stands after its `prepare` task.
#[derive(Debug)]
pub enum Stage {
    /// `model` is kept with the job, to answer later queries.
    Done {
        report: Box<Report>,
        model: Option<Vec<u8>>,
    },
    /// `tasks` solves remain, each needing only the request and `model`.
    Split { model: Vec<u8>, tasks: usize },
}

impl Stage {
    pub fn done(report: Report) -> Self {
        Self::Done {
            report: Box::new(report),
            model: None,
        }
    }
}

/// What a search stores between its tasks: its program, and the report so far.
#[derive(Serialize, Deserialize)]
pub struct Drafted<P> {
    pub program: P,
    /// As JSON, because postcard cannot read a report back.
    draft_json: String,
}

impl<P: Serialize> Drafted<P> {
    pub fn split(program: P, draft: &Report, tasks: usize) -> Result<Stage> {
        let draft_json = serde_json::to_string(draft).map_err(Error::internal)?;
        Ok(Stage::Split {
            model: pack(&Self {
                program,
                draft_json,
            })?,
            tasks,
        })
    }

    pub fn draft(&self) -> Result<Report> {
        serde_json::from_str(&self.draft_json).map_err(Error::internal)
    }
}

/// A method. Its reports need only effects, sensitivity, assumptions, diagnostics, warnings and
/// settings: `analysis` adds what all methods share.
pub trait Engine: Sync {
    fn name(&self) -> &'static str;

    /// Refuses what this method cannot honour. Names, roles and ranges are already checked.
    fn validate(&self, request: &Request, summary: &Summary) -> Result<()>;

    /// A rough figure for the job's CPU seconds.
    fn cost(&self, request: &Request, summary: &Summary) -> f64;

    fn prepare(&self, study: &Study, control: &Control) -> Result<Stage>;

    fn solve(
        &self,
        _request: &Request,
        _model: &[u8],
        _task: usize,
        _control: &Control,
    ) -> Result<Vec<u8>> {
        Err(Error::internal("this method has no solve tasks"))
    }

    /// Joins the outputs of the solve tasks, which come in task order.
    fn assemble(&self, _request: &Request, _model: &[u8], _parts: &[Vec<u8>]) -> Result<Report> {
        Err(Error::internal("this method has no solve tasks"))
    }
}

/// Refuses any stated assumption that is not among those that the method honours.
pub fn honour_only(request: &Request, method: &str, honoured: &[&str]) -> Result<()> {
    match request
        .assume
        .stated()
        .find(|name| !honoured.contains(&name.as_str()))
    {
        Some(name) => refuse!(
            format!("assume.{name}"),
            "the {method} method cannot honour this here; remove it or choose another method"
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
