//! Matches a policy's patterns against operations that may have changed since the patterns were written.

use oas_mcp_table::{Pattern, Subject};

use super::moves::{split_key, without_placeholder_names};
use crate::front::inventory::Record;
use crate::operations::{PatternSet, pattern_for_tool_name};

/// Returns an operation as patterns would meet it under this key.
pub(super) fn subject<'s>(key: &'s str, operation: &'s Record) -> Subject<'s> {
    let (method, path) = split_key(key);
    let names = operation.names.iter().map(String::as_str).collect();
    Subject { names, method, path, tags: operation.tags.iter().map(String::as_str).collect() }
}

/// Patterns that also match a path whose placeholders have other names than their own, and the tool name that was made
/// of an operationId which they match.
pub(super) struct LoosePatterns {
    /// The patterns as they are written.
    pub texts: Vec<String>,
    /// These match as they do in a build.
    pub exact: PatternSet,
    loose: PatternSet,
    /// The position among `texts` of each pattern in `loose`.
    loose_positions: Vec<usize>,
}

impl LoosePatterns {
    /// A malformed pattern is passed over, since selecting has reported it.
    pub fn parse(texts: &[String]) -> Self {
        let parse = |text: &String| {
            let exact = Pattern::parse(text).ok()?;
            let loose = match exact {
                Pattern::Route(..) => Pattern::parse(&without_placeholder_names(text)).ok(),
                Pattern::Name(_) => pattern_for_tool_name(text),
                Pattern::Tag(_) | Pattern::Regex(_) => None,
            };
            Some((text.clone(), loose, exact))
        };
        let (texts, loose, exact): (Vec<_>, Vec<Option<Pattern>>, Vec<_>) =
            texts.iter().filter_map(parse).collect();
        let (loose_positions, loose) =
            (0_usize..).zip(loose).filter_map(|(at, loose)| Some((at, loose?))).unzip();
        Self { texts, exact: PatternSet::new(exact), loose: PatternSet::new(loose), loose_positions }
    }

    pub fn has_one_for_tags(&self) -> bool {
        self.exact.patterns().iter().any(|pattern| matches!(pattern, Pattern::Tag(_)))
    }

    pub fn matches(&self, subject: &Subject<'_>) -> bool {
        self.first_match(subject).is_some()
    }

    /// Returns the position of the first pattern that matches.
    pub fn first_match(&self, subject: &Subject<'_>) -> Option<usize> {
        let path = without_placeholder_names(subject.path);
        let unnamed =
            Subject { names: subject.names.clone(), method: subject.method, path: &path, tags: Vec::new() };
        let loosely = self.loose.matching(&unnamed).map(|at| self.loose_positions[at]);
        self.exact.matching(subject).chain(loosely).min()
    }
}

/// Returns the text that a pattern asks of a name, a tag or a path.
pub(super) fn fixed_text(pattern: &Pattern) -> String {
    match pattern {
        Pattern::Name(glob) | Pattern::Tag(glob) => glob.pattern(),
        Pattern::Route(_, path) => without_placeholder_names(&path.pattern()),
        Pattern::Regex(regex) => regex.as_str().to_owned(),
    }
}
