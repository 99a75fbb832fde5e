//! The `run` command.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::thread;
use std::time::Duration;

use anyhow::{Context, ensure};
use clap::builder::BoolishValueParser;
use indicatif::{ProgressBar, ProgressStyle};

use crate::control::{Control, Device};
use crate::report::{Chart, PlotOptions, Theme};
use crate::spec::{Request, from_json};
use crate::table::{self, Limits, ReadOptions};
use crate::{analysis, report};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A job as JSON, as for POST /v1/jobs. It needs no `dataset`.
    job: PathBuf,
    /// The data: CSV, TSV, JSON, Parquet, Excel or Stata.
    data: PathBuf,
    /// Print the result object in place of the table.
    #[arg(long, env = "CAUSAL_BOUNDS_JSON", value_parser = BoolishValueParser::new())]
    json: bool,
    /// Also write the effects to this CSV file.
    #[arg(long, env = "CAUSAL_BOUNDS_CSV", value_name = "FILE")]
    csv: Option<PathBuf>,
    /// Also draw the effects in this SVG file.
    #[arg(long, env = "CAUSAL_BOUNDS_PLOT", value_name = "FILE")]
    plot: Option<PathBuf>,
    /// Also draw the sensitivity curves in this SVG file.
    #[arg(long, env = "CAUSAL_BOUNDS_SENSITIVITY_PLOT", value_name = "FILE")]
    sensitivity_plot: Option<PathBuf>,
    /// Also draw the ladder in this SVG file.
    #[arg(long, env = "CAUSAL_BOUNDS_LADDER_PLOT", value_name = "FILE")]
    ladder_plot: Option<PathBuf>,
    /// Also draw the contours of a hidden cause's bias in this SVG file.
    #[arg(long, env = "CAUSAL_BOUNDS_CONTOUR_PLOT", value_name = "FILE")]
    contour_plot: Option<PathBuf>,
    /// Also draw the arms' overlap and balance in this SVG file.
    #[arg(long, env = "CAUSAL_BOUNDS_OVERLAP_PLOT", value_name = "FILE")]
    overlap_plot: Option<PathBuf>,
    /// The colours of the plots: `auto` follows the viewer, `light` is for paper, or `dark`.
    #[arg(long, env = "CAUSAL_BOUNDS_THEME", default_value = "auto", value_parser = theme)]
    theme: Theme,
    /// Where the neural and generative searches run: `cpu` or `cuda`.
    #[arg(long, env = "CAUSAL_BOUNDS_DEVICE", default_value = "cpu")]
    device: Device,
    #[command(flatten, next_help_heading = "Reading the data")]
    reading: ReadOptions,
}

fn theme(name: &str) -> serde_json::Result<Theme> {
    serde_json::from_value(name.into())
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let named = |path: &Path| path.display().to_string();
    let job = fs::read(&args.job).with_context(|| named(&args.job))?;
    let job = job.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&job);
    let request: Request = from_json(job).with_context(|| named(&args.job))?;
    check_outputs(&args)?;
    analysis::check_device(args.device)?;
    let file = open(&args.data).with_context(|| named(&args.data))?;
    let (table, summary) =
        table::read(file, &args.reading, &Limits::default()).with_context(|| named(&args.data))?;
    summary.notes.iter().for_each(|note| eprintln!("{note}"));

    let control = Control::on(args.device);
    let result = with_progress(&control, || {
        analysis::run(&request, &table, &summary, &control)
    })?;
    let text = if args.json {
        serde_json::to_string_pretty(&result)? + "\n"
    } else {
        report::to_text(&request, &result)
    };
    unless_pipe_closed(io::stdout().write_all(text.as_bytes()))?;

    if let Some(path) = &args.csv {
        fs::write(path, report::to_csv(&result)).with_context(|| named(path))?;
    }
    for (path, chart) in [
        (&args.plot, Chart::Effects),
        (&args.sensitivity_plot, Chart::Sensitivity),
        (&args.ladder_plot, Chart::Ladder),
        (&args.contour_plot, Chart::Contour),
        (&args.overlap_plot, Chart::Overlap),
    ] {
        if let Some(path) = path {
            let svg = report::plot(
                &request,
                &result,
                &PlotOptions {
                    chart,
                    theme: args.theme,
                    ..PlotOptions::default()
                },
            );
            fs::write(path, svg.with_context(|| named(path))?).with_context(|| named(path))?;
        }
    }
    Ok(())
}

/// Finds a mistyped output before the work is done, and never writes over an input.
fn check_outputs(args: &Args) -> anyhow::Result<()> {
    let inputs = [&args.job, &args.data].map(|path| path.canonicalize().ok());
    for path in [
        &args.csv,
        &args.plot,
        &args.sensitivity_plot,
        &args.ladder_plot,
        &args.contour_plot,
        &args.overlap_plot,
    ]
    .into_iter()
    .flatten()
    {
        let folder = path
            .parent()
            .filter(|folder| !folder.as_os_str().is_empty());
        ensure!(
            folder.is_none_or(Path::is_dir),
            "{}: its folder does not exist",
            path.display()
        );
        let is_input = path
            .canonicalize()
            .is_ok_and(|path| inputs.contains(&Some(path)));
        ensure!(
            !is_input,
            "{} is an input; choose another name",
            path.display()
        );
    }
    Ok(())
}

/// A pipe is copied to a temporary file, since readers need to seek.
fn open(path: &Path) -> io::Result<File> {
    let mut file = File::open(path)?;
    if file.metadata()?.is_file() {
        return Ok(file);
    }
    let mut copy = tempfile::tempfile()?;
    io::copy(&mut file, &mut copy)?;
    Ok(copy)
}

/// Shows a bar on a terminal while `work` runs. Nothing is written until the work ends and the bar
/// leaves the cursor alone, so Ctrl-C needs no handler.
fn with_progress<T>(control: &Control, work: impl FnOnce() -> T) -> T {
    const STEPS: f64 = 1000.0;
    let (running, ended) = channel::<()>();
    thread::scope(|scope| {
        scope.spawn(move || {
            let style = ProgressStyle::with_template("{bar:40} {percent:>3}%  {elapsed}");
            let bar =
                ProgressBar::new(STEPS as u64).with_style(style.expect("the template is valid"));
            while ended.recv_timeout(Duration::from_millis(150)) == Err(RecvTimeoutError::Timeout) {
                bar.set_position((control.progress() * STEPS) as u64);
            }
            bar.finish_and_clear();
        });
        let _running = running;
        work()
    })
}

/// A reader such as `head` may stop early, which is no error.
pub(super) fn unless_pipe_closed(written: io::Result<()>) -> anyhow::Result<()> {
    match written {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}
