//! Sends a form to an OAuth 2 server, and reads its tokens or its error (RFC 6749, sections 2.3 and 5).

use std::fmt;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use http::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE};
use http::{HeaderValue, Method, StatusCode};
use oas_mcp_table::run::TokenAuth;
use oas_mcp_table::secret::is_secret_field;
use oas_mcp_table::text::{abridged, visible};
use serde_json::Value;
use url::Url;

use super::client::HttpClient;
use crate::request::{Escape, Request};
use crate::response::{Redactor, Secret};

pub(super) const REQUEST_TIMEOUT: Duration = Duration::from_secs(60);
const MAX_EXPLANATION_BYTES: usize = 500;
/// The errors that say "not now", as RFC 6749 and Slack name them.
const PASSING_ERRORS: [&str; 5] =
    ["temporarily_unavailable", "server_error", "ratelimited", "internal_error", "service_unavailable"];

/// Who asks. A public client has no secret, and the password grant may have no id either.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct OAuthClient {
    pub id: String,
    pub secret: Option<String>,
    pub auth: TokenAuth,
}

impl OAuthClient {
    /// Reads `id:secret`.
    pub fn from_pair(pair: &str, auth: Option<TokenAuth>) -> Self {
        let (id, secret) = pair.split_once(':').unwrap_or_default();
        Self { id: id.to_owned(), secret: Some(secret.to_owned()), auth: auth.unwrap_or_default() }
    }

    pub fn as_secret(&self) -> Option<Secret> {
        self.secret.as_ref().map(|secret| Secret::Login(format!("{}:{secret}", self.id).into()))
    }
}

/// What to ask an endpoint for.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct TokenRequest {
    pub endpoint: Url,
    pub client: OAuthClient,
    pub form: Vec<(String, String)>,
}

/// What a token endpoint has issued.
pub(super) struct Tokens {
    pub access: String,
    #[cfg(feature = "login")]
    pub refresh: Option<String>,
    pub life: Option<Duration>,
    /// The scopes that were granted, if the endpoint says.
    #[cfg(feature = "login")]
    pub scope: Option<String>,
}

/// Why an endpoint did not grant a request. It holds no secret of the request's.
pub(super) struct TokenError {
    /// The OAuth error code, such as `invalid_grant`, or empty.
    #[cfg(feature = "login")]
    pub code: String,
    /// The endpoint has said no. Otherwise it was out of reach or out of order, and may do better later.
    pub is_refusal: bool,
    message: String,
}

impl fmt::Display for TokenError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

/// Returns the fields of a form. The user's `params` replace those of their names, and an empty field is left out.
pub(super) fn form(fields: &[(&str, &str)], params: &[(String, String)]) -> Vec<(String, String)> {
    let kept = fields.iter().filter(|(name, _)| !params.iter().any(|(param, _)| param == name));
    let kept = kept.map(|&(name, value)| (name.to_owned(), value.to_owned()));
    kept.chain(params.iter().cloned()).filter(|(_, value)| !value.is_empty()).collect()
}

/// Reads a number of seconds, which some providers write as a string.
pub(super) fn seconds(value: &Value) -> Option<Duration> {
    let seconds = value.as_f64().or_else(|| value.as_str()?.parse().ok())?;
    Duration::try_from_secs_f64(seconds).ok()
}

/// Makes a provider's words fit into one line of a message.
pub(super) fn explanation(text: &str) -> String {
    visible(&abridged(&text.split_whitespace().collect::<Vec<_>>().join(" "), MAX_EXPLANATION_BYTES))
}

impl TokenRequest {
    pub async fn fetch(&self, client: &HttpClient) -> Result<Tokens, TokenError> {
        let reply = self.post(client).await?;
        let text = |name: &str| reply[name].as_str().filter(|text| !text.is_empty()).map(String::from);
        Ok(Tokens {
            access: text("access_token")
                .ok_or_else(|| self.error("", true, "its answer has no access_token"))?,
            #[cfg(feature = "login")]
            refresh: text("refresh_token"),
            life: seconds(&reply["expires_in"]),
            #[cfg(feature = "login")]
            scope: text("scope"),
        })
    }

