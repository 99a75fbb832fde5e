//! The effects of one fit, its notes, and the rungs of the ladder that it can answer.

use itertools::Itertools;

use super::arms::{Arms, indicator};
use super::curve::Curve;
use super::interval::Means;
use super::{Data, balance, robustness};
use crate::data::table::Values;
use crate::notes::{Assumption, Diagnostic, Findings, Neighbour, Overlap, Step, Warning};
use crate::spec::{
    Assignment, ConfounderShares, Effect, MissingOutcomes, Population, Range, Request, Response,
    Status,
};
use crate::{Error, Result, refuse};

const LINE: Response = Response::Polynomial { degree: 1 };

enum Model<'a> {
    Arms(Arms<'a>),
    Curve(Box<Curve<'a>>),
}

/// The two interventions that an effect compares. The slope of a two-valued treatment is their contrast.
fn compared(data: &Data, at: &Assignment) -> Result<(Assignment, Option<Assignment>)> {
    let request = data.study.request;
    if !request.estimand.is_slope() {
        return Ok((at.clone(), data.study.versus.clone()));
    }
    let name = &request.treatments[0];
    match &data.study.coded(name)?.levels[..] {
        [low, high] => Ok((
            [(name.clone(), high.clone())].into(),
            Some([(name.clone(), low.clone())].into()),
        )),
        _ => refuse!(
            "treatments",
            "column `{name}` is constant in the rows that the job can use"
        ),
    }
}

impl<'a> Model<'a> {
    fn curve(data: &'a Data, response: Response, population: Population) -> Result<Self> {
        Ok(Self::Curve(Box::new(Curve::fit(
            data, response, population,
        )?)))
    }

    fn means(&self, data: &Data, at: &Assignment, population: Population) -> Result<Means> {
        data.control.check()?;
        let arms = match self {
            Self::Curve(curve) => return curve.means(at, population),
            Self::Arms(arms) => arms,
        };
        let (at, versus) = compared(data, at)?;
        let mut means = arms.means(&at, versus.as_ref(), population)?;
        if let Some(from) = versus.filter(|_| data.study.request.estimand.is_slope())
            && let Some(versus) = means.versus.take()
            && let Some((high, low)) = at[0].number().zip(from[0].number())
        {
            means.at = means
                .at
                .against((high - low).recip(), (high - low).recip(), &versus);
        }
        Ok(means)
    }

    fn effects(
        &self,
        data: &Data,
        population: Population,
        confounder: Option<ConfounderShares>,
    ) -> Result<Vec<Effect>> {
        let effect = |at| Ok(data.effect(at, &self.means(data, at, population)?, confounder));
        data.study.at.iter().map(effect).collect()
    }
}

pub fn findings(data: &Data, has_arms: bool, mut findings: Findings) -> Result<Findings> {
    let (study, request) = (data.study, data.study.request);
    let (assume, population) = (&request.assume, request.estimand.population());
    let model = match has_arms {
        true => Model::Arms(Arms::new(data)?),
        false => Model::curve(data, assume.response, population)?,
    };
    let (mut overlap, mut last) = (Overlap::default(), None);
    for at in &study.at {
        // Each holds several numbers for every row.
        drop(last.take());
        let means = model.means(data, at, population)?;
        findings
            .effects
            .push(data.effect(at, &means, assume.confounder_r2));
        overlap.unsupported.push(means.unknown);
        last = Some((at, means));
    }
    let unknown = overlap.unsupported.iter().copied().fold(0.0, f64::max);
    let Some((at, means)) = last else {
        return Err(Error::internal("a study has no intervention"));
    };

    let is_contrast = study.versus.is_some() || request.estimand.is_slope();
    let is_plain =
        assume.missing_outcomes == MissingOutcomes::AtRandom && assume.max_odds_ratio.is_none();
    if request.sensitivity && is_contrast && is_plain {
        let plain = data.effect(at, &means, None);
        findings.robustness = robustness::of(data, means, &plain, &treatment(data, &model, at)?)?;
    } else {
        drop(means);
    }
    match &model {
        Model::Curve(curve) => findings.assumptions.push(curve.assumption()),
        Model::Arms(_) if request.covariates.is_empty() => {}
        Model::Arms(arms) => {
            let (at, versus) = compared(data, at)?;
            let other = versus.as_ref().unwrap_or(&study.at[0]);
            let weighted = arms.weighted(&at, Some(other), population)?;
            overlap.propensities = balance::propensities(data, &weighted[0].0);
            if *other != at {
                let pair = [0, 1].map(|arm| (&*weighted[arm].0, &weighted[arm].1));
                findings
                    .diagnostics
                    .push(Diagnostic::Balance(balance::of(data, pair)?));
            }
            overlap.arm = Some(at);
        }
    }
    findings.assumptions.insert(
        0,
        Assumption::Adjusted {
            is_learned: data.learners.versions() > 1,
        },
    );
    if unknown > 0.0 || assume.missing_outcomes == MissingOutcomes::Anything {
        findings
            .assumptions
            .push(Assumption::UnseenWithin(data.range));
    }
    if unknown > 0.0 {
        findings.warnings.push(Warning::NoOverlap {
            share: unknown,
            has_arms,
        });
    }
    if findings
        .effects
        .iter()
        .any(|effect| effect.status == Status::Rejected)
    {
        findings.warnings.push(Warning::RangeRefuted);
    }
    findings.diagnostics.push(Diagnostic::Overlap(overlap));
    if request.sensitivity {
        findings.ladder = ladder(data, &model, &findings, unknown)?;
    }
    Ok(findings)
}

/// The treatment of an effect as one number, for the benchmarks.
fn treatment(data: &Data, model: &Model, at: &Assignment) -> Result<Vec<f64>> {
    let study = data.study;
    if let Model::Arms(arms) = model {
        return Ok(indicator(&arms.arm(&compared(data, at)?.0)?.is_in));
    }
    let is_changed = |&(name, level): &(&String, _)| {
        study
            .versus
            .as_ref()
            .is_some_and(|versus| versus.get(name) != Some(level))
    };
    let (name, level) = at
        .iter()
        .find_or_first(is_changed)
        .ok_or_else(|| Error::internal("no treatment"))?;
    Ok(match &study.column(name)?.values {
        Values::Numbers(numbers) => numbers.clone(),
        Values::Labels { codes, labels } => codes
            .iter()
            .map(|&code| f64::from(labels[code as usize] == level.to_string()))
            .collect(),
    })
}

fn ladder(data: &Data, model: &Model, findings: &Findings, unknown: f64) -> Result<Vec<Neighbour>> {
    let request = data.study.request;
    let (assume, population) = (&request.assume, request.estimand.population());
    let mut ladder = Vec::new();
    let mut add = |step, effects: Result<Vec<Effect>>, change: &dyn Fn(&mut Request)| {
        let mut request = request.clone();
        change(&mut request);
        match effects {
            Ok(effects) => ladder.push(Neighbour {
                step,
                request,
                effects,
            }),
            Err(Error::Field { .. }) => {}
            Err(error) => return Err(error),
        }
        Ok(())
    };
    let strongest = findings
        .robustness
        .as_ref()
        .and_then(|robustness| robustness.benchmarks.first());
    if let (Some((_, &shares)), None) = (strongest, assume.confounder_r2) {
        let effects = model.effects(data, population, Some(shares));
        add(Step::StrongestCovariate, effects, &|request| {
            request.assume.confounder_r2 = Some(shares)
        })?;
    }
    let width = |range: Option<Range>| range.map_or(0.0, |range| range.ends().1 - range.ends().0);
    let is_mostly_bounds = |effect: &Effect| 2.0 * width(effect.bounds) > width(effect.interval);
    match model {
        _ if unknown == 0.0 || population != Population::All => {}
        Model::Arms(_) if request.versus.is_some() || request.estimand.is_slope() => {
            for (step, others) in [
                (Step::Treated, Population::Treated),
                (Step::Overlap, Population::Overlap),
            ] {
                if others != Population::Overlap || assume.max_odds_ratio.is_none() {
                    let effects = model.effects(data, others, assume.confounder_r2);
                    add(step, effects, &|request| {
                        request.estimand = request.estimand.among(others)
                    })?;
                }
            }
        }
        // This is a fit of its own, so it is made only when it would change the picture.
        Model::Curve(_)
            if assume.response == Response::default()
                && findings.effects.iter().any(is_mostly_bounds) =>
        {
            let effects = Model::curve(data, LINE, population)
                .and_then(|line| line.effects(data, population, assume.confounder_r2));
            add(Step::ExtendedLine, effects, &|request| {
                request.assume.response = LINE
            })?;
        }
        _ => {}
    }
    Ok(ladder)
}
