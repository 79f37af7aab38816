//! Gathers the credentials of each call from all their sources.

mod changing;

use std::collections::BTreeSet;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use http::StatusCode;
#[cfg(feature = "cli")]
use oas_mcp_table::SchemeKind;
use oas_mcp_table::run::TokenAuth;
use oas_mcp_table::{Location, Risk, Scheme, Table, Tool};
use secrecy::{ExposeSecret, SecretString};

use self::changing::token_endpoint;
use super::advice::{self, Origin, Setup};
use super::choose::{Available, Chosen};
use super::configured::Configured;
#[cfg(feature = "oauth")]
use super::exchange::TokenExchange;
use super::filled::{secret_places, without_constants};
use super::grant::{RequestCredentials, Source};
use super::keys::{BEARER, Key, Keys, Place, is_secret_header, secret_for};
use super::known_secrets::KnownSecrets;
use super::renewable::{Renewable, Supplier};
use super::tokens::TokenCache;
use crate::config::{ApiConfig, ServerConfig};
use crate::request::Address;
use crate::response::{Redactor, Secret};
use crate::types::{Caller, CallerToken, Credentials, Error, Failure, FailureKind};
use crate::upstream::client::HttpClient;
#[cfg(feature = "oauth")]
use crate::upstream::issuer::Issuer;
#[cfg(feature = "login")]
use crate::upstream::sign_in::SignIns;

/// What a preview shows in the place of a secret.
#[cfg(feature = "cli")]
pub(crate) const MASK: &str = "REDACTED";

