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

    /// Waits until there is both a place and room under the rate limit. A request is counted only once it has its
    /// place, and a call which the rate holds back gives its place up. The rate may take half of the time that is left.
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
        let mut end_of_rate_wait = (risk != Risk::Read).then_some(latest_start);
        loop {
            let Ok(Ok(place)) = latest_start.limit(self.in_flight.acquire()).await else {
                return Err(Failure::not_sent(
                    FailureKind::Refused,
                    "too many calls are in flight. Try again when some have ended",
                ));
            };
            let Err(wait) = self.try_count(caller) else { return Ok(place) };
            drop(place);
            wait_within(wait, *end_of_rate_wait.get_or_insert(deadline.halfway())).await?;
        }
    }

    /// Waits for the rate limit, for a further request of a call that has its place.
    pub async fn wait_for_rate(&self, caller: &Caller, deadline: Deadline) -> Result<(), Failure> {
        let end = deadline.halfway();
        while let Err(wait) = self.try_count(caller) {
            wait_within(wait, end).await?;
        }
        Ok(())
    }

    fn try_count(&self, caller: &Caller) -> Result<(), Duration> {
        let Some(rate) = self.rate else { return Ok(()) };
        let counted_as = caller.subject().filter(|_| self.is_per_caller).unwrap_or_default();
        self.try_count_at(rate, counted_as, Instant::now())
    }

    /// Counts a request if there is room for it, and otherwise returns how long it must wait.
    fn try_count_at(&self, rate: Rate, caller: &str, now: Instant) -> Result<(), Duration> {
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

async fn wait_within(wait: Duration, end: Deadline) -> Result<(), Failure> {
    if wait > end.remaining() {
        let seconds = wait.as_secs() + 1;
        return Err(Failure::not_sent(
            FailureKind::Refused,
            format_args!("this server's rate limit is reached. Try again in {seconds} s"),
        ));
    }
    sleep(wait).await;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_read_may_wait_for_the_rate_for_half_of_the_time_that_it_has_left() {
        // The read gets its place after 12 of its 20 seconds, so it may wait for the rate until the 16th.
        for (period, is_admitted) in [(15, true), (17, false)] {
            let rate_limit = Some(Rate { requests: 1, period: Duration::from_secs(period) });
            let limits = Limits::new(&ApiOptions { max_in_flight: 1, rate_limit, ..ApiOptions::default() });
            let (caller, deadline) = (Caller::local(), Deadline::after(Duration::from_secs(20)));
            let place = limits.admit(&caller, Risk::Read, deadline).await.unwrap();
            let slow_call = async {
                sleep(Duration::from_secs(12)).await;
                drop(place);
            };
            let ((), admitted) = tokio::join!(slow_call, limits.admit(&caller, Risk::Read, deadline));
            assert_eq!(admitted.is_ok(), is_admitted, "one request in {period} s");
        }
    }

    #[tokio::test(start_paused = true)]
    async fn calls_that_waited_for_a_place_do_not_leave_in_a_burst() {
        let rate_limit = Some(Rate { requests: 2, period: Duration::from_secs(1) });
        let limits = Limits::new(&ApiOptions { rate_limit, max_in_flight: 1, ..ApiOptions::default() });
        let start = Instant::now();
        let second_of_sending = async |seconds_in_flight| {
            let deadline = Deadline::after(Duration::from_secs(30));
            let _place = limits.admit(&Caller::default(), Risk::Read, deadline).await.unwrap();
            let second = start.elapsed().as_secs();
            sleep(Duration::from_secs(seconds_in_flight)).await;
            second
        };
        let mut seconds = futures_util::future::join_all([5, 0, 0, 0, 0, 0].map(second_of_sending)).await;
        seconds.sort_unstable();
        assert_eq!(seconds, [0, 5, 5, 6, 6, 7]);
    }

    #[test]
    fn no_period_holds_more_than_the_limit() {
        let (limits, start) = (Limits::new(&ApiOptions::default()), Instant::now());
        let rate = Rate { requests: 2, period: Duration::from_secs(60) };
        let count = |caller, second| {
            limits
                .try_count_at(rate, caller, start + Duration::from_secs(second))
                .map_err(|wait| wait.as_secs())
        };
        let outcomes =
            [count("a", 0), count("a", 50), count("a", 55), count("b", 55), count("a", 60), count("a", 61)];
        assert_eq!(outcomes, [Ok(()), Ok(()), Err(5), Ok(()), Ok(()), Err(49)]);
    }
}
