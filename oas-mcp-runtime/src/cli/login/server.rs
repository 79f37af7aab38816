//! Tells a server where sign-ins are kept, and which command makes one for each of its APIs.

use std::path::{Path, PathBuf};

use clap::ArgMatches;
use oas_mcp_table::run::{ServerOptions, Transport};

use super::flags::connection_flags;
use crate::config::{ApiConfig, LoginCommand, ServerConfig};
use crate::request::Address;
use crate::server::ServerBuilder;
use crate::types::Error;
use crate::upstream::sign_in::{STORE_FOLDER, covered_schemes};

/// Our folder inside the system's folder for local data.
const APP_FOLDER: &str = "oas-mcp";

/// The command must work in a terminal that has neither the server's folder nor its variables, so it names everything.
pub(in crate::cli) fn offer_sign_in(mut builder: ServerBuilder, matches: &ArgMatches) -> ServerBuilder {
    // Whoever starts a server for others must say that it is to act with their own sign-ins. The variable does not
    // say that, since it may only move the store.
    if serves_others(&builder.config) && !matches.contains_id("state-dir") {
        return builder;
    }
    let Some(folder) = state_dir(&builder.config.options) else { return builder };
    let has_several_apis = builder.apis.len() > 1;
    for api in &mut builder.apis {
        let mut arguments = builder.config.source_arguments.clone();
        arguments.extend(has_several_apis.then(|| format!("--api={}", name_of(api))));
        arguments.extend(connection_flags(matches, api.table.env_prefix, |_| true));
        arguments.push(format!("--state-dir={}", folder.display()));
        api.login_command = Some(LoginCommand { program: program(), arguments });
    }
    builder.config.options.state_dir = Some(folder);
    builder
}

/// Returns the folder with the user's sign-ins, if only a variable leads there. A client may not pass that on.
pub fn moved_state_dir() -> Option<PathBuf> {
    let named = |variable| std::env::var_os(variable).filter(|path| !path.is_empty()).map(PathBuf::from);
    let folder = named("OAS_MCP_STATE_DIR").or_else(|| Some(named("XDG_DATA_HOME")?.join(APP_FOLDER)))?;
    std::path::absolute(folder).ok().filter(|folder| folder.join(STORE_FOLDER).is_dir())
}

/// Returns the indexes of the first API's schemes for which a server with these settings would find a sign-in.
pub fn signed_in_schemes(builder: &ServerBuilder) -> Vec<usize> {
    let api = &builder.apis[0];
    match (state_dir(&builder.config.options), Address::new(api.table, &api.options, false)) {
        (Some(folder), Ok(address)) => covered_schemes(&folder, &address.base, api.table),
        _ => Vec::new(),
    }
}

fn serves_others(config: &ServerConfig) -> bool {
    let ServerOptions { transport, bind, public_host, .. } = &config.options;
    *transport != Transport::Stdio
        && (!bind.ip().is_loopback() || !public_host.is_empty() || config.tells_callers_apart())
}

pub(super) fn state_dir(options: &ServerOptions) -> Option<PathBuf> {
    match &options.state_dir {
        Some(folder) => std::path::absolute(folder).ok(),
        None => Some(dirs::data_local_dir()?.join(APP_FOLDER)),
    }
}

pub(super) fn chosen_api(apis: &[ApiConfig], wanted: Option<&str>) -> Result<usize, Error> {
    let names: Vec<String> = apis.iter().map(name_of).collect();
    let matching: Vec<usize> = (0..apis.len())
        .filter(|index| wanted.is_none_or(|wanted| names[*index].eq_ignore_ascii_case(wanted)))
        .collect();
    match matching[..] {
        [index] => Ok(index),
        _ => Err(Error::settings(format!(
            "choose one of this program's APIs with --api: `{}`",
            names.join("`, `")
        ))),
    }
}

/// Returns an API's prefix, or else the words of its title, which leaves out whatever a shell or a terminal would obey.
fn name_of(api: &ApiConfig) -> String {
    let prefix = api.table.env_prefix.trim_start_matches("OAS_MCP_").trim_end_matches('_');
    if !prefix.is_empty() {
        return prefix.to_ascii_lowercase();
    }
    let words =
        api.table.title.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty());
    Some(words.collect::<Vec<_>>().join("-").to_lowercase())
        .filter(|name| !name.is_empty())
        .unwrap_or("api".to_owned())
}

/// Returns this program's bare name if it was found on the PATH, and otherwise its whole path.
fn program() -> String {
    let started_as = PathBuf::from(std::env::args_os().next().unwrap_or_default());
    let is_bare = started_as.parent() == Some(Path::new(""));
    let path = if is_bare { started_as } else { std::env::current_exe().unwrap_or(started_as) };
    path.display().to_string()
}
