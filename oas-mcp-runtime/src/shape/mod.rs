//! What the API sent, as a reply or a failure. Nothing here does I/O.

mod advice;
mod cut;
mod decode;
mod fit;
mod json;
mod pick;
mod present;
mod redact;

pub(crate) use decode::charset;
use decode::{Decoded, decode};
use oas_mcp_table::{Risk, Tool};
pub(crate) use present::{normalised, present};
pub(crate) use redact::Redactor;

use crate::auth::Grant;
use crate::reply::{Outcome, status_line};
use crate::send::{self, End, MAX_REPLY_BYTES, Received};
use crate::server::Entry;
use crate::text::abridged;
use crate::{Content, Failure, FailureKind, Reply};

/// Claude Code cuts the middle out of an error that is much longer.
const MAX_ERROR_TEXT: usize = 8000;
const MAX_HEADERS: usize = 24;
const MAX_HEADER_BYTES: usize = 4096;

pub(crate) fn outcome(
    mut received: Received,
    entry: Entry<'_>,
    grant: &Grant,
    redactor: &Redactor,
) -> Outcome {
    let status = received.status.as_u16();
    let headers = headers(&received, entry.tool, redactor);
    let is_pointer = received.status.is_redirection()
        && received.headers.contains_key("location")
        && (status == 303 || entry.tool.redirects);
    if !received.status.is_success() && !is_pointer {
        return Err(refusal(received, &headers, entry, grant, redactor));
    }

    let decoded = decode(&mut received, redactor);
    let why_open = match &received.end {
        End::Complete => None,
        End::TimedOut => Some(format!("the stream was still open after {:?}", entry.api.settings.timeout)),
        End::TooLarge => Some(format!("the stream went on past {} MiB", MAX_REPLY_BYTES >> 20)),
        End::Broken(_) => Some("the connection broke".to_owned()),
    };
    let Some(Decoded { content, is_mangled }) = decoded else {
        return Err(redactor.failure(unfinished(&received, entry)));
    };
    let notes = [
        why_open.as_ref().map(|why| {
            format!("The result is incomplete, because {why}. It holds the whole events that came.")
        }),
        is_mangled.then(|| "Some bytes were not valid in the reply's charset, and are replaced.".to_owned()),
    ];
    Ok(Reply {
        status,
        content,
        images: Vec::new(),
        headers,
        notes: notes.into_iter().flatten().collect(),
        complete: why_open.is_none(),
    })
}

/// A success whose body did not end, and is no stream.
fn unfinished(received: &Received, entry: Entry<'_>) -> Failure {
    let is_read = entry.tool.risk == Risk::Read;
    let (kind, what) = match &received.end {
        End::TimedOut if is_read => return send::timed_out(entry),
        End::TimedOut => (FailureKind::Timeout, "the call timed out before its whole reply came".to_owned()),
        End::Broken(broken) => (FailureKind::Network, broken.to_string()),
        End::TooLarge | End::Complete => {
            (FailureKind::Reply, format!("its reply is over the limit of {} MiB", MAX_REPLY_BYTES >> 20))
        }
    };
    let next = if is_read {
        "Ask for less, or try again later."
    } else {
        "The write may have taken effect, so check before you call again."
    };
    Failure::of(
        kind,
        format!("The API answered {}, but {what}. {next}", status_line(received.status.as_u16())),
    )
}

fn refusal(
    mut received: Received,
    headers: &[(String, String)],
    entry: Entry<'_>,
    grant: &Grant,
    redactor: &Redactor,
) -> Failure {
    let status = received.status.as_u16();
    let mut lines = vec![format!("{}. {}", status_line(status), advice::advice(&received, entry, grant))];
    lines.extend(headers.iter().map(|(name, value)| format!("{name}: {value}")));
    if !matches!(std::mem::replace(&mut received.end, End::Complete), End::Complete) {
        // Its end may be the first half of a secret, which no search would find.
        received.body = redactor.bytes(received.body);
        received.body.truncate(received.body.len().saturating_sub(redactor.reach()));
        lines.push("The reply's body did not arrive whole.".to_owned());
    }
    let mut body =
        Reply::new(decode(&mut received, redactor).map_or(Content::Empty, |decoded| decoded.content));
    let budget = MAX_ERROR_TEXT.min(entry.api.settings.max_result_bytes);
    let loss =
        body.text().is_some_and(|text| text.len() > budget).then(|| fit::shorten(&mut body.content, budget));
    lines.extend(body.text().map(|text| format!("\n{text}")));
    lines.extend(loss.map(|loss| format!("\nThe reply's body is cut: {loss}.")));
    if let Content::Bytes { media_type, data } = &body.content {
        lines.push(format!("The reply's body is {} bytes of {media_type}.", data.len()));
    }
    Failure::of(FailureKind::Status(status), lines.join("\n"))
}

/// The headers that a caller needs for its next call, and those that the document describes.
fn headers(received: &Received, tool: &Tool, redactor: &Redactor) -> Vec<(String, String)> {
    const ALWAYS: [&str; 5] = ["link", "location", "etag", "content-range", "retry-after"];
    const PAGING: [&str; 7] = ["page", "pagination", "total", "cursor", "next", "continuation", "more"];
    const OF_THE_BODY: [&str; 4] = ["content-type", "content-length", "last-modified", "allow"];
    let is_shown = |name: &str| match name {
        "set-cookie" | "authorization" | "proxy-authorization" | "content-encoding" | "transfer-encoding" => {
            false
        }
        "www-authenticate" => !received.status.is_success(),
        "content-type" | "content-length" if tool.method != "HEAD" => false,
        _ if name.starts_with("access-control-") => false,
        _ => {
            ALWAYS.contains(&name)
                || name.split('-').any(|word| PAGING.contains(&word.strip_suffix('s').unwrap_or(word)))
                || tool.reply_headers.contains(&name)
                || matches!(tool.method, "HEAD" | "OPTIONS") && OF_THE_BODY.contains(&name)
        }
    };
    let shown = received.headers.iter().filter(|(name, _)| is_shown(name.as_str())).take(MAX_HEADERS);
    shown
        .map(|(name, value)| {
            let value = redactor.text(String::from_utf8_lossy(value.as_bytes()).into_owned());
            (redactor.text(name.to_string()), abridged(&value, MAX_HEADER_BYTES))
        })
        .collect()
}
