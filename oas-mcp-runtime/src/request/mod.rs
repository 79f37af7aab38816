//! Turns checked arguments into an HTTP request, and decides where a request may go. Only `uploads` does I/O.

mod address;
mod base64_text;
mod body;
mod charset;
mod dropped;
mod encode;
mod fields;
mod file_type;
mod guard;
mod link;
mod message;
mod multipart;
pub(crate) mod other_forms;
mod path;
mod raw;
mod route;
mod routes;
mod style;
#[cfg(feature = "uploads")]
mod uploads;
pub(crate) mod withheld;

pub(crate) use address::HostAndPort;
pub use address::is_loopback;
pub(crate) use address::{Address, has_user_info, path_under};
pub(crate) use charset::charset;
pub(crate) use dropped::{Dropped, dropped_values};
pub(crate) use encode::encode;
pub(crate) use fields::is_sent_as_json;
pub(crate) use guard::{RouteGuard, risk_of_command};
pub(crate) use link::how_to_allow_link;
pub(crate) use message::Request;
pub(crate) use path::has_dot_segment;
pub(crate) use raw::refuse_method_override;
pub(crate) use routes::Routes;
pub(crate) use style::Escape;
#[cfg(feature = "uploads")]
pub(crate) use uploads::UploadFolder;
