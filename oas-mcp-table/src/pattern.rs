//! The patterns that name operations: in `include`, `exclude` and `reads`, and in access rules.

use regex::{Regex, RegexBuilder};
use wildmatch::WildMatch;

/// What a pattern is matched against.
#[derive(Debug)]
pub struct Subject<'s> {
    /// The tool's name with and without its prefix, and the operationId.
    pub names: Vec<&'s str>,
    /// The HTTP method.
    pub method: &'s str,
    /// The path.
    pub path: &'s str,
    /// The tags.
    pub tags: Vec<&'s str>,
}

/// Globs and regular expressions both ignore case.
#[derive(Debug, Clone)]
pub enum Pattern {
    /// `getPet*`
    Name(WildMatch),
    /// `tag:pet`
    Tag(WildMatch),
    /// `GET /pet/*`: the method, and the path.
    Route(WildMatch, WildMatch),
    /// `re:^get`, over names and `METHOD /path`.
    Regex(Regex),
}

impl Pattern {
    /// Reads what a user wrote.
    ///
    /// # Errors
    /// If it is a malformed regular expression.
    pub fn parse(text: &str) -> Result<Self, String> {
        let glob = WildMatch::new_case_insensitive;
        if let Some(expression) = text.strip_prefix("re:") {
            return RegexBuilder::new(expression).case_insensitive(true).build().map(Self::Regex).map_err(
                |error| {
                    let cause = error.to_string().lines().last().unwrap_or_default().replace("error: ", "");
                    format!("`{text}` is not a regular expression: {cause}")
                },
            );
        }
        Ok(match (text.strip_prefix("tag:"), text.split_once(' ')) {
            (Some(tag), _) => Self::Tag(glob(tag.trim())),
            _ if text.starts_with('/') => Self::Route(glob("*"), glob(text)),
            (_, Some((method, path))) if path.trim_start().starts_with(['/', '*']) => {
                Self::Route(glob(method), glob(path.trim_start()))
            }
            _ => Self::Name(glob(text)),
        })
    }

    /// Whether it names this operation.
    pub fn matches(&self, subject: &Subject<'_>) -> bool {
        let route = || format!("{} {}", subject.method, subject.path);
        match self {
            // A path without its leading slash makes a key that does not look like a route.
            Self::Name(glob) => {
                subject.names.iter().any(|name| glob.matches(name))
                    || !subject.path.starts_with('/') && glob.pattern() == route()
            }
            Self::Tag(glob) => subject.tags.iter().any(|tag| glob.matches(tag)),
            Self::Route(method, path) => method.matches(subject.method) && path.matches(subject.path),
            Self::Regex(regex) => {
                subject.names.iter().any(|name| regex.is_match(name)) || regex.is_match(&route())
            }
        }
    }

    /// Whether it names this path, whatever the method.
    pub fn covers(&self, wanted: &str) -> bool {
        match self {
            Self::Route(_, path) => path.matches(wanted),
            Self::Regex(regex) => regex.is_match(wanted),
            Self::Name(_) | Self::Tag(_) => false,
        }
    }
}
