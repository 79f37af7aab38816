//! The authorization server that callers get their tokens from, and the check of those tokens.

mod published;

use std::sync::{Arc, PoisonError, RwLock};
use std::time::Duration;

use jsonwebtoken::errors::ErrorKind;
use jsonwebtoken::{AlgorithmFamily, Header, Validation};
use published::Published;
use serde_json::Value;
use tokio::sync::Mutex;
use tokio::time::{Instant, sleep_until, timeout};
use url::Url;

use crate::Error;
use crate::caller::Identity;
use crate::json::one_or_many;
use crate::send::Upstream;
use crate::settings::ServerSettings;
use crate::typed::Object;

/// The least time between two fetches, however many tokens name unknown keys.
const FETCH_INTERVAL: Duration = Duration::from_secs(2);
const FETCH_TIMEOUT: Duration = Duration::from_secs(10);
/// After this, keys are fetched again, so that one which was withdrawn stops working.
const FRESH: Duration = Duration::from_secs(5 * 60);
/// How long keys are used while the issuer is down.
const USABLE: Duration = Duration::from_secs(3600);
/// How far the issuer's clock may be ahead of ours, in seconds. Expiry has no such grace.
const SKEW: u64 = 30;

pub(crate) struct Issuer {
    pub name: String,
    /// As the user wrote it, which is what tokens must name.
    pub audience: String,
    pub resource: Url,
    pub upstream: Upstream,
    roles_claim: String,
    published: RwLock<Option<Arc<Published>>>,
    /// When the last fetch began. It is held during one.
    last_fetch: Mutex<Option<Instant>>,
}

pub(crate) enum Rejection {
    /// What is wrong with the token.
    Invalid(&'static str),
    /// The issuer's keys cannot be had, so no token can be judged.
    Unavailable,
}

impl Issuer {
    pub fn new(settings: &ServerSettings) -> Result<Option<Arc<Self>>, Error> {
        let (name, audience) = match (&settings.oauth_issuer, &settings.oauth_audience) {
            (None, None) => return Ok(None),
            (Some(name), Some(audience)) => (name.clone(), audience.clone()),
            _ => return Err(Error::new("--oauth-issuer and --oauth-audience must be given together")),
        };
        if settings.token.is_some() {
            return Err(Error::new("callers authenticate by OAuth or by OAS_MCP_TOKEN, not both"));
        }
        published::secure(&name).map_err(|fault| Error::new(format!("--oauth-issuer {fault}")))?;
        let resource = Url::parse(&audience)
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https") && url.fragment().is_none());
        let resource = resource.ok_or_else(|| {
            Error::new(
                "--oauth-audience takes this server's public address, such as https://mcp.example.com/mcp",
            )
        })?;
        // An app that turns on both of jsonwebtoken's backends would otherwise make it panic.
        _ = jsonwebtoken::crypto::aws_lc::DEFAULT_PROVIDER.install_default();
        let roles_claim = settings.oauth_roles_claim.clone();
        let (upstream, published, last_fetch) = Default::default();
        Ok(Some(Arc::new(Self { name, audience, resource, upstream, roles_claim, published, last_fetch })))
    }

    pub async fn verify(self: &Arc<Self>, token: &str) -> Result<Identity, Rejection> {
        let header = jsonwebtoken::decode_header(token)
            .map_err(|_| Rejection::Invalid("the token is not a signed JWT"))?;
        if header.alg.family() == AlgorithmFamily::Hmac {
            return Err(Rejection::Invalid("the token is not signed with a public key"));
        }
        let mut claims = self.cached().and_then(|published| self.claims(token, &header, &published));
        if claims.is_none() {
            let published = self.fetched().await.ok_or(Rejection::Unavailable)?;
            claims = self.claims(token, &header, &published);
        }
        self.identity(
            claims
                .unwrap_or(Err("the token is not signed by a key of the issuer"))
                .map_err(Rejection::Invalid)?,
        )
    }

    pub async fn token_endpoint(self: &Arc<Self>) -> Option<Url> {
        match self.cached() {
            Some(published) => published.token_endpoint.clone(),
            None => self.fetched().await?.token_endpoint.clone(),
        }
    }

