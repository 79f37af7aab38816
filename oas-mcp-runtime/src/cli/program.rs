//! Reads the command line, and runs the subcommand that it names.

use std::process::ExitCode;

use clap::{ArgMatches, Command};
#[cfg(any(feature = "http", feature = "login"))]
use oas_mcp_table::run::Transport;

use super::output::exit;
use super::{allocator, call, flags, list, log_queue, logging, runtime};
use crate::request::Address;
use crate::server::{Server, ServerBuilder};
use crate::types::{Audience, Error};

/// Runs a whole program around a server: flags, the environment, logging, a tokio runtime and a transport.
///
/// The program serves by default, and has the subcommands `list` and `call`. The feature `login` adds `login` and
/// `logout`. `--help` lists its flags. It exits with 0, with 1 if it cannot start or a call fails, and with 2 if its
/// command line is malformed.
///
/// ```no_run
/// # mod api { oas_mcp_runtime::include_openapi!("doc/pets.yaml"); }
/// fn main() -> std::process::ExitCode {
///     oas_mcp_runtime::main(api::server())
/// }
/// ```
pub fn main(builder: ServerBuilder) -> ExitCode {
    #[cfg(feature = "scripts")]
    crate::script::init_scripts();
    // The process is ours, and a reqwest client that a hook makes needs a provider. If there is none to install,
    // the first request says so.
    #[cfg(feature = "tls")]
    let _ = crate::upstream::install_provider();
    let table = builder.apis[0].table;
    let about =
        format!("An MCP server for {}", if table.title.is_empty() { "an HTTP API" } else { table.title });
    let program = flags::with_run_options(Command::new("server").about(about), true);
    let matches =
        program.subcommands(flags::subcommands(&|command| command, builder.apis.len() > 1)).get_matches();
    let (name, matches) = matches.subcommand().unwrap_or(("serve", &matches));
    exit(run(name, matches, builder))
}

/// Runs one of the [`commands`](super::commands).
///
/// # Errors
/// If the server cannot start.
pub fn run(name: &str, matches: &ArgMatches, builder: ServerBuilder) -> Result<ExitCode, Error> {
    let outcome = match name {
        #[cfg(feature = "login")]
        "login" => super::login::login(builder, matches),
        #[cfg(feature = "login")]
        "logout" => super::login::logout(builder, matches),
        _ => configured(builder, matches, name == "serve")
            .and_then(|builder| run_on_tools(name, matches, builder)),
    };
    log_queue::drain();
    outcome.map_err(Error::for_command_line)
}

/// Records the SOURCE and the compile options that the `oas-mcp` command was given, since its `login` needs them too.
pub fn with_source(mut builder: ServerBuilder, arguments: Vec<String>) -> ServerBuilder {
    builder.config.source_arguments = arguments;
    builder
}

fn run_on_tools(name: &str, matches: &ArgMatches, builder: ServerBuilder) -> Result<ExitCode, Error> {
    match name {
        "list" => list::list(&builder, matches),
        #[cfg(feature = "scripts")]
        "call" if matches.contains_id("file") => call::call(&builder.scripts(true).assemble()?, matches),
        "call" if call::only_looks_up(&builder, matches) => {
            call::call(&without_base_url(builder).0.assemble()?, matches)
        }
        "call" => call::call(&builder.assemble()?, matches),
        _ => serve(builder.assemble()?).map(|()| ExitCode::SUCCESS),
    }
}

fn serve(server: Server) -> Result<(), Error> {
    allocator::release_large_blocks();
    #[cfg(feature = "http")]
    if server.endpoint.config.options.transport != Transport::Stdio {
        return runtime::block_on_all_cores(async { server.run_until(runtime::shutdown_signal()?).await })?;
    }
    // Over stdio, a signal stops the calls too. The client lets them finish by closing the server's input.
    runtime::block_on_calls(server.run())?
}

/// Checks the flags and the address of a server that a client will start later, in its own environment.
/// Returns its builder, with the flags applied.
///
/// # Errors
/// If they are unusable, or name another transport.
#[cfg(feature = "login")]
pub fn check_for_stdio(mut builder: ServerBuilder, matches: &ArgMatches) -> Result<ServerBuilder, Error> {
    builder.flags = flags::given(matches);
    let builder = builder.with_all_layers().map_err(Error::for_command_line)?;
    if builder.config.options.transport != Transport::Stdio {
        return Err(Error::settings(
            "a client starts its server over stdio; pass --transport stdio, or give the client the URL of a running server",
        ));
    }
    for api in &builder.apis {
        Address::new(api.table, &api.options, false).map_err(Error::for_command_line)?;
    }
    Ok(builder)
}

/// Lets a server be built for browsing although an API has no base URL. Returns why no call can then be made.
pub(super) fn without_base_url(mut builder: ServerBuilder) -> (ServerBuilder, Option<String>) {
    let mut obstacle = None;
    for api in &mut builder.apis {
        if let (None, Err(error)) = (&api.options.base_url, Address::new(api.table, &api.options, false)) {
            obstacle = Some(error.for_command_line().to_string());
            api.options.base_url = Some("http://base-url.invalid".to_owned());
        }
    }
    (builder, obstacle)
}

/// Installs the logger, and applies the environment and the flags.
pub(super) fn configured(
    mut builder: ServerBuilder,
    matches: &ArgMatches,
    is_server: bool,
) -> Result<ServerBuilder, Error> {
    logging::install(matches, is_server)?;
    builder.flags = flags::given(matches);
    builder.config.audience = Audience::CommandLine;
    let builder = builder.env().with_all_layers()?;
    #[cfg(feature = "login")]
    let builder = super::login::offer_sign_in(builder, matches);
    Ok(builder)
}
