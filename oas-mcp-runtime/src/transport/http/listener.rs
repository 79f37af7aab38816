//! Our own HTTP listener: its routes, its limits on slow clients, and a shutdown that loses no call.

use std::convert::Infallible;
use std::net::SocketAddr;
use std::pin::pin;
use std::time::Duration;

use http::{HeaderValue, Request, StatusCode, header};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};
use tokio_io_timeout::TimeoutStream;

use super::{HttpService, Protocol, Response, text};
use crate::{Error, Server};

const MAX_CONNECTIONS: usize = 4096;
/// For a request's head to arrive, which also ends idle connections, and for a caller to take more of a reply.
const CLIENT_TIMEOUT: Duration = Duration::from_secs(30);
/// At shutdown, how long an open connection may still bring a request that is already on its way.
const LAST_CALL: Duration = Duration::from_millis(500);

pub(in crate::transport) async fn serve(
    server: Server,
    shutdown: impl Future<Output = ()>,
) -> Result<(), Error> {
    let settings = &server.0.settings;
    if !settings.bind.ip().is_loopback()
        && !settings.authenticates_callers()
        && !settings.allow_unauthenticated
    {
        return Err(Error::new(format!(
            "anyone who can reach {} could use the API with your credentials; set OAS_MCP_TOKEN or --oauth-issuer, \
             or pass --allow-unauthenticated if something in front of this server checks callers",
            settings.bind,
        )));
    }
    let service = server.http_service()?;
    let (listener, address) = bind(settings.bind).await?;
    let path = if settings.transport == crate::Transport::Sse { "sse" } else { "mcp" };
    tracing::info!(target: "oas_mcp", "listening on http://{address}/{path}");

    let (closing, is_closing) = watch::channel(false);
    let mut connections = JoinSet::new();
    let mut shutdown = pin!(shutdown);
    loop {
        tokio::select! {
            () = &mut shutdown => break,
            Some(_) = connections.join_next() => {}
            accepted = listener.accept(), if connections.len() < MAX_CONNECTIONS => match accepted {
                Ok((stream, _)) => _ = connections.spawn(connection(stream, service.clone(), is_closing.clone())),
                // Most likely out of file descriptors, which closing connections will mend.
                Err(error) => {
                    tracing::warn!("cannot accept a connection: {error}");
                    sleep(Duration::from_millis(100)).await;
                }
            },
        }
    }

    // Closing the listener would reset the connections that the kernel has accepted for us.
    let waiting: Vec<_> = listener
        .into_std()
        .map(|listener| listener.incoming().map_while(Result::ok).take(MAX_CONNECTIONS).collect())
        .unwrap_or_default();
    for stream in waiting
        .into_iter()
        .filter_map(|stream| stream.set_nonblocking(true).and_then(|()| TcpStream::from_std(stream)).ok())
    {
        connections.spawn(connection(stream, service.clone(), is_closing.clone()));
    }
    closing.send_replace(true);
    #[cfg(feature = "sse")]
    service.0.sessions.close();
    tracing::info!(target: "oas_mcp", "shutting down once the calls in flight have ended");
    let longest_call = server.0.apis.iter().map(|api| api.settings.timeout).max().unwrap_or_default();
    _ = timeout(longest_call + Duration::from_secs(5), connections.join_all()).await;
    Ok(())
}

pub(crate) async fn bind(address: SocketAddr) -> Result<(TcpListener, SocketAddr), Error> {
    let bound = TcpListener::bind(address).await.and_then(|listener| Ok((listener.local_addr()?, listener)));
    bound
        .map(|(address, listener)| (listener, address))
        .map_err(|error| Error::new(format!("cannot listen on {address}: {error}")))
}

async fn connection(stream: TcpStream, service: HttpService, mut is_closing: watch::Receiver<bool>) {
    _ = stream.set_nodelay(true);
    let mut stream = TimeoutStream::new(stream);
    stream.set_write_timeout(Some(CLIENT_TIMEOUT));
    let closing = is_closing.clone();
    let answer = hyper::service::service_fn(move |request| {
        let (service, closing) = (service.clone(), closing.clone());
        async move {
            let mut response = route(&service, request).await;
            if *closing.borrow() {
                response.headers_mut().insert(header::CONNECTION, HeaderValue::from_static("close"));
            }
            Ok::<_, Infallible>(response)
        }
    });
    let mut builder = http1::Builder::new();
    builder.timer(TokioTimer::new()).header_read_timeout(CLIENT_TIMEOUT);
    let mut connection = pin!(builder.serve_connection(TokioIo::new(Box::pin(stream)), answer));
    let last_call = async {
        _ = is_closing.wait_for(|closing| *closing).await;
        sleep(LAST_CALL).await;
    };
    tokio::select! {
        _ = &mut connection => return,
        () = last_call => connection.as_mut().graceful_shutdown(),
    }
    _ = connection.await;
}

async fn route(service: &HttpService, request: Request<Incoming>) -> Response {
    match request.uri().path() {
        // Probes come by the pod's address, so no Host check applies. The answer tells nothing.
        "/healthz" => text(StatusCode::OK, "ok"),
        "/mcp" | "/mcp/" => service.respond(request, Protocol::Streamable).await,
        #[cfg(feature = "sse")]
        "/sse" | "/messages" if service.0.server.0.settings.transport == crate::Transport::Sse => {
            service.respond(request, Protocol::Sse).await
        }
        #[cfg(feature = "oauth")]
        path if path.starts_with(super::oauth::METADATA) && service.0.server.0.issuer.is_some() => {
            service.respond(request, Protocol::Streamable).await
        }
        _ => text(StatusCode::NOT_FOUND, "MCP is served at /mcp"),
    }
}
