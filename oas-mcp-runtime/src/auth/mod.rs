//! Chooses the credentials of each call.

mod credentials;
mod grant;
mod tokens;

use std::sync::Arc;

pub use credentials::Credentials;
use credentials::{Key, Keys, header_name};
use futures_util::future::BoxFuture;
pub(crate) use grant::Grant;
use grant::{Origin, place_of};
use http::HeaderName;
use oas_mcp_table::{Location, SchemeKind, Table, Tool};
use secrecy::ExposeSecret;
use tokens::{Order, Tokens};
use url::Url;

use crate::address::Address;
use crate::api::Api;
use crate::settings::{ApiSettings, ServerSettings, Source, variable};
use crate::shape::Redactor;
use crate::{Caller, Error, Failure, FailureKind};

pub(crate) type Provider =
    dyn Fn(&'static Tool, Caller) -> BoxFuture<'static, Result<Credentials, Failure>> + Send + Sync;

const BEARER: SchemeKind = SchemeKind::Authorization("Bearer");

pub(crate) struct Auth {
    table: &'static Table,
    fixed: Keys,
    /// The configured headers that are no secret.
    plain: Vec<(HeaderName, String)>,
    forwarded: Vec<HeaderName>,
    /// The variables that the user named, for the advice on a 401.
    variables: Vec<String>,
    provider: Option<Arc<Provider>>,
    tokens: Tokens,
    redactor: Redactor,
}

impl Auth {
    pub fn new(
        table: &'static Table,
        settings: &ApiSettings,
        server: &ServerSettings,
        address: &Address,
        provider: Option<Arc<Provider>>,
    ) -> Result<Self, Error> {
        let mut variables = Vec::new();
        let mut read = |name: &String| {
            variables.push(name.clone());
            variable(name)?.ok_or_else(|| {
                Error::new(format!("the variable {name} should hold a credential, but it is not set"))
            })
        };
        let mut credentials = settings.credentials.clone();
        if let Some(name) = &settings.bearer_env {
            credentials = credentials.bearer(read(name)?);
        }
        let mut plain = Vec::new();
        for (at, (name, source)) in settings.headers.iter().enumerate() {
            match source {
                _ if settings.headers[at + 1..].iter().any(|(later, _)| later.eq_ignore_ascii_case(name)) => {
                }
                Source::Variable(variable) => credentials = credentials.header(name, read(variable)?),
                Source::Literal(value)
                    if is_secret_header(name, table) || value.expose_secret().contains(char::is_control) =>
                {
                    credentials = credentials.header(name, value.expose_secret());
                }
                Source::Literal(value) => {
                    plain.push((header_name(name).map_err(Error::new)?, value.expose_secret().to_owned()))
                }
            }
        }
        let fixed = Keys::new(&credentials, table).map_err(Error::new)?;
        let forwarded = settings
            .forward_headers
            .iter()
            .map(|name| forwardable(name, server))
            .collect::<Result<Vec<_>, _>>()?;

        let sends_something = fixed.secrets().next().is_some()
            || provider.is_some()
            || !forwarded.is_empty()
            || !plain.is_empty();
        if sends_something && address.is_unvouched(table) {
            return Err(Error::new(format!(
                "the document was fetched from one origin and names another, {}, which would get your credentials; \
                 if you trust it, start with {}",
                address.base.origin().ascii_serialization(),
                address.flag_for(&address.base),
            )));
        }
        for (scheme, _) in
            fixed.schemes.iter().filter(|(scheme, _)| matches!(fixed.scheme(*scheme), Some(Key::Client(_))))
        {
            token_endpoint(table.schemes[*scheme].kind, address).map_err(Error::new)?;
        }
        let redactor = Redactor::default().with(fixed.secrets().chain(&server.token));
        Ok(Self { table, fixed, plain, forwarded, variables, provider, tokens: Tokens::default(), redactor })
    }

    /// Whether a configured or forwarded header has this name.
    pub fn fills(&self, header: &str) -> bool {
        let names =
            self.fixed.headers.iter().map(|(name, _)| name).chain(self.plain.iter().map(|(name, _)| name));
        names.chain(&self.forwarded).any(|name| name.as_str().eq_ignore_ascii_case(header))
    }

    /// The schemes that tools ask for and nothing fills.
    pub fn missing(&self) -> impl Iterator<Item = &'static oas_mcp_table::Scheme> {
        let is_missing = |(index, scheme): &(usize, &oas_mcp_table::Scheme)| {
            let (location, name) = place_of(scheme.kind);
            let is_filled = location == Location::Header
                && (self.fills(name)
                    || self.fixed.bearer.is_some() && name.eq_ignore_ascii_case("authorization"));
            let asks = |tool: &Tool| {
                tool.security.alternatives.iter().any(|all| all.iter().any(|(other, _)| other == index))
            };
            self.provider.is_none()
                && self.fixed.scheme(*index).is_none()
                && !is_filled
                && self.table.tools.iter().any(asks)
        };
        self.table.schemes.iter().enumerate().filter(is_missing).map(|(_, scheme)| scheme)
    }

    pub async fn grant(&self, api: &Api, tool: &'static Tool, caller: &Caller) -> Result<Grant, Failure> {
        let refused = |fault: String| {
            Failure::of(FailureKind::Credentials, format!("Nothing was sent, because {fault}."))
        };
        let provided = match &self.provider {
            Some(provider) => {
                Keys::new(&provider(tool, caller.clone()).await?, self.table).map_err(refused)?
            }
            None => Keys::default(),
        };
        let mut grant = Grant::default();
        grant.secrets.extend(provided.secrets().cloned());
        for (name, value) in
            self.forwarded.iter().filter_map(|name| Some((name, caller.header(name.as_str())?)))
        {
            if !caller.is_own_token(value) {
                grant.put(Origin::Forwarded, (Location::Header, name.as_str()), value.to_owned());
                grant.secrets.push(value.into());
                grant.sources.push(format!("the caller's {name} header"));
            }
        }
        self.put_headers(&mut grant, tool, &provided, &|secret| secret);

        for (index, scopes, origin, key) in self.choose(tool, &grant, &provided) {
            let scheme = &self.table.schemes[index];
            match key {
                Key::Ready(secret) => grant.put_scheme(origin, scheme.kind, secret.expose_secret()),
                Key::Client(client) => {
                    let endpoint = token_endpoint(scheme.kind, &api.address).map_err(refused)?;
                    let form =
                        vec![("grant_type", "client_credentials".to_owned()), ("scope", scopes.to_owned())];
                    let order = Order { endpoint, client: client.expose_secret().to_owned(), form };
                    self.redeem(api, &mut grant, (index, origin, order)).await?;
                }
            }
            let suffix = if matches!(key, Key::Client(_)) { "_CLIENT" } else { "" };
            grant.sources.extend((origin == Origin::Scheme).then(|| format!("{}{suffix}", scheme.variable)));
        }
        Ok(grant)
    }

    /// Puts the headers that go with every call. `show` may mask the secret ones.
    fn put_headers(&self, grant: &mut Grant, tool: &Tool, provided: &Keys, show: &dyn Fn(&str) -> &str) {
        for (name, value) in &self.plain {
            grant.put(Origin::Configured, (Location::Header, name.as_str()), value.clone());
        }
        for (origin, keys) in [(Origin::Configured, &self.fixed), (Origin::Provided, provided)] {
            let bearer = keys.bearer.as_ref().filter(|_| !tool.security.public);
            if let Some(token) = bearer {
                grant.put_scheme(origin, BEARER, show(token.expose_secret()));
            }
            for (name, value) in &keys.headers {
                grant.put(origin, (Location::Header, name.as_str()), show(value.expose_secret()).to_owned());
            }
            match origin {
                _ if bearer.is_none() && keys.headers.is_empty() => {}
                Origin::Configured if !self.variables.is_empty() => {
                    grant.sources.extend_from_slice(&self.variables)
                }
                _ => grant.sources.push("the server's configuration".to_owned()),
            }
        }
    }

    /// The keys of the first alternative that can be met in full, and those that stand in for parameters.
    fn choose<'k>(
        &'k self,
        tool: &Tool,
        grant: &Grant,
        provided: &'k Keys,
    ) -> Vec<(usize, &'static str, Origin, &'k Key)> {
        let key = |&(index, scopes): &(usize, &'static str)| {
            let own = provided.scheme(index).map(|key| (index, scopes, Origin::Provided, key));
            own.or_else(|| Some((index, scopes, Origin::Scheme, self.fixed.scheme(index)?)))
        };
        let is_met = |scheme: &(usize, &'static str)| {
            key(scheme).is_some() || grant.fills(place_of(self.table.schemes[scheme.0].kind))
        };
        let met = tool.security.alternatives.iter().filter(|all| all.iter().all(is_met));
        // One that the provider has a key for comes first, then one that we have any key for.
        let best =
            met.min_by_key(|all| std::cmp::Reverse(all.iter().filter_map(key).map(|found| found.2).max()));
        let declared = tool.security.keys.iter().map(|index| (*index, ""));
        best.into_iter()
            .flat_map(|all| all.iter().copied())
            .chain(declared)
            .filter_map(|scheme| key(&scheme))
            .collect()
    }

    async fn redeem(
        &self,
        api: &Api,
        grant: &mut Grant,
        (index, origin, order): (usize, Origin, Order),
    ) -> Result<(), Failure> {
        let ticket = self
            .tokens
            .get(order, &api.upstream)
            .await
            .map_err(|failure| self.redactor(grant).failure(failure))?;
        grant.put_scheme(origin, BEARER, ticket.token.expose_secret());
        grant.secrets.push(ticket.token.clone());
        grant.tickets.push((index, origin, ticket));
        Ok(())
    }

    /// Forgets the fetched tokens that the API refused, so that the next call gets new ones.
    pub async fn forget(&self, grant: &Grant) {
        for (.., ticket) in &grant.tickets {
            self.tokens.forget(ticket).await;
        }
    }

    pub async fn renew(&self, api: &Api, grant: &mut Grant) -> Result<(), Failure> {
        for (index, origin, ticket) in std::mem::take(&mut grant.tickets) {
            self.redeem(api, grant, (index, origin, ticket.order)).await?;
        }
        Ok(())
    }

    /// A grant that shows where credentials would go, and holds none.
    #[cfg(feature = "cli")]
    pub fn masked(&self, tool: &Tool) -> Grant {
        const MASK: &str = "REDACTED";
        let (mut grant, none) = (Grant::default(), Keys::default());
        self.put_headers(&mut grant, tool, &none, &|_| MASK);
        for (index, _, origin, _) in self.choose(tool, &grant, &none) {
            match self.table.schemes[index].kind {
                SchemeKind::Basic => grant.put_scheme(origin, SchemeKind::Authorization("Basic"), MASK),
                kind => grant.put_scheme(origin, kind, MASK),
            }
        }
        grant
    }

    pub fn redactor(&self, grant: &Grant) -> Redactor {
        self.redactor.with(&grant.secrets)
    }
}