    /// `None` if none of these keys signed it, though a newer one may have.
    fn claims(
        &self,
        token: &str,
        header: &Header,
        published: &Published,
    ) -> Option<Result<Object, &'static str>> {
        let mut validation = Validation::new(header.alg);
        validation.set_required_spec_claims(&["exp", "iss", "aud"]);
        validation.set_issuer(&[&published.issuer]);
        validation.set_audience(&[&self.audience]);
        (validation.validate_nbf, validation.leeway, validation.reject_tokens_expiring_in_less_than) =
            (true, SKEW, SKEW);
        published.keys_for(header).find_map(|key| match jsonwebtoken::decode(token, key, &validation) {
            Ok(data) => Some(Ok(data.claims)),
            Err(error) => Some(Err(match error.kind() {
                ErrorKind::InvalidSignature => return None,
                ErrorKind::ExpiredSignature => "the token has expired",
                ErrorKind::ImmatureSignature => "the token is not valid yet",
                ErrorKind::InvalidIssuer => "the token is from another issuer",
                ErrorKind::InvalidAudience => "the token is meant for another audience",
                ErrorKind::MissingRequiredClaim(_) => "the token lacks exp, iss or aud",
                _ => "the token is malformed",
            })),
        })
    }

    fn identity(&self, claims: Object) -> Result<Identity, Rejection> {
        if claims.contains_key("cnf") {
            return Err(Rejection::Invalid("the token is bound to a key, and only bearer tokens are taken"));
        }
        let subject = ["sub", "client_id", "azp"].iter().find_map(|name| claims.get(*name)?.as_str());
        let subject = subject.ok_or(Rejection::Invalid("the token names no subject or client"))?.to_owned();
        // A claim's name may be a URL with dots in it, or a path such as Keycloak's `realm_access.roles`.
        let roles = claims.get(&self.roles_claim).or_else(|| {
            let (first, rest) = self.roles_claim.split_once('.')?;
            rest.split('.').try_fold(claims.get(first)?, |value, step| value.get(step))
        });
        let scopes = texts(claims.get("scope").or(claims.get("scp")));
        let scopes = scopes.iter().flat_map(|text| text.split_whitespace()).map(String::from).collect();
        Ok(Identity { subject, scopes, roles: texts(roles), claims })
    }

    fn current(&self) -> Option<Arc<Published>> {
        self.published.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Keys that are no longer fresh are still used, while new ones are fetched beside the calls.
    fn cached(self: &Arc<Self>) -> Option<Arc<Published>> {
        let published = self.current().filter(|published| published.at.elapsed() < USABLE)?;
        let is_due = || {
            self.last_fetch
                .try_lock()
                .is_ok_and(|last| last.is_none_or(|last| last.elapsed() > FETCH_TIMEOUT))
        };
        if published.at.elapsed() > FRESH && is_due() {
            let issuer = Arc::clone(self);
            tokio::spawn(async move { issuer.fetched().await });
        }
        Some(published)
    }

    /// What a fetch that began after this call brought. The calls that wait share one.
    async fn fetched(&self) -> Option<Arc<Published>> {
        let asked = Instant::now();
        let mut last = self.last_fetch.lock().await;
        if last.is_none_or(|last| last < asked) {
            sleep_until(last.map_or(asked, |last| last + FETCH_INTERVAL)).await;
            *last = Some(Instant::now());
            let fetched = timeout(FETCH_TIMEOUT, Published::fetch(&self.name, &self.upstream)).await;
            match fetched.unwrap_or_else(|_| Err("it did not answer in time".to_owned())) {
                Ok(published) => {
                    *self.published.write().unwrap_or_else(PoisonError::into_inner) =
                        Some(Arc::new(published));
                }
                Err(cause) => tracing::warn!(issuer = self.name, cause, "cannot get the issuer's keys"),
            }
        }
        self.current().filter(|published| published.at >= asked)
    }
}

fn texts(value: Option<&Value>) -> Vec<String> {
    let items = value.map(one_or_many).unwrap_or_default();
    items.iter().filter_map(Value::as_str).map(String::from).collect()
}
