//! The request that a call would send, as text.

use std::fmt::Write;

use http::header::CONTENT_TYPE;
use memchr::memmem;
use oas_mcp_table::text::{prefix, visible};

use crate::call::{self, CallContext};
use crate::present::first_page;
use crate::registry::Registry;
use crate::request::Request;
use crate::types::{Caller, Failure, Object};

/// Credentials are masked, nothing is sent, and no hook runs. A body's text is cut at `max_bytes`.
pub(super) async fn preview(
    registry: &Registry,
    name: &str,
    mut arguments: Object,
    max_bytes: usize,
) -> Result<String, Failure> {
    if registry.find_handwritten(name).is_some() {
        return Err(Failure::new(format!("`{name}` is hand-written, so it has no request to show.")));
    }
    let tool = registry.require_generated(name, &Caller::local())?;
    let context = CallContext::new(Caller::local(), tool.api.options.timeout);
    let page = first_page(tool, &mut arguments)?;
    Ok(as_text(&call::preview(&registry.rules, tool, context, arguments, &page).await?, max_bytes))
}

fn as_text(Request { method, url, headers, body }: &Request, max_bytes: usize) -> String {
    let mut text = format!("{method} {url}\n");
    for (name, value) in headers {
        _ = writeln!(text, "{name}: {}", String::from_utf8_lossy(value.as_bytes()));
    }
    if !body.is_empty() {
        let media_type = headers.get(CONTENT_TYPE).and_then(|value| value.to_str().ok()).unwrap_or_default();
        let shown = match media_type.rsplit_once("; boundary=") {
            Some((_, boundary)) => multipart_text(body, boundary, max_bytes),
            None => content_text(body, max_bytes),
        };
        _ = writeln!(text, "\n{shown}");
    }
    visible(&text)
}

/// Shows each part's headers, and its content as [`content_text`] does.
fn multipart_text(body: &[u8], boundary: &str, max_bytes: usize) -> String {
    const BLANK_LINE: &[u8] = b"\r\n\r\n";
    let delimiter = format!("\r\n--{boundary}");
    let (mut text, mut start) = (String::new(), 0);
    for end in memmem::find_iter(body, &delimiter) {
        let part = &body[start..end];
        let (headers, content) =
            part.split_at(memmem::find(part, BLANK_LINE).map_or(0, |at| at + BLANK_LINE.len()));
        text.extend([&*String::from_utf8_lossy(headers), &content_text(content, max_bytes)]);
        start = end;
    }
    text + &content_text(&body[start..], max_bytes)
}

/// Bytes that are no text are only counted, since nobody can read them.
fn content_text(content: &[u8], max_bytes: usize) -> String {
    let Some(text) = str::from_utf8(content).ok().filter(|text| !text.contains('\0')) else {
        return format!("[{} bytes of binary data]", content.len());
    };
    let shown = prefix(text, max_bytes);
    match text.len() - shown.len() {
        0 => shown.to_owned(),
        rest => format!("{shown}[… and {rest} more bytes]"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_part_is_shown_as_text_or_counted() {
        let body = b"--b\r\nA: 1\r\n\r\nsome long text\r\n--b\r\nB: 2\r\n\r\n\xFF\r\n\r\n\r\n--b--\r\n";
        assert_eq!(
            multipart_text(body, "b", 9),
            "--b\r\nA: 1\r\n\r\nsome long[… and 5 more bytes]\r\n--b\r\nB: 2\r\n\r\n[5 bytes of binary data]\r\n--b--\r\n"
        );
    }
}
