//! A document of one or more files, and what its `$ref`s point at.

use std::borrow::Cow;
use std::cell::{Cell, OnceCell};
use std::path::{Path, PathBuf};

use elsa::FrozenMap;
use percent_encoding::percent_decode_str;
use url::Url;

use super::files::{Files, display_path, normalize_path};
use super::node::Node;
use super::recognise::Dialect;
use super::scope::Scopes;
use crate::base::limits::MAX_REFERENCE_CHAIN;
use crate::base::text::nearest;
use crate::base::{Code, Finding};

/// A search for the nearest name reads a whole map, and only the first few errors are shown.
const MAX_SUGGESTIONS: usize = 100;

/// One parsed file.
struct Tree {
    root: Node,
    scopes: OnceCell<Scopes>,
}

impl Tree {
    fn new(root: Node) -> Self {
        Self { root, scopes: OnceCell::new() }
    }

    fn scopes(&self) -> &Scopes {
        self.scopes.get_or_init(|| Scopes::of(&self.root))
    }
}

/// The folder that references may reach.
struct RootFolder {
    /// Its path as messages show it.
    written: PathBuf,
    /// Its path with every link resolved.
    real: PathBuf,
}

impl RootFolder {
    fn open(files: &Files, folder: &Path) -> Result<Self, Finding> {
        let on_disk = files.on_disk(folder).join(".");
        _ = files.root_folder.set(on_disk.clone());
        match on_disk.canonicalize() {
            Ok(real) => Ok(Self { written: normalize_path(folder), real }),
            Err(error) => {
                let message = format!("cannot open the root `{}`: {error}", display_path(folder));
                Err(Finding::new(Code::Unreadable, message)
                    .for_option("root", &folder.to_string_lossy())
                    .caused_by(error))
            }
        }
    }
}

pub(crate) struct Document<'f> {
    pub files: &'f Files,
    pub dialect: Dialect,
    /// The URL that it was fetched from.
    pub url: Option<Url>,
    main: Tree,
    /// The path of the main file. Without one, no other file can be reached.
    base: Option<PathBuf>,
    root_folder: Option<RootFolder>,
    /// The other files, by their normalized paths. Each is read when it is first needed.
    others: FrozenMap<PathBuf, Box<Result<Tree, Finding>>>,
    suggestions_made: Cell<usize>,
}

impl<'f> Document<'f> {
    pub(super) fn new(
        files: &'f Files,
        root: Node,
        dialect: Dialect,
        base: Option<&Path>,
        url: Option<Url>,
        root_folder: Option<&Path>,
    ) -> Result<Self, Finding> {
        let folder = base.map(|base| root_folder.or(base.parent()).unwrap_or(base));
        Ok(Self {
            files,
            dialect,
            url,
            main: Tree::new(root),
            base: base.map(normalize_path),
            root_folder: folder.map(|folder| RootFolder::open(files, folder)).transpose()?,
            others: FrozenMap::new(),
            suggestions_made: Cell::new(0),
        })
    }

    pub fn root(&self) -> &Node {
        &self.main.root
    }

    /// Returns the node and each one that its `$ref` leads to. Earlier ones override later ones.
    pub fn chain<'d>(&'d self, start: &'d Node) -> Result<Vec<&'d Node>, Finding> {
        let mut chain = vec![start];
        while let Some(reference) = chain[chain.len() - 1].get("$ref") {
            let earlier = chain[..chain.len() - 1].iter().rev().filter_map(|node| node.get("$ref"));
            let with_trail = |finding: Finding| finding.via(earlier.clone().map(|reference| reference.place));
            let target = self.target(reference).map_err(with_trail)?;
            if chain.iter().any(|seen| seen.id() == target.id()) {
                let finding = Finding::new(Code::ReferenceLoop, "this reference leads only back to itself");
                return Err(with_trail(finding.at(reference.place)));
            }
            if chain.len() > MAX_REFERENCE_CHAIN {
                let message = format!("more than {MAX_REFERENCE_CHAIN} references follow one another");
                return Err(with_trail(Finding::new(Code::Limit, message).at(reference.place)));
            }
            chain.push(target);
        }
        Ok(chain)
    }

