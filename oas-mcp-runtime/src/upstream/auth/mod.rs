//! Chooses the credentials of each call, and puts them into its request.

mod advice;
mod authorizer;
mod choose;
#[cfg(feature = "login")]
mod command;
mod configured;
#[cfg(feature = "oauth")]
mod exchange;
mod external;
mod filled;
mod grant;
mod keys;
mod known_secrets;
mod renewable;
mod tokens;

#[cfg(feature = "cli")]
pub(crate) use authorizer::MASK;
pub(crate) use authorizer::{AppCredentials, ArgumentCredentials, Authorizer, Provider};
pub(crate) use grant::RequestCredentials;
