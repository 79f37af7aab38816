//! Finds where a sign-in happens, from the document's flows or from an issuer's metadata.

use oas_mcp_table::{Flow, FlowKind};
use serde_json::Value;
use tokio::time::timeout;
use url::Url;

use crate::request::{Address, has_user_info, is_loopback};
use crate::upstream::client::HttpClient;
use crate::upstream::discovery;
use crate::upstream::token_endpoint::{REQUEST_TIMEOUT, explanation};

pub(super) struct Endpoints {
    pub kind: FlowKind,
    /// The authorization page or the device endpoint. For a password it is the token endpoint.
    pub start: Url,
    pub token: Url,
    pub refresh: Url,
    pub revocation: Option<Url>,
    /// The issuer's name as it spells it itself, if that is known.
    pub issuer: Option<String>,
    pub has_offline_scope: bool,
    pub has_openid_scope: bool,
    /// Whether the issuer says that it takes a client's secret in the body and not in a header.
    pub needs_secret_in_body: bool,
}

/// Where an issuer's metadata is.
pub(super) enum Metadata {
    /// It is at a well-known place of this issuer.
    OfIssuer(Url),
    At(Url),
}

impl Metadata {
    /// Users also paste the address of the metadata in place of the issuer's.
    pub fn of_issuer(text: &str, address: &Address) -> Result<Self, String> {
        let url = Url::parse(text).map_err(|_| "--issuer takes a URL, such as https://login.example.com")?;
        let url = secure(url, address)?;
        Ok(if url.path().contains("/.well-known/") { Self::At(url) } else { Self::OfIssuer(url) })
    }

    pub fn url(&self) -> &Url {
        let (Self::OfIssuer(url) | Self::At(url)) = self;
        url
    }

    async fn fetch(&self, client: &HttpClient) -> Result<Value, String> {
        let issuer = match self {
            Self::At(url) => return discovery::get(url.clone(), client).await,
            Self::OfIssuer(issuer) => issuer,
        };
        let metadata = discovery::metadata(issuer, "token_endpoint", client).await?;
        let own = metadata["issuer"].as_str().unwrap_or_default();
        // Only the origin must agree, since Entra ID answers for a tenant's name with the tenant's id.
        if !Url::parse(own).is_ok_and(|own| own.origin() == issuer.origin()) {
            return Err(format!(
                "it names another issuer, `{}`; give that as --issuer if you trust it",
                explanation(own)
            ));
        }
        Ok(metadata)
    }
}

impl Endpoints {
    pub fn of_flow(flow: &Flow, address: &Address) -> Result<Self, String> {
        let token = in_document(flow.token_url, address)?;
        Ok(Self {
            kind: flow.kind,
            start: in_document(flow.url, address)?,
            refresh: if flow.refresh_url.is_empty() {
                token.clone()
            } else {
                in_document(flow.refresh_url, address)?
            },
            token,
            revocation: None,
            issuer: None,
            has_offline_scope: flow.has_offline_scope,
            has_openid_scope: false,
            needs_secret_in_body: false,
        })
    }

    /// Returns the endpoints of the first of these kinds that the issuer offers.
    pub async fn discover(
        place: &Metadata,
        kinds: &[FlowKind],
        address: &Address,
        client: &HttpClient,
    ) -> Result<Self, String> {
        let fetched = timeout(REQUEST_TIMEOUT, place.fetch(client)).await;
        let metadata = fetched
            .unwrap_or_else(|_| Err("it did not answer in time".to_owned()))
            .map_err(|cause| format!("cannot use the OAuth metadata of {}: {cause}", place.url()))?;
        let endpoint = |name: &str| {
            let url = metadata[name].as_str().and_then(|text| Url::parse(text).ok());
            secure(
                url.ok_or_else(|| {
                    format!("the issuer has no {name}, so it does not offer this way to sign in")
                })?,
                address,
            )
        };
        let start_key = |kind: FlowKind| match kind {
            FlowKind::Device => "device_authorization_endpoint",
            FlowKind::Password => "token_endpoint",
            _ => "authorization_endpoint",
        };
        let lists = |name: &str, item: &str| {
            metadata[name].as_array().is_some_and(|all| all.iter().any(|one| one == item))
        };
        let takes = |method: &str| lists("token_endpoint_auth_methods_supported", method);
        let kind =
            kinds.iter().copied().find(|kind| metadata[start_key(*kind)].is_string()).unwrap_or(kinds[0]);
        let token = endpoint("token_endpoint")?;
        Ok(Self {
            kind,
            start: endpoint(start_key(kind))?,
            refresh: token.clone(),
            token,
            revocation: endpoint("revocation_endpoint").ok(),
            issuer: metadata["issuer"].as_str().map(String::from),
            has_offline_scope: lists("scopes_supported", "offline_access"),
            has_openid_scope: lists("scopes_supported", "openid"),
            needs_secret_in_body: takes("client_secret_post") && !takes("client_secret_basic"),
        })
    }

    /// Returns an endpoint that a document may not choose without the user's word. A code or a token may go to the
    /// API, or back to where the user signs in and sees the address. A password or a client's secret may go only to
    /// the API.
    pub fn unvouched(&self, has_client_secret: bool, address: &Address) -> Option<&Url> {
        [&self.start, &self.token, &self.refresh]
            .into_iter()
            .find(|url| !self.is_vouched(url, has_client_secret, address))
    }

    /// Forgets a revocation endpoint that a document may not choose. Signing out works without one.
    pub fn drop_unvouched_revocation(&mut self, has_client_secret: bool, address: &Address) {
        self.revocation =
            self.revocation.take().filter(|url| self.is_vouched(url, has_client_secret, address));
    }

    fn is_vouched(&self, url: &Url, has_client_secret: bool, address: &Address) -> bool {
        let sends_secret = has_client_secret || self.kind == FlowKind::Password;
        address.may_reach(url) || !sends_secret && url.origin() == self.start.origin()
    }
}

/// Resolves a URL of the document. The base URL counts as a folder, as FastAPI's `tokenUrl: token` expects.
pub(super) fn in_document(text: &str, address: &Address) -> Result<Url, String> {
    let mut folder = address.base.clone();
    folder.set_path(&format!("{}/", address.base.path().trim_end_matches('/')));
    match folder.join(text) {
        Ok(url) if !text.is_empty() && !text.contains('{') => secure(url, address),
        _ => Err(format!(
            "the document's OAuth URL `{}` is missing or incomplete; name the OAuth server with --issuer URL",
            explanation(text)
        )),
    }
}

/// Plain HTTP will do only on this machine, or where the user sends the API's credentials anyway.
pub(super) fn secure(url: Url, address: &Address) -> Result<Url, String> {
    match url.scheme() {
        _ if has_user_info(&url) => Err("an OAuth URL may hold no user name or password".to_owned()),
        "https" => Ok(url),
        "http" if is_loopback(&url) || address.may_reach(&url) => Ok(url),
        "http" => Err(format!(
            "{} is not https, so anyone on the way could read the sign-in; {}",
            url.origin().ascii_serialization(),
            address.how_to_trust(&url, address.audience)
        )),
        other => Err(format!("an OAuth URL must be https, and one is `{other}:`")),
    }
}
