mod serving;
mod upstream;

use std::fmt;

use oas_mcp_table::Table;
use rmcp::handler::server::router::tool::ToolRouter;

use crate::api::ApiPlan;
use crate::hooks::Hook;
use crate::mcp::Handwritten;
use crate::send::Upstream;
use crate::settings::{self, ApiSettings, Flags, ServerSettings};
use crate::{Access, Error, Server};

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
    /// Never empty. The first is this builder's own.
    pub(crate) apis: Vec<ApiPlan>,
    pub(crate) settings: ServerSettings,
    pub(crate) hooks: Vec<Hook>,
    pub(crate) handwritten: Vec<Handwritten>,
    pub(crate) flags: Flags,
    pub(crate) access: Vec<Access>,
    /// What is wrong with a policy's defaults, which waits until the server is built.
    fault: Option<Error>,
    reads_environment: bool,
}

impl ServerBuilder {
    /// Starts from a table.
    pub fn new(table: &'static Table) -> Self {
        let mut api = ApiPlan {
            table,
            settings: ApiSettings::default(),
            upstream: Upstream::default(),
            provider: None,
        };
        let mut settings = ServerSettings::default();
        let fault = settings::apply_defaults(&mut settings, &mut api).err();
        let access = table.access.iter().map(Access::from_rule).collect();
        Self {
            apis: vec![api],
            settings,
            hooks: Vec::new(),
            handwritten: Vec::new(),
            flags: Flags::new(),
            access,
            fault,
            reads_environment: false,
        }
    }

    /// Reads the `OAS_MCP_…` variables when the server is built. They win over this builder's settings.
    pub fn env(mut self) -> Self {
        self.reads_environment = true;
        self
    }

    /// Adds another API's tools. Each keeps the address, credentials, limits and hooks of its own builder.
    /// Settings for the server as a whole are this builder's.
    pub fn merge(mut self, other: Self) -> Self {
        let tables: Vec<&Table> = other.apis.iter().map(|api| api.table).collect();
        let scoped = |hook: Hook| Hook { within: hook.within.or_else(|| Some(tables.clone())), ..hook };
        self.hooks.extend(other.hooks.into_iter().map(scoped));
        let generated = tables.iter().flat_map(|table| table.tools).map(|tool| tool.name);
        let names =
            generated.chain(other.handwritten.iter().flat_map(|set| &set.tools).map(|tool| &*tool.name));
        for mut rule in other.access {
            rule.within.get_or_insert_with(|| names.clone().map(String::from).collect());
            self.access.push(rule);
        }
        // Joining a laxer server must not drop what a policy demands.
        self.settings.confirm |= other.settings.confirm;
        self.fault = self.fault.or(other.fault);
        self.apis.extend(other.apis);
        self.handwritten.extend(other.handwritten);
        self.reads_environment |= other.reads_environment;
        self
    }

    /// Adds hand-written rmcp tools, such as `#[tool_router]` makes, with the value that is their `self`.
    pub fn tools<S: Send + Sync + 'static>(mut self, state: S, router: ToolRouter<S>) -> Self {
        self.handwritten.push(Handwritten::new(state, router));
        self
    }

    /// Checks the settings and makes the server. It opens no connection and needs no async runtime.
    ///
    /// # Errors
    /// If a setting is unusable, a named variable is unset, or two tools have one name.
    pub fn build(self) -> Result<Server, Error> {
        Server::new(self.layered()?)
    }

    pub(crate) fn layered(mut self) -> Result<Self, Error> {
        self.fault.take().map_or(Ok(()), Err)?;
        if self.reads_environment {
            settings::apply_environment(&mut self.settings, &mut self.apis)?;
        }
        settings::apply_flags(&self.flags, &mut self.settings, &mut self.apis)?;
        Ok(self)
    }

    fn api(mut self, change: impl FnOnce(&mut ApiSettings)) -> Self {
        change(&mut self.apis[0].settings);
        self
    }

    fn server(mut self, change: impl FnOnce(&mut ServerSettings)) -> Self {
        change(&mut self.settings);
        self
    }
}

impl fmt::Debug for ServerBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let titles: Vec<&str> = self.apis.iter().map(|api| api.table.title).collect();
        f.debug_struct("ServerBuilder").field("apis", &titles).finish_non_exhaustive()
    }
}
