//! Writes the text of a new policy.

use std::fmt::Write;
use std::path::Path;

use oas_mcp_table::run::RunOption;
use oas_mcp_table::text::reads_option;
use oas_mcp_table::{Reason, Risk};
use toml_edit::{DocumentMut, Table, Value};

use super::edit;
use super::inventory::{self, Record};
use super::run_table::run_table;
use crate::base::http::holds_secret;
use crate::base::options::{Field, Options, policy_options};
use crate::base::{Code, Error, Finding};
use crate::compile::{policy_path, with_policy};
use crate::document::{Source, display_path};
use crate::lower::{check_base_url, proposed_fills};
use crate::operations::Selection;
use crate::policy::VERSION;

/// Gives a file's path as a policy must write it, which is relative to the policy's own folder.
pub(super) type RelativePath<'r> = &'r dyn Fn(&Path) -> String;

/// What stands before the lines that are proposed for credentials.
pub const FILLS_ADVICE: &str = "Some arguments seem to be credentials, which a model should not give. A policy fills them from variables:";

/// With more operations than this, each gets one line in `[inventory]` in place of an entry.
const MAX_ENTRIES: usize = 40;

const SERVER_GUIDE: &str = r#"
# [server]
# name = "pets"
# instructions = "What a model should know before its first call."
# notice = "Text that follows every result."

# Defaults for the run options. Variables and flags win over them.
"#;

const RUN_GUIDE: &str = r#"# [run]
# timeout = 30
# bearer_env = "API_TOKEN"
"#;

const ENTRY_GUIDE: &str = r#"
# To turn an operation on or off, or to change its tool, give it an entry:
#   [operations."POST /pets"]
#   enabled = true
# An entry also takes:
#   name, title, description, risk, annotations, retries, notice
#   arguments.limit = { name = "count", description = "How many." }
#   arguments.debug = { hidden = true }
#   arguments."body.owner" = { value = "me" }
#   arguments.token = { env = "API_TOKEN" }
#   exactly_one = [["id", "email"]]
#   pick = ["total", "items.id"]
#   image = "thumbnail"
#   base64_text = { body = ["content"], reply = ["content"] }
# `seen` is what `oas-mcp refresh` compares the document with. An operation that has become riskier stays off.
"#;

const INVENTORY_GUIDE: &str = "
# You need not read on. The rest is a line for each operation, which `oas-mcp refresh` keeps up to date.
# An entry of yours wins over its operation's line. `oas-mcp list` shows the result.
[inventory]
";

