//! A job on a thread of its own, so that Python's thread stays free to show progress and take Ctrl-C.

use std::fs::File;
use std::path::PathBuf;
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::sync::{LazyLock, Mutex};
use std::time::Duration;
use std::{process, thread};

use causal_bounds_core::control::Control;
use causal_bounds_core::methods::pack;
use causal_bounds_core::plan::Plan;
use causal_bounds_core::spec::Request;
use causal_bounds_core::{Error, Result, threads};
use causal_bounds_formats::{Limits, ReadOptions, Summary, Table};
use pyo3::prelude::*;
use serde_json::Value;

use crate::frame::Frame;
use crate::keywords::parse;
use crate::{detached, to_json};

/// The process in which the pools' threads were started.
static OWNER_OF_THREADS: LazyLock<u32> = LazyLock::new(process::id);

#[derive(FromPyObject)]
enum Source {
    Frame(Frame),
    File(PathBuf),
}

/// The report as JSON, the notes on reading the data, and any learned distribution.
type Outcome = (String, Vec<String>, Option<Vec<u8>>);

#[pyclass(frozen)]
pub struct Job {
    control: Control,
    outcome: Mutex<Receiver<Result<Outcome>>>,
}

#[pymethods]
impl Job {
    /// Starts at once.
    #[new]
    fn new(data: Source, request: String, read_options: String) -> PyResult<Self> {
        let (sender, receiver) = channel();
        let control = Control::default();
        let shared = control.clone();
        let work = move || run(&data, &request, &read_options, &shared);
        thread::Builder::new().spawn(move || sender.send(with_threads(work)).is_ok())?;
        Ok(Self {
            control,
            outcome: Mutex::new(receiver),
        })
    }

    /// The outcome, or `None` if the job is still running after a tenth of a second.
    fn wait(&self, py: Python) -> PyResult<Option<Outcome>> {
        detached(py, || {
            let receiver = self.outcome.lock().map_err(Error::internal)?;
            match receiver.recv_timeout(Duration::from_millis(100)) {
                Ok(outcome) => outcome.map(Some),
                Err(RecvTimeoutError::Timeout) => Ok(None),
                Err(RecvTimeoutError::Disconnected) => Err(Error::internal("the job panicked")),
            }
        })
    }

    fn progress(&self) -> f64 {
        self.control.progress()
    }

    fn stop(&self) {
        self.control.stop();
    }
}

/// A fork, as `multiprocessing` makes, copies the pools without their threads, so it gets its own.
fn with_threads<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    if *OWNER_OF_THREADS == process::id() {
        return work();
    }
    let pool = rayon::ThreadPoolBuilder::new().build();
    pool.map_err(Error::internal)?.install(|| {
        threads::forget_helpers();
        work()
    })
}

fn run(data: &Source, json: &str, options: &str, control: &Control) -> Result<Outcome> {
    let request: Request = parse(json)?;
    let words = texts(&parse(json)?) + &texts(&parse(options)?);
    let options: ReadOptions = parse(options)?;
    let planned = |(table, summary): (Table, Summary)| {
        Ok((Plan::new(&request, &summary, None)?, table, summary.notes))
    };
    let (plan, table, notes) = match data {
        // A wide frame costs only the columns that the call names. A refusal is worded for all of them.
        Source::Frame(frame) => (frame.read(|name| mentions(&words, name), &options))
            .and_then(planned)
            .or_else(|_| frame.read(|_| true, &options).and_then(planned))?,
        Source::File(path) => {
            let file = File::open(path).map_err(|cause| Error::field("data", cause.to_string()))?;
            causal_bounds_formats::read(file, &options, &Limits::default()).and_then(planned)?
        }
    };
    control.check()?;
    let answer = plan.run(&table, control)?;
    let model = answer.distribution.as_ref().map(pack).transpose()?;
    Ok((to_json(&answer.report)?, notes, model))
}

/// Every key and string in `value`, in lower case, each on its own line.
fn texts(value: &Value) -> String {
    let line = |text: &String| text.to_lowercase() + "\n";
    match value {
        Value::String(text) => line(text),
        Value::Array(items) => items.iter().map(texts).collect(),
        Value::Object(fields) => (fields.iter())
            .map(|(key, value)| line(key) + &texts(value))
            .collect(),
        _ => String::new(),
    }
}

/// Whether a column's name stands in `words`, other than as part of a longer word.
fn mentions(words: &str, column: &str) -> bool {
    let name = column.trim().to_lowercase();
    let stands_alone = |(start, _)| {
        !words[..start].ends_with(char::is_alphanumeric)
            && !words[start + name.len()..].starts_with(char::is_alphanumeric)
    };
    !name.is_empty() && words.match_indices(&name).any(stands_alone)
}
