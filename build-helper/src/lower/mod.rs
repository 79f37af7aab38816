//! Turns the selected operations into a table: each becomes a tool, with its schemas and a request plan.
//!
//! For each operation, `tool` runs `resolve`, then `request` and `reply`, then `curate` and `paging`, and last `hints`
//! and `patch`. Those use `schema`.

mod absent;
mod credential_arguments;
mod curate;
mod description;
mod hints;
mod paging;
mod patch;
mod raw;
mod reply;
mod request;
mod resolve;
mod schema;
mod skipped;
mod tool;

use std::collections::BTreeSet;

pub(crate) use absent::AbsentTypes;
pub(crate) use credential_arguments::{open_arguments, proposed_fills, token_arguments};
use oas_mcp_table::{Links, Table, Tool};
pub(crate) use paging::seems_to_page;
pub(crate) use reply::{Answer, AnswerBody, Replies};
pub(crate) use request::sanitize_argument_name;
pub(crate) use resolve::check_base_url;
pub(crate) use schema::{Definition, Definitions, Kind, Reading, View};
pub(crate) use tool::Signature;
use tool::{LoweredTool, SharedParts, ToolLowerer};
use url::Url;

use crate::base::limits::{MAX_PROSE_BYTES, MAX_TABLE_BYTES, MAX_TITLE_BYTES};
use crate::base::options::Options;
use crate::base::text::{line, prose};
use crate::base::{Code, Finding, Report, leak, leak_all};
use crate::document::{Document, report_own_repeated_keys};
use crate::operations::Selection;
use crate::policy::{Policy, policy_error};

const MAX_VERSION_BYTES: usize = 60;

/// The compile options that lowering depends on.
#[derive(Default)]
#[expect(clippy::struct_excessive_bools, reason = "these are independent options, not states")]
pub(crate) struct Settings<'o> {
    /// The address that replaces every server in the document.
    pub base_url: Option<&'o str>,
    /// The patterns that raw requests must not match.
    pub exclude: &'o [String],
    pub output_schemas: bool,
    /// Whether to lower the operations that are left out too, for the sake of their findings.
    pub audit: bool,
    /// Whether to fill the arguments that repeat the bearer token. A policy's `seen` records them as they are.
    pub fills_tokens: bool,
    /// Whether an operation keeps its name and summary whatever leaves it out.
    pub names_left_out: bool,
    /// Whether a tool without Rust types gets an empty [`Signature`]. Its schemas are much smaller as text alone.
    pub drops_untyped_signatures: bool,
    pub reading: Reading,
    /// Whether to read a router's syntax in a path, and Swagger's `Content-Type` parameter. Stored policies have
    /// recorded operations without either.
    pub reads_frameworks: bool,
}

impl<'o> From<&'o Options> for Settings<'o> {
    fn from(options: &'o Options) -> Self {
        Self {
            base_url: options.base_url.as_deref(),
            exclude: &options.exclude,
            output_schemas: options.output_schemas == Some(true),
            audit: options.audit,
            fills_tokens: true,
            names_left_out: options.names_left_out,
            drops_untyped_signatures: true,
            reading: Reading::Mended,
            reads_frameworks: true,
        }
    }
}

pub(crate) struct Lowered {
    pub table: Table,
    /// These are in the order of the table's tools.
    pub signatures: Vec<Signature>,
    pub definitions: Definitions,
    pub reply_definitions: Definitions,
    pub absent_types: Vec<AbsentTypes>,
}

pub(crate) fn lower<'d>(
    document: &'d Document<'d>,
    selection: &Selection<'d>,
    policy: &'d Policy,
    settings: &Settings<'_>,
    report: &mut Report,
) -> Lowered {
    report_own_repeated_keys(document.root(), report);
    let base_url = match settings.base_url {
        Some(explicit) => report.ok(check_base_url(explicit)),
        None => document_base_url(document, selection, report),
    };
    let tool_settings = tool::Settings {
        base_url: base_url.clone(),
        uses_own_servers: settings.base_url.is_none(),
        fills_tokens: settings.fills_tokens,
        reading: settings.reading,
        reads_frameworks: settings.reads_frameworks,
    };
    let mut lowerer = ToolLowerer::new(document, selection, &policy.arguments, tool_settings);
    let lowered_tools = lower_tools(&mut lowerer, selection, settings, report);
    require_rules_used(&mut lowerer, selection, policy, report);

    let (tools, signatures): (Vec<_>, Vec<_>) =
        lowered_tools.into_iter().map(|each| (each.tool, each.signature)).unzip();
    let SharedParts { definitions, reply_definitions, schemes, references } = lowerer.into_shared_parts();
    let input_definitions = input_definitions(&definitions.reached_by(references.from_inputs), &tools);
    let skipped = selection
        .candidates
        .iter()
        .filter_map(|each| skipped::skipped(document, each, &policy.arguments, settings.names_left_out));
    let excluded = if selection.raw_tools.is_empty() { &[] } else { settings.exclude };
    let defaults = policy
        .run
        .iter()
        .map(|default| (default.name, leak_all(default.words.iter().map(|word| leak(word.as_str())))));
    let base_url = base_url.unwrap_or_default();
    let replaced_base_url = settings
        .base_url
        .and_then(|_| resolve::first_server(document, document.root(), &mut Report::default()));
    let table = Table {
        env_prefix: leak(&*selection.env_prefix),
        base_url_is_foreign: settings.base_url.is_none() && is_on_other_origin(&base_url, document),
        base_url: leak(base_url),
        replaced_base_url: replaced_base_url.map_or("", leak),
        links: links(document, selection),
        tools: tools.leak(),
        definitions: input_definitions,
        reply_definitions: as_text(&reply_definitions.reached_by(references.from_replies)).leak(),
        output_schemas: settings.output_schemas,
        schemes: schemes.leak(),
        skipped: leak_all(skipped),
        excluded: leak_all(excluded.iter().map(|pattern| leak(raw::placeholders_as_wildcards(pattern)))),
        defaults: leak_all(defaults),
        access: selection.access.clone().leak(),
        ..server_texts(document, policy)
    };
    Lowered {
        table,
        signatures,
        definitions,
        reply_definitions,
        absent_types: absent::absent_types(selection),
    }
}

