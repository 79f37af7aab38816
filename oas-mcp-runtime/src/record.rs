//! What is told about a call: its span, its audit line and its metrics. None holds an argument or a secret.

use std::borrow::Cow;
use std::time::Instant;

use tracing::Span;
use tracing::field::Empty;

use crate::{Caller, Failure, FailureKind};

/// It is written when it is dropped, so that a cancelled call has one too.
pub(crate) struct Record {
    pub span: Span,
    tool: Cow<'static, str>,
    caller: Caller,
    started: Instant,
    outcome: &'static str,
}

impl Record {
    /// `tool` must be one of the server's own, since it becomes a label.
    pub fn begin(tool: impl Into<Cow<'static, str>>, caller: &Caller) -> Self {
        let tool = tool.into();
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
        Self { span, tool, caller: caller.clone(), started: Instant::now(), outcome: "cancelled" }
    }

    pub fn end(mut self, failure: Option<FailureKind>) {
        self.outcome = match failure {
            None => "ok",
            Some(FailureKind::UnknownTool | FailureKind::Arguments) => "arguments",
            Some(FailureKind::Forbidden) => "forbidden",
            Some(FailureKind::Refused) => "refused",
            Some(FailureKind::Credentials) => "credentials",
            Some(FailureKind::Network) => "network",
            Some(FailureKind::Timeout) => "timeout",
            Some(FailureKind::Status(..400)) => "api_3xx",
            Some(FailureKind::Status(400..500)) => "api_4xx",
            Some(FailureKind::Status(_)) => "api_5xx",
            Some(FailureKind::Reply) => "reply",
            Some(FailureKind::Internal) => "internal",
        };
    }

    /// For a call that ends before it reaches the executor.
    pub fn refused(tool: impl Into<Cow<'static, str>>, caller: &Caller, failure: Failure) -> Failure {
        Self::begin(tool, caller).end(Some(failure.kind()));
        failure
    }
}

pub(crate) fn retry(tool: &'static str, wait: std::time::Duration) {
    tracing::debug!(tool, ?wait, "trying again");
    #[cfg(feature = "metrics")]
    metrics::counter!("oas_mcp_retries_total", "tool" => tool).increment(1);
}

impl Drop for Record {
    fn drop(&mut self) {
        let (tool, outcome, elapsed) = (&self.tool, self.outcome, self.started.elapsed());
        self.span.record("duration_ms", u64::try_from(elapsed.as_millis()).unwrap_or(u64::MAX));
        let caller =
            self.caller.subject().unwrap_or(if self.caller.is_local() { "local" } else { "anonymous" });
        let trace_id = self.caller.trace.as_ref().map(|trace| trace.id());
        tracing::info!(parent: &self.span, caller, tool = &**tool, outcome, trace_id, "call");
        #[cfg(feature = "metrics")]
        {
            metrics::gauge!("oas_mcp_calls_in_flight", "tool" => tool.clone()).decrement(1);
            metrics::counter!("oas_mcp_calls_total", "tool" => tool.clone()).increment(1);
            metrics::histogram!("oas_mcp_call_duration_seconds", "tool" => tool.clone()).record(elapsed);
            if outcome != "ok" {
                metrics::counter!("oas_mcp_errors_total", "tool" => tool.clone(), "kind" => outcome)
                    .increment(1);
            }
        }
    }
}
