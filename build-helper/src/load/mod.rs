//! The first stage: text to nodes, overlays applied.

mod files;
mod node;
#[cfg(feature = "overlays")]
mod overlay;
mod parse;
mod recognise;
mod reference;
mod scope;
mod text;

use std::path::{Path, PathBuf};

pub(crate) use files::{Files, display};
pub(crate) use node::{Data, Map, Node, NodeId, Place};
#[cfg(feature = "overlays")]
use overlay::apply_overlays;
pub(crate) use recognise::Dialect;
pub(crate) use reference::Document;
pub use reference::tidy;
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

/// An absolute http or https URL.
pub fn web_address(text: &str) -> Option<Url> {
    Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"))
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

#[cfg(not(feature = "overlays"))]
fn apply_overlays(_: &Files, _: &mut Node, paths: &[PathBuf]) -> Result<(), Vec<Finding>> {
    let Some(first) = paths.first() else { return Ok(()) };
    let finding = Finding::new(crate::diagnostic::Code::Overlay, "an overlay needs the feature `overlays`")
        .help("turn it on for oas-mcp-runtime, or for oas-mcp-build in a build script");
    Err(vec![finding.about("overlay", &first.to_string_lossy())])
}
