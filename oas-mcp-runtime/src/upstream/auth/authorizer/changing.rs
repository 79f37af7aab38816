//! Puts the credentials that change into a call, and replaces them after a 401. They are the tokens that are fetched,
//! and those from a file, a command or a sign-in.

use std::sync::Arc;

use oas_mcp_table::{Scheme, SchemeKind, Tool};
use secrecy::{ExposeSecret, SecretString};
use url::Url;

use super::{Authorizer, no_credential};
use crate::request::Address;
use crate::response::Secret;
#[cfg(feature = "oauth")]
use crate::types::Caller;
use crate::types::{Error, ErrorKind, Failure, FailureKind};
#[cfg(feature = "oauth")]
use crate::upstream::auth::advice::Origin;
use crate::upstream::auth::grant::{RequestCredentials, Source};
use crate::upstream::auth::keys::{BEARER, Keys, Place};
use crate::upstream::auth::renewable::{Renewable, Supplier};
#[cfg(feature = "login")]
use crate::upstream::sign_in::SignIn;
use crate::upstream::token_endpoint::{OAuthClient, TokenRequest, form};

impl Authorizer {
    /// Whether a sign-in is stored for one of these schemes, or for the API as a whole.
    #[cfg_attr(
        not(feature = "login"),
        expect(clippy::needless_pass_by_value, clippy::unused_self, unused_variables)
    )]
    pub(super) fn is_signed_in(&self, schemes: impl IntoIterator<Item = usize>) -> bool {
        #[cfg(feature = "login")]
        return self.sign_ins.as_ref().is_some_and(|sign_ins| sign_ins.stored(schemes).is_some());
        #[cfg(not(feature = "login"))]
        false
    }

    /// Returns the file, the command or the sign-in that gives this call's bearer token.
    pub(super) fn renewable_bearer(
        &self,
        tool: &Tool,
        grant: &RequestCredentials,
        provided: &Keys,
    ) -> Option<Renewable> {
        if tool.security.public
            || self.available(provided).is_withheld(Place::AUTHORIZATION, tool.security, grant)
        {
            return None;
        }
        if let Some(external) = &self.configured.keys.external_bearer {
            let supplier = Supplier::External(Arc::clone(external));
            return Some(Renewable { supplier, source: Source::Configured, kind: BEARER });
        }
        #[cfg(feature = "login")]
        if let Some(sign_in) = self.sign_in_for(tool, grant, provided) {
            return Some(Renewable {
                supplier: Supplier::SignIn(sign_in),
                source: Source::SignIn,
                kind: BEARER,
            });
        }
        None
    }

    /// A sign-in is the last resort. Any other credential that the operation takes wins over it, and it never stands
    /// in for one that the caller should bring.
    #[cfg(feature = "login")]
    fn sign_in_for(&self, tool: &Tool, grant: &RequestCredentials, provided: &Keys) -> Option<Arc<SignIn>> {
        let has_another = grant.fills(Place::AUTHORIZATION)
            || !grant.reserved.is_empty()
            || self.available(provided).best(tool.security, grant).is_some();
        let schemes = tool.security.alternatives.iter().copied().flatten().map(|(index, _)| *index);
        self.sign_ins.as_ref().filter(|_| !has_another)?.stored(schemes).cloned()
    }

    pub(super) async fn put_renewable(
        &self,
        grant: &mut RequestCredentials,
        renewable: Renewable,
    ) -> Result<(), Failure> {
        // No command is run for a credential that would not be sent.
        if grant.outranks(renewable.source, Place::of(renewable.kind)) {
            return Ok(());
        }
        // The future is boxed, so that it takes no room in the calls that have no such credential.
        let outcome = Box::pin(renewable.put(grant, &self.secrets)).await;
        outcome.map_err(|reason| self.redactor(grant).failure(no_credential(reason)))
    }

    pub(super) async fn put_client_token(
        &self,
        grant: &mut RequestCredentials,
        scheme: &Scheme,
        scopes: &str,
        source: Source,
        client: &SecretString,
    ) -> Result<(), Failure> {
        let request = TokenRequest {
            endpoint: token_endpoint(scheme, &self.address)
                .map_err(|error| no_credential(error.message_for(self.setup.audience)))?,
            client: OAuthClient::from_pair(client.expose_secret(), self.token_auth),
            form: form(&[("grant_type", "client_credentials"), ("scope", scopes)], &self.token_params),
        };
        self.put_fetched_token(grant, source, request).await
    }

    #[cfg(feature = "oauth")]
    pub(super) async fn put_exchanged_token(
        &self,
        grant: &mut RequestCredentials,
        tool: &Tool,
        caller: &Caller,
    ) -> Result<(), Failure> {
        let Some(exchange) = self.exchange.as_ref().filter(|_| !tool.security.public) else { return Ok(()) };
        self.put_fetched_token(grant, Source::Exchanged, exchange.request_for(caller).await?).await?;
        grant.origins = vec![Origin::Exchange];
        if grant.fetched.iter().any(|(_, token)| caller.is_own_token(token.secret.expose_secret())) {
            return Err(no_credential("the issuer gave the caller's own token back"));
        }
        Ok(())
    }

    async fn put_fetched_token(
        &self,
        grant: &mut RequestCredentials,
        source: Source,
        request: TokenRequest,
    ) -> Result<(), Failure> {
        let client = &*self.client;
        // The API's client may carry the app's own headers, which are not for the issuer.
        #[cfg(feature = "oauth")]
        let client = match &self.exchange {
            Some(exchange) if source == Source::Exchanged => &exchange.issuer.client,
            _ => client,
        };
        let token = self
            .tokens
            .get(request, client, self.setup.audience)
            .await
            .map_err(|failure| self.redactor(grant).failure(failure))?;
        grant.put_scheme(source, BEARER, token.secret.expose_secret());
        grant.secrets.push(Secret::token("Bearer", token.secret.clone()));
        grant.fetched.push((source, token));
        Ok(())
    }

    /// Forgets the credentials that the API has refused, so that the next call gets new ones.
    pub(in crate::upstream) async fn forget_tokens(&self, grant: &RequestCredentials) {
        for (_, token) in &grant.fetched {
            self.tokens.forget(token).await;
        }
        #[cfg(feature = "login")]
        for sent in &grant.renewable {
            sent.forget().await;
        }
    }

    /// Replaces the credentials that the API has refused. Returns whether there is anything new to try.
    pub(in crate::upstream) async fn renew_tokens(
        &self,
        grant: &mut RequestCredentials,
    ) -> Result<bool, Failure> {
        let mut has_changed = !grant.fetched.is_empty();
        for (source, token) in std::mem::take(&mut grant.fetched) {
            self.put_fetched_token(grant, source, token.request).await?;
        }
        for sent in std::mem::take(&mut grant.renewable) {
            has_changed |= sent.renew(grant, &self.secrets).await.map_err(|reason| {
                Failure::of(FailureKind::Credentials, format!("The API answered 401, and {reason}."))
            })?;
        }
        Ok(has_changed)
    }
}

pub(super) fn token_endpoint(scheme: &Scheme, address: &Address) -> Result<Url, Error> {
    let SchemeKind::ClientCredentials(written) = scheme.kind else {
        return Err(Error::settings("the scheme has no token URL"));
    };
    let url =
        address.base.join(written).map_err(|_| Error::settings("the document's tokenUrl is not a URL"))?;
    if address.may_reach(&url) {
        return Ok(url);
    }
    Err(Error::for_audience(ErrorKind::Settings, |audience| {
        format!(
            "the client's secret would go to {}, which is not the API's origin; {}",
            url.origin().ascii_serialization(),
            address.how_to_trust(&url, audience),
        )
    }))
}
