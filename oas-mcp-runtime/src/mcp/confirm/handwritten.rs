//! Confirms a model's call of a destructive hand-written tool.
//!
//! Such a tool may end its call with a question of its own, and the client then makes the call again. The tool's state
//! travels inside a signed one, which proves that the user has already confirmed.

use rmcp::model::{CallToolRequestParams, CallToolResponse, Tool};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer};
use serde_json::json;

use super::elicitation::{Elicitation, input_required};
use super::question::question;
use super::state::{Confirmer, Fingerprint};
use crate::call::{Audit, Interruption, Stopwatch};
use crate::mcp::handwritten::{Answer, answer_model};
use crate::mcp::result::failure_result;
use crate::mcp::scope::Scope;
use crate::registry::{HandwrittenTool, Registry};
use crate::types::{Caller, Failure, FailureKind};
use crate::upstream::ArgumentCredentials;

/// It starts the state of a call that has been confirmed.
const CONFIRMED: &str = "confirmed:";

/// Runs the tool once the user has confirmed the call.
pub(in crate::mcp) async fn answer_if_confirmed(
    confirmer: &Confirmer,
    scope: &Scope,
    tool: HandwrittenTool<'_>,
    caller: &Caller,
    mut request: CallToolRequestParams,
    context: RequestContext<RoleServer>,
) -> Answer {
    let stopwatch = Stopwatch::start();
    // This audit line is written only if the tool does not run, since the run has its own.
    let audit = Audit::begin(tool.definition.name.clone(), caller, &stopwatch);
    let call = Call { confirmer, registry: scope.handler.registry(), tool, caller };
    match context.ct.run_until_cancelled(call.confirm(&mut request, &context)).await {
        Some(Ok(())) => audit.discard(),
        Some(Err(Interruption::AwaitingApproval(pending))) => {
            audit.discard();
            return Ok(input_required(pending).into());
        }
        Some(Err(Interruption::Failed(failure))) => {
            audit.end(Some(failure.kind()));
            return Ok(failure_result(failure).into());
        }
        None => return Err(ErrorData::internal_error("the call was cancelled", None)),
    }
    let fingerprint = call.fingerprint(CONFIRMED, &request);
    let mut answer = answer_model(scope, tool, caller, request, context).await;
    if let Ok(CallToolResponse::InputRequired(follow_up)) = &mut answer {
        let tools_state = json!(follow_up.request_state).to_string();
        match confirmer.seal(&fingerprint, tools_state.as_bytes()) {
            Ok(sealed) => follow_up.request_state = Some(format!("{CONFIRMED}{sealed}")),
            Err(failure) => return Ok(failure_result(failure).into()),
        }
    }
    answer
}

struct Call<'c> {
    confirmer: &'c Confirmer,
    registry: &'c Registry,
    tool: HandwrittenTool<'c>,
    caller: &'c Caller,
}

impl Call<'_> {
    /// Leaves only the tool's own state and answers in the request.
    async fn confirm(
        &self,
        request: &mut CallToolRequestParams,
        context: &RequestContext<RoleServer>,
    ) -> Result<(), Interruption> {
        self.check(request)?;
        if let Some(sealed) = request.request_state.as_deref().and_then(|state| state.strip_prefix(CONFIRMED))
        {
            let tools_state = self.confirmer.redeem(sealed, &self.fingerprint(CONFIRMED, request))?;
            request.request_state = serde_json::from_slice(&tools_state).map_err(Failure::from)?;
            return Ok(());
        }
        let arguments = request.arguments.clone().unwrap_or_default();
        let question = question(&self.name_and_title(), &arguments, &ArgumentCredentials::default());
        let elicitation = Elicitation { confirmer: self.confirmer, request, context };
        elicitation.ask(question, self.fingerprint("asked", request)).await?;
        (request.request_state, request.input_responses) = (None, None);
        Ok(())
    }

    fn name_and_title(&self) -> String {
        let Tool { name, title, annotations, .. } = self.tool.definition;
        match title.as_ref().or_else(|| annotations.as_ref()?.title.as_ref()) {
            Some(title) => format!("{name} ({title})"),
            None => name.to_string(),
        }
    }

    /// The user is not asked about a call that would be refused, and sees the arguments as the tool will get them.
    fn check(&self, request: &mut CallToolRequestParams) -> Result<(), Failure> {
        if !self.registry.rules.permit(self.caller, &request.name) {
            return Err(Failure::forbidden(&request.name, self.caller));
        }
        // A user who sees `dryRun: true` would approve a dry run, and a tool that ignores it would do the real thing.
        if let Some(validator) = self.tool.validator()
            && let Some(unlisted) = validator.check(&mut request.arguments)?
        {
            let reason = format!("the tool's schema does not list {unlisted}");
            return Err(Failure::not_sent(FailureKind::Arguments, reason));
        }
        Ok(())
    }

    /// The stage keeps the state of an open question from passing for a confirmed one.
    fn fingerprint(&self, stage: &str, request: &CallToolRequestParams) -> Fingerprint {
        let base_url = self.registry.apis[self.tool.router.api].upstream.address.base.as_str();
        Fingerprint::of(json!([stage, self.caller.subject(), base_url, request.name, request.arguments]))
    }
}
