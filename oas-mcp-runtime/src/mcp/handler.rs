//! Answers a client's requests.

use std::sync::Arc;

use futures_util::FutureExt;
use http::request::Parts;
use oas_mcp_table::Risk;
use rmcp::model::{
    CallToolRequestParams, Implementation, ListToolsResult, PaginatedRequestParams, ServerCapabilities,
    ServerConfig as ServerInfo, Tool,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};

use super::added_arguments;
#[cfg(feature = "confirm")]
use super::confirm::{self, Confirmer, Elicitation};
use super::handwritten::{self, Answer};
use super::listing::{list_page, listed_tool};
use super::progress::Reporter;
use super::result::{failure_result, reply_result};
use super::scope::Scope;
#[cfg(feature = "scripts")]
use super::script_tools::{ScriptTool, ScriptTools};
use super::search_tools::{self, GeneratedCall};
use crate::call::{AccessRules, CallContext, Stopwatch, audit_refusal, no_failure, supervise};
use crate::config::ServerConfig;
use crate::present::{self, Reader};
use crate::registry::{Registered, Registry, SearchTool};
use crate::types::{Caller, Error, Identify, Object, Trace, offloadable};

/// The server as rmcp sees it. It is cheap to clone.
#[derive(Clone)]
pub(crate) struct Handler(Arc<Shared>);

struct Shared {
    registry: Registry,
    info: ServerInfo,
    identify: Option<Arc<Identify>>,
    #[cfg(feature = "confirm")]
    confirmer: Option<Confirmer>,
    #[cfg(feature = "scripts")]
    script_tools: Option<ScriptTools>,
}

impl Handler {
    #[cfg_attr(not(any(feature = "confirm", feature = "scripts")), expect(clippy::unnecessary_wraps))]
    pub fn new(registry: Registry, config: &ServerConfig) -> Result<Self, Error> {
        Ok(Self(Arc::new(Shared {
            info: server_info(&registry, config),
            #[cfg(feature = "scripts")]
            script_tools: config
                .options
                .scripts
                .then(|| ScriptTools::new(&registry, &config.options))
                .transpose()?,
            registry,
            identify: config.identify.clone(),
            #[cfg(feature = "confirm")]
            confirmer: config.options.confirm.then(|| Confirmer::new(config)).transpose()?,
        })))
    }

    pub fn registry(&self) -> &Registry {
        &self.0.registry
    }

    #[cfg(feature = "scripts")]
    pub fn script_tools(&self) -> Option<&ScriptTools> {
        self.0.script_tools.as_ref()
    }

    /// Adds what the app's `identify` knows of a caller.
    pub fn identified(&self, caller: Caller) -> Caller {
        caller.identified(self.0.identify.as_deref())
    }

    /// Returns who calls, and leaves the HTTP request in the context for the app's own code.
    pub(super) fn caller_in(&self, context: &RequestContext<RoleServer>) -> Caller {
        self.caller_of(context.extensions.get().cloned(), context)
    }

    fn take_caller(&self, context: &mut RequestContext<RoleServer>) -> Caller {
        self.caller_of(context.extensions.remove(), context)
    }

    /// A trace in the message wins over one in the HTTP request.
    fn caller_of(&self, request: Option<Parts>, context: &RequestContext<RoleServer>) -> Caller {
        let mut caller = self.identified(request.map_or_else(Caller::local, Caller::from));
        caller.trace = Trace::read(|name| context.meta.get(name)?.as_str()).map(Arc::new).or(caller.trace);
        caller
    }

    /// On a lenient server, drops the unknown arguments of a search or script tool, and returns a note on them.
    /// A generated tool does this in its own check.
    pub fn drop_added_arguments(&self, tool: &str, arguments: &mut Object) -> Option<String> {
        let registry = self.registry();
        if !registry.apis.iter().any(|api| api.options.lenient) {
            return None;
        }
        #[cfg(feature = "scripts")]
        if let Some(tool) = self.script_tools().and_then(|tools| tools.find(tool)) {
            return match tool {
                ScriptTool::Describe => added_arguments::drop_added(arguments, tool.arguments(), registry),
                ScriptTool::Run(risk) => {
                    added_arguments::drop_added_to_script(arguments, tool.arguments(), risk)
                }
            };
        }
        match registry.find(tool) {
            Some(Registered::Generated(_) | Registered::Handwritten(_)) => None,
            // The subcommand `call` can use a search tool that the registry does not offer to clients.
            Some(Registered::Search(_)) | None => {
                added_arguments::drop_added(arguments, SearchTool::named(tool)?.arguments(), registry)
            }
        }
    }

