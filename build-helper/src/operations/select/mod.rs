//! Decides which operations become tools, under which names and at which risk.

mod access;
mod candidate;
mod entries;
mod filter;
mod no_tools;
mod raw;

use std::collections::HashMap;

pub(crate) use candidate::{Candidate, RawTool, Selection};
use filter::Filter;
pub(crate) use no_tools::require_tools;
use oas_mcp_table::{Pattern, Reason, Risk, Subject};

use super::index::{BrokenPath, Index, Operation};
use super::name::{NameSource, Naming};
use crate::base::Report;
use crate::base::options::{Options, Types};
use crate::policy::{Entry, Policy};

/// What operationIds have between their words, where a tool's name has `_`.
const SEPARATORS: [char; 5] = ['.', '/', '-', ':', ' '];

pub(crate) fn select<'d>(
    index: Index<'d>,
    naming: &Naming,
    policy: &'d Policy,
    options: &Options,
    report: &mut Report,
) -> Selection<'d> {
    let entries = entries::find(&index, &policy.operations, report);
    let mut candidates = name_operations(index.operations, entries, naming, report);
    let filters = Filters::new(options, &candidates, &index.broken_paths, report);
    report_broken_paths(&index.broken_paths, &filters, policy, options.audit, report);

    let allow = options.highest_risk();
    for (at, candidate) in candidates.iter_mut().enumerate() {
        if candidate.stated_risk.is_none() && filters.reads.matches(at) {
            candidate.stated_risk = Some(Risk::Read);
        }
        // A new name or tag does not free an operation. `refresh` disables its entry before it records them.
        let was_excluded = !filters.exclude.is_empty()
            && (candidate.recorded_subject().is_some_and(|subject| filters.exclude.matches_other(&subject))
                || candidate
                    .former_name(options)
                    .is_some_and(|name| was_name_excluded(name, &options.exclude)));
        candidate.left_out = if filters.exclude.matches(at) || was_excluded {
            Some(Reason::Excluded)
        } else if !filters.include.is_empty() && !filters.include.matches(at) {
            Some(Reason::NotIncluded)
        } else {
            entries::reason_to_leave_out(candidate, policy).or_else(|| reason_above_allow(candidate, allow))
        };
    }
    // An explicit `allow` may be lower than the entries expect, but the policy's own must agree with them.
    let policys_allow = if options.is_allow_explicit { None } else { Some(allow) };
    entries::report_conflicts(&candidates, policys_allow, report);

    name_types(&mut candidates, filters.types.as_ref(), naming);

    let raw_tools = raw::tools(options, filters.types.is_none(), naming, &candidates, report);
    let access = access::rules(&policy.access, &candidates, &raw_tools, report);
    Selection { candidates, raw_tools, access, env_prefix: naming.env_prefix() }
}

/// Whether `exclude` matched the operationId of which this tool name was made. A policy from 0.1.0 has recorded only
/// the name, which has lost its punctuation.
pub(crate) fn was_name_excluded(name: &str, exclude: &[String]) -> bool {
    let subject = Subject { names: vec![name], method: "", path: "/", tags: Vec::new() };
    exclude.iter().any(|text| match Pattern::parse(text) {
        Ok(Pattern::Name(_)) => pattern_for_tool_name(text).is_some_and(|pattern| pattern.matches(&subject)),
        Ok(Pattern::Regex(regex)) => {
            // An operationId such as `admin.users.list_all` has both dots and underscores.
            let without_dots = Pattern::parse(&text.replace(r"\.", "_"));
            without_dots.is_ok_and(|pattern| pattern.matches(&subject))
                || SEPARATORS
                    .iter()
                    .any(|separator| regex.is_match(&name.replace('_', &separator.to_string())))
        }
        Ok(Pattern::Tag(_) | Pattern::Route(..)) | Err(_) => false,
    })
}

/// Turns a pattern for an operationId into one for the tool name that is made of it.
pub(crate) fn pattern_for_tool_name(text: &str) -> Option<Pattern> {
    Pattern::parse(&text.replace(SEPARATORS, "_")).ok()
}

