//! The time by which a call must end.

use std::time::Duration;

use futures_util::FutureExt;
use tokio::time::error::Elapsed;
use tokio::time::{Instant, timeout_at};

use super::{Failure, FailureKind};

#[derive(Debug, Clone, Copy)]
pub(crate) struct Deadline {
    at: Instant,
    /// How long the call was given in all, which messages quote.
    pub timeout: Duration,
}

tokio::task_local! {
    /// The deadline of the step that this task is running.
    static CURRENT: Deadline;
}

impl Deadline {
    pub fn after(timeout: Duration) -> Self {
        Self { at: Instant::now() + timeout, timeout }
    }

    /// The deadline that the running hook, tool or in-process handler must keep.
    pub fn current() -> Option<Self> {
        CURRENT.try_with(|deadline| *deadline).ok()
    }

    /// Returns whichever comes first.
    pub fn within(self, outer: Option<Self>) -> Self {
        outer.filter(|outer| outer.at < self.at).unwrap_or(self)
    }

    /// Returns a deadline of the same length that starts now.
    pub fn restarted(self) -> Self {
        Self::after(self.timeout)
    }

    /// Returns the deadline at which half of the time that is left has gone.
    pub fn halfway(self) -> Self {
        Self { at: self.at - self.remaining() / 2, ..self }
    }

    pub fn remaining(self) -> Duration {
        self.at.saturating_duration_since(Instant::now())
    }

    /// Runs `work`, with this as the [current](Self::current) deadline, and drops it if that passes first.
    pub fn limit<F: Future>(self, work: F) -> impl Future<Output = Result<F::Output, Elapsed>> {
        timeout_at(self.at, CURRENT.scope(self, work))
    }

    /// Runs a hook, or the fetching of credentials. If it is too slow, the failure ends in `consequence`, which says
    /// whether the API may have been called.
    pub fn limit_step<T>(
        self,
        step: impl Future<Output = Result<T, Failure>>,
        consequence: &str,
    ) -> impl Future<Output = Result<T, Failure>> {
        // An `async fn` would hold the step twice, and every call's future would be that much larger to copy.
        self.limit(step).map(move |outcome| {
            outcome.unwrap_or_else(|_| {
                let message = format!(
                    "The call timed out after {:?} in a hook or while getting credentials. {consequence}",
                    self.timeout
                );
                Err(Failure::of(FailureKind::Timeout, message))
            })
        })
    }
}