/// The app's own source of credentials.
pub(crate) type Provider =
    dyn Fn(&'static Tool, Caller) -> BoxFuture<'static, Result<Credentials, Failure>> + Send + Sync;

/// The ways in which the app's own code tells the API who calls.
pub(crate) struct AppCredentials {
    pub provider: Option<Arc<Provider>>,
    pub has_send_hook: bool,
    /// An extension may be the signed-in user.
    pub forwards_extensions: bool,
}

impl AppCredentials {
    fn has_any(&self) -> bool {
        self.provider.is_some() || self.has_send_hook || self.forwards_extensions
    }
}

/// What a call gives in its own `_headers` and `_credentials`.
#[derive(Default)]
pub(crate) struct ArgumentCredentials {
    pub headers: Vec<(String, String)>,
    /// Each credential follows its scheme's name.
    pub schemes: Vec<(String, String)>,
}

impl ArgumentCredentials {
    fn refuse_constants(&self, tool: &Tool) -> Result<(), Failure> {
        let sets_constant = |(name, value): &&(String, String)| {
            without_constants(tool, name, value).is_none_or(|kept| kept.trim() != value.trim())
        };
        match self.headers.iter().find(sets_constant) {
            Some((name, _)) => Err(Failure::argument(
                "_headers",
                format!("has `{name}`, which would replace a value that this server sets"),
            )),
            None => Ok(()),
        }
    }
}

pub(crate) struct Authorizer {
    table: &'static Table,
    configured: Configured,
    app: AppCredentials,
    setup: Setup,
    #[cfg(feature = "oauth")]
    exchange: Option<TokenExchange>,
    /// The address and the client are for fetching tokens.
    address: Address,
    client: Arc<HttpClient>,
    tokens: TokenCache,
    token_params: Vec<(String, String)>,
    token_auth: Option<TokenAuth>,
    #[cfg(feature = "login")]
    sign_ins: Option<SignIns>,
    secrets: KnownSecrets,
    /// Whether a secret is configured, or a call may bring one.
    is_given_secrets: bool,
}

impl Authorizer {
    pub(in crate::upstream) fn new(
        config: &ApiConfig,
        server: &ServerConfig,
        address: &Address,
        client: Arc<HttpClient>,
        app: AppCredentials,
    ) -> Result<Self, Error> {
        let ApiConfig { table, options, .. } = config;
        let configured = Configured::read(config, server)?;
        let sends_something = !configured.is_empty()
            || app.provider.is_some()
            || app.has_send_hook
            || options.client_cert.is_some()
            || options.exchange_audience.is_some()
            || !options.call_header.is_empty()
            || !options.call_credential.is_empty();
        if sends_something && address.is_untrusted(table) {
            return Err(address.untrusted_origin());
        }
        for (index, scheme) in table.schemes.iter().enumerate() {
            if let Some(Key::Client(_) | Key::ExternalClient(_)) = configured.keys.for_scheme(index) {
                token_endpoint(scheme, address)?;
            }
        }
        let mut secrets = configured.secrets(table);
        secrets.extend(server.caller_token.clone().map(|token| Secret::token("Bearer", token)));
        secrets.extend(config.exchange_client.clone().map(Secret::Login));
        let gives_secret_header = options.call_header.iter().any(|name| is_secret_header(name, "", table));
        let argument = (!options.call_credential.is_empty())
            .then_some("_credentials")
            .or(gives_secret_header.then_some("_headers"));
        let is_given_secrets = sends_something || !secrets.is_empty();
        let secrets = KnownSecrets::new(&secrets);
        for (external, kind) in configured.keys.externals(table) {
            // A file that is not there yet may be mounted or written later.
            match external.peek() {
                Some(Ok(value)) => secret_for(kind, &value).iter().for_each(|secret| secrets.learn(secret)),
                Some(Err(complaint)) => tracing::warn!("{complaint}"),
                None => {}
            }
        }
        Ok(Self {
            table,
            configured,
            app,
            setup: Setup { audience: server.audience, reads_environment: server.reads_environment, argument },
            #[cfg(feature = "oauth")]
            exchange: None,
            address: address.clone(),
            #[cfg(feature = "login")]
            sign_ins: SignIns::new(config, server, address, &client),
            client,
            tokens: TokenCache::default(),
            token_params: options.token_param.clone(),
            token_auth: options.token_auth,
            secrets,
            is_given_secrets,
        })
    }

    #[cfg(feature = "oauth")]
    pub(in crate::upstream) fn with_token_exchange(
        self,
        config: &ApiConfig,
        issuer: Option<&Arc<Issuer>>,
    ) -> Result<Self, Error> {
        Ok(Self { exchange: TokenExchange::new(config, issuer)?, ..self })
    }

    /// Whether any call may carry a secret, and so have something hidden in its reply.
    pub fn may_hold_secrets(&self) -> bool {
        self.is_given_secrets || self.is_signed_in(0..self.table.schemes.len())
    }

    /// Whether a configured or forwarded header has this name.
    pub fn fills_header(&self, name: &str) -> bool {
        self.configured.fills_header(name)
    }

    /// Returns the secret in a variable that the policy names.
    pub fn argument_secret(&self, variable: &str) -> &str {
        self.configured.argument_secrets[variable].expose_secret()
    }

    /// Returns a warning if a tool asks for a credential that the server lacks.
    pub fn missing_credentials(&self) -> Option<String> {
        let schemes: Vec<&Scheme> = self.missing_schemes().collect();
        let warning = self.setup.about_missing_schemes(&schemes)?;
        #[cfg(feature = "login")]
        if let Some(sign_ins) = &self.sign_ins {
            return Some(warning + &sign_ins.advice_at_start(&schemes));
        }
        Some(warning)
    }

    /// Returns the schemes of the tools for which no alternative is filled.
    fn missing_schemes(&self) -> impl Iterator<Item = &'static Scheme> {
        let is_filled = |index: usize| {
            let place = Place::of(self.table.schemes[index].kind);
            self.app.has_any()
                || self.exchanges_tokens()
                || self.configured.keys.for_scheme(index).is_some()
                || place.location == Location::Header && self.fills_header(place.name)
                || place.is(Place::AUTHORIZATION) && self.configured.keys.has_bearer()
                || self.is_signed_in([index])
        };
        let filled: Vec<bool> = (0..self.table.schemes.len()).map(is_filled).collect();
        let missing: BTreeSet<usize> =
            self.table.tools.iter().flat_map(|tool| tool.security.missing(|index| filled[index])).collect();
        missing.into_iter().map(|index| &self.table.schemes[index])
    }

    pub(in crate::upstream) async fn grant(
        &self,
        tool: &'static Tool,
        caller: &Caller,
        own: &ArgumentCredentials,
    ) -> Result<RequestCredentials, Failure> {
        own.refuse_constants(tool)?;
        let mut grant = RequestCredentials::for_tool(tool);
        let mut credentials = self.split_secrets_from_plain_headers(own, &mut grant);
        if let Some(provider) = &self.app.provider {
            let supplied = provider(tool, caller.clone()).await?;
            grant.origins.extend(supplied.entries().first().map(|_| Origin::App));
            credentials.extend(supplied);
        }
        let provided = Keys::new(&credentials, self.table, false).map_err(no_credential)?;
        grant.secrets.extend(provided.secrets(self.table));
        self.put_forwarded_headers(&mut grant, caller);
        self.put_headers(&mut grant, tool, &provided, SecretString::expose_secret);
        let is_withheld =
            |place: &Place<'_>| self.available(&provided).is_withheld(*place, tool.security, &grant);
        grant.withheld = secret_places(tool).filter(is_withheld).collect();
        #[cfg(feature = "oauth")]
        self.put_exchanged_token(&mut grant, tool, caller).await?;
        if let Some(bearer) = self.renewable_bearer(tool, &grant, &provided) {
            self.put_renewable(&mut grant, bearer).await?;
        }
        for chosen in self.choose(tool, &grant, &provided) {
            // The exchanged token has that place, so no other token need be fetched for it.
            if !(self.exchanges_tokens() && Place::of(chosen.scheme.kind).is(Place::AUTHORIZATION)) {
                self.put_key(&mut grant, chosen).await?;
            }
        }
        Ok(grant)
    }

    /// Returns a grant that shows where credentials would go, and holds none.
    #[cfg(feature = "cli")]
    pub fn masked_grant(
        &self,
        tool: &'static Tool,
        own: &ArgumentCredentials,
    ) -> Result<RequestCredentials, Failure> {
        own.refuse_constants(tool)?;
        let mut grant = RequestCredentials::for_tool(tool);
        let provided = Keys::new(&self.split_secrets_from_plain_headers(own, &mut grant), self.table, false)
            .map_err(no_credential)?;
        self.put_headers(&mut grant, tool, &provided, |_| MASK);
        if let Some(Renewable { source, kind, .. }) = self.renewable_bearer(tool, &grant, &provided) {
            grant.put_scheme(source, kind, MASK);
        }
        for Chosen { scheme, source, .. } in self.choose(tool, &grant, &provided) {
            // The mask of a Basic credential would be unreadable in base64.
            let kind = if scheme.kind == SchemeKind::Basic {
                SchemeKind::Authorization("Basic")
            } else {
                scheme.kind
            };
            grant.put_scheme(source, kind, MASK);
        }
        Ok(grant)
    }

    pub(in crate::upstream) fn redactor(&self, grant: &RequestCredentials) -> Redactor {
        self.secrets.with(&grant.secrets)
    }

    /// Returns a redactor for the configured secrets and for those that came with this caller's request.
    pub fn redactor_for(&self, caller: &Caller) -> Redactor {
        let mut grant = RequestCredentials::default();
        self.put_forwarded_headers(&mut grant, caller);
        grant
            .secrets
            .extend(caller.extension().map(|CallerToken(token)| Secret::token("Bearer", token.clone())));
        self.redactor(&grant)
    }

    /// Whether a header or a query member that nobody has declared a secret is one.
    pub(in crate::upstream) fn looks_secret(&self, name: &str, value: &str) -> bool {
        is_secret_header(name, value, self.table)
    }

    /// Quotes what the document says about the tool's schemes: those whose places were filled, or else all.
    pub(in crate::upstream) fn quote_schemes(&self, tool: &Tool, grant: &RequestCredentials) -> String {
        let asked_for =
            tool.security.alternatives.iter().flat_map(|schemes| *schemes).map(|(index, _)| index);
        let mut schemes: Vec<&Scheme> =
            asked_for.chain(tool.security.keys).map(|index| &self.table.schemes[*index]).collect();
        let was_sent = |scheme: &&Scheme| grant.fills(Place::of(scheme.kind));
        if schemes.iter().any(was_sent) {
            schemes.retain(was_sent);
        }
        advice::quote_descriptions(&schemes)
    }

    /// Says what to do about a 401 or a 403.
    pub(in crate::upstream) fn advice(
        &self,
        status: StatusCode,
        tool: &Tool,
        grant: &RequestCredentials,
    ) -> String {
        if status == StatusCode::UNAUTHORIZED && grant.has_successor() && tool.risk != Risk::Read {
            return "The API refused the token, which may have expired; a second call gets a new one."
                .to_owned();
        }
        let is_filled = |name: &http::HeaderName| grant.fills(Place::header(name.as_str()));
        if !grant.reserved.is_empty()
            && !grant.reserved.iter().any(is_filled)
            && !grant.origins.contains(&Origin::App)
        {
            return advice::about_missing_headers(&grant.reserved);
        }
        advice::about_refused(status, &grant.origins).unwrap_or_else(|| match status {
            _ if !self.app.has_any() => self.how_to_send_a_credential(tool, grant),
            StatusCode::UNAUTHORIZED => {
                "The API does not know who calls; the user may have to sign in.".to_owned()
            }
            _ => "The caller is not allowed to do this; the user must get the permission.".to_owned(),
        })
    }

    /// Returns advice, after a space, if the operation asks for a credential and the call had none.
    pub(in crate::upstream) fn note_if_anonymous(&self, tool: &Tool, grant: &RequestCredentials) -> String {
        let asks_for_one = tool.security.alternatives.iter().any(|schemes| !schemes.is_empty());
        let is_optional = tool.security.alternatives.iter().any(|schemes| schemes.is_empty());
        if !asks_for_one || !grant.origins.is_empty() || self.app.has_any() {
            String::new()
        } else if is_optional {
            " No credential was sent, and some APIs hide what needs one.".to_owned()
        } else {
            format!(" Some APIs hide what needs a credential. {}", self.how_to_send_a_credential(tool, grant))
        }
    }

    #[cfg_attr(not(feature = "oauth"), expect(clippy::unused_self))]
    fn exchanges_tokens(&self) -> bool {
        #[cfg(feature = "oauth")]
        return self.exchange.is_some();
        #[cfg(not(feature = "oauth"))]
        false
    }

    #[cfg_attr(not(feature = "login"), expect(unused_variables))]
    fn how_to_send_a_credential(&self, tool: &Tool, grant: &RequestCredentials) -> String {
        let advice = self.setup.how_to_send_a_credential(tool, self.table);
        #[cfg(feature = "login")]
        if let Some(sign_ins) = &self.sign_ins
            && !tool.security.public
            && grant.reserved.is_empty()
        {
            let schemes = tool.security.alternatives.iter().copied().flatten();
            return advice + &sign_ins.advice(schemes.map(|(index, _)| &self.table.schemes[*index]));
        }
        advice
    }

    fn available<'k>(&'k self, provided: &'k Keys) -> Available<'k> {
        Available { schemes: self.table.schemes, configured: &self.configured.keys, provided }
    }

    fn choose<'k>(&'k self, tool: &Tool, grant: &RequestCredentials, provided: &'k Keys) -> Vec<Chosen<'k>> {
        self.available(provided).choose(tool.security, grant)
    }

    /// Returns the secrets among a call's own credentials, and puts its other headers straight into the grant.
    fn split_secrets_from_plain_headers(
        &self,
        own: &ArgumentCredentials,
        grant: &mut RequestCredentials,
    ) -> Credentials {
        let mut credentials = Credentials::new();
        for (name, value) in &own.headers {
            if is_secret_header(name, value, self.table) {
                credentials = credentials.header(name, value);
            } else {
                grant.put(Source::Provided, Place::header(name), value.clone());
            }
        }
        for (scheme, value) in &own.schemes {
            credentials = credentials.scheme(scheme, value);
        }
        grant.origins.extend(credentials.entries().first().map(|_| Origin::Arguments));
        credentials
    }

    fn put_forwarded_headers(&self, grant: &mut RequestCredentials, caller: &Caller) {
        if !caller.is_local() {
            grant.reserved.clone_from(&self.configured.forwarded_credentials);
        }
        for name in self.configured.forwarded_headers.iter().map(http::HeaderName::as_str) {
            let Some(value) = caller.header(name).filter(|value| !caller.is_own_token(value)) else {
                continue;
            };
            let place = Place::header(name);
            // As with a configured header, the policy's value yields only to a caller's credential.
            let is_filled =
                || grant.tool.is_some_and(|tool| secret_places(tool).any(|filled| filled.is(place)));
            let is_ignored = if grant.is_reserved(place) { value.is_empty() } else { is_filled() };
            if is_ignored {
                continue;
            }
            let kept = grant
                .tool
                .map_or_else(|| Some(value.to_owned()), |tool| without_constants(tool, name, value));
            let Some(kept) = kept else { continue };
            grant.put(Source::Forwarded, place, kept);
            grant.origins.push(Origin::CallerHeader(name.to_owned()));
            if is_secret_header(name, value, self.table) {
                grant.secrets.push(Secret::token(name, value));
            }
        }
    }

    /// Puts the headers that belong to no scheme. `reveal` gives the text of each secret, or a mask.
    fn put_headers(
        &self,
        grant: &mut RequestCredentials,
        tool: &Tool,
        provided: &Keys,
        reveal: fn(&SecretString) -> &str,
    ) {
        for (name, value) in &self.configured.plain_headers {
            grant.put(Source::Configured, Place::header(name.as_str()), value.clone());
        }
        // The provided ones come first, since a configured one may be sent only together with them.
        for (source, keys) in [(Source::Provided, provided), (Source::Configured, &self.configured.keys)] {
            let is_open = |grant: &RequestCredentials, place: Place<'_>| {
                source == Source::Provided
                    || !self.available(provided).is_withheld(place, tool.security, grant)
            };
            let mut has_put = false;
            if let Some(token) = &keys.bearer
                && !tool.security.public
                && is_open(grant, Place::AUTHORIZATION)
            {
                grant.put_scheme(source, BEARER, reveal(token));
                has_put = true;
            }
            for (name, value) in &keys.headers {
                let place = Place::header(name.as_str());
                if is_open(grant, place) {
                    grant.put(source, place, reveal(value).to_owned());
                    has_put = true;
                }
            }
            if has_put && source == Source::Configured {
                let variables = &self.configured.variables;
                grant.origins.extend(variables.iter().cloned().map(Origin::Variable));
                grant.origins.extend(variables.is_empty().then_some(Origin::Configuration));
            }
        }
    }

    async fn put_key(
        &self,
        grant: &mut RequestCredentials,
        Chosen { scheme, scopes, source, key }: Chosen<'_>,
    ) -> Result<(), Failure> {
        let mut variable = scheme.variable.to_owned();
        match key {
            Key::Ready(secret) => grant.put_scheme(source, scheme.kind, secret.expose_secret()),
            Key::Client(client) => {
                self.put_client_token(grant, scheme, scopes, source, client).await?;
                variable.push_str("_CLIENT");
            }
            Key::External(external) => {
                let supplier = Supplier::External(Arc::clone(external));
                return self.put_renewable(grant, Renewable { supplier, source, kind: scheme.kind }).await;
            }
            Key::ExternalClient(external) => {
                let client = Box::pin(external.read()).await;
                let client = client.map_err(|reason| self.redactor(grant).failure(no_credential(reason)))?;
                self.secrets.learn(&Secret::Login(client.clone()));
                grant.origins.push(external.origin());
                return self.put_client_token(grant, scheme, scopes, source, &client).await;
            }
        }
        if source == Source::Scheme {
            grant.origins.push(if self.setup.reads_environment {
                Origin::Variable(variable)
            } else {
                Origin::Configuration
            });
        }
        Ok(())
    }
}

fn no_credential(reason: impl std::fmt::Display) -> Failure {
    Failure::not_sent(FailureKind::Credentials, reason)
}