/// What `init` is asked for besides the compile options.
#[derive(Debug, Default)]
pub struct InitSettings {
    /// The run options to write under `[run]`, each with the words that the user typed.
    pub run: Vec<(&'static RunOption, Vec<String>)>,
    /// Whether every operation gets an entry, however many there are.
    pub is_full: bool,
}

/// A new policy.
#[derive(Debug)]
#[non_exhaustive]
pub struct NewPolicy {
    /// The whole file.
    pub text: String,
    /// How many of its operations are on.
    pub on: usize,
    /// How many are off.
    pub off: usize,
    /// Whether the operations are lines of `[inventory]`, and not entries.
    pub has_inventory: bool,
}

/// Returns a commented policy that holds the options that were given. The reads are on. So is everything that
/// `include` names within `allow`, if both are given. `relative` makes a path relative to the policy's folder.
///
/// # Errors
/// If the document cannot be read, or an option does not fit it.
pub fn init(
    source: &Source,
    options: &Options,
    settings: &InitSettings,
    relative: RelativePath<'_>,
) -> Result<NewPolicy, Error> {
    // Alone, `allow` is only a ceiling, since nobody has looked at the operations that it would turn on.
    let enabled_up_to = if options.include.is_empty() { Risk::Read } else { options.highest_risk() };
    new_policy(source, options, settings, enabled_up_to, relative)
}

/// Returns a policy for a copy of the document. That is the given policy with the options written into it, or else
/// a new one with everything on that the options allow. `relative` gives the path of each file's copy.
///
/// # Errors
/// If the document cannot be read, or an option does not fit it.
pub fn relocated(source: &Source, options: &Options, relative: RelativePath<'_>) -> Result<String, Error> {
    if policy_path(source, options).is_none() {
        return Ok(
            new_policy(source, options, &InitSettings::default(), options.highest_risk(), relative)?.text
        );
    }
    let outcome = with_policy(source, options, |session, report| {
        let (policy, options) = (&session.policy, &session.options);
        let mut text = edit::parse(session.policy_text());
        for (name, value) in option_values(options, relative) {
            edit::set(text.as_table_mut(), name, value);
        }
        // A policy that only declares tools has no document to name.
        if source.as_policy().is_none() || policy.document.is_some() {
            let named = source.as_policy().and_then(|_| policy.document_source().ok());
            let location = report.ok(document_location(named.as_ref().unwrap_or(source), relative))?;
            edit::set(text.as_table_mut(), "document", location);
        }
        if let Some(allow) = options.allow {
            edit::set(text.as_table_mut(), "allow", allow.as_str());
            if options.is_allow_explicit {
                let document = session.load_document(report)?;
                disable_entries_above_allow(&session.select_operations(&document, report)?, &mut text);
            }
        }
        Some(text.to_string())
    })?;
    Ok(outcome.value)
}

/// Once an explicit `allow` is written into the policy, an entry that is enabled above it would be an error.
fn disable_entries_above_allow(selection: &Selection<'_>, text: &mut DocumentMut) {
    let above =
        selection.candidates.iter().filter(|candidate| candidate.left_out.and_then(Reason::needs).is_some());
    for candidate in above {
        let table = match candidate.operation.declaration {
            Some(declaration) => edit::declared_tool(text, &declaration.key),
            None => candidate.entry.and_then(|entry| edit::entry(text, &entry.key)),
        };
        if let Some(table) = table {
            edit::set(table, "enabled", false);
        }
    }
}

/// Returns a new policy in which the operations up to the risk `enabled_up_to` are on.
fn new_policy(
    source: &Source,
    options: &Options,
    settings: &InitSettings,
    enabled_up_to: Risk,
    relative: RelativePath<'_>,
) -> Result<NewPolicy, Error> {
    let run = run_table(&settings.run)?;
    // No entry can turn a raw request tool off, so with those `allow` is more than a ceiling.
    let default_allow = if options.raw_requests == Some(true) { Risk::Read } else { Risk::Destructive };
    let allow = options.allow.unwrap_or(default_allow);
    let options = Options { allow: Some(allow), ..options.clone() };
    if let Some(base_url) = &options.base_url {
        check_base_url(base_url)?;
    }
    let inventory = with_policy(source, &options, inventory::take)?.value;
    let title = if inventory.title.is_empty() { "an API" } else { inventory.title };
    let (document, seen) = (Value::from(document_location(source, relative)?), inventory.seen());
    let mut text = format!(
        "# The oas-mcp policy for {title}. After the document changes, run `oas-mcp refresh`.\n\
         version = {VERSION}\ndocument = {document}\nseen = {seen}\n\n\
         # A tool exists only if it is enabled below, and its risk is at most this.\n\
         allow = \"{allow}\"\nunlisted = \"off\"\n"
    );
    for (name, value) in option_values(&options, relative) {
        // As `include`, the patterns would overrule an entry that the user adds later.
        if name == "include" {
            _ = writeln!(
                text,
                "# `oas-mcp refresh` lists a new operation only if it matches one of these.\nwatch = {value}"
            );
        } else {
            _ = writeln!(text, "{name} = {value}");
        }
    }
    text.push_str(&proposed_reads(&inventory.operations, &options.reads));
    let listed = inventory.operations.iter().filter(|operation| !operation.is_filtered_out());
    let is_on = |operation: &Record| {
        operation.effective_risk <= enabled_up_to && !operation.is_broken && !operation.is_disabled
    };
    text.push_str(&proposed_credentials(listed.clone().filter(|operation| is_on(operation))));
    text.extend([SERVER_GUIDE, run.as_deref().unwrap_or(RUN_GUIDE), ENTRY_GUIDE]);
    let (count, on) = (listed.clone().count(), listed.clone().filter(|operation| is_on(operation)).count());
    let has_inventory = count > MAX_ENTRIES && !settings.is_full;
    if has_inventory {
        text.push_str(INVENTORY_GUIDE);
        let lines: Table =
            listed.map(|operation| (&operation.key, operation.line(is_on(operation)))).collect();
        text.push_str(&lines.to_string());
    } else {
        text.extend(listed.map(|operation| operation.entry(is_on(operation))));
    }
    Ok(NewPolicy { text, on, off: count - on, has_inventory })
}

/// Returns a comment with the rules that would fill the operations' credential arguments, if they have any.
fn proposed_credentials<'r>(operations: impl Iterator<Item = &'r Record>) -> String {
    let fills = proposed_fills(operations.map(|operation| operation.open_arguments.clone()));
    if fills.is_empty() { String::new() } else { format!("\n# {FILLS_ADVICE}\n# {}\n", fills.join("\n# ")) }
}

