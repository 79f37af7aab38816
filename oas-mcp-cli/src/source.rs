//! Reads the argument SOURCE and the compile options from the command line.

use std::path::PathBuf;
use std::sync::LazyLock;

use clap::parser::ValueSource;
use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};
use oas_mcp_build::front::{self, Flag, Options, Source};
use oas_mcp_runtime::__private::cli;
use oas_mcp_runtime::{ServerBuilder, Table};
use url::Url;

use crate::fetch::{self, Fallback};
use crate::{Failure, cache};

/// The policy file that SOURCE is when none is given.
pub(crate) const DEFAULT_POLICY: &str = "oas-mcp.toml";

/// The arguments of SOURCE and the compile options that take a path.
pub(crate) const PATH_ARGUMENTS: [&str; 4] = ["source", "root", "overlay", "policy"];
/// What stands for a secret in a command that a model will read.
const MASK: &str = "REDACTED";

/// A compile option that the command takes as a flag.
struct CompileFlag {
    option: &'static str,
    /// The option's name with `-` for `_`.
    long: String,
    flag: Flag,
}

static FLAGS: LazyLock<Vec<CompileFlag>> = LazyLock::new(|| {
    let flags = front::OPTIONS.iter().filter_map(|option| {
        Some(CompileFlag { option: option.name, long: option.name.replace('_', "-"), flag: option.flag? })
    });
    flags.collect()
});

/// Returns the name of each compile option's flag.
pub(crate) fn options() -> impl Iterator<Item = &'static str> {
    FLAGS.iter().map(|flag| flag.long.as_str())
}

/// Adds SOURCE and the compile options to a subcommand.
pub(crate) fn arguments(command: Command) -> Command {
    let source = Arg::new("source")
        .value_name("SOURCE")
        .value_parser(value_parser!(PathBuf))
        .help("An OpenAPI document's path or URL, or a policy file");
    // In `call`, more words follow it, so it cannot be left out.
    let source = if command.get_name() == "call" {
        source.required(true)
    } else {
        source.default_value(DEFAULT_POLICY)
    };
    let flags = FLAGS.iter().map(|CompileFlag { long, flag, .. }| {
        let argument = Arg::new(long.as_str()).long(long.as_str()).help(flag.help);
        match flag.value_name {
            Some(value_name) => argument.value_name(value_name).action(ArgAction::Append),
            None => argument.action(ArgAction::SetTrue),
        }
    });
    command.arg(source).args(flags.chain(fetch::flags()).map(|flag| flag.help_heading("Compile options")))
}

/// Returns the source and the options. A document with a URL is fetched, or else taken from the cache.
pub(crate) fn read(matches: &ArgMatches) -> Result<(Source, Options), Failure> {
    read_as(matches, Fallback::Always)
}

/// Does what [`read`] does, for a command whose answer a stale copy would make wrong.
pub(crate) fn read_current(matches: &ArgMatches) -> Result<(Source, Options), Failure> {
    read_as(matches, Fallback::Never)
}

pub(crate) fn read_as(matches: &ArgMatches, fallback: Fallback) -> Result<(Source, Options), Failure> {
    let mut options = compile_options(matches)?;
    let path = matches.get_one::<PathBuf>("source").expect("clap requires it");
    if matches.value_source("source") == Some(ValueSource::DefaultValue) && !path.exists() {
        return Err(format!(
            "there is no {DEFAULT_POLICY} in this folder; name an OpenAPI document's path or URL, or write a policy \
             with `oas-mcp init openapi.yaml`"
        )
        .into());
    }
    if path.as_os_str() == "-" {
        return Err("`-` is not read as standard input; name a file, which on Unix may be /dev/stdin"
            .to_owned()
            .into());
    }
    let file = Source::File(path.clone());
    let mut url = path.to_str().and_then(front::web_address);
    // The compiler fetches nothing, so a policy that names a URL is passed as an option beside the fetched document.
    let is_policy =
        url.is_none() && options.policy.is_none() && front::policy_path(&file, &options).is_some();
    if is_policy && let Some(document_url) = front::document_url(path) {
        url = Some(document_url);
        options.policy = Some(path.clone());
        options.is_policys_document = true;
    }
    let source = match url {
        Some(url) => fetch::document(&url, matches, &options, fallback)?,
        None => file,
    };
    Ok((source, options))
}