    async fn call_any(self, request: CallToolRequestParams, context: RequestContext<RoleServer>) -> Answer {
        #[cfg(feature = "scripts")]
        if let Some(tools) = self.script_tools()
            && let Some(tool) = tools.find(&request.name)
        {
            let (caller, arguments) = (self.caller_in(&context), request.arguments.unwrap_or_default());
            let answering = Box::pin(tools.answer(tool, &arguments, self.registry(), &caller));
            // Dropping a script kills its process.
            let result = context.ct.run_until_cancelled(Scope::outermost(&self).run(answering)).await;
            return result
                .map(Into::into)
                .ok_or_else(|| ErrorData::internal_error("the call was cancelled", None));
        }
        match self.registry().find(&request.name) {
            Some(Registered::Handwritten(tool)) => {
                let (scope, caller) = (Scope::outermost(&self), self.caller_in(&context));
                #[cfg(feature = "confirm")]
                if let Some(confirmer) =
                    self.0.confirmer.as_ref().filter(|_| tool.risk() == Risk::Destructive)
                {
                    return Box::pin(confirm::answer_if_confirmed(
                        confirmer, &scope, tool, &caller, request, context,
                    ))
                    .await;
                }
                Box::pin(handwritten::answer_model(&scope, tool, &caller, request, context)).await
            }
            Some(Registered::Search(tool)) => Box::pin(self.call_search_tool(tool, request, context)).await,
            Some(Registered::Generated(_)) | None => self.call_by_name(request, context).await,
        }
    }

    /// Whether a call of this tool is known to change nothing.
    #[cfg(feature = "stdio")]
    pub fn only_reads(&self, tool: &str) -> bool {
        match self.registry().find(tool) {
            Some(Registered::Generated(tool)) => tool.definition.risk == Risk::Read,
            Some(Registered::Handwritten(tool)) => tool.risk() == Risk::Read,
            Some(Registered::Search(SearchTool::Call(risk))) => risk == Risk::Read,
            Some(Registered::Search(_)) => true,
            None => false,
        }
    }

    /// Returns how long a call may take. That is a little more than its timeout, for hooks and scripts to end.
    #[cfg(any(feature = "stdio", feature = "http"))]
    pub fn longest_call(&self) -> std::time::Duration {
        let timeouts = self.registry().apis.iter().map(|api| api.options.timeout);
        timeouts.max().unwrap_or_default() + std::time::Duration::from_secs(5)
    }

    /// Answers a call that names a generated tool.
    pub(super) async fn call_by_name(
        &self,
        mut request: CallToolRequestParams,
        mut context: RequestContext<RoleServer>,
    ) -> Answer {
        let caller = self.take_caller(&mut context);
        match self.registry().require_generated(&request.name, &caller) {
            Ok(tool) => {
                let call = GeneratedCall {
                    tool,
                    arguments: request.arguments.take().unwrap_or_default(),
                    ceiling: None,
                };
                self.call_generated(call, caller, &request, &context).await
            }
            Err(failure) => {
                audit_refusal("(unknown)", &caller, failure.kind());
                Err(ErrorData::invalid_params(failure.message, None))
            }
        }
    }

    async fn call_generated(
        &self,
        GeneratedCall { tool, arguments, ceiling }: GeneratedCall<'_>,
        caller: Caller,
        request: &CallToolRequestParams,
        context: &RequestContext<RoleServer>,
    ) -> Answer {
        let mut call = CallContext::new(caller, tool.api.options.timeout);
        call.ceiling = ceiling;
        #[cfg(feature = "confirm")]
        let elicitation =
            self.0.confirmer.as_ref().map(|confirmer| Elicitation { confirmer, request, context });
        #[cfg(feature = "confirm")]
        if let Some(elicitation) = &elicitation {
            call.approver = Some(elicitation);
        }
        let mut reporter = Reporter::new(context);
        call.progress = reporter.subscribe();

        // rmcp only signals a cancellation. Dropping the call is what drops its request.
        let outcome = tokio::select! {
            biased;
            () = context.ct.cancelled() => return Err(ErrorData::internal_error("the call was cancelled", None)),
            outcome = Scope::outermost(self).run(present::answer(&self.registry().rules, tool, call, arguments, Reader::Model)) => outcome,
            never = reporter.run() => match never {},
        };
        // A search tool lists no output schema, so its result has no structured content.
        let is_structured =
            tool.api.replies.is_structured(tool.definition) && request.name == tool.definition.name;
        Ok(match outcome {
            Ok(reply) => reply_result(reply, tool.definition.name, is_structured).into(),
            #[cfg(feature = "confirm")]
            Err(crate::call::Interruption::AwaitingApproval(pending)) => {
                confirm::input_required(pending).into()
            }
            Err(interruption) => failure_result(interruption.into()).into(),
        })
    }

