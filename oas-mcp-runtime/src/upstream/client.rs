//! Carries a request over the network, or to a tower service in this process.

use std::sync::Mutex;

use bytes::Bytes;
use futures_util::FutureExt;
use http::header::{ACCEPT_ENCODING, CONTENT_LENGTH, HOST, RANGE};
use http::{Extensions, HeaderValue, Method, StatusCode};
use http_body_util::{BodyExt, Full, Limited};
use tower::util::BoxCloneSyncService;
use tower::{BoxError, ServiceExt};
use url::{Origin, Position, Url};

use super::certificates::Certificates;
use super::error::TransportError;
use super::network::Clients;
use super::unpack::{ACCEPTED_CODINGS, Response, unpacked};
use crate::request::{HostAndPort, Request};
use crate::types::{Caller, Error, ErrorKind};

/// The most that is read in answer to a request of our own.
const MAX_FETCHED_BYTES: usize = 1 << 20;

type Service = BoxCloneSyncService<http::Request<Full<Bytes>>, Response, BoxError>;

/// Copies the caller's extension of one type, if it is there.
type ForwardExtension = fn(&Caller, &mut Extensions);

/// What an app has given the builder in place of our own client.
#[derive(Default)]
pub(crate) struct ClientSetup {
    service: Option<Service>,
    forwarded_extensions: Vec<ForwardExtension>,
    /// The mutex only makes the server's builder `Sync`.
    client: Option<Box<Mutex<reqwest::ClientBuilder>>>,
}

impl ClientSetup {
    pub fn set_client(&mut self, client: reqwest::ClientBuilder) {
        self.client = Some(Box::new(client.into()));
    }

    pub fn set_service<S, B>(&mut self, service: S)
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
        let boxed =
            |response: http::Response<B>| response.map(|body| body.map_err(Into::into).boxed_unsync());
        self.service = Some(BoxCloneSyncService::new(service.map_response(boxed).map_err(Into::into)));
    }

    pub fn forward_extension<T: Clone + Send + Sync + 'static>(&mut self) {
        self.forwarded_extensions.push(|caller, extensions| {
            if let Some(value) = caller.extension::<T>() {
                extensions.insert(value.clone());
            }
        });
    }

    pub fn forwards_extensions(&self) -> bool {
        !self.forwarded_extensions.is_empty()
    }

    pub fn has_own_client(&self) -> bool {
        self.client.is_some()
    }

    pub fn is_in_process(&self) -> bool {
        self.service.is_some()
    }
}

pub(crate) struct HttpClient {
    in_process: Option<InProcess>,
    network: Clients,
}

/// A service that answers for one origin. Any other host is reached over the network.
struct InProcess {
    origin: Origin,
    service: Service,
    forwarded_extensions: Vec<ForwardExtension>,
}

/// A request with all its headers, and the extensions that a service in this process gets with it.
pub(super) struct Outgoing {
    pub request: Request,
    pub extensions: Extensions,
}

impl HttpClient {
    pub fn new(
        ClientSetup { service, forwarded_extensions, client }: ClientSetup,
        base: &Url,
        certificates: Certificates,
    ) -> Result<Self, Error> {
        if service.is_none() && !forwarded_extensions.is_empty() {
            return Err(Error::settings(
                "`forward_extension` needs `service`, since an extension cannot cross a network",
            ));
        }
        if base.scheme() == "https" && service.is_none() && client.is_none() && !cfg!(feature = "tls") {
            let message = "the base URL is https, which needs the feature `tls` of oas-mcp-runtime";
            return Err(Error::new(ErrorKind::MissingFeature, message));
        }
        let network = match client.and_then(|client| client.into_inner().ok()) {
            Some(builder) => Clients::given(builder, base, &certificates)
                .map_err(|error| Error::settings(error.to_string()))?,
            None => Clients::own(certificates),
        };
        let in_process =
            service.map(|service| InProcess { origin: base.origin(), service, forwarded_extensions });
        Ok(Self { in_process, network })
    }

    /// Makes a client for hosts other than the API. It has none of the app's headers, and no client certificate.
    pub fn for_other_hosts(certificates: &Certificates) -> Self {
        Self { in_process: None, network: Clients::own(certificates.without_identity()) }
    }

