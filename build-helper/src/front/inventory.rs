//! Lists every operation as the document has it, for `init` to record and for `refresh` to compare.

use std::collections::{HashMap, HashSet};

use oas_mcp_table::{Body, Reason, Risk, Tool};
use serde_json::Value;
use toml_edit::InlineTable;

use crate::base::text::mark_invisible;
use crate::base::{Code, Report};
use crate::compile::Session;
use crate::document::Document;
use crate::lower::{self, Definitions, Replies, View};
use crate::operations::{Assessment, Candidate, PathKey, Selection, fnv1a};
use crate::policy::{ArgumentRules, Policy, RiskRules, Seen};

pub(super) struct Inventory {
    pub title: &'static str,
    pub server: &'static str,
    pub operations: Vec<Record>,
    pub reply_definitions: Definitions,
}

/// One operation of the document, without any entry of the policy applied to it.
#[expect(clippy::struct_excessive_bools, reason = "these are independent facts, not states")]
pub(super) struct Record {
    /// The operation as `METHOD /path`.
    pub key: String,
    pub name: &'static str,
    /// Whether the document names it. If not, its name is made from its path.
    pub has_own_name: bool,
    /// Every name by which a pattern finds it.
    pub names: Vec<String>,
    pub tags: Vec<String>,
    pub summary: &'static str,
    /// Its risk by the document alone.
    pub assessment: Assessment,
    /// Its risk once `reads` and the policy are applied.
    pub effective_risk: Risk,
    /// Whether it is a POST to propose for `reads`.
    pub may_be_read: bool,
    /// The names of its arguments, with the body's fields as `body.name`.
    pub arguments: Vec<String>,
    /// The arguments and fields that the policy's top-level rules hide or fill.
    pub withheld: Vec<String>,
    /// The parameters that a model would give, apart from those of the path.
    pub open_arguments: Vec<&'static str>,
    /// A hash of the arguments' types and of how they are sent.
    pub shape: String,
    /// Its `arguments` and `shape` with its path taken as it stands, if that is in a router's syntax. A policy from
    /// before such paths were read has recorded these.
    literal_interface: Option<(Vec<String>, String)>,
    pub server: &'static str,
    pub replies: Replies,
    /// Why the options and the policy leave it out today, if they do.
    pub left_out: Option<Reason>,
    /// Whether it has an error that would stop a build in which it is a tool.
    pub is_broken: bool,
    /// Whether the document's `x-mcp` disables it.
    pub is_disabled: bool,
    /// Whether it stands under `x-ms-paths`.
    pub is_extension: bool,
}

/// Runs the compiler's stages with every operation selected. An error in one operation stops nothing.
pub(super) fn take(session: &Session<'_>, report: &mut Report) -> Option<Inventory> {
    let document = session.load_document(report)?;
    let mut selecting = Report::default();
    let selection = session.select_operations(&document, &mut selecting);
    // Entries that no longer fit the document are the very reason to refresh, so they are no errors here.
    report.extend(selecting.into_findings().into_iter().filter(|finding| finding.code != Code::Policy));
    report.checkpoint()?;

    let mut candidates = selection?.candidates;
    candidates.retain(|candidate| candidate.operation.declaration.is_none());
    let reasons: Vec<Option<Reason>> = candidates.iter_mut().map(Candidate::select_uncurated).collect();
    let selection = Selection { candidates, ..Selection::default() };
    let mut inventory = record(session, &document, &selection, &reasons, false);
    let has_router_syntax: Vec<bool> = (selection.candidates.iter())
        .map(|candidate| PathKey::read_alone(candidate.operation.path).plain != candidate.operation.path)
        .collect();
    // Reading those paths may rename shared schemas, so the other operations keep their first records.
    if has_router_syntax.contains(&true) {
        let reread = record(session, &document, &selection, &reasons, true).operations;
        for ((operation, reread), is_wanted) in
            inventory.operations.iter_mut().zip(reread).zip(has_router_syntax)
        {
            if is_wanted {
                let literal = std::mem::replace(operation, reread);
                operation.literal_interface = Some((literal.arguments, literal.shape));
            }
        }
    }
    Some(inventory)
}

