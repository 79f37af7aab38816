//! The `oas-mcp` command: the same compiler as the macro's, and the same executor, in one process.

mod check;
mod fetch;
mod policy;
mod source;

use std::process::ExitCode;

use clap::{ArgMatches, Command};
use oas_mcp_runtime::__private::cli;
use oas_mcp_runtime::ServerBuilder;

/// Why the command ends with status 1.
enum Failure {
    Message(String),
    Compile(oas_mcp_build::Error),
}

impl From<String> for Failure {
    fn from(message: String) -> Self {
        Self::Message(message)
    }
}

impl From<oas_mcp_build::Error> for Failure {
    fn from(error: oas_mcp_build::Error) -> Self {
        Self::Compile(error)
    }
}

fn command() -> Command {
    Command::new("oas-mcp")
        .version(env!("CARGO_PKG_VERSION"))
        .about("Serves an HTTP API as MCP tools, from its OpenAPI document")
        .subcommand_required(true)
        .arg_required_else_help(true)
        .subcommands(cli::commands(&source::arguments))
        .subcommand(check::command())
        .subcommands(policy::commands())
}

fn main() -> ExitCode {
    let matches = command().get_matches();
    let (name, matches) = matches.subcommand().expect("clap requires a subcommand");
    match run(name, matches) {
        Ok(code) => code,
        Err(Failure::Message(message)) => cli::exit(Err(message)),
        Err(Failure::Compile(error)) => {
            check::show(error.diagnostics());
            ExitCode::FAILURE
        }
    }
}

fn run(name: &str, matches: &ArgMatches) -> Result<ExitCode, Failure> {
    match name {
        "check" => check::check(matches),
        "init" => policy::init(matches),
        "refresh" => policy::refresh(matches),
        _ => {
            let (source, options) = source::read(matches)?;
            let table = source::table(&source::compile(source, &options)?);
            Ok(cli::run(name, matches, ServerBuilder::new(table)).map_err(|error| error.to_string())?)
        }
    }
}