    /// Adds what depends on the way that the request takes.
    pub(super) fn finish(&self, mut request: Request, caller: &Caller) -> Outgoing {
        // Some servers answer 411 to a write that states no length.
        if matches!(request.method, Method::POST | Method::PUT | Method::PATCH) || !request.body.is_empty() {
            request.headers.insert(CONTENT_LENGTH, request.body.len().into());
        }
        let mut extensions = Extensions::new();
        if let Some(local) = self.in_process_for(&request.url) {
            if let Ok(host) = HeaderValue::from_str(caller.host().unwrap_or(authority_of(&request.url))) {
                request.headers.entry(HOST).or_insert(host);
            }
            for forward in &local.forwarded_extensions {
                forward(caller, &mut extensions);
            }
        } else if !request.headers.contains_key(RANGE) {
            // A range of a compressed body could not be decompressed.
            request.headers.entry(ACCEPT_ENCODING).or_insert(HeaderValue::from_static(ACCEPTED_CODINGS));
        }
        Outgoing { request, extensions }
    }

    /// Resolves a link in the answer to a request for `from`. A service in this process was given the caller's Host,
    /// so a link of its own making has that host, and is turned back into one for the service.
    pub(super) fn resolve(&self, from: &Url, link: &str, caller: &Caller) -> Option<Url> {
        let target = from.join(link).ok()?;
        let is_callers = |HostAndPort { host, port }| {
            target.host_str() == Some(&host)
                && (target.port() == port || target.port_or_known_default() == port)
        };
        if self.in_process_for(from).is_none()
            || !caller.host().and_then(HostAndPort::parse).is_some_and(is_callers)
        {
            return Some(target);
        }
        let mut local = from.clone();
        local.set_path(target.path());
        local.set_query(target.query());
        Some(local)
    }

    fn in_process_for(&self, url: &Url) -> Option<&InProcess> {
        self.in_process.as_ref().filter(|local| local.origin == url.origin())
    }

    /// Returns the response as soon as its head has come. Its body is decompressed as it is read.
    pub(super) async fn send(
        &self,
        outgoing: Outgoing,
        is_repeatable: bool,
    ) -> Result<Response, TransportError> {
        let response = match self.in_process_for(&outgoing.request.url) {
            Some(local) => {
                let answering = local.service.clone().oneshot(as_a_server_reads_it(outgoing)?).boxed();
                answering.await.map_err(|error| TransportError::connection_lost(&*error))?
            }
            None => self.send_over_network(outgoing.request, is_repeatable).await?,
        };
        Ok(unpacked(response))
    }

    /// Sends a request of our own, such as for a token, and returns its status and its small body.
    pub(super) async fn fetch(&self, request: Request) -> Result<(StatusCode, Bytes), TransportError> {
        let is_repeatable = request.method.is_safe();
        let (head, body) =
            self.send(self.finish(request, &Caller::local()), is_repeatable).await?.into_parts();
        let body = Limited::new(body, MAX_FETCHED_BYTES).collect().boxed().await;
        Ok((head.status, body.map_err(|error| TransportError::connection_lost(&*error))?.to_bytes()))
    }

    async fn send_over_network(
        &self,
        request: Request,
        is_repeatable: bool,
    ) -> Result<Response, TransportError> {
        let client = self.network.for_url(&request.url, is_repeatable)?;
        let mut outgoing = reqwest::Request::new(request.method, request.url);
        *outgoing.headers_mut() = request.headers;
        *outgoing.body_mut() = (!request.body.is_empty()).then(|| request.body.into());
        let response = http::Response::from(client.execute(outgoing).await?);
        Ok(response.map(|body| body.map_err(|error| error.without_url().into()).boxed_unsync()))
    }
}

/// A request from a socket has its host in a header, and only a path and a query as its URI.
fn as_a_server_reads_it(
    Outgoing { request: Request { method, url, headers, body }, extensions }: Outgoing,
) -> Result<http::Request<Full<Bytes>>, TransportError> {
    let builder = http::Request::builder().method(method).uri(&url[Position::BeforePath..]);
    let mut request = builder.body(Full::new(body)).map_err(|error| TransportError::setup(&error))?;
    *request.headers_mut() = headers;
    *request.extensions_mut() = extensions;
    Ok(request)
}

/// Returns what the Host header would be.
pub(super) fn authority_of(url: &Url) -> &str {
    &url[Position::BeforeHost..Position::AfterPort]
}
