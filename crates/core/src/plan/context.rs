//! The parts of a report that do not depend on the method.

use indexmap::IndexMap;
use itertools::{Itertools, MinMaxResult};
use serde::{Deserialize, Serialize};

use super::reduce::implied_design;
use crate::Result;
use crate::control::Control;
use crate::data::study::{Attrition, Study, count_distinct};
use crate::data::table::Values;
use crate::methods::linear::{Linear, compare};
use crate::notes::{Assumption, Diagnostic, Findings, Setting, Warning};
use crate::spec::{Assignment, Bin, Level, MissingOutcomes, Report};

const BINS: usize = 30;

#[derive(Serialize, Deserialize)]
pub struct Context {
    rows_used: u64,
    rows_dropped: u64,
    #[serde(default)]
    attrition: Vec<Attrition>,
    singletons: u64,
    histograms: IndexMap<String, Vec<Bin>>,
    versus: Option<Assignment>,
    linear: Linear,
}

impl Context {
    pub fn of(study: &Study, control: &Control) -> Result<Self> {
        let weights = study.weights();
        let histograms = study
            .request
            .treatments
            .iter()
            .map(|name| Ok((name.clone(), histogram(study, name, &weights)?)));
        Ok(Self {
            rows_used: study.observations() as u64,
            rows_dropped: study.rows_dropped as u64,
            singletons: study.singletons as u64,
            histograms: histograms.collect::<Result<_>>()?,
            versus: study.versus.clone(),
            attrition: study.attrition.clone(),
            linear: match study.request.assume.missing_outcomes {
                MissingOutcomes::AtRandom => match implied_design(study.request) {
                    Some(design) => compare(&study.restated(&design), control)?,
                    None => compare(study, control)?,
                },
                _ => Linear::default(),
            },
        })
    }

    pub fn add_to(&self, findings: &mut Findings) {
        let versus_is_outside = self.versus.as_ref().is_some_and(|at| self.is_outside(at));
        for (index, effect) in findings.effects.iter_mut().enumerate() {
            effect.ols = self.linear.ols_effects.get(index).copied();
            effect.two_stage = self.linear.two_stage_effects.get(index).copied();
            effect.outside_data = versus_is_outside || self.is_outside(&effect.at);
        }
        if findings.effects.iter().any(|effect| effect.outside_data) {
            findings.warnings.push(Warning::OutsideData);
        }
        if let rows @ 1.. = self.singletons {
            (findings.assumptions).push(Assumption::SingletonsLeftOut { rows });
        }
        if !self.attrition.is_empty() {
            (findings.diagnostics).push(Diagnostic::MissingOutcomes(self.attrition.clone()));
        }
        if let rows @ 1.. = self.rows_dropped {
            findings
                .assumptions
                .push(Assumption::RowsMissingAtRandom { rows });
        }
        findings
            .settings
            .extend(self.versus.clone().map(Setting::Versus));
    }

    pub fn completed(self, report: Report) -> Report {
        Report {
            rows_used: self.rows_used,
            rows_dropped: self.rows_dropped + self.singletons,
            histograms: self.histograms,
            comparisons: self.linear.comparisons,
            ..report
        }
    }

    fn is_outside(&self, at: &Assignment) -> bool {
        at.iter().any(
            |(name, level)| match (level, self.histograms.get(name).map(Vec::as_slice)) {
                (Level::Number(value), Some(bins @ [first, ..])) => {
                    Some(*value) < first.from.number()
                        || Some(*value) > bins[bins.len() - 1].to.number()
                }
                _ => false,
            },
        )
    }
}

fn histogram(study: &Study, name: &str, weights: &[f64]) -> Result<Vec<Bin>> {
    if let Values::Numbers(numbers) = &study.column(name)?.values
        && count_distinct(numbers, BINS + 1) > BINS
        && let MinMaxResult::MinMax(&least, &greatest) = numbers.iter().minmax()
    {
        let width = (greatest - least) / BINS as f64;
        let edge = |index: usize| {
            Level::Number(if index == BINS {
                greatest
            } else {
                least + width * index as f64
            })
        };
        let mut bins: Vec<Bin> = (0..BINS)
            .map(|index| Bin {
                from: edge(index),
                to: edge(index + 1),
                share: 0.0,
            })
            .collect();
        for (number, share) in numbers.iter().zip(weights) {
            bins[(((number - least) / width) as usize).min(BINS - 1)].share += share;
        }
        return Ok(bins);
    }
    let coded = study.coded(name)?;
    let mut bins: Vec<Bin> = coded
        .levels
        .into_iter()
        .map(|level| Bin {
            from: level.clone(),
            to: level,
            share: 0.0,
        })
        .collect();
    for (&code, share) in coded.codes.iter().zip(weights) {
        bins[code as usize].share += share;
    }
    Ok(bins)
}
