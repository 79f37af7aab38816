//! The steps of signing in to one API and out of it. The subcommands put their messages and prompts between them.

use std::path::{Path, PathBuf};

use oas_mcp_table::run::{ApiOptions, TokenAuth};
use oas_mcp_table::{FlowKind, Scheme, Table};
use url::Url;

use super::browser::Authorization;
use super::device::DeviceCode;
use super::endpoints::{Endpoints, Metadata, in_document};
use super::record::{Record, VERSION};
use super::scheme;
use super::store::{StoreError, StoreFile};
use crate::config::ApiConfig;
use crate::request::Address;
use crate::types::{Audience, Error};
use crate::upstream::client::HttpClient;
use crate::upstream::send::{Connection, UpstreamSetup};
use crate::upstream::token_endpoint::{OAuthClient, TokenError, TokenRequest, Tokens, form};

/// One API, as `login` and `logout` see it.
pub(crate) struct Account {
    pub table: &'static Table,
    options: ApiOptions,
    pub address: Address,
    /// It is the API's own client, so that token requests have its proxy and certificates.
    pub(super) client: HttpClient,
    state_dir: PathBuf,
}

/// What the user has asked of `login`.
pub(crate) struct LoginOptions<'o> {
    pub scheme: Option<&'o str>,
    pub issuer: Option<&'o str>,
    pub scope: Option<String>,
    pub method: Option<Method>,
    pub client_id: Option<&'o str>,
    pub client_secret: Option<String>,
}

/// How the user proves who they are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Method {
    Browser,
    Device,
    Password,
}

/// A sign-in whose endpoints are known, and to which nothing has been sent.
pub(crate) struct Login<'a> {
    pub(super) account: &'a Account,
    pub(super) endpoints: Endpoints,
    pub(super) client: OAuthClient,
    /// The user's further fields, without `scope`.
    pub(super) params: Vec<(String, String)>,
    pub scope: String,
    file: StoreFile,
}

/// Tokens that have been issued and not yet stored.
pub(crate) struct Grant(Tokens);

impl Grant {
    pub fn scope(&self) -> Option<&str> {
        self.0.scope.as_deref()
    }

    pub fn can_be_renewed(&self) -> bool {
        self.0.refresh.is_some()
    }
}

impl Account {
    pub fn new(config: ApiConfig, setup: UpstreamSetup, state_dir: &Path) -> Result<Self, Error> {
        let Connection { address, client, .. } = setup.connect(&config, Audience::CommandLine)?;
        Ok(Self {
            table: config.table,
            options: config.options,
            address,
            client,
            state_dir: state_dir.to_owned(),
        })
    }

