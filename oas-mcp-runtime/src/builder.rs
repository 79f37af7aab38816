use std::fmt;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http_body_util::Full;
use oas_mcp_table::{Table, Tool};
use rmcp::handler::server::router::tool::ToolRouter;
use tower::BoxError;

use crate::api::ApiPlan;
use crate::hooks::Hook;
use crate::mcp::Handwritten;
use crate::send::Upstream;
use crate::settings::{self, ApiSettings, Flags, ServerSettings, Source};
use crate::{Caller, Credentials, Error, Expose, Failure, Schemas, Server, Transport};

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
    reads_environment: bool,
}

impl ServerBuilder {
    /// Starts from a table.
    pub fn new(table: &'static Table) -> Self {
        Self {
            apis: vec![ApiPlan {
                table,
                settings: ApiSettings::default(),
                upstream: Upstream::default(),
                provider: None,
            }],
            settings: ServerSettings::default(),
            hooks: Vec::new(),
            handwritten: Vec::new(),
            flags: Flags::new(),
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

/// Where the API is, and how it is called.
impl ServerBuilder {
    /// The API's address, in place of every server in the document.
    pub fn base_url(self, url: impl Into<String>) -> Self {
        self.api(|api| api.base_url = Some(url.into()))
    }

    /// Lets another host, or `host:port`, get requests and credentials: an operation's own server, or the one
    /// that issues OAuth tokens.
    pub fn allow_host(self, host: impl Into<String>) -> Self {
        self.api(|api| api.allow_hosts.push(host.into()))
    }

    /// Calls the API with the app's own client settings. It takes a builder because redirects and retries are
    /// turned off in it: a client's own redirects would carry API keys to other hosts.
    pub fn client(mut self, client: reqwest::ClientBuilder) -> Self {
        self.apis[0].upstream.set_client(client);
        self
    }

    /// Calls a tower service, such as the app's `axum::Router`, in this process and through its middleware.
    /// Requests go to the path of the base URL, which need not be absolute.
    pub fn service<S, B>(mut self, service: S) -> Self
    where
        S: tower::Service<http::Request<Full<Bytes>>, Response = http::Response<B>>
            + Clone
            + Send
            + Sync
            + 'static,
        S::Future: Send,
        S::Error: Into<BoxError>,
        B: http_body::Body<Data = Bytes> + Send + 'static,
        B::Error: Into<BoxError>,
    {
        self.apis[0].upstream.set_service(service);
        self
    }

    /// Fixed credentials for the API.
    pub fn credentials(self, credentials: Credentials) -> Self {
        self.api(|api| api.credentials.extend(credentials))
    }

    /// Asks for credentials at each call, for tokens that rotate or differ by caller. They win over fixed ones.
    ///
    /// ```
    /// # mod api { oas_mcp_runtime::include_openapi!("doc/pets.yaml"); }
    /// # async fn token_of(_: Option<&str>) -> String { String::new() }
    /// use oas_mcp_runtime::Credentials;
    ///
    /// let builder = api::server().credential_provider(|_tool, caller| async move {
    ///     Ok(Credentials::new().bearer(token_of(caller.header("x-user")).await))
    /// });
    /// ```
    pub fn credential_provider<F>(
        mut self,
        provider: impl Fn(&'static Tool, Caller) -> F + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output = Result<Credentials, Failure>> + Send + 'static,
    {
        self.apis[0].provider = Some(Arc::new(move |tool, caller| Box::pin(provider(tool, caller))));
        self
    }

    /// Sends the bearer token in this environment variable, which must be set.
    pub fn bearer_env(self, variable: impl Into<String>) -> Self {
        self.api(|api| api.bearer_env = Some(variable.into()))
    }

    /// Sends a header whose secret value is in this environment variable, which must be set.
    pub fn header_env(self, name: impl Into<String>, variable: impl Into<String>) -> Self {
        self.api(|api| api.headers.push((name.into(), Source::Variable(variable.into()))))
    }

    /// Sends a header. Its value counts as a secret only if its name suggests one, as `X-Api-Key` does.
    pub fn header(self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.api(|api| api.headers.push((name.into(), Source::Literal(value.into().into()))))
    }

    /// Passes this header from each HTTP caller to the API, unless a configured value fills it.
    pub fn forward_header(self, name: impl Into<String>) -> Self {
        self.api(|api| api.forward_headers.push(name.into()))
    }

    /// The time for a whole call, retries and hooks included. The default is 30 seconds.
    pub fn timeout(self, timeout: Duration) -> Self {
        self.api(|api| api.timeout = timeout)
    }

    /// How often a read is tried again after a passing failure. The default is 2. A write never is.
    pub fn retries(self, retries: u32) -> Self {
        self.api(|api| api.retries = retries)
    }

    /// Sends at most this many requests in any such period.
    pub fn rate_limit(self, requests: u32, period: Duration) -> Self {
        self.api(|api| api.rate_limit = Some((requests, period)))
    }

    /// The most calls to the API at once. Others wait, within their timeout. The default is 64.
    pub fn max_in_flight(self, calls: usize) -> Self {
        self.api(|api| api.max_in_flight = calls)
    }

    /// The most text in a result. More is cut by structure, with a note. The default is 48,000.
    pub fn max_result_bytes(self, bytes: usize) -> Self {
        self.api(|api| api.max_result_bytes = bytes)
    }
}

/// How the server meets its clients.
impl ServerBuilder {
    /// The name that clients are told. The default is the API's title.
    pub fn name(self, name: impl Into<String>) -> Self {
        self.server(|server| server.name = Some(name.into()))
    }

    /// What clients are told about using the tools. The default is the API's description.
    pub fn instructions(self, instructions: impl Into<String>) -> Self {
        self.server(|server| server.instructions = Some(instructions.into()))
    }

    /// How the tools are offered.
    pub fn expose(self, expose: Expose) -> Self {
        self.server(|server| server.expose = expose)
    }

    /// The form in which input schemas are listed.
    pub fn schemas(self, schemas: Schemas) -> Self {
        self.server(|server| server.schemas = schemas)
    }

    /// The transport that [`Server::run`] and `main` use.
    pub fn transport(self, transport: Transport) -> Self {
        self.server(|server| server.transport = transport)
    }

    /// Where HTTP is served. The default is `127.0.0.1:8000`.
    pub fn bind(self, address: SocketAddr) -> Self {
        self.server(|server| server.bind = address)
    }

    /// Accepts this Host header, as `name` or `name:port`, besides loopback's names.
    pub fn public_host(self, host: impl Into<String>) -> Self {
        self.server(|server| server.public_hosts.push(host.into()))
    }

    /// Lets pages of this web origin, such as `https://app.example.com`, call the server.
    pub fn allow_origin(self, origin: impl Into<String>) -> Self {
        self.server(|server| server.allow_origins.push(origin.into()))
    }

    /// The bearer token that HTTP callers must bring. It never reaches the API.
    pub fn token(self, token: impl Into<String>) -> Self {
        self.server(|server| server.token = Some(token.into().into()))
    }

    /// Lets HTTP be served beyond loopback although callers are not checked, as behind a proxy that does.
    pub fn allow_unauthenticated(self, allow: bool) -> Self {
        self.server(|server| server.allow_unauthenticated = allow)
    }

    /// The largest HTTP request from a caller. The default is 4 MiB.
    pub fn max_request_bytes(self, bytes: usize) -> Self {
        self.server(|server| server.max_request_bytes = bytes)
    }
}

impl fmt::Debug for ServerBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let titles: Vec<&str> = self.apis.iter().map(|api| api.table.title).collect();
        f.debug_struct("ServerBuilder").field("apis", &titles).finish_non_exhaustive()
    }
}
