//! The last good copy of each document that was fetched.

use std::io::{self, Write};
use std::path::PathBuf;

use reqwest::header::HeaderMap;
use sha2::{Digest, Sha256};
use url::Url;

use super::download::Fetched;

/// The first line of a file whose document was verified. Version 0.1.0 stored any answer, without this line.
const VERIFIED: &str = "verified\n";

pub(super) enum Cached {
    Verified(Fetched),
    Unverified(Fetched),
}

/// One document's file. After [`VERIFIED`], it has a line for the URL, a line for the `ETag`, and the document.
pub(super) struct Cache {
    folder: PathBuf,
    name: String,
}

impl Cache {
    /// Returns `None` if the user has no cache folder.
    pub fn new(url: &Url, headers: &HeaderMap) -> Option<Self> {
        let folder = crate::cache::folder()?;
        // The headers are part of the name, so that a private document is found only with its credential.
        let mut hash = Sha256::new_with_prefix(url.as_str());
        for (name, value) in headers {
            hash.update([b"\n", name.as_str().as_bytes(), b":", value.as_bytes()].concat());
        }
        let name = u128::from_le_bytes(*hash.finalize().first_chunk()?);
        Some(Self { folder, name: format!("{name:032x}") })
    }

    pub fn read(&self) -> Option<Cached> {
        let content = std::fs::read(self.folder.join(&self.name)).ok()?;
        match content.strip_prefix(VERIFIED.as_bytes()) {
            Some(rest) => parse(rest).map(Cached::Verified),
            None => parse(&content).map(Cached::Unverified),
        }
    }

    /// Stores a verified copy. Only its owner can read the file, and it appears whole or not at all.
    pub fn write(&self, Fetched { url, etag, bytes }: &Fetched) -> io::Result<()> {
        std::fs::create_dir_all(&self.folder)?;
        let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
        writeln!(file, "{VERIFIED}{}{}\n{etag}", url.origin().ascii_serialization(), url.path())?;
        file.write_all(bytes)?;
        file.persist(self.folder.join(&self.name))?;
        Ok(())
    }
}

fn parse(content: &[u8]) -> Option<Fetched> {
    let mut parts = content.splitn(3, |byte| *byte == b'\n');
    let url = std::str::from_utf8(parts.next()?).ok()?.parse().ok()?;
    let etag = std::str::from_utf8(parts.next()?).ok()?.to_owned();
    Some(Fetched { url, etag, bytes: parts.next()?.to_vec() })
}
