//! Who may talk to the HTTP transports: the Host and Origin checks, and the bearer token.

use http::header::{AUTHORIZATION, HOST, ORIGIN};
use http::request::Parts;
use http::{HeaderValue, StatusCode};
use secrecy::{ExposeSecret, SecretString};
use subtle::ConstantTimeEq;
use url::Url;

use super::Refusal;
use crate::Error;
use crate::address::host_and_port;
use crate::caller::OwnToken;
use crate::settings::ServerSettings;

const LOOPBACK: [&str; 3] = ["localhost", "127.0.0.1", "[::1]"];

pub(crate) struct Guard {
    hosts: Vec<(String, Option<u16>)>,
    origins: Vec<url::Origin>,
    token: Option<SecretString>,
}

impl Guard {
    pub fn new(settings: &ServerSettings) -> Result<Self, Error> {
        // An address is no name that a page could rebind, so the one that we listen on is as safe as loopback's.
        let own = Some(settings.bind)
            .filter(|bind| !bind.ip().is_unspecified())
            .and_then(|bind| host_and_port(&bind.to_string()));
        let mut hosts: Vec<_> = LOOPBACK
            .map(String::from)
            .into_iter()
            .chain(own.map(|(host, _)| host))
            .map(|host| (host, None))
            .collect();
        let audience = settings.oauth_audience.as_deref().and_then(|audience| Url::parse(audience).ok());
        hosts.extend(audience.and_then(|url| Some((url.host_str()?.to_owned(), None))));
        for host in &settings.public_hosts {
            hosts.push(host_and_port(host).ok_or_else(|| {
                Error::new(format!("--public-host takes a host or host:port, not `{host}`"))
            })?);
        }
        let origins = settings.allow_origins.iter().map(|text| {
            origin(text).ok_or_else(|| {
                Error::new(format!(
                    "--allow-origin takes an origin such as https://app.example.com, not `{text}`"
                ))
            })
        });
        if settings.token.as_ref().is_some_and(|token| token.expose_secret().trim().is_empty()) {
            return Err(Error::new("the token for callers is empty"));
        }
        Ok(Self { hosts, origins: origins.collect::<Result<_, _>>()?, token: settings.token.clone() })
    }

    /// Returns the request's Origin, if it is another site's that is allowed.
    pub fn check_site(&self, request: &Parts) -> Result<Option<HeaderValue>, Refusal> {
        let host = request.headers.get(HOST).and_then(|host| host.to_str().ok());
        let host = host.or(request.uri.authority().map(http::uri::Authority::as_str)).and_then(host_and_port);
        let is_ours = |(name, port): &(String, Option<u16>)| {
            self.hosts
                .iter()
                .any(|(known, known_port)| known == name && (known_port.is_none() || known_port == port))
        };
        let host = host
            .filter(is_ours)
            .ok_or(Refusal::new(StatusCode::FORBIDDEN, "this Host is not allowed; see --public-host"))?;
        let Some(header) = request.headers.get(ORIGIN) else { return Ok(None) };
        let text = header.to_str().unwrap_or_default();
        if origin(text).is_some_and(|origin| self.origins.contains(&origin)) {
            return Ok(Some(header.clone()));
        }
        let is_same =
            text.split_once("://").and_then(|(_, authority)| host_and_port(authority)) == Some(host);
        if is_same {
            Ok(None)
        } else {
            Err(Refusal::new(StatusCode::FORBIDDEN, "this Origin is not allowed; see --allow-origin"))
        }
    }

    /// Checks the caller's token, and takes it out of the request so that nothing can pass it on.
    pub fn check_token(&self, request: &mut Parts) -> Result<(), Refusal> {
        let Some(expected) = &self.token else { return Ok(()) };
        let given = take_bearer(request).unwrap_or_default();
        if bool::from(given.as_bytes().ct_eq(expected.expose_secret().as_bytes())) {
            return Ok(());
        }
        Err(Refusal::new(StatusCode::UNAUTHORIZED, "a valid bearer token is required")
            .challenge("Bearer".to_owned()))
    }
}

pub(super) fn take_bearer(request: &mut Parts) -> Option<String> {
    let header = request.headers.remove(AUTHORIZATION)?;
    let (_, token) =
        header.to_str().ok()?.split_once(' ').filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))?;
    request.extensions.insert(OwnToken(token.trim().into()));
    Some(token.trim().to_owned())
}

fn origin(text: &str) -> Option<url::Origin> {
    Url::parse(text)
        .ok()
        .filter(|url| url.path() == "/")
        .map(|url| url.origin())
        .filter(url::Origin::is_tuple)
}
