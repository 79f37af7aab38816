//! Calls a hand-written tool from Rust, with no client behind the call.

use base64::prelude::{BASE64_STANDARD, Engine};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, ErrorCode, RequestId,
};
use rmcp::service::RequestContext;

use super::blocks::text_in;
use super::run::run;
use crate::mcp::scope::Scope;
use crate::registry::HandwrittenTool;
use crate::types::json::json_or_text;
use crate::types::{Caller, Content, Deadline, Failure, FailureKind, Image, Object, Reply};

/// Returns the tool's whole result.
pub(crate) async fn call_handwritten(
    scope: &Scope,
    tool: HandwrittenTool<'_>,
    caller: &Caller,
    deadline: Deadline,
    arguments: Object,
) -> Result<Reply, Failure> {
    let request = CallToolRequestParams::new(tool.definition.name.clone()).with_arguments(arguments);
    let mut context = RequestContext::new(RequestId::Number(0), (tool.router.absent_client)());
    if let Some(request) = caller.request() {
        context.extensions.insert(request.clone());
    }
    match run(scope, tool, caller, deadline, request, context).await? {
        Ok(CallToolResponse::Complete(result)) if result.is_error == Some(true) => {
            Err(Failure::new(result.content.iter().filter_map(text_in).collect::<Vec<_>>().join("\n")))
        }
        Ok(CallToolResponse::Complete(result)) => Ok(to_reply(result)),
        Ok(_) => {
            Err(Failure::new("This tool needs an MCP client, to answer a question or to follow a task."))
        }
        Err(error) if error.code == ErrorCode::INVALID_PARAMS => {
            Err(Failure::of(FailureKind::Arguments, error.message))
        }
        Err(error) => Err(Failure::new(error.message)),
    }
}

/// The body is the structured content, or else the first text. Any other block but an image becomes a note.
fn to_reply(result: CallToolResult) -> Reply {
    let mut reply = Reply::new(result.structured_content.map_or(Content::Empty, Content::from));
    for block in &result.content {
        if let Some(text) = text_in(block) {
            let content = json_or_text(text);
            if reply.content == Content::Empty {
                reply.content = content;
            } else if reply.content != content {
                reply.notes.push(text.to_owned());
            }
        } else if let ContentBlock::Image(image) = block
            && let Ok(data) = BASE64_STANDARD.decode(&image.data)
        {
            reply.images.push(Image { media_type: image.mime_type.clone(), data });
        } else {
            reply.notes.push(serde_json::json!(block).to_string());
        }
    }
    reply
}
