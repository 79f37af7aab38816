//! Which operation a path belongs to, so that no path value or redirect reaches one that the call may not.

use std::sync::OnceLock;

use oas_mcp_table::{Risk, Segment, Skipped, Table};
use percent_encoding::percent_decode_str;

/// Whether a filled path belongs to its own tool.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Verdict {
    Own,
    /// It is another tool's, which is no riskier.
    Other,
    /// It is this operation's, which is left out or is riskier.
    Barred(String),
}

#[derive(Debug, Clone)]
struct Route {
    method: &'static str,
    path: &'static str,
    /// `None` if it is not a tool.
    risk: Option<Risk>,
    /// Each segment's fixed text, cut at its placeholders.
    segments: Vec<Vec<String>>,
}

pub(crate) struct Routes {
    table: &'static Table,
    /// By the tool's index, the routes that some value could turn its path into.
    rivals: Box<[OnceLock<Box<Rivals>>]>,
}

struct Rivals {
    routes: Vec<Route>,
    /// The segment whose value may hold slashes.
    stretch: Option<usize>,
}

impl Routes {
    pub fn new(table: &'static Table) -> Self {
        Self { table, rivals: table.tools.iter().map(|_| OnceLock::new()).collect() }
    }

    fn with_method(&self, method: &str) -> impl Iterator<Item = Route> {
        let tools = self.table.tools.iter().map(|tool| (tool.method, tool.path, Some(tool.risk)));
        let skipped = self.table.skipped.iter().map(|Skipped(method, path, _)| (*method, *path, None));
        // Servers answer HEAD with their GET handlers.
        let alike = move |other: &str| other == method || method == "HEAD" && other == "GET";
        tools
            .chain(skipped)
            .filter(move |(other, ..)| alike(other))
            .map(|(method, path, risk)| Route::new(method, path, risk))
    }

    pub fn verdict(&self, index: usize, path: &str) -> Verdict {
        let tool = &self.table.tools[index];
        if tool.segments.iter().all(|segment| matches!(segment, Segment::Text(_))) {
            return Verdict::Own;
        }
        let Rivals { routes, stretch } = &**self.rivals[index].get_or_init(|| {
            let own = Route::new(tool.method, tool.path, Some(tool.risk));
            let stretches = |segment: &str| {
                tool.params.iter().any(|param| param.multi_segment && segment.contains(param.name))
            };
            let stretch =
                written_segments(tool.path).position(|segment| segment.contains('{') && stretches(segment));
            let routes = self.with_method(tool.method).filter(|other| other.rivals(&own, stretch)).collect();
            Box::new(Rivals { routes, stretch })
        });
        if routes.is_empty() {
            return Verdict::Own;
        }
        let segments = segments(path);
        let mut matching = routes.iter().filter(|route| route.matches(&segments, *stretch)).peekable();
        let verdict = if matching.peek().is_some() { Verdict::Other } else { Verdict::Own };
        matching
            .find(|route| route.is_barred(tool.risk))
            .map_or(verdict, |route| Verdict::Barred(route.key()))
    }

    /// The operation that this path is, if a call of this risk may not reach it.
    pub fn barred(&self, method: &str, path: &str, risk: Risk) -> Option<String> {
        // Both readings count, since a server may decode `%2F` before it routes.
        [segments(path), segments(&path.replace("%2F", "/").replace("%2f", "/"))].iter().find_map(
            |segments| {
                let matching = self.with_method(method).filter(|route| route.matches(segments, None));
                let best = matching.max_by_key(|route| (route.fixed_length(), route.is_barred(risk)))?;
                best.is_barred(risk).then(|| best.key())
            },
        )
    }
}

impl Route {
    fn new(method: &'static str, path: &'static str, risk: Option<Risk>) -> Self {
        let pieces = |segment: &str| {
            segment.split('{').map(|piece| normal(piece.rsplit('}').next().unwrap_or(piece))).collect()
        };
        Self { method, path, risk, segments: written_segments(path).map(pieces).collect() }
    }

    fn key(&self) -> String {
        format!("{} {}", self.method, self.path)
    }

    fn is_barred(&self, caller: Risk) -> bool {
        self.risk.is_none_or(|risk| risk > caller)
    }

    fn fixed_length(&self) -> usize {
        self.segments.iter().flatten().map(String::len).sum()
    }

    /// Whether this has fixed text where `own` has a value, and so would win in the server's router.
    fn rivals(&self, own: &Self, stretch: Option<usize>) -> bool {
        let length = |pieces: &Vec<String>| pieces.iter().map(String::len).sum::<usize>();
        let may_meet =
            |(theirs, ours): (&Vec<String>, &Vec<String>)| ours.len() > 1 || fits(theirs, &ours[0]);
        let pairs = || self.segments.iter().zip(&own.segments);
        match stretch {
            Some(at) => pairs().take(at).all(may_meet) && self.fixed_length() > own.fixed_length(),
            None => {
                let first_difference = pairs().find(|(theirs, ours)| theirs != ours);
                self.segments.len() == own.segments.len()
                    && pairs().all(may_meet)
                    && first_difference
                        .is_some_and(|(theirs, ours)| ours.len() > 1 && length(theirs) > length(ours))
            }
        }
    }

    fn matches(&self, segments: &[String], stretch: Option<usize>) -> bool {
        let Some(extra) = segments.len().checked_sub(self.segments.len()) else { return false };
        let stretch = stretch.filter(|at| self.segments.get(*at).is_some_and(|pieces| pieces.len() > 1));
        let shift = |at: usize| if stretch.is_some_and(|stretch| at > stretch) { extra } else { 0 };
        (extra == 0 || stretch.is_some())
            && self.segments.iter().enumerate().all(|(at, pieces)| fits(pieces, &segments[at + shift(at)]))
    }
}

/// Whether a segment is these pieces with any text between them.
fn fits(pieces: &[String], segment: &str) -> bool {
    match pieces {
        [only] => only == segment,
        [first, middle @ .., last] => (segment
            .strip_prefix(first.as_str())
            .and_then(|rest| rest.strip_suffix(last.as_str())))
        .and_then(|rest| middle.iter().try_fold(rest, |rest, piece| Some(rest.split_once(piece.as_str())?.1)))
        .is_some(),
        [] => false,
    }
}

fn written_segments(path: &str) -> impl Iterator<Item = &str> {
    path.split(['?', '#']).next().unwrap_or(path).split('/').filter(|segment| !segment.is_empty())
}

fn segments(path: &str) -> Vec<String> {
    written_segments(path).map(normal).collect()
}

/// As lenient routers compare: decoded, and without regard to case.
fn normal(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().to_lowercase()
}
