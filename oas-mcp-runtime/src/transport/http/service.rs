//! Checks each HTTP request, and passes it on to MCP. Streamable HTTP keeps no session, so any replica can take it.

use std::borrow::Cow;
use std::convert::Infallible;
use std::fmt;
use std::sync::Arc;
use std::task::{Context, Poll};

use bytes::Bytes;
use futures_util::future::BoxFuture;
use http::request::Parts;
use http::{HeaderValue, Method, Request, StatusCode, header};
use http_body_util::Full;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use tower::BoxError;

use super::body::read_body;
use super::guard::Guard;
#[cfg(feature = "oauth")]
use super::oauth::ResourceServer;
use super::response::{Refusal, Response, text};
#[cfg(feature = "sse")]
use super::sse::Sessions;
use crate::mcp::Handler;
use crate::transport::endpoint::Endpoint;
use crate::types::{Error, ErrorKind, leave_async_workers, offloadable};

/// MCP over Streamable HTTP as a tower service, with the server's Host, Origin, token and size checks.
///
/// ```
/// # mod api { oas_mcp_runtime::include_openapi!("doc/pets.yaml"); }
/// # let rest = axum::Router::new();
/// let mcp = api::server().service(rest.clone()).build()?.http_service()?;
/// let app: axum::Router = rest.route_service("/mcp", mcp);
/// # Ok::<(), oas_mcp_runtime::Error>(())
/// ```
#[derive(Clone)]
pub struct HttpService(Arc<Shared>);

struct Shared {
    endpoint: Arc<Endpoint>,
    guard: Guard,
    #[cfg(feature = "sse")]
    sessions: Sessions,
    mcp: StreamableHttpService<Handler, NeverSessionManager>,
}

impl HttpService {
    pub(crate) fn new(endpoint: Arc<Endpoint>) -> Result<Self, Error> {
        let options = &endpoint.config.options;
        if !endpoint.handler.registry().rules.is_empty() && !endpoint.config.tells_callers_apart() {
            return Err(Error::for_audience(ErrorKind::Settings, |audience| {
                format!("the access rules need {}, which tells who calls", audience.sign_in())
            }));
        }
        // Host and Origin are checked before the token, and so before rmcp sees the request.
        let config = StreamableHttpServerConfig::default()
            .with_legacy_session_mode(false)
            .with_json_response(true)
            .disable_allowed_hosts()
            .disable_allowed_origins()
            .with_max_request_body_bytes(options.max_request_bytes);
        let handler = endpoint.handler.clone();
        let mcp = StreamableHttpService::new(
            move || Ok(handler.clone()),
            Arc::new(NeverSessionManager::default()),
            config,
        );
        Ok(Self(Arc::new(Shared {
            guard: Guard::new(&endpoint.config)?,
            endpoint,
            #[cfg(feature = "sse")]
            sessions: Sessions::default(),
            mcp,
        })))
    }

    #[cfg(any(feature = "sse", feature = "oauth"))]
    pub(super) fn endpoint(&self) -> &Endpoint {
        &self.0.endpoint
    }

    /// Ends each SSE stream once its requests are answered.
    #[cfg(feature = "sse")]
    pub(super) fn close_sessions(&self) {
        self.0.sessions.close();
    }

    pub(super) async fn respond<B>(&self, request: Request<B>, protocol: Protocol) -> Response
    where
        B: http_body::Body<Error: Into<BoxError>>,
    {
        let (request, body) = request.into_parts();
        let origin = match self.0.guard.check_site(&request) {
            Ok(origin) => origin,
            Err(refusal) => return refusal.into(),
        };
        let mut response = if origin.is_some() && request.method == Method::OPTIONS {
            preflight(&request)
        } else {
            self.authenticate_and_answer(request, body, protocol).await.unwrap_or_else(Response::from)
        };
        if let Some(origin) = origin {
            response.headers_mut().extend([
                (header::ACCESS_CONTROL_ALLOW_ORIGIN, origin),
                (header::ACCESS_CONTROL_EXPOSE_HEADERS, HeaderValue::from_static("www-authenticate")),
                (header::VARY, HeaderValue::from_static("origin")),
            ]);
        }
        response
    }

    async fn authenticate_and_answer<B>(
        &self,
        mut request: Parts,
        body: B,
        protocol: Protocol,
    ) -> Result<Response, Refusal>
    where
        B: http_body::Body<Error: Into<BoxError>>,
    {
        let Shared { endpoint, guard, .. } = &*self.0;
        #[cfg(feature = "oauth")]
        let resource_server = ResourceServer::of(endpoint);
        #[cfg(feature = "oauth")]
        if let Some(server) = resource_server
            && let Some(metadata) = server.metadata(&request).await
        {
            return Ok(metadata);
        }
        guard.check_token(&mut request)?;
        #[cfg(feature = "oauth")]
        if let Some(server) = resource_server {
            server.authenticate(&mut request).await?;
        }
        let (body, memory) = read_body(body, &endpoint.config).await?;
        let service = self.clone();
        let answering = async move {
            if memory.is_large() {
                leave_async_workers().await;
            }
            let response = service.answer(request, body, protocol).await;
            drop(memory);
            response
        };
        offloadable(Box::pin(answering)).await
    }

    async fn answer(&self, request: Parts, body: Bytes, protocol: Protocol) -> Result<Response, Refusal> {
        #[cfg(feature = "oauth")]
        if let Some(server) = ResourceServer::of(&self.0.endpoint) {
            server.require_scope(&request, &body)?;
        }
        let body = match oas_mcp_schema::expose_rounding(&body) {
            Cow::Borrowed(_) => body,
            Cow::Owned(changed) => changed.into(),
        };
        match protocol {
            Protocol::Streamable => {
                Ok(self.0.mcp.handle(Request::from_parts(request, Full::new(body))).await)
            }
            #[cfg(feature = "sse")]
            Protocol::Sse => self.0.sessions.respond(&self.0.endpoint.handler, request, &body).await,
        }
    }
}

#[derive(Clone, Copy)]
pub(super) enum Protocol {
    Streamable,
    #[cfg(feature = "sse")]
    Sse,
}

fn preflight(request: &Parts) -> Response {
    let mut response = text(StatusCode::NO_CONTENT, "");
    let asked = request.headers.get(header::ACCESS_CONTROL_REQUEST_HEADERS).cloned();
    response
        .headers_mut()
        .insert(header::ACCESS_CONTROL_ALLOW_METHODS, HeaderValue::from_static("GET, POST"));
    response.headers_mut().extend(asked.map(|headers| (header::ACCESS_CONTROL_ALLOW_HEADERS, headers)));
    response
}

impl<B> tower::Service<Request<B>> for HttpService
where
    B: http_body::Body<Data: Send, Error: Into<BoxError>> + Send + 'static,
{
    type Response = Response;
    type Error = Infallible;
    type Future = BoxFuture<'static, Result<Response, Infallible>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: Request<B>) -> Self::Future {
        let service = self.clone();
        Box::pin(async move { Ok(service.respond(request, Protocol::Streamable).await) })
    }
}

impl fmt::Debug for HttpService {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HttpService").finish_non_exhaustive()
    }
}
