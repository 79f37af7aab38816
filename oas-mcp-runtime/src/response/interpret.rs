//! Makes a reply of a response that is a result, and a failure of any other.

use http::header::{CONTENT_DISPOSITION, CONTENT_TYPE, LOCATION};
use http::{HeaderValue, StatusCode};
use oas_mcp_table::{Risk, Tool};
use url::Url;

use super::base64_text::TextFields;
use super::decode::{Decoded, Flaw, Unusable, decode, may_be_text};
use super::file_name::offered_name;
use super::headers::{all_headers, shown_headers};
use super::omitted::without_omitted;
use super::raw::{BodyEnd, MAX_REPLY_BYTES, RawResponse};
use super::redact::{HIDDEN_NOTE, Redactor};
use super::shorten::shorten;
use crate::types::{Content, Failure, FailureKind, Reply, status_line, utf8_text};

/// Claude Code cuts the middle out of an error that is much longer.
const MAX_ERROR_TEXT: usize = 8000;

/// Whether a response is a success, or a redirect that tells where the result is.
pub(crate) fn is_result(response: &RawResponse, tool: &Tool) -> bool {
    let points_to_result = response.status == StatusCode::SEE_OTHER && !tool.fetches_links()
        || tool.redirects.contains(&response.status.as_u16());
    response.status.is_success() || points_to_result && response.headers.contains_key(LOCATION)
}

/// Makes a reply of a response that [is a result](is_result). It fails if nothing of the body can be passed on.
pub(crate) fn to_reply(
    mut response: RawResponse,
    url: &Url,
    tool: &Tool,
    mut redactor: Redactor,
) -> Result<Reply, Failure> {
    let headers = shown_headers(&response, tool, &mut redactor);
    if tool.fetches_links() {
        label_text_file_as_bytes(&mut response);
    }
    let mut fields = TextFields::new(tool.curation.text_in_reply);
    let Decoded { content, flaw } = match decode(&mut response, &mut fields, &mut redactor) {
        Ok(decoded) => decoded,
        Err(why) => return Err(redactor.failure(unusable(&why, &response, tool.risk))),
    };
    let mut reply = Reply::new(content);
    reply.status = response.status.as_u16();
    reply.headers = headers;
    let may_have_body = tool.method != "HEAD" && !matches!(reply.status, 204 | 205 | 300..);
    reply.is_empty_text = reply.content == Content::Empty && may_have_body && may_be_text(&response);
    if let Content::Bytes { .. } = reply.content {
        // The name is no part of the result, so a secret in it needs no note.
        reply.file_name = redactor.clone().text(offered_name(&response, url));
    }
    reply.notes.extend(fields.note(&reply.content));
    if let Some(why) = why_incomplete(&response.end, flaw) {
        reply.complete = false;
        reply
            .notes
            .push(format!("The result is incomplete, because {why}. It holds the whole events that came."));
    }
    reply.notes.extend(flaw.and_then(note_on).map(String::from));
    if redactor.has_hidden() {
        reply.notes.push(HIDDEN_NOTE.to_owned());
    }
    Ok(reply)
}

/// A linked file is kept byte for byte, so that it can be saved. A model still gets UTF-8 under this label as text.
fn label_text_file_as_bytes(response: &mut RawResponse) {
    let is_image = response.header(CONTENT_TYPE).is_some_and(|media_type| media_type.starts_with("image/"));
    if response.headers.contains_key(CONTENT_DISPOSITION) && !is_image && utf8_text(&response.body).is_some()
    {
        response.headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/octet-stream"));
    }
}