fn links(document: &Document<'_>, selection: &Selection<'_>) -> Links {
    let Some(tool) = selection.raw_tools.iter().find(|tool| !tool.links.is_empty()) else {
        return Links::NONE;
    };
    // An operation that is left out cannot fail the build.
    let mut ignored = Report::default();
    let operations = selection.candidates.iter().map(|candidate| &candidate.operation);
    let servers: BTreeSet<String> = operations
        .filter_map(|operation| resolve::operation_server(document, operation, &mut ignored))
        .collect();
    Links {
        paths: leak_all(tool.links.iter().map(|glob| leak(glob.as_str()))),
        servers: leak_all(servers.into_iter().map(leak)),
    }
}

fn as_text(shared: &[&Definition]) -> Vec<oas_mcp_table::Definition> {
    let as_text = |each: &&Definition| oas_mcp_table::Definition {
        name: leak(&*each.name),
        schema: leak(each.schema.to_string()),
    };
    shared.iter().map(as_text).collect()
}

/// Returns the definitions of the tools' inputs, in which a base64 field takes text too.
fn input_definitions(shared: &[&Definition], tools: &[Tool]) -> &'static [oas_mcp_table::Definition] {
    let mut written = as_text(shared);
    for (written, definition) in written.iter_mut().zip(shared) {
        if request::may_have_base64_field(written.schema) {
            let mut wider = definition.schema.clone();
            request::take_text_for_base64(&mut wider);
            written.schema = leak(wider.to_string());
        }
    }
    request::add_text_definition(&mut written, tools.iter().map(|tool| tool.schema));
    written.leak()
}

/// Returns the document's first server, or else that of its first operation, or else where it was fetched from.
fn document_base_url(
    document: &Document<'_>,
    selection: &Selection<'_>,
    report: &mut Report,
) -> Option<String> {
    resolve::first_server(document, document.root(), report)
        .or_else(|| resolve::operation_server(document, &selection.candidates.first()?.operation, report))
        .or_else(|| Some(document.url.as_ref()?.origin().ascii_serialization()))
}

fn is_on_other_origin(base_url: &str, document: &Document<'_>) -> bool {
    match (&document.url, Url::parse(base_url)) {
        (Some(fetched_from), Ok(base_url)) => base_url.origin() != fetched_from.origin(),
        _ => false,
    }
}

/// Returns a table that holds only what the server says about itself. The policy wins over the document.
fn server_texts(document: &Document<'_>, policy: &Policy) -> Table {
    let info = document.root().get("info").and_then(|info| document.follow(info).ok());
    let from_info = |key: &str| info.and_then(|info| info.text_at(key)).unwrap_or_default();
    let server = &policy.server;
    Table {
        title: leak(line(server.name.as_deref().unwrap_or(&from_info("title")), MAX_TITLE_BYTES)),
        version: leak(line(&from_info("version"), MAX_VERSION_BYTES)),
        instructions: leak(prose(
            server.instructions.as_deref().unwrap_or(&from_info("description")),
            MAX_PROSE_BYTES,
        )),
        notice: leak(prose(server.notice.as_deref().unwrap_or_default(), MAX_PROSE_BYTES)),
        ..Table::EMPTY
    }
}

fn lower_tools<'d>(
    lowerer: &mut ToolLowerer<'d>,
    selection: &Selection<'d>,
    settings: &Settings<'_>,
    report: &mut Report,
) -> Vec<LoweredTool> {
    let mut tools = Vec::new();
    let mut bytes = 0;
    for candidate in &selection.candidates {
        if !candidate.is_tool() {
            if settings.audit {
                lowerer.check(candidate, report);
            }
            continue;
        }
        let mut done = lowerer.lower(candidate, report);
        if settings.drops_untyped_signatures && done.signature.type_name.is_none() {
            done.signature = Signature::default();
        }
        bytes += done.tool.schema.len() + done.tool.reply.len() + size_of_val(done.tool.params);
        tools.push(done);
        if bytes > MAX_TABLE_BYTES {
            report.add(Finding::new(
                Code::Limit,
                format!("the tools take more than {} MiB", MAX_TABLE_BYTES >> 20),
            ));
            break;
        }
    }
    report.set_operation(None);
    tools.extend(selection.raw_tools.iter().map(|raw_tool| lowerer.lower_raw(raw_tool, report)));
    tools
}

/// Reports each top-level rule that no operation has an argument for. A misspelt rule would leave open the
/// argument that it was meant to fill.
fn require_rules_used<'d>(
    lowerer: &mut ToolLowerer<'d>,
    selection: &Selection<'d>,
    policy: &Policy,
    report: &mut Report,
) {
    if report.has_errors() {
        return;
    }
    // A rule may be for an operation that is left out, so those are lowered until one uses it.
    let mut left_out = selection.candidates.iter().filter(|candidate| !candidate.is_tool());
    let mut ignored = Report::default();
    for rule in policy.arguments.iter() {
        while !lowerer.has_used(rule)
            && let Some(candidate) = left_out.next()
        {
            lowerer.check(candidate, &mut ignored);
        }
        if !lowerer.has_used(rule) {
            report.add(policy_error(rule.place, format!("no operation has an argument `{}`", rule.argument)));
        }
    }
}
