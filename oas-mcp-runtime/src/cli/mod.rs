//! The command line that the `oas-mcp` command and every program built on [`main`] share.

mod allocator;
mod call;
mod client_view;
mod document_client;
mod flags;
mod help;
mod inspect;
mod left_out;
mod list;
mod log_queue;
mod logging;
#[cfg(feature = "login")]
mod login;
mod output;
mod preview;
mod program;
mod reply_fields;
mod runtime;
#[cfg(feature = "scripts")]
mod script;

pub use document_client::{DocumentClient, with_certificate_flags};
pub use flags::{commands, given_policy_flags, policy_flags, with_run_options};
pub use inspect::Inspector;
#[cfg(feature = "login")]
pub use login::{moved_state_dir, signed_in_schemes};
pub use output::{exit, print};
#[cfg(feature = "login")]
pub use program::check_for_stdio;
pub use program::{main, run, with_source};
