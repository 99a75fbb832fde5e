//! Reading jobs by id. Polls that arrive together share one query, and none gets an old answer.

use std::collections::HashMap;

use sqlx::{AnyPool, Row};
use tokio::sync::{mpsc, oneshot};
use uuid::Uuid;

use super::{Dialect, Job, Result, Store, StoreError, jobs, promptly};

const LARGEST_BATCH: usize = 256;

type Lookup = (String, oneshot::Sender<Result<Option<Job>>>);

#[derive(Clone)]
pub(super) struct Lookups(mpsc::UnboundedSender<Lookup>);

impl Lookups {
    pub fn start(pool: AnyPool, dialect: &'static Dialect) -> Self {
        let (sender, mut receiver) = mpsc::unbounded_channel();
        tokio::spawn(async move {
            let mut batch = Vec::new();
            while receiver.recv_many(&mut batch, LARGEST_BATCH).await > 0 {
                answer(&pool, dialect, std::mem::take(&mut batch)).await;
            }
        });
        Self(sender)
    }
}

async fn answer(pool: &AnyPool, dialect: &Dialect, batch: Vec<Lookup>) {
    let ids: serde_json::Value = batch.iter().map(|(id, _)| id.as_str()).collect();
    let query = sqlx::query(dialect.sql(&[jobs::SELECT, "id {in_list}"])).bind(ids.to_string());
    let rows = promptly(query.fetch_all(pool)).await;
    let by_id: HashMap<&str, _> = rows.iter().flatten().map(|row| (row.get(0), row)).collect();
    for (id, reply) in batch {
        let job = match &rows {
            Ok(_) => by_id.get(&*id).copied().map(jobs::from_row).transpose(),
            Err(error) => Err(error.clone()),
        };
        // An error means that the client has gone.
        let _ = reply.send(job);
    }
}

impl Store {
    pub async fn job(&self, owner: &str, id: Uuid) -> Result<Option<Job>> {
        let (reply, job) = oneshot::channel();
        let _ = self.lookups.0.send((id.to_string(), reply));
        let closed = |_| StoreError::Unavailable("the store is closed".into());
        Ok(job.await.map_err(closed)??.filter(|job| job.owner == owner))
    }
}