    /// Returns the JSON of a successful answer, which is null if it has none.
    pub async fn post(&self, client: &HttpClient) -> Result<Value, TokenError> {
        let (status, body) = match tokio::time::timeout(REQUEST_TIMEOUT, client.fetch(self.to_http())).await {
            Ok(Ok(answer)) => answer,
            Ok(Err(error)) => return Err(self.error("", false, error)),
            Err(_) => return Err(self.error("", false, "it did not answer in time")),
        };
        let reply: Value = serde_json::from_slice(&body).unwrap_or_default();
        // GitHub and Slack send their errors with a 200.
        let code = reply["error"].as_str().unwrap_or_default();
        if status.is_success() && (code.is_empty() || reply["access_token"].is_string()) {
            return Ok(reply);
        }
        // FastAPI explains itself in `detail`, and Twitch in `message`.
        let description =
            ["error_description", "detail", "message"].iter().find_map(|key| reply[key].as_str());
        // A proxy in front of the endpoint explains itself in a page.
        let description = description.or_else(|| std::str::from_utf8(&body).ok().filter(|_| reply.is_null()));
        let words: Vec<&str> =
            [code, description.unwrap_or_default()].into_iter().filter(|text| !text.is_empty()).collect();
        // The text is redacted before it is cut, since a cut could split an echoed secret.
        let words = explanation(&self.redactor().text(words.join(": ")));
        let words = if words.is_empty() { words } else { format!(" ({words})") };
        let may_pass = status.is_server_error()
            || status == StatusCode::TOO_MANY_REQUESTS
            || PASSING_ERRORS.contains(&code);
        Err(self.error(code, !may_pass, format_args!("it answered {}{words}", status.as_u16())))
    }

    #[cfg_attr(not(feature = "login"), expect(unused_variables))]
    fn error(&self, code: &str, is_refusal: bool, cause: impl fmt::Display) -> TokenError {
        let endpoint = self.endpoint.origin().ascii_serialization() + self.endpoint.path();
        TokenError {
            #[cfg(feature = "login")]
            code: code.to_owned(),
            is_refusal,
            message: format!("{endpoint}: {cause}"),
        }
    }

    fn redactor(&self) -> Redactor {
        let fields = self.form.iter().filter(|(name, value)| is_secret_field(name, value));
        let secrets = fields.map(|(name, value)| Secret::token(name, value.as_str()));
        Redactor::default().with(&secrets.chain(self.client.as_secret()).collect::<Vec<_>>())
    }

    fn to_http(&self) -> Request {
        let escape = |text| Escape::Unreserved.apply(text);
        let mut request = Request::new(Method::POST, self.endpoint.clone());
        request.headers.extend([
            (ACCEPT, HeaderValue::from_static("application/json")),
            (CONTENT_TYPE, HeaderValue::from_static("application/x-www-form-urlencoded")),
        ]);
        let OAuthClient { id, secret, auth } = &self.client;
        let mut fields: Vec<(&str, &str)> =
            self.form.iter().map(|(name, value)| (&**name, &**value)).collect();
        match secret {
            Some(secret) if *auth == TokenAuth::Basic => {
                // Each part is form-encoded first (RFC 6749, section 2.3.1).
                let pair = BASE64_STANDARD.encode(format!("{}:{}", escape(id), escape(secret)));
                let mut basic =
                    HeaderValue::try_from(format!("Basic {pair}")).expect("base64 is visible ASCII");
                basic.set_sensitive(true);
                request.headers.insert(AUTHORIZATION, basic);
            }
            Some(secret) => fields.extend([("client_id", &**id), ("client_secret", &**secret)]),
            None if id.is_empty() => {}
            None => fields.push(("client_id", id)),
        }
        let members: Vec<String> =
            fields.iter().map(|(name, value)| format!("{}={}", escape(name), escape(value))).collect();
        request.body = members.join("&").into();
        request
    }
}
