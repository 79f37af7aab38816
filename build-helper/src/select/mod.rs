//! The third stage: which operations become tools, under which names and at which risk.

mod name;
mod pattern;

use std::collections::BTreeSet;

pub(crate) use name::Naming;
use oas_mcp_table::{Reason, Risk};
use pattern::{Pattern, Subject};

use crate::diagnostic::{Code, Finding, Report};
use crate::index::{Index, Operation};
use crate::load::Document;
use crate::options::Options;
use crate::text::{count, nearest};

/// What becomes of one operation.
pub(crate) struct Choice<'i, 'd> {
    pub operation: &'i Operation<'d>,
    pub name: String,
    pub risk: Risk,
    /// Why it is not a tool, if it is not.
    pub left_out: Option<Reason>,
    pub clashes_with: Option<&'i Operation<'d>>,
}

pub(crate) fn select<'i, 'd>(
    document: &Document<'_>,
    index: &'i Index<'d>,
    naming: &Naming,
    options: &Options,
    report: &mut Report,
) -> Vec<Choice<'i, 'd>> {
    let names = naming.names(&index.operations);
    let subjects: Vec<Subject<'_>> = (index.operations.iter().zip(&names))
        .map(|(operation, name)| Subject {
            names: [Some(&*name.tool), Some(&*name.plain), operation.id.as_deref()]
                .into_iter()
                .flatten()
                .collect(),
            method: &operation.method,
            path: operation.path,
            tags: operation.tags.iter().map(|tag| &**tag).collect(),
        })
        .collect();
    let [include, exclude, reads] =
        [("include", &options.include), ("exclude", &options.exclude), ("reads", &options.reads)]
            .map(|(option, patterns)| Filter::new(option, patterns, &subjects, index, report));

    for broken in &index.broken {
        let wanted = options.include.is_empty() || include.covers(broken.path);
        if options.audit || wanted && !exclude.covers(broken.path) {
            report.enter(Some(format!("* {}", broken.path)));
            report.add(broken.finding.clone());
        }
    }
    report.enter(None);

    let choices: Vec<Choice<'_, '_>> = (index.operations.iter().zip(&names).enumerate())
        .map(|(at, (operation, name))| {
            let risk = if reads.matched[at] { Risk::Read } else { operation.risk };
            let left_out = if exclude.matched[at] {
                Some(Reason::Excluded)
            } else if !options.include.is_empty() && !include.matched[at] {
                Some(Reason::NotIncluded)
            } else {
                (risk > options.allow.unwrap_or_default()).then_some(Reason::Needs(risk))
            };
            let clashes_with = name.clashes_with.map(|other| &index.operations[other]);
            Choice { operation, name: name.tool.clone(), risk, left_out, clashes_with }
        })
        .collect();
    if !report.has_errors() && choices.iter().all(|choice| choice.left_out.is_some()) {
        report.add(no_tools(document, &choices));
    }
    choices
}

/// The patterns of one option, and which operations any of them matches.
struct Filter {
    patterns: Vec<Pattern>,
    matched: Vec<bool>,
}

impl Filter {
    fn new(
        option: &str,
        texts: &[String],
        subjects: &[Subject<'_>],
        index: &Index<'_>,
        report: &mut Report,
    ) -> Self {
        let mut filter = Self { patterns: Vec::new(), matched: vec![false; subjects.len()] };
        for text in texts {
            match Pattern::parse(text) {
                Ok(pattern) => {
                    let mut used = index.broken.iter().any(|broken| pattern.covers(broken.path));
                    for (matched, _) in
                        filter.matched.iter_mut().zip(subjects).filter(|(_, s)| pattern.matches(s))
                    {
                        (*matched, used) = (true, true);
                    }
                    if !used {
                        report.add(no_match(option, text, &pattern, subjects).about(option, text));
                    }
                    filter.patterns.push(pattern);
                }
                Err(finding) => _ = report.add(finding.about(option, text)),
            }
        }
        filter
    }

    fn covers(&self, path: &str) -> bool {
        self.patterns.iter().any(|pattern| pattern.covers(path))
    }
}

fn no_match(option: &str, text: &str, pattern: &Pattern, subjects: &[Subject<'_>]) -> Finding {
    const TAGS_SHOWN: usize = 12;
    let finding =
        Finding::new(Code::NoMatch, format!("the `{option}` pattern `{text}` matches no operation"));
    let tags: BTreeSet<&str> = subjects.iter().flat_map(|subject| subject.tags.iter().copied()).collect();
    let near_tag = |wanted: &str| nearest(wanted, tags.iter().copied()).map(|tag| format!("tag:{tag}"));
    let near = match pattern {
        Pattern::Tag(_) => near_tag(text.trim_start_matches("tag:")),
        Pattern::Route { .. } => {
            let routes: Vec<String> = subjects.iter().map(|s| format!("{} {}", s.method, s.path)).collect();
            nearest(text, routes.iter().map(String::as_str).chain(subjects.iter().map(|s| s.path)))
                .map(str::to_owned)
        }
        Pattern::Name(_) | Pattern::Regex(_) => {
            let names = subjects.iter().flat_map(|subject| subject.names.iter().copied());
            nearest(text, names).map(str::to_owned).or_else(|| near_tag(text))
        }
    };
    match (near, pattern) {
        (Some(near), _) => finding.suggest(Some(&near)),
        (None, Pattern::Tag(_)) if tags.is_empty() => finding.help("no operation of this document has a tag"),
        (None, Pattern::Tag(_)) => {
            let shown: Vec<&str> = tags.iter().copied().take(TAGS_SHOWN).collect();
            let more = if tags.len() > TAGS_SHOWN { ", …" } else { "" };
            finding.help(format!("the tags are {}{more}", shown.join(", ")))
        }
        (None, _) => finding
            .help("a pattern is a tool's name, `tag:NAME`, `METHOD /path` or `re:REGEX`; `*` is any text"),
    }
}

fn no_tools(document: &Document<'_>, choices: &[Choice<'_, '_>]) -> Finding {
    let root = document.root();
    let place = root.get("paths").unwrap_or(root).place;
    if choices.is_empty() {
        return Finding::new(Code::NoTools, "the document has no operations, so there are no tools")
            .at(place)
            .help("add an operation under `paths`; webhooks and components alone make no tools");
    }
    let message = format!("there are no tools: {} left out", count(choices.len(), "operation"));
    let mut finding = Finding::new(Code::NoTools, message).at(place);
    let with = |reason: Reason| choices.iter().filter(|choice| choice.left_out == Some(reason)).count();
    let mut reachable = 0;
    for risk in [Risk::Write, Risk::Destructive].into_iter().filter(|risk| with(Reason::Needs(*risk)) > 0) {
        reachable += with(Reason::Needs(risk));
        finding = finding
            .help(format!("`allow = {risk}` (`--allow {risk}`) would add {}", count(reachable, "tool")));
    }
    if reachable > 0 {
        finding = finding.help("if some only read despite their method, name them in `reads`");
    }
    if with(Reason::Excluded) > 0 {
        finding = finding.help(format!("a narrower `exclude` would free up to {}", with(Reason::Excluded)));
    }
    if with(Reason::NotIncluded) > 0 {
        finding = finding.help(format!("a wider `include` would add up to {}", with(Reason::NotIncluded)));
    }
    finding
}
