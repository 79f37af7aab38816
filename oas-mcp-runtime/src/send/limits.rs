//! The bound on calls in flight, and the rate limit.

use std::collections::{HashMap, VecDeque};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::{Instant, sleep, timeout_at};

use crate::settings::ApiSettings;
use crate::{Caller, Error, Failure};

pub(crate) struct Limits {
    in_flight: Semaphore,
    rate: Option<(u32, Duration)>,
    /// When the requests of the last period were sent. A token bucket would let twice the limit through in one.
    /// They are kept by the caller if each is counted apart.
    sent: Mutex<HashMap<String, VecDeque<Instant>>>,
    is_per_caller: bool,
}

impl Limits {
    pub fn new(settings: &ApiSettings) -> Result<Self, Error> {
        if settings.max_in_flight == 0 || settings.rate_limit.is_some_and(|(requests, _)| requests == 0) {
            return Err(Error::new("--max-in-flight and --rate-limit must be above zero"));
        }
        let in_flight = Semaphore::new(settings.max_in_flight.min(Semaphore::MAX_PERMITS));
        Ok(Self {
            in_flight,
            rate: settings.rate_limit,
            sent: Mutex::default(),
            is_per_caller: settings.rate_limit_per_caller,
        })
    }

    pub async fn admit(&self, deadline: Instant) -> Result<SemaphorePermit<'_>, Failure> {
        let place = timeout_at(deadline, self.in_flight.acquire()).await.ok().and_then(Result::ok);
        place.ok_or_else(|| {
            Failure::new(
                "Nothing was sent, because too many calls are in flight. Try again when some have ended.",
            )
        })
    }

    /// Waits for the rate limit, if that leaves the request half of the time that the call has left.
    pub async fn pace(&self, caller: &Caller, deadline: Instant) -> Result<(), Failure> {
        if self.rate.is_none() {
            return Ok(());
        }
        let who = caller.subject().filter(|_| self.is_per_caller).unwrap_or_default();
        let patience = Instant::now() + deadline.saturating_duration_since(Instant::now()) / 2;
        while let Some(wait) = self.take(who) {
            if Instant::now() + wait > patience {
                let seconds = wait.as_secs() + 1;
                return Err(Failure::new(format!(
                    "Nothing was sent, because this server's rate limit is reached. Try again in {seconds} s."
                )));
            }
            sleep(wait).await;
        }
        Ok(())
    }

    /// Counts a request, or says how long it must wait.
    fn take(&self, who: &str) -> Option<Duration> {
        let (requests, period) = self.rate?;
        let (mut all, now) = (self.sent.lock().unwrap_or_else(PoisonError::into_inner), Instant::now());
        // Callers who have gone quiet are dropped before the map would grow.
        if all.len() == all.capacity() {
            all.retain(|_, sent| sent.back().is_some_and(|last| now - *last < period));
        }
        let sent = all.entry(who.to_owned()).or_default();
        let expired = sent.partition_point(|time| now - *time >= period);
        sent.drain(..expired);
        if sent.len() < requests as usize {
            sent.push_back(now);
            return None;
        }
        sent.front().map(|oldest| period.saturating_sub(now - *oldest))
    }
}
