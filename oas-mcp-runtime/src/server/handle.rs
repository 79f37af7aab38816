//! The server, as an app holds it.

use std::fmt;
use std::sync::Arc;

use rmcp::handler::server::router::tool::ToolRouter;
use rmcp::model::{CallToolRequestParams, CallToolResponse, ListToolsResult, PaginatedRequestParams, Tool};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};

use super::client::Client;
use super::items::Items;
use crate::mcp::{Scope, add_to_router};
use crate::present::Reader;
#[cfg(feature = "http")]
use crate::transport::HttpService;
use crate::transport::{self, Endpoint};
use crate::types::body::Body;
use crate::types::wire::{Arguments, Paged};
use crate::types::{Caller, Error, Failure, FailureKind, Object, Reply};

/// An MCP server, and a client of its APIs. It is cheap to clone, and is an [`rmcp::ServerHandler`].
///
/// ```no_run
/// # mod api { oas_mcp_runtime::include_openapi!("doc/pets.yaml"); }
/// # async fn example() -> Result<(), Box<dyn std::error::Error>> {
/// let server = api::server().env().build()?;
/// let pet = server.call(api::GetPetById::new(7)).await?.value()?;
/// server.run().await?;
/// # Ok(()) }
/// ```
pub struct Server {
    pub(crate) endpoint: Arc<Endpoint>,
    origin: Origin,
}

/// Where a copy of a server was made.
#[derive(Clone, Copy, PartialEq)]
enum Origin {
    App,
    /// The copy was made for an HTTP caller or inside a tool with annotations, most likely for a task that should keep
    /// to the same limits.
    Request,
}

impl Clone for Server {
    fn clone(&self) -> Self {
        let is_serving =
            Caller::current().is_some_and(|caller| !caller.is_local()) || Scope::current_promise().is_some();
        Self {
            endpoint: Arc::clone(&self.endpoint),
            origin: if is_serving { Origin::Request } else { self.origin },
        }
    }
}

impl Server {
    pub(super) fn new(endpoint: Endpoint) -> Self {
        Self { endpoint: Arc::new(endpoint), origin: Origin::App }
    }

    /// Serves over the configured [`Transport`](crate::Transport): stdio until its input closes, or HTTP for ever.
    ///
    /// # Errors
    /// If the transport's feature is off, or it cannot start.
    pub async fn run(self) -> Result<(), Error> {
        self.run_until(std::future::pending()).await
    }

    /// As [`run`](Self::run), but once `shutdown` is ready, HTTP takes no new calls and ends when the others have.
    ///
    /// # Errors
    /// As [`run`](Self::run).
    pub async fn run_until(self, shutdown: impl Future<Output = ()>) -> Result<(), Error> {
        transport::serve(self.endpoint, shutdown).await
    }

    /// Returns this server as a service to mount at any path of the app's own router. With OAuth, mount it at
    /// `/.well-known/oauth-protected-resource/{*path}` too, where it answers with its metadata.
    ///
    /// # Errors
    /// If a public host or an allowed origin is malformed, or there are access rules and nothing that tells who calls.
    #[cfg(feature = "http")]
    pub fn http_service(&self) -> Result<HttpService, Error> {
        HttpService::new(Arc::clone(&self.endpoint))
    }

