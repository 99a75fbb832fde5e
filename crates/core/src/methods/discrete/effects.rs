//! Each effect from the best of its routes.

use itertools::Itertools;

use super::bounds::{Halt, Layout, Program};
use super::limit::Candidates;
use super::plug_in::PlugIn;
use super::routes::Routes;
use super::sample::{Sample, State};
use super::target::Target;
use super::{notes, test_level};
use crate::Result;
use crate::control::Control;
use crate::data::study::Study;
use crate::graph::query::Query;
use crate::notes::Findings;
use crate::spec::{Effect, Range, Status};
use crate::threads;

/// One effect on its way.
struct Case<'a> {
    /// `at`, then any `versus`.
    states: Vec<&'a State>,
    limits: Candidates,
    /// Nothing can improve on `limits`.
    is_settled: bool,
    status: Status,
}

/// Fills in the effects and what is to be said of them. `refuted` tells of an earlier test.
pub fn estimate(
    study: &Study,
    query: &Query,
    sample: &Sample,
    refuted: bool,
    findings: &mut Findings,
    control: &Control,
) -> Result<()> {
    let request = study.request;
    let routes = Routes::new(request, query, &sample.sizes)?;
    let target = Target::new(request, &sample.levels[query.outcomes[0]])?;
    let state = |at, field: &str| sample.state(&query.treatments, at, field);
    let places = study.at.iter().enumerate();
    let states: Vec<State> = places
        .map(|(i, at)| state(at, &format!("at[{i}]")))
        .try_collect()?;
    let versus = study
        .versus
        .as_ref()
        .map(|at| state(at, "versus"))
        .transpose()?;
    let acting = query.acting_treatments();
    let acts_alike = |a: &State, b: &State| acting.ones().all(|node| a[node] == b[node]);
    let start = |at| {
        let is_zero = versus.as_ref().is_some_and(|versus| acts_alike(at, versus));
        Case {
            states: [at].into_iter().chain(&versus).collect(),
            limits: if is_zero {
                Candidates::zero()
            } else {
                Candidates::default()
            },
            is_settled: is_zero,
            status: if refuted {
                Status::Rejected
            } else {
                Status::Bounded
            },
        }
    };
    let mut cases = states.iter().map(start).collect_vec();
    if !refuted {
        let job = Job {
            study,
            query,
            sample,
            routes: &routes,
            target: &target,
            control,
        };
        job.plug_in(&mut cases, findings)?;
        job.programs(&mut cases, findings)?;
    }
    let in_units = |(lower, upper)| Some(Range::new(target.effect(lower), target.effect(upper)));
    for (at, case) in study.at.iter().zip(cases) {
        let mut effect = Effect::new(at.clone(), case.status);
        if case.status == Status::Bounded {
            let (limits, range) = (case.limits, target.range());
            effect.bounds = in_units(limits.bounds(range));
            effect.interval = in_units(limits.interval(range, request.confidence));
            effect.sharp = Some(case.is_settled || routes.has_sharp_program());
        }
        findings.effects.push(effect);
    }
    notes::effects(request, &routes, &target, findings);
    Ok(())
}

struct Job<'a> {
    study: &'a Study<'a>,
    query: &'a Query,
    sample: &'a Sample,
    routes: &'a Routes,
    target: &'a Target,
    control: &'a Control,
}

impl Job<'_> {
    fn plug_in(&self, cases: &mut [Case], findings: &mut Findings) -> Result<()> {
        let Some((laws, output)) = &self.routes.factors else {
            return Ok(());
        };
        let counts = laws.counts(self.sample, &self.sample.masses);
        let mut plug_in = PlugIn::new(laws, *output, self.sample, &counts, &self.query.treatments);
        // A sharp program also makes the estimate obey the assumptions.
        let defers = self.routes.has_sharp_program() && !self.study.request.assume.is_empty();
        let mut most_unknown: f64 = 0.0;
        for case in cases.iter_mut().filter(|case| !case.is_settled) {
            self.control.check()?;
            let unknown = case.states.iter().map(|state| plug_in.unknown(state));
            let unknown = unknown.fold(0.0, f64::max);
            most_unknown = most_unknown.max(unknown);
            case.is_settled = self.routes.is_point && unknown == 0.0 && !defers;
            if case.is_settled || !self.routes.has_sharp_program() {
                case.limits = plug_in.limits(self.target, &case.states);
            }
        }
        if laws.is_identified {
            notes::gaps(
                &self.query.graph,
                laws,
                self.sample,
                &counts,
                most_unknown,
                findings,
            );
        }
        Ok(())
    }

    fn program<'a>(&'a self, layout: &'a Layout) -> Program<'a> {
        Program::new(layout, self.sample, self.study.request.seed, self.control)
    }

    fn programs(&self, cases: &mut [Case], findings: &mut Findings) -> Result<()> {
        let request = self.study.request;
        let is_needed = !request.assume.is_empty()
            || !self.routes.is_point
            || cases.iter().any(|case| !case.is_settled);
        let (layouts, count) = (&self.routes.programs, cases.len());
        for (index, layout) in layouts.iter().enumerate().filter(|_| is_needed) {
            let mut program = self.program(layout);
            let misfit = finished(program.fit(test_level(request) / layouts.len() as f64))?;
            if let Some(misfit) = &misfit {
                notes::program(&self.query.graph, layout, misfit, findings);
            }
            if misfit.is_none_or(|misfit| misfit.is_beyond_noise) {
                let status = misfit.map_or(Status::Unconverged, |_| Status::Rejected);
                cases.iter_mut().for_each(|case| case.status = status);
                break;
            }
            let pooled = layout.pooled();
            let pooled = pooled.as_ref().map(|layout| self.program(layout));
            let mut open = cases
                .iter_mut()
                .filter(|case| !case.is_settled)
                .collect_vec();
            let found = threads::each(open.len(), |case| {
                (self.control)
                    .advance((index * count + case) as f64 / (layouts.len() * count) as f64)?;
                let limits =
                    |program: &Program| finished(program.limits(self.target, &open[case].states));
                Ok((pooled.as_ref().map(limits).transpose()?, limits(&program)?))
            })?;
            for (case, (backstop, limits)) in open.iter_mut().zip(found) {
                if let Some(backstop) = backstop {
                    case.limits.backstop = backstop;
                }
                match limits {
                    Some([below, above]) => {
                        case.limits.below.push(below);
                        case.limits.above.push(above);
                    }
                    None => case.status = Status::Unconverged,
                }
            }
        }
        Ok(())
    }
}

/// A solver that gives up is a status, not an error.
fn finished<T>(outcome: Result<T, Halt>) -> Result<Option<T>> {
    match outcome {
        Ok(value) => Ok(Some(value)),
        Err(Halt::Stalled) => Ok(None),
        Err(Halt::Failed(error)) => Err(error),
    }
}
