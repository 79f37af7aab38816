//! Gathers a server's settings and code, and puts its layers together.

#[cfg(feature = "compiler")]
mod compile;
mod hidden;
mod hooks;
mod serving;
mod upstream;

use std::fmt;
use std::ops::Range;

use oas_mcp_table::Table;
use oas_mcp_table::run::{ApiOptions, ServerOptions};
use rmcp::handler::server::router::tool::ToolRouter;

use super::handle::Server;
use crate::call::{Access, Api, Hook, Hooks};
use crate::config::{self, ApiConfig, Flag, ServerConfig};
use crate::mcp::Handler;
use crate::registry::{Handwritten, Registry, require_distinct_names};
use crate::transport::Endpoint;
use crate::types::{Error, ErrorKind};
#[cfg(feature = "oauth")]
use crate::upstream::Issuer;
use crate::upstream::{SharedSetup, Upstream, UpstreamSetup};

/// Configures a [`Server`]. The generated `server()` starts one.
///
/// ```
/// # mod api { oas_mcp_runtime::include_openapi!("doc/pets.yaml"); }
/// let server = api::server()
///     .base_url("http://127.0.0.1:8080/v1")
///     .timeout(std::time::Duration::from_secs(5))
///     .build()?;
/// # Ok::<(), oas_mcp_runtime::Error>(())
/// ```
#[must_use = "a builder does nothing until it is built"]
pub struct ServerBuilder {
    /// The server's APIs. There is at least one, and the first is this builder's own.
    pub(crate) apis: Vec<ApiConfig>,
    /// The client and the credential provider of each API.
    pub(crate) upstreams: Vec<UpstreamSetup>,
    pub(crate) config: ServerConfig,
    hooks: Vec<Scoped<Hook>>,
    pub(crate) handwritten: Vec<Handwritten>,
    access: Vec<Access>,
    hidden: Vec<Scoped<String>>,
    pub(crate) flags: Vec<Flag>,
    /// What is wrong with the table, such as with a policy's defaults. It is reported when the server is built.
    deferred_error: Option<Error>,
}

/// Something that is for all the APIs of a builder, and stays with those if that builder is merged into another.
struct Scoped<T> {
    value: T,
    /// The indices of those APIs, once their builder is merged.
    within: Option<Range<usize>>,
}

impl<T> Scoped<T> {
    fn new(value: T) -> Self {
        Self { value, within: None }
    }

    /// Returns the indices of its APIs, in a builder that has this many.
    fn apis(&self, count: usize) -> Range<usize> {
        self.within.clone().unwrap_or(0..count)
    }

    /// Joins the lists of two builders, which have `first_count` and `second_count` APIs.
    fn join(first: Vec<Self>, first_count: usize, second: Vec<Self>, second_count: usize) -> Vec<Self> {
        let first = first.into_iter().map(|scoped| scoped.merged(first_count, 0));
        first.chain(second.into_iter().map(|scoped| scoped.merged(second_count, first_count))).collect()
    }

    /// Moves it from a builder with `count` APIs into one in which `offset` come before those.
    fn merged(self, count: usize, offset: usize) -> Self {
        let Range { start, end } = self.apis(count);
        Self { within: Some(start + offset..end + offset), ..self }
    }
}

impl ServerBuilder {
    /// Starts from a table.
    pub fn new(table: &'static Table) -> Self {
        let mut config = ServerConfig::default();
        let mut api = ApiConfig::new(table);
        let deferred_error = config::apply_policy(&mut config, &mut api).err();
        Self {
            apis: vec![api],
            upstreams: vec![UpstreamSetup::default()],
            config,
            hooks: Vec::new(),
            handwritten: Vec::new(),
            access: table.access.iter().map(Access::from_rule).collect(),
            hidden: Vec::new(),
            flags: Vec::new(),
            deferred_error,
        }
    }

    /// Reads the `OAS_MCP_…` variables when the server is built. They win over this builder's settings.
    pub fn env(mut self) -> Self {
        self.config.reads_environment = true;
        self
    }

    /// Adds another API's tools. Each keeps the address, credentials, limits and hooks of its own builder.
    /// Settings for the server as a whole are this builder's, but if only the other authenticates callers, that is kept.
    pub fn merge(mut self, other: Self) -> Self {
        let (count, offset) = (other.apis.len(), self.apis.len());
        // An API that has rules of its own is not opened by the other's.
        if !other.access.is_empty() {
            let (own_tools, other_tools) = (self.tool_names(), other.tool_names());
            for rule in &mut self.access {
                rule.confine_to(own_tools.iter().map(String::as_str));
            }
            for mut rule in other.access {
                rule.confine_to(other_tools.iter().map(String::as_str));
                self.access.push(rule);
            }
        }
        self.hooks = Scoped::join(self.hooks, offset, other.hooks, count);
        self.hidden = Scoped::join(self.hidden, offset, other.hidden, count);
        self.config.keep_demands_of(&other.config);
        self.deferred_error = self.deferred_error.or(other.deferred_error);
        self.apis.extend(other.apis);
        self.upstreams.extend(other.upstreams);
        for mut router in other.handwritten {
            router.api += offset;
            self.handwritten.push(router);
        }
        self.config.reads_environment |= other.config.reads_environment;
        self
    }

