//! The ways into the compiler: the builder, `init` and `refresh`.
//!
//! The macro and the command are built on what this module exports. That is outside semver, since they pin
//! this crate's version.

pub(crate) mod builder;
mod edit;
mod init;
mod inventory;
mod refresh;
mod run_table;

use std::path::{Path, PathBuf};

pub use init::{FILLS_ADVICE, InitSettings, NewPolicy, init, relocated};
use oas_mcp_table::Table;
pub use refresh::{Refreshed, refresh};
use url::Url;

pub use crate::base::http::{holds_secret, query_holds_secret, web_address};
pub use crate::base::limits::MAX_DOCUMENT_BYTES;
pub use crate::base::options::{Flag, OPTIONS, OptionSpec, Options};
pub use crate::base::{CODES, Diagnostic};
use crate::base::{Error, Report};
use crate::compile::with_policy;
pub use crate::compile::{Compiled, compile, policy_path};
use crate::document::Files;
pub use crate::document::{Source, normalize_path};
pub use crate::emit::{stub, tracking};
use crate::lower;
use crate::policy::{self, DocumentLocation};

/// Returns the document as the compiler sees it once its overlays are applied, as indented JSON.
///
/// # Errors
/// If the document or an overlay cannot be read or applied.
pub fn overlaid(source: &Source, options: &Options) -> Result<String, Error> {
    let outcome = with_policy(source, options, |session, report| {
        Some(format!("{:#}", session.load_document(report)?.root().to_value()))
    })?;
    Ok(outcome.value)
}

/// Returns the lines with which a policy would fill the tools' arguments that seem to be credentials.
pub fn proposed_fills(table: &Table) -> Vec<String> {
    lower::proposed_fills(table.tools.iter().map(lower::open_arguments))
}

/// Returns every file that any operation of the document needs, whether or not that is selected.
///
/// # Errors
/// If the document cannot be read, or an option does not fit it.
pub fn files(source: &Source, options: &Options) -> Result<Vec<PathBuf>, Error> {
    Ok(with_policy(source, options, inventory::take)?.files)
}

/// Returns the URL of a policy's document, which the caller must fetch. A broken policy has none.
pub fn document_url(policy: &Path) -> Option<Url> {
    match policy::read(&Files::default(), policy, &mut Report::default())?.document?.value {
        DocumentLocation::Web(url) => Some(url),
        DocumentLocation::File(_) => None,
    }
}