fn is_secret_header(name: &str, table: &Table) -> bool {
    const TELLING: [&str; 9] =
        ["auth", "cookie", "key", "token", "secret", "pass", "session", "signature", "credential"];
    let name = name.to_ascii_lowercase();
    TELLING.iter().any(|word| name.contains(word))
        || table.schemes.iter().any(|scheme| place_of(scheme.kind).1.eq_ignore_ascii_case(&name))
}

fn forwardable(name: &str, server: &ServerSettings) -> Result<HeaderName, Error> {
    let name = header_name(name).map_err(Error::new)?;
    match name.as_str() {
        "authorization" if server.authenticates_callers() => Err(Error::new(
            "--forward-header Authorization would hand the API the token by which callers authenticate to this \
             server; have them send the API's credential in another header",
        )),
        "host" | "content-type" | "accept" | "accept-encoding" | "proxy-authorization" => Err(Error::new(
            format!("the header {name} is about the request to this server, so it cannot be forwarded"),
        )),
        _ => Ok(name),
    }
}

fn token_endpoint(kind: SchemeKind, address: &Address) -> Result<Url, String> {
    let SchemeKind::ClientCredentials(written) = kind else {
        return Err("the scheme has no token URL".to_owned());
    };
    let url = address.base.join(written).map_err(|_| "the document's tokenUrl is not a URL".to_owned())?;
    if address.may_reach(&url) {
        return Ok(url);
    }
    Err(format!(
        "the client's secret would go to {}, which is not the API's origin; if you trust it, start with {}",
        url.origin().ascii_serialization(),
        address.flag_for(&url),
    ))
}
