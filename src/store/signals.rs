//! Waking those who wait on the database. A signal only shortens a wait: every waiter polls too.

use std::time::Duration;

use sqlx::postgres::PgListener;
use tokio::sync::{Notify, broadcast};
use tokio::time::{sleep, timeout};

use super::Store;

pub(super) struct Signals {
    work: Notify,
    ended: broadcast::Sender<String>,
}

impl Default for Signals {
    fn default() -> Self {
        Self {
            work: Notify::new(),
            ended: broadcast::Sender::new(256),
        }
    }
}

impl Signals {
    pub fn work_added(&self) {
        self.work.notify_one();
    }

    pub fn job_ended(&self, id: &str) {
        // An error means that nobody is waiting.
        let _ = self.ended.send(id.into());
    }
}

/// Follows one job. Make it before reading the job, so that no change is missed.
pub struct Watch {
    id: String,
    ended: broadcast::Receiver<String>,
    poll: Duration,
}

impl Watch {
    /// Returns when the job has probably ended.
    pub async fn signalled(&mut self) {
        while self.ended.recv().await.is_ok_and(|id| id != self.id) {}
    }

    /// Returns when it is worth reading the job again.
    pub async fn next_look(&mut self) {
        let _ = timeout(self.poll, self.signalled()).await;
    }
}

impl Store {
    pub fn watch(&self, job: &str) -> Watch {
        Watch {
            id: job.into(),
            ended: self.signals.ended.subscribe(),
            poll: self.dialect.poll,
        }
    }

    /// Returns when it is worth trying to claim a task again.
    pub async fn next_look_for_work(&self) {
        let _ = timeout(self.dialect.poll, self.signals.work.notified()).await;
    }

    /// Passes on what the triggers of the Postgres schema announce, until the store closes.
    pub(super) async fn relay_notifications(self, url: String) {
        let relay = async || -> sqlx::Result<()> {
            let mut listener = PgListener::connect(&url).await?;
            listener.listen("causal_bounds").await?;
            loop {
                match listener.recv().await?.payload() {
                    "" => self.signals.work_added(),
                    id => self.signals.job_ended(id),
                }
            }
        };
        let mut closed = self.readers.close_event();
        while closed.do_until(relay()).await.is_ok() {
            sleep(self.dialect.poll).await;
        }
    }
}