    /// Adds the generated tools to the router of a hand-written rmcp server. In the tools that the router already
    /// has, [`Server::call`] and a [`Client`] then act as the caller who is being served.
    ///
    /// # Errors
    /// If the router already has a tool with one of their names.
    pub fn add_to<S: Send + Sync + 'static>(&self, router: ToolRouter<S>) -> Result<ToolRouter<S>, Error> {
        add_to_router(&self.endpoint.handler, router)
    }

    /// Calls a tool from Rust, through the same checks and hooks as a model's call, and returns its whole reply.
    ///
    /// In a hook or a hand-written tool, it acts as the [caller who is being served](Caller::current), under that
    /// caller's access rules and credentials, and within that call's deadline. Anywhere else it is the app's own call,
    /// except that a clone which was made for a caller refuses to call from another task: give that task a [`Client`].
    ///
    /// # Errors
    /// Whatever a model would get as a tool error.
    pub fn call<A: Arguments>(&self, arguments: A) -> impl Future<Output = Result<Reply<A::Reply>, Failure>> {
        let client = self.current_client();
        async move { client?.call(arguments).await }
    }

    /// Returns the items of all the pages of a list, from the page that the arguments ask for. Each page is a
    /// [`call`](Self::call). If the API has more that cannot be reached, the last item is an error.
    ///
    /// ```no_run
    /// # mod api { oas_mcp_runtime::include_openapi!("doc/pets.yaml"); }
    /// # async fn example(server: oas_mcp_runtime::Server) -> Result<(), oas_mcp_runtime::Failure> {
    /// let mut pets = server.items(api::ListPets::default());
    /// while let Some(pet) = pets.next().await {
    ///     println!("{}", pet?.name);
    /// }
    /// # Ok(()) }
    /// ```
    pub fn items<A: Paged>(&self, arguments: A) -> Items<<A::Item as Body>::Value> {
        self.current_client().map_or_else(Items::failed, |client| client.items(arguments))
    }

    /// Calls a generated or a hand-written tool by name, as this caller. [`Caller::default`] stands for whomever
    /// [`call`](Self::call) would act as.
    ///
    /// # Errors
    /// Whatever a model would get as a tool error, or [`FailureKind::UnknownTool`].
    pub async fn call_json(&self, tool: &str, arguments: Object, caller: Caller) -> Result<Reply, Failure> {
        let client = if caller.is_local() { self.current_client()? } else { self.as_caller(caller) };
        client.call_json(tool, arguments).await
    }

    /// Returns a client whose calls are the app's own, even while a caller is being served. They pass every access
    /// rule, and carry no caller's credentials.
    pub fn as_app(&self) -> Client {
        self.as_caller(Caller::local()).as_app()
    }

    /// Returns a client whose calls are this caller's, on any task. An [`Identity`](crate::Identity) will do for a
    /// caller, and [`Caller::default`] is an anonymous one.
    pub fn as_caller(&self, caller: impl Into<Caller>) -> Client {
        let handler = &self.endpoint.handler;
        Client::new(handler.clone(), handler.identified(caller.into().or_anonymous()).through_code())
    }

    /// Returns a client for the subcommand `call` and the console. A model may be at a shell too, so this client has
    /// no hidden tools.
    pub(crate) fn as_local_user(&self) -> Client {
        Client::new(self.endpoint.handler.clone(), Caller::local())
    }

    fn current_client(&self) -> Result<Client, Failure> {
        match (Caller::current(), self.origin) {
            (Some(caller), _) => Ok(self.as_caller(caller)),
            (None, Origin::App) => Ok(self.as_app()),
            (None, Origin::Request) => Err(Failure::not_sent(
                FailureKind::Internal,
                "the server's code took a call out of its request without saying whose \
                 it is. It must use `Server::as_caller` or `Server::as_app`",
            )),
        }
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> rmcp::model::ServerConfig {
        self.endpoint.handler.get_info()
    }

    async fn list_tools(
        &self,
        request: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        self.endpoint.handler.list_tools(request, context).await
    }

    fn get_tool(&self, name: &str) -> Option<Tool> {
        self.endpoint.handler.get_tool(name)
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        self.endpoint.handler.call_tool(request, context).await
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Server")
            .field("tools", &self.endpoint.handler.registry().generated().count())
            .finish_non_exhaustive()
    }
}

/// Calls a tool, and returns its reply as a model gets it.
///
/// # Errors
/// Whatever a model would get as a tool error.
pub async fn call_as_model(server: &Server, tool: &str, arguments: Object) -> Result<Reply, Failure> {
    server.as_local_user().call_for(Reader::Model, tool, arguments, &[]).await
}
