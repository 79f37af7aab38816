//! Signs the state that a client carries from one request of a call to the next, so that any replica can check it.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use rmcp::model::{RequestStateCodec, SealOptions};
use secrecy::ExposeSecret;
use serde_json::Value;

use crate::config::ServerConfig;
use crate::types::{Error, ErrorKind, Failure};

/// How long the user has to answer.
pub(super) const LIFETIME: Duration = Duration::from_secs(5 * 60);

type Nonce = [u8; 32];

pub(in crate::mcp) struct Confirmer {
    codec: RequestStateCodec,
    /// The nonces that were used here and have not expired. A client whose reply is lost repeats its call.
    used: Mutex<HashMap<Nonce, Instant>>,
}

impl Confirmer {
    pub fn new(config: &ServerConfig) -> Result<Self, Error> {
        let key: Vec<u8> = match &config.confirm_key {
            Some(key) => key.expose_secret().into(),
            None => random_bytes().map(Vec::from).map_err(|error| {
                Error::new(ErrorKind::Io, format!("cannot make a key for confirmations: {error}"))
            })?,
        };
        let codec = RequestStateCodec::try_new(key).map_err(|_| {
            Error::for_audience(ErrorKind::Settings, |audience| {
                format!(
                    "{} must have at least 32 bytes",
                    audience.secret("confirm_key", "OAS_MCP_CONFIRM_KEY")
                )
            })
        })?;
        Ok(Self { codec, used: Mutex::default() })
    }

    /// Returns a state that carries `payload`, and is valid only for the call with this fingerprint.
    pub(super) fn seal(&self, fingerprint: &Fingerprint, payload: &[u8]) -> Result<String, Failure> {
        let nonce = random_bytes().map_err(|_| Failure::unconfirmed("the question cannot be signed"))?;
        let options = SealOptions::new().associated_data(fingerprint.0.as_bytes()).ttl(LIFETIME);
        Ok(self.codec.seal_with(&[&nonce, payload].concat(), &options))
    }

    /// Accepts a state once, and only for the call that it was made for. It returns the state's payload.
    pub(super) fn redeem(&self, state: &str, fingerprint: &Fingerprint) -> Result<Vec<u8>, Failure> {
        let opened = self.codec.open_with(state, fingerprint.0.as_bytes()).unwrap_or_default();
        let Some((nonce, payload)) = opened.split_first_chunk() else {
            return Err(Failure::unconfirmed(
                "the one that came has expired or is for another call; call again without it",
            ));
        };
        let mut used = self.used.lock().unwrap_or_else(PoisonError::into_inner);
        used.retain(|_, when| when.elapsed() < LIFETIME);
        match used.insert(*nonce, Instant::now()) {
            Some(_) => Err(Failure::unconfirmed(
                "the one that came was used before; check whether that call took effect",
            )),
            None => Ok(payload.to_vec()),
        }
    }
}

/// Holds everything that an answer applies to, so that the answer cannot be moved to another call.
pub(super) struct Fingerprint(String);

impl Fingerprint {
    pub fn of(mut parts: Value) -> Self {
        parts.sort_all_objects();
        Self(parts.to_string())
    }
}

fn random_bytes() -> Result<Nonce, getrandom::Error> {
    let mut bytes = Nonce::default();
    getrandom::fill(&mut bytes)?;
    Ok(bytes)
}
