//! Sends a request to an API: with its credentials, within the limits, and again if that is safe.

mod attempts;
mod auth;
#[cfg_attr(not(feature = "tls"), path = "no_certificates.rs")]
mod certificates;
mod client;
#[cfg(any(feature = "login", feature = "oauth"))]
mod discovery;
mod error;
#[cfg(feature = "oauth")]
mod issuer;
mod limits;
mod network;
mod read;
mod redirect;
mod send;
mod send_hook;
#[cfg(feature = "login")]
pub(crate) mod sign_in;
#[cfg(feature = "tls")]
mod tls;
mod token_endpoint;
mod unpack;

pub(crate) use attempts::SendContext;
pub(crate) use auth::ArgumentCredentials;
#[cfg(feature = "cli")]
pub(crate) use auth::MASK;
#[cfg(feature = "cli")]
pub(crate) use certificates::Certificates;
#[cfg(feature = "oauth")]
pub(crate) use issuer::{Issuer, Rejection};
#[cfg(feature = "cli")]
pub(crate) use network::builder_for;
pub(crate) use read::Progress;
pub(crate) use send::{SharedSetup, Upstream, UpstreamResponse, UpstreamSetup};
#[cfg(all(feature = "tls", feature = "cli"))]
pub(crate) use tls::install_provider;
