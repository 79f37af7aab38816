//! The flags of `login` and `logout`.

use clap::builder::NonEmptyStringValueParser;
use clap::{Arg, ArgAction, ArgMatches, Command};
use oas_mcp_table::run::{OPTIONS, takes_path};
use oas_mcp_table::secret::is_secret_field;

use crate::config::words_in_variable;
use crate::upstream::MASK;

/// The flags that say how a sign-in was made, and so are worth repeating when it has ended.
const REPEATED: [&str; 6] = ["client-id", "client-secret-env", "issuer", "scope", "redirect-uri", "username"];

/// Returns `login` and `logout`. Only a program that has several APIs gets the flag that chooses one.
pub(in crate::cli) fn subcommands(lead: &dyn Fn(Command) -> Command, has_several_apis: bool) -> [Command; 2] {
    let option = |name: &'static str, value_name: &'static str, help: &'static str| {
        Arg::new(name)
            .long(name)
            .value_name(value_name)
            .help(help)
            .value_parser(NonEmptyStringValueParser::new())
    };
    let switch = |name: &'static str, help: &'static str| {
        Arg::new(name).long(name).action(ArgAction::SetTrue).help(help)
    };
    let api = has_several_apis
        .then(|| option("api", "NAME", "Which of this program's APIs: its prefix, or else its title"));
    let scope = "The scopes to ask for, with spaces between [default: those that the tools need]";
    let redirect = "The redirect URI of the client, if the provider needs a fixed port or path [default: http://127.0.0.1/ on a free port]";
    [
        lead(Command::new("login"))
            .about("Sign in to the API with OAuth, and keep the tokens")
            // A user may add to the command that an error has given them.
            .args_override_self(true)
            .args([
                option("client-id", "ID", "The OAuth client that is registered with the provider"),
                option(
                    "client-secret-env",
                    "VAR",
                    "The variable that holds that client's secret, if it has one",
                ),
                option("scheme", "NAME", "The security scheme to sign in for, if the document has several"),
                option("issuer", "URL", "The OAuth server, in place of the document's endpoints"),
                Arg::new("scope").long("scope").value_name("SCOPES").action(ArgAction::Append).help(scope),
                switch("device", "Sign in by entering a code on another device"),
                switch("no-browser", "Print the address, and do not open it"),
                option("redirect-uri", "URL", redirect).conflicts_with_all(["device", "username"]),
                option(
                    "username",
                    "NAME",
                    "Sign in with this user's password, from a prompt or standard input",
                )
                .conflicts_with("device"),
            ])
            .args(api.clone()),
        lead(Command::new("logout"))
            .about("Delete the tokens that `login` has kept for the API")
            .arg(option("scheme", "NAME", "The security scheme to sign out of [default: all]"))
            .args(api),
    ]
}

/// Returns those of the given flags with which this sign-in could be made again. None of them holds a secret.
pub(super) fn given(matches: &ArgMatches, prefix: &str) -> Vec<String> {
    let mut flags = Vec::new();
    for name in REPEATED {
        flags.extend(
            matches.get_many::<String>(name).into_iter().flatten().map(|value| format!("--{name}={value}")),
        );
    }
    flags.extend(
        ["device", "no-browser"].iter().filter(|name| matches.get_flag(name)).map(|name| format!("--{name}")),
    );
    flags.extend(connection_flags(matches, prefix, |key| key != "base_url"));
    flags
}

/// Returns as flags the run options that decide how the API and its provider are reached, whether they were given as
/// flags or as variables.
pub(super) fn connection_flags(
    matches: &ArgMatches,
    prefix: &str,
    is_wanted: impl Fn(&str) -> bool,
) -> Vec<String> {
    const KEYS: [&str; 7] =
        ["base_url", "allow_host", "token_param", "token_auth", "client_cert", "client_key", "ca_cert"];
    let mut flags = Vec::new();
    for option in OPTIONS.iter().filter(|option| KEYS.contains(&option.key) && is_wanted(option.key)) {
        let words: Vec<String> = match matches.get_many::<String>(&option.flag()) {
            Some(words) => words.cloned().collect(),
            None => words_in_variable(option, prefix).ok().flatten().unwrap_or_default(),
        };
        for mut word in words {
            if takes_path(option.key)
                && let Ok(path) = std::path::absolute(&word)
            {
                word = path.display().to_string();
            }
            if option.key == "token_param"
                && let Some((name, value)) = word.split_once('=')
                && is_secret_field(name, value)
            {
                word = format!("{name}={MASK}");
            }
            flags.push(format!("--{}={word}", option.flag()));
        }
    }
    flags
}
