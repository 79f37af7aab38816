//! A call's outcome as a tool result. It has no `structuredContent`: some clients then hide every other block.

use base64::prelude::{BASE64_STANDARD, Engine};
use rmcp::model::{CallToolResult, ContentBlock, ResourceContents};

use crate::Content;
use crate::reply::Outcome;

pub(super) fn result(outcome: Outcome, tool: &str) -> CallToolResult {
    let reply = match outcome {
        Ok(reply) => reply,
        Err(failure) => return CallToolResult::error(vec![ContentBlock::text(failure.message)]),
    };
    let trailer = Some(reply.trailer()).filter(|trailer| !trailer.is_empty()).map(ContentBlock::text);
    let body = match reply.content {
        Content::Empty => None,
        // Providers refuse an empty text block.
        Content::Json(text) | Content::Text(text) | Content::Lines(text) | Content::Events(text) => {
            Some(ContentBlock::text(if text.is_empty() { "(empty)".to_owned() } else { text }))
        }
        Content::Bytes { media_type, data } => {
            let data = BASE64_STANDARD.encode(data);
            Some(match media_type.split('/').next() {
                Some("image") => ContentBlock::image(data, media_type),
                Some("audio") => ContentBlock::audio(data, media_type),
                _ => ContentBlock::resource(
                    ResourceContents::blob(data, format!("oas-mcp://reply/{tool}"))
                        .with_mime_type(media_type),
                ),
            })
        }
    };
    CallToolResult::success(body.into_iter().chain(trailer).collect())
}
