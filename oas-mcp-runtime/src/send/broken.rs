//! Why a request got no whole reply, and what to do about it.

use std::error::Error;
use std::{fmt, io};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stage {
    Setup,
    Dns,
    Refused,
    Tls,
    Connect,
    /// The request may have arrived.
    Lost,
}

#[derive(Debug, Clone)]
pub(crate) struct Broken {
    pub stage: Stage,
    /// The innermost error's text, which holds no URL.
    cause: String,
}

impl Broken {
    fn new(stage: Stage, error: &(dyn Error + 'static)) -> Self {
        Self { stage, cause: causes(error).last().unwrap_or(error).to_string() }
    }

    pub fn setup(error: &(dyn Error + 'static)) -> Self {
        Self::new(Stage::Setup, error)
    }

    pub fn lost(error: &(dyn Error + 'static)) -> Self {
        Self::new(Stage::Lost, error)
    }

    pub fn may_pass(&self) -> bool {
        matches!(self.stage, Stage::Refused | Stage::Connect | Stage::Lost)
    }

    pub fn advice(&self) -> &'static str {
        match self.stage {
            Stage::Setup => {
                "check the proxy variables and SSL_CERT_FILE, and that root certificates are installed"
            }
            Stage::Dns => "check the base URL's host name and the network",
            Stage::Refused => "check that the API is running, the base URL's port, and any proxy variable",
            Stage::Tls => {
                "check the base URL's scheme, or name the authority that signed the API's certificate in SSL_CERT_FILE"
            }
            Stage::Connect => "check the network and any proxy, then try again",
            Stage::Lost => "try again shortly",
        }
    }
}

impl From<reqwest::Error> for Broken {
    fn from(error: reqwest::Error) -> Self {
        let error = error.without_url();
        let has_kind = |kind| {
            causes(&error).any(|cause| cause.downcast_ref::<io::Error>().is_some_and(|io| io.kind() == kind))
        };
        let stage = match () {
            () if error.is_builder() => Stage::Setup,
            () if error.is_dns() => Stage::Dns,
            () if !error.is_connect() => Stage::Lost,
            () if has_kind(io::ErrorKind::ConnectionRefused) => Stage::Refused,
            // How rustls reports every failed handshake.
            () if has_kind(io::ErrorKind::InvalidData) => Stage::Tls,
            () => Stage::Connect,
        };
        Self::new(stage, &error)
    }
}

impl fmt::Display for Broken {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let what = match self.stage {
            Stage::Setup => "the HTTP client cannot be set up",
            Stage::Dns => "the DNS lookup failed",
            Stage::Refused => return f.write_str("the connection was refused"),
            Stage::Tls => "the TLS handshake failed",
            Stage::Connect => "no connection could be made",
            Stage::Lost => "the connection broke before the whole reply came",
        };
        write!(f, "{what} ({})", self.cause)
    }
}

/// An `io::Error` skips the error that it wraps when it is asked for its source.
fn causes<'e>(error: &'e (dyn Error + 'static)) -> impl Iterator<Item = &'e (dyn Error + 'static)> {
    std::iter::successors(Some(error), |&error| {
        match error.downcast_ref::<io::Error>().and_then(io::Error::get_ref) {
            Some(wrapped) => Some(wrapped as &dyn Error),
            None => error.source(),
        }
    })
}
