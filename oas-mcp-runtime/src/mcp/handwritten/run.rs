//! Runs a hand-written tool.

use oas_mcp_table::Risk;
use rmcp::model::{CallToolRequestParams, CallToolResponse, ContentBlock};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer};

use super::redact::redacted;
use super::returns::catching_failure;
use super::size::limit_size;
use crate::call::{Stopwatch, supervise};
use crate::mcp::result::failure_result;
use crate::mcp::scope::Scope;
use crate::registry::{HandwrittenTool, Promise};
use crate::types::{Caller, Deadline, Failure, FailureKind, MAY_HAVE_RUN};

pub(in crate::mcp) type Answer = Result<CallToolResponse, ErrorData>;

/// The text of a failed step speaks only of that step, and may well say that nothing was sent.
const HAS_WRITTEN: &str =
    "Before that, the tool had already made a change through the API, so check before you call it again.";

pub(in crate::mcp) async fn answer_model(
    scope: &Scope,
    tool: HandwrittenTool<'_>,
    caller: &Caller,
    request: CallToolRequestParams,
    context: RequestContext<RoleServer>,
) -> Answer {
    let cancellation = context.ct.clone();
    let deadline = Deadline::after(tool.options.timeout);
    // The tool comes first, so that one which watches the token sees the cancellation before it is dropped.
    let outcome = tokio::select! {
        biased;
        outcome = run(scope, tool, caller, deadline, request, context) => outcome,
        () = cancellation.cancelled() => return Err(ErrorData::internal_error("the call was cancelled", None)),
    };
    limit_size(outcome.unwrap_or_else(|failure| Ok(failure_result(failure).into())), tool)
}

/// Returns the tool's whole answer, redacted. It fails if the tool returned a [`Failure`], or could not finish.
pub(super) async fn run(
    outer: &Scope,
    tool: HandwrittenTool<'_>,
    caller: &Caller,
    deadline: Deadline,
    mut request: CallToolRequestParams,
    mut context: RequestContext<RoleServer>,
) -> Result<Answer, Failure> {
    let registry = outer.handler.registry();
    let scope = outer.recording_writes().promising(Promise::of(tool.definition));
    // A timeout cancels this token alone, since rmcp would drop the answer to a request that is cancelled.
    context.ct = context.ct.child_token();
    let cancellation = context.ct.clone();
    let work = async {
        let unlisted =
            tool.validator().map(|validator| validator.check(&mut request.arguments)).transpose()?;
        let outcome = deadline.limit(catching_failure(tool.router.call(request, context))).await;
        let mut answer = outcome.unwrap_or_else(|_| {
            cancellation.cancel();
            Err(timed_out(deadline, tool.risk()))
        })?;
        if let (Ok(CallToolResponse::Complete(result)), Some(names)) = (&mut answer, unlisted.flatten()) {
            let note = format!("Not in the tool's schema, so the tool may have ignored it: {names}.");
            result.content.push(ContentBlock::text(note));
        }
        Ok(answer)
    };
    let (name, stopwatch) = (tool.definition.name.clone(), Stopwatch::start());
    let supervised = supervise(&registry.rules, name, tool.risk(), caller, &stopwatch, work, failure_in);
    let mut outcome = scope.clone().run(supervised).await.map_err(Failure::from);
    if scope.has_written() {
        outer.record_write();
        warn_of_write(&mut outcome);
    }
    let redactors = registry.apis.iter().map(|api| api.upstream.authorizer.redactor_for(caller));
    redactors.fold(outcome, |outcome, redactor| redacted(outcome, redactor, tool.risk()))
}

fn timed_out(deadline: Deadline, risk: Risk) -> Failure {
    let advice = if risk == Risk::Read { "Ask for less, or try again later." } else { MAY_HAVE_RUN };
    Failure::of(FailureKind::Timeout, format!("The call timed out after {:?}. {advice}", deadline.timeout))
}

fn failure_in(answer: &Answer) -> Option<FailureKind> {
    match answer {
        Ok(CallToolResponse::Complete(result)) if result.is_error == Some(true) => Some(FailureKind::Refused),
        Ok(_) => None,
        Err(_) => Some(FailureKind::Refused),
    }
}

fn warn_of_write(outcome: &mut Result<Answer, Failure>) {
    match outcome {
        Err(failure) => failure.message.extend(["\n", HAS_WRITTEN]),
        Ok(Err(error)) => error.message.to_mut().extend(["\n", HAS_WRITTEN]),
        Ok(Ok(CallToolResponse::Complete(result))) if result.is_error == Some(true) => {
            result.content.push(ContentBlock::text(HAS_WRITTEN));
        }
        Ok(Ok(_)) => {}
    }
}
