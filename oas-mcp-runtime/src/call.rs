//! The executor: check, encode, admit, authorise, send, shape.

use std::panic::AssertUnwindSafe;

use futures_util::FutureExt;
use tokio::time::{Instant, timeout, timeout_at};
use tracing::field::Empty;
use tracing::{Instrument, Span};

use crate::check::Checker;
use crate::encode::{self, Request};
use crate::hooks::{Action, Call};
use crate::reply::Outcome;
use crate::send::{self, MAY_HAVE_RUN, NOT_SENT};
use crate::server::{Entry, Inner};
use crate::typed::Object;
use crate::{Caller, Failure, FailureKind, shape};

pub(crate) async fn call(server: &Inner, entry: Entry<'_>, arguments: Object, caller: Caller) -> Outcome {
    let span = tracing::info_span!(
        "call",
        tool = entry.tool.name,
        status = Empty,
        duration_ms = Empty,
        request_bytes = Empty,
        reply_bytes = Empty
    );
    let started = Instant::now();
    let execution =
        Execution { server, entry, caller, deadline: started + entry.api.settings.timeout, span: &span };
    // A panic in a hook or an in-process handler would otherwise leave the client waiting for ever.
    let outcome = AssertUnwindSafe(execution.run(arguments)).catch_unwind().instrument(span.clone()).await;
    let outcome = outcome.unwrap_or_else(|_| {
        Err(Failure::of(FailureKind::Internal, format!("The server's own code panicked. {MAY_HAVE_RUN}")))
    });
    span.record("duration_ms", started.elapsed().as_millis());
    let failure = outcome.as_ref().err().map(|failure| tracing::field::debug(failure.kind()));
    tracing::info!(parent: &span, failure, "finished");
    outcome
}

/// The request that a call would send, with its credentials masked. Nothing is sent, and no hook runs.
#[cfg(feature = "cli")]
pub(crate) fn preview(entry: Entry<'_>, arguments: Object) -> Result<Request, Failure> {
    let request = encoded(entry, &Checker::of(entry)?.check(arguments)?)?;
    entry.api.auth.masked(entry.tool).apply(request)
}

fn encoded(Entry { api, index, tool }: Entry<'_>, arguments: &Object) -> Result<Request, Failure> {
    encode::request(&*api.address.server_of(tool)?, tool, arguments, &|path| api.routes.verdict(index, path))
}

struct Execution<'s> {
    server: &'s Inner,
    entry: Entry<'s>,
    caller: Caller,
    deadline: Instant,
    span: &'s Span,
}

impl Execution<'_> {
    async fn run(&self, arguments: Object) -> Outcome {
        let Entry { api, tool, .. } = self.entry;
        let checker = Checker::of(self.entry)?;
        let mut arguments = checker.check(arguments)?;
        let hooks: Vec<&Action> = self
            .server
            .hooks
            .iter()
            .filter(|hook| hook.applies(api.table, tool))
            .map(|hook| &hook.action)
            .collect();
        let mut handler = None;
        for action in &hooks {
            match action {
                Action::Before(hook) => {
                    let mut changed = self.in_time(hook(self.shown(checker, arguments)), NOT_SENT).await?;
                    changed.retain(|name, _| !checker.stand_ins().contains_key(name));
                    arguments = checker.check(changed)?;
                }
                Action::Handle(replacement) => handler = Some(replacement),
                Action::After(_) => {}
            }
        }

        let mut outcome = match handler {
            Some(handler) => {
                self.in_time(handler(self.shown(checker, arguments.clone())), MAY_HAVE_RUN).await
            }
            None => self.exchange(encoded(self.entry, &arguments)?).await,
        };
        for action in hooks {
            if let Action::After(hook) = action {
                // A call that used up its time still gets its hooks, which may be what hides something.
                let running = hook(self.shown(checker, arguments.clone()), outcome);
                outcome = timeout(api.settings.timeout, running)
                    .await
                    .unwrap_or_else(|_| Err(self.late(MAY_HAVE_RUN)));
            }
        }
        outcome.map(|reply| shape::fit(reply, tool, api.settings.max_result_bytes))
    }

    async fn exchange(&self, request: Request) -> Outcome {
        let Entry { api, tool, .. } = self.entry;
        self.span.record("request_bytes", request.body.len());
        let _place = api.limits.admit(self.deadline).await?;
        let mut grant = self.in_time(api.auth.grant(api, tool, &self.caller), NOT_SENT).await?;
        let received = send::exchange(self.entry, request, &mut grant, &self.caller, self.deadline).await;
        let redactor = api.auth.redactor(&grant);
        let received = received.map_err(|failure| redactor.failure(failure))?;
        self.span.record("status", received.status.as_u16()).record("reply_bytes", received.body.len());
        shape::outcome(received, self.entry, &grant, &redactor)
    }

    fn shown(&self, checker: &Checker, mut arguments: Object) -> Call {
        let required = checker.stand_ins().iter().filter(|(_, value)| !value.is_null());
        arguments.extend(required.map(|(name, value)| (name.clone(), value.clone())));
        Call { tool: self.entry.tool, arguments, caller: self.caller.clone() }
    }

    async fn in_time<T>(
        &self,
        step: impl Future<Output = Result<T, Failure>>,
        effect: &str,
    ) -> Result<T, Failure> {
        timeout_at(self.deadline, step).await.unwrap_or_else(|_| Err(self.late(effect)))
    }

    fn late(&self, effect: &str) -> Failure {
        let timeout = self.entry.api.settings.timeout;
        Failure::of(
            FailureKind::Timeout,
            format!("The call timed out after {timeout:?} in a hook or while getting credentials. {effect}"),
        )
    }
}
