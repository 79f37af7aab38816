//! The stages of a generated tool's call.

use std::borrow::Cow;

use http::HeaderValue;
use http::header::ACCEPT;
use oas_mcp_table::Risk;
use serde_json::Value;
use tracing::Span;

use super::access::AccessRules;
use super::advice::{about_slashes, advice, note_on_result};
use super::api::ApiTool;
use super::arguments::check_arguments;
use super::audit::Stopwatch;
use super::context::{ApprovalRequest, CallContext, Interruption};
use super::data_loss;
use super::hooks::Call;
use super::paging::{Outlook, Waypoint};
use super::reserved_arguments::ReservedArguments;
use super::supervise::{no_failure, supervise};
use crate::request::{self, Request, RouteGuard, other_forms, withheld};
use crate::response;
use crate::types::json::json_or_text;
use crate::types::{
    Content, Failure, FailureKind, NOT_SENT, Object, Reply, Reservation, WriteFlag, status_line,
};
use crate::upstream::{ArgumentCredentials, SendContext};

/// A whole reply, and the fields of it that the call's `_pick` names.
pub(crate) struct Executed {
    pub reply: Reply,
    pub pick: Vec<String>,
    /// It is to be kept for as long as the whole reply is worked on, and dropped before another is read.
    pub memory: Reservation,
    pub(super) outlook: Outlook,
}

/// Calls a generated tool, and returns its whole reply. Nothing reaches an API in any other way.
pub(crate) async fn execute(
    rules: &AccessRules,
    tool: ApiTool<'_>,
    context: CallContext<'_>,
    arguments: Object,
) -> Result<Executed, Interruption> {
    execute_at(rules, tool, context, arguments, &Waypoint::default()).await
}

/// Does what [`execute`] does, for any page of a read.
pub(super) async fn execute_at(
    rules: &AccessRules,
    tool: ApiTool<'_>,
    context: CallContext<'_>,
    arguments: Object,
    page: &Waypoint,
) -> Result<Executed, Interruption> {
    let (caller, stopwatch) = (context.caller.clone(), Stopwatch::start());
    // The future is large, so it is boxed rather than copied into each one that wraps it.
    let stages = Box::pin(Execution { rules, tool, context, page }.run(arguments, &stopwatch));
    supervise(
        rules,
        tool.definition.name.into(),
        tool.definition.risk,
        &caller,
        &stopwatch,
        stages,
        no_failure,
    )
    .await
}

/// Returns the request that a call would send, with its credentials masked. No hook runs.
#[cfg(feature = "cli")]
pub(crate) async fn preview(
    rules: &AccessRules,
    tool: ApiTool<'_>,
    context: CallContext<'_>,
    arguments: Object,
    page: &Waypoint,
) -> Result<Request, Failure> {
    let execution = Execution { rules, tool, context, page };
    let (arguments, reserved) = execution.check(arguments, &mut Vec::new())?;
    let arguments = execution.complete(arguments).await?;
    let may_reach = |index| execution.may_reach(index);
    let request =
        execution.encode(&arguments, &reserved, &execution.guard(&may_reach), |_| crate::upstream::MASK)?;
    tool.api.upstream.authorizer.masked_grant(tool.definition, &reserved.credentials)?.apply(request)
}

struct Execution<'e> {
    rules: &'e AccessRules,
    tool: ApiTool<'e>,
    context: CallContext<'e>,
    page: &'e Waypoint,
}

