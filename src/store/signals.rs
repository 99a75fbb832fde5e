//! Waking those who wait on the database. A signal only shortens a wait: every waiter polls too.

use std::time::Duration;

use itertools::Itertools;
use sqlx::postgres::PgListener;
use tokio::sync::{Notify, broadcast};
use tokio::time::{sleep, timeout};

use super::{Store, promptly};

/// The word for a new task. Any other word is the id of a job that has ended.
const WORK: &str = "work";
const CHANNEL: &str = "causal_bounds";
/// Postgres takes 8,000 bytes in a notification.
const WORDS_PER_NOTIFICATION: usize = 128;

pub(super) struct Signals {
    work: Notify,
    ended: broadcast::Sender<String>,
    /// What other processes should hear of.
    outbox: broadcast::Sender<String>,
}

impl Default for Signals {
    fn default() -> Self {
        Self {
            work: Notify::new(),
            ended: broadcast::Sender::new(256),
            outbox: broadcast::Sender::new(WORDS_PER_NOTIFICATION),
        }
    }
}

// Sending fails only when nobody is listening.
impl Signals {
    pub fn work_added(&self) {
        self.announce(WORK);
    }

    pub fn job_ended(&self, id: &str) {
        self.announce(id);
    }

    fn announce(&self, word: &str) {
        self.wake(word);
        let _ = self.outbox.send(word.into());
    }

    fn wake(&self, word: &str) {
        match word {
            WORK => self.work.notify_one(),
            id => drop(self.ended.send(id.into())),
        }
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

    /// Shares signals with the other processes on a Postgres database, until the store closes.
    pub(super) async fn exchange_signals(self, url: String) {
        let sender = format!("{:x}", rand::random::<u64>());
        let listen = async {
            loop {
                if let Err(error) = self.hear_signals(&url, &sender).await {
                    tracing::debug!(%error, "cannot listen for notifications");
                }
                sleep(self.dialect.poll).await;
            }
        };
        tokio::select! {
            () = listen => {}
            () = self.send_signals(&sender) => {}
            () = self.readers.close_event() => {}
        }
    }

    async fn hear_signals(&self, url: &str, own_name: &str) -> sqlx::Result<()> {
        let mut listener = PgListener::connect(url).await?;
        listener.listen(CHANNEL).await?;
        loop {
            let notification = listener.recv().await?;
            let mut words = notification.payload().split(' ');
            if words.next() != Some(own_name) {
                words.for_each(|word| self.signals.wake(word));
            }
        }
    }

    /// Apart from the transactions, because a commit that notifies locks out every other that does.
    async fn send_signals(&self, own_name: &str) {
        let mut outbox = self.signals.outbox.subscribe();
        loop {
            let first = outbox.recv().await;
            let rest = std::iter::from_fn(|| outbox.try_recv().ok());
            let words = first.into_iter().chain(rest).take(WORDS_PER_NOTIFICATION);
            let payload = format!("{own_name} {}", words.unique().join(" "));
            let notify = sqlx::query("SELECT 1 FROM pg_notify($1, $2)");
            let _ = promptly(notify.bind(CHANNEL).bind(payload).execute(&self.queue)).await;
        }
    }
}
