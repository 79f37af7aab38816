//! The patterns of `include`, `exclude` and `reads`.

use regex::{Regex, RegexBuilder};
use wildmatch::WildMatch;

use crate::diagnostic::{Code, Finding};

/// What a pattern is matched against.
pub(crate) struct Subject<'s> {
    /// The tool's name with and without its prefix, and the operationId.
    pub names: Vec<&'s str>,
    pub method: &'s str,
    pub path: &'s str,
    pub tags: Vec<&'s str>,
}

pub(crate) enum Pattern {
    Name(WildMatch),
    Tag(WildMatch),
    Route { method: WildMatch, path: WildMatch },
    Regex(Regex),
}

impl Pattern {
    pub fn parse(text: &str) -> Result<Self, Finding> {
        let glob = WildMatch::new_case_insensitive;
        if let Some(expression) = text.strip_prefix("re:") {
            return RegexBuilder::new(expression).case_insensitive(true).build().map(Self::Regex).map_err(
                |error| {
                    let cause = error.to_string().lines().last().unwrap_or_default().replace("error: ", "");
                    Finding::new(Code::Option, format!("`{text}` is not a regular expression: {cause}"))
                },
            );
        }
        Ok(match (text.strip_prefix("tag:"), text.split_once(' ')) {
            (Some(tag), _) => Self::Tag(glob(tag.trim())),
            _ if text.starts_with('/') => Self::Route { method: glob("*"), path: glob(text) },
            (_, Some((method, path))) if path.trim_start().starts_with(['/', '*']) => {
                Self::Route { method: glob(method), path: glob(path.trim_start()) }
            }
            _ => Self::Name(glob(text)),
        })
    }

    pub fn matches(&self, subject: &Subject<'_>) -> bool {
        let route = || format!("{} {}", subject.method, subject.path);
        match self {
            // A path without its leading slash makes a key that does not look like a route.
            Self::Name(glob) => {
                subject.names.iter().any(|name| glob.matches(name))
                    || !subject.path.starts_with('/') && glob.pattern() == route()
            }
            Self::Tag(glob) => subject.tags.iter().any(|tag| glob.matches(tag)),
            Self::Route { method, path } => method.matches(subject.method) && path.matches(subject.path),
            Self::Regex(regex) => {
                subject.names.iter().any(|name| regex.is_match(name)) || regex.is_match(&route())
            }
        }
    }

    /// Whether it names this path, whatever the method.
    pub fn covers(&self, wanted: &str) -> bool {
        match self {
            Self::Route { path, .. } => path.matches(wanted),
            Self::Regex(regex) => regex.is_match(wanted),
            Self::Name(_) | Self::Tag(_) => false,
        }
    }
}