fn compile_options(matches: &ArgMatches) -> Result<Options, Failure> {
    let mut options = Options::default();
    for CompileFlag { option, long, flag } in FLAGS.iter() {
        if flag.value_name.is_none() {
            if matches.get_flag(long) {
                options.set(option, &["true".to_owned()])?;
            }
        } else if let Some(values) = matches.get_many::<String>(long) {
            options.set(option, &values.cloned().collect::<Vec<_>>())?;
        }
    }
    Ok(options)
}

/// Returns `--base-url`, for the subcommands that have no run option of this name.
pub(crate) fn base_url() -> Arg {
    Arg::new("base-url")
        .long("base-url")
        .value_name("URL")
        .help("The API's address")
        .help_heading("Compile options")
}

/// Returns the process's one table.
pub(crate) fn table(matches: &ArgMatches) -> Result<&'static Table, Failure> {
    table_with(matches, |_| ())
}

/// Does what [`table`] does, with a change to the options.
pub(crate) fn table_with(matches: &ArgMatches, change: fn(&mut Options)) -> Result<&'static Table, Failure> {
    let (source, mut options) = read(matches)?;
    change(&mut options);
    Ok(Box::leak(Box::new(cache::compile(&source, options)?)))
}

/// Starts a server for the process's one table.
pub(crate) fn server(matches: &ArgMatches) -> Result<ServerBuilder, Failure> {
    Ok(server_for(table(matches)?, matches))
}

/// Does what [`server`] does, for a table that is compiled already.
pub(crate) fn server_for(table: &'static Table, matches: &ArgMatches) -> ServerBuilder {
    cli::with_source(ServerBuilder::new(table), repeated_arguments(matches))
}

/// Returns the arguments with which another subcommand, in any folder, compiles the same table. Secrets are masked.
fn repeated_arguments(matches: &ArgMatches) -> Vec<String> {
    let mut words = Vec::new();
    for argument in arguments(Command::new("login")).get_arguments() {
        let name = argument.get_id().as_str();
        if argument.get_value_names().is_none() {
            words.extend(matches.get_flag(name).then(|| format!("--{name}")));
            continue;
        }
        for value in matches.get_raw(name).into_iter().flatten() {
            let value = repeated_value(name, &value.to_string_lossy());
            words.push(if argument.is_positional() { value } else { format!("--{name}={value}") });
        }
    }
    words
}

fn repeated_value(name: &str, value: &str) -> String {
    if PATH_ARGUMENTS.contains(&name) {
        return match front::web_address(value) {
            Some(url) => masked(url),
            None => std::path::absolute(value)
                .map_or_else(|_| value.to_owned(), |path| path.display().to_string()),
        };
    }
    match value.split_once(':') {
        Some((header, _)) if name == "source-header" => format!("{header}: {MASK}"),
        _ => value.to_owned(),
    }
}

/// A signed URL's members have any names, so a long value is masked too.
fn masked(mut url: Url) -> String {
    const LONGEST_PLAIN_VALUE: usize = 15;
    if !url.username().is_empty() || url.password().is_some() {
        _ = (url.set_username(MASK), url.set_password(None));
    }
    let mask = |member: &str| match member.split_once('=') {
        Some((name, value)) if front::query_holds_secret(member) || value.len() > LONGEST_PLAIN_VALUE => {
            format!("{name}={MASK}")
        }
        None if member.len() > LONGEST_PLAIN_VALUE => MASK.to_owned(),
        _ => member.to_owned(),
    };
    let query = url.query().map(|query| query.split('&').map(mask).collect::<Vec<_>>().join("&"));
    url.set_query(query.as_deref());
    url.into()
}
