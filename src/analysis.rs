//! From a request to a report, with every method that this build has.

use std::ops::Deref;

use causal_bounds_core::plan::{self, Libtorch};
pub use causal_bounds_core::plan::{Answer, Stage};

use crate::control::{Control, Device};
use crate::spec::{Report, Request};
use crate::table::{Summary, Table};
use crate::{Result, refuse};

#[cfg(feature = "libtorch")]
const LIBTORCH: Option<&Libtorch> = Some(&causal_bounds_search::LIBTORCH);
#[cfg(not(feature = "libtorch"))]
const LIBTORCH: Option<&Libtorch> = None;

/// A request that has passed every check that needs no rows. Its methods are those of [`plan::Plan`].
pub struct Plan(plan::Plan);

impl Plan {
    /// Checks a request against a dataset's summary, and picks its method.
    pub fn new(request: &Request, summary: &Summary) -> Result<Self> {
        plan::Plan::new(request, summary, LIBTORCH).map(Self)
    }
}

impl Deref for Plan {
    type Target = plan::Plan;

    fn deref(&self) -> &plan::Plan {
        &self.0
    }
}

/// Fails when this machine or build cannot use `device`.
pub fn check_device(device: Device) -> Result<()> {
    match (LIBTORCH, device) {
        (Some(libtorch), _) => (libtorch.check_device)(device),
        (None, Device::Cpu) => Ok(()),
        (None, Device::Cuda) => {
            refuse!("--device", "this build has no libtorch, so it uses no GPU")
        }
    }
}

/// Runs a whole job in this process, on a table whose summary is known.
pub fn run(
    request: &Request,
    table: &Table,
    summary: &Summary,
    control: &Control,
) -> Result<Report> {
    Ok(Plan::new(request, summary)?.run(table, control)?.report)
}

/// Answers a request about a table in memory.
pub fn bounds(request: &Request, table: &Table) -> Result<Answer> {
    Plan::new(request, &Summary::of(table))?.run(table, &Control::default())
}
