//! Why a request got no whole response, and what to do about it.

use std::error::Error;
use std::{fmt, io};

use oas_mcp_table::Risk;
use url::Url;

use crate::types::{Audience, Failure, FailureKind, MAY_HAVE_RUN};

#[derive(Debug, Clone)]
pub(crate) struct TransportError {
    stage: Stage,
    /// The innermost error's text, which holds no URL.
    cause: String,
}

/// How far a request had come.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Stage {
    Setup,
    Dns,
    Refused,
    Tls,
    /// The other side has refused our certificate, or the lack of one. It has read no request.
    ClientCertificate,
    Connect,
    /// The connection was made, so the request may have arrived.
    Connected,
}

impl TransportError {
    fn new(stage: Stage, error: &(dyn Error + 'static)) -> Self {
        Self { stage, cause: causes(error).last().unwrap_or(error).to_string() }
    }

    pub fn setup(error: &(dyn Error + 'static)) -> Self {
        Self::new(Stage::Setup, error)
    }

    pub fn connection_lost(error: &(dyn Error + 'static)) -> Self {
        Self::new(Stage::Connected, error)
    }

    /// Whether another attempt may succeed.
    pub fn may_pass(&self) -> bool {
        matches!(self.stage, Stage::Refused | Stage::Connect | Stage::Connected)
    }

    pub fn to_failure(&self, url: &Url, risk: Risk, audience: Audience) -> Failure {
        let (origin, advice) = (url.origin().ascii_serialization(), self.advice(audience));
        let message = match self.stage {
            Stage::Connected if risk != Risk::Read => format!("At {origin}, {self}. {MAY_HAVE_RUN}"),
            Stage::Connected => format!("At {origin}, {self}; {advice}."),
            _ => format!("Nothing was sent to {origin}, because {self}; {advice}."),
        };
        Failure::of(FailureKind::Network, message)
    }

    fn advice(&self, audience: Audience) -> String {
        match self.stage {
            Stage::Setup => {
                "check the proxy variables and SSL_CERT_FILE, and that root certificates are installed".into()
            }
            Stage::Dns => "check the base URL's host name and the network".into(),
            Stage::Refused => {
                "check that the API is running, the base URL's port, and any proxy variable".into()
            }
            // The verifier wraps this cause in a type that has only its text.
            Stage::Tls if self.cause.contains("CaUsedAsEndEntity") => {
                "the API's certificate is marked as a certificate authority's, so it cannot identify a server; \
                 make a new one with `basicConstraints=CA:FALSE`".into()
            }
            Stage::Tls => format!(
                "check the base URL's scheme, or name the authority that signed the API's certificate with {}",
                audience.option("ca_cert")
            ),
            Stage::ClientCertificate => {
                format!("give one that it trusts with {}", audience.option("client_cert"))
            }
            Stage::Connect => "check the network and any proxy, then try again".into(),
            Stage::Connected => "try again shortly".into(),
        }
    }
}

impl From<reqwest::Error> for TransportError {
    fn from(error: reqwest::Error) -> Self {
        // The URL's query may hold an API key.
        let error = error.without_url();
        let has_io_error = |kind| {
            causes(&error).any(|cause| cause.downcast_ref::<io::Error>().is_some_and(|io| io.kind() == kind))
        };
        let stage = if error.is_builder() {
            Stage::Setup
        } else if error.is_dns() {
            Stage::Dns
        } else if causes(&error).any(refuses_certificate) {
            Stage::ClientCertificate
        } else if !error.is_connect() {
            Stage::Connected
        } else if has_io_error(io::ErrorKind::ConnectionRefused) {
            Stage::Refused
        } else if has_io_error(io::ErrorKind::InvalidData) {
            // This is how rustls reports every failed handshake.
            Stage::Tls
        } else {
            Stage::Connect
        };
        Self::new(stage, &error)
    }
}

impl fmt::Display for TransportError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let what = match self.stage {
            Stage::Setup => "the HTTP client cannot be set up",
            Stage::Dns => "the DNS lookup failed",
            Stage::Refused => return f.write_str("the connection was refused"),
            Stage::Tls => "the TLS handshake failed",
            Stage::ClientCertificate => "the server wants a client certificate, and got none that it accepts",
            Stage::Connect => "no connection could be made",
            Stage::Connected => "the connection broke before the whole reply came",
        };
        write!(f, "{what} ({})", self.cause)
    }
}

/// In TLS 1.3 this alert comes after the client has ended its handshake, so it looks like a broken connection.
#[cfg(feature = "tls")]
fn refuses_certificate(error: &(dyn Error + 'static)) -> bool {
    use rustls::AlertDescription as Alert;
    let Some(rustls::Error::AlertReceived(alert)) = error.downcast_ref() else { return false };
    matches!(
        alert,
        Alert::CertificateRequired
            | Alert::BadCertificate
            | Alert::UnsupportedCertificate
            | Alert::CertificateExpired
            | Alert::CertificateRevoked
            | Alert::CertificateUnknown
            | Alert::UnknownCA
    )
}

#[cfg(not(feature = "tls"))]
fn refuses_certificate(_: &(dyn Error + 'static)) -> bool {
    false
}

/// Returns an error and its sources. An `io::Error` skips the error that it wraps when it is asked for its source,
/// so that one is looked up here.
fn causes<'e>(error: &'e (dyn Error + 'static)) -> impl Iterator<Item = &'e (dyn Error + 'static)> {
    std::iter::successors(Some(error), |&error| {
        match error.downcast_ref::<io::Error>().and_then(io::Error::get_ref) {
            Some(wrapped) => Some(wrapped as &dyn Error),
            None => error.source(),
        }
    })
}