/// `reasons` says why each of the selected operations was left out, if it was.
fn record<'d>(
    session: &Session<'_>,
    document: &'d Document<'d>,
    selection: &Selection<'d>,
    reasons: &[Option<Reason>],
    reads_frameworks: bool,
) -> Inventory {
    let settings =
        lower::Settings { reading: lower::Reading::Literal, reads_frameworks, ..lower::Settings::default() };
    let mut lowering = Report::default();
    let mut lowered = lower::lower(document, selection, &Policy::default(), &settings, &mut lowering);
    let errors = lowering.into_findings().into_iter().filter(|finding| !finding.code.is_warning());
    let broken: HashSet<String> = errors.flat_map(|error| error.detail.operations).collect();

    let replies: Vec<Replies> =
        lowered.signatures.iter_mut().map(|each| std::mem::take(&mut each.replies)).collect();
    let mut hasher = ShapeHasher { definitions: &lowered.definitions, known: HashMap::new() };
    let mut operations = Vec::new();
    for (at, (tool, replies)) in lowered.table.tools.iter().zip(replies).enumerate() {
        let (candidate, input) = (&selection.candidates[at], &lowered.signatures[at].input);
        let operation = &candidate.operation;
        let tokens = lower::token_arguments(tool, input, lowered.table.schemes, &lowered.definitions);
        let mut open_arguments = lower::open_arguments(tool);
        open_arguments.retain(|name| tokens.iter().all(|token| token.key != *name));
        operations.push(Record {
            key: operation.key(),
            name: tool.name,
            has_own_name: operation.stated_name().is_some(),
            names: candidate.subject().names.into_iter().map(String::from).collect(),
            tags: operation.tags.iter().map(ToString::to_string).collect(),
            summary: tool.title,
            assessment: operation.assessment(),
            effective_risk: candidate.risk(),
            may_be_read: candidate.may_be_read(),
            arguments: argument_names(input, &lowered.definitions),
            withheld: withheld_arguments(&session.policy.arguments, tool, input, &lowered.definitions),
            open_arguments,
            shape: hasher.hash(tool, input),
            literal_interface: None,
            server: tool.server,
            replies,
            left_out: reasons[at],
            is_broken: broken.contains(&operation.key()),
            is_disabled: operation.extension.disabled,
            is_extension: operation.is_extension,
        });
    }
    let (title, server) = (lowered.table.title, lowered.table.base_url);
    Inventory { title, server, operations, reply_definitions: lowered.reply_definitions }
}

fn argument_names(input: &Value, definitions: &Definitions) -> Vec<String> {
    let properties = |schema| View::of(schema, definitions).properties().into_iter().map(|(name, _)| name);
    let fields: Vec<String> = properties(&input["properties"]["body"])
        .map(|name| mark_invisible(&format!("body.{name}")))
        .collect();
    let top_level = properties(input).filter(|name| *name != "body" || fields.is_empty());
    let mut names: Vec<String> = top_level.map(String::from).collect();
    names.extend(fields);
    names
}

fn withheld_arguments(
    rules: &ArgumentRules,
    tool: &Tool,
    input: &Value,
    definitions: &Definitions,
) -> Vec<String> {
    let is_form = tool.body.is_some_and(Body::is_form);
    let mut targets = Vec::new();
    for rule in rules.iter().filter(|rule| rule.withholds()) {
        targets.push(rule.argument.clone());
        if is_form {
            targets.push(format!("body.{}", rule.argument));
        }
    }
    targets.retain(|target| has_field(input, target, definitions));
    targets
}

/// Whether a dot path leads to a property. A property's own name may hold dots.
fn has_field(schema: &Value, path: &str, definitions: &Definitions) -> bool {
    View::of(schema, definitions).possible_properties().into_iter().any(|(name, property)| {
        let rest = path.strip_prefix(name).and_then(|rest| rest.strip_prefix('.'));
        name == path || rest.is_some_and(|rest| has_field(property, rest, definitions))
    })
}

/// Computes `seen.shape`. Users store it, so the same document must give the same hash in every release.
struct ShapeHasher<'l> {
    definitions: &'l Definitions,
    /// The hash of each shared schema that has been met, by its name.
    known: HashMap<&'l str, u32>,
}

impl<'l> ShapeHasher<'l> {
    fn hash(&mut self, tool: &Tool, input: &'l Value) -> String {
        let mut hash = hash_schema(input);
        for param in tool.params {
            hash = hash.wrapping_add(fnv1a(&format!("{:?} {}", param.location, param.name)));
        }
        hash ^= fnv1a(tool.body.map_or("", |body| body.media_type));
        for shared in self.definitions.reached_from([input]) {
            hash = hash
                .wrapping_add(*self.known.entry(&shared.name).or_insert_with(|| hash_schema(&shared.schema)));
        }
        format!("{hash:08x}")
    }
}

