//! `tools/list`.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use oas_mcp_table::Risk;
use rmcp::ErrorData;
use rmcp::model::{CacheScope, ListToolsResult, Tool, ToolAnnotations};

use crate::api::Listed;
use crate::server::Entry;
use crate::{Caller, Expose, Server, extras, schema};

/// Large, since some clients read only the first page, and well under the 10 MiB at which others hang up.
const PAGE_BYTES: usize = 4 << 20;
/// The table changes only with a new process.
const CACHE_MILLISECONDS: u64 = 5 * 60 * 1000;

/// Decided for the whole table, so that every caller and every replica agrees.
pub(super) fn is_searched(server: &Server) -> bool {
    const TOOLS: usize = 64;
    const BYTES: usize = 100_000;
    let settings = &server.0.settings;
    *server.0.is_searched.get_or_init(|| match settings.expose {
        Expose::Auto => {
            server.entry_at(settings.max_tools).is_some()
                || server.entries().map(|entry| prepared(server, entry).bytes).sum::<usize>()
                    > settings.max_tools.max(TOOLS).saturating_mul(BYTES) / TOOLS
        }
        other => other == Expose::Search,
    })
}

pub(super) fn page(
    server: &Server,
    cursor: Option<&str>,
    caller: &Caller,
) -> Result<ListToolsResult, ErrorData> {
    let total = if is_searched(server) { 0 } else { server.entries().count() };
    let first = cursor
        .filter(|cursor| !cursor.is_empty())
        .map_or(Some(0), |cursor| cursor.parse().ok().filter(|first| *first < total));
    let first = first
        .ok_or_else(|| ErrorData::invalid_params("this cursor is not one that the server gave", None))?;
    let handwritten = server.0.handwritten.iter().filter(|_| first == 0).flat_map(|set| &set.tools);
    let handwritten = handwritten.filter(|tool| server.0.rules.permit(caller, &tool.name));
    let mut page = ListToolsResult::with_all_items(handwritten.cloned().collect());
    if is_searched(server) {
        page.tools.extend(super::search::tools(server, caller));
    }
    prepare_in_parallel(server, first..total);
    let mut bytes = 0;
    let entries = server.entries().take(total).enumerate().skip(first);
    for (position, entry) in entries.filter(|(_, entry)| server.0.rules.permit(caller, entry.tool.name)) {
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

/// Parsing the schemas is most of the wait for a long list. Each thread takes the next tool that none has.
fn prepare_in_parallel(server: &Server, positions: Range<usize>) {
    const TOOLS_PER_THREAD: usize = 200;
    const MAX_THREADS: usize = 4;
    let entries = server.entries().take(positions.end).skip(positions.start);
    let waiting: Vec<Entry<'_>> =
        entries.filter(|entry| entry.api.prepared[entry.index].listed.get().is_none()).collect();
    let wanted = (waiting.len() / TOOLS_PER_THREAD).min(MAX_THREADS);
    if wanted < 2 {
        return;
    }
    let next = AtomicUsize::new(0);
    let work = || {
        while let Some(entry) = waiting.get(next.fetch_add(1, Ordering::Relaxed)) {
            prepared(server, *entry);
        }
    };
    thread::scope(|scope| {
        for _ in 1..wanted.min(thread::available_parallelism().map_or(1, usize::from)) {
            // If no thread can be had, this one does it all.
            _ = thread::Builder::new().spawn_scoped(scope, work);
        }
        work();
    });
}

fn prepared<'s>(server: &Server, Entry { api, index, tool }: Entry<'s>) -> &'s Listed {
    const FRAME_BYTES: usize = 150;
    api.prepared[index].listed.get_or_init(|| {
        let (mut input, size) =
            schema::listed(&api.library, tool, &api.filled_arguments(tool), server.0.settings.schemas);
        let texts = [tool.name, tool.title, tool.description, tool.output_schema].map(str::len);
        Box::new(Listed {
            bytes: size
                + extras::describe(&mut input, tool, &api.settings)
                + texts.iter().sum::<usize>()
                + FRAME_BYTES,
            input: Arc::new(input),
            output: Some(tool.output_schema)
                .filter(|text| !text.is_empty())
                .and_then(|text| serde_json::from_str(text).ok())
                .map(Arc::new),
        })
    })
}

/// A tool as it is listed, and about how many bytes that takes.
pub(crate) fn tool(server: &Server, entry: Entry<'_>) -> (Tool, usize) {
    let (Listed { input, output, bytes }, tool) = (prepared(server, entry), entry.tool);
    let mut listed =
        Tool::new(tool.name, tool.description, Arc::clone(input)).with_annotations(annotations(tool));
    listed.title = Some(tool.title).filter(|title| !title.is_empty()).map(String::from);
    listed.output_schema.clone_from(output);
    (listed, *bytes)
}

pub(super) fn hints(risk: Risk) -> ToolAnnotations {
    let mut hints = ToolAnnotations::new().read_only(risk == Risk::Read);
    // For a write it stays unset, since false would promise that the tool only adds.
    hints.destructive_hint = (risk != Risk::Write).then_some(risk == Risk::Destructive);
    hints
}

fn annotations(tool: &oas_mcp_table::Tool) -> ToolAnnotations {
    let mut annotations = hints(tool.risk);
    annotations.destructive_hint = annotations.destructive_hint.or(tool.curation.only_adds.then_some(false));
    let implied = (tool.risk == Risk::Read || matches!(tool.method, "PUT" | "DELETE")).then_some(true);
    annotations.idempotent_hint = tool.curation.idempotent.or(implied);
    annotations.open_world_hint = tool.curation.open_world;
    annotations
}
