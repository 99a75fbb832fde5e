//! The effect on those whose treatment the instruments change: how far the instruments move the outcome, over how
//! far they move the treatment. Both are orthogonal scores, and the interval is Fieller's.

mod arms;
mod effects;
mod index;
mod leave_out;
mod scaled;
mod score;

use crate::control::Control;
use crate::data::sampling::Sampling;
use crate::data::study::Study;
use crate::data::table::{ColumnType, Summary};
use crate::methods::{Estimator, Feature, Fitted, honour_only};
use crate::notes::{Assumption, ComplierShare, Diagnostic, Findings, Warning};
use crate::program::WEAK;
use crate::regression::crossfit::Crossfit;
use crate::regression::fixed_effects::{MOST_CROSSED_LABELS, Span};
use crate::regression::frame::{MOST_INSTRUMENT_TERMS, enough_rows, term_count, validate_outcome};
use crate::spec::{Belief, Method, Population, Request, Status};
use crate::{Error, Result, refuse};
use arms::Arms;
use effects::Ratios;
use index::{Controls, Index};
use leave_out::LeaveOut;
use scaled::Scaled;
use score::Score;

const INSTRUMENTS: &str = "design.instruments";

/// The instruments, ready to say how far they move any variable.
trait Instrument {
    /// Each row's weight in a score.
    fn k(&self) -> &[f64];

    /// How many terms a score fits to the rows that it is taken over.
    fn parameters(&self) -> usize;

    fn score(&self, values: &[f64], control: &Control) -> Result<Score>;
}

pub struct Compliers;

impl Compliers {
    /// For a request with the instrument design.
    pub fn new(request: &Request, summary: &Summary) -> Result<Self> {
        if request.method != (Method::Auto {}) {
            refuse!(
                "method.type",
                "the compliers have a method of their own; leave `method` out"
            );
        }
        honour_only(request, "compliers", &[Belief::NoDefiers])?;
        validate_outcome(request, summary)?;
        let (1, Some(treatment)) = (
            request.treatments.len(),
            summary.column(&request.treatments[0]),
        ) else {
            refuse!(
                "treatments",
                "compliers are those of one treatment; ask about each alone"
            );
        };
        if treatment.distinct != Some(2) && treatment.kind == ColumnType::Categorical {
            refuse!(
                "treatments",
                "compliers move up or down, and the labels of `{}` have no order; code them as numbers",
                treatment.name
            );
        } else if treatment.distinct != Some(2) {
            check_many_valued(request)?;
        }
        if request.instruments().len() > MOST_INSTRUMENT_TERMS {
            refuse!(INSTRUMENTS, "the limit is {MOST_INSTRUMENT_TERMS} columns");
        }
        if request.clusters().len() > 1 && term_count(request.instruments(), summary) > 1 {
            refuse!(
                "cluster",
                "with several instruments each cluster is left out of its own first stage, which needs one column of clusters; name one, or use one instrument"
            );
        }
        Ok(Self)
    }
}

fn check_many_valued(request: &Request) -> Result<()> {
    if request.estimand.is_ratio() {
        refuse!(
            "estimand.scale",
            "a ratio among compliers needs a treatment with two values; ask for the `slope` of `log({})`",
            request.outcome()
        );
    } else if request.versus.is_none() && !request.estimand.is_slope() {
        refuse!(
            "versus",
            "with more than two values of the treatment, only the compliers' change is known; give `versus`, or ask for the `slope`"
        );
    }
    Ok(())
}

