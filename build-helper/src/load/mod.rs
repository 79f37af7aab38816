//! The first stage: text to nodes, overlays applied.

mod files;
mod node;
mod overlay;
mod parse;
mod recognise;
mod reference;
mod scope;

use std::path::{Path, PathBuf};

pub(crate) use files::{Files, display};
pub(crate) use node::{Data, Map, Node, NodeId, Place};
pub(crate) use recognise::Dialect;
pub(crate) use reference::Document;
use url::Url;

use crate::diagnostic::Finding;
use crate::options::Options;

/// Where a document comes from.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Source {
    /// A file of JSON or YAML, or a policy file.
    File(PathBuf),
    /// JSON or YAML in memory, with a name for messages. It may refer to files only if `root` is set.
    Memory(String, Vec<u8>),
    /// What the caller fetched from this URL. Relative servers are resolved against it.
    Fetched(Url, Vec<u8>),
}

impl Source {
    pub(crate) fn as_policy(&self) -> Option<&Path> {
        let Self::File(path) = self else { return None };
        path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml")).then_some(path)
    }
}

pub(crate) fn load<'f>(
    files: &'f Files,
    source: &Source,
    options: &Options,
) -> Result<Document<'f>, Vec<Finding>> {
    let (mut root, base) = read_root(files, source, options).map_err(|finding| vec![finding])?;
    recognise::dialect(&root).map_err(|finding| vec![finding])?;
    apply_overlays(files, &mut root, &options.overlay)?;
    let dialect = recognise::dialect(&root).map_err(|finding| vec![finding])?;
    let url = if let Source::Fetched(url, _) = source { Some(url.clone()) } else { None };
    Document::new(files, root, dialect, base.as_deref(), url, options).map_err(|finding| vec![finding])
}

fn read_root(files: &Files, source: &Source, options: &Options) -> Result<(Node, Option<PathBuf>), Finding> {
    let base = match source {
        Source::File(path) => Some(path.clone()),
        Source::Memory(..) => options.root.as_ref().map(|root| root.join("-")),
        Source::Fetched(..) => None,
    };
    let file = match source {
        Source::File(path) => files.add(display(path), &files.read(path)?, base.clone()),
        Source::Memory(name, bytes) => files.add(name.clone(), bytes, base.clone()),
        // The query and the user's name are left out, since either may be a secret.
        Source::Fetched(url, bytes) => {
            files.add(url.origin().ascii_serialization() + url.path(), bytes, None)
        }
    }?;
    match recognise::impostor(&files.get(file).text, file) {
        Some(finding) => Err(finding),
        None => Ok((files.parse(file)?, base)),
    }
}

fn apply_overlays(files: &Files, root: &mut Node, paths: &[PathBuf]) -> Result<(), Vec<Finding>> {
    if paths.is_empty() {
        return Ok(());
    }
    let mut document = overlay::Overlaid::new(root, files.nodes());
    let mut findings = Vec::new();
    for path in paths {
        let read = files.read(path).map_err(|finding| finding.about("overlay", &path.to_string_lossy()));
        match read.and_then(|bytes| files.parse(files.add(display(path), &bytes, None)?)) {
            Ok(overlay) => findings.extend(document.apply(&overlay)),
            Err(finding) => findings.push(finding),
        }
    }
    if findings.is_empty() { Ok(()) } else { Err(findings) }
}
