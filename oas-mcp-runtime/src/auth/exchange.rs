//! Trades a caller's token for one that is meant for the API (RFC 8693).

use std::sync::Arc;

use secrecy::{ExposeSecret, SecretString};

use super::tokens::Order;
use crate::caller::OwnToken;
use crate::issuer::Issuer;
use crate::settings::ApiSettings;
use crate::{Caller, Error, Failure, FailureKind};

const ACCESS_TOKEN: &str = "urn:ietf:params:oauth:token-type:access_token";

pub(super) struct Exchange {
    pub issuer: Arc<Issuer>,
    audience: String,
    scope: String,
    client: SecretString,
}

impl Exchange {
    pub fn new(
        settings: &ApiSettings,
        issuer: Option<&Arc<Issuer>>,
        prefix: &str,
    ) -> Result<Option<Self>, Error> {
        let Some(audience) = settings.exchange_audience.clone() else { return Ok(None) };
        let issuer = issuer.ok_or_else(|| Error::new("--exchange-audience needs --oauth-issuer"))?;
        let client = settings.exchange_client.clone().filter(|client| client.expose_secret().contains(':'));
        let client = client.ok_or_else(|| {
            Error::new(format!("--exchange-audience needs this server's own OAuth client, as id:secret in {prefix}EXCHANGE_CLIENT"))
        })?;
        Ok(Some(Self {
            issuer: Arc::clone(issuer),
            audience,
            scope: settings.exchange_scope.clone(),
            client,
        }))
    }

    /// It holds the caller's token, so no two callers share what it buys.
    pub async fn order(&self, caller: &Caller) -> Result<Order, Failure> {
        let refused =
            |why: &str| Failure::of(FailureKind::Credentials, format!("Nothing was sent, because {why}."));
        let OwnToken(token) =
            caller.extension().ok_or_else(|| refused("the caller brought no token to exchange"))?;
        let endpoint = self.issuer.token_endpoint().await;
        let form = vec![
            ("grant_type", "urn:ietf:params:oauth:grant-type:token-exchange".to_owned()),
            ("subject_token", token.expose_secret().to_owned()),
            ("subject_token_type", ACCESS_TOKEN.to_owned()),
            ("requested_token_type", ACCESS_TOKEN.to_owned()),
            ("audience", self.audience.clone()),
            ("scope", self.scope.clone()),
        ];
        let endpoint = endpoint.ok_or_else(|| refused("the issuer names no usable token endpoint"))?;
        Ok(Order { endpoint, client: self.client.expose_secret().to_owned(), form })
    }
}
