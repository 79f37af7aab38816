//! Which operation a path belongs to, so that no path value or redirect reaches one that the call may not.

use std::sync::OnceLock;

use oas_mcp_table::{Pattern, Segment, Skipped, Subject, Table};
use percent_encoding::percent_decode_str;

/// Whether a filled path belongs to its own tool.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Verdict {
    Own,
    /// It is a tool's that the call may reach.
    Other,
    /// It is this operation's, which it may not.
    Barred(String),
}

#[derive(Debug, Clone)]
struct Route {
    method: &'static str,
    path: &'static str,
    /// Its tool's index, if it is one.
    tool: Option<usize>,
    /// Each segment's fixed text, cut at its placeholders.
    segments: Vec<Vec<String>>,
}

pub(crate) struct Routes {
    table: &'static Table,
    /// By the tool's index, the routes that some value could turn its path into.
    rivals: Box<[OnceLock<Box<Rivals>>]>,
    excluded: Vec<Pattern>,
    /// Every operation, parsed when the first odd path needs them.
    all: OnceLock<Vec<Route>>,
}

struct Rivals {
    routes: Vec<Route>,
    /// The segment whose value may hold slashes.
    stretch: Option<usize>,
}

impl Routes {
    pub fn new(table: &'static Table) -> Self {
        let excluded = table.excluded.iter().filter_map(|pattern| Pattern::parse(pattern).ok()).collect();
        Self {
            table,
            excluded,
            all: OnceLock::new(),
            rivals: table.tools.iter().map(|_| OnceLock::new()).collect(),
        }
    }

    fn with_method(&self, method: &str) -> impl Iterator<Item = &Route> {
        let all = self.all.get_or_init(|| {
            self.operations().map(|(method, path, tool)| Route::new(method, path, tool)).collect()
        });
        all.iter().filter(move |route| answers(route.method, method))
    }

    fn operations(&self) -> impl Iterator<Item = (&'static str, &'static str, Option<usize>)> {
        let tools =
            self.table.tools.iter().enumerate().map(|(index, tool)| (tool.method, tool.path, Some(index)));
        tools.chain(self.table.skipped.iter().map(|Skipped(method, path, _)| (*method, *path, None)))
    }

    /// `admits` says whether the call may reach the tool with an index.
    pub fn verdict(&self, index: usize, path: &str, admits: &dyn Fn(usize) -> bool) -> Verdict {
        let tool = &self.table.tools[index];
        if tool.segments.iter().all(|segment| matches!(segment, Segment::Text(_))) {
            return Verdict::Own;
        }
        let Rivals { routes, stretch } = &**self.rivals[index].get_or_init(|| {
            let own = Route::new(tool.method, tool.path, Some(index));
            let stretches = |segment: &str| {
                tool.params.iter().any(|param| param.multi_segment && segment.contains(param.name))
            };
            let stretch =
                written_segments(tool.path).position(|segment| segment.contains('{') && stretches(segment));
            let others = self.operations().filter(|(method, ..)| answers(method, tool.method));
            let routes = others
                .map(|(method, path, tool)| Route::new(method, path, tool))
                .filter(|other| other.rivals(&own, stretch))
                .collect();
            Box::new(Rivals { routes, stretch })
        });
        let is_odd = path.contains("%2F")
            || !routes.is_empty() && (path.contains("%3B") || without_format(path) != path);
        if let Some(barred @ Verdict::Barred(_)) = is_odd.then(|| self.find(tool.method, path, false, admits))
        {
            return barred;
        }
        if routes.is_empty() {
            return Verdict::Own;
        }
        let segments = segments(path);
        let mut matching = routes.iter().filter(|route| route.matches(&segments, *stretch)).peekable();
        let verdict = if matching.peek().is_some() { Verdict::Other } else { Verdict::Own };
        matching.find(|route| route.is_barred(admits)).map_or(verdict, |route| Verdict::Barred(route.key()))
    }

    /// The operation that any path is. [`Verdict::Own`] means that the document has none. With `is_wary`, a
    /// value that ends a barred route is taken to hold slashes, since the table does not say whether it may.
    pub fn find(&self, method: &str, path: &str, is_wary: bool, admits: &dyn Fn(usize) -> bool) -> Verdict {
        let mut verdict = Verdict::Own;
        for (number, segments) in readings(path).iter().enumerate() {
            let best = |stretches: bool| {
                let stretch = |route: &Route| route.segments.len().checked_sub(1).filter(|_| stretches);
                let matching =
                    self.with_method(method).filter(|route| route.matches(segments, stretch(route)));
                matching.max_by_key(|route| (route.fixed_length(), route.is_barred(admits)))
            };
            let exact = best(false);
            let is_documented = exact.is_some();
            match exact.or_else(|| is_wary.then(|| best(true))?) {
                Some(route) if route.is_barred(admits) => return Verdict::Barred(route.key()),
                _ if is_documented && number == 0 => verdict = Verdict::Other,
                _ => {}
            }
        }
        verdict
    }

    pub fn is_excluded(&self, method: &str, path: &str) -> bool {
        if self.excluded.is_empty() {
            return false;
        }
        let methods = [method, if method == "HEAD" { "GET" } else { method }];
        let paths = readings(path)
            .into_iter()
            .flat_map(|segments| ["", "/"].map(|end| format!("/{}{end}", segments.join("/"))));
        paths.into_iter().any(|path| {
            let subjects =
                methods.map(|method| Subject { names: Vec::new(), method, path: &path, tags: Vec::new() });
            self.excluded.iter().any(|pattern| subjects.iter().any(|subject| pattern.matches(subject)))
        })
    }
}

/// Servers answer HEAD with their GET handlers.
fn answers(handler: &str, method: &str) -> bool {
    handler == method || method == "HEAD" && handler == "GET"
}

/// A path as it is written, and as servers read it that decode `%2F`, drop what follows a `;`, or take `.json`
/// for a format before they route.
fn readings(path: &str) -> [Vec<String>; 3] {
    let decoded = path.replace("%2F", "/").replace("%2f", "/");
    let bare = segments(without_format(&decoded))
        .into_iter()
        .map(|segment| segment.split(';').next().unwrap_or_default().to_owned());
    [segments(path), segments(&decoded), bare.collect()]
}

fn without_format(path: &str) -> &str {
    [".json", ".xml"].iter().find_map(|format| path.strip_suffix(format)).unwrap_or(path)
}

impl Route {
    fn new(method: &'static str, path: &'static str, tool: Option<usize>) -> Self {
        let pieces = |segment: &str| {
            let segment = if segment.starts_with(':') { "{}" } else { segment };
            segment.split('{').map(|piece| normal(piece.rsplit('}').next().unwrap_or(piece))).collect()
        };
        Self { method, path, tool, segments: written_segments(path).map(pieces).collect() }
    }

    fn key(&self) -> String {
        format!("{} {}", self.method, self.path)
    }

    fn is_barred(&self, admits: &dyn Fn(usize) -> bool) -> bool {
        !self.tool.is_some_and(admits)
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
        if let Some(at) = stretch {
            pairs().take(at).all(may_meet) && self.fixed_length() > own.fixed_length()
        } else {
            let first_difference = pairs().find(|(theirs, ours)| theirs != ours);
            self.segments.len() == own.segments.len()
                && pairs().all(may_meet)
                && first_difference
                    .is_some_and(|(theirs, ours)| ours.len() > 1 && length(theirs) > length(ours))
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
