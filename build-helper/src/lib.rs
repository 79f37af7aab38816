//! Compiles an OpenAPI document into a table of MCP tools, which `oas-mcp-runtime` serves.
//!
//! Call [`Builder`] from `build.rs`:
//!
//! ```no_run
//! fn main() -> Result<(), oas_mcp_build::Error> {
//!     oas_mcp_build::Builder::new("openapi.yaml").allow(oas_mcp_build::Risk::Write).write("api.rs")
//! }
//! ```
//!
//! Then include what it wrote: `mod api { include!(concat!(env!("OUT_DIR"), "/api.rs")); }`.
//! That is the same code as `oas_mcp_runtime::include_openapi!` expands to, but it is made only when the
//! document changes, and Cargo shows its warnings.

mod audit;
mod builder;
mod compile;
mod diagnostic;
mod emit;
mod extension;
mod index;
mod limits;
mod load;
mod lower;
mod options;
mod policy;
mod resolve;
mod risk;
mod schema;
mod select;
mod text;

pub use builder::Builder;
pub use compile::Error;
pub use oas_mcp_table::Risk;

/// What the macro and the command are built on. It is outside semver: they pin this crate's version.
#[doc(hidden)]
pub mod front {
    pub use crate::compile::{Compiled, compile, overlaid};
    pub use crate::diagnostic::{CODES, Diagnostic};
    pub use crate::emit::{stub, tracking};
    pub use crate::limits::MAX_DOCUMENT_BYTES;
    pub use crate::load::{Source, tidy, web_address};
    pub use crate::options::Options;
    pub use crate::policy::{Refreshed, document_url, files, init, path as policy_path, refresh, relocated};
}
