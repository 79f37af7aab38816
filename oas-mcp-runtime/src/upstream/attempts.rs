//! Sends one call's request. A read may be tried again and redirected, but a write is sent only once.

use std::sync::Arc;
use std::time::Duration;

use http::StatusCode;
use http::header::LOCATION;
use oas_mcp_table::{Risk, Tool};

use super::auth::{ArgumentCredentials, Authorizer, RequestCredentials};
use super::client::{HttpClient, Outgoing};
use super::error::TransportError;
use super::limits::Limits;
use super::read::{Progress, read_response};
use super::redirect::Redirects;
use super::send_hook::{self, SendHook};
use crate::request::{Request, RouteGuard};
use crate::response::{BodyEnd, RawResponse};
use crate::types::{Audience, Caller, Deadline, Failure, FailureKind, NOT_SENT, WriteFlag};

const FIRST_BACKOFF: Duration = Duration::from_millis(200);
const MAX_BACKOFF: Duration = Duration::from_secs(5);

/// What sending needs to know of a call.
pub(crate) struct SendContext<'o> {
    pub tool: &'static Tool,
    pub caller: &'o Caller,
    pub deadline: Deadline,
    /// It decides which redirects may be followed.
    pub guard: &'o RouteGuard<'o>,
    pub credentials: &'o ArgumentCredentials,
    pub progress: Option<&'o Progress>,
}

/// The state of one call across its attempts.
pub(super) struct Attempts<'a> {
    pub client: &'a HttpClient,
    pub storage_client: &'a HttpClient,
    pub authorizer: &'a Authorizer,
    pub limits: &'a Limits,
    pub hooks: &'a [Arc<SendHook>],
    pub context: &'a SendContext<'a>,
    pub audience: Audience,
    pub max_retries: u32,
    pub retries: u32,
    pub redirects: Redirects<'a>,
    pub has_renewed_token: bool,
}

type Attempt = Result<RawResponse, TransportError>;

impl Attempts<'_> {
    /// Returns the response to the last attempt, and leaves `request` as that attempt's.
    pub async fn run(
        &mut self,
        request: &mut Request,
        grant: &mut RequestCredentials,
    ) -> Result<RawResponse, Failure> {
        let SendContext { tool, caller, deadline, progress, .. } = *self.context;
        loop {
            let outgoing = self.finish(request.clone(), grant).await?;
            if tool.risk != Risk::Read && deadline.remaining().is_zero() {
                return Err(Failure::not_sent(
                    FailureKind::Timeout,
                    "the call's time was over before it could begin",
                ));
            }
            WriteFlag::raise_for(tool.risk);
            let sent = deadline.limit(self.client().send(outgoing, tool.risk == Risk::Read)).await;
            let attempt = match sent.map_err(|_| Failure::timed_out(deadline.timeout, tool.risk))? {
                Ok(response) => Ok(read_response(response, deadline, progress).await),
                Err(error) => Err(error),
            };
            let is_token_refused = grant.can_be_renewed()
                && !self.has_renewed_token
                && !self.redirects.has_left_api
                && attempt.as_ref().is_ok_and(|response| response.status == StatusCode::UNAUTHORIZED);
            if is_token_refused {
                _ = deadline.limit(Box::pin(self.authorizer.forget_tokens(grant))).await;
            }
            let goes_on = if tool.risk != Risk::Read {
                false
            } else if is_token_refused {
                self.has_renewed_token = true;
                deadline
                    .limit_step(Box::pin(self.authorizer.renew_tokens(grant)), "The API had answered 401.")
                    .await?
            } else if let Some(response) =
                attempt.as_ref().ok().filter(|response| response.status.is_redirection())
            {
                self.follow_redirect(response, request, grant)
            } else {
                self.wait_to_retry(&attempt).await
            };
            // If the rate limit allows no further request, the last answer stands.
            if !goes_on || self.limits.wait_for_rate(caller, deadline).await.is_err() {
                return attempt.map_err(|error| error.to_failure(&request.url, tool.risk, self.audience));
            }
        }
    }

    fn client(&self) -> &HttpClient {
        if self.redirects.has_left_api { self.storage_client } else { self.client }
    }

    /// Each attempt starts from the bare request, so that a hook signs it afresh.
    async fn finish(&self, request: Request, grant: &mut RequestCredentials) -> Result<Outgoing, Failure> {
        let SendContext { tool, caller, deadline, .. } = *self.context;
        if self.redirects.has_left_api {
            return Ok(self.storage_client.finish(request, caller));
        }
        let mut outgoing = self.client.finish(grant.apply(request)?, caller);
        if self.hooks.is_empty() {
            return Ok(outgoing);
        }
        outgoing.extensions.insert(tool);
        // The future is boxed, so that it takes no room in the calls of a server without such hooks.
        Box::pin(
            deadline
                .limit_step(send_hook::run(self.hooks, outgoing, caller, self.authorizer, grant), NOT_SENT),
        )
        .await
    }

    /// Waits if the attempt failed in a way that may pass, and there is time for another. Returns whether it did.
    async fn wait_to_retry(&mut self, attempt: &Attempt) -> bool {
        if self.retries >= self.max_retries || !may_pass(attempt) {
            return false;
        }
        let asked_for = attempt.as_ref().ok().filter(|response| !response.status.is_success());
        let wait = backoff(self.retries, asked_for.and_then(RawResponse::retry_after));
        if wait >= self.context.deadline.remaining() {
            return false;
        }
        self.retries += 1;
        let tool = self.context.tool.name;
        tracing::debug!(tool, ?wait, "trying again");
        #[cfg(feature = "metrics")]
        metrics::counter!("oas_mcp_retries_total", "tool" => tool).increment(1);
        tokio::time::sleep(wait).await;
        true
    }

    /// Points the request at the response's Location if that is safe. Returns whether it did.
    fn follow_redirect(
        &mut self,
        response: &RawResponse,
        request: &mut Request,
        grant: &RequestCredentials,
    ) -> bool {
        let resolve = |location| self.client().resolve(&request.url, location, self.context.caller);
        let Some(target) = response.header(LOCATION).and_then(resolve) else { return false };
        self.redirects.follow(response.status, target, request, &self.authorizer.redactor(grant))
    }
}

fn may_pass(attempt: &Attempt) -> bool {
    match attempt {
        Ok(response) if response.status.is_success() => matches!(response.end, BodyEnd::Broken(_)),
        Ok(response) if response.status == StatusCode::FORBIDDEN => response.retry_after().is_some(),
        Ok(response) => matches!(response.status.as_u16(), 408 | 429 | 502..=504),
        Err(error) => error.may_pass(),
    }
}

/// Returns how long to wait, which is what the API asked for or else doubles with each retry. A random part keeps
/// many callers from coming back at once.
fn backoff(retries: u32, asked_for: Option<Duration>) -> Duration {
    let half_step = FIRST_BACKOFF.saturating_mul(2_u32.saturating_pow(retries)).min(MAX_BACKOFF) / 2;
    asked_for.unwrap_or(half_step).saturating_add(half_step.mul_f64(fastrand::f64()))
}
