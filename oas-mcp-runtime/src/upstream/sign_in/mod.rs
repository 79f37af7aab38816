//! Signs a person in to an API with OAuth 2, keeps their tokens, and renews them.
//!
//! `login` chooses a scheme (`scheme.rs`), finds its endpoints (`endpoints.rs`), runs a grant (`account.rs`, with
//! `browser.rs` and `device.rs`) and stores the result (`record.rs`, `store.rs`). A server finds the sign-in for a
//! call in `lookup.rs`, and gets its token from `renewal.rs`. Nothing here prints or prompts.

mod account;
mod browser;
mod device;
mod endpoints;
mod lookup;
mod record;
mod renewal;
mod scheme;
mod store;

pub(crate) use account::{Account, Grant, Login, LoginOptions, Method};
pub(super) use lookup::SignIns;
pub(crate) use lookup::covered_schemes;
pub(super) use renewal::SignIn;
pub(crate) use renewal::finish_renewals;
pub(crate) use store::STORE_FOLDER;
