//! Starts the configured transport.

use std::sync::Arc;

use oas_mcp_table::run::Transport;

use super::endpoint::Endpoint;
use crate::types::Error;
#[cfg(not(all(feature = "stdio", feature = "http")))]
use crate::types::ErrorKind;

#[cfg_attr(not(any(feature = "stdio", feature = "http")), expect(unused_variables))]
pub(crate) async fn serve(endpoint: Arc<Endpoint>, shutdown: impl Future<Output = ()>) -> Result<(), Error> {
    warn_of_missing_credentials(&endpoint);
    #[cfg(feature = "prometheus")]
    if let Some(address) = endpoint.config.options.metrics_bind {
        super::prometheus::install(address)?;
    }
    match endpoint.config.options.transport {
        #[cfg(feature = "stdio")]
        Transport::Stdio => super::stdio::serve(endpoint.handler.clone(), shutdown).await,
        #[cfg(not(feature = "stdio"))]
        Transport::Stdio => Err(Error::new(
            ErrorKind::MissingFeature,
            "the stdio transport needs the feature `stdio` of oas-mcp-runtime",
        )),
        #[cfg(feature = "http")]
        _ => super::http::serve(endpoint, shutdown).await,
        #[cfg(not(feature = "http"))]
        _ => Err(Error::new(
            ErrorKind::MissingFeature,
            "HTTP transports need the feature `http` of oas-mcp-runtime",
        )),
    }
}

fn warn_of_missing_credentials(endpoint: &Endpoint) {
    let apis = endpoint.handler.registry().apis.iter();
    for api in apis.clone().filter(|api| !api.upstream.may_have_certificate) {
        if api.table.tools.iter().any(|tool| tool.security.certificate) {
            let option = endpoint.config.audience.option("client_cert");
            tracing::warn!("the API asks for a client certificate; give one with {option}");
        }
    }
    for warning in apis.filter_map(|api| api.upstream.authorizer.missing_credentials()) {
        tracing::warn!("{warning}");
    }
}
