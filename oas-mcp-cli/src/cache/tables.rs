//! Keeps each compiled table, so that the next start with the same inputs need not compile it again.
//!
//! An entry is named after the program, the working folder, the source and the options. It holds a checksum, the paths
//! of the files that the compiler read, a stamp and the table. The stamp is a hash of that name, of the program's
//! build and of the files' contents, and an entry is used only if its stamp is still right.

use std::fs::{self, File, Metadata};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use oas_mcp_build::Error;
use oas_mcp_build::front::{self, Compiled, Options, Source};
use oas_mcp_runtime::Table;
use twox_hash::XxHash3_128 as Hasher;

use super::encoding::Encoded;

/// Beyond this many entries, those that were written first are deleted.
const MAX_ENTRIES: usize = 32;

/// Returns the table for a source, which is compiled unless the cache has it. Nothing else of the document is kept.
pub(crate) fn compile(source: &Source, mut options: Options) -> Result<Table, Error> {
    options.types = Some(false.into());
    let entry = Entry::new(source, &options);
    if let Some(table) = entry.as_ref().and_then(Entry::read) {
        return Ok(table);
    }
    // The compiler hashes the very bytes that it reads, since a file may change while it runs.
    options.fingerprint = Some(Hasher::oneshot);
    let compiled = front::compile(source, &options)?;
    // A cache that cannot be written only makes the next start slower.
    _ = entry.and_then(|entry| entry.write(&compiled));
    Ok(compiled.table())
}

/// The files that the compiler read, its root folder and the stamp.
type Header = (Vec<PathBuf>, Option<PathBuf>, u128);

struct Entry {
    folder: PathBuf,
    name: String,
    /// Tells this build of the program from any other at the same path.
    build: String,
}

impl Entry {
    fn new(source: &Source, options: &Options) -> Option<Self> {
        let (program, working_folder) = (std::env::current_exe().ok()?, std::env::current_dir().ok()?);
        let (path, url, content) = match source {
            Source::File(path) => (Some(path), None, None),
            Source::Fetched(url, bytes) => (None, Some(url.as_str()), Some(Hasher::oneshot(bytes))),
            _ => return None,
        };
        let key = format!("{:?}", (&program, working_folder, path, url, content, options));
        let metadata = program.metadata().ok()?;
        Some(Self {
            folder: super::folder()?.join("tables"),
            name: format!("{:032x}", Hasher::oneshot(key.as_bytes())),
            build: format!("{:?}", (env!("CARGO_PKG_VERSION"), metadata.len(), changed_at(&metadata)?)),
        })
    }

    fn read(&self) -> Option<Table> {
        let mut file = File::open(self.folder.join(&self.name)).ok()?;
        if !is_private(&file.metadata().ok()?) {
            return None;
        }
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).ok()?;
        let (checksum, content) = bytes.split_first_chunk()?;
        if u128::from_le_bytes(*checksum) != Hasher::oneshot(content) {
            return None;
        }
        let ((files, root, stamp), table): (Header, _) = postcard::take_from_bytes(content).ok()?;
        let fingerprints: Vec<u128> = files.iter().map(|path| fingerprint(path)).collect::<Option<_>>()?;
        if stamp != self.stamp(&files, root.as_deref(), &fingerprints)? {
            return None;
        }
        // The table's texts are slices of these bytes.
        let start = bytes.len() - table.len();
        Table::decode(&mut &bytes.leak()[start..])
    }

    /// Only its owner can read the entry, and it appears whole or not at all.
    fn write(&self, compiled: &Compiled) -> Option<()> {
        let stamp = self.stamp(compiled.files(), compiled.root_folder(), compiled.fingerprints()?)?;
        let mut content = postcard::to_stdvec(&(compiled.files(), compiled.root_folder(), stamp)).ok()?;
        compiled.table().encode(&mut content)?;

        fs::create_dir_all(&self.folder).ok()?;
        let mut file = tempfile::NamedTempFile::new_in(&self.folder).ok()?;
        file.write_all(&Hasher::oneshot(&content).to_le_bytes()).ok()?;
        file.write_all(&content).ok()?;
        file.persist(self.folder.join(&self.name)).ok()?;
        delete_oldest(&self.folder).ok()
    }

    /// It covers where each path really leads, since the compiler refuses a link that leaves the root folder.
    fn stamp(&self, files: &[PathBuf], root: Option<&Path>, fingerprints: &[u128]) -> Option<u128> {
        let real_paths: Vec<PathBuf> = files.iter().map(|path| regular_file(path)).collect::<Option<_>>()?;
        let real_root = root.map(Path::canonicalize).transpose().ok()?;
        let inputs =
            postcard::to_stdvec(&(&self.name, &self.build, real_paths, real_root, fingerprints)).ok()?;
        Some(Hasher::oneshot(&inputs))
    }
}

/// Returns a path with every link resolved, unless it is a pipe or a device, which can be read only once.
fn regular_file(path: &Path) -> Option<PathBuf> {
    path.canonicalize().ok().filter(|real| real.is_file() && !real.starts_with("/dev/fd"))
}

fn fingerprint(path: &Path) -> Option<u128> {
    let mut file = File::open(regular_file(path)?).ok()?;
    let (mut hasher, mut buffer) = (Hasher::new(), vec![0; 1 << 16]);
    loop {
        match file.read(&mut buffer).ok()? {
            0 => return Some(hasher.finish_128()),
            length => hasher.write(&buffer[..length]),
        }
    }
}

/// Reproducible builds pin a file's time of modification, but nothing can set this one.
#[cfg(unix)]
#[expect(clippy::unnecessary_wraps, reason = "its twin can fail")]
fn changed_at(metadata: &Metadata) -> Option<(i64, i64)> {
    use std::os::unix::fs::MetadataExt;
    Some((metadata.ctime(), metadata.ctime_nsec()))
}

#[cfg(not(unix))]
fn changed_at(metadata: &Metadata) -> Option<std::time::SystemTime> {
    metadata.modified().ok()
}

/// A table decides which calls are allowed and where credentials go, so one that another user could write is ignored.
#[cfg(unix)]
fn is_private(metadata: &Metadata) -> bool {
    use std::os::unix::fs::MetadataExt;
    metadata.uid() == rustix::process::geteuid().as_raw() && metadata.mode() & 0o022 == 0
}

/// On Windows a file inherits its folder's rights, and the cache folder is its user's alone.
#[cfg(not(unix))]
fn is_private(_: &Metadata) -> bool {
    true
}

fn delete_oldest(folder: &Path) -> io::Result<()> {
    let mut entries = Vec::new();
    for entry in folder.read_dir()? {
        let entry = entry?;
        // The user may have named a folder that holds other things too.
        let is_ours = |name: &str| name.len() == 32 && u128::from_str_radix(name, 16).is_ok();
        if entry.file_name().to_str().is_some_and(is_ours) {
            entries.push((entry.metadata()?.modified()?, entry.path()));
        }
    }
    entries.sort_unstable();
    entries.iter().rev().skip(MAX_ENTRIES).try_for_each(|(_, path)| fs::remove_file(path))
}
