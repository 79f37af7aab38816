//! The argument SOURCE and the compile options.

use std::path::PathBuf;

use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};
use oas_mcp_build::front::{self, Compiled, Options, Source};
use oas_mcp_runtime::Table;
use url::Url;

use crate::{Failure, fetch};

/// Each flag, what stands for its value, and its help. `base_url` is the run option of that name.
const FLAGS: [(&str, &str, &str); 8] = [
    ("allow", "RISK", "The highest risk to include: read, write or destructive [default: read]"),
    ("include", "PATTERN", "Keep only what matches: a name, tag:NAME, 'GET /path/*' or re:REGEX"),
    ("exclude", "PATTERN", "Leave out what matches"),
    ("reads", "PATTERN", "Treat what matches as a read, whatever its method"),
    ("prefix", "PREFIX", "Put this before each tool's name"),
    ("max-name-length", "N", "The longest tool name [default: 48]"),
    ("root", "FOLDER", "The folder that references may reach [default: the document's]"),
    ("overlay", "FILE", "An OpenAPI Overlay to apply first"),
];

pub(crate) fn arguments(command: Command) -> Command {
    let flags = FLAGS.map(|(name, value, help)| {
        Arg::new(name).long(name).value_name(value).help(help).action(ArgAction::Append)
    });
    let strict = Arg::new("strict").long("strict").action(ArgAction::SetTrue).help("Make warnings errors");
    let source = Arg::new("source").value_name("SOURCE").required(true).value_parser(value_parser!(PathBuf));
    command.arg(source.help("An OpenAPI document's path or URL")).args(
        flags
            .into_iter()
            .chain([strict])
            .chain(fetch::flags())
            .map(|flag| flag.help_heading("Compile options")),
    )
}

pub(crate) fn read(matches: &ArgMatches) -> Result<(Source, Options), Failure> {
    let mut options = Options::default();
    for (flag, ..) in FLAGS {
        if let Some(values) = matches.get_many::<String>(flag) {
            options
                .set(&flag.replace('-', "_"), &values.cloned().collect::<Vec<_>>())
                .map_err(Failure::Compile)?;
        }
    }
    options.strict = matches.get_flag("strict").then_some(true);
    let path = matches.get_one::<PathBuf>("source").expect("clap requires it");
    let source = match path.to_str().and_then(web_address) {
        Some(url) => fetch::document(url, matches)?,
        None => Source::File(path.clone()),
    };
    Ok((source, options))
}

fn web_address(text: &str) -> Option<Url> {
    Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"))
}

/// Takes the source, so that a fetched document's bytes are not held while serving.
#[expect(clippy::needless_pass_by_value, reason = "see above")]
pub(crate) fn compile(source: Source, options: &Options) -> Result<Compiled, Failure> {
    front::compile(&source, options).map_err(Failure::Compile)
}

/// The process's one table.
pub(crate) fn table(compiled: &Compiled) -> &'static Table {
    Box::leak(Box::new(compiled.table()))
}
