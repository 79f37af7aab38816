//! Which credentials an operation takes. A table never holds their values.

use crate::Location;

/// One of the document's security schemes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Scheme {
    /// Its name in the document.
    pub name: &'static str,
    /// The environment variable that holds its credential.
    pub variable: &'static str,
    /// How the credential is sent.
    pub kind: SchemeKind,
    /// What the document says about it, or empty.
    pub description: &'static str,
    /// The ways in which a person can sign in for it.
    pub flows: &'static [Flow],
}

/// One way to sign in with OAuth 2. Its URLs are as the document writes them, so they may be relative or empty.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Flow {
    /// Which way it is.
    pub kind: FlowKind,
    /// Where it starts: the authorization page, the device endpoint or the issuer's metadata.
    pub url: &'static str,
    /// Where tokens are issued.
    pub token_url: &'static str,
    /// Where tokens are renewed, if that is another place.
    pub refresh_url: &'static str,
    /// Whether it lists the scope `offline_access`, without which many providers give no refresh token.
    pub has_offline_scope: bool,
}

/// A kind of [`Flow`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FlowKind {
    /// The user consents in a browser, which brings a code back.
    AuthorizationCode,
    /// The user enters a code on another device.
    Device,
    /// The user's name and password are traded for a token.
    Password,
    /// The browser gets the token itself. It is never used, but its scheme's scopes are.
    Implicit,
    /// The issuer's metadata says which of the others there are.
    Discovery,
}

/// How a credential is sent.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SchemeKind {
    /// `Authorization: Basic`, from `user:password`.
    Basic,
    /// The Authorization header, with this word (such as `Bearer`) before the credential.
    Authorization(&'static str),
    /// As it is, under this name in a header, the query or a cookie.
    ApiKey(Location, &'static str),
    /// A bearer token that can also be fetched from this URL with OAuth 2 client credentials.
    ClientCredentials(&'static str),
}

impl SchemeKind {
    /// Whether its credential is a bearer token.
    pub fn is_bearer(self) -> bool {
        matches!(self, Self::Authorization("Bearer") | Self::ClientCredentials(_))
    }

    /// Returns the header that carries the credential, if one does.
    pub fn header(self) -> Option<&'static str> {
        match self {
            Self::ApiKey(location, name) => (location == Location::Header).then_some(name),
            _ => Some("authorization"),
        }
    }

    /// Whether the credential goes in the header with this name, in any case.
    pub fn uses_header(self, name: &str) -> bool {
        self.header().is_some_and(|own| own.eq_ignore_ascii_case(name))
    }
}

/// The credentials that an operation takes. Numbers are indexes in [`Table::schemes`](crate::Table::schemes).
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Security {
    /// Any one of these suffices. Each lists schemes that go together, with the scopes asked of them.
    pub alternatives: &'static [&'static [(usize, &'static str)]],
    /// How many of the last alternatives also need a client certificate, or something that we cannot send.
    pub incomplete: usize,
    /// Whether every alternative needs a client certificate.
    pub certificate: bool,
    /// API keys that the operation declares as ordinary parameters. They are sent if we have them.
    pub keys: &'static [usize],
    /// The operation says `security: []`, in a document whose other operations may need a credential.
    pub public: bool,
}

impl Security {
    /// The document says nothing.
    pub const UNSTATED: Self =
        Self { alternatives: &[], incomplete: 0, certificate: false, keys: &[], public: false };

    /// Returns the schemes of which the operation still needs some. There are none once one alternative is filled.
    pub fn missing(&self, is_filled: impl Fn(usize) -> bool) -> Vec<usize> {
        let is_met = |schemes: &&[(usize, &str)]| {
            !schemes.is_empty() && schemes.iter().all(|(index, _)| is_filled(*index))
        };
        if self.alternatives.iter().any(is_met) {
            return Vec::new();
        }
        let asked_for = self.alternatives.iter().copied().flatten().map(|(index, _)| *index);
        asked_for.filter(|index| !is_filled(*index)).collect()
    }
}