impl Estimator for Compliers {
    fn name(&self) -> &'static str {
        "compliers"
    }

    fn cost(&self, request: &Request, summary: &Summary) -> f64 {
        let instruments = request.instruments().len() as f64;
        let learning = 1e-5 * request.covariates.len() as f64;
        let labels = term_count(request.instruments(), summary).min(MOST_CROSSED_LABELS) as f64;
        summary.rows as f64 * (3e-7 + learning + 1e-9 * instruments * instruments)
            + 2e-11 * labels.powi(3)
    }

    fn tables_in_memory(&self, request: &Request, summary: &Summary) -> u64 {
        let is_jackknifed = term_count(request.instruments(), summary) > 1;
        let labels = |name: &String| {
            summary
                .column(name)
                .and_then(|column| column.distinct)
                .unwrap_or(summary.rows)
        };
        let of_effects: usize = request.fixed_effects.iter().map(labels).sum();
        let crossed =
            (of_effects + term_count(&request.covariates, summary)).min(MOST_CROSSED_LABELS);
        // Two inverses, and the factor of one.
        u64::from(is_jackknifed) * (3 * crossed * crossed * size_of::<f64>()) as u64
    }

    fn offers(&self, feature: Feature) -> bool {
        matches!(
            feature,
            Feature::Population(Population::Compliers) | Feature::Ratio | Feature::Slope
        )
    }

    fn absorbs_fixed_effects(&self) -> bool {
        true
    }

    fn takes_crossed_clusters(&self) -> bool {
        true
    }

    fn fit(&self, study: &Study, control: &Control) -> Result<Fitted> {
        let (request, sampling) = (study.request, Sampling::of(study));
        enough_rows(sampling.observations, 2 + request.covariates.len())?;
        let treatment = Scaled::of(study, &request.treatments[0], "treatments")?;
        let only = match request.instruments() {
            [only] => Some(Scaled::of(study, only, INSTRUMENTS)?)
                .filter(|only| only.is_two_valued || only.is_numeric()),
            _ => None,
        };
        let crossfit = Crossfit::new(study, &request.covariates, control)?;
        // `share` turns the treatment's score into the least share of the population that can have moved.
        let answer = |instrument: &dyn Instrument,
                      is_weighted: bool,
                      share: &dyn Fn(f64) -> f64| {
            let ratios = Ratios::new(study, &sampling, instrument, &treatment, control)?;
            let (share, f) = (share(ratios.uptake.value).min(1.0), ratios.strength());
            let is_exact =
                treatment.is_two_valued && only.as_ref().is_some_and(|only| only.is_two_valued);
            let compliers = ComplierShare {
                observations: (share * sampling.observations).round() as u64,
                is_least: !is_exact,
                share,
            };
            let mut findings = Findings {
                effects: ratios.effects(control)?,
                assumptions: vec![Assumption::Compliers {
                    compliers,
                    is_weighted,
                    is_per_unit: !treatment.is_two_valued,
                }],
                diagnostics: vec![Diagnostic::Compliers(compliers)],
                ..Findings::default()
            };
            let is_rejected = (findings.effects.iter()).any(|e| e.status == Status::Rejected);
            (findings.warnings).extend(is_rejected.then_some(Warning::CompliersRefuted));
            let f = if f.is_nan() { 0.0 } else { f };
            (findings.diagnostics).extend((f < 1e12).then_some(Diagnostic::FirstStageStrength(f)));
            (findings.warnings).extend((f < WEAK).then_some(Warning::WeakInstruments { f }));
            Ok::<_, Error>(findings)
        };

        if let Some(only) = only
            .as_ref()
            .filter(|only| only.is_two_valued && request.fixed_effects.is_empty())
        {
            let is_high = only.values.iter().map(|&value| value == 1.0).collect();
            let arms = Arms::new(is_high, &crossfit, &sampling.weights, control)?;
            let mut findings = answer(&arms, false, &f64::abs)?;
            // Less than one observation is rounding error.
            let share = Some(1.0 - arms.kept).filter(|share| share * sampling.observations >= 1.0);
            (findings.warnings)
                .extend(share.map(|share| Warning::InstrumentFixedByCovariates { share }));
            return Ok(Fitted::Done(findings));
        }

        let span = Span::of(study, &request.covariates, &sampling, control)?;
        let is_determined = |values: &[f64]| {
            Ok::<_, Error>(
                span.residual(values, control)?
                    .iter()
                    .all(|&left| left == 0.0),
            )
        };
        let determined = |field, what: &str| {
            let message = format!(
                "the covariates and fixed effects determine the {what}, which leaves no compliers; remove those that do"
            );
            Err(Error::field(field, message))
        };
        if is_determined(&treatment.values)? {
            return determined("treatments", "treatment");
        }
        let controls = Controls {
            span: &span,
            has_fixed_effects: !request.fixed_effects.is_empty(),
            crossfit: (!request.covariates.is_empty()).then_some(&crossfit),
            weights: &sampling.weights,
        };
        // Chances that differ by at most d have a standard deviation of at most d / 2 (Popoviciu).
        let findings = match &only {
            Some(only) if is_determined(&only.values)? => {
                return determined(INSTRUMENTS, "instrument");
            }
            Some(only) => {
                let index = Index::of_one(&only.values, controls, control)?;
                let unit = if only.is_two_valued {
                    index.variance()
                } else {
                    index.variance().sqrt() / 2.0
                };
                answer(&index, true, &|uptake| uptake.abs() / unit)?
            }
            None => {
                check_spans_clusters(study, &sampling)?;
                let columns = request.covariates.iter().chain(request.instruments());
                let all = Span::of(study, columns, &sampling, control)?;
                if all.rank() <= span.rank() {
                    return determined(INSTRUMENTS, "instruments");
                }
                let leave_out = LeaveOut::new([&span, &all], &sampling, control)?;
                let index = Index::of_several(leave_out, &treatment.values, controls, control)?;
                answer(&index, true, &|uptake| 2.0 * uptake.max(0.0).sqrt())?
            }
        };
        Ok(Fitted::Done(findings))
    }
}

fn check_spans_clusters(study: &Study, sampling: &Sampling) -> Result<()> {
    if let [only] = study.request.instruments()
        && let coded = study.coded(only)?
        && sampling.nests(&coded.codes, coded.levels.len())
    {
        refuse!(
            "cluster",
            "each label of `{only}` lies in one cluster, so its effect cannot be told from that cluster's own noise; use finer clusters, or one numeric instrument such as each judge's leniency in other cases"
        );
    }
    Ok(())
}
