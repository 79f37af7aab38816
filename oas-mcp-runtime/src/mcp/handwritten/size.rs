//! Brings a hand-written tool's result within the limit. There is no way to read on from it, so a cut keeps both ends.

use oas_mcp_table::Risk;
use oas_mcp_table::text::abridged;
use rmcp::model::{CallToolResponse, CallToolResult, ContentBlock};

use super::blocks::{base64_in, text_in};
use super::run::Answer;
use crate::present::MAX_BINARY_BYTES;
use crate::registry::HandwrittenTool;
use crate::response::shorten;
use crate::types::json::json_or_text;

/// This much is left free for the note about the cut.
const NOTE_BYTES: usize = 700;

pub(super) fn limit_size(mut answer: Answer, tool: HandwrittenTool<'_>) -> Answer {
    let limit = tool.options.max_result_bytes;
    match &mut answer {
        Ok(CallToolResponse::Complete(result)) => limit_result(result, limit, tool),
        Ok(_) => {}
        Err(error) => {
            error.message = abridged(&error.message, limit).into();
            if error.data.take_if(|data| data.to_string().len() > limit).is_some() {
                error.message.to_mut().push_str(" (Its data is left out, because that is over the limit.)");
            }
        }
    }
    answer
}

fn limit_result(result: &mut CallToolResult, limit: usize, tool: HandwrittenTool<'_>) {
    let mut losses = Vec::from_iter(drop_large_binaries(&mut result.content));
    // A part of it could break the tool's output schema, and some clients would show it and hide the note.
    if let Some(structured) = result.structured_content.take_if(|value| value.to_string().len() > limit) {
        losses.push("Its structured content is over the limit and is left out.".to_owned());
        if result.content.is_empty() {
            result.content.push(ContentBlock::text(structured.to_string()));
        }
        // MCP lets only an error go without the structured content that a tool has promised.
        if tool.definition.output_schema.is_some() {
            result.is_error = Some(true);
        }
    }
    losses.extend(cut_text(&mut result.content, limit));
    if losses.is_empty() {
        return;
    }
    let advice = if tool.risk() == Risk::Read {
        "The rest cannot be read on; ask for less with a narrower call. Do not write a cut value back."
    } else {
        "The tool has run, and the rest cannot be read on. Do not repeat the call to see it."
    };
    result.content.push(ContentBlock::text(format!("The result is cut. {} {advice}", losses.join(" "))));
}

/// Cuts the longest text if that is enough, and otherwise all the texts as one. It describes what was lost.
fn cut_text(blocks: &mut Vec<ContentBlock>, limit: usize) -> Option<String> {
    let lengths = || blocks.iter().filter_map(text_in).map(str::len);
    let (size, longest) = (lengths().sum::<usize>(), lengths().max()?);
    if size <= limit {
        return None;
    }
    let budget = limit.saturating_sub(NOTE_BYTES).max(limit / 2);
    let others = Some(size - longest).filter(|others| *others <= budget / 2);
    let is_cut =
        |block: &ContentBlock| text_in(block).is_some_and(|text| others.is_none() || text.len() == longest);
    let position = blocks.iter().position(is_cut)?;
    let taken: Vec<ContentBlock> = blocks.extract_if(.., |block| is_cut(block)).collect();
    let mut content = json_or_text(&taken.iter().filter_map(text_in).collect::<Vec<_>>().join("\n"));
    let budget = budget - others.unwrap_or(0);
    // JSON may fit once its white space is gone.
    let loss = (content.as_text()?.len() > budget).then(|| shorten(&mut content, budget));
    blocks.insert(position, ContentBlock::text(content.as_text()?));
    loss.map(|loss| format!("Its text had {size} bytes, and the limit is {limit}: {loss}."))
}

/// Drops the binary blocks that exceed the limit for all of them together, and describes that.
fn drop_large_binaries(blocks: &mut Vec<ContentBlock>) -> Option<String> {
    let (mut room, count) = (MAX_BINARY_BYTES, blocks.len());
    blocks.retain(|block| {
        let left = room.checked_sub(base64_in(block).map_or(0, |text| text.len() / 4 * 3));
        room = left.unwrap_or(room);
        left.is_some()
    });
    let dropped = count - blocks.len();
    (dropped > 0).then(|| {
        format!(
            "{dropped} of its binary parts are over the limit of {MAX_BINARY_BYTES} bytes and are left out."
        )
    })
}
