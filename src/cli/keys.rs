//! The `keys` command.

use std::io::Write;

use anyhow::{Context, ensure};

use super::database::Database;
use crate::store::Store;

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    database: Database,
}

#[derive(Debug, clap::Subcommand)]
enum Action {
    /// Make a key and print it. From then on, every request under /v1 needs a key
    Create {
        #[arg(value_parser = parse_name)]
        name: String,
    },
    /// List the keys' names
    List,
    /// Replace a key and print the new one, which sees the same datasets and jobs
    Rotate { name: String },
    /// Stop a key from working. Its datasets and jobs are kept
    Revoke { name: String },
    /// Give a key the datasets and jobs that were made before there were keys
    Adopt { name: String },
}

fn parse_name(name: &str) -> Result<String, &'static str> {
    let allowed = |letter: char| letter.is_alphanumeric() || "-_.@".contains(letter);
    if (1..=100).contains(&name.len()) && name.chars().all(allowed) {
        Ok(name.into())
    } else {
        Err("a name is 1 to 100 letters, digits and the signs - _ . @")
    }
}

pub fn run(args: Args) -> anyhow::Result<()> {
    args.database.with_store(async |store| {
        let outcome = act(&store, args.action).await;
        store.close().await;
        outcome
    })
}

async fn act(store: &Store, action: Action) -> anyhow::Result<()> {
    let unknown = |name| format!("no key is named `{name}`; `keys list` shows them");
    let mut out = std::io::stdout();
    match action {
        Action::Create { name } => {
            let taken = || format!("the name `{name}` is taken; `keys rotate` gives it a new key");
            writeln!(
                out,
                "{}",
                store.create_key(&name).await?.with_context(taken)?
            )?;
            if store.has_unowned().await? {
                eprintln!(
                    "No key sees what was stored before there were keys; `keys adopt {name}` gives it to this one."
                );
            }
        }
        Action::Rotate { name } => {
            writeln!(
                out,
                "{}",
                store.rotate_key(&name).await?.context(unknown(name))?
            )?;
        }
        Action::Revoke { name } => ensure!(store.revoke_key(&name).await?, unknown(name)),
        Action::Adopt { name } => {
            let (datasets, jobs) = store.adopt(&name).await?.context(unknown(name))?;
            writeln!(out, "datasets: {datasets}, jobs: {jobs}")?;
        }
        Action::List => {
            for key in store.keys().await? {
                let created = humantime::format_rfc3339_seconds(key.created_at);
                let state = if key.revoked { "revoked" } else { "active" };
                writeln!(out, "{}\t{created}\t{state}", key.name)?;
            }
        }
    }
    Ok(())
}
