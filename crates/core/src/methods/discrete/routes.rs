//! The ways to an effect that the graph opens and the size limits allow.

use super::bounds::{Layout, MOST_PROGRAM_CELLS};
use super::circuit::Wire;
use super::laws::Laws;
use crate::graph::query::Query;
use crate::spec::{Estimand, Request};
use crate::{Result, refuse};

pub struct Routes {
    /// The fitted factors, and the outcome's law among them.
    pub factors: Option<(Laws, Wire)>,
    /// A sharp one comes alone. Otherwise each is valid, and the tightest is taken.
    pub programs: Vec<Layout>,
    /// The factors give a point, wherever the data cover the contexts.
    pub is_point: bool,
}

impl Routes {
    pub fn new(request: &Request, query: &Query, sizes: &[usize]) -> Result<Self> {
        let graph = &query.graph;
        let hedge = graph.hedge(&query.treatment_set(), &query.outcome_set(), query.field)?;
        let is_point = hedge.is_none() && !matches!(request.estimand, Estimand::Benefit { .. });
        let mut programs = Layout::find(request, query, sizes)?;
        programs.retain(|layout| layout.fits(sizes));
        if let (Some(belief), true) = (request.assume.beliefs().next(), programs.is_empty()) {
            refuse!(
                belief.field(),
                "the program that imposes this would have more than {MOST_PROGRAM_CELLS} cells; merge levels, or remove the assumption"
            );
        }
        let is_sharp = programs.iter().any(|layout| layout.is_sharp);
        programs.retain(|layout| layout.is_sharp || !is_sharp);
        programs.truncate(if is_sharp { 1 } else { usize::MAX });
        let lay = || {
            let mut laws = Laws::new(query, sizes)?;
            let output = laws.add_outcomes(query, sizes)?;
            Ok((laws, output))
        };
        let factors = match (is_point || programs.is_empty(), is_sharp) {
            (true, _) => Some(lay()?),
            (false, true) => None,
            (false, false) => lay().ok(),
        };
        Ok(Self {
            factors,
            programs,
            is_point,
        })
    }

    pub fn has_sharp_program(&self) -> bool {
        self.programs.iter().any(|layout| layout.is_sharp)
    }

    /// Roughly, the steps for one effect on this many rows.
    pub fn steps(&self, sizes: &[usize], rows: usize) -> f64 {
        let factors = self.factors.iter().map(|(laws, _)| {
            (30 * laws.circuit.work() + 2 * rows * laws.circuit.inputs.len()) as f64
        });
        let programs = self.programs.iter().filter(|_| !self.is_point);
        factors.chain(programs.map(|p| p.steps(sizes, rows))).sum()
    }
}
