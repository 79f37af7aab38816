//! The credentials of one call, and where each goes in its request.

use base64::prelude::{BASE64_STANDARD, Engine};
use http::header::{CONTENT_TYPE, COOKIE};
use http::{HeaderName, HeaderValue};
use oas_mcp_table::{Fill, Location, SchemeKind, Tool};
use secrecy::{ExposeSecret, SecretString};
use url::form_urlencoded;

use super::advice::Origin;
use super::keys::{Place, cookie_name};
use super::renewable::Sent;
use super::tokens::AccessToken;
use crate::request::{Escape, Request};
use crate::response::Secret;
use crate::types::{Failure, FailureKind};

/// Where a credential came from. Of two for one place, the later source wins.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Source {
    /// It is the token of a stored sign-in.
    #[cfg(feature = "login")]
    SignIn,
    /// It is a header of the caller's own request. One that holds a credential reserves its place.
    Forwarded,
    /// It is configured for one of the document's security schemes.
    Scheme,
    /// It is configured for every request.
    Configured,
    /// It is in the call's own arguments, or comes from the app's provider.
    Provided,
    #[cfg(feature = "oauth")]
    Exchanged,
}

#[derive(Default)]
pub(crate) struct RequestCredentials {
    entries: Vec<Entry>,
    /// The secrets that are this call's own, and so unknown to the API's redactor.
    pub(super) secrets: Vec<Secret>,
    /// The tokens that were fetched for this call.
    pub(super) fetched: Vec<(Source, AccessToken)>,
    /// The credentials that came from a file, a command or a sign-in.
    pub(super) renewable: Vec<Sent>,
    /// Where each credential was set, for the advice on a 401.
    pub(super) origins: Vec<Origin>,
    /// The headers in which this caller brings a credential of their own. No configured one may take their place,
    /// not even if the caller leaves them out.
    pub(super) reserved: Vec<HeaderName>,
    /// The places that a policy has filled with a secret which would stand in for this caller's own.
    pub(super) withheld: Vec<Place<'static>>,
    /// The tool that is called, whose arguments may ask for the bearer token.
    pub(super) tool: Option<&'static Tool>,
}

struct Entry {
    source: Source,
    location: Location,
    name: String,
    value: SecretString,
}

impl Entry {
    fn place(&self) -> Place<'_> {
        Place { location: self.location, name: &self.name }
    }
}

impl RequestCredentials {
    pub(super) fn for_tool(tool: &'static Tool) -> Self {
        Self { tool: Some(tool), ..Self::default() }
    }

    /// Puts a value in a place, unless a source that wins over this one has filled it.
    pub(super) fn put(&mut self, source: Source, place: Place<'_>, value: String) {
        if self.outranks(source, place) {
            return;
        }
        self.entries.retain(|entry| !entry.place().is(place));
        self.entries.push(Entry {
            source,
            location: place.location,
            name: place.name.to_owned(),
            value: value.into(),
        });
    }

    pub(super) fn put_scheme(&mut self, source: Source, kind: SchemeKind, credential: &str) {
        // Users often paste a header's whole value, which has the word already.
        let after_word = |word: &str| match credential.split_once(' ') {
            Some((first, _)) if first.eq_ignore_ascii_case(word) => credential.to_owned(),
            _ => format!("{word} {credential}"),
        };
        let value = match kind {
            SchemeKind::Basic => format!("Basic {}", BASE64_STANDARD.encode(credential)),
            SchemeKind::Authorization(word) => after_word(word),
            SchemeKind::ClientCredentials(_) => after_word("Bearer"),
            SchemeKind::ApiKey(..) => credential.to_owned(),
        };
        self.put(source, Place::of(kind), value);
    }

    pub(super) fn fills(&self, place: Place<'_>) -> bool {
        self.entries.iter().any(|entry| entry.place().is(place))
    }

    /// Whether a source that wins over this one has filled the place.
    pub(super) fn outranks(&self, source: Source, place: Place<'_>) -> bool {
        self.entries.iter().any(|entry| entry.place().is(place) && entry.source > source)
    }

    /// Whether there may be a newer credential than one of these.
    pub fn can_be_renewed(&self) -> bool {
        !self.fetched.is_empty() || !self.renewable.is_empty()
    }

    /// Whether the next call gets another credential if these are refused.
    pub(super) fn has_successor(&self) -> bool {
        !self.fetched.is_empty() || self.renewable.iter().any(|sent| sent.has_successor)
    }

    pub(super) fn is_reserved(&self, place: Place<'_>) -> bool {
        self.reserving_header(place).is_some()
    }

    /// Whether the caller has brought their own credential for a reserved place.
    pub(super) fn is_brought(&self, place: Place<'_>) -> bool {
        self.reserving_header(place).is_some_and(|header| self.fills(header))
    }