impl Execution<'_> {
    async fn run(mut self, arguments: Object, stopwatch: &Stopwatch) -> Result<Executed, Interruption> {
        let mut liberties = Vec::new();
        let (arguments, reserved) = self.check(arguments, &mut liberties)?;
        self.ask_for_approval(&arguments, &reserved.credentials, stopwatch).await?;
        let arguments = self.complete(arguments).await?;
        let arguments = self.run_before_hooks(arguments).await?;
        let mut memory = Reservation::for_reply();
        let outcome = if let Some(handler) = self.tool.api.hooks.handler(self.tool.definition) {
            WriteFlag::raise_for(self.tool.definition.risk);
            let handling = async { handler(self.for_hook(arguments.clone())?).await };
            self.context.deadline.limit_step(handling, self.possible_effect()).await.map(normalized)
        } else {
            let may_reach = |index| self.may_reach(index);
            let guard = self.guard(&may_reach);
            let secret_in = |variable: &str| self.tool.api.upstream.authorizer.argument_secret(variable);
            let request = self.encode(&arguments, &reserved, &guard, secret_in)?;
            let unlisted = self.tool.validator()?.note_on_unlisted_fields(&arguments);
            let outcome = self.send(request, &guard, &reserved.credentials, &mut memory).await;
            with_note(outcome.map_err(|failure| self.with_path_advice(failure, &arguments)), unlisted)
        };
        let outcome = with_liberties(outcome, liberties);
        // Paging goes by what the API gave, since a hook or the policy may remove items and cursors.
        let outlook_of = |reply: &Reply| Outlook::of(reply, self.tool, &arguments, self.page);
        let given = outcome.as_ref().ok().map(outlook_of);
        let reply =
            self.run_after_hooks(&arguments, outcome).await.map_err(|failure| self.with_notices(failure))?;
        let reply = response::apply_policy(reply, self.tool.definition.curation)?;
        let outlook = match given {
            Some(given) if self.may_filter_reply() => {
                given.filtered_to(&outlook_of(&reply), self.tool.definition)
            }
            Some(given) => given,
            None => outlook_of(&reply),
        };
        Ok(Executed { reply, pick: reserved.pick, memory, outlook })
    }

    fn possible_effect(&self) -> &'static str {
        Failure::possible_effect(self.tool.definition.risk)
    }

    fn may_filter_reply(&self) -> bool {
        let ApiTool { api, definition, .. } = self.tool;
        let curation = definition.curation;
        !curation.pick.is_empty() || !curation.omit.is_empty() || api.hooks.after(definition).next().is_some()
    }

    /// Does everything that can refuse a call before the user is asked or any of the app's code runs.
    fn check(
        &self,
        mut arguments: Object,
        notes: &mut Vec<String>,
    ) -> Result<(Object, ReservedArguments), Failure> {
        let definition = self.tool.definition;
        if let Some(ceiling) = self.context.ceiling {
            ceiling.permit(definition)?;
        }
        let reserved = ReservedArguments::take(
            &mut arguments,
            definition,
            || self.tool.reply_types(),
            &self.tool.api.options,
            &self.context.caller,
        )?;
        // A marker may break the schema too, and that complaint would only tempt a model to remove it.
        data_loss::refuse_markers(
            definition,
            &arguments,
            definition.risk != Risk::Read && self.tool.api.upstream.authorizer.may_hold_secrets(),
        )?;
        let mut arguments = check_arguments(self.tool, arguments, self.context.undocumented, notes)?;
        // Only now is a body that came as a string of JSON sure to be an object.
        if !self.page.position.is_first() {
            self.page.position.set_arguments(self.tool.api.table, definition, &mut arguments)?;
            arguments = self.check_again(arguments)?;
        }
        Ok((arguments, reserved))
    }

    async fn ask_for_approval(
        &mut self,
        arguments: &Object,
        credentials: &ArgumentCredentials,
        stopwatch: &Stopwatch,
    ) -> Result<(), Interruption> {
        let Some(approver) = self.context.approver.filter(|_| self.tool.definition.risk == Risk::Destructive)
        else {
            return Ok(());
        };
        let request =
            ApprovalRequest { tool: self.tool, arguments, credentials, caller: &self.context.caller };
        let approval = approver.approve(request).await;
        // The time that the user took to answer does not count against the call.
        self.context.deadline = self.context.deadline.restarted();
        stopwatch.restart();
        approval
    }

    /// The first check has said all that a caller should hear.
    fn check_again(&self, arguments: Object) -> Result<Object, Failure> {
        check_arguments(self.tool, arguments, self.context.undocumented, &mut Vec::new())
    }

    /// Loads the uploads, and gives each argument the form that the document describes.
    #[cfg_attr(not(feature = "uploads"), expect(clippy::unused_async))]
    async fn complete(&self, arguments: Object) -> Result<Object, Failure> {
        let mut arguments = Value::Object(arguments);
        let fields = other_forms::unencoded_fields(self.tool.validator()?.inner(), &arguments);
        #[cfg(feature = "uploads")]
        if let Some(folder) = &self.tool.api.upload_folder {
            folder.load(self.tool.definition, &fields, &mut arguments).await?;
        }
        other_forms::encode_fields(&fields, &mut arguments)?;
        let Value::Object(mut arguments) = arguments else { unreachable!("only members were replaced") };
        // A field's pattern and length are about its base64.
        if !fields.is_empty() {
            arguments = self.check_again(arguments)?;
        }
        other_forms::join_lines(self.tool.definition, &mut arguments);
        Ok(arguments)
    }

    /// What each hook returns is checked again.
    async fn run_before_hooks(&self, mut arguments: Object) -> Result<Object, Failure> {
        for hook in self.tool.api.hooks.before(self.tool.definition) {
            // A hook may do work before it returns its future, and a `Client` that it takes there needs the deadline too.
            let running = async { hook(self.for_hook(arguments)?).await };
            let mut changed = self.context.deadline.limit_step(running, NOT_SENT).await?;
            let placeholders = self.tool.validator()?.placeholders();
            changed.retain(|name, _| !placeholders.contains_key(name));
            arguments = self.complete(self.check_again(changed)?).await?;
        }
        Ok(arguments)
    }

    /// A policy's values go in last, so that no hook sees or changes them.
    fn encode<'s>(
        &self,
        arguments: &Object,
        reserved: &ReservedArguments,
        guard: &RouteGuard<'_>,
        secret_in: impl Fn(&str) -> &'s str,
    ) -> Result<Request, Failure> {
        let definition = self.tool.definition;
        data_loss::refuse_dropped(definition, self.tool.validator()?, arguments)?;
        let server = self.tool.api.upstream.address.server_of(definition)?;
        let mut filled = Cow::Borrowed(arguments);
        if !definition.curation.withheld.is_empty() {
            withheld::fill(definition.curation, filled.to_mut(), secret_in)?;
        }
        let mut request = request::encode(&server, definition, &filled, guard)?;
        if let Some(media_type) = reserved.accept {
            request.headers.insert(ACCEPT, HeaderValue::from_static(media_type));
        }
        self.page.position.set_query(self.tool.api.table, definition, &mut request);
        Ok(request)
    }

    async fn send(
        &self,
        request: Request,
        guard: &RouteGuard<'_>,
        credentials: &ArgumentCredentials,
        memory: &mut Reservation,
    ) -> Result<Reply, Failure> {
        let ApiTool { api, definition, .. } = self.tool;
        let CallContext { caller, deadline, progress, .. } = &self.context;
        let context = SendContext {
            tool: definition,
            caller,
            deadline: *deadline,
            guard,
            credentials,
            progress: progress.as_ref(),
        };
        let span = Span::current();
        span.record("request_bytes", request.body.len());
        let mut received = api.upstream.send(request, &context).await?;
        std::mem::swap(memory, &mut received.response.memory);
        span.record("status", received.response.status.as_u16())
            .record("reply_bytes", received.response.body.len());
        if response::is_result(&received.response, definition) {
            let note = note_on_result(&received, self.tool, &|other| self.rules.permit(caller, other.name));
            let mut reply =
                response::to_reply(received.response, &received.url, definition, received.redactor)?;
            reply.notes.extend(note);
            return Ok(reply);
        }
        // The advice may quote a redirect.
        let advice = received.redactor.clone().text(advice(&received, self.tool));
        Err(response::to_failure(
            received.response,
            definition,
            received.redactor,
            &advice,
            api.options.max_result_bytes,
        ))
    }

    /// Each hook has a timeout of its own. A call that has used up its time must still pass through them, because
    /// they may be what hides something.
    async fn run_after_hooks(
        &self,
        arguments: &Object,
        mut outcome: Result<Reply, Failure>,
    ) -> Result<Reply, Failure> {
        let success = outcome.as_ref().ok().map(|reply| reply.status);
        for hook in self.tool.api.hooks.after(self.tool.definition) {
            let call = self.for_hook(arguments.clone())?;
            let running = async { hook(call, outcome).await };
            outcome = self
                .context
                .deadline
                .restarted()
                .limit_step(running, self.possible_effect())
                .await
                .map(normalized);
        }
        // A model that took this for a failed write would send it again.
        if let (Err(failure), Some(status)) = (&mut outcome, success)
            && self.tool.definition.risk != Risk::Read
        {
            failure.message.extend([
                "\nThe API had answered ",
                &status_line(status),
                ", so do not repeat the call.",
            ]);
        }
        outcome
    }

    /// A hook's struct needs a value for each required argument, even one that the server fills.
    fn for_hook(&self, mut arguments: Object) -> Result<Call, Failure> {
        let required = self.tool.validator()?.placeholders().iter().filter(|(_, value)| !value.is_null());
        arguments.extend(required.map(|(name, value)| (name.clone(), value.clone())));
        Ok(Call { tool: self.tool.definition, arguments, caller: self.context.caller.clone() })
    }

    fn guard<'g>(&'g self, may_reach: &'g (dyn Fn(usize) -> bool + Sync)) -> RouteGuard<'g> {
        RouteGuard {
            routes: &self.tool.api.routes,
            tool: self.tool.definition,
            index: self.tool.index,
            may_reach,
        }
    }

    /// A call may end up at another tool's operation only if calling that tool would have added no check.
    fn may_reach(&self, index: usize) -> bool {
        let other = &self.tool.api.table.tools[index];
        index == self.tool.index
            || other.risk <= self.tool.definition.risk
                && !other.curation.restricts()
                // Even in a call from code, the value that leads there may be a model's.
                && !self.rules.hides(other.name)
                && self.rules.permit(&self.context.caller, other.name)
                && !self.tool.api.hooks.has_own(other)
    }

    fn with_path_advice(&self, mut failure: Failure, arguments: &Object) -> Failure {
        if failure.status() == Some(404)
            && let Some(advice) = about_slashes(self.tool.definition, arguments)
        {
            failure.message.extend([" ", &advice]);
        }
        failure
    }

    /// A notice is mostly a warning about the API's words, and its errors hold those too.
    fn with_notices(&self, mut failure: Failure) -> Failure {
        if let FailureKind::Status(_) = failure.kind() {
            failure.message.extend(self.tool.notices().flat_map(|notice| ["\n", notice]));
        }
        failure
    }
}

fn with_note(mut outcome: Result<Reply, Failure>, note: Option<String>) -> Result<Reply, Failure> {
    match (&mut outcome, note) {
        (Ok(reply), Some(note)) => reply.notes.push(note),
        // The field may be why the API found the request invalid.
        (Err(failure), Some(note)) if matches!(failure.status(), Some(400 | 422)) => {
            failure.message.extend(["\n", &note]);
        }
        _ => {}
    }
    outcome
}

/// Adds the notes on what a lenient check has let pass or dropped, which may explain any answer.
fn with_liberties(mut outcome: Result<Reply, Failure>, notes: Vec<String>) -> Result<Reply, Failure> {
    match &mut outcome {
        Ok(reply) => reply.notes.extend(notes),
        Err(failure) if failure.status().is_some() => {
            failure.message.extend(notes.iter().flat_map(|note| ["\n", note]));
        }
        Err(_) => {}
    }
    outcome
}

/// What an app's hook calls JSON may have white space, or be no JSON at all. The later stages need it compact.
fn normalized(mut reply: Reply) -> Reply {
    if let Content::Json(text) = &reply.content {
        reply.content = json_or_text(text);
    }
    reply
}
