//! Reads a reply's body within the call's time and a fixed amount of memory.

use http::header::RETRY_AFTER;
use http::{HeaderMap, StatusCode};
use http_body_util::BodyExt;
use tokio::time::{Duration, Instant, timeout_at};

use super::broken::Broken;
use super::upstream::Response;
use crate::Caller;

/// After decompression.
pub(crate) const MAX_REPLY_BYTES: usize = 64 << 20;
/// Of any reply but a success, only the start is shown.
const MAX_ERROR_BYTES: usize = 1 << 20;

pub(crate) struct Received {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
    pub end: End,
    /// Why a redirect was not followed, if the reason is not plain.
    pub unfollowed: Option<String>,
}

/// Why reading stopped.
#[derive(Debug, Clone)]
pub(crate) enum End {
    Complete,
    TimedOut,
    TooLarge,
    Broken(Broken),
}

pub(super) async fn read(response: Response, caller: &Caller, deadline: Instant) -> Received {
    let (head, mut incoming) = response.into_parts();
    let limit = if head.status.is_success() { MAX_REPLY_BYTES } else { MAX_ERROR_BYTES };
    let mut body = Vec::new();
    let reading = async {
        while let Some(frame) = incoming.frame().await {
            let data = match frame {
                Ok(frame) => frame.into_data().unwrap_or_default(),
                Err(error) => return End::Broken(Broken::lost(&*error)),
            };
            let room = limit - body.len();
            body.extend_from_slice(&data[..data.len().min(room)]);
            if data.len() > room {
                return End::TooLarge;
            }
            if let Some(progress) = &caller.progress {
                progress.send_replace(body.len());
            }
            // A body that is always ready, as a decompressor's is, would keep the timer from firing.
            tokio::task::consume_budget().await;
        }
        End::Complete
    };
    let end = timeout_at(deadline, reading).await.unwrap_or(End::TimedOut);
    Received { status: head.status, headers: head.headers, body, end, unfollowed: None }
}

impl Received {
    pub fn header(&self, name: impl http::header::AsHeaderName) -> Option<&str> {
        std::str::from_utf8(self.headers.get(name)?.as_bytes()).ok()
    }

    pub fn retry_after(&self) -> Option<Duration> {
        let text = self.header(RETRY_AFTER)?.trim();
        let until = |date: std::time::SystemTime| {
            date.duration_since(std::time::SystemTime::now()).unwrap_or_default()
        };
        let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        seconds.or_else(|| httpdate::parse_http_date(text).ok().map(until))
    }
}
