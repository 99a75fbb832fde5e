//! What this process's workers have done, for Prometheus.

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

pub struct Metrics {
    tasks: Family<[(&'static str, &'static str); 1], Counter>,
    retries: Counter,
    seconds: Histogram,
}

impl Metrics {
    pub fn register(registry: &mut Registry) -> Self {
        let metrics = Self {
            tasks: Family::default(),
            retries: Counter::default(),
            seconds: Histogram::new(exponential_buckets(0.004, 4.0, 10)),
        };
        let help = "Tasks run by this process, by how they ended";
        registry.register("tasks", help, metrics.tasks.clone());
        let help = "Tasks taken over from a worker that went silent";
        registry.register("task_retries", help, metrics.retries.clone());
        let help = "Time from claiming a task to its end";
        registry.register("task_seconds", help, metrics.seconds.clone());
        metrics
    }

    pub(super) fn record(&self, ending: &'static str, attempt: u32, seconds: f64) {
        self.tasks.get_or_create(&[("ending", ending)]).inc();
        self.retries.inc_by(u64::from(attempt > 1));
        self.seconds.observe(seconds);
    }
}
