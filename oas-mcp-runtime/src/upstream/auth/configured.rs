//! Reads and checks an API's credentials and headers at start-up.

use std::collections::HashMap;

use http::HeaderName;
use oas_mcp_table::run::{ApiOptions, Header, HeaderValue};
use oas_mcp_table::{Fill, Table};
use secrecy::{ExposeSecret, SecretString};

use super::filled::variables_of_header;
use super::keys::{Keys, header_name, is_secret_header, scheme_index};
use crate::config::{ApiConfig, ExternalCredential, ServerConfig, is_unexpanded, required_credential};
use crate::response::Secret;
use crate::types::{Error, ErrorKind};

/// What is the same for every call to an API.
pub(super) struct Configured {
    pub keys: Keys,
    /// The configured headers that are no secret.
    pub plain_headers: Vec<(HeaderName, String)>,
    pub forwarded_headers: Vec<HeaderName>,
    /// Those of the forwarded headers that hold a credential, by their names, their configured values or the document.
    pub forwarded_credentials: Vec<HeaderName>,
    /// The variables that the user has named, for the advice on a 401.
    pub variables: Vec<String>,
    /// The secrets with which a policy fills arguments, by their variables.
    pub argument_secrets: HashMap<&'static str, SecretString>,
}

impl Configured {
    pub fn read(config: &ApiConfig, server: &ServerConfig) -> Result<Self, Error> {
        let ApiConfig { table, options, .. } = config;
        let (mut credentials, mut plain_headers, mut variables) =
            (config.credentials.clone(), Vec::new(), Vec::new());
        let external_bearer = ExternalCredential::bearer(options, server.audience)?;
        if let (Some(variable), None) = (&options.bearer_env, &external_bearer) {
            credentials = credentials.bearer(required_credential(variable)?);
            variables.push(variable.clone());
        }
        for Header { name, value } in last_of_each_name(&config.headers) {
            match value {
                HeaderValue::Variable(variable) => {
                    credentials = credentials.header(name, required_credential(variable)?);
                    variables.push(variable.clone());
                }
                HeaderValue::Literal(value) if is_unexpanded(value) => {
                    let message = format!(
                        "the header {name} holds a reference to a variable, which nothing has expanded"
                    );
                    return Err(Error::settings(message));
                }
                // A control character is refused along with the credentials, whose errors show no value.
                HeaderValue::Literal(value)
                    if is_secret_header(name, value, table) || value.contains(char::is_control) =>
                {
                    credentials = credentials.header(name, value);
                }
                HeaderValue::Literal(value) => {
                    plain_headers.push((header_name(name).map_err(Error::settings)?, value.clone()));
                }
            }
        }
        let mut keys = Keys::new(&credentials, table, server.reads_environment).map_err(Error::settings)?;
        for credential in config.external_credentials.iter().chain(&external_bearer) {
            keys.add_external(credential, table)?;
        }
        let forwarded_headers = options.forward_header.iter().map(|name| forwardable(name, server));
        let forwarded_headers: Vec<HeaderName> = forwarded_headers.collect::<Result<_, _>>()?;
        check_call_options(options, table)?;
        let argument_secrets =
            table.fill_variables().map(|name| Ok((name, required_credential(name)?.into())));
        let argument_secrets: HashMap<_, SecretString> = argument_secrets.collect::<Result<_, Error>>()?;
        let holds_credential = |name: &&HeaderName| {
            let configured = keys.headers.iter().filter(|(other, _)| other == *name).map(|(_, value)| value);
            let filled =
                variables_of_header(table, name.as_str()).map(|variable| &argument_secrets[variable]);
            let values = configured.chain(filled).map(ExposeSecret::expose_secret);
            values.chain([""]).any(|value| is_secret_header(name.as_str(), value, table))
        };
        let forwarded_credentials = forwarded_headers.iter().filter(holds_credential).cloned().collect();
        Ok(Self {
            keys,
            plain_headers,
            forwarded_headers,
            forwarded_credentials,
            variables,
            argument_secrets,
        })
    }

    pub fn is_empty(&self) -> bool {
        self.keys.is_empty()
            && self.plain_headers.is_empty()
            && self.forwarded_headers.is_empty()
            && self.argument_secrets.is_empty()
    }

    pub fn fills_header(&self, wanted: &str) -> bool {
        let secret = self.keys.headers.iter().map(|(name, _)| name);
        let plain = self.plain_headers.iter().map(|(name, _)| name);
        secret
            .chain(plain)
            .chain(&self.forwarded_headers)
            .any(|name| name.as_str().eq_ignore_ascii_case(wanted))
    }

    pub fn secrets(&self, table: &Table) -> Vec<Secret> {
        let mut secrets = self.keys.secrets(table);
        for (path, fill) in table.tools.iter().flat_map(|tool| tool.curation.withheld) {
            if let (Some(name), Fill::Variable(variable)) = (path.last(), fill) {
                secrets.push(Secret::token(name, self.argument_secrets[variable].clone()));
            }
        }
        secrets
    }
}

fn last_of_each_name(headers: &[Header]) -> impl Iterator<Item = &Header> {
    let is_last = |(at, header): &(usize, &Header)| {
        !headers[at + 1..].iter().any(|later| later.name.eq_ignore_ascii_case(&header.name))
    };
    headers.iter().enumerate().filter(is_last).map(|(_, header)| header)
}

/// Checks the names of the headers and schemes that a call may give.
fn check_call_options(options: &ApiOptions, table: &Table) -> Result<(), Error> {
    for name in &options.call_header {
        if let "host" | "content-type" | "proxy-authorization" =
            header_name(name).map_err(Error::settings)?.as_str()
        {
            return Err(Error::settings(format!("a call cannot give the header {name}")));
        }
    }
    for name in &options.call_credential {
        scheme_index(table, name).map_err(|problem| {
            Error::for_audience(ErrorKind::Settings, |audience| {
                format!("{}: {problem}", audience.option("call_credential"))
            })
        })?;
    }
    Ok(())
}

fn forwardable(name: &str, server: &ServerConfig) -> Result<HeaderName, Error> {
    let name = header_name(name).map_err(Error::settings)?;
    match name.as_str() {
        "authorization" if server.authenticates_callers() => {
            Err(Error::for_audience(ErrorKind::Settings, |audience| {
                format!(
                    "{} would hand the API the token by which callers authenticate to this server; have them send the \
                 API's credential in another header",
                    audience.option_with("forward_header", "Authorization"),
                )
            }))
        }
        "host" | "content-type" | "accept" | "accept-encoding" | "proxy-authorization" => {
            Err(Error::settings(format!(
                "the header {name} is about the request to this server, so it cannot be forwarded"
            )))
        }
        _ => Ok(name),
    }
}
