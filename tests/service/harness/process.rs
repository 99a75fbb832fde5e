//! A `serve` or `worker` process, which is killed when dropped.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Arc, Mutex};

use serde_json::Value;

use super::{Client, until};

pub struct Process {
    child: Child,
    log: Arc<Mutex<Vec<String>>>,
    pub client: Client,
}

impl std::ops::Deref for Process {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.client
    }
}

impl Process {
    pub fn command(database: &str, words: &str) -> Command {
        let other = std::env::var("CAUSAL_BOUNDS_TEST_BIN");
        let mut command = Command::new(
            other
                .as_deref()
                .unwrap_or(env!("CARGO_BIN_EXE_causal-bounds")),
        );
        command
            .args(words.split_whitespace())
            .env("CAUSAL_BOUNDS_DATABASE", database)
            .env("CAUSAL_BOUNDS_LISTEN", "127.0.0.1:0")
            .env("CAUSAL_BOUNDS_LOG", "warn,causal_bounds=debug");
        command
    }

    /// Returns once the process is listening.
    pub fn start(mut command: Command) -> Self {
        let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
        let lines = BufReader::new(child.stderr.take().unwrap()).lines();
        let log = Arc::new(Mutex::new(Vec::new()));
        let sink = log.clone();
        std::thread::spawn(move || {
            for line in lines.map_while(Result::ok) {
                sink.lock().unwrap().push(line);
            }
        });
        let mut process = Self {
            child,
            log,
            client: Client::new(""),
        };
        until("the process listens", || {
            assert_eq!(process.child.try_wait().unwrap(), None);
            !process.events("listening").is_empty()
        });
        process.client = Client::new(process.events("listening")[0]["url"].as_str().unwrap());
        process
    }

    pub fn log(&self) -> String {
        self.log.lock().unwrap().join("\n")
    }

    /// The lines of the log that have this message.
    pub fn events(&self, message: &str) -> Vec<Value> {
        let log = self.log.lock().unwrap();
        let lines = log.iter().filter(|line| line.contains(message));
        let events = lines.filter_map(|line| serde_json::from_str::<Value>(line).ok());
        events.filter(|event| event["message"] == message).collect()
    }

    /// Whether this process has begun one of the job's solve tasks.
    pub fn is_solving(&self, job: &str) -> bool {
        self.events("task started").iter().any(|event| {
            let step = event["span"]["step"].as_str().unwrap();
            event["span"]["job_id"] == job && step.starts_with("Solve")
        })
    }

    /// Whether one of the job's tasks has ended here in this way.
    pub fn has_ended(&self, job: &str, ending: &str) -> bool {
        let is_meant = |event: &Value| event["span"]["job_id"] == job && event["ending"] == ending;
        self.events("task ended").iter().any(is_meant)
    }

    /// An absolute path as this process sees it, through its own mounts.
    pub fn view_of(&self, path: &Path) -> PathBuf {
        format!("/proc/{}/root{}", self.child.id(), path.display()).into()
    }

    pub fn signal(&self, signal: i32) {
        // SAFETY: kill takes no pointers, and the id is that of our own child.
        assert_eq!(unsafe { libc::kill(self.child.id() as i32, signal) }, 0);
    }

    /// Sends SIGTERM and waits for the exit.
    pub fn terminate(&mut self) -> ExitStatus {
        self.signal(libc::SIGTERM);
        until("the process exits", || {
            self.child.try_wait().unwrap().is_some()
        });
        self.child.wait().unwrap()
    }

    /// A figure from `/proc/PID/status`, such as `VmRSS`, in bytes.
    pub fn memory(&self, name: &str) -> u64 {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.child.id())).unwrap();
        let line = status.lines().find(|line| line.starts_with(name)).unwrap();
        1024 * line
            .split_whitespace()
            .nth(1)
            .unwrap()
            .parse::<u64>()
            .unwrap()
    }

    /// CPU time so far, in hundredths of a second.
    pub fn cpu_ticks(&self) -> u64 {
        let stat = std::fs::read_to_string(format!("/proc/{}/stat", self.child.id())).unwrap();
        let user_and_system = stat.split(' ').skip(13).take(2);
        user_and_system
            .map(|ticks| ticks.parse::<u64>().unwrap())
            .sum()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
        if std::thread::panicking() {
            let log = self.log.lock().unwrap();
            let notable = log.iter().filter(|line| !line.contains("DEBUG"));
            let last: Vec<_> = notable.rev().take(15).collect();
            last.iter().rev().for_each(|line| eprintln!("{line}"));
        }
    }
}
