//! A list of patterns, matched against every operation.

use std::collections::BTreeSet;

use oas_mcp_table::{Pattern, Subject};

use crate::diagnostic::{Code, Finding};
use crate::text::nearest;

/// The patterns of one option, and which operations any of them matches.
pub(super) struct Filter {
    patterns: Vec<Pattern>,
    pub matched: Vec<bool>,
}

impl Filter {
    pub fn new(
        option: &str,
        texts: &[String],
        subjects: &[Subject<'_>],
        is_needed: &dyn Fn(&str, &Pattern) -> bool,
        report: &mut dyn FnMut(Finding),
    ) -> Self {
        let mut filter = Self { patterns: Vec::new(), matched: vec![false; subjects.len()] };
        for text in texts {
            match Pattern::parse(text) {
                Ok(pattern) => {
                    let mut used = is_needed(option, &pattern);
                    for (matched, _) in
                        filter.matched.iter_mut().zip(subjects).filter(|(_, s)| pattern.matches(s))
                    {
                        (*matched, used) = (true, true);
                    }
                    if !used {
                        report(no_match(option, text, &pattern, subjects).about(option, text));
                    }
                    filter.patterns.push(pattern);
                }
                Err(fault) => report(Finding::new(Code::Option, fault).about(option, text)),
            }
        }
        filter
    }

    pub fn covers(&self, path: &str) -> bool {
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
        Pattern::Route(..) => {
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
