//! Bounds the calls in flight, and the rate of requests.

use std::collections::{HashMap, VecDeque};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use oas_mcp_table::Risk;
use oas_mcp_table::run::{ApiOptions, Rate};
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::{Instant, sleep};

use crate::types::{Caller, Deadline, Failure, FailureKind};

pub(super) struct Limits {
    in_flight: Semaphore,
    rate: Option<Rate>,
    is_per_caller: bool,
    /// When the requests of the last period were sent, by caller if each is counted apart. This is a sliding
    /// window, because a token bucket would let twice the limit through in one period.
    sent: Mutex<HashMap<String, VecDeque<Instant>>>,
}

impl Limits {
    pub fn new(options: &ApiOptions) -> Self {
        Self {
            in_flight: Semaphore::new(options.max_in_flight.min(Semaphore::MAX_PERMITS)),
            rate: options.rate_limit,
            is_per_caller: options.rate_limit_per_caller,
            sent: Mutex::default(),
        }
    }

    /// Waits for the rate limit and then for a place, so that a call which the rate holds back takes no place.
    ///
    /// A write is refused once half of its time has gone. It would otherwise be sent with too little left to learn
    /// its outcome.
    pub async fn admit(
        &self,
        caller: &Caller,
        risk: Risk,
        deadline: Deadline,
    ) -> Result<SemaphorePermit<'_>, Failure> {
        let latest_start = if risk == Risk::Read { deadline } else { deadline.halfway() };
        let counted_at = self.wait_for_rate(caller, deadline).await?;
        if let Ok(Ok(place)) = latest_start.limit(self.in_flight.acquire()).await {
            return Ok(place);
        }
        if let Some(time) = counted_at {
            self.uncount(self.counted_as(caller), time);
        }
        Err(Failure::not_sent(
            FailureKind::Refused,
            "too many calls are in flight. Try again when some have ended",
        ))
    }

    /// Waits for the rate limit, unless that would take more than half of the time that the call has left.
    /// Returns the time at which the request was counted, if there is a limit.
    pub async fn wait_for_rate(
        &self,
        caller: &Caller,
        deadline: Deadline,
    ) -> Result<Option<Instant>, Failure> {
        let Some(rate) = self.rate else { return Ok(None) };
        let latest_start = Instant::now() + deadline.remaining() / 2;
        loop {
            let now = Instant::now();
            let Err(wait) = self.try_count(rate, self.counted_as(caller), now) else { return Ok(Some(now)) };
            if now + wait > latest_start {
                let seconds = wait.as_secs() + 1;
                return Err(Failure::not_sent(
                    FailureKind::Refused,
                    format_args!("this server's rate limit is reached. Try again in {seconds} s"),
                ));
            }
            sleep(wait).await;
        }
    }

    fn counted_as<'c>(&self, caller: &'c Caller) -> &'c str {
        caller.subject().filter(|_| self.is_per_caller).unwrap_or_default()
    }

    /// Takes back the count of a request that was not sent after all.
    fn uncount(&self, caller: &str, time: Instant) {
        let mut by_caller = self.sent.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(sent) = by_caller.get_mut(caller)
            && let Some(at) = sent.iter().position(|counted| *counted == time)
        {
            sent.remove(at);
        }
    }

    /// Counts a request if there is room for it, and otherwise returns how long it must wait.
    fn try_count(&self, rate: Rate, caller: &str, now: Instant) -> Result<(), Duration> {
        let mut by_caller = self.sent.lock().unwrap_or_else(PoisonError::into_inner);
        // Callers who have gone quiet are dropped before the map would grow.
        if by_caller.len() == by_caller.capacity() {
            by_caller.retain(|_, sent| sent.back().is_some_and(|last| now - *last < rate.period));
        }
        let sent = by_caller.entry(caller.to_owned()).or_default();
        let expired = sent.partition_point(|time| now - *time >= rate.period);
        sent.drain(..expired);
        if let Some(oldest) = sent.front().filter(|_| sent.len() >= rate.requests as usize) {
            return Err(rate.period.saturating_sub(now - *oldest));
        }
        sent.push_back(now);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_period_holds_more_than_the_limit() {
        let (limits, start) = (Limits::new(&ApiOptions::default()), Instant::now());
        let rate = Rate { requests: 2, period: Duration::from_secs(60) };
        let count = |caller, second| {
            limits.try_count(rate, caller, start + Duration::from_secs(second)).map_err(|wait| wait.as_secs())
        };
        let outcomes =
            [count("a", 0), count("a", 50), count("a", 55), count("b", 55), count("a", 60), count("a", 61)];
        assert_eq!(outcomes, [Ok(()), Ok(()), Err(5), Ok(()), Ok(()), Err(49)]);
    }
}
