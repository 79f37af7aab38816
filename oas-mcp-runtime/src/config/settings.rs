//! The run options, together with the settings that have no flag because they are secrets or code.

use std::sync::Arc;

use oas_mcp_table::Table;
use oas_mcp_table::run::{ApiOptions, Header, ServerOptions, Setter};
use secrecy::SecretString;

use super::external::ExternalCredential;
#[cfg(feature = "login")]
use super::login_command::LoginCommand;
use crate::types::{Audience, Credentials, Identify};

/// The configuration of one API.
pub(crate) struct ApiConfig {
    pub table: &'static Table,
    pub options: ApiOptions,
    /// The headers of `header` and `header_env` from every layer, in order. Of one name, the last counts.
    pub headers: Vec<Header>,
    pub credentials: Credentials,
    /// The schemes' credentials that are in a file or come from a command.
    pub external_credentials: Vec<ExternalCredential>,
    /// How the user signs in to this API. Only a program that has that command uses stored sign-ins.
    #[cfg(feature = "login")]
    pub login_command: Option<LoginCommand>,
    /// The server's own OAuth client for token exchange, as `id:secret`.
    pub exchange_client: Option<SecretString>,
}

impl ApiConfig {
    pub fn new(table: &'static Table) -> Self {
        Self {
            table,
            options: ApiOptions::default(),
            headers: Vec::new(),
            credentials: Credentials::new(),
            external_credentials: Vec::new(),
            #[cfg(feature = "login")]
            login_command: None,
            exchange_client: None,
        }
    }

    /// Sets one option. A later layer replaces an option's value, except that headers add up.
    pub(super) fn set(&mut self, setter: Setter<ApiOptions>, words: &[&str]) -> Result<(), &'static str> {
        setter(&mut self.options, words)?;
        self.headers.append(&mut self.options.header_env);
        self.headers.append(&mut self.options.header);
        Ok(())
    }
}

/// The configuration that all the APIs of a server share.
#[derive(Default)]
pub(crate) struct ServerConfig {
    pub options: ServerOptions,
    pub name: Option<String>,
    pub instructions: Option<String>,
    /// The bearer token that HTTP callers must bring.
    pub caller_token: Option<SecretString>,
    /// Whether that token's variable is set but empty, as it is when a deployment's secret has gone missing.
    pub is_token_blank: bool,
    pub confirm_key: Option<SecretString>,
    pub identify: Option<Arc<Identify>>,
    /// Who set the server up. Advice names a flag only to one who has flags.
    pub audience: Audience,
    /// Whether the `OAS_MCP_…` variables count.
    pub reads_environment: bool,
    /// The `oas-mcp` command's SOURCE and compile options, which its `login` needs too.
    #[cfg(feature = "cli")]
    pub source_arguments: Vec<String>,
}

impl ServerConfig {
    pub fn authenticates_callers(&self) -> bool {
        self.caller_token.is_some() || self.options.oauth_issuer.is_some()
    }

    /// Takes over what another server demands of its callers, so that joining this one does not drop it.
    pub fn keep_demands_of(&mut self, other: &Self) {
        self.options.confirm |= other.options.confirm;
        if !self.tells_callers_apart() {
            self.identify.clone_from(&other.identify);
        }
        if self.authenticates_callers() {
            return;
        }
        self.caller_token.clone_from(&other.caller_token);
        if other.options.oauth_issuer.is_some() {
            let (own, other) = (&mut self.options, &other.options);
            own.oauth_issuer.clone_from(&other.oauth_issuer);
            own.oauth_audience.clone_from(&other.oauth_audience);
            own.oauth_accept_audience.clone_from(&other.oauth_accept_audience);
            own.oauth_roles_claim.clone_from(&other.oauth_roles_claim);
            own.oauth_scope.clone_from(&other.oauth_scope);
            own.oauth_scope_prefix.clone_from(&other.oauth_scope_prefix);
        }
    }

    /// Whether an HTTP caller can have a subject, scopes and roles.
    pub fn tells_callers_apart(&self) -> bool {
        self.identify.is_some() || self.options.oauth_issuer.is_some()
    }
}
