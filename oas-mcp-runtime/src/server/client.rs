//! Calls from Rust.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use futures_util::stream;
use oas_mcp_table::Risk;
use rmcp::ErrorData;
use rmcp::handler::server::common::FromContextPart;
use rmcp::handler::server::tool::ToolCallContext;

use super::items::Items;
use crate::call::{Ahead, ApiTool, CallContext, Pages, audit_refusal};
use crate::mcp::{Handler, Scope, call_handwritten};
use crate::present::{Reader, answer, page_items};
use crate::registry::Promise;
use crate::types::body::Body;
use crate::types::wire::{Arguments, Paged, WrittenArguments, into_arguments};
use crate::types::{Caller, Deadline, Failure, FailureKind, Object, Reply};

const SHIFTED: &str = "The list changed while its pages were read, so items may have been skipped or repeated. \
                       Read it again, and collect all its items before changing any.";

/// Calls a server's tools from Rust as one caller, under that caller's access rules and credentials.
///
/// A hand-written tool takes one as a parameter, and a hook asks for [`Client::current`]. Elsewhere,
/// [`Server::as_caller`](crate::Server::as_caller) and [`Server::as_app`](crate::Server::as_app) make one.
///
/// ```
/// # mod api { oas_mcp_runtime::include_openapi!("doc/pets.yaml", allow = write); }
/// use oas_mcp_runtime::Client;
///
/// let builder = api::server().before(|mut add: api::AddPet, _caller| async move {
///     let parent = Client::current()?.call(api::GetPetById::new(7)).await?.value()?;
///     add.body.name = format!("{} junior", parent.name);
///     Ok(add)
/// });
/// ```
#[derive(Clone)]
pub struct Client {
    handler: Handler,
    caller: Caller,
    /// The call in which this client was handed out. Its limits hold even on another task.
    outer: Option<OuterCall>,
    /// That of the hand-written tool in which this client was made. It holds even once the client is detached.
    promise: Option<Arc<Promise>>,
}

#[derive(Clone)]
struct OuterCall {
    scope: Scope,
    deadline: Option<Deadline>,
}

impl OuterCall {
    fn current() -> Option<Self> {
        Some(Self { scope: Scope::current()?, deadline: Deadline::current() })
    }
}

impl Client {
    pub(super) fn new(handler: Handler, caller: Caller) -> Self {
        Self { handler, caller, outer: None, promise: Scope::current_promise() }
    }

    /// Returns a client of the server whose call is running, in a hook, a credential provider, a hand-written tool or
    /// an in-process handler. It acts as that call's caller, and keeps its deadline.
    ///
    /// # Errors
    /// If this task is running no call. A task that you spawn is running none, so move a client into it.
    pub fn current() -> Result<Self, Failure> {
        let (Some(outer), Some(caller)) = (OuterCall::current(), Caller::current()) else {
            let reason = "the server's code asked for the current `Client` outside any call";
            return Err(Failure::not_sent(FailureKind::Internal, reason));
        };
        let client = Self::new(outer.scope.handler.clone(), caller.through_code());
        Ok(Self { outer: Some(outer), ..client })
    }

    /// Whom this client acts as.
    pub fn caller(&self) -> &Caller {
        &self.caller
    }

    /// Returns a client whose calls are the app's own. They pass every access rule, and carry no caller's credentials
    /// or extensions. A tool's annotations do not limit them.
    #[must_use]
    pub fn as_app(&self) -> Self {
        Self { caller: Caller::local().through_code(), promise: None, ..self.clone() }
    }

