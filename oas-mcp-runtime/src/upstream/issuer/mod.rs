//! The authorization server that callers get their tokens from, and the check of those tokens.

mod published;

use std::sync::{Arc, PoisonError, RwLock};
use std::time::Duration;

use jsonwebtoken::errors::ErrorKind as JwtError;
use jsonwebtoken::{AlgorithmFamily, Header, Validation};
use oas_mcp_schema::one_or_many;
use oas_mcp_table::run::ApiOptions;
use published::Published;
use serde_json::Value;
use tokio::sync::Mutex;
use tokio::time::{Instant, sleep_until, timeout};
use url::Url;

use super::certificates::Certificates;
use super::client::HttpClient;
use crate::config::ServerConfig;
use crate::types::{Error, ErrorKind, Identity, Object};

/// The least time between two fetches, however many tokens name unknown keys.
const FETCH_INTERVAL: Duration = Duration::from_secs(2);
const FETCH_TIMEOUT: Duration = Duration::from_secs(10);
/// After this, keys are fetched again, so that one which was withdrawn stops working.
const KEYS_FRESH_FOR: Duration = Duration::from_secs(5 * 60);
const WAIT_FOR_FRESH_KEYS: Duration = Duration::from_secs(2);
/// How long keys are used while the issuer is down.
const KEYS_USABLE_FOR: Duration = Duration::from_secs(3600);
/// How far the issuer's clock may be ahead of ours. Expiry has no such grace.
const CLOCK_SKEW_SECONDS: u64 = 30;

pub(crate) struct Issuer {
    name: String,
    /// This server's address as the user wrote it. Tokens must name it, or one of `other_audiences`.
    pub audience: String,
    other_audiences: Vec<String>,
    /// The same audience, parsed.
    pub resource: Url,
    pub(super) client: HttpClient,
    roles_claim: String,
    published: RwLock<Option<Arc<Published>>>,
    /// When the last fetch began. The lock is held during a fetch.
    last_fetch: Mutex<Option<Instant>>,
    /// It is locked while requests should wait for stale keys to be replaced.
    renewal: Arc<Mutex<()>>,
}

pub(crate) enum Rejection {
    /// The token is not valid, for this reason.
    Invalid(&'static str),
    /// The issuer's keys cannot be had, so no token can be judged.
    Unavailable,
}

/// The outcome of checking a token against one set of keys.
enum Checked {
    Valid(Object),
    Invalid(&'static str),
    /// None of the keys signed it, though a newer one may have.
    UnknownKey,
}

impl Issuer {
    /// Returns `None` if OAuth is not configured. The issuer is trusted under the authorities of `first_api`.
    pub fn new(config: &ServerConfig, first_api: &ApiOptions) -> Result<Option<Arc<Self>>, Error> {
        let (name, audience) = match (&config.options.oauth_issuer, &config.options.oauth_audience) {
            (None, None) => return Ok(None),
            (Some(name), Some(audience)) => (name.clone(), audience.clone()),
            _ => {
                return Err(Error::for_audience(ErrorKind::Settings, |audience| {
                    format!(
                        "{} and {} must be given together",
                        audience.option("oauth_issuer"),
                        audience.option("oauth_audience")
                    )
                }));
            }
        };
        if config.caller_token.is_some() {
            return Err(Error::for_audience(ErrorKind::Settings, |audience| {
                format!(
                    "callers authenticate by OAuth or by {}, not both",
                    audience.secret("caller_token", "OAS_MCP_TOKEN")
                )
            }));
        }
        published::secure_url(&name).map_err(|complaint| Error::about_option("oauth_issuer", complaint))?;
        let is_usable = |url: &Url| matches!(url.scheme(), "http" | "https") && url.fragment().is_none();
        let Some(resource) = Url::parse(&audience).ok().filter(is_usable) else {
            let complaint = "takes this server's public address, such as https://mcp.example.com/mcp";
            return Err(Error::about_option("oauth_audience", complaint));
        };
        // An app that turns on both of jsonwebtoken's backends would otherwise make it panic.
        _ = jsonwebtoken::crypto::aws_lc::DEFAULT_PROVIDER.install_default();
        Ok(Some(Arc::new(Self {
            name,
            audience,
            other_audiences: config.options.oauth_accept_audience.clone(),
            resource,
            client: HttpClient::for_other_hosts(&Certificates::read(first_api)?),
            roles_claim: config.options.oauth_roles_claim.clone(),
            published: RwLock::default(),
            last_fetch: Mutex::default(),
            renewal: Arc::default(),
        })))
    }

    pub async fn verify(self: &Arc<Self>, token: &str) -> Result<Identity, Rejection> {
        let header = jsonwebtoken::decode_header(token)
            .map_err(|_| Rejection::Invalid("the token is not a JWT with a supported signature algorithm"))?;
        if header.alg.family() == AlgorithmFamily::Hmac {
            return Err(Rejection::Invalid("the token is not signed with a public key"));
        }
        let mut checked =
            self.cached().await.map_or(Checked::UnknownKey, |known| self.check(token, &header, &known));
        if let Checked::UnknownKey = checked {
            let newest = self.fetched().await.ok_or(Rejection::Unavailable)?;
            checked = self.check(token, &header, &newest);
        }
        match checked {
            Checked::Valid(claims) => self.identity(claims),
            Checked::Invalid(reason) => Err(Rejection::Invalid(reason)),
            Checked::UnknownKey => Err(Rejection::Invalid("the token is not signed by a key of the issuer")),
        }
    }

