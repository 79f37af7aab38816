//! The file that holds one sign-in. Each has its own, so that neither damage nor a slow renewal touches another.

use std::fs::{self, DirBuilder, File, OpenOptions, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use sha2::{Digest, Sha256};
use tokio::time::{Instant, sleep};
use url::Url;

use super::record::{Record, Unreadable, VERSION};
use crate::upstream::token_endpoint::REQUEST_TIMEOUT;

/// The store's name inside the state folder.
pub(crate) const STORE_FOLDER: &str = "sign-ins";
/// The lock is polled, because a thread that waited for it could not be cancelled.
const POLL_INTERVAL: Duration = Duration::from_millis(10);
/// A process holds the lock for one request at most.
const LOCK_TIMEOUT: Duration = REQUEST_TIMEOUT.saturating_add(Duration::from_secs(10));

#[derive(Clone)]
pub(super) struct StoreFile {
    pub path: PathBuf,
    pub origin: String,
    pub scheme: Option<&'static str>,
}

/// Why a sign-in cannot be read. Each holds a clause that names the file.
pub(super) enum StoreError {
    /// Signing in again replaces the file.
    Damaged(String),
    /// The file may be sound, so nothing may replace it.
    Unusable(String),
}

/// The right to change a sign-in, which one task of one process has at a time. The system frees it if that dies.
pub(super) struct Locked {
    pub file: StoreFile,
    _lock: File,
}

impl StoreFile {
    /// The name is part of the stored format. Its hash keeps a scheme's name, which is untrusted, out of the path.
    pub fn new(state_dir: &Path, api: &Url, scheme: Option<&'static str>) -> Self {
        let origin = api.origin().ascii_serialization();
        let key = scheme.map_or_else(|| origin.clone(), |scheme| format!("{origin} {scheme}"));
        let hash = u128::from_be_bytes(*Sha256::digest(key).first_chunk().expect("a digest has 32 bytes"));
        let host = api.host_str().unwrap_or_default().chars().take(64);
        let host: String =
            host.map(|letter| if letter.is_ascii_alphanumeric() { letter } else { '-' }).collect();
        Self { path: state_dir.join(STORE_FOLDER).join(format!("{host}-{hash:032x}.json")), origin, scheme }
    }

    pub fn exists(&self) -> bool {
        self.path.exists()
    }

    /// It needs no lock, since the file is only ever replaced as a whole.
    pub fn read(&self) -> Result<Option<Record>, StoreError> {
        self.read_from(&self.path)
    }

    fn read_from(&self, path: &Path) -> Result<Option<Record>, StoreError> {
        let shown = path.display();
        let bytes = match fs::read(path) {
            Ok(bytes) => bytes,
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            Err(error) => {
                return Err(StoreError::Unusable(format!(
                    "the stored sign-in {shown} cannot be read: {error}"
                )));
            }
        };
        match Record::parse(&bytes) {
            Ok(record) if record.origin == self.origin && record.scheme.as_deref() == self.scheme => {
                Ok(Some(record))
            }
            Ok(_) | Err(Unreadable::Damaged) => {
                Err(StoreError::Damaged(format!("the stored sign-in {shown} is damaged")))
            }
            Err(Unreadable::Newer(version)) => Err(StoreError::Unusable(format!(
                "the stored sign-in {shown} has format version {version}, which is newer than this program's {VERSION}; \
                 it is left as it is, so upgrade the program or use another --state-dir"
            ))),
        }
    }

    /// Waits for the lock, and finishes a write that a crash has interrupted.
    pub async fn lock(&self) -> Result<Locked, String> {
        // The lock has a file of its own that is never removed, since a lock does not follow a rename.
        let open = || {
            private_folder().recursive(true).create(self.folder())?;
            private_file().create(true).truncate(false).open(self.path.with_extension("lock"))
        };
        let lock = open().map_err(|error| self.cannot("locked", &error))?;
        let started = Instant::now();
        loop {
            match lock.try_lock() {
                Ok(()) => break,
                Err(TryLockError::WouldBlock) if started.elapsed() < LOCK_TIMEOUT => {
                    sleep(POLL_INTERVAL).await;
                }
                Err(TryLockError::WouldBlock) => {
                    return Err(self.cannot("locked", &"another process holds it"));
                }
                Err(TryLockError::Error(error)) => return Err(self.cannot("locked", &error)),
            }
        }
        let is_whole = matches!(self.read_from(&self.draft()), Ok(Some(_)));
        if is_whole && !matches!(self.read(), Err(StoreError::Unusable(_))) {
            self.commit().map_err(|error| self.cannot("written", &error))?;
        }
        Ok(Locked { file: self.clone(), _lock: lock })
    }

    fn folder(&self) -> &Path {
        self.path.parent().expect("the path was joined to a folder")
    }

    /// Returns where the next content is written before it takes the file's place.
    fn draft(&self) -> PathBuf {
        self.path.with_extension("new")
    }

    fn commit(&self) -> io::Result<()> {
        fs::rename(self.draft(), &self.path)?;
        // This makes the rename outlast a power cut. Windows cannot open a folder this way.
        #[cfg(unix)]
        File::open(self.folder())?.sync_all()?;
        Ok(())
    }

    fn cannot(&self, action: &str, cause: &dyn std::fmt::Display) -> String {
        format!("the stored sign-in {} cannot be {action}: {cause}", self.path.display())
    }
}

impl Locked {
    /// Returns once the record is on the disk.
    pub fn write(&self, record: &Record) -> Result<(), String> {
        let write = || {
            remove_if_there(&self.file.draft())?;
            let mut draft = private_file().create_new(true).open(self.file.draft())?;
            draft.write_all((serde_json::to_string_pretty(record)? + "\n").as_bytes())?;
            draft.sync_all()?;
            drop(draft);
            self.file.commit()
        };
        write().map_err(|error| self.file.cannot("written", &error))
    }

    pub fn remove(&self) -> Result<(), String> {
        let removed = remove_if_there(&self.file.draft()).and_then(|()| remove_if_there(&self.file.path));
        removed.map_err(|error| self.file.cannot("removed", &error))
    }
}

fn remove_if_there(path: &Path) -> io::Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        outcome => outcome,
    }
}

/// On Windows a file inherits its folder's rights, and the folder for local data is its user's alone.
fn private_file() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.write(true);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options
}

#[cfg(unix)]
fn private_folder() -> DirBuilder {
    let mut builder = DirBuilder::new();
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder
}

#[cfg(not(unix))]
fn private_folder() -> DirBuilder {
    DirBuilder::new()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_files_name_never_changes() {
        let file =
            StoreFile::new(Path::new("state"), &"http://LOCALHOST:80/v1".parse().unwrap(), Some("oauth"));
        assert_eq!(file.path, Path::new("state/sign-ins/localhost-54ede10137191c7e3de45184c01e0000.json"));
    }
}
