//! The app's own rmcp tools.

use std::sync::{Arc, OnceLock};

use futures_util::future::BoxFuture;
use oas_mcp_table::Risk;
use oas_mcp_table::run::ApiOptions;
use rmcp::handler::server::router::tool::ToolRouter;
use rmcp::handler::server::tool::ToolCallContext;
use rmcp::model::{CallToolRequestParams, CallToolResponse, Tool};
use rmcp::service::{RequestContext, serve_directly};
use rmcp::{ErrorData, Peer, RoleServer, ServerHandler};

use crate::call::ToolSummary;
use crate::schema::HandwrittenValidator;
use crate::types::{Failure, FailureKind};

type Answer = BoxFuture<'static, Result<CallToolResponse, ErrorData>>;

/// The tools of one router, with the type of its state erased.
pub(crate) struct Handwritten {
    pub tools: Vec<Tool>,
    /// The index of the API whose timeout and result limit they share, which is that of their builder.
    pub api: usize,
    /// Returns the peer for a call from Rust.
    pub absent_client: fn() -> Peer<RoleServer>,
    /// Each tool's validator, which is built at the tool's first call.
    validators: Box<[OnceLock<Option<HandwrittenValidator>>]>,
    call: Box<dyn Fn(CallToolRequestParams, RequestContext<RoleServer>) -> Answer + Send + Sync>,
}

impl Handwritten {
    pub fn new<S: Send + Sync + 'static>(state: S, router: ToolRouter<S>) -> Self {
        let tools = router.list_all();
        let shared = Arc::new((state, router));
        let call = move |request, context| -> Answer {
            let shared = Arc::clone(&shared);
            Box::pin(async move {
                let (state, router) = &*shared;
                router.call(ToolCallContext::new(state, request, context)).await
            })
        };
        Self {
            validators: tools.iter().map(|_| OnceLock::new()).collect(),
            tools,
            api: 0,
            absent_client,
            call: Box::new(call),
        }
    }

    pub fn call(&self, request: CallToolRequestParams, context: RequestContext<RoleServer>) -> Answer {
        (self.call)(request, context)
    }
}

/// Every rmcp tool needs a peer, and only a running service makes one. This one's connection is closed, so whatever
/// a tool asks of it fails at once.
///
/// It is inline, and named only by the generic [`Handwritten::new`], so that a program without hand-written tools
/// does not compile rmcp's service loop a second time.
#[inline]
fn absent_client() -> Peer<RoleServer> {
    static PEER: OnceLock<Peer<RoleServer>> = OnceLock::new();
    let nothing = (tokio::io::empty(), tokio::io::sink());
    PEER.get_or_init(|| serve_directly(NoTools, nothing, None).peer().clone()).clone()
}

struct NoTools;

impl ServerHandler for NoTools {}

/// A hand-written tool, together with its router and the options that it runs under.
#[derive(Clone, Copy)]
pub(crate) struct HandwrittenTool<'r> {
    pub router: &'r Handwritten,
    pub definition: &'r Tool,
    pub options: &'r ApiOptions,
}

impl<'r> HandwrittenTool<'r> {
    /// Returns `None` if the tool's schema is one that cannot be checked.
    pub fn validator(self) -> Option<&'r HandwrittenValidator> {
        let Tool { name, input_schema, .. } = self.definition;
        let index = self.router.tools.iter().position(|tool| tool.name == *name)?;
        let warn = |cause: &String| {
            tracing::warn!("the arguments of `{name}` are not checked against its schema: {cause}");
        };
        let build = || HandwrittenValidator::new(input_schema).inspect_err(warn).ok();
        self.router.validators[index].get_or_init(build).as_ref()
    }

    pub fn risk(self) -> Risk {
        risk_of(self.definition)
    }
}

pub(super) fn summary(tool: &Tool) -> ToolSummary<'_> {
    ToolSummary { name: &tool.name, risk: risk_of(tool), method: "", path: "", tags: &[] }
}

/// What a tool's annotations tell clients that it will not do. It limits the calls that the tool makes.
pub(crate) struct Promise {
    tool: String,
    ceiling: Risk,
}

impl Promise {
    /// Returns `None` for a tool that promises nothing.
    pub fn of(tool: &Tool) -> Option<Arc<Self>> {
        let ceiling = risk_of(tool);
        (ceiling < Risk::Destructive).then(|| Arc::new(Self { tool: tool.name.to_string(), ceiling }))
    }

    /// Fails if a call of this tool would break the promise.
    pub fn permit(&self, inner: &str, risk: Risk) -> Result<(), Failure> {
        if risk <= self.ceiling {
            return Ok(());
        }
        let annotation =
            if self.ceiling == Risk::Read { "read_only_hint = true" } else { "destructive_hint = false" };
        let reason = format!(
            "`{}` is marked `{annotation}`, and so cannot call `{inner}`, which has the risk {risk}. The server's \
             developer must change the annotation or the call",
            self.tool
        );
        Err(Failure::not_sent(FailureKind::Refused, reason))
    }
}

/// By MCP's defaults, a tool that says nothing of itself is destructive.
fn risk_of(tool: &Tool) -> Risk {
    match &tool.annotations {
        Some(hints) if hints.read_only_hint == Some(true) => Risk::Read,
        Some(hints) if hints.destructive_hint == Some(false) => Risk::Write,
        _ => Risk::Destructive,
    }
}
