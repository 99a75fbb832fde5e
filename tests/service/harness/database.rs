//! An empty database for one test.

use std::path::{Path, PathBuf};
use std::process::Output;

use sqlx::{AnyConnection, AssertSqlSafe, Connection, Row};
use tempfile::TempDir;
use tokio::runtime::Runtime;

use super::Process;

pub struct Database {
    pub url: String,
    /// The URL of the Postgres server, and this database's name there.
    postgres: Option<(String, String)>,
    folder: TempDir,
}

/// A connection of the test's own.
pub struct Session {
    connection: AnyConnection,
    runtime: Runtime,
}

impl Session {
    fn open(url: &str) -> Self {
        sqlx::any::install_default_drivers();
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()
            .unwrap();
        Self {
            connection: runtime.block_on(AnyConnection::connect(url)).unwrap(),
            runtime,
        }
    }

    /// Runs statements, and returns the first number that they select.
    pub fn run(&mut self, sql: &str) -> Option<i64> {
        let query = sqlx::raw_sql(AssertSqlSafe(sql)).fetch_all(&mut self.connection);
        let rows = self.runtime.block_on(query).unwrap();
        rows.first().and_then(|row| row.try_get(0).ok())
    }
}

impl Database {
    pub fn new() -> Self {
        Self::with_options("")
    }

    /// `options` are those of Postgres's `CREATE DATABASE`.
    pub fn with_options(options: &str) -> Self {
        let mut database = Self::sqlite();
        if let Ok(server) = std::env::var("CAUSAL_BOUNDS_TEST_POSTGRES") {
            let name = format!("test_{:x}", rand::random::<u64>());
            Session::open(&server).run(&format!("CREATE DATABASE {name} {options}"));
            database.url = format!("{}/{name}", server.rsplit_once('/').unwrap().0);
            database.postgres = Some((server, name));
        }
        database
    }

    pub fn sqlite() -> Self {
        let folder = TempDir::new().unwrap();
        Self {
            url: format!("sqlite://{}/test.db", folder.path().display()),
            postgres: None,
            folder,
        }
    }

    pub fn is_postgres(&self) -> bool {
        self.postgres.is_some()
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub fn file(&self) -> PathBuf {
        self.folder().join("test.db")
    }

    pub fn session(&self) -> Session {
        Session::open(&self.url)
    }

    pub fn count(&self, rows: &str) -> i64 {
        let query = format!("SELECT COUNT(*) FROM {rows}");
        self.session().run(&query).unwrap()
    }

    /// Starts `serve` on a free port.
    pub fn serve(&self, flags: &str) -> Process {
        Process::start(Process::command(&self.url, &format!("serve {flags}")))
    }

    pub fn worker(&self, flags: &str) -> Process {
        Process::start(Process::command(&self.url, &format!("worker {flags}")))
    }

    /// Runs a command to its end.
    pub fn run(&self, words: &str) -> Output {
        Process::command(&self.url, words).output().unwrap()
    }

    /// Runs a `keys` action, and returns what it prints.
    pub fn keys(&self, action: &str) -> String {
        let output = self.run(&format!("keys {action}"));
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap().trim().into()
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        if let Some((server, name)) = &self.postgres {
            Session::open(server).run(&format!("DROP DATABASE {name} WITH (FORCE)"));
        }
    }
}
