//! The `neural` method.

use crate::control::Control;
use crate::engine::{Engine, Stage};
use crate::spec::Request;
use crate::study::Study;
use crate::table::Summary;
use crate::{Error, Result, refuse};

pub struct Neural;

impl Engine for Neural {
    fn name(&self) -> &'static str {
        "neural"
    }

    fn validate(&self, _request: &Request, _summary: &Summary) -> Result<()> {
        refuse!("method.type", "the neural method is not available yet")
    }

    fn cost(&self, _request: &Request, _summary: &Summary) -> f64 {
        0.0
    }

    fn prepare(&self, _study: &Study, _control: &Control) -> Result<Stage> {
        Err(Error::internal("not written yet"))
    }
}
