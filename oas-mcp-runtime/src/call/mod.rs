//! The one way to call a tool. Everything that protects an API or a secret happens in [`execute`].

mod access;
mod advice;
mod api;
mod arguments;
mod audit;
mod context;
mod data_loss;
mod execute;
mod filters;
mod hooks;
mod lenient;
mod misplaced;
mod pages;
mod paging;
mod reserved_arguments;
mod supervise;

pub use access::Access;
pub(crate) use access::{AccessRules, ToolSummary, pattern_hint};
pub(crate) use api::{Api, ApiTool};
#[cfg(feature = "confirm")]
pub(crate) use audit::Audit;
pub(crate) use audit::{Stopwatch, audit_refusal};
#[cfg(feature = "confirm")]
pub(crate) use context::{ApprovalRequest, Approver, PendingApproval};
pub(crate) use context::{CallContext, Interruption, RiskCeiling};
#[cfg(feature = "cli")]
pub(crate) use execute::preview;
pub(crate) use execute::{Executed, execute};
#[cfg(feature = "scripts")]
pub(crate) use filters::may_change_many;
pub use hooks::Call;
pub(crate) use hooks::{Hook, Hooks};
pub(crate) use lenient::drop_arguments;
pub(crate) use misplaced::is_added_by_n8n;
pub(crate) use pages::{Ahead, Bookmark, Page, Pages};
pub(crate) use paging::{Position, Waypoint, as_json, find_list, is_empty_page, misshapen_field, with_list};
#[cfg(feature = "cli")]
pub(crate) use reserved_arguments::reply_types;
pub(crate) use reserved_arguments::{ACCEPT, NEXT, PICK, ReadOn, add_to_schema, is_per_call};
pub(crate) use supervise::{no_failure, supervise};