    fn tool_names(&self) -> Vec<String> {
        let generated = self.apis.iter().flat_map(|api| api.table.tools).map(|tool| tool.name);
        let handwritten = self.handwritten.iter().flat_map(|router| &router.tools).map(|tool| &*tool.name);
        generated.chain(handwritten).map(String::from).collect()
    }

    /// Adds hand-written rmcp tools, such as `#[tool_router]` makes, with the value that is their `self`. They get
    /// this builder's [`timeout`](Self::timeout) and [`max_result_bytes`](Self::max_result_bytes), and their results
    /// are redacted.
    pub fn tools<S: Send + Sync + 'static>(mut self, state: S, router: ToolRouter<S>) -> Self {
        self.handwritten.push(Handwritten::new(state, router));
        self
    }

    /// Checks the settings and makes the server. It opens no connection and needs no async runtime.
    ///
    /// # Errors
    /// If a setting is unusable, a named variable is unset, or two tools have one name.
    pub fn build(self) -> Result<Server, Error> {
        self.with_all_layers()?.assemble()
    }

    /// Applies the environment and then the flags, which both win over the policy and this builder's methods.
    pub(crate) fn with_all_layers(mut self) -> Result<Self, Error> {
        if let Some(error) = self.deferred_error.take() {
            return Err(error);
        }
        if self.config.reads_environment {
            config::apply_environment(&mut self.config, &mut self.apis)?;
        }
        config::apply_flags(&self.flags, &mut self.config, &mut self.apis)?;
        Ok(self)
    }

    pub(crate) fn assemble(self) -> Result<Server, Error> {
        let hidden = self.hidden_tools()?;
        let Self { apis: api_configs, upstreams, config, hooks, handwritten, access, .. } = self;
        config::check(&config, &api_configs)?;
        let tables: Vec<&Table> = api_configs.iter().map(|api| api.table).collect();
        require_distinct_names(&tables, &handwritten)?;
        for warning in tables.iter().flat_map(|table| table.warnings) {
            tracing::warn!("the OpenAPI document has a flaw: {warning}");
        }
        for hook in &hooks {
            hook.value.require_tool(&tables[hook.apis(tables.len())])?;
        }
        let shared = SharedSetup {
            config: &config,
            #[cfg(feature = "oauth")]
            issuer: Issuer::new(&config, &api_configs[0].options)?,
        };
        let mut apis = Vec::new();
        for (index, (api_config, setup)) in api_configs.into_iter().zip(upstreams).enumerate() {
            let upstream = Upstream::new(&api_config, setup, &shared).map_err(|error| {
                if tables.len() > 1 { error.in_api(api_config.table.title) } else { error }
            })?;
            let own_hooks = hooks.iter().filter(|hook| hook.apis(tables.len()).contains(&index));
            apis.push(Api::new(
                api_config,
                upstream,
                Hooks(own_hooks.map(|hook| hook.value.clone()).collect()),
            )?);
        }
        let registry = Registry::new(apis, handwritten, access, hidden, &config)?;
        Ok(Server::new(Endpoint {
            handler: Handler::new(registry, &config)?,
            #[cfg(feature = "oauth")]
            issuer: shared.issuer,
            config,
        }))
    }

    fn api(mut self, change: impl FnOnce(&mut ApiOptions)) -> Self {
        change(&mut self.apis[0].options);
        self
    }

    fn server(mut self, change: impl FnOnce(&mut ServerOptions)) -> Self {
        change(&mut self.config.options);
        self
    }
}

/// Starts a builder that cannot be built, for a macro whose document does not compile while it is being renewed.
pub fn without_document(diagnostics: &str) -> ServerBuilder {
    let message = format!(
        "this program has no tools, since it was built with OAS_MCP_UPDATE=1 while its document did not compile; \
         build it again without that variable\n\n{diagnostics}"
    );
    ServerBuilder {
        deferred_error: Some(Error::new(ErrorKind::Document, message)),
        ..ServerBuilder::new(&Table::EMPTY)
    }
}

impl fmt::Debug for ServerBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let titles: Vec<&str> = self.apis.iter().map(|api| api.table.title).collect();
        f.debug_struct("ServerBuilder").field("apis", &titles).finish_non_exhaustive()
    }
}
