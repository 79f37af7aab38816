//! Credentials that have been checked against a table.

use std::sync::Arc;

use http::{HeaderName, HeaderValue};
use oas_mcp_table::secret::{looks_secret, names_an_identity, value_looks_secret};
use oas_mcp_table::{Location, SchemeKind, Table};
use secrecy::{ExposeSecret, SecretString};

use super::external::External;
use crate::config::ExternalCredential;
use crate::response::Secret;
use crate::types::{Credentials, Error, Purpose};

pub(super) const BEARER: SchemeKind = SchemeKind::Authorization("Bearer");

/// The credential for one security scheme.
#[derive(Clone)]
pub(super) enum Key {
    /// This is sent as it is.
    Ready(SecretString),
    /// This is an `id:secret`, for which a token is fetched.
    Client(SecretString),
    /// This gives what is sent.
    External(Arc<External>),
    /// This gives an `id:secret`.
    ExternalClient(Arc<External>),
}

#[derive(Clone, Default)]
pub(super) struct Keys {
    pub bearer: Option<SecretString>,
    pub external_bearer: Option<Arc<External>>,
    pub headers: Vec<(HeaderName, SecretString)>,
    /// Each key follows its scheme's index. Of two for one scheme, the last counts.
    schemes: Vec<(usize, Key)>,
}

impl Keys {
    /// An error says which credential is unusable, and never shows it. It names a scheme's variable only if the
    /// credential may have come from there.
    pub fn new(credentials: &Credentials, table: &Table, may_be_variable: bool) -> Result<Self, String> {
        let mut keys = Self::default();
        for (purpose, secret) in credentials.entries() {
            let description = keys.add(purpose, secret, table, may_be_variable)?;
            if HeaderValue::from_bytes(secret.expose_secret().as_bytes()).is_err() {
                return Err(format!("{description} holds a line break or another control character"));
            }
        }
        Ok(keys)
    }

    /// Adds one credential, and returns what messages call it.
    fn add(
        &mut self,
        purpose: &Purpose,
        secret: &SecretString,
        table: &Table,
        may_be_variable: bool,
    ) -> Result<String, String> {
        let is_pair = secret.expose_secret().contains(':');
        match purpose {
            Purpose::Bearer => {
                self.bearer = Some(secret.clone());
                Ok("the bearer token".to_owned())
            }
            Purpose::Header(name) => {
                self.headers.push((header_name(name)?, secret.clone()));
                Ok(format!("the header {name}"))
            }
            Purpose::Scheme(name) => {
                let index = scheme_index(table, name)?;
                let mut description = format!("the credential for `{name}`");
                if may_be_variable {
                    description.extend([" (", table.schemes[index].variable, ")"]);
                }
                if table.schemes[index].kind == SchemeKind::Basic && !is_pair {
                    return Err(format!("{description} must be user:password"));
                }
                self.schemes.push((index, Key::Ready(secret.clone())));
                Ok(description)
            }
            Purpose::Client(name) => {
                let index = scheme_index(table, name)?;
                let scheme = &table.schemes[index];
                if !matches!(scheme.kind, SchemeKind::ClientCredentials(_)) || !is_pair {
                    let client = if may_be_variable {
                        format!("{}_CLIENT", scheme.variable)
                    } else {
                        format!("the client for `{name}`")
                    };
                    return Err(format!("{client} must be id:secret, for a scheme with that flow"));
                }
                self.schemes.push((index, Key::Client(secret.clone())));
                Ok(format!("the client for `{name}`"))
            }
        }
    }

    pub fn add_external(&mut self, credential: &ExternalCredential, table: &Table) -> Result<(), Error> {
        let external = |pair| External::new(credential, pair).map(Arc::new);
        match &credential.purpose {
            Purpose::Bearer | Purpose::Header(_) => {
                (self.bearer, self.external_bearer) = (None, Some(external(None)?));
            }
            Purpose::Scheme(name) => {
                let index = scheme_index(table, name).map_err(Error::settings)?;
                let pair = (table.schemes[index].kind == SchemeKind::Basic).then_some("user:password");
                self.schemes.push((index, Key::External(external(pair)?)));
            }
            Purpose::Client(name) => {
                let index = scheme_index(table, name).map_err(Error::settings)?;
                // A token wins over a client, as it does when both are in variables.
                self.schemes.insert(0, (index, Key::ExternalClient(external(Some("id:secret"))?)));
            }
        }
        Ok(())
    }

