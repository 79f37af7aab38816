//! Confirms a model's call of a destructive hand-written tool.
//!
//! Such a tool may end its call with a question of its own, and the client then makes the call again. The tool's state
//! travels inside a signed one, which proves that the user has already confirmed.

use rmcp::model::{CallToolRequestParams, CallToolResponse};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer};
use serde_json::json;

use super::elicitation::{Elicitation, input_required};
use super::question::question;
use super::state::{Confirmer, Fingerprint};
use crate::call::{Interruption, audit_refusal};
use crate::mcp::handwritten::{Answer, answer_model};
use crate::mcp::result::failure_result;
use crate::mcp::scope::Scope;
use crate::registry::HandwrittenTool;
use crate::types::{Caller, Failure};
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
    let confirming = async {
        check(scope, tool, caller, &mut request)?;
        confirm(confirmer, caller, &mut request, &context).await
    };
    match context.ct.run_until_cancelled(confirming).await {
        Some(Ok(())) => {}
        Some(Err(Interruption::AwaitingApproval(pending))) => return Ok(input_required(pending).into()),
        Some(Err(Interruption::Failed(failure))) => {
            audit_refusal(tool.definition.name.clone(), caller, failure.kind());
            return Ok(failure_result(failure).into());
        }
        None => return Err(ErrorData::internal_error("the call was cancelled", None)),
    }
    let fingerprint = fingerprint(CONFIRMED, caller, &request);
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

/// The user is not asked about a call that would be refused, and sees the arguments as the tool will get them.
fn check(
    scope: &Scope,
    tool: HandwrittenTool<'_>,
    caller: &Caller,
    request: &mut CallToolRequestParams,
) -> Result<(), Failure> {
    if !scope.handler.registry().rules.permit(caller, &tool.definition.name) {
        return Err(Failure::forbidden(&tool.definition.name, caller));
    }
    if let Some(validator) = tool.validator() {
        validator.check(&mut request.arguments)?;
    }
    Ok(())
}

/// Leaves only the tool's own state and answers in the request.
async fn confirm(
    confirmer: &Confirmer,
    caller: &Caller,
    request: &mut CallToolRequestParams,
    context: &RequestContext<RoleServer>,
) -> Result<(), Interruption> {
    if let Some(sealed) = request.request_state.as_deref().and_then(|state| state.strip_prefix(CONFIRMED)) {
        let tools_state = confirmer.redeem(sealed, &fingerprint(CONFIRMED, caller, request))?;
        request.request_state = serde_json::from_slice(&tools_state).map_err(Failure::from)?;
        return Ok(());
    }
    let arguments = request.arguments.clone().unwrap_or_default();
    let question = question(&request.name, &arguments, &ArgumentCredentials::default());
    Elicitation { confirmer, request, context }.ask(question, fingerprint("asked", caller, request)).await?;
    (request.request_state, request.input_responses) = (None, None);
    Ok(())
}

/// The stage keeps the state of an open question from passing for a confirmed one.
fn fingerprint(stage: &str, caller: &Caller, request: &CallToolRequestParams) -> Fingerprint {
    Fingerprint::of(json!([stage, caller.subject(), request.name, request.arguments]))
}
