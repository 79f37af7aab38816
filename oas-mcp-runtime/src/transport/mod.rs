//! The ways in which clients reach a server.

#[cfg(feature = "http")]
pub(crate) mod http;
#[cfg(feature = "stdio")]
mod lines;
#[cfg(feature = "prometheus")]
mod prometheus;
#[cfg(feature = "stdio")]
mod stdio;

use crate::{Error, Server, Transport};

impl Server {
    /// Serves over the configured [`Transport`]: stdio until its input closes, or HTTP for ever.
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
    #[cfg_attr(not(any(feature = "stdio", feature = "http")), expect(unused_variables, clippy::unused_async))]
    pub async fn run_until(self, shutdown: impl Future<Output = ()>) -> Result<(), Error> {
        for scheme in self.0.apis.iter().flat_map(|api| api.auth.missing()) {
            let or_client = if matches!(scheme.kind, oas_mcp_table::SchemeKind::ClientCredentials(_)) {
                " (or the same with _CLIENT, for id:secret)"
            } else {
                ""
            };
            tracing::warn!(
                "no credential for the security scheme {:?}; set {}{or_client} to send one",
                scheme.name,
                scheme.variable
            );
        }
        #[cfg(feature = "prometheus")]
        self.0.settings.metrics_bind.map(prometheus::install).transpose()?;
        match self.0.settings.transport {
            #[cfg(feature = "stdio")]
            Transport::Stdio => stdio::serve(self, shutdown).await,
            #[cfg(feature = "http")]
            Transport::Http | Transport::Sse => http::serve(self, shutdown).await,
            #[cfg(not(feature = "stdio"))]
            Transport::Stdio => {
                Err(Error::new("the stdio transport needs the feature `stdio` of oas-mcp-runtime"))
            }
            #[cfg(not(feature = "http"))]
            Transport::Http | Transport::Sse => {
                Err(Error::new("HTTP transports need the feature `http` of oas-mcp-runtime"))
            }
        }
    }
}
