//! Keeps, or replaces, the parts of compact JSON that dot paths name. A path goes through arrays, and `*` is
//! any key. A key may itself hold dots, as `@odata.nextLink` does.

use super::json::{items, members};

/// Each level reads its part again, so this also bounds the time.
const MAX_DEPTH: usize = 32;

/// What is left of a path, with the path's number.
type Rest<'p> = (usize, &'p str);

/// Takes a value that a path names, and writes what stands for it.
type Visitor<'v> = dyn FnMut(&str, &mut String) + 'v;

pub(super) struct Picker<'p> {
    paths: Vec<Rest<'p>>,
    found: Vec<bool>,
}

impl<'p> Picker<'p> {
    pub fn new(paths: impl IntoIterator<Item = &'p str>) -> Self {
        let paths: Vec<Rest<'p>> = paths.into_iter().enumerate().collect();
        Self { found: vec![false; paths.len()], paths }
    }

    pub fn keep(&mut self, json: &str) -> String {
        let mut walk = Walk {
            out: String::new(),
            found: &mut self.found,
            keeps_others: false,
            visit: &mut |value, out| out.push_str(value),
        };
        walk.value(json, &self.paths, 0);
        walk.out
    }

    pub fn replace(&mut self, json: &str, visit: &mut Visitor<'_>) -> String {
        let mut walk = Walk { out: String::new(), found: &mut self.found, keeps_others: true, visit };
        walk.value(json, &self.paths, 0);
        walk.out
    }

    /// The paths that named nothing so far. One that met only an empty list or null is not among them.
    pub fn missed(&self) -> Vec<&'p str> {
        self.paths.iter().filter(|(number, _)| !self.found[*number]).map(|(_, path)| *path).collect()
    }
}

struct Walk<'w, 'v> {
    out: String,
    found: &'w mut [bool],
    keeps_others: bool,
    visit: &'w mut Visitor<'v>,
}

impl Walk<'_, '_> {
    fn value(&mut self, json: &str, paths: &[Rest<'_>], depth: usize) {
        let ends_here = paths.iter().any(|(_, rest)| rest.is_empty());
        if ends_here || matches!(json, "[]" | "null") {
            for (number, _) in paths {
                self.found[*number] = true;
            }
        }
        match json.as_bytes()[0] {
            _ if ends_here => (self.visit)(json, &mut self.out),
            b'[' if depth < MAX_DEPTH => {
                self.out.push('[');
                let keeps_others = self.keeps_others;
                for (index, item) in items(json).filter(|item| keeps_others || has_parts(item)).enumerate() {
                    self.out.push_str(if index > 0 { "," } else { "" });
                    self.value(item, paths, depth + 1);
                }
                self.out.push(']');
            }
            b'{' if depth < MAX_DEPTH => self.object(json, paths, depth),
            _ => self.out.push_str(if self.keeps_others { json } else { "null" }),
        }
    }

    fn object(&mut self, json: &str, paths: &[Rest<'_>], depth: usize) {
        self.out.push('{');
        let (start, mut inner) = (self.out.len(), Vec::new());
        for (key, value) in members(json) {
            let unescaped = key.contains('\\').then(|| serde_json::from_str::<String>(key).ok()).flatten();
            let name = unescaped.as_deref().unwrap_or(&key[1..key.len() - 1]);
            inner.clear();
            inner.extend(
                paths
                    .iter()
                    .filter_map(|(number, rest)| Some((*number, after(rest, name).or(after(rest, "*"))?))),
            );
            if !self.keeps_others && inner.iter().all(|(_, rest)| !rest.is_empty() && !has_parts(value)) {
                continue;
            }
            self.out.extend([if self.out.len() > start { "," } else { "" }, key, ":"]);
            if inner.is_empty() { self.out.push_str(value) } else { self.value(value, &inner, depth + 1) }
        }
        self.out.push('}');
    }
}

/// Null counts, since it says that what the path names is absent.
fn has_parts(json: &str) -> bool {
    json.starts_with(['{', '[', 'n'])
}

fn after<'p>(path: &'p str, step: &str) -> Option<&'p str> {
    let rest = path.strip_prefix(step)?;
    if rest.is_empty() { Some(rest) } else { rest.strip_prefix('.') }
}

/// The keys of an object, or of a list's first one.
pub(super) fn keys(json: &str) -> Vec<&str> {
    let first = if json.starts_with('[') { items(json).next().unwrap_or_default() } else { json };
    let members = Some(first).filter(|first| first.starts_with('{')).into_iter().flat_map(members);
    members.map(|(key, _)| key).take(40).collect()
}
