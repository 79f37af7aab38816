//! Turns what an API sent into a reply: decoded, redacted, and with the policy applied. Nothing here does I/O.

mod base64_search;
mod base64_text;
mod cut;
mod decode;
mod file_name;
mod headers;
mod interpret;
mod marker;
mod omitted;
mod pick;
mod policy;
mod raw;
mod redact;
mod shorten;

pub(crate) use cut::{GAP_BYTES, MAX_ESCAPE_BYTES};
pub(crate) use headers::POLLING_HEADERS;
pub(crate) use interpret::{is_result, to_failure, to_reply};
pub(crate) use marker::Marker;
pub(crate) use pick::keep_paths;
pub(crate) use policy::{apply_policy, image_type};
pub(crate) use raw::{BodyEnd, MAX_REPLY_BYTES, RawResponse};
pub(crate) use redact::{HIDDEN_NOTE, Redactor, Secret};
pub(crate) use shorten::shorten;