    /// Returns what a node is once its references are followed.
    pub fn follow<'d>(&'d self, node: &'d Node) -> Result<&'d Node, Finding> {
        if node.get("$ref").is_none() {
            return Ok(node);
        }
        Ok(self.chain(node)?.pop().unwrap_or(node))
    }

    /// Returns what the value of a `$ref` points at, and reads its file if that has not been read yet.
    pub fn target(&self, reference: &Node) -> Result<&Node, Finding> {
        let Some(text) = reference.as_str() else {
            let message = format!("`$ref` must be a string, not {}", reference.kind());
            return Err(Finding::new(Code::DanglingReference, message).at(reference.place));
        };
        let (address, fragment) = text.split_once('#').unwrap_or((text, ""));
        let fragment = percent_decode_str(fragment).decode_utf8_lossy();
        let (tree, resource) = self.resolve_address(address, reference)?;

        // Nearly every reference is a pointer from a file's root, which needs no index of the file's scopes.
        let starts_at_root = resource == Some(Scopes::FILE) || resource.is_none() && !fragment.is_empty();
        if starts_at_root && let Some(target) = resolve_pointer(&tree.root, &fragment) {
            return Ok(target);
        }
        let scopes = tree.scopes();
        let resource = resource.unwrap_or_else(|| scopes.resource_around(reference));
        let by_pointer =
            scopes.outwards(&tree.root, resource).find_map(|root| resolve_pointer(root, &fragment));
        by_pointer.or_else(|| scopes.anchor(&tree.root, resource, &fragment)).ok_or_else(|| {
            let suggestion = self.suggest(tree, &fragment).map(|fragment| format!("{address}#{fragment}"));
            Finding::new(Code::DanglingReference, format!("cannot find `{text}`"))
                .at(reference.place)
                .label("refers to nothing")
                .suggest(suggestion.as_deref())
        })
    }

    /// Returns the schemas that may take the place of a dynamic reference's `target`, in its own file and in the main
    /// one. Which of them does depends on the way by which the reference is reached.
    pub fn dynamic_targets(&self, reference: &Node, target: &Node) -> Vec<&Node> {
        let address = reference.as_str().and_then(|text| text.split('#').next()).unwrap_or_default();
        let own = self.resolve_address(address, reference).ok().map(|(tree, _)| tree);
        let trees =
            own.filter(|own| !std::ptr::eq(*own, &raw const self.main)).into_iter().chain([&self.main]);
        trees.flat_map(|tree| tree.scopes().with_dynamic_anchor_of(&tree.root, target)).collect()
    }

    /// Resolves the part of a reference before its `#` to a file, and to a resource in that file. An empty address
    /// names no resource, and means the one around the reference.
    fn resolve_address(&self, address: &str, reference: &Node) -> Result<(&Tree, Option<usize>), Finding> {
        let base = self.files.get(reference.place.file).base.as_ref().or(self.base.as_ref());
        let own = base.and_then(|base| self.others.get(base)?.as_ref().ok()).unwrap_or(&self.main);
        if address.is_empty() {
            return Ok((own, None));
        }
        let not_a_file = match self.file(base, address) {
            Ok(tree) => return Ok((tree, Some(Scopes::FILE))),
            Err(finding) => finding,
        };
        // It may be the `$id` of a schema in the same file.
        match own.scopes().resource_named(own.scopes().resource_around(reference), address) {
            Some(resource) => Ok((own, Some(resource))),
            None => Err(not_a_file.or_at(reference.place)),
        }
    }

    /// Returns a fragment that exists and that the given one is probably a misspelling of.
    fn suggest(&self, tree: &Tree, fragment: &str) -> Option<String> {
        if self.suggestions_made.replace(self.suggestions_made.get() + 1) >= MAX_SUGGESTIONS {
            return None;
        }
        let mut node = &tree.root;
        let mut corrected = String::new();
        for step in fragment.trim_start_matches('/').split('/').map(unescape) {
            let keys = node.entries().map(|(key, _)| key);
            let existing = if node.step(&step).is_some() { Some(&*step) } else { nearest(&step, keys) };
            let Some(step) = existing else { return suggest_elsewhere(tree, fragment) };
            node = node.step(step)?;
            corrected = format!("{corrected}/{}", step.replace('~', "~0").replace('/', "~1"));
        }
        Some(corrected)
    }

