//! When a program is known to have no finite optimum.

use itertools::Itertools;

use causal_bounds_core::regression::frame::{DesignKind, Frame};
use causal_bounds_core::spec::{Estimand, NeuralSettings, Request, Response};

/// Why nothing limits the effect.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unbounded {
    /// The causes are a function of the hidden type, so the data never show a type at other causes.
    NoInstrument,
    FewInstruments,
    NoAudit,
    AdaptiveBasis,
}

impl Unbounded {
    pub fn of(
        request: &Request,
        settings: &NeuralSettings,
        frame: &Frame,
        features: usize,
    ) -> Option<Self> {
        let assume = &request.assume;
        let is_limited = assume.max_confounding.is_some()
            || assume.outcome_range.is_some()
            || assume.max_slope.len() == frame.causes.len();
        // Those assumptions speak of mean responses, and leave the spread within a type free.
        if is_limited && request.estimand != (Estimand::EffectVariance {}) {
            return None;
        }
        if frame.design != DesignKind::Instrument {
            Some(Self::NoInstrument)
        } else if !instruments_tell(frame, features) {
            Some(Self::FewInstruments)
        } else if !settings.audit && !settings.spans(frame.rows()) {
            Some(Self::NoAudit)
        } else {
            matches!(assume.response, Response::Adaptive { .. }).then_some(Self::AdaptiveBasis)
        }
    }

    pub fn reason(self) -> &'static str {
        match self {
            Self::NoInstrument => "Without an instrument, the data fit any effect at all",
            Self::FewInstruments => {
                "The instruments are too few, or take too few values, to tell these responses apart"
            }
            Self::NoAudit => "Without the audit, a model is free between the support points",
            Self::AdaptiveBasis => "Adaptive units can bend ever more sharply at the intervention",
        }
    }
}

/// Whether there is an instrument for each cause, and a value of them for each basis function.
pub fn instruments_tell(frame: &Frame, features: usize) -> bool {
    let pattern = |row| {
        frame
            .instruments
            .values
            .column(row)
            .into_iter()
            .map(f64::to_bits)
            .collect_vec()
    };
    frame.instruments.len() >= frame.causes.len()
        && (0..frame.rows())
            .map(pattern)
            .unique()
            .nth(features - 1)
            .is_some()
}
