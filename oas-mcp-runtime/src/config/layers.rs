//! Writes each layer of options into the configuration: the policy's defaults, the environment and the flags.

use std::collections::HashSet;

use oas_mcp_table::run::{OPTIONS, RunOption, Target};
use oas_mcp_table::{SchemeKind, Table};
use secrecy::SecretString;

use super::environment::{optional_credential, read, variable};
use super::external::ExternalCredential;
use super::settings::{ApiConfig, ServerConfig};
use crate::types::{Error, ErrorKind, Purpose};

const SHARED_PREFIX: &str = "OAS_MCP_";

/// An option that was given on the command line.
pub(crate) struct Flag {
    pub option: &'static RunOption,
    pub words: Vec<String>,
}

/// Sets an option for the server, or for each of these APIs. An error says what the option takes.
fn set(
    option: &RunOption,
    words: &[&str],
    server: &mut ServerConfig,
    apis: &mut [ApiConfig],
) -> Result<(), &'static str> {
    match option.target {
        Target::Server(setter) => setter(&mut server.options, words),
        Target::OneApi(setter) | Target::EachApi(setter) => {
            apis.iter_mut().try_for_each(|api| api.set(setter, words))
        }
    }
}

pub(crate) fn apply_policy(server: &mut ServerConfig, api: &mut ApiConfig) -> Result<(), Error> {
    for (key, words) in api.table.defaults {
        let option =
            OPTIONS.iter().find(|option| option.key == *key).expect("the compiler reads the same options");
        set(option, words, server, std::slice::from_mut(api))
            .map_err(|takes| Error::settings(format!("the policy's `{key}` takes {takes}")))?;
    }
    Ok(())
}

pub(crate) fn apply_environment(server: &mut ServerConfig, apis: &mut [ApiConfig]) -> Result<(), Error> {
    read_secret("OAS_MCP_TOKEN", &mut server.caller_token)?;
    server.is_token_blank = std::env::var("OAS_MCP_TOKEN").is_ok_and(|token| token.trim().is_empty());
    read_secret("OAS_MCP_CONFIRM_KEY", &mut server.confirm_key)?;
    for api in &mut *apis {
        read_secret(&format!("{}EXCHANGE_CLIENT", api.table.env_prefix), &mut api.exchange_client)?;
    }
    for option in OPTIONS {
        match option.target {
            Target::OneApi(_) => {
                refuse_shared_variables(apis, |table| vec![option.variable(table.env_prefix)])?;
            }
            Target::EachApi(_) | Target::Server(_) => apply_variable(option, SHARED_PREFIX, server, apis)?,
        }
        if !matches!(option.target, Target::Server(_)) {
            for api in &mut *apis {
                apply_variable(option, api.table.env_prefix, server, std::slice::from_mut(api))?;
            }
        }
    }
    refuse_shared_variables(apis, |table| {
        let names = table.schemes.iter().map(|scheme| scheme.variable);
        let names = names.flat_map(|name| [name.to_owned(), format!("{name}_CLIENT")]);
        names.flat_map(|name| [format!("{name}_FILE"), format!("{name}_COMMAND"), name]).collect()
    })?;
    for api in apis {
        for scheme in api.table.schemes {
            if let SchemeKind::ClientCredentials(_) = scheme.kind {
                read_credential(
                    api,
                    Purpose::Client(scheme.name.to_owned()),
                    &format!("{}_CLIENT", scheme.variable),
                )?;
            }
            read_credential(api, Purpose::Scheme(scheme.name.to_owned()), scheme.variable)?;
        }
    }
    Ok(())
}

pub(crate) fn apply_flags(
    flags: &[Flag],
    server: &mut ServerConfig,
    apis: &mut [ApiConfig],
) -> Result<(), Error> {
    for Flag { option, words } in flags {
        if let (Target::OneApi(_), [.., _, last]) = (option.target, &*apis) {
            let example = option.variable(last.table.env_prefix);
            return Err(Error::about_option(
                option.key,
                format_args!(
                    "cannot tell this server's APIs apart; set each one's own variable, such as {example}"
                ),
            ));
        }
        let words: Vec<&str> = words.iter().map(String::as_str).collect();
        set(option, &words, server, apis)
            .map_err(|takes| Error::about_option(option.key, format_args!("takes {takes}")))?;
    }
    Ok(())
}

fn apply_variable(
    option: &RunOption,
    prefix: &str,
    server: &mut ServerConfig,
    apis: &mut [ApiConfig],
) -> Result<(), Error> {
    let Some(words) = words_in_variable(option, prefix)? else { return Ok(()) };
    set(option, &words.iter().map(String::as_str).collect::<Vec<_>>(), server, apis).map_err(|takes| {
        Error::new(ErrorKind::Environment, format!("{} takes {takes}", option.variable(prefix)))
    })
}

/// Returns the values in an option's variable, or `None` if that is unset.
pub(crate) fn words_in_variable(option: &RunOption, prefix: &str) -> Result<Option<Vec<String>>, Error> {
    let name = option.variable(prefix);
    let text = if option.key == "bearer_command" { read(&name)? } else { variable(&name)? };
    Ok(text.map(|text| match option.separator {
        Some(separator) => {
            text.split(separator).map(str::trim).filter(|word| !word.is_empty()).map(String::from).collect()
        }
        None => vec![text],
    }))
}

fn read_secret(name: &str, setting: &mut Option<SecretString>) -> Result<(), Error> {
    if let Some(secret) = variable(name)? {
        *setting = Some(secret.into());
    }
    Ok(())
}

/// Reads a credential's own variable, and the two that name a file or a command for it.
fn read_credential(api: &mut ApiConfig, purpose: Purpose, variable: &str) -> Result<(), Error> {
    // The credential of a scheme named `keyCommand` must not be run as the command of one named `key`.
    let is_taken = |name: &str| api.table.schemes.iter().any(|scheme| scheme.variable == name);
    let external = ExternalCredential::from_environment(&purpose, variable, is_taken)?;
    let value = optional_credential(variable)?;
    let mut names = Vec::from_iter(value.as_ref().map(|_| variable));
    names.extend(external.iter().map(|external| external.setting.as_str()));
    if names.len() > 1 {
        let message = format!("{} give the same credential; keep one", names.join(" and "));
        return Err(Error::new(ErrorKind::Environment, message));
    }
    api.external_credentials.extend(external);
    if let Some(value) = value {
        api.credentials = std::mem::take(&mut api.credentials).with(purpose, value);
    }
    Ok(())
}

/// A variable that two APIs both read could send the secret of one to the other.
fn refuse_shared_variables(
    apis: &[ApiConfig],
    names_of: impl Fn(&Table) -> Vec<String>,
) -> Result<(), Error> {
    if apis.len() < 2 {
        return Ok(());
    }
    let mut seen = HashSet::new();
    for name in apis.iter().flat_map(|api| HashSet::<String>::from_iter(names_of(api.table))) {
        if !seen.insert(name.clone()) && read(&name)?.is_some() {
            let message =
                format!("{name} would be read by two APIs; compile each with a `prefix` of its own");
            return Err(Error::new(ErrorKind::Environment, message));
        }
    }
    Ok(())
}