    /// Returns the file at `address`, which is relative to the file `base`.
    fn file(&self, base: Option<&PathBuf>, address: &str) -> Result<&Tree, Finding> {
        let outside = |why: String| {
            Finding::new(Code::OutsideReference, format!("`{address}` {why}")).help(
                "copy the file into the document's folder and refer to the copy, by an overlay if need be",
            )
        };
        let relative = percent_decode_str(address).decode_utf8_lossy().replace('\\', "/");
        if relative.starts_with("//") || Url::parse(address).is_ok() {
            return Err(outside("is a URL, and references are never fetched".to_owned()));
        }
        let (Some(base), Some(root_folder)) = (base, &self.root_folder) else {
            return Err(outside("is another file, and this document was not read from a folder".to_owned()));
        };
        if relative.contains(char::is_control) {
            return Err(Finding::new(Code::Unreadable, "the name of this file holds a control character"));
        }
        let path = normalize_path(&base.parent().unwrap_or(Path::new("")).join(relative));
        if Some(&path) == self.base.as_ref() {
            return Ok(&self.main);
        }
        let loaded = self.others.get(&path).unwrap_or_else(|| {
            let tree = match self.is_within(root_folder, &path) {
                Ok(true) => self.read(&path),
                Ok(false) => Err(outside(format!(
                    "is outside the root folder `{}`",
                    display_path(&root_folder.written.join(""))
                ))
                .help("or set `root` (`--root FOLDER`) to a folder that holds both files")),
                Err(finding) => Err(finding),
            };
            if tree.is_err() {
                self.files.note_missed_file();
            }
            self.others.insert(path, Box::new(tree))
        });
        loaded.as_ref().map_err(Finding::clone)
    }

    /// Compares real paths, so that no link leads out. For a missing file it checks the nearest folder that exists,
    /// so that messages tell nothing about what lies outside.
    fn is_within(&self, root_folder: &RootFolder, path: &Path) -> Result<bool, Finding> {
        let on_disk = self.files.on_disk(&Path::new(".").join(path));
        let real = on_disk.ancestors().find_map(|ancestor| ancestor.canonicalize().ok());
        if !real.is_some_and(|real| real.starts_with(&root_folder.real)) {
            return Ok(false);
        }
        match on_disk.metadata() {
            Ok(metadata) if metadata.is_file() => Ok(true),
            Ok(_) => {
                Err(Finding::new(Code::Unreadable, format!("`{}` is not a regular file", display_path(path))))
            }
            Err(error) => Err(self.files.unreadable(path, error)),
        }
    }

    fn read(&self, path: &Path) -> Result<Tree, Finding> {
        let file = self.files.add(display_path(path), self.files.read(path)?, Some(path.to_owned()))?;
        // Normalized paths are the keys of `others`, so a file's base finds its own tree.
        self.files.parse(file).map(Tree::new)
    }
}

/// Looks for a schema of that name in another version's place for schemas, which conversions mix up, and then
/// for an anchor of nearly that name.
fn suggest_elsewhere(tree: &Tree, fragment: &str) -> Option<String> {
    let name = fragment.rsplit('/').next()?;
    let pointers = ["/components/schemas/", "/definitions/"].map(|parent| format!("{parent}{name}"));
    let moved = pointers.into_iter().find(|pointer| resolve_pointer(&tree.root, pointer).is_some());
    moved.or_else(|| nearest(fragment, tree.scopes().anchor_names()).map(str::to_owned))
}

fn resolve_pointer<'n>(root: &'n Node, pointer: &str) -> Option<&'n Node> {
    if pointer.is_empty() {
        return Some(root);
    }
    pointer.strip_prefix('/')?.split('/').try_fold(root, |node, step| node.step(&unescape(step)))
}

fn unescape(step: &str) -> Cow<'_, str> {
    if step.contains('~') { step.replace("~1", "/").replace("~0", "~").into() } else { step.into() }
}