    /// Adds an extension to this client's caller, for [`forward_extension`](crate::ServerBuilder::forward_extension)
    /// and the hooks. It does not change whom the client acts as.
    #[must_use]
    pub fn with_extension<T: Clone + Send + Sync + 'static>(mut self, extension: T) -> Self {
        self.caller.add_extension(extension);
        self
    }

    /// Returns a client for a task that outlives the running call. Each of its calls has a timeout of its own.
    #[must_use]
    pub fn detached(&self) -> Self {
        Self { outer: None, ..self.clone() }
    }

    /// Calls a tool, and returns its whole reply.
    ///
    /// # Errors
    /// Whatever a model would get as a tool error.
    pub async fn call<A: Arguments>(&self, arguments: A) -> Result<Reply<A::Reply>, Failure> {
        let written = self.write(&arguments)?;
        // Unboxed, each call in a hook's code would take so much of its stack frame that nested calls could overflow.
        let reply =
            Box::pin(self.call_for(Reader::Code, A::TOOL, written.members, &written.undocumented)).await;
        reply.map(Reply::retyped)
    }

    /// Returns the items of all the pages of a list, as [`Server::items`](crate::Server::items) does.
    #[expect(clippy::needless_pass_by_value, reason = "it is called as `call` is")]
    pub fn items<A: Paged>(&self, arguments: A) -> Items<<A::Item as Body>::Value> {
        let (client, written) = (self.clone(), self.write(&arguments));
        Items::new::<A::Item>(written.map(|WrittenArguments { members, undocumented }| {
            stream::try_unfold(
                (client, Pages::new(members), undocumented),
                |(client, mut pages, undocumented)| async {
                    let list = client.next_page(A::TOOL, &mut pages, &undocumented).await?;
                    if list.is_none() && pages.has_shifted() {
                        return Err(Failure::of(FailureKind::Reply, SHIFTED));
                    }
                    Ok(list.map(|list| (list, (client, pages, undocumented))))
                },
            )
        }))
    }

    /// Returns the items of the next page as a JSON list. Each page is a call with a timeout of its own.
    async fn next_page(
        &self,
        name: &str,
        pages: &mut Pages,
        undocumented: &[String],
    ) -> Result<Option<String>, Failure> {
        if pages.ahead() == Ahead::End {
            return Ok(None);
        }
        let registry = self.handler.registry();
        let tool = registry.require_generated(name, &self.caller)?;
        let (scope, context) = self.begin_generated(tool, undocumented)?;
        let as_step = |failure| self.as_step(failure, name, tool.definition.risk);
        let page = scope.run(pages.next(&registry.rules, tool, &context)).await;
        let Some(mut page) = page.map_err(Failure::from).map_err(as_step)? else { return Ok(None) };
        page_items(&mut page, tool).map(Some).map_err(as_step)
    }

    fn write<A: Arguments>(&self, arguments: &A) -> Result<WrittenArguments, Failure> {
        // The struct has a field even for these, because it was made before any header was configured.
        let filled = self.handler.registry().require_generated(A::TOOL, &self.caller)?.filled_arguments();
        let mut written = into_arguments(arguments)?;
        written.members.retain(|name, _| !filled.contains(&name.as_str()));
        Ok(written)
    }

    /// Calls a generated or a hand-written tool by name.
    ///
    /// # Errors
    /// Whatever a model would get as a tool error, or [`FailureKind::UnknownTool`](crate::FailureKind::UnknownTool).
    pub async fn call_json(&self, tool: &str, arguments: Object) -> Result<Reply, Failure> {
        Box::pin(self.call_for(Reader::Code, tool, arguments, &[])).await
    }

    pub(super) async fn call_for(
        &self,
        reader: Reader,
        name: &str,
        arguments: Object,
        undocumented: &[String],
    ) -> Result<Reply, Failure> {
        let registry = self.handler.registry();
        if let Some(tool) = registry.find_handwritten(name) {
            self.keep_promise(name, tool.risk())?;
            let (scope, deadline) = self.begin(tool.options.timeout)?;
            let outcome = Box::pin(call_handwritten(&scope, tool, &self.caller, deadline, arguments)).await;
            let reply = outcome.map_err(|failure| self.as_step(failure, name, tool.risk()))?;
            if tool.risk() != Risk::Read {
                scope.record_write();
            }
            return Ok(reply);
        }
        let tool = registry.require_generated(name, &self.caller)?;
        let (scope, context) = self.begin_generated(tool, undocumented)?;
        let outcome = scope.clone().run(answer(&registry.rules, tool, context, arguments, reader)).await;
        let reply = outcome.map_err(|failure| self.as_step(failure.into(), name, tool.definition.risk))?;
        if tool.definition.risk != Risk::Read {
            scope.record_write();
        }
        Ok(reply)
    }

    /// A `?` may hand the failure of an inner call to a model. A hidden tool's is worded for that wherever it is
    /// called, since the code may be on a task of its own.
    fn as_step(&self, failure: Failure, name: &str, risk: Risk) -> Failure {
        let is_hidden = self.handler.registry().rules.hides(name);
        let is_inner = self.outer.is_some() || Scope::current().is_some();
        if is_hidden || is_inner { failure.into_step(name, risk, is_hidden) } else { failure }
    }

    fn keep_promise(&self, name: &str, risk: Risk) -> Result<(), Failure> {
        self.promise.as_ref().map_or(Ok(()), |promise| promise.permit(name, risk))
    }

    fn begin_generated<'c>(
        &self,
        tool: ApiTool<'_>,
        undocumented: &'c [String],
    ) -> Result<(Scope, CallContext<'c>), Failure> {
        self.keep_promise(tool.definition.name, tool.definition.risk)
            .inspect_err(|failure| audit_refusal(tool.definition.name, &self.caller, failure.kind()))?;
        let (scope, deadline) = self.begin(tool.api.options.timeout)?;
        Ok((
            scope,
            CallContext { deadline, undocumented, ..CallContext::new(self.caller.clone(), deadline.timeout) },
        ))
    }

    /// Returns the scope and the deadline of a call that begins now, which stay within those of any outer call.
    fn begin(&self, timeout: Duration) -> Result<(Scope, Deadline), Failure> {
        let Some(outer) = OuterCall::current().or_else(|| self.outer.clone()) else {
            return Ok((Scope::outermost(&self.handler), Deadline::after(timeout)));
        };
        let deadline = Deadline::after(timeout).within(outer.deadline);
        if deadline.remaining().is_zero() {
            let reason = format!("the call that this one is part of has used up its {:?}", deadline.timeout);
            return Err(Failure::not_sent(FailureKind::Timeout, reason));
        }
        Ok((outer.scope.nested(&self.handler)?, deadline))
    }
}

/// Lets a `#[tool]` take the [current](Client::current) client as a parameter.
impl<S> FromContextPart<ToolCallContext<'_, S>> for Client {
    fn from_context_part(_: &mut ToolCallContext<'_, S>) -> Result<Self, ErrorData> {
        let message =
            "this tool takes a `Client`, so its router must go to `ServerBuilder::tools` or `Server::add_to`";
        Self::current().map_err(|_| ErrorData::internal_error(message, None))
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client").finish_non_exhaustive()
    }
}
