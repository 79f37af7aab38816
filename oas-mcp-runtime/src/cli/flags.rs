//! The subcommands and their flags.

use clap::{Arg, ArgAction, ArgMatches, Command};

use crate::settings::{Flags, OPTIONS};

/// `serve`, `list` and `call`, with the run options. `lead` adds what comes before a command's own arguments.
pub fn commands(lead: &dyn Fn(Command) -> Command) -> [Command; 3] {
    subcommands(lead).map(|command| with_run_options(command, false))
}

pub(super) fn subcommands(lead: &dyn Fn(Command) -> Command) -> [Command; 3] {
    let switch = |name: &'static str, help: &'static str| {
        Arg::new(name).long(name).action(ArgAction::SetTrue).help(help)
    };
    [
        lead(Command::new("serve")).about("Serve the tools over MCP"),
        lead(Command::new("list"))
            .about("List the tools, and why each other operation is left out")
            .arg(switch("json", "Print JSON")),
        lead(Command::new("call"))
            .about("Make one call and print its result")
            .arg(Arg::new("tool").value_name("TOOL").required(true).help("The tool's name"))
            .arg(
                Arg::new("arguments")
                    .value_name("JSON")
                    .help("Its arguments as a JSON object, or - for standard input"),
            )
            .arg(switch("dry-run", "Print the request, with credentials masked, and send nothing")),
    ]
}

/// Adds the run options, for subcommands too if `global`.
pub fn with_run_options(command: Command, global: bool) -> Command {
    let flags = OPTIONS.iter().map(|option| {
        let flag = Arg::new(option.name).long(option.name).help(option.help).action(ArgAction::Append);
        match option.value {
            "" => flag.num_args(0).default_missing_value("true"),
            value => {
                flag.value_name(value).value_delimiter(option.separator.filter(|separator| *separator == ','))
            }
        }
    });
    let flags =
        flags.chain(super::logging::flags()).map(|flag| flag.global(global).help_heading("Run options"));
    let examples = command.get_after_help().map(|examples| format!("\n\n{examples}")).unwrap_or_default();
    command.args(flags).after_long_help(format!(
        "Each run option also has a variable, such as OAS_MCP_BASE_URL. OAS_MCP_AUTH_<SCHEME> holds the credential \
         for a security scheme of the document, and OAS_MCP_TOKEN the bearer token that HTTP callers must bring.{examples}"))
}

pub(super) fn given(matches: &ArgMatches) -> Flags {
    OPTIONS
        .iter()
        .filter_map(|option| Some((option, matches.get_many::<String>(option.name)?.cloned().collect())))
        .collect()
}
