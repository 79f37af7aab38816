//! Puts a question to the user, in the way that the client's protocol revision allows.

use std::collections::BTreeMap;

use futures_util::future::BoxFuture;
use rmcp::model::{
    CallToolRequestParams, CancelledNotificationParam, ElicitRequest, ElicitRequestParams, ElicitationSchema,
    InputRequest, InputRequiredResult, ProtocolVersion, RequestId,
};
use rmcp::service::{PeerRequestOptions, RequestContext};
use rmcp::{Peer, RoleServer};
use serde_json::{Value, json};

use super::question::question;
use super::state::{Confirmer, Fingerprint, LIFETIME};
use crate::call::{ApprovalRequest, Approver, Interruption, PendingApproval};
use crate::types::Failure;

/// The name under which a client is asked, and answers.
const INPUT_NAME: &str = "confirm";

/// The way to the user behind one request.
pub(in crate::mcp) struct Elicitation<'e> {
    pub confirmer: &'e Confirmer,
    pub request: &'e CallToolRequestParams,
    pub context: &'e RequestContext<RoleServer>,
}

impl Approver for Elicitation<'_> {
    fn approve<'a>(&'a self, call: ApprovalRequest<'a>) -> BoxFuture<'a, Result<(), Interruption>> {
        let tool = call.tool.definition;
        let name = format!("{} ({} {})", tool.name, tool.method, tool.path);
        let fingerprint = Fingerprint::of(json!([
            call.caller.subject(),
            call.tool.api.upstream.address.base.as_str(),
            tool.name,
            call.arguments,
            call.credentials.headers,
            call.credentials.schemes
        ]));
        Box::pin(self.ask(question(&name, call.arguments, call.credentials), fingerprint))
    }
}

impl Elicitation<'_> {
    /// Succeeds only if the user has said yes.
    pub(super) async fn ask(&self, question: String, fingerprint: Fingerprint) -> Result<(), Interruption> {
        let modes = self.context.client_capabilities().and_then(|capabilities| capabilities.elicitation);
        // A client that names no mode supports forms.
        if !modes.is_some_and(|modes| modes.form.is_some() || modes.url.is_none()) {
            let reason = "this client cannot be asked: it must support elicitation, and if it uses Streamable HTTP, \
                          also MCP 2026-07-28";
            return Err(Failure::unconfirmed(reason).into());
        }
        if self.context.protocol_version().is_none_or(|version| version < ProtocolVersion::V_2026_07_28) {
            Ok(self.ask_and_wait(question).await?)
        } else {
            self.ask_or_read_answer(question, &fingerprint)
        }
    }

    /// Before MCP 2026-07-28, the server sends a request of its own while the call waits.
    async fn ask_and_wait(&self, question: String) -> Result<(), Failure> {
        let no_answer = |_| Failure::unconfirmed("the client gave no answer");
        let (peer, request) = (&self.context.peer, ElicitRequest::new(form(question)).into());
        let asked = peer.send_cancellable_request(request, PeerRequestOptions::with_timeout(LIFETIME)).await;
        let asked = asked.map_err(no_answer)?;
        let mut open = OpenQuestion { peer, id: Some(asked.id.clone()) };
        let answer = asked.await_response().await;
        open.id = None;
        require_yes(&json!(answer.map_err(no_answer)?))
    }

    /// Since MCP 2026-07-28, the call ends with a question, and the client makes it again with the answer.
    fn ask_or_read_answer(&self, question: String, fingerprint: &Fingerprint) -> Result<(), Interruption> {
        let answer = self.request.input_responses.as_ref().and_then(|answers| answers.get(INPUT_NAME));
        let (Some(state), Some(answer)) = (&self.request.request_state, answer) else {
            let state = self.confirmer.seal(fingerprint, &[])?;
            return Err(Interruption::AwaitingApproval(PendingApproval { question, state }));
        };
        self.confirmer.redeem(state, fingerprint)?;
        Ok(require_yes(answer)?)
    }
}

/// Withdraws a question if its call is dropped, so that the user is not left approving a call that will never run.
struct OpenQuestion<'p> {
    peer: &'p Peer<RoleServer>,
    /// It is `None` once the wait is over.
    id: Option<RequestId>,
}

impl Drop for OpenQuestion<'_> {
    fn drop(&mut self) {
        if let (Some(id), Ok(runtime)) = (self.id.take(), tokio::runtime::Handle::try_current()) {
            let peer = self.peer.clone();
            let notice = CancelledNotificationParam::new(Some(id), Some("the call was cancelled".to_owned()));
            runtime.spawn(async move { peer.notify_cancelled(notice).await });
        }
    }
}

pub(in crate::mcp) fn input_required(
    PendingApproval { question, state }: PendingApproval,
) -> InputRequiredResult {
    let inputs = [(INPUT_NAME.to_owned(), InputRequest::Elicitation(ElicitRequest::new(form(question))))];
    InputRequiredResult::new(Some(inputs.into()), Some(state))
}

fn form(message: String) -> ElicitRequestParams {
    ElicitRequestParams::FormElicitationParams {
        meta: None,
        message,
        requested_schema: ElicitationSchema::new(BTreeMap::new()),
    }
}

fn require_yes(answer: &Value) -> Result<(), Failure> {
    if answer["action"] == "accept" {
        Ok(())
    } else {
        Err(Failure::unconfirmed("the user did not give it; do not call again unless they ask"))
    }
}
