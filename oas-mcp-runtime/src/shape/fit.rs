//! Brings a reply within the size that a model can be given, and says what that cost.

use oas_mcp_table::{Location, Tool};

use super::cut::cut;
use crate::text::prefix;
use crate::{Content, Reply};

/// In base64 this is still under the 10 MiB at which clients close the connection.
pub(super) const MAX_BINARY_BYTES: usize = 6 << 20;
/// Room for the note about the cut.
const NOTE_BYTES: usize = 700;

pub(super) fn fit(mut reply: Reply, tool: &Tool, limit: usize) -> Reply {
    let loss = match &reply.content {
        Content::Bytes { media_type, data } if data.len() > MAX_BINARY_BYTES => {
            let loss = format!(
                "its {} bytes of {media_type} are over the limit of {MAX_BINARY_BYTES}, and are left out",
                data.len()
            );
            reply.content = Content::Empty;
            loss
        }
        _ => {
            let Some(size) = reply.text().map(str::len).filter(|size| *size > limit) else { return reply };
            let budget = limit.saturating_sub(reply.trailer().len() + NOTE_BYTES).max(limit / 2);
            format!("it had {size} bytes, and the limit is {limit}: {}", shorten(&mut reply.content, budget))
        }
    };
    let pick = matches!(reply.content, Content::Json(_)) && tool.risk == oas_mcp_table::Risk::Read;
    let pick = if pick { " `_pick` keeps only the fields that you name." } else { "" };
    reply.notes.push(format!("The result is cut, because {loss}. {}{pick}", how_to_ask_for_less(tool)));
    reply.complete = false;
    reply
}

/// Returns what was left out.
pub(super) fn shorten(content: &mut Content, budget: usize) -> String {
    let (text, separator, unit) = match content {
        Content::Json(json) => {
            let (kept, loss) = cut(json, budget);
            *json = kept;
            return loss;
        }
        Content::Text(text) => (text, "\n", "lines"),
        Content::Lines(text) => (text, "\n", "events"),
        Content::Events(text) => (text, "\n\n", "events"),
        Content::Empty | Content::Bytes { .. } => return String::new(),
    };
    let count = |text: &str| text.trim_end().matches(separator).count() + 1;
    let start = prefix(text, budget);
    let (kept, loss) = match start.rfind(separator).filter(|end| unit == "events" || *end >= budget / 2) {
        Some(end) => (
            &start[..end + separator.len() - 1],
            format!("these are the first {} of {} {unit}", count(&start[..end]), count(text)),
        ),
        None => (start, format!("these are the first {} bytes", start.len())),
    };
    *text = kept.to_owned();
    loss
}

fn how_to_ask_for_less(tool: &Tool) -> String {
    const NARROWING: [&str; 16] = [
        "limit", "page", "size", "count", "max", "top", "offset", "cursor", "after", "since", "start",
        "filter", "field", "select", "range", "tail",
    ];
    let narrows = |name: &&str| {
        NARROWING.iter().any(|word| name.to_ascii_lowercase().contains(word) && !name.contains("account"))
    };
    let open = tool.params.iter().filter(|param| param.location != Location::Path && !tool.is_fixed(param));
    let names: Vec<&str> = open.map(|param| param.argument).filter(narrows).take(6).collect();
    match tool.risk {
        oas_mcp_table::Risk::Read if names.is_empty() => {
            "To get the rest, ask for less at a time with a narrower call.".to_owned()
        }
        oas_mcp_table::Risk::Read => {
            format!("To get the rest, ask for less at a time with `{}`.", names.join("`, `"))
        }
        _ => {
            "The call itself succeeded: do not repeat it, but use a reading tool to get the rest.".to_owned()
        }
    }
}