    /// Returns the files and commands, each with the kind of credential that it gives.
    pub fn externals(&self, table: &Table) -> Vec<(&External, SchemeKind)> {
        let of_schemes = self.schemes.iter().filter_map(|(index, key)| match key {
            Key::External(external) => Some((&**external, table.schemes[*index].kind)),
            Key::ExternalClient(external) => Some((&**external, SchemeKind::Basic)),
            Key::Ready(_) | Key::Client(_) => None,
        });
        of_schemes.chain(self.external_bearer.as_deref().map(|external| (external, BEARER))).collect()
    }

    pub fn has_bearer(&self) -> bool {
        self.bearer.is_some() || self.external_bearer.is_some()
    }

    pub fn for_scheme(&self, index: usize) -> Option<&Key> {
        self.schemes.iter().rev().find(|(scheme, _)| *scheme == index).map(|(_, key)| key)
    }

    pub fn is_empty(&self) -> bool {
        !self.has_bearer() && self.headers.is_empty() && self.schemes.is_empty()
    }

    /// Returns what must not come back. A header that only says who calls is not among it.
    pub fn secrets(&self, table: &Table) -> Vec<Secret> {
        let mut secrets = Vec::from_iter(self.bearer.clone().map(|token| Secret::token("Bearer", token)));
        for (name, value) in self.headers.iter().filter(|(name, _)| !names_an_identity(name.as_str())) {
            secrets.push(Secret::token(name.as_str(), value.clone()));
        }
        for (index, key) in &self.schemes {
            secrets.extend(match key {
                Key::Ready(value) => secret_for(table.schemes[*index].kind, value),
                Key::Client(pair) => Some(Secret::Login(pair.clone())),
                Key::External(_) | Key::ExternalClient(_) => None,
            });
        }
        secrets
    }
}

/// Returns what must not come back of a credential of this kind.
pub(super) fn secret_for(kind: SchemeKind, value: &SecretString) -> Option<Secret> {
    match kind {
        SchemeKind::Basic => Some(Secret::Login(value.clone())),
        SchemeKind::ApiKey(Location::Header, name) if names_an_identity(name) => None,
        SchemeKind::ApiKey(_, name) | SchemeKind::Authorization(name) => {
            Some(Secret::token(name, value.clone()))
        }
        SchemeKind::ClientCredentials(_) => Some(Secret::token("Bearer", value.clone())),
    }
}

pub(super) fn scheme_index(table: &Table, name: &str) -> Result<usize, String> {
    let index = table.schemes.iter().position(|scheme| scheme.name == name);
    index.ok_or_else(|| format!("the document has no security scheme `{name}`"))
}

/// Checks the name of a configured header. The error does not repeat a malformed one, which may be the secret.
pub(super) fn header_name(name: &str) -> Result<HeaderName, String> {
    let name: HeaderName =
        name.parse().map_err(|_| "a configured header's name is not a valid one".to_owned())?;
    if matches!(
        name.as_str(),
        "content-length" | "transfer-encoding" | "connection" | "upgrade" | "te" | "trailer"
    ) {
        return Err(format!("the header {name} frames a request, so it cannot be configured"));
    }
    Ok(name)
}

/// Whether a header that nobody has declared a secret is one, by its name, its value or the document.
pub(super) fn is_secret_header(name: &str, value: &str, table: &Table) -> bool {
    let carries_scheme =
        table.schemes.iter().any(|scheme| Place::of(scheme.kind).name.eq_ignore_ascii_case(name));
    looks_secret(name, value) || value_looks_secret(name, value) || carries_scheme && !names_an_identity(name)
}

/// Returns the name in one `name=value` of a `Cookie` header.
pub(super) fn cookie_name(cookie: &str) -> &str {
    cookie.split('=').next().unwrap_or_default().trim()
}

/// Where a credential goes in a request.
#[derive(Clone, Copy)]
pub(super) struct Place<'p> {
    pub location: Location,
    pub name: &'p str,
}

impl<'p> Place<'p> {
    pub const AUTHORIZATION: Self = Self::header("authorization");

    pub const fn header(name: &'p str) -> Self {
        Self { location: Location::Header, name }
    }

    pub fn of(kind: SchemeKind) -> Self {
        match kind {
            SchemeKind::ApiKey(location, name) => Self { location, name },
            _ => Self::AUTHORIZATION,
        }
    }

    /// Returns the header that carries a cookie, and any other place as it is.
    pub fn carrier(self) -> Self {
        if self.location == Location::Cookie { Self::header("cookie") } else { self }
    }

    pub fn is(self, other: Place<'_>) -> bool {
        self.location == other.location && self.name.eq_ignore_ascii_case(other.name)
    }
}