    pub async fn token_endpoint(self: &Arc<Self>) -> Option<Url> {
        self.known().await?.token_endpoint.clone()
    }

    /// Returns the issuer's name as it spells it itself, since clients compare the two letter by letter. While the
    /// issuer cannot be asked, that is the user's spelling.
    pub async fn own_name(self: &Arc<Self>) -> String {
        let published = self.known().await.or_else(|| self.current());
        published.map_or_else(|| self.name.clone(), |published| published.issuer.clone())
    }

    async fn known(self: &Arc<Self>) -> Option<Arc<Published>> {
        match self.cached().await {
            Some(published) => Some(published),
            None => self.fetched().await,
        }
    }

    /// Checks a token against the keys that are known.
    fn check(&self, token: &str, header: &Header, published: &Published) -> Checked {
        let mut validation = Validation::new(header.alg);
        validation.set_required_spec_claims(&["exp", "iss", "aud"]);
        validation.set_issuer(&[&published.issuer]);
        validation.set_audience(&self.other_audiences.iter().chain([&self.audience]).collect::<Vec<_>>());
        validation.validate_nbf = true;
        // The leeway applies to both ends of a token's life, so this takes it back from the expiry.
        validation.leeway = CLOCK_SKEW_SECONDS;
        validation.reject_tokens_expiring_in_less_than = CLOCK_SKEW_SECONDS;
        for key in published.keys_for(header) {
            let error = match jsonwebtoken::decode(token, key, &validation) {
                Ok(decoded) => return Checked::Valid(decoded.claims),
                Err(error) => error,
            };
            return Checked::Invalid(match error.kind() {
                JwtError::InvalidSignature => continue,
                JwtError::ExpiredSignature => "the token has expired",
                JwtError::ImmatureSignature => "the token is not valid yet",
                JwtError::InvalidIssuer => "the token is from another issuer",
                JwtError::InvalidAudience => "the token is meant for another audience",
                JwtError::MissingRequiredClaim(_) => "the token lacks exp, iss or aud",
                _ => "the token is malformed",
            });
        }
        Checked::UnknownKey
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
        Ok(Identity { subject, scopes, roles: texts(roles), claims: Some(claims) })
    }

    fn current(&self) -> Option<Arc<Published>> {
        self.published.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Returns the known keys. If they are no longer fresh, it waits briefly for new ones, so that a quiet server
    /// does not accept a key that was withdrawn long ago.
    async fn cached(self: &Arc<Self>) -> Option<Arc<Published>> {
        let published =
            self.current().filter(|published| published.fetched_at.elapsed() < KEYS_USABLE_FOR)?;
        if published.fetched_at.elapsed() <= KEYS_FRESH_FOR {
            return Some(published);
        }
        let is_due = || {
            self.last_fetch
                .try_lock()
                .is_ok_and(|last| last.is_none_or(|last| last.elapsed() > FETCH_TIMEOUT))
        };
        if let Ok(renewal) = Arc::clone(&self.renewal).try_lock_owned()
            && is_due()
        {
            // The fetch goes on if the issuer is slow, and the wait goes on if this request is cancelled.
            let issuer = Arc::clone(self);
            let fetching = tokio::spawn(async move { issuer.fetched().await });
            tokio::spawn(async move {
                _ = timeout(WAIT_FOR_FRESH_KEYS, fetching).await;
                drop(renewal);
            });
        }
        drop(self.renewal.lock().await);
        self.current()
    }

    /// Returns the keys from a fetch that began after this call did. The calls that wait share one fetch.
    async fn fetched(&self) -> Option<Arc<Published>> {
        let asked = Instant::now();
        let mut last = self.last_fetch.lock().await;
        if last.is_none_or(|last| last < asked) {
            sleep_until(last.map_or(asked, |last| last + FETCH_INTERVAL)).await;
            *last = Some(Instant::now());
            let fetched = timeout(FETCH_TIMEOUT, Published::fetch(&self.name, &self.client)).await;
            match fetched.unwrap_or_else(|_| Err("it did not answer in time".to_owned())) {
                Ok(published) => {
                    *self.published.write().unwrap_or_else(PoisonError::into_inner) =
                        Some(Arc::new(published));
                }
                Err(cause) => tracing::warn!(issuer = self.name, cause, "cannot get the issuer's keys"),
            }
        }
        self.current().filter(|published| published.fetched_at >= asked)
    }
}

fn texts(value: Option<&Value>) -> Vec<String> {
    let items = value.map(one_or_many).unwrap_or_default();
    items.iter().filter_map(Value::as_str).map(String::from).collect()
}
