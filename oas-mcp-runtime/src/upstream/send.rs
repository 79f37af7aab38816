//! The way to one API.

use std::sync::Arc;

use http::StatusCode;
use url::Url;

use super::attempts::{Attempts, SendContext};
use super::auth::{AppCredentials, Authorizer, Provider};
use super::certificates::Certificates;
use super::client::{ClientSetup, HttpClient};
#[cfg(feature = "oauth")]
use super::issuer::Issuer;
use super::limits::Limits;
use super::redirect::Redirects;
use super::send_hook::SendHook;
use crate::config::{ApiConfig, ServerConfig};
use crate::request::{Address, Request};
use crate::response::{RawResponse, Redactor};
use crate::types::{Audience, Error, Failure, NOT_SENT};

/// The code that an app gives the builder for reaching one API.
#[derive(Default)]
pub(crate) struct UpstreamSetup {
    pub client: ClientSetup,
    pub provider: Option<Arc<Provider>>,
    pub hooks: Vec<Arc<SendHook>>,
}

/// An API's address, and the clients that reach it and its storage hosts.
pub(super) struct Connection {
    pub address: Address,
    pub client: HttpClient,
    storage_client: HttpClient,
}

impl UpstreamSetup {
    pub(super) fn connect(self, config: &ApiConfig, audience: Audience) -> Result<Connection, Error> {
        let mut address = Address::new(config.table, &config.options, self.client.is_in_process())?;
        address.audience = audience;
        if self.client.has_own_client() && config.options.client_cert.is_some() {
            return Err(Error::about_option("client_cert", "cannot change the program's own `http_client`"));
        }
        let certificates = Certificates::read(&config.options)?;
        let storage_client = HttpClient::for_other_hosts(&certificates);
        let client = HttpClient::new(self.client, &address.base, certificates)?;
        Ok(Connection { address, client, storage_client })
    }
}

/// What the upstreams of all the APIs of a server share.
pub(crate) struct SharedSetup<'s> {
    pub config: &'s ServerConfig,
    #[cfg(feature = "oauth")]
    pub issuer: Option<Arc<Issuer>>,
}

pub(crate) struct Upstream {
    pub address: Address,
    pub authorizer: Authorizer,
    /// Whether a client certificate is configured, or the app's own client may hold one.
    pub may_have_certificate: bool,
    client: Arc<HttpClient>,
    /// It is never the app's own client, which may add headers, cookies or a certificate.
    storage_client: HttpClient,
    hooks: Vec<Arc<SendHook>>,
    limits: Limits,
    retries: u32,
}

/// The last response to a request, with what is needed to make sense of it.
pub(crate) struct UpstreamResponse {
    pub response: RawResponse,
    /// The URL that answered, before credentials were added to it.
    pub url: Url,
    /// A storage host answered, to which the API had redirected.
    pub is_from_storage: bool,
    /// It knows every secret that the request carried.
    pub redactor: Redactor,
    /// What to do about a 401 or a 403, or what may explain a 404. It is empty after any other status.
    pub credential_advice: String,
    /// Why the response's redirect was not followed, if it could have been.
    pub unfollowed_because: Option<String>,
}

impl Upstream {
    pub fn new(config: &ApiConfig, setup: UpstreamSetup, shared: &SharedSetup<'_>) -> Result<Self, Error> {
        let hooks = setup.hooks.clone();
        let app = AppCredentials {
            provider: setup.provider.clone(),
            has_send_hook: !hooks.is_empty(),
            forwards_extensions: setup.client.forwards_extensions(),
        };
        let may_have_certificate = setup.client.has_own_client() || config.options.client_cert.is_some();
        let Connection { address, client, storage_client } = setup.connect(config, shared.config.audience)?;
        let client = Arc::new(client);
        let authorizer = Authorizer::new(config, shared.config, &address, Arc::clone(&client), app)?;
        #[cfg(feature = "oauth")]
        let authorizer = authorizer.with_token_exchange(config, shared.issuer.as_ref())?;
        Ok(Self {
            address,
            authorizer,
            client,
            may_have_certificate,
            storage_client,
            hooks,
            limits: Limits::new(&config.options),
            retries: config.options.retries,
        })
    }

    pub async fn send(
        &self,
        mut request: Request,
        context: &SendContext<'_>,
    ) -> Result<UpstreamResponse, Failure> {
        let SendContext { tool, caller, deadline, .. } = *context;
        if let Some(trace) = &caller.trace {
            trace.pass_on(&mut request.headers);
        }
        let _place = self.limits.admit(caller, tool.risk, deadline).await?;
        let granting = self.authorizer.grant(tool, caller, context.credentials);
        let mut grant = deadline.limit_step(granting, NOT_SENT).await?;

        let server = self.address.server_of(tool)?;
        let mut attempts = Attempts {
            client: &self.client,
            storage_client: &self.storage_client,
            authorizer: &self.authorizer,
            limits: &self.limits,
            hooks: &self.hooks,
            context,
            audience: self.address.audience,
            max_retries: tool.curation.retries.map_or(self.retries, |own| own.try_into().unwrap_or(u32::MAX)),
            retries: 0,
            redirects: Redirects::new(&self.address, &server, context.guard),
            has_renewed_token: false,
        };
        let response = attempts.run(&mut request, &mut grant).await;
        let mut redactor = self.authorizer.redactor(&grant);
        let response = response.map_err(|failure| redactor.failure(failure))?;
        let credential_advice = match response.status {
            StatusCode::UNAUTHORIZED => {
                self.authorizer.advice(response.status, tool, &grant)
                    + &self.authorizer.quote_schemes(tool, &grant)
            }
            StatusCode::FORBIDDEN => self.authorizer.advice(response.status, tool, &grant),
            StatusCode::NOT_FOUND => self.authorizer.note_if_anonymous(tool, &grant),
            _ => String::new(),
        };
        Ok(UpstreamResponse {
            response,
            url: request.url,
            is_from_storage: attempts.redirects.has_left_api,
            redactor,
            credential_advice,
            unfollowed_because: attempts.redirects.refusal,
        })
    }
}
