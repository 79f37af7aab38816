//! Who may talk to the HTTP transports: the Host and Origin checks, and the bearer token.

use http::header::{AUTHORIZATION, HOST, ORIGIN};
use http::request::Parts;
use http::{HeaderValue, StatusCode};
use oas_mcp_table::run::ServerOptions;
use secrecy::{ExposeSecret, SecretString};
use subtle::ConstantTimeEq;
use url::Url;

use super::response::Refusal;
use crate::config::ServerConfig;
use crate::request::HostAndPort;
use crate::types::{Audience, CallerToken, Error};

const LOOPBACK: [&str; 3] = ["localhost", "127.0.0.1", "[::1]"];

pub(super) struct Guard {
    hosts: Vec<HostAndPort>,
    origins: Vec<url::Origin>,
    token: Option<SecretString>,
    audience: Audience,
}

impl Guard {
    pub fn new(config: &ServerConfig) -> Result<Self, Error> {
        let mut origins = Vec::new();
        for text in &config.options.allow_origin {
            let complaint = || format!("takes an origin such as https://app.example.com, not `{text}`");
            origins.push(parse_origin(text).ok_or_else(|| Error::about_option("allow_origin", complaint()))?);
        }
        if config.caller_token.as_ref().is_some_and(|token| token.expose_secret().trim().is_empty()) {
            return Err(Error::settings("the token for callers is empty"));
        }
        if config.is_token_blank && !config.authenticates_callers() && !config.options.allow_unauthenticated {
            return Err(Error::settings(
                "OAS_MCP_TOKEN is empty; give it a value, or unset it to let any caller in",
            ));
        }
        Ok(Self {
            hosts: own_hosts(&config.options)?,
            origins,
            token: config.caller_token.clone(),
            audience: config.audience,
        })
    }

    /// Checks the Host and the Origin. It returns the Origin if that is another site's, which then needs CORS headers.
    pub fn check_site(&self, request: &Parts) -> Result<Option<HeaderValue>, Refusal> {
        let header = request.headers.get(HOST).and_then(|host| host.to_str().ok());
        let host =
            header.or(request.uri.authority().map(http::uri::Authority::as_str)).and_then(HostAndPort::parse);
        let Some(host) = host.filter(|host| self.is_own_host(host)) else {
            return Err(self.not_allowed("Host", "public_host"));
        };
        let Some(origin) = request.headers.get(ORIGIN) else { return Ok(None) };
        let text = origin.to_str().unwrap_or_default();
        if parse_origin(text).is_some_and(|origin| self.origins.contains(&origin)) {
            return Ok(Some(origin.clone()));
        }
        if text.split_once("://").and_then(|(_, authority)| HostAndPort::parse(authority)) != Some(host) {
            return Err(self.not_allowed("Origin", "allow_origin"));
        }
        Ok(None)
    }

    fn not_allowed(&self, header: &str, option: &str) -> Refusal {
        let reason = format!("this {header} is not allowed; see {}", self.audience.option(option));
        Refusal::new(StatusCode::FORBIDDEN, reason)
    }

    fn is_own_host(&self, given: &HostAndPort) -> bool {
        self.hosts.iter().any(|own| own.host == given.host && (own.port.is_none() || own.port == given.port))
    }

    /// Checks the caller's token, and takes it out of the request so that nothing can pass it on.
    pub fn check_token(&self, request: &mut Parts) -> Result<(), Refusal> {
        let Some(expected) = &self.token else { return Ok(()) };
        let given = take_bearer(request).unwrap_or_default();
        if bool::from(given.as_bytes().ct_eq(expected.expose_secret().as_bytes())) {
            return Ok(());
        }
        Err(Refusal::new(StatusCode::UNAUTHORIZED, "a valid bearer token is required")
            .with_challenge("Bearer".to_owned()))
    }
}

/// Returns the names by which callers may reach us.
fn own_hosts(options: &ServerOptions) -> Result<Vec<HostAndPort>, Error> {
    let mut names = LOOPBACK.map(String::from).to_vec();
    // An address is no name that a page could rebind, so the one that we listen on is as safe as loopback's.
    if !options.bind.ip().is_unspecified() {
        names.extend(HostAndPort::parse(&options.bind.to_string()).map(|own| own.host));
    }
    let audience = options.oauth_audience.as_deref().and_then(|audience| Url::parse(audience).ok());
    names.extend(audience.as_ref().and_then(Url::host_str).map(String::from));
    let mut hosts: Vec<_> = names.into_iter().map(|host| HostAndPort { host, port: None }).collect();
    for text in &options.public_host {
        hosts.push(HostAndPort::from_option("public_host", text)?);
    }
    Ok(hosts)
}

pub(super) fn take_bearer(request: &mut Parts) -> Option<String> {
    let header = request.headers.remove(AUTHORIZATION)?;
    let (_, token) =
        header.to_str().ok()?.split_once(' ').filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))?;
    request.extensions.insert(CallerToken(token.trim().into()));
    Some(token.trim().to_owned())
}

fn parse_origin(text: &str) -> Option<url::Origin> {
    Url::parse(text)
        .ok()
        .filter(|url| url.path() == "/")
        .map(|url| url.origin())
        .filter(url::Origin::is_tuple)
}