/// Returns a comment with the `reads` that would take in the POSTs which seem only to read, if there are any.
fn proposed_reads(operations: &[Record], stated: &[String]) -> String {
    let readers = operations.iter().filter(|operation| operation.may_be_read && !operation.is_filtered_out());
    let patterns: Vec<String> =
        stated.iter().cloned().chain(readers.map(|operation| operation.key.clone())).collect();
    if patterns.len() == stated.len() {
        return String::new();
    }
    format!(
        "\n# Some POSTs seem only to read. Keep those that do in this list, and enable them below.\n# {}\n",
        reads_option(&patterns)
    )
}

/// Returns the value of a policy's `document` for this source.
pub(super) fn document_location(source: &Source, relative: RelativePath<'_>) -> Result<String, Finding> {
    match source {
        Source::File(path) => Ok(portable_path(path, relative)),
        Source::Memory(name, _) => Ok(name.clone()),
        Source::Fetched(url, _) if holds_secret(url) => Err(Finding::new(
            Code::Policy,
            "the document's URL seems to hold a secret, which a policy must not",
        )
        .help("give the credential with --source-header-env, or save the document to a file")),
        Source::Fetched(url, _) => Ok(url.to_string()),
    }
}

fn portable_path(path: &Path, relative: RelativePath<'_>) -> String {
    display_path(Path::new(&relative(path)))
}

/// Returns each option that is set, as TOML. The callers write `allow` themselves, in a place of its own.
fn option_values(options: &Options, relative: RelativePath<'_>) -> Vec<(&'static str, Value)> {
    let list = |items: Vec<String>| (!items.is_empty()).then(|| items.into_iter().collect());
    let mut options = options.clone();
    let mut values = Vec::new();
    for option in policy_options() {
        let value = match (option.field)(&mut options) {
            Field::Risk(_) | Field::Types(_) | Field::Replacements(_) => None,
            Field::Patterns(patterns) => list(patterns.clone()),
            Field::Text(text) => text.as_ref().map(Value::from),
            Field::Count(count) => count.and_then(|count| i64::try_from(count).ok()).map(Value::from),
            Field::Path(path) => path.as_ref().map(|path| portable_path(path, relative).into()),
            Field::Paths(paths) => list(paths.iter().map(|path| portable_path(path, relative)).collect()),
            Field::Switch(switch) => switch.map(Value::from),
        };
        values.extend(value.map(|value| (option.name, value)));
    }
    values
}
