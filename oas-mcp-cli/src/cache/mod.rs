//! The user's cache folder, and the compiled tables that are kept there. Anything in it may be deleted at any time.

mod encoding;
mod tables;

use std::path::PathBuf;

pub(crate) use tables::compile;

/// Returns `None` if the user has no cache folder.
pub(crate) fn folder() -> Option<PathBuf> {
    match std::env::var_os("OAS_MCP_CACHE_DIR") {
        Some(chosen) if !chosen.is_empty() => Some(chosen.into()),
        _ => Some(dirs::cache_dir()?.join("oas-mcp")),
    }
}