    async fn call_search_tool(
        &self,
        tool: SearchTool,
        mut request: CallToolRequestParams,
        mut context: RequestContext<RoleServer>,
    ) -> Answer {
        let (registry, caller) = (self.registry(), self.take_caller(&mut context));
        let arguments = request.arguments.take().unwrap_or_default();
        let answer = match tool {
            SearchTool::Search => search_tools::search,
            SearchTool::Describe => search_tools::describe,
            // The audit line of such a call names the tool that it stands for.
            SearchTool::Call(risk) => {
                return match search_tools::inner_call(registry, risk, arguments, &caller) {
                    Ok(call) => self.call_generated(call, caller, &request, &context).await,
                    Err(failure) => {
                        audit_refusal(tool.name(), &caller, failure.kind());
                        Ok(failure_result(failure).into())
                    }
                };
            }
        };
        // Anyone may search, because each answer holds only the tools that its caller may use.
        let no_rules = AccessRules::default();
        let work = async { Ok(answer(registry, &arguments, &caller)?) };
        Ok(
            match supervise(
                &no_rules,
                tool.name().into(),
                Risk::Read,
                &caller,
                &Stopwatch::start(),
                work,
                no_failure,
            )
            .await
            {
                Ok(reply) => reply_result(reply, tool.name(), false).into(),
                Err(interruption) => failure_result(interruption.into()).into(),
            },
        )
    }
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerInfo {
        self.0.info.clone()
    }

    async fn list_tools(
        &self,
        request: Option<PaginatedRequestParams>,
        mut context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let cursor = request.and_then(|request| request.cursor);
        let caller = self.take_caller(&mut context);
        #[cfg_attr(not(feature = "scripts"), expect(unused_mut))]
        let mut page = list_page(self.registry(), cursor.as_deref(), &caller)?;
        #[cfg(feature = "scripts")]
        if let Some(tools) = self.script_tools().filter(|_| cursor.is_none_or(|cursor| cursor.is_empty())) {
            tools.add_to(&mut page.tools, self.registry(), &caller);
        }
        Ok(page)
    }

    fn get_tool(&self, name: &str) -> Option<Tool> {
        match self.registry().find(name)? {
            Registered::Generated(tool) => Some(listed_tool(self.registry(), tool)),
            Registered::Handwritten(tool) => Some(tool.definition.clone()),
            // These differ by caller, and rmcp does not say who asks.
            Registered::Search(_) => None,
        }
    }

    fn call_tool(
        &self,
        mut request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> impl Future<Output = Answer> + Send {
        let arguments = request.arguments.as_mut();
        let note = arguments.and_then(|arguments| self.drop_added_arguments(&request.name, arguments));
        // rmcp copies the future that it gets several times, so that holds only a pointer to the call.
        let answering = offloadable(Box::pin(self.clone().call_any(request, context)));
        answering.map(|answer| added_arguments::with_note(answer, note))
    }
}

fn server_info(registry: &Registry, config: &ServerConfig) -> ServerInfo {
    let table = registry.apis[0].table;
    let unless_empty = |text: &'static str| Some(text).filter(|text| !text.is_empty());
    let name = config.name.as_deref().or(unless_empty(table.title)).unwrap_or("oas-mcp");
    let version = unless_empty(table.version).unwrap_or(env!("CARGO_PKG_VERSION"));
    let mut info = ServerInfo::new(ServerCapabilities::builder().enable_tools().build())
        .with_server_info(Implementation::new(name, version));
    // One API's description would mislead about the others.
    let description = unless_empty(table.instructions).filter(|_| registry.apis.len() == 1);
    info.instructions = config.instructions.as_deref().or(description).map(String::from);
    info
}
