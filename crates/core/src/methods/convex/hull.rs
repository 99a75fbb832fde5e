//! The answers of several programs of which at least one is right.

use crate::Result;
use crate::control::Control;
use crate::program::{Answer, Answers, Budgets, Functional, Hints, Program};
use crate::regression::correction::for_drift;
use crate::spec::Status;
use crate::threads;

/// Interventions are solved in runs of this many, each starting from its neighbour's rows.
const RUN: usize = 10;

/// One program under the stated budgets.
pub struct Solved<'a> {
    pub answers: Answers<'a>,
    pub targets: Vec<Functional>,
    pub found: Vec<Answer>,
}

impl<'a> Solved<'a> {
    pub fn of(
        program: &'a Program,
        targets: &[Vec<f64>],
        budgets: &Budgets,
        confidence: f64,
        control: &'a Control,
    ) -> Result<Self> {
        let targets: Vec<Functional> = targets
            .iter()
            .map(|weights| program.functional(weights))
            .collect();
        let mut answers = Answers::new(
            program,
            budgets.clone(),
            confidence,
            Hints::default(),
            control,
        )?;
        // Closed forms take microseconds, and are not worth handing to other threads.
        let runs: Vec<_> = targets
            .chunks(if answers.is_conic() {
                RUN
            } else {
                targets.len()
            })
            .collect();
        let runs = threads::each(runs.len(), |run| {
            let mut answers = answers.clone();
            let found: Result<Vec<Answer>> = runs[run]
                .iter()
                .map(|target| answers.answer(target))
                .collect();
            Ok((found?, answers.worst_gap))
        })?;
        answers.worst_gap = runs.iter().map(|(_, gap)| *gap).fold(0.0, f64::max);
        let found = runs.into_iter().flat_map(|(found, _)| found).collect();
        Ok(Self {
            answers,
            targets,
            found,
        })
    }
}

/// What to add to each end of an interval for the learners' bias, from the same answer with less to learn from.
pub fn drift(answer: &Answer, quarters: impl Iterator<Item = Answer>) -> (f64, f64) {
    let (lower, upper) = answer.bounds.unwrap_or((f64::NAN, f64::NAN));
    let (lowers, uppers): (Vec<f64>, Vec<f64>) =
        quarters.filter_map(|quarter| quarter.bounds).unzip();
    let stretch = |end, quarters: &[f64]| {
        Some(for_drift(end, quarters))
            .filter(|size| size.is_finite())
            .unwrap_or(0.0)
    };
    (
        stretch(lower, &lowers).min(0.0),
        stretch(upper, &uppers).max(0.0),
    )
}

pub fn stretched(answer: Answer, (down, up): (f64, f64)) -> Answer {
    Answer {
        interval: answer
            .interval
            .map(|(lower, upper)| (lower + down, upper + up)),
        ..answer
    }
}

/// The least range that holds them all. A rejected model is left out, and one that was not solved leaves no answer.
pub fn hull(answers: impl IntoIterator<Item = Answer>) -> Answer {
    let span = |a: Option<(f64, f64)>, b: Option<(f64, f64)>| {
        a.zip(b).map(|(a, b)| (a.0.min(b.0), a.1.max(b.1)))
    };
    let join = |a: Answer, b: Answer| match (a.status, b.status) {
        (Status::Rejected, _) | (_, Status::Unconverged) => b,
        (_, Status::Rejected) | (Status::Unconverged, _) => a,
        (first, second) => Answer {
            status: if first == Status::Unbounded {
                first
            } else {
                second
            },
            bounds: span(a.bounds, b.bounds),
            interval: span(a.interval, b.interval),
        },
    };
    answers.into_iter().reduce(join).expect("there is a model")
}
