//! Brings a reply within the size that a model can be given, and says what that cost.

use oas_mcp_table::Risk;

use crate::call::ApiTool;
use crate::response::shorten;
use crate::types::{Content, Reply, status_line};

/// In base64 this is still under the 10 MiB at which clients close the connection.
pub(crate) const MAX_BINARY_BYTES: usize = 6 << 20;
/// This much is left free for the note about the cut.
const NOTE_BYTES: usize = 700;

/// Returns how many bytes of a cut reply fit beside `trailer_bytes` of headers and notes.
pub(super) fn budget(tool: ApiTool<'_>, trailer_bytes: usize) -> usize {
    let limit = tool.api.options.max_result_bytes;
    limit.saturating_sub(trailer_bytes + NOTE_BYTES).max(limit / 2)
}

/// Cuts the reply of a write, which cannot be read on.
pub(super) fn keep_both_ends(reply: &mut Reply, tool: ApiTool<'_>) {
    let limit = tool.api.options.max_result_bytes;
    if let Some(size) = reply.content.as_text().map(str::len).filter(|size| *size > limit) {
        let budget = budget(tool, reply.trailer().len());
        let loss = shorten(&mut reply.content, budget);
        note_loss(reply, tool, &format!("it had {size} bytes, and the limit is {limit}: {loss}"));
    }
}

fn note_loss(reply: &mut Reply, tool: ApiTool<'_>, loss: &str) {
    let advice = if tool.definition.risk == Risk::Read {
        "Ask for less with a narrower call.".to_owned()
    } else {
        format!(
            "The API answered {}. Do not repeat the call to see the rest; use a reading tool.",
            status_line(reply.status)
        )
    };
    reply.notes.push(format!("The result is cut, because {loss}. {advice}"));
    reply.complete = false;
}

/// Whether a model edits this resource by reading it and sending it back, and would then lose what it has not read.
pub(super) fn is_editable(ApiTool { api, definition, .. }: ApiTool<'_>) -> bool {
    api.table
        .tools
        .iter()
        .any(|other| matches!(other.method, "PUT" | "PATCH") && other.route == definition.route)
}

/// Drops the bytes and images that exceed the limit for all of them together.
pub(super) fn drop_large_binaries(reply: &mut Reply, tool: ApiTool<'_>) {
    let (mut room, mut losses) = (MAX_BINARY_BYTES, Vec::new());
    let mut fits = |media_type: &str, size: usize| {
        let left = room.checked_sub(size);
        match left {
            Some(left) => room = left,
            None => losses.push(format!(
                "its {size} bytes of {media_type} are over the limit of {MAX_BINARY_BYTES}, and are left out"
            )),
        }
        left.is_some()
    };
    if let Content::Bytes { media_type, data } = &reply.content
        && !fits(media_type, data.len())
    {
        reply.content = Content::Empty;
    }
    // Once one image is dropped the later ones go too, since the text refers to them by their numbers.
    let kept = reply.images.iter().take_while(|image| fits(&image.media_type, image.data.len())).count();
    reply.images.truncate(kept);
    if !losses.is_empty() {
        note_loss(reply, tool, &losses.join(", and "));
    }
}
