//! Tokens that we fetch from an OAuth 2 token endpoint: cached, and fetched once for many calls.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use http::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE};
use http::{HeaderMap, HeaderValue, Method};
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;
use tokio::time::Instant;
use url::Url;

use crate::encode::{Escape, Request};
use crate::send::Upstream;
use crate::text::abridged;
use crate::{Failure, FailureKind};

const MAX_CACHED: usize = 10_000;
/// A token is renewed this long before it expires, or a tenth of its life if that is less.
const MARGIN: Duration = Duration::from_secs(30);
/// For a token whose life is not stated. A 401 ends it sooner.
const DEFAULT_LIFE: Duration = Duration::from_secs(3600);
/// The calls that waited for a failed fetch share its failure, so that they do not each repeat it.
const FAILURE_LIFE: Duration = Duration::from_millis(500);

/// What to ask a token endpoint for. Equal orders share a token.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Order {
    pub endpoint: Url,
    /// `id:secret`
    pub client: String,
    pub form: Vec<(&'static str, String)>,
}

/// A token, and the order by which to get another.
#[derive(Clone)]
pub(crate) struct Ticket {
    pub order: Order,
    pub token: SecretString,
}

impl std::fmt::Debug for Ticket {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Ticket").finish_non_exhaustive()
    }
}

type Slot = Arc<tokio::sync::Mutex<Option<(Result<SecretString, Failure>, Instant)>>>;

#[derive(Default)]
pub(super) struct Tokens(Mutex<HashMap<Order, Slot>>);

impl Tokens {
    pub async fn get(&self, order: Order, upstream: &Upstream) -> Result<Ticket, Failure> {
        let slot = self.slot(&order);
        let mut slot = slot.lock().await;
        let (token, _) = match slot.take().filter(|(_, until)| Instant::now() < *until) {
            Some(fresh) => slot.insert(fresh),
            None => slot.insert(match fetch(&order, upstream).await {
                Ok((token, life)) => (Ok(token), Instant::now() + life.saturating_sub(MARGIN.min(life / 10))),
                Err(failure) => (Err(failure), Instant::now() + FAILURE_LIFE),
            }),
        };
        Ok(Ticket { token: token.clone()?, order })
    }

    /// Forgets a token that the API refused, unless another call has replaced it already.
    pub async fn forget(&self, ticket: &Ticket) {
        let is_refused = |token: &SecretString| token.expose_secret() == ticket.token.expose_secret();
        self.slot(&ticket.order).lock().await.take_if(|(token, _)| token.as_ref().is_ok_and(is_refused));
    }

    fn slot(&self, order: &Order) -> Slot {
        let mut slots = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if slots.len() >= MAX_CACHED && !slots.contains_key(order) {
            // The half that expires first goes. A slot that is being filled stays.
            let until = |slot: &Slot| slot.try_lock().ok().map(|held| held.as_ref().map(|(_, until)| *until));
            let mut times: Vec<_> = slots.values().filter_map(until).collect();
            times.sort_unstable();
            let median = times.get(times.len() / 2).copied();
            slots.retain(|_, slot| until(slot).is_none_or(|until| Some(until) > median));
        }
        slots.entry(order.clone()).or_default().clone()
    }
}

async fn fetch(order: &Order, upstream: &Upstream) -> Result<(SecretString, Duration), Failure> {
    let failed = |cause: &str| {
        let endpoint = order.endpoint.origin().ascii_serialization() + order.endpoint.path();
        Failure::of(
            FailureKind::Credentials,
            format!("Nothing was sent, because no token could be had from {endpoint}: {cause}."),
        )
    };
    let (status, body) =
        upstream.fetch(request(order)).await.map_err(|broken| failed(&broken.to_string()))?;
    let reply: Value = serde_json::from_slice(&body).unwrap_or_default();
    let Some(token) = reply["access_token"].as_str().filter(|token| status.is_success() && !token.is_empty())
    else {
        // Only the code is shown: a description is free text, and a cut could split an echoed secret.
        let code = reply["error"].as_str().filter(|code| code.len() <= 64).unwrap_or("no access_token");
        return Err(failed(&format!(
            "it answered {} ({}); check the client's id and secret, and what it may ask for",
            status.as_u16(),
            abridged(code, 64)
        )));
    };
    let seconds = reply["expires_in"].as_f64().or_else(|| reply["expires_in"].as_str()?.parse().ok());
    let life = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    Ok((token.into(), life.unwrap_or(DEFAULT_LIFE).min(24 * DEFAULT_LIFE)))
}

/// RFC 6749, section 2.3.1: every server takes the client's credentials by Basic, each part form-encoded.
fn request(order: &Order) -> Request {
    let escape = |text: &str| Escape::Unreserved.apply(text).into_owned();
    let (id, secret) = order.client.split_once(':').unwrap_or_default();
    let basic = format!("Basic {}", BASE64_STANDARD.encode(format!("{}:{}", escape(id), escape(secret))));
    let mut basic = HeaderValue::try_from(basic).expect("base64 is visible ASCII");
    basic.set_sensitive(true);
    let headers = HeaderMap::from_iter([
        (AUTHORIZATION, basic),
        (ACCEPT, HeaderValue::from_static("application/json")),
        (CONTENT_TYPE, HeaderValue::from_static("application/x-www-form-urlencoded")),
    ]);
    let members = order.form.iter().filter(|(_, value)| !value.is_empty());
    let body = members.map(|(name, value)| format!("{name}={}", escape(value))).collect::<Vec<_>>().join("&");
    Request { method: Method::POST, url: order.endpoint.clone(), headers, body: body.into() }
}
