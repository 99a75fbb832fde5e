//! The `--database` flag, and running a command against it.

use anyhow::Context;

use crate::store::Store;

#[derive(Debug, clap::Args)]
pub struct Database {
    /// sqlite://FILE, created if absent, or postgres://USER:PASSWORD@HOST/DATABASE
    #[arg(
        long,
        global = true,
        value_name = "URL",
        default_value = "sqlite://causal-bounds.db"
    )]
    #[arg(env = "CAUSAL_BOUNDS_DATABASE", hide_env_values = true)]
    database: String,
}

impl Database {
    pub fn with_store(
        &self,
        command: impl AsyncFnOnce(Store) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        let runtime = tokio::runtime::Runtime::new()?;
        let outcome = runtime.block_on(async {
            // The URL may hold a password, so no message repeats it.
            let store = Store::open(&self.database).await;
            command(store.context("cannot open the database")?).await
        });
        // A thread still reading an upload must not outlast the grace period.
        runtime.shutdown_background();
        outcome
    }
}