/// Makes a failure of a response that is no result. Its text has the status, the advice, the headers, and at
/// most `max_bytes` of the body.
pub(crate) fn to_failure(
    mut response: RawResponse,
    tool: &Tool,
    mut redactor: Redactor,
    advice: &str,
    max_bytes: usize,
) -> Failure {
    let mut answer = Reply::new(Content::Empty);
    answer.status = response.status.as_u16();
    answer.complete = response.end == BodyEnd::Complete;
    let mut lines = vec![format!("{}. {advice}", status_line(answer.status))];
    for (name, value) in shown_headers(&response, tool, &mut redactor) {
        lines.push(format!("{name}: {value}"));
    }
    if !answer.complete {
        response.body.truncate(redactor.safe_length(&response.body));
        response.end = BodyEnd::Complete;
        lines.push("The reply's body did not arrive whole.".to_owned());
    }
    match decode(&mut response, &mut TextFields::default(), &mut redactor)
        .map(|decoded| without_omitted(decoded.content, tool))
    {
        Ok(Some(content)) => answer.content = content,
        Ok(None) => lines
            .push("The reply's body is withheld, because it names a field that the policy omits.".to_owned()),
        Err(_) => lines
            .push("The reply's body is withheld, because it is binary and holds a credential.".to_owned()),
    }
    lines.extend(describe_body(&answer.content, MAX_ERROR_TEXT.min(max_bytes)));
    if redactor.has_hidden() {
        lines.push(HIDDEN_NOTE.to_owned());
    }
    answer.headers = all_headers(&response, &mut redactor);
    Failure::answered(lines.join("\n"), answer)
}

fn describe_body(body: &Content, budget: usize) -> Option<String> {
    if let Content::Bytes { media_type, data } = body {
        return Some(format!("The reply's body is {} bytes of {media_type}.", data.len()));
    }
    if body.as_text()?.len() <= budget {
        return Some(format!("\n{}", body.as_text()?));
    }
    let mut body = body.clone();
    let loss = shorten(&mut body, budget);
    Some(format!("\n{}\n\nThe reply's body is cut: {loss}.", body.as_text()?))
}

fn why_incomplete(end: &BodyEnd, flaw: Option<Flaw>) -> Option<String> {
    match end {
        BodyEnd::Complete if flaw == Some(Flaw::LastValueTruncated) => {
            Some("its last event is truncated".to_owned())
        }
        BodyEnd::Complete => None,
        BodyEnd::TimedOut(timeout) => Some(format!("the stream was still open after {timeout:?}")),
        BodyEnd::TooLarge => Some(format!("the stream went on past {} MiB", MAX_REPLY_BYTES >> 20)),
        BodyEnd::Broken(_) => Some("the connection broke".to_owned()),
    }
}

fn note_on(flaw: Flaw) -> Option<&'static str> {
    match flaw {
        Flaw::InvalidBytes => Some("Some bytes were not valid in the reply's charset, and are replaced."),
        Flaw::InvalidJson => Some("The reply is labelled as JSON, but it is not valid JSON."),
        Flaw::StillEncoded => {
            Some("The reply is still compressed, in a coding that this server cannot undo.")
        }
        Flaw::LastValueTruncated => None,
    }
}

fn unusable(why: &Unusable, response: &RawResponse, risk: Risk) -> Failure {
    let (kind, problem) = match (why, &response.end) {
        (Unusable::SecretInBytes, _) => (
            FailureKind::Reply,
            "its reply is withheld, because it is binary and holds a credential".to_owned(),
        ),
        (Unusable::TruncatedJson, _) => {
            (FailureKind::Reply, "its reply is incomplete: the JSON is truncated".to_owned())
        }
        (Unusable::Unfinished, BodyEnd::TimedOut(timeout)) if risk == Risk::Read => {
            return Failure::timed_out(*timeout, risk);
        }
        (Unusable::Unfinished, BodyEnd::TimedOut(_)) => {
            (FailureKind::Timeout, "the call timed out before its whole reply came".to_owned())
        }
        (Unusable::Unfinished, BodyEnd::Broken(description)) => (FailureKind::Network, description.clone()),
        (Unusable::Unfinished, BodyEnd::TooLarge | BodyEnd::Complete) => {
            (FailureKind::Reply, format!("its reply is over the limit of {} MiB", MAX_REPLY_BYTES >> 20))
        }
    };
    let advice = if risk != Risk::Read {
        "The write may have taken effect, so check before you call again."
    } else if matches!(why, Unusable::SecretInBytes) {
        "Only the user can fetch it."
    } else {
        "Ask for less, or try again later."
    };
    Failure::of(
        kind,
        format!("The API answered {}, but {problem}. {advice}", status_line(response.status.as_u16())),
    )
}
