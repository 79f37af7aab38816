//! MCP over standard input and output.

use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;
use tokio::io::{AsyncRead, AsyncWrite};

use crate::{Error, Server};

type Streams = (Box<dyn AsyncRead + Send + Unpin>, Box<dyn AsyncWrite + Send + Unpin>);

pub(super) async fn serve(server: Server, shutdown: impl Future<Output = ()>) -> Result<(), Error> {
    let (input, output) = sockets().unwrap_or_else(|| {
        let (input, output) = rmcp::transport::io::stdio_pipes();
        (Box::new(input), Box::new(output))
    });
    let (lines, writer) = super::lines::open(input, output);
    let writer = tokio::spawn(writer);
    let serving = async {
        let outcome = match Box::pin(server.serve(lines)).await {
            Ok(running) => running
                .waiting()
                .await
                .map(drop)
                .map_err(|error| Error::new(format!("the server stopped: {error}"))),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            // Its own text would quote the message, arguments and all.
            Err(ServerInitializeError::ExpectedInitializeRequest(_)) => Err(Error::new(
                "the client's first message was neither `initialize` nor a request with its protocol version",
            )),
            Err(error) => Err(Error::new(format!("the MCP handshake failed: {error}"))),
        };
        // A client that has stopped reading must not keep the process alive.
        _ = tokio::time::timeout(std::time::Duration::from_secs(5), writer).await;
        outcome
    };
    tokio::select! {
        outcome = serving => outcome,
        () = shutdown => Ok(()),
    }
}

/// Node gives its children sockets where others give pipes. rmcp would read those on a blocking thread, at
/// the cost of two hand-overs for each message.
#[cfg(unix)]
fn sockets() -> Option<Streams> {
    use std::os::fd::{AsFd, BorrowedFd};
    use std::os::unix::net::UnixStream;

    let socket = |stream: BorrowedFd<'_>| {
        Some(UnixStream::from(stream.try_clone_to_owned().ok()?)).filter(|socket| socket.local_addr().is_ok())
    };
    let (input, output) = (socket(std::io::stdin().as_fd())?, socket(std::io::stdout().as_fd())?);
    let [input, output] = [input, output].map(|socket| {
        socket.set_nonblocking(true).and_then(|()| tokio::net::UnixStream::from_std(socket)).ok()
    });
    Some((Box::new(input?), Box::new(output?)))
}

#[cfg(not(unix))]
fn sockets() -> Option<Streams> {
    None
}
