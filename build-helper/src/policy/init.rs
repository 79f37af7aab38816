//! The text of a new policy.

use std::fmt::Write;
use std::path::Path;

use oas_mcp_table::{Reason, Risk};
use toml_edit::Value;

use super::format::VERSION;
use super::survey::survey;
use crate::compile::{Error, run};
use crate::load::{Source, display};
use crate::options::Options;

const GUIDE: &str = r#"
# [server]
# name = "pets"
# instructions = "What a model should know before its first call."
# notice = "Text that follows every result."

# Defaults for the run options. Variables and flags win over them.
# [run]
# timeout = 30
# bearer_env = "API_TOKEN"

# Beside `enabled`, an operation takes:
#   name, title, description, risk, annotations, retries, notice
#   arguments.limit = { name = "count", description = "How many." }
#   arguments.debug = { hidden = true }
#   arguments."body.owner" = { value = "me" }
#   arguments.token = { env = "API_TOKEN" }
#   exactly_one = [["id", "email"]]
#   pick = ["total", "items.id"]
#   image = "thumbnail"
# `seen` is what `oas-mcp refresh` compares the document with. An operation that has become riskier stays off.
"#;

/// A commented policy with the document's reads on and all else off. It holds the compile options that were
/// given. `relative` makes a path relative to the folder that the policy will be in.
///
/// # Errors
/// If the document cannot be read, or an option does not fit it.
pub fn init(source: &Source, options: &Options, relative: &dyn Fn(&Path) -> String) -> Result<String, Error> {
    let options = Options { allow: options.allow.or(Some(Risk::Destructive)), ..options.clone() };
    let (survey, ..) = run(source, &options, |files, policy, options, report| {
        survey(files, source, policy, options, report)
    })?;
    let title = if survey.title.is_empty() { "an API" } else { survey.title };
    let mut text = format!(
        "# The oas-mcp policy for {title}. After the document changes, run `oas-mcp refresh`.\n\
         version = {VERSION}\ndocument = {}\nseen = {{ server = {} }}\n\n\
         # A tool exists only if it is enabled below, and its risk is at most this.\n\
         allow = \"{}\"\nunlisted = \"off\"\n",
        Value::from(location(source, relative)),
        Value::from(survey.server),
        options.allow.unwrap_or_default(),
    );
    for (name, value) in given(&options, relative) {
        _ = writeln!(text, "{name} = {value}");
    }
    text.push_str(GUIDE);
    for operation in survey.operations.iter().filter(|operation| !operation.is_filtered_out()) {
        let is_on = operation.reads && !operation.is_broken && operation.left_out != Some(Reason::Withheld);
        text.push_str(&operation.entry(is_on));
    }
    Ok(text)
}

pub(super) fn location(source: &Source, relative: &dyn Fn(&Path) -> String) -> String {
    match source {
        Source::File(path) => display(Path::new(&relative(path))),
        Source::Memory(name, _) => name.clone(),
        Source::Fetched(url, _) => {
            let mut url = url.clone();
            _ = (url.set_username(""), url.set_password(None));
            url.into()
        }
    }
}

fn given(
    options: &Options,
    relative: &dyn Fn(&Path) -> String,
) -> impl Iterator<Item = (&'static str, Value)> {
    let list = |items: &[String]| (!items.is_empty()).then(|| items.iter().collect());
    let path = |path: &std::path::PathBuf| display(Path::new(&relative(path)));
    let all = [
        ("include", list(&options.include)),
        ("exclude", list(&options.exclude)),
        ("reads", list(&options.reads)),
        ("prefix", options.prefix.as_ref().map(Value::from)),
        (
            "max_name_length",
            options.max_name_length.and_then(|length| i64::try_from(length).ok()).map(Value::from),
        ),
        ("base_url", options.base_url.as_ref().map(Value::from)),
        ("root", options.root.as_ref().map(path).map(Value::from)),
        ("overlay", list(&options.overlay.iter().map(path).collect::<Vec<_>>())),
        ("strict", options.strict.map(Value::from)),
        ("output_schemas", options.output_schemas.map(Value::from)),
        ("raw_requests", options.raw_requests.map(Value::from)),
    ];
    all.into_iter().filter_map(|(name, value)| Some((name, value?)))
}
