//! The subcommand `list`. It needs no base URL and no credential.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::process::ExitCode;

use clap::ArgMatches;
use oas_mcp_table::text::{reads_option, visible};
use oas_mcp_table::{Reason, Skipped, Tool};
use serde_json::{Value, json};

use super::client_view::{ClientView, tokens};
use super::output::print;
use crate::call::reply_types;
use crate::registry::{input_schema, listed_bytes};
use crate::schema::{Library, ReplySchemas};
use crate::server::ServerBuilder;
use crate::types::Error;

/// If more operations than this are left out, they are counted by reason unless the user asks for each.
const MAX_NAMED_LEFT_OUT: usize = 10;

pub(super) fn list(builder: &ServerBuilder, matches: &ArgMatches) -> Result<ExitCode, Error> {
    let listing = Listing::new(builder)?;
    let text = if matches.get_flag("json") {
        format!("{:#}\n", listing.json())
    } else {
        listing.text(matches.get_flag("all"))
    };
    Ok(print(visible(&text).as_bytes()))
}

pub(super) struct Listing<'l> {
    rows: Vec<Row>,
    skipped: Vec<&'static Skipped>,
    handwritten: Vec<&'l str>,
    client: ClientView,
}

struct Row {
    tool: &'static Tool,
    /// About how many tokens the tool costs a model.
    tokens: usize,
}

#[derive(Default)]
struct Total {
    tools: usize,
    tokens: usize,
}

impl<'l> Listing<'l> {
    pub fn new(builder: &'l ServerBuilder) -> Result<Self, Error> {
        let hidden = builder.hidden_tools()?;
        let (mut rows, mut sizes, mut is_partial) = (Vec::new(), Vec::new(), false);
        for api in &builder.apis {
            let library = Library::new(api.table, api.options.upload_dir.is_some());
            let replies = ReplySchemas::new(api.table);
            for tool in api.table.tools.iter().filter(|tool| !hidden.contains(tool.name)) {
                let input = input_schema(
                    &library,
                    tool,
                    &[],
                    &reply_types(tool),
                    &api.options,
                    builder.config.options.schemas,
                );
                let output_bytes = replies.output_schema(tool).map_or(0, |output| output.bytes);
                let bytes = listed_bytes(tool, input.bytes + output_bytes);
                sizes.push(bytes);
                is_partial |= input.is_partial;
                rows.push(Row { tool, tokens: tokens(bytes) });
            }
        }
        let tools: Vec<&Tool> = rows.iter().map(|row| row.tool).collect();
        Ok(Self {
            client: ClientView::new(builder, &tools, &sizes, is_partial),
            rows,
            skipped: builder.apis.iter().flat_map(|api| api.table.skipped).collect(),
            handwritten: builder
                .handwritten
                .iter()
                .flat_map(|router| &router.tools)
                .map(|tool| &*tool.name)
                .collect(),
        })
    }

    fn totals_by_tag(&self) -> BTreeMap<&'static str, Total> {
        let mut totals = BTreeMap::<_, Total>::new();
        for Row { tool, tokens } in &self.rows {
            for tag in tool.tags {
                let total = totals.entry(*tag).or_default();
                total.tools += 1;
                total.tokens += tokens;
            }
        }
        totals
    }

    /// Returns a pattern for each POST that seems only to read.
    fn proposed_reads(&self) -> Vec<String> {
        let readers = self.skipped.iter().filter(|skipped| skipped.reason == Reason::SeemsToRead);
        readers.map(|Skipped { method, path, .. }| format!("{method} {path}")).collect()
    }

    pub fn json(&self) -> Value {
        let tools = self.rows.iter().map(|Row { tool, tokens }| {
            json!({
                "name": tool.name, "method": tool.method, "path": tool.path, "risk": tool.risk.as_str(),
                "title": tool.title, "tags": tool.tags, "deprecated": tool.deprecated, "tokens": tokens,
                "paging": tool.paging.is_known().then(|| tool.paging.to_string()),
            })
        });
        let skipped = self.skipped.iter().map(|Skipped { method, path, reason, .. }| {
            json!({"method": method, "path": path, "reason": reason.to_string()})
        });
        let tags = self
            .totals_by_tag()
            .into_iter()
            .map(|(tag, Total { tools, tokens })| json!({"name": tag, "tools": tools, "tokens": tokens}));
        json!({
            "tools": tools.collect::<Value>(), "skipped": skipped.collect::<Value>(), "tags": tags.collect::<Value>(),
            "handwritten": self.handwritten, "proposed_reads": self.proposed_reads(), "client": self.client.json(),
        })
    }

    fn text(&self, names_all: bool) -> String {
        let mut text = String::new();
        self.write_tools(&mut text);
        self.write_tags(&mut text);
        self.write_left_out(&mut text, names_all);
        let proposed = self.proposed_reads();
        if !proposed.is_empty() {
            text.push_str(
                "\nSome POSTs seem only to read. Name those that do with --reads, or in a policy:\n",
            );
            _ = writeln!(text, "{}", reads_option(&proposed));
        }
        let tokens: usize = self.rows.iter().map(|row| row.tokens).sum();
        _ = writeln!(
            text,
            "\nTools: {}, about {tokens} tokens. Left out: {}.",
            self.rows.len(),
            self.skipped.len()
        );
        text + &self.client.text()
    }

    fn write_left_out(&self, text: &mut String, names_all: bool) {
        if self.skipped.is_empty() {
            return;
        }
        if names_all || self.skipped.len() <= MAX_NAMED_LEFT_OUT {
            text.push_str("\nLEFT OUT\n");
            for Skipped { method, path, reason, .. } in &self.skipped {
                _ = writeln!(text, "{method} {}: {reason}", on_one_line(path));
            }
            return;
        }
        let mut counts = BTreeMap::<String, usize>::new();
        for skipped in &self.skipped {
            *counts.entry(skipped.reason.to_string()).or_default() += 1;
        }
        text.push_str("\nLEFT OUT  WHY (--all names each operation)\n");
        for (reason, count) in counts {
            _ = writeln!(text, "{count:8}  {reason}");
        }
    }

    fn write_tools(&self, text: &mut String) {
        let width = self.rows.iter().map(|row| row.tool.name.len()).fold("TOOL".len(), usize::max);
        _ = writeln!(text, "{:width$}  {:11}  TOKENS  OPERATION", "TOOL", "RISK");
        for Row { tool, tokens } in &self.rows {
            let paging =
                if tool.paging.is_known() { format!("  (pages: {})", tool.paging) } else { String::new() };
            _ = writeln!(
                text,
                "{:width$}  {:11}  {tokens:6}  {} {}",
                tool.name,
                tool.risk,
                tool.method,
                on_one_line(&format!("{}{paging}", tool.path))
            );
        }
        for name in &self.handwritten {
            _ = writeln!(text, "{name:width$}  hand-written");
        }
    }

    fn write_tags(&self, text: &mut String) {
        let totals = self.totals_by_tag();
        if totals.is_empty() {
            return;
        }
        let width = totals.keys().map(|tag| tag.chars().count()).fold("TAG".len(), usize::max);
        _ = writeln!(text, "\n{:width$}  TOOLS   TOKENS", "TAG");
        for (tag, Total { tools, tokens }) in totals {
            _ = writeln!(text, "{tag:width$}  {tools:5}  {tokens:7}");
        }
    }
}

fn on_one_line(path: &str) -> String {
    path.replace('\n', " ")
}
