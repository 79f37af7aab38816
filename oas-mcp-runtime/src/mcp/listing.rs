//! `tools/list`.

use std::sync::Arc;

use oas_mcp_table::Risk;
use rmcp::ErrorData;
use rmcp::model::{CacheScope, ListToolsResult, Tool, ToolAnnotations};

use crate::server::Entry;
use crate::{Server, schema};

/// Large, since some clients read only the first page, and well under the 10 MiB at which others hang up.
const PAGE_BYTES: usize = 4 << 20;
/// The table changes only with a new process.
const CACHE_MILLISECONDS: u64 = 5 * 60 * 1000;

pub(super) fn page(server: &Server, cursor: Option<&str>) -> Result<ListToolsResult, ErrorData> {
    let total = server.entries().count();
    let first = cursor
        .filter(|cursor| !cursor.is_empty())
        .map_or(Some(0), |cursor| cursor.parse().ok().filter(|first| *first < total));
    let first = first
        .ok_or_else(|| ErrorData::invalid_params("this cursor is not one that the server gave", None))?;
    let handwritten = server.0.handwritten.iter().filter(|_| first == 0).flat_map(|set| &set.tools);
    let mut page = ListToolsResult::with_all_items(handwritten.cloned().collect());
    let mut bytes = 0;
    for (position, entry) in server.entries().enumerate().skip(first) {
        if bytes > PAGE_BYTES {
            page.next_cursor = Some(position.to_string());
            break;
        }
        let (tool, size) = tool(server, entry);
        page.tools.push(tool);
        bytes += size;
    }
    Ok(page.with_ttl_ms(CACHE_MILLISECONDS).with_cache_scope(CacheScope::Private))
}

/// A tool as it is listed, and about how many bytes that takes.
pub(crate) fn tool(server: &Server, Entry { api, index, tool }: Entry<'_>) -> (Tool, usize) {
    const FRAME_BYTES: usize = 150;
    let (schema, size) = api.prepared[index].listed.get_or_init(|| {
        let (schema, size) =
            schema::listed(&api.library, tool, &api.filled_arguments(tool), server.0.settings.schemas);
        (Arc::new(schema), size)
    });
    let mut listed =
        Tool::new(tool.name, tool.description, Arc::clone(schema)).with_annotations(annotations(tool));
    listed.title = Some(tool.title).filter(|title| !title.is_empty()).map(String::from);
    (listed, size + tool.name.len() + tool.title.len() + tool.description.len() + FRAME_BYTES)
}

fn annotations(tool: &oas_mcp_table::Tool) -> ToolAnnotations {
    let mut annotations = ToolAnnotations::new().read_only(tool.risk == Risk::Read);
    // For a write it stays unset, since false would promise that the tool only adds.
    annotations.destructive_hint = (tool.risk != Risk::Write).then_some(tool.risk == Risk::Destructive);
    annotations.idempotent_hint =
        (tool.risk == Risk::Read || matches!(tool.method, "PUT" | "DELETE")).then_some(true);
    annotations
}
