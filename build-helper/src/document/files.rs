//! Reads files within the limits, and keeps their text for diagnostics.

use std::cell::{Cell, OnceCell, RefCell};
use std::fs::File;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};
use std::rc::Rc;
use std::string::FromUtf8Error;

use super::node::Node;
use super::parse::{Usage, parse};
use crate::base::limits::{MAX_DOCUMENT_BYTES, MAX_FILES};
use crate::base::text::nearest;
use crate::base::{Code, FileId, Finding, Place, SourceFile, SourceMap};

#[derive(Default)]
pub(crate) struct Files {
    /// The folder that relative paths start from.
    folder: PathBuf,
    sources: SourceMap,
    bytes: Cell<usize>,
    usage: Cell<Usage>,
    read: RefCell<Vec<PathBuf>>,
    fingerprint: Option<fn(&[u8]) -> u128>,
    /// These are in the order of `read`.
    fingerprints: RefCell<Vec<u128>>,
    has_missed_file: Cell<bool>,
    /// The folder that references may reach, as it was named.
    pub root_folder: OnceCell<PathBuf>,
}

impl Files {
    pub fn new(folder: &Path, fingerprint: Option<fn(&[u8]) -> u128>) -> Self {
        Self { folder: folder.to_owned(), fingerprint, ..Self::default() }
    }

    pub fn get(&self, file: FileId) -> &SourceFile {
        self.sources.get(file)
    }

    pub fn sources(&self) -> &SourceMap {
        &self.sources
    }

    pub fn on_disk(&self, path: &Path) -> PathBuf {
        self.folder.join(path)
    }

    pub fn paths_read(&self) -> Vec<PathBuf> {
        self.read.borrow().clone()
    }

    /// Returns the fingerprint of each file that was read, unless the result also depends on one that could not be.
    pub fn fingerprints(&self) -> Option<Vec<u128>> {
        (self.fingerprint.is_some() && !self.has_missed_file.get())
            .then(|| self.fingerprints.borrow().clone())
    }

    /// Records that a reference has named a file that cannot be used.
    pub(super) fn note_missed_file(&self) {
        self.has_missed_file.set(true);
    }

    pub fn may_repeat_keys(&self) -> bool {
        self.usage.get().may_repeat_keys
    }

    #[cfg(feature = "overlays")]
    pub fn nodes(&self) -> usize {
        self.usage.get().nodes
    }

    /// Reads one byte past the limit at most, so that an endless file ends too.
    pub fn read(&self, path: &Path) -> Result<Vec<u8>, Finding> {
        let room = (MAX_DOCUMENT_BYTES - self.bytes.get()) as u64 + 1;
        let mut bytes = Vec::new();
        File::open(self.on_disk(path))
            .and_then(|file| {
                bytes.reserve(usize::try_from(file.metadata()?.len().min(room)).unwrap_or(0));
                file.take(room).read_to_end(&mut bytes)
            })
            .map_err(|error| self.unreadable(path, error))?;
        self.read.borrow_mut().push(path.to_owned());
        self.fingerprints.borrow_mut().extend(self.fingerprint.map(|hash| hash(&bytes)));
        Ok(bytes)
    }

    /// Explains why a file cannot be read. A missing one gets a suggestion from its folder.
    pub fn unreadable(&self, path: &Path, error: io::Error) -> Finding {
        let on_disk = self.on_disk(path);
        if error.kind() != io::ErrorKind::NotFound {
            let cause = if on_disk.is_dir() { "it is a folder".to_owned() } else { error.to_string() };
            return Finding::new(Code::Unreadable, format!("cannot read `{}`: {cause}", display_path(path)))
                .caused_by(error);
        }
        let folder =
            on_disk.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let siblings: Vec<String> = folder
            .read_dir()
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.file_name().to_string_lossy().into_owned())
            .collect();
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        Finding::new(Code::Unreadable, format!("cannot read `{}`: there is no such file", display_path(path)))
            .notes([format!(
                "it was looked for in `{}`",
                std::path::absolute(folder).as_deref().unwrap_or(folder).display()
            )])
            .suggest(nearest(&name, siblings.iter().map(String::as_str)))
            .caused_by(error)
    }

    /// Decodes a file's bytes and keeps the text.
    pub fn add(&self, name: String, bytes: Vec<u8>, base: Option<PathBuf>) -> Result<FileId, Finding> {
        if bytes.len() > MAX_DOCUMENT_BYTES - self.bytes.get() {
            let limit = MAX_DOCUMENT_BYTES >> 20;
            return Err(Finding::new(
                Code::Limit,
                format!("with `{name}`, the document is over {limit} MiB"),
            ));
        }
        let Some(file) = FileId::try_from(self.sources.len()).ok().filter(|_| self.sources.len() < MAX_FILES)
        else {
            return Err(Finding::new(Code::Limit, format!("the document has over {MAX_FILES} files")));
        };
        self.bytes.set(self.bytes.get() + bytes.len());

        // Most files need no decoding, and so no copy.
        let (text, first_bad_byte) = match String::from_utf8(bytes) {
            Ok(text) if !text.starts_with('\u{FEFF}') => (text, None),
            other => {
                let bytes = other.map_or_else(FromUtf8Error::into_bytes, String::into_bytes);
                let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
                let first_bad_byte = malformed.then(|| text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0));
                (text.into_owned(), first_bad_byte)
            }
        };
        self.sources.push(SourceFile { name, text: Rc::new(text), base });
        match first_bad_byte {
            None => Ok(file),
            Some(offset) => Err(Finding::new(Code::Syntax, "this file is not UTF-8 text")
                .at(Place { file, offset: u32::try_from(offset).unwrap_or(0) })
                .help("save it as UTF-8")),
        }
    }

    pub fn parse(&self, file: FileId) -> Result<Node, Finding> {
        let SourceFile { name, text, .. } = self.get(file);
        let mut usage = self.usage.get();
        let node = parse(name, text, file, &mut usage)?;
        self.usage.set(usage);
        Ok(node)
    }
}

/// Writes a path with forward slashes on every system, so that messages and expansions are the same everywhere.
pub(crate) fn display_path(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

/// Resolves `.` and `..` as a URL does, without looking at the disk.
pub fn normalize_path(path: &Path) -> PathBuf {
    let mut normalized = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if normalized.file_name().is_some() => {
                normalized.pop();
            }
            other => normalized.push(other),
        }
    }
    normalized
}
