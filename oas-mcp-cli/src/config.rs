//! The subcommand `config`, which prints the settings with which an MCP client starts `serve`.

use std::io::Write;
use std::process::ExitCode;

use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, Command};
use oas_mcp_build::front;
use oas_mcp_runtime::__private::cli;
use oas_mcp_runtime::__private::table::{run, secret};
use oas_mcp_runtime::ServerBuilder;

use crate::client::{self, CLIENTS, Launch};
use crate::{Failure, source};

/// Clients put a server's name before each tool's, and limit the length of the two together.
const MAX_NAME_BYTES: usize = 20;

pub(crate) fn command() -> Command {
    without_run_options().defer(|command| cli::with_run_options(command, false))
}

fn without_run_options() -> Command {
    let client = Arg::new("client")
        .long("client")
        .value_name("CLIENT")
        .required(true)
        .value_parser(CLIENTS.map(|client| client.flag));
    source::arguments(Command::new("config"))
        .about("Print the settings with which a client runs `serve` with these options")
        .after_help("Example:\n  oas-mcp config oas-mcp.toml --client claude-code")
        .arg(client.help("The MCP client"))
}

pub(crate) fn config(matches: &ArgMatches) -> Result<ExitCode, Failure> {
    let chosen = matches.get_one::<String>("client").expect("clap requires it");
    let client = CLIENTS.iter().find(|client| client.flag == chosen).expect("clap checks it");
    let table = source::table(matches)?;
    let mut arguments = vec!["serve".to_owned()];
    let mut flags = Vec::new();
    let command = cli::with_run_options(without_run_options(), false);
    for flag in command.get_arguments().filter(|flag| flag.get_id() != "client") {
        for value in given_values(flag, matches) {
            flags.push((flag.get_id().as_str().replace('-', "_"), value.clone()));
            arguments.push(argument(flag, value)?);
        }
    }
    // A client does not start its servers in this shell, so an address in a variable becomes a flag.
    let mut builder = ServerBuilder::new(table);
    if !matches.contains_id("base-url")
        && let Some(base_url) = cli::variable(&format!("{}BASE_URL", table.env_prefix))?
    {
        arguments.push(format!("--base-url={base_url}"));
        builder = builder.base_url(base_url);
    }
    if let Some(folder) = cli::moved_state_dir().filter(|_| !matches.contains_id("state-dir")) {
        arguments.push(format!("--state-dir={}", folder.display()));
        builder = builder.state_dir(folder);
    }
    let signed_in = cli::signed_in_schemes(&cli::check_for_stdio(builder, matches)?);

    let program = std::env::current_exe().map_err(|error| format!("cannot find this program: {error}"))?;
    let mut launch = Launch {
        name: server_name(table.title),
        program: program.to_string_lossy().into_owned(),
        arguments,
        variables: client::credential_variables(table, &flags, &signed_in),
    };
    // A credential that comes from a file or a command here must come from there under the client too.
    let external =
        launch.variables.iter().flat_map(|name| [format!("{name}_FILE"), format!("{name}_COMMAND")]);
    let external: Vec<String> = external.filter(|name| std::env::var_os(name).is_some()).collect();
    launch.variables.extend(external);

    let needs_values = !client.passes_variables_on() && !launch.variables.is_empty();
    let fill = if needs_values { ", and fill in `env`" } else { "" };
    _ = writeln!(std::io::stderr(), "Merge this into {}'s {}{fill}.", client.name, client.file);
    Ok(cli::print(client.settings(&launch).as_bytes()))
}

/// Returns the values that the user typed for a flag. SOURCE counts even when it is the default.
fn given_values(flag: &Arg, matches: &ArgMatches) -> Vec<String> {
    let name = flag.get_id().as_str();
    if !flag.is_positional() && matches.value_source(name) != Some(ValueSource::CommandLine) {
        return Vec::new();
    }
    matches.get_raw(name).into_iter().flatten().map(|value| value.to_string_lossy().into_owned()).collect()
}

/// Writes a flag and its value as one argument of `serve`.
fn argument(flag: &Arg, mut value: String) -> Result<String, String> {
    let name = flag.get_id().as_str();
    if matches!(name, "header" | "source-header") && secret::is_secret_header_line(&value) {
        return Err(format!(
            "settings get shared, so name a secret's variable with --{name}-env in place of --{name}"
        ));
    }
    if name == "token-param"
        && let Some((field, content)) = value.split_once('=')
        && secret::is_secret_field(field, content)
    {
        return Err(format!(
            "settings get shared, so give the secret `{field}` in OAS_MCP_TOKEN_PARAM in place of --{name}"
        ));
    }
    if name == "source" && front::web_address(&value).is_some_and(|url| front::holds_secret(&url)) {
        return Err("settings get shared, and the document's URL holds a secret; send it with --source-header-env, or \
                    download the document and name that file"
            .to_owned());
    }
    // A client starts its servers in a folder of its own choosing, so a path is made absolute.
    let takes_path = source::PATH_ARGUMENTS.contains(&name) || run::takes_path(&name.replace('-', "_"));
    if takes_path && front::web_address(&value).is_none() {
        let absolute = std::path::absolute(&value).map_err(|error| format!("`{value}`: {error}"))?;
        value = absolute.display().to_string();
    }
    if flag.is_positional() {
        Ok(value)
    } else if flag.get_value_names().is_some() {
        Ok(format!("--{name}={value}"))
    } else {
        Ok(format!("--{name}"))
    }
}

/// Joins as many of a title's words as fit, in lower case and with `-` between them.
fn server_name(title: &str) -> String {
    let mut name = String::new();
    for word in
        title.split(|character: char| !character.is_ascii_alphanumeric()).filter(|word| !word.is_empty())
    {
        if name.len() + word.len() >= MAX_NAME_BYTES {
            break;
        }
        if !name.is_empty() {
            name.push('-');
        }
        name.push_str(&word.to_ascii_lowercase());
    }
    if name.is_empty() { "api".to_owned() } else { name }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_server_is_named_with_whole_words_of_its_title() {
        let names = ["Swagger Petstore - OpenAPI 3.0", "日本語"].map(server_name);
        assert_eq!(names, ["swagger-petstore", "api"]);
    }
}