/// Hashes a schema so that neither its prose nor the order of its members counts.
fn hash_schema(value: &Value) -> u32 {
    // Under `properties`, an object with such a key is a property that happens to have that name.
    let is_prose = |key: &str, member: &Value| {
        matches!(key, "description" | "title" | "examples") && !member.is_object()
    };
    match value {
        Value::Object(members) => members
            .iter()
            .filter(|(key, member)| !is_prose(key, member))
            .map(|(key, member)| fnv1a(&format!("{key}:{}", hash_schema(member))))
            .fold(1, u32::wrapping_add),
        Value::Array(items) => items.iter().map(hash_schema).fold(2, u32::wrapping_add),
        scalar => fnv1a(&scalar.to_string()),
    }
}

impl Inventory {
    /// Returns the policy's top-level `seen`.
    pub fn seen(&self) -> InlineTable {
        let mut seen = InlineTable::from_iter([("server", self.server)]);
        seen.insert("rules", (RiskRules::CURRENT as i64).into());
        seen
    }
}

impl Record {
    /// Whether `include` or `exclude` leaves it out. A policy needs no entry for such an operation.
    pub fn is_filtered_out(&self) -> bool {
        matches!(self.left_out, Some(Reason::Excluded | Reason::NotIncluded))
    }

    /// Whether `seen` is its record from before its path was understood, so that only our reading has changed.
    pub fn was_taken_literally(&self, seen: &Seen) -> bool {
        let is_recorded =
            |(arguments, shape): &(Vec<String>, String)| *arguments == seen.arguments && *shape == seen.shape;
        self.literal_interface.as_ref().is_some_and(is_recorded)
    }

    /// Returns its names other than its tool name. They cannot be worked out from a tool name, which has lost the
    /// operationId's punctuation and may be shortened.
    pub fn aliases(&self) -> Vec<&str> {
        let mut aliases: Vec<&str> =
            self.names.iter().map(String::as_str).filter(|name| *name != self.name).collect();
        aliases.dedup();
        aliases
    }

    /// Returns the `seen` of its entry.
    pub fn seen(&self) -> InlineTable {
        let mut seen = InlineTable::from_iter([("name", self.name), ("risk", self.assessment.risk.as_str())]);
        let aliases = self.aliases();
        if !aliases.is_empty() {
            seen.insert("aliases", aliases.into_iter().collect());
        }
        // An empty list is written too, since no list means that the tags are unknown.
        seen.insert("tags", self.tags.iter().collect());
        if self.is_disabled {
            seen.insert("disabled", true.into());
        }
        if !self.arguments.is_empty() {
            seen.insert("arguments", self.arguments.iter().collect());
        }
        seen.insert("shape", self.shape.as_str().into());
        if !self.server.is_empty() {
            seen.insert("server", self.server.into());
        }
        seen
    }

    /// Returns a new entry for it, as TOML.
    pub fn entry(&self, enabled: bool) -> String {
        let summary = Some(self.summary).filter(|summary| !summary.is_empty());
        let comments: String =
            summary.into_iter().chain(self.remarks()).flat_map(|text| ["# ", text, "\n"]).collect();
        let (key, seen) = (toml_edit::Key::new(&self.key), self.seen());
        format!("\n{comments}[operations.{key}]\nenabled = {enabled}\nseen = {seen}\n")
    }

    /// Returns what [`entry`](Self::entry) does as the value of one line in a policy's `[inventory]`.
    pub fn line(&self, enabled: bool) -> toml_edit::Value {
        let mut line = InlineTable::from_iter([("enabled", enabled)]);
        line.insert("seen", self.seen().into());
        let comment: String = self.remarks().flat_map(|text| [" # ", text]).collect();
        toml_edit::Value::from(line).decorated(" ", comment)
    }

    /// Returns what a user should know before turning it on.
    fn remarks(&self) -> impl Iterator<Item = &'static str> {
        let remarks = [
            (self.assessment.hands_out_credential, "It hands out a credential."),
            (self.may_be_read, "It seems only to read. If it does, name it in `reads`."),
            (self.is_broken, "The document is at fault here: `oas-mcp check` says how."),
        ];
        remarks.into_iter().filter(|(applies, _)| *applies).map(|(_, text)| text)
    }
}