    fn reserving_header(&self, place: Place<'_>) -> Option<Place<'_>> {
        let place = place.carrier();
        self.reserved.iter().map(|name| Place::header(name.as_str())).find(|header| place.is(*header))
    }

    /// Records a credential that the app's hook has put into the request.
    pub fn add_from_hook(&mut self, secret: Secret) {
        self.secrets.push(secret);
        self.origins.push(Origin::App);
    }

    /// Returns the request with the credentials in it.
    pub fn apply(&self, mut request: Request) -> Result<Request, Failure> {
        for Place { location, name } in &self.withheld {
            match location {
                Location::Cookie => remove_cookie(&mut request, name)?,
                Location::Header => _ = request.headers.remove(*name),
                Location::Query | Location::Querystring | Location::Path => {
                    remove_query_member(&mut request, name);
                }
            }
        }
        for Entry { source, location, name, value } in &self.entries {
            let value = value.expose_secret();
            match location {
                Location::Cookie if self.has_better_cookie(*source, name) => {}
                Location::Cookie => set_cookie(&mut request, name, value)?,
                Location::Header if name.eq_ignore_ascii_case("cookie") => request.add_cookie(name, value)?,
                Location::Header => set_header(&mut request, name, value)?,
                Location::Query | Location::Querystring | Location::Path => {
                    set_query_member(&mut request, name, value);
                }
            }
        }
        self.fill_token_arguments(&mut request)?;
        Ok(request)
    }

    /// Whether a `Cookie` header from a source that wins over this one has a cookie of this name.
    fn has_better_cookie(&self, source: Source, name: &str) -> bool {
        let is_better = |entry: &&Entry| entry.source > source && entry.place().is(Place::header("cookie"));
        let mut cookies =
            self.entries.iter().filter(is_better).flat_map(|entry| entry.value.expose_secret().split(';'));
        cookies.any(|cookie| cookie_name(cookie) == name)
    }

    /// Repeats the bearer token in the parameters and form fields that the document declares for it.
    fn fill_token_arguments(&self, request: &mut Request) -> Result<(), Failure> {
        let (Some(tool), Some(token)) = (self.tool, self.bearer_token()) else { return Ok(()) };
        let fills = tool.curation.withheld.iter();
        for (path, _) in fills.filter(|(_, fill)| *fill == Fill::Token { is_sent: true }) {
            match tool.params.iter().find(|param| [param.argument] == **path) {
                Some(param) if self.fills(Place { location: param.location, name: param.name }) => {}
                Some(param) if param.location == Location::Header => set_header(request, param.name, token)?,
                Some(param) => set_query_member(request, param.name, token),
                // A redirect may have turned the write into a read, which has no form.
                None if request.method != tool.method => {}
                None => add_form_field(request, path[path.len() - 1], token),
            }
        }
        Ok(())
    }

    fn bearer_token(&self) -> Option<&str> {
        let header = self.entries.iter().find(|entry| entry.place().is(Place::AUTHORIZATION))?;
        let (word, token) = header.value.expose_secret().split_once(' ')?;
        word.eq_ignore_ascii_case("bearer").then_some(token.trim())
    }
}

/// Replaces any cookie of this name, which an exploded object could have added.
fn set_cookie(request: &mut Request, name: &str, value: &str) -> Result<(), Failure> {
    remove_cookie(request, name)?;
    request.add_cookie(name, &format!("{name}={value}"))
}

fn remove_cookie(request: &mut Request, name: &str) -> Result<(), Failure> {
    if let Some(earlier) = request.headers.remove(COOKIE) {
        for cookie in String::from_utf8_lossy(earlier.as_bytes()).split("; ") {
            if cookie_name(cookie) != name {
                request.add_cookie(name, cookie)?;
            }
        }
    }
    Ok(())
}

fn set_header(request: &mut Request, name: &str, value: &str) -> Result<(), Failure> {
    let (Ok(name), Ok(mut value)) = (name.parse::<HeaderName>(), HeaderValue::from_bytes(value.as_bytes()))
    else {
        let message = format!("The credential for {name} cannot be sent in a header.");
        return Err(Failure::of(FailureKind::Credentials, message));
    };
    value.set_sensitive(true);
    request.headers.insert(name, value);
    Ok(())
}

/// Replaces any member of this name, which a redirect could have kept or an exploded object could have added.
fn set_query_member(request: &mut Request, name: &str, value: &str) {
    remove_query_member(request, name);
    let own = format!("{}={}", Escape::Unreserved.apply(name), Escape::Unreserved.apply(value));
    let query = request.url.query().into_iter().chain([own.as_str()]).collect::<Vec<_>>().join("&");
    request.url.set_query(Some(&query));
}

fn remove_query_member(request: &mut Request, name: &str) {
    let name = Escape::Unreserved.apply(name);
    let members = request.url.query().unwrap_or_default().split('&');
    let others = members.filter(|member| !member.is_empty() && member.split('=').next() != Some(&name));
    let query = others.collect::<Vec<_>>().join("&");
    request.url.set_query(Some(query.as_str()).filter(|query| !query.is_empty()));
}

/// Adds a field to a URL-encoded form. A request has none yet if that field is all that its form holds.
fn add_form_field(request: &mut Request, name: &str, value: &str) {
    let form = String::from_utf8_lossy(&request.body).into_owned();
    request.body = form_urlencoded::Serializer::new(form).append_pair(name, value).finish().into();
    request
        .headers
        .entry(CONTENT_TYPE)
        .or_insert(HeaderValue::from_static("application/x-www-form-urlencoded"));
}
