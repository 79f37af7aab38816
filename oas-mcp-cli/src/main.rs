//! The `oas-mcp` command: the same compiler as the macro's, and the same executor, in one process.

mod cache;
mod check;
mod client;
mod config;
mod console;
mod failure;
mod fetch;
mod generate;
mod policy;
mod source;

use std::process::ExitCode;

use clap::{Arg, ArgMatches, Command, value_parser};
use clap_complete::Shell;
use failure::Failure;
use oas_mcp_runtime::__private::cli;

const EXAMPLES: &str = "\
Examples:
  oas-mcp console openapi.yaml                       Try the tools in a browser
  oas-mcp init openapi.yaml                          Choose them in oas-mcp.toml
  oas-mcp config oas-mcp.toml --client claude-code   Give them to a client

Exit status: 0 for success; 1 if a document, a setting or a call fails; 2 for a malformed command line.";

fn command() -> Command {
    let with_example = |command: Command| {
        let example = match command.get_name() {
            "serve" => "serve openapi.yaml --allow write --bearer-env API_TOKEN",
            "list" => "list openapi.yaml --include 'GET /pets/*'",
            "login" => "login openapi.yaml --client-id my-client --allow write",
            "logout" => "logout openapi.yaml",
            _ => "call openapi.yaml getPetById '{\"petId\": 7}' --dry-run",
        };
        source::arguments(command).after_help(format!("Example:\n  oas-mcp {example}"))
    };
    let with_certificate_flags = |command: Command| command.defer(cli::with_certificate_flags);
    let completions = Command::new("completions")
        .about("Print completions for a shell")
        .after_help("Example:\n  oas-mcp completions fish > ~/.config/fish/completions/oas-mcp.fish")
        .arg(Arg::new("shell").value_name("SHELL").required(true).value_parser(value_parser!(Shell)));
    Command::new("oas-mcp")
        .version(env!("CARGO_PKG_VERSION"))
        .about("Serves an HTTP API as MCP tools, from its OpenAPI document")
        .after_help(EXAMPLES)
        .subcommand_required(true)
        .arg_required_else_help(true)
        .subcommands(cli::commands(&with_example))
        .subcommands([with_certificate_flags(check::command()), console::command()])
        .subcommands(policy::commands().map(with_certificate_flags))
        .subcommands([with_certificate_flags(generate::command()), config::command(), completions])
}

fn main() -> ExitCode {
    oas_mcp_runtime::init_scripts();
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
        "console" => console::console(matches),
        "init" => policy::init(matches),
        "refresh" => policy::refresh(matches),
        "generate" => generate::generate(matches),
        "config" => config::config(matches),
        "completions" => Ok(completions(matches)),
        // The runtime has `serve`, `list`, `call`, `login` and `logout`, as every generated program does.
        _ => Ok(cli::run(name, matches, source::server(matches)?)?),
    }
}

fn completions(matches: &ArgMatches) -> ExitCode {
    let shell = *matches.get_one::<Shell>("shell").expect("clap requires it");
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command(), "oas-mcp", &mut script);
    cli::print(&script)
}
