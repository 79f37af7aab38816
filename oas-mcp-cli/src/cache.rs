//! The last copy of each document that was fetched.

use std::io::{self, Write};
use std::path::PathBuf;

use reqwest::header::HeaderMap;
use sha2::{Digest, Sha256};
use url::Url;

pub(crate) struct Copy {
    /// Where redirects led.
    pub url: Url,
    /// Empty if the server gave none.
    pub etag: String,
    pub bytes: Vec<u8>,
}

/// A file with a line for the URL, a line for the `ETag`, and then the document.
pub(crate) struct Cache(PathBuf);

impl Cache {
    /// The headers are part of the name, so that a private document is found only with its credential.
    pub fn of(url: &Url, headers: &HeaderMap) -> Option<Self> {
        let chosen =
            std::env::var_os("OAS_MCP_CACHE_DIR").filter(|folder| !folder.is_empty()).map(PathBuf::from);
        let folder = chosen.or_else(|| Some(dirs::cache_dir()?.join("oas-mcp")))?;
        let mut hash = Sha256::new_with_prefix(url.as_str());
        for (name, value) in headers {
            hash.update([b"\n", name.as_str().as_bytes(), b":", value.as_bytes()].concat());
        }
        let name = u128::from_le_bytes(*hash.finalize().first_chunk()?);
        Some(Self(folder.join(format!("{name:032x}"))))
    }

    pub fn read(&self) -> Option<Copy> {
        let content = std::fs::read(&self.0).ok()?;
        let mut parts = content.splitn(3, |byte| *byte == b'\n');
        let mut line = || std::str::from_utf8(parts.next()?).ok();
        Some(Copy { url: line()?.parse().ok()?, etag: line()?.to_owned(), bytes: parts.next()?.to_vec() })
    }

    /// Only its owner can read the file, and it appears whole or not at all.
    pub fn write(&self, Copy { url, etag, bytes }: &Copy) -> io::Result<()> {
        let folder = self.0.parent().unwrap_or(&self.0);
        std::fs::create_dir_all(folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        writeln!(file, "{}{}\n{etag}", url.origin().ascii_serialization(), url.path())?;
        file.write_all(bytes)?;
        file.persist(&self.0).map(drop).map_err(|failure| failure.error)
    }
}
