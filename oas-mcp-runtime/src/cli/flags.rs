//! The subcommands and their flags.

use clap::{Arg, ArgAction, ArgMatches, Command};
use oas_mcp_table::run::{OPTIONS, RunOption, policy_keys};

use super::help::{UNGROUPED, grouped};
use crate::config::Flag;

pub(super) const CERTIFICATE_OPTIONS: [&str; 3] = ["ca_cert", "client_cert", "client_key"];

/// Returns the runtime's subcommands, with the run options. `lead` adds what comes before a command's own arguments.
pub fn commands(lead: &dyn Fn(Command) -> Command) -> Vec<Command> {
    // Adding the options to every subcommand would take a tenth of a start, so each gets them when it is used.
    let deferred = |command: Command| command.defer(|command| with_run_options(command, false));
    subcommands(lead, false).into_iter().map(deferred).collect()
}

#[cfg_attr(not(feature = "login"), expect(unused_variables))]
pub(super) fn subcommands(lead: &dyn Fn(Command) -> Command, has_several_apis: bool) -> Vec<Command> {
    let commands = tool_subcommands(lead).into_iter();
    #[cfg(feature = "login")]
    let commands = commands.chain(super::login::subcommands(lead, has_several_apis));
    commands.collect()
}

fn tool_subcommands(lead: &dyn Fn(Command) -> Command) -> [Command; 3] {
    let switch = |name: &'static str, help: &'static str| {
        Arg::new(name).long(name).action(ArgAction::SetTrue).help(help)
    };
    [
        lead(Command::new("serve")).about("Serve the tools over MCP"),
        lead(Command::new("list"))
            .about("List the tools, what is left out, and what a client gets")
            .arg(switch("all", "Name each operation that is left out, however many there are"))
            .arg(switch("json", "Print JSON")),
        lead(Command::new("call"))
            .about("Make one call and print its result")
            .arg(Arg::new("tool").value_name("TOOL").required(true).help("The tool's name, or that of a search tool such as search_tools"))
            .arg(
                Arg::new("arguments")
                    .value_name("JSON")
                    .help("Its arguments as a JSON object, or - for standard input"),
            )
            .args(cfg!(feature = "scripts").then(|| {
                let help = "A script for TOOL, such as run_read_script, or - for standard input; it implies --scripts";
                Arg::new("file").long("file").value_name("FILE").conflicts_with("arguments").help(help)
            }))
            .arg(switch("dry-run", "Print the request, with credentials masked, and send nothing")),
    ]
}

/// Adds the run options, for subcommands too if `global`.
pub fn with_run_options(command: Command, global: bool) -> Command {
    let flags = OPTIONS.iter().map(flag_for).chain(super::logging::flags());
    let flags = flags.map(|flag| flag.global(global).help_heading(UNGROUPED));
    let examples = command.get_after_help().map(|examples| format!("\n\n{examples}")).unwrap_or_default();
    grouped(command.args(flags)).after_help(format!(
        "The options that apply at run time also have variables, such as OAS_MCP_BASE_URL.\n\
         OAS_MCP_AUTH_<SCHEME> holds the credential for a security scheme of the document.\n\
         With _FILE or _COMMAND after it, it says where to get that.\n\
         OAS_MCP_TOKEN holds the bearer token that HTTP callers must bring.{examples}"
    ))
}

/// Returns the flags of the run options that `init` writes into a policy. Its certificates are for the document.
pub fn policy_flags() -> impl Iterator<Item = Arg> {
    policy_options().map(|option| flag_for(option).help_heading(UNGROUPED))
}

/// Returns those of the [`policy_flags`] that the command line has, with their words.
pub fn given_policy_flags(matches: &ArgMatches) -> Vec<(&'static RunOption, Vec<String>)> {
    policy_options().filter_map(|option| Some((option, words_of(option, matches)?))).collect()
}

fn policy_options() -> impl Iterator<Item = &'static RunOption> {
    let is_policy_key = |option: &&RunOption| policy_keys().any(|(key, _)| key == option.key);
    OPTIONS.iter().filter(is_policy_key).filter(|option| !CERTIFICATE_OPTIONS.contains(&option.key))
}

pub(super) fn flag_for(option: &RunOption) -> Arg {
    // clap wants a name that lasts as long as the program, and a command line is built once.
    let name: &'static str = option.flag().leak();
    let help = match option.default {
        "" => option.help.to_owned(),
        default => format!("{} [default: {default}]", option.help),
    };
    let flag = Arg::new(name).long(name).help(help).action(ArgAction::Append);
    match option.placeholder {
        "" => flag.num_args(0).default_missing_value("true"),
        // Any other separator is for variables only, since a flag can be repeated.
        placeholder => flag
            .value_name(placeholder)
            .value_delimiter(option.separator.filter(|separator| *separator == ',')),
    }
}

/// Returns the run options that the command line has.
pub(super) fn given(matches: &ArgMatches) -> Vec<Flag> {
    OPTIONS.iter().filter_map(|option| Some(Flag { option, words: words_of(option, matches)? })).collect()
}

fn words_of(option: &RunOption, matches: &ArgMatches) -> Option<Vec<String>> {
    Some(matches.get_many::<String>(&option.flag())?.cloned().collect())
}
