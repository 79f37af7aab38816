//! Asks the user, by elicitation, before a destructive call.

mod elicitation;
mod handwritten;
mod question;
mod state;

pub(super) use elicitation::{Elicitation, input_required};
pub(super) use handwritten::answer_if_confirmed;
pub(super) use state::Confirmer;
