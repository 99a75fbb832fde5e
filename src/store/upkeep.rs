//! Removing what is old or abandoned, and counting what waits.

use std::time::Duration;

use super::{Result, Store, StoreError, milliseconds, promptly};

/// The writer of a dataset that has not been touched for this long has died.
pub(super) const ABANDONED_AFTER: Duration = Duration::from_secs(3600);

/// The unfinished work of every process on the database.
#[derive(Debug, Clone, Copy)]
pub struct Backlog {
    pub jobs: i64,
    pub waiting_tasks: i64,
    pub leased_tasks: i64,
}

impl Store {
    pub async fn backlog(&self) -> Result<Backlog> {
        let query = sqlx::query_as(self.sql(
            "SELECT COUNT(DISTINCT job), COUNT(*) FILTER (WHERE lease_until < {now}),
                COUNT(*) FILTER (WHERE lease_until >= {now}) FROM tasks",
        ));
        let (jobs, waiting_tasks, leased_tasks) = promptly(query.fetch_one(&self.readers)).await?;
        Ok(Backlog {
            jobs,
            waiting_tasks,
            leased_tasks,
        })
    }

    /// Frees half-written and half-deleted datasets, and erases whatever has been deleted.
    pub async fn sweep(&self) -> Result<()> {
        let remains = "SELECT id, owner FROM datasets WHERE whole = 0 AND created_at < {now} - $1";
        for (id, _) in self.older_than(remains, ABANDONED_AFTER).await? {
            self.purge_dataset(&id).await?;
        }
        self.erase().await.map(drop)
    }

    /// Removes jobs that ended more than `age` ago, then datasets of that age with no job left.
    /// The next [`Store::sweep`] frees their space.
    pub async fn expire(&self, age: Duration) -> Result<()> {
        let jobs = "SELECT id, owner FROM jobs WHERE finished_at < {now} - $1";
        for (id, _) in self.older_than(jobs, age).await? {
            self.remove_job(&id).await?;
        }
        let datasets = "SELECT id, owner FROM datasets WHERE whole = 1 AND created_at < {now} - $1
            AND NOT EXISTS (SELECT 1 FROM jobs WHERE dataset = datasets.id)";
        for (id, owner) in self.older_than(datasets, age).await? {
            match self.freeing(|| self.hide_dataset(&owner, &id)).await {
                Err(StoreError::NoDataset | StoreError::DatasetInUse) => {}
                result => result?,
            }
        }
        Ok(())
    }

    async fn older_than(
        &self,
        query: &'static str,
        age: Duration,
    ) -> Result<Vec<(String, String)>> {
        let query = sqlx::query_as(self.sql(query)).bind(milliseconds(age));
        Ok(query.fetch_all(&self.readers).await?)
    }
}
