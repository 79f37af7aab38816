//! Records each call as a span, an audit line and metrics. None of them holds an argument or a secret.

use std::borrow::Cow;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use tracing::Span;
use tracing::field::Empty;

use crate::types::{Caller, FailureKind};

/// Times a call. The call restarts it once its user has answered, so that the wait for a person is not counted.
pub(crate) struct Stopwatch(Mutex<Instant>);

impl Stopwatch {
    pub fn start() -> Self {
        Self(Mutex::new(Instant::now()))
    }

    pub(super) fn restart(&self) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = Instant::now();
    }

    fn elapsed(&self) -> Duration {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).elapsed()
    }
}

/// The record of one call. It is written when it is dropped, so that a cancelled call has one too.
pub(crate) struct Audit<'a> {
    pub span: Span,
    pub tool: Cow<'static, str>,
    caller: &'a Caller,
    stopwatch: &'a Stopwatch,
    /// Nothing is written without one.
    outcome: Option<&'static str>,
}

impl<'a> Audit<'a> {
    pub fn begin(tool: Cow<'static, str>, caller: &'a Caller, stopwatch: &'a Stopwatch) -> Self {
        let span = tracing::info_span!(
            "call",
            tool = &*tool,
            status = Empty,
            duration_ms = Empty,
            request_bytes = Empty,
            reply_bytes = Empty
        );
        #[cfg(feature = "metrics")]
        metrics::gauge!("oas_mcp_calls_in_flight", "tool" => tool.clone()).increment(1);
        Self { span, tool, caller, stopwatch, outcome: Some("cancelled") }
    }

    pub fn end(mut self, failure: Option<FailureKind>) {
        self.outcome = Some(failure.map_or("ok", label));
    }

    pub fn discard(mut self) {
        self.outcome = None;
    }
}

/// Records a call that was refused before any tool was found for it. `tool` becomes a metric's label, so it must not
/// be the client's text.
pub(crate) fn audit_refusal(tool: impl Into<Cow<'static, str>>, caller: &Caller, kind: FailureKind) {
    Audit::begin(tool.into(), caller, &Stopwatch::start()).end(Some(kind));
}

fn label(kind: FailureKind) -> &'static str {
    match kind {
        FailureKind::UnknownTool | FailureKind::Arguments => "arguments",
        FailureKind::Forbidden => "forbidden",
        FailureKind::Refused => "refused",
        FailureKind::Credentials => "credentials",
        FailureKind::Network => "network",
        FailureKind::Timeout => "timeout",
        FailureKind::Status(..400) => "api_3xx",
        FailureKind::Status(400..500) => "api_4xx",
        FailureKind::Status(_) => "api_5xx",
        FailureKind::Reply => "reply",
        FailureKind::Internal => "internal",
    }
}

impl Drop for Audit<'_> {
    fn drop(&mut self) {
        let (tool, elapsed) = (&self.tool, self.stopwatch.elapsed());
        #[cfg(feature = "metrics")]
        metrics::gauge!("oas_mcp_calls_in_flight", "tool" => tool.clone()).decrement(1);
        let Some(outcome) = self.outcome else { return };
        self.span.record("duration_ms", u64::try_from(elapsed.as_millis()).unwrap_or(u64::MAX));
        let caller =
            self.caller.subject().unwrap_or(if self.caller.is_local() { "local" } else { "anonymous" });
        let trace_id = self.caller.trace.as_ref().map(|trace| trace.id());
        tracing::info!(parent: &self.span, caller, tool = &**tool, outcome, trace_id, "call");
        #[cfg(feature = "metrics")]
        {
            metrics::counter!("oas_mcp_calls_total", "tool" => tool.clone()).increment(1);
            metrics::histogram!("oas_mcp_call_duration_seconds", "tool" => tool.clone()).record(elapsed);
            if outcome != "ok" {
                metrics::counter!("oas_mcp_errors_total", "tool" => tool.clone(), "kind" => outcome)
                    .increment(1);
            }
        }
    }
}
