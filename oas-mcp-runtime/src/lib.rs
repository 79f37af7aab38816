//! Serves an HTTP API as MCP tools, compiled from its OpenAPI document.
//!
//! ```no_run
//! mod api {
//!     oas_mcp_runtime::include_openapi!("doc/pets.yaml", allow = write);
//! }
//!
//! fn main() -> std::process::ExitCode {
//!     oas_mcp_runtime::main(api::server())
//! }
//! ```
//!
//! The expansion holds `TABLE`, `server()`, which starts a [`ServerBuilder`], and a struct for each tool,
//! which [`Server::call`] and the hooks take. As a library this crate installs no logger, runtime or signal
//! handler, and reads its variables only when [asked](ServerBuilder::env).
//!
//! | Feature | Default | What it adds |
//! |---|---|---|
//! | `macros` | yes | `include_openapi!` |
//! | `overlays` | yes | The macro's option `overlay` |
//! | `cli` | yes | `main`: flags, logging and a tokio runtime |
//! | `stdio` | yes | MCP over standard input and output |
//! | `tls` | yes | APIs behind https |
//! | `brotli` | yes | Replies compressed with brotli, beside gzip |
//! | `preserve_order` | yes | Object members reach the API in the caller's order |
//! | `aws-lc` | no | rustls's provider aws-lc-rs, for a program that has none and must run on any processor |
//! | `tools` | no | rmcp's `#[tool]` and `#[tool_router]`, in the module `tools` |
//! | `compiler` | no | `ServerBuilder::compile`: the compiler at start-up |
//! | `http` | no | MCP over Streamable HTTP |
//! | `sse` | no | The legacy HTTP+SSE transport |
//! | `oauth` | no | OAuth for HTTP callers, and token exchange |
//! | `login` | no | The subcommands `login` and `logout`, and credentials that a command prints |
//! | `metrics` | no | Metrics through the `metrics` facade, for the app's own exporter |
//! | `prometheus` | no | `--metrics-bind` |
//! | `json-logs` | no | `--log-format json` |
//! | `confirm` | no | `--confirm`: the user is asked before a destructive call |
//! | `scripts` | no | `--scripts`: a model's JavaScript calls the tools from a sandbox. It needs a C compiler. |
//! | `uploads` | no | `--upload-dir`: files by their path |

// Each module imports only those below it in this list. The blank lines keep rustfmt from sorting them.
#[cfg(feature = "cli")]
mod cli;

mod checked_in;

mod server;

mod transport;

mod mcp;

#[cfg(feature = "scripts")]
mod script;

mod registry;

mod present;
mod search;

mod download;

mod call;

mod upstream;

mod response;

mod request;

mod config;
mod schema;

mod types;

pub use call::{Access, Call};
pub use checked_in::assert_current;
#[cfg(feature = "cli")]
pub use cli::main;
#[cfg(feature = "compiler")]
pub use oas_mcp_build::Builder as Compiler;
pub use oas_mcp_table::run::{Expose, Schemas, TokenAuth, Transport};
pub use oas_mcp_table::{Risk, Table, Tool};
#[cfg(feature = "scripts")]
pub use script::init_scripts;
pub use server::{Client, Items, Server, ServerBuilder};
#[cfg(feature = "http")]
pub use transport::HttpService;
pub use types::wire::{Arguments, Convert, Paged};
pub use types::{
    Caller, Content, Credentials, Error, ErrorKind, Failure, FailureKind, File, Identity, Image, Nullable,
    Object, Reply, body,
};
pub use {http, reqwest, rmcp, serde_json};

/// What a hand-written tool needs of rmcp, so that a program need not depend on it.
///
/// Import all of it: the macros' code names `rmcp`, and the derive's names `schemars`.
#[cfg(feature = "tools")]
pub mod tools {
    pub use rmcp::handler::server::wrapper::{Json, Parameters};
    pub use rmcp::schemars::{self, JsonSchema};
    pub use rmcp::{self, tool, tool_router};
}

/// Compiles an OpenAPI document into `TABLE`, `server()` and a struct for each tool.
///
/// ```
/// mod api {
///     oas_mcp_runtime::include_openapi!("doc/pets.yaml", allow = write, include = ["tag:pet"]);
/// }
///
/// assert_eq!(api::TABLE.tools[0].name, "getPetById");
/// let arguments = api::GetPetById { pet_id: 7 };
/// ```
///
/// The path is relative to the package's `Cargo.toml`, and may be made with `concat!` and `env!`. Editing any
/// file that was read rebuilds the crate.
///
/// | Option | Meaning | Default |
/// |---|---|---|
/// | `allow` | The highest risk compiled in: `read`, `write` or `destructive` | `read` |
/// | `include`, `exclude` | Lists of patterns: a name, `tag:pet`, `GET /pet/*` or `re:…` | everything |
/// | `reads` | Patterns for operations that only read, whatever their method | none |
/// | `prefix`, `max_name_length` | Put before each tool's name; the longest name | none, 48 |
/// | `base_url` | The API's default address | the document's |
/// | `root` | The folder that references may reach | the document's |
/// | `overlay` | OpenAPI Overlay files, applied first | none |
/// | `policy` | A policy file. The first argument may be one too. | none |
/// | `output_schemas`, `raw_requests` | List output schemas; add tools for any path | `false` |
/// | `links` | Add a tool that fetches links to these paths, such as `["/attachments/*"]` | none |
/// | `strict` | Warnings are errors | `false` |
/// | `types` | Which tools get Rust types: `true`, `false` or a list of patterns | `true` |
/// | `replace` | The app's own types for components and formats, as `[uuid = uuid::Uuid, Money = crate::Money]` | none |
#[cfg(feature = "macros")]
#[macro_export]
macro_rules! include_openapi {
    ($($input:tt)*) => {
        $crate::__private::include_openapi! { $crate; $($input)* }
    };
}

/// What the expansion and the `oas-mcp` command use. It is outside semver.
#[doc(hidden)]
pub mod __private {
    pub use std::boxed::Box;
    pub use std::cmp::PartialEq;
    pub use std::convert::{From, Into};
    pub use std::default::Default;
    pub use std::option::Option::{self, None, Some};
    pub use std::result::Result::{self, Ok};
    pub use std::string::String;
    pub use std::vec::Vec;

    #[cfg(feature = "macros")]
    pub use oas_mcp_macros::include_openapi;
    pub use serde;
    pub use serde_json::Value;

    pub use crate::schema::{build_validators, find_uncallable};
    pub use crate::server::{call_as_model, without_document};
    pub use crate::types::body::{Body, Bytes, Serde, Text, write_variant};
    pub use crate::types::wire::{
        Choices, Dictionary, Misfit, NeedsAllowDestructive, NeedsAllowWrite, OrNull, Reader, Serialized,
        Source, Tag, Variant, Wire, Writer, deserialize, is_equal, serialize,
    };
    pub use crate::types::{Content, File, Nullable, Object};
    pub use crate::{__forward_eq as forward_eq, __forward_serde as forward_serde, Arguments, Paged};

    #[cfg(feature = "cli")]
    pub mod cli {
        pub use crate::cli::{
            DocumentClient, Inspector, commands, exit, given_policy_flags, policy_flags, print, run,
            with_certificate_flags, with_run_options, with_source,
        };
        #[cfg(feature = "login")]
        pub use crate::cli::{check_for_stdio, moved_state_dir, signed_in_schemes};
        pub use crate::config::variable;
    }

    pub mod table {
        pub use std::option::Option::{None, Some};

        pub use oas_mcp_table::*;
    }
}