    /// Works out a sign-in. `announce` is told of a URL before its metadata is fetched.
    pub async fn prepare(
        &self,
        options: LoginOptions<'_>,
        announce: impl Fn(&Url),
    ) -> Result<Login<'_>, String> {
        if self.address.is_untrusted(self.table) {
            return Err(self.address.untrusted_origin().message_for(Audience::CommandLine).to_owned());
        }
        let scheme = match options.scheme {
            Some(name) => scheme::named(self.table, name)?,
            None => scheme::sole(self.table)?,
        };
        let file = self.file_for(scheme);
        // The user is not asked to consent to something that could not be kept.
        drop(file.lock().await?);
        if let Err(StoreError::Unusable(problem)) = file.read() {
            return Err(problem);
        }
        let mut endpoints = self.endpoints(scheme, &options, announce).await?;
        if options.issuer.is_none() {
            let has_client_secret = options.client_secret.is_some();
            if let Some(url) = endpoints.unvouched(has_client_secret, &self.address) {
                return Err(format!(
                    "the document would send a secret of this sign-in to {}, which is not the API's origin; {}",
                    url.origin().ascii_serialization(),
                    self.address.how_to_trust(url, Audience::CommandLine),
                ));
            }
            endpoints.drop_unvouched_revocation(has_client_secret, &self.address);
        }
        let (scopes, params): (Vec<_>, Vec<_>) =
            self.options.token_param.iter().cloned().partition(|(name, _)| name == "scope");
        let scope = options.scope.or_else(|| Some(scopes.last()?.1.clone()));
        let offered = if endpoints.needs_secret_in_body { TokenAuth::Post } else { TokenAuth::Basic };
        let client = OAuthClient {
            id: options.client_id.unwrap_or_default().to_owned(),
            secret: options.client_secret,
            auth: self.options.token_auth.unwrap_or(offered),
        };
        let scope = scope.unwrap_or_else(|| self.default_scope(scheme, &endpoints));
        Ok(Login { account: self, endpoints, client, params, scope, file })
    }

    /// Removes the sign-in for one scheme, or all of this API's. `report` gets a sentence on each step. Returns
    /// whether there was any.
    pub async fn sign_out(&self, name: Option<&str>, report: impl Fn(String)) -> Result<bool, String> {
        let schemes = match name {
            Some(name) => vec![scheme::named(self.table, name)?],
            None => self.table.schemes.iter().map(Some).chain([None]).collect(),
        };
        let files: Vec<StoreFile> =
            schemes.into_iter().map(|scheme| self.file_for(scheme)).filter(StoreFile::exists).collect();
        for file in &files {
            let locked = file.lock().await?;
            let record = match file.read() {
                Ok(record) => record,
                Err(StoreError::Damaged(_)) => None,
                Err(StoreError::Unusable(problem)) => return Err(problem),
            };
            locked.remove()?;
            drop(locked);
            let scheme = file.scheme.map(|name| format!(" (`{name}`)")).unwrap_or_default();
            report(format!("Signed out of {}{scheme}.", file.origin));
            match record.as_ref().and_then(revocation) {
                Some(request) => match request.post(&self.client).await {
                    Ok(_) => report("The provider has revoked the token.".to_owned()),
                    Err(error) => report(format!(
                        "The token could not be revoked at {error}. Revoke it in your account's settings."
                    )),
                },
                None => report(
                    "The token is deleted here. To revoke it too, use your account's settings.".to_owned(),
                ),
            }
        }
        Ok(!files.is_empty())
    }

    fn file_for(&self, scheme: Option<&'static Scheme>) -> StoreFile {
        StoreFile::new(&self.state_dir, &self.address.base, scheme.map(|scheme| scheme.name))
    }

    /// The user's issuer wins over the document's flows, and those over the document's own metadata.
    async fn endpoints(
        &self,
        scheme: Option<&Scheme>,
        options: &LoginOptions<'_>,
        announce: impl Fn(&Url),
    ) -> Result<Endpoints, String> {
        let flows = scheme.map(|scheme| scheme.flows).unwrap_or_default();
        let declared = |kind: FlowKind| flows.iter().find(|flow| flow.kind == kind);
        let mut kinds = match options.method {
            Some(Method::Browser) => vec![FlowKind::AuthorizationCode],
            Some(Method::Device) => vec![FlowKind::Device],
            Some(Method::Password) => vec![FlowKind::Password],
            None => vec![FlowKind::AuthorizationCode, FlowKind::Device, FlowKind::Password],
        };
        if declared(FlowKind::Password).is_none() {
            kinds.retain(|kind| *kind != FlowKind::Password);
        }
        if kinds.is_empty() {
            return Err("--username is for the password flow, which the document does not declare".to_owned());
        }
        let metadata = if let Some(issuer) = options.issuer {
            Metadata::of_issuer(issuer, &self.address)?
        } else if let Some(flow) = kinds.iter().find_map(|kind| declared(*kind)) {
            return Endpoints::of_flow(flow, &self.address);
        } else if let Some(flow) = declared(FlowKind::Discovery) {
            Metadata::At(in_document(flow.url, &self.address)?)
        } else {
            let lack = match options.method {
                Some(Method::Device) => "no device flow",
                Some(Method::Browser) => "no authorization code flow",
                _ if declared(FlowKind::Implicit).is_some() => {
                    "only the implicit flow, which is not supported"
                }
                _ => "no way for a person to sign in",
            };
            return Err(format!(
                "the document declares {lack}; if the API has an OAuth server, name it with --issuer URL"
            ));
        };
        announce(metadata.url());
        Endpoints::discover(&metadata, &kinds, &self.address, &self.client).await
    }

    fn default_scope(&self, scheme: Option<&Scheme>, endpoints: &Endpoints) -> String {
        let mut scopes = scheme.map(|scheme| scheme::needed_scopes(self.table, scheme)).unwrap_or_default();
        // OpenID providers refuse a request with no scope.
        if scopes.is_empty() && endpoints.has_openid_scope {
            scopes.push("openid");
        }
        if endpoints.has_offline_scope && !scopes.contains(&"offline_access") {
            scopes.push("offline_access");
        }
        scopes.join(" ")
    }
}