fn name_operations<'d>(
    operations: Vec<Operation<'d>>,
    entries: Vec<Option<&'d Entry>>,
    naming: &Naming,
    report: &mut Report,
) -> Vec<Candidate<'d>> {
    let sources = operations.iter().map(|operation| NameSource {
        stated_name: operation.stated_name(),
        method: &operation.method,
        path: operation.path,
        yields: operation.is_extension,
    });
    let default_names = naming.default_names(&sources.collect::<Vec<_>>());
    let mut candidates = Vec::with_capacity(operations.len());
    for ((operation, entry), default_name) in operations.into_iter().zip(entries).zip(default_names) {
        candidates.push(Candidate {
            custom_name: entry.and_then(|entry| entries::custom_name(entry, &operation, naming, report)),
            stated_risk: entry.and_then(|entry| entry.risk),
            type_name: None,
            left_out: None,
            operation,
            entry,
            default_name,
        });
    }
    candidates
}

/// A struct is named after its operation, so that naming a tool for a model renames nothing in Rust.
fn name_types(candidates: &mut [Candidate<'_>], filter: Option<&Filter>, naming: &Naming) {
    if filter.is_some_and(Filter::is_empty) {
        return;
    }
    let own_name = |Candidate { operation, .. }: &Candidate<'_>| {
        naming.full_name(&NameSource {
            stated_name: operation.id.as_deref(),
            method: &operation.method,
            path: operation.path,
            yields: operation.is_extension,
        })
    };
    let names: Vec<String> = candidates.iter().map(own_name).collect();
    let mut uses: HashMap<&str, usize> = HashMap::new();
    for name in &names {
        *uses.entry(name).or_default() += 1;
    }
    for (at, (candidate, name)) in candidates.iter_mut().zip(&names).enumerate() {
        if filter.is_none_or(|filter| filter.matches(at)) {
            candidate.type_name =
                Some(if uses[&**name] == 1 { name } else { &candidate.default_name.tool }.clone());
        }
    }
}

/// The options that hold patterns.
struct Filters {
    /// This is `None` if every tool gets types.
    types: Option<Filter>,
    include: Filter,
    exclude: Filter,
    reads: Filter,
}

impl Filters {
    fn new(
        options: &Options,
        candidates: &[Candidate<'_>],
        broken: &[BrokenPath<'_>],
        report: &mut Report,
    ) -> Self {
        let subjects: Vec<Subject<'_>> = candidates.iter().map(Candidate::subject).collect();
        let names_broken_path = |pattern: &Pattern| broken.iter().any(|broken| pattern.covers(broken.path));
        // A raw request can reach a path that no document lists, so a pattern may be there to exclude that.
        let excludes_unlisted_path = |pattern: &Pattern| {
            let names_paths = matches!(pattern, Pattern::Route(..) | Pattern::Regex(_));
            names_broken_path(pattern) || names_paths && options.reaches_unlisted_paths()
        };
        let mut filter = |option, patterns, has_other_use: &dyn Fn(&Pattern) -> bool| {
            let (filter, errors) = Filter::new(option, patterns, &subjects, has_other_use);
            report.extend(errors);
            filter
        };
        Self {
            types: match &options.types {
                Some(Types::Matching(patterns)) => Some(filter("types", patterns, &names_broken_path)),
                Some(Types::All) | None => None,
            },
            include: filter("include", &options.include, &names_broken_path),
            exclude: filter("exclude", &options.exclude, &excludes_unlisted_path),
            reads: filter("reads", &options.reads, &names_broken_path),
        }
    }
}

/// A path that cannot be read is an error only if its operations might have become tools.
fn report_broken_paths(
    broken_paths: &[BrokenPath<'_>],
    filters: &Filters,
    policy: &Policy,
    is_audit: bool,
    report: &mut Report,
) {
    for BrokenPath { path, finding } in broken_paths {
        let is_included = filters.include.is_empty() || filters.include.covers(path);
        let is_wanted = is_included && !filters.exclude.covers(path) && !policy.turns_unlisted_off();
        if is_wanted || is_audit {
            report.set_operation(Some(format!("* {path}")));
            report.add(finding.clone());
        }
    }
    report.set_operation(None);
}

fn reason_above_allow(candidate: &Candidate<'_>, allow: Risk) -> Option<Reason> {
    if candidate.risk() <= allow {
        None
    } else if candidate.stated_risk.is_none() && candidate.operation.assessment().hands_out_credential {
        Some(Reason::HandsOutCredential)
    } else if candidate.may_be_read() {
        Some(Reason::SeemsToRead)
    } else {
        Some(Reason::Needs(candidate.risk()))
    }
}
