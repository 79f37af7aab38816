//! The builder's settings for the server as a whole.

use std::net::SocketAddr;
use std::sync::Arc;

use http::request::Parts;
use oas_mcp_table::run::{Expose, Schemas, Transport};

use super::ServerBuilder;
use crate::call::Access;
#[cfg(doc)]
use crate::server::Server;
use crate::types::Identity;

/// How the server meets its clients.
impl ServerBuilder {
    /// The name that clients are told. The default is the API's title.
    pub fn name(mut self, name: impl Into<String>) -> Self {
        self.config.name = Some(name.into());
        self
    }

    /// What clients are told about using the tools. The default is the API's description.
    pub fn instructions(mut self, instructions: impl Into<String>) -> Self {
        self.config.instructions = Some(instructions.into());
        self
    }

    /// How the tools are offered.
    pub fn expose(self, expose: Expose) -> Self {
        self.server(|server| server.expose = expose)
    }

    /// The most tools that [`Expose::Auto`] lists, at 100 KB for each 64. The default is 64.
    pub fn max_tools(self, tools: usize) -> Self {
        self.server(|server| server.max_tools = tools)
    }

    /// Adds tools that run a model's JavaScript in a sandbox, from which it can call the generated tools. It needs the
    /// feature `scripts`, and `oas_mcp_runtime::init_scripts();` as the first line of a `main` of your own.
    pub fn scripts(self, scripts: bool) -> Self {
        self.server(|server| server.scripts = scripts)
    }

    /// Asks the user before each destructive call from an MCP client, and refuses it if the client cannot be asked.
    /// It needs the feature `confirm`.
    pub fn confirm(self, confirm: bool) -> Self {
        self.server(|server| server.confirm = confirm)
    }

    /// The key that signs confirmations, of at least 32 bytes. Replicas must share one. The default is random.
    pub fn confirm_key(mut self, key: impl Into<String>) -> Self {
        self.config.confirm_key = Some(key.into().into());
        self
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
        self.server(|server| server.public_host.push(host.into()))
    }

    /// Lets pages of this web origin, such as `https://app.example.com`, call the server.
    pub fn allow_origin(self, origin: impl Into<String>) -> Self {
        self.server(|server| server.allow_origin.push(origin.into()))
    }

    /// The bearer token that HTTP callers must bring. It never reaches the API.
    pub fn caller_token(mut self, token: impl Into<String>) -> Self {
        self.config.caller_token = Some(token.into().into());
        self
    }

    /// HTTP callers must bring an access token from this issuer, meant for this audience: the server's public
    /// `/mcp` address. It needs the feature `oauth`.
    pub fn oauth(self, issuer: impl Into<String>, audience: impl Into<String>) -> Self {
        self.server(|server| {
            server.oauth_issuer = Some(issuer.into());
            server.oauth_audience = Some(audience.into());
        })
    }

    /// Also accepts tokens that name this audience. Entra ID puts the application's id there, and not its address.
    pub fn oauth_accept_audience(self, audience: impl Into<String>) -> Self {
        self.server(|server| server.oauth_accept_audience.push(audience.into()))
    }

    /// Tells clients to ask for this scope at first. Without any, they ask for the access rules' least risky ones.
    pub fn oauth_scope(self, scope: impl Into<String>) -> Self {
        self.server(|server| server.oauth_scope.push(scope.into()))
    }

    /// What clients must put before an access rule's scope when they ask for it, such as Entra ID's `api://app/`.
    /// Tokens hold the scope without it.
    pub fn oauth_scope_prefix(self, prefix: impl Into<String>) -> Self {
        self.server(|server| server.oauth_scope_prefix = prefix.into())
    }

    /// The claim that holds a caller's roles, or a dot path to it. The default is `roles`.
    pub fn oauth_roles_claim(self, claim: impl Into<String>) -> Self {
        self.server(|server| server.oauth_roles_claim = claim.into())
    }

    /// Says who sent each HTTP request, in an app that signs its users in itself. [`Access`] rules, the audit line,
    /// rate limits and [`Caller::subject`](crate::Caller::subject) then use the answer.
    ///
    /// `None` is an anonymous caller, who may use no tool if there are access rules, and every tool if there are
    /// none. Refusing a request is up to the app's own middleware.
    ///
    /// ```
    /// # mod api { oas_mcp_runtime::include_openapi!("doc/pets.yaml"); }
    /// # struct User { name: String, roles: Vec<String> }
    /// use oas_mcp_runtime::Identity;
    ///
    /// let builder = api::server().identify(|request| {
    ///     let user = request.extensions.get::<User>()?;
    ///     Some(Identity::new(&user.name).roles(&user.roles))
    /// });
    /// ```
    pub fn identify(mut self, identify: impl Fn(&Parts) -> Option<Identity> + Send + Sync + 'static) -> Self {
        self.config.identify = Some(Arc::new(identify));
        self
    }

    /// Adds a rule on who may use which tools, beside any in the policy.
    pub fn access(mut self, rule: Access) -> Self {
        self.access.push(rule);
        self
    }

    /// Makes [`Server::run`] install a Prometheus recorder, and serve it here. It needs the feature `prometheus`.
    pub fn metrics_bind(self, address: SocketAddr) -> Self {
        self.server(|server| server.metrics_bind = Some(address))
    }

    /// Lets HTTP be served beyond loopback although callers are not checked, as behind a proxy that does.
    pub fn allow_unauthenticated(self, allow: bool) -> Self {
        self.server(|server| server.allow_unauthenticated = allow)
    }

    /// The largest HTTP request from a caller. The default is 8 MiB.
    pub fn max_request_bytes(self, bytes: usize) -> Self {
        self.server(|server| server.max_request_bytes = bytes)
    }
}