impl Login<'_> {
    pub fn method(&self) -> Method {
        match self.endpoints.kind {
            FlowKind::Device => Method::Device,
            FlowKind::Password => Method::Password,
            _ => Method::Browser,
        }
    }

    /// Returns where the sign-in starts, where its tokens come from, and where they are renewed.
    pub fn urls(&self) -> [&Url; 3] {
        [&self.endpoints.start, &self.endpoints.token, &self.endpoints.refresh]
    }

    pub fn set_client_id(&mut self, id: &str) {
        id.clone_into(&mut self.client.id);
    }

    /// `show` gets the address to open, and the redirect URI. `pasted` may give the address at which the browser ends.
    pub async fn in_browser(
        &self,
        redirect_uri: Option<&str>,
        show: impl FnOnce(&Url, &str),
        pasted: impl Future<Output = Url>,
    ) -> Result<Grant, String> {
        let authorization = Authorization::start(self, redirect_uri).await?;
        show(&authorization.url, &authorization.redirect_uri);
        authorization.finish(self, pasted).await.map(Grant)
    }

    /// `show` gets the address to open, and the code to enter there.
    pub async fn on_device(&self, show: impl FnOnce(&Url, &str)) -> Result<Grant, String> {
        let code = DeviceCode::start(self).await?;
        show(&code.url, &code.user_code);
        code.finish(self).await.map(Grant)
    }

    pub async fn with_password(&self, username: &str, password: &str) -> Result<Grant, String> {
        let fields = [
            ("grant_type", "password"),
            ("username", username),
            ("password", password),
            ("scope", &self.scope),
        ];
        self.fetch(&fields).await.map(Grant).map_err(|error| self.explain(&error))
    }

    /// Stores a grant in place of any earlier one for the same origin and scheme, and returns the file's path.
    pub async fn save(&self, Grant(tokens): Grant, login_flags: Vec<String>) -> Result<&Path, String> {
        let mut record = Record {
            version: VERSION,
            origin: self.file.origin.clone(),
            scheme: self.file.scheme.map(String::from),
            access_token: String::new(),
            refresh_token: None,
            renew_at: None,
            expires_at: None,
            refresh_url: self.endpoints.refresh.to_string(),
            revocation_url: self.endpoints.revocation.as_ref().map(Url::to_string),
            client_id: self.client.id.clone(),
            client_secret: self.client.secret.clone(),
            secret_in_body: self.client.auth == TokenAuth::Post,
            token_params: self.params.clone(),
            login_flags,
        };
        record.accept(tokens);
        let locked = self.file.lock().await?;
        if let Err(StoreError::Unusable(problem)) = self.file.read() {
            return Err(problem);
        }
        locked.write(&record).map(|()| self.file.path.as_path())
    }

    pub(super) async fn fetch(&self, fields: &[(&str, &str)]) -> Result<Tokens, TokenError> {
        let request = TokenRequest {
            endpoint: self.endpoints.token.clone(),
            client: self.client.clone(),
            form: form(fields, &self.params),
        };
        request.fetch(&self.account.client).await
    }

    pub(super) fn explain(&self, error: &TokenError) -> String {
        let advice = match (error.code.as_str(), &self.client.secret) {
            ("invalid_client" | "unauthorized_client", None) => {
                "; check --client-id, and if the client has a secret, name its variable with --client-secret-env"
            }
            ("invalid_client" | "unauthorized_client", Some(_)) => {
                "; check the client's id and secret, and whether the provider needs another --token-auth"
            }
            _ => "",
        };
        format!("the sign-in failed at {error}{advice}")
    }
}

/// Returns the request that revokes a sign-in (RFC 7009), if its issuer takes one.
fn revocation(record: &Record) -> Option<TokenRequest> {
    let (token, kind) = match &record.refresh_token {
        Some(token) => (token, "refresh_token"),
        None => (&record.access_token, "access_token"),
    };
    Some(TokenRequest {
        endpoint: record.revocation_url.as_ref()?.parse().ok()?,
        client: record.client(),
        form: form(&[("token", token), ("token_type_hint", kind)], &[]),
    })
}
