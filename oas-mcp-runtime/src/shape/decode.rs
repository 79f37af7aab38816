//! A reply's bytes as content, by their media type.

use encoding_rs::{Encoding, UTF_8};
use http::header::{CONTENT_ENCODING, CONTENT_LENGTH, CONTENT_TYPE};
use mime::Mime;

use super::{Redactor, json};
use crate::Content;
use crate::send::{End, Received};

pub(crate) fn charset(media_type: Option<&Mime>) -> &'static Encoding {
    let label = media_type.and_then(|media_type| media_type.get_param(mime::CHARSET));
    label.and_then(|label| Encoding::for_label(label.as_str().as_bytes())).unwrap_or(UTF_8)
}

#[derive(Clone, Copy, PartialEq)]
enum Family {
    Json,
    JsonLines,
    ServerSent,
    Text,
    Binary,
    /// Text if it decodes as such, as a vendor's `application/vnd.github.diff` does.
    Unknown,
}

fn family(media_type: &Mime) -> Family {
    let (kind, subtype) = media_type.essence_str().split_once('/').unwrap_or_default();
    match (kind, subtype.rsplit('+').next().unwrap_or(subtype)) {
        ("text", "event-stream") => Family::ServerSent,
        (_, "ndjson" | "x-ndjson" | "jsonl" | "x-jsonl" | "jsonlines" | "x-jsonlines" | "json-seq") => {
            Family::JsonLines
        }
        (_, "json") if media_type.get_param("stream").is_some() => Family::JsonLines,
        (_, "json") => Family::Json,
        // That includes SVG, which no model takes as an image.
        ("text", _) | (_, "xml" | "yaml" | "x-yaml" | "javascript") => Family::Text,
        ("image" | "audio" | "video" | "font", _)
        | (_, "octet-stream" | "pdf" | "x-protobuf" | "protobuf") => Family::Binary,
        _ => Family::Unknown,
    }
}

pub(super) struct Decoded {
    pub content: Content,
    /// Some bytes were not valid in the charset.
    pub is_mangled: bool,
}

/// Of a body that did not end, only a stream's whole events can be used. `None` if there is nothing to use.
pub(super) fn decode(received: &mut Received, redactor: &Redactor) -> Option<Decoded> {
    let is_whole = matches!(received.end, End::Complete);
    let media_type: Option<Mime> =
        received.header(CONTENT_TYPE).and_then(|text| text.replace(" ;", ";").parse().ok());
    let is_packed = received.header(CONTENT_ENCODING).is_some_and(|coding| coding != "identity");
    let family = if is_packed { Family::Binary } else { media_type.as_ref().map_or(Family::Unknown, family) };
    // An error is worth reading whatever it is labelled.
    let family = if family == Family::Binary && !is_packed && !received.status.is_success() {
        Family::Unknown
    } else {
        family
    };
    let body = std::mem::take(&mut received.body);
    let exactly = |content: Content| Some(Decoded { content, is_mangled: false });
    if is_whole && body.is_empty() {
        return exactly(Content::Empty);
    }
    // A stated length means one body, however its lines look.
    if !is_whole
        && (family == Family::Binary
            || received.headers.contains_key(CONTENT_LENGTH) && family != Family::ServerSent)
    {
        return None;
    }

    let decoded = (family != Family::Binary).then(|| charset(media_type.as_ref()).decode(&body));
    let Some((text, _, is_mangled)) = decoded
        .filter(|(text, _, is_mangled)| family != Family::Unknown || !(*is_mangled || text.contains('\0')))
    else {
        let media_type =
            media_type.as_ref().filter(|_| !is_packed).map_or("application/octet-stream", Mime::essence_str);
        let media_type = redactor.text(media_type.to_owned());
        return exactly(Content::Bytes { media_type, data: redactor.bytes(body) }).filter(|_| is_whole);
    };
    if is_whole
        && matches!(family, Family::Json | Family::Unknown)
        && let Some(json) = json::compact(&text)
    {
        return Some(Decoded { content: Content::Json(redactor.json(json)), is_mangled });
    }
    let content = match family {
        Family::ServerSent => Content::Events(redactor.text(events(&text, is_whole))),
        // Kubernetes and Docker stream one JSON value to a line, and call that plain JSON.
        Family::Json | Family::JsonLines => match json_lines(&text, is_whole, redactor) {
            Some(lines) if family == Family::JsonLines || !lines.is_empty() => Content::Lines(lines),
            _ => is_whole.then(|| Content::Text(redactor.text(text.into_owned())))?,
        },
        _ if is_whole => Content::Text(redactor.text(text.into_owned())),
        _ => Content::Lines(redactor.text(text[..text.rfind('\n')?].to_owned())),
    };
    Some(Decoded { content, is_mangled: is_mangled && is_whole })
}

/// Each line as compact JSON, or `None` if a whole line is not JSON.
fn json_lines(text: &str, is_whole: bool, redactor: &Redactor) -> Option<String> {
    let whole = if is_whole { text } else { &text[..text.rfind('\n').unwrap_or(0)] };
    let mut out = String::new();
    for line in whole.split(['\n', '\u{1E}']).filter(|line| !line.trim().is_empty()) {
        out.extend([if out.is_empty() { "" } else { "\n" }, &redactor.json(json::compact(line)?)]);
    }
    Some(out)
}

/// Whole events, without the comments that only keep a connection alive.
fn events(text: &str, is_whole: bool) -> String {
    let (mut out, mut whole) = (String::new(), 0);
    for line in text
        .split_inclusive('\n')
        .flat_map(|line| line.strip_suffix("\r\n").unwrap_or(line.trim_end_matches('\n')).split('\r'))
    {
        if line.is_empty() && out.len() > whole {
            out.push('\n');
            whole = out.len();
        } else if !line.is_empty() && !line.starts_with(':') {
            out.extend([line, "\n"]);
        }
    }
    out.truncate(if is_whole { out.len() } else { whole });
    out
}
