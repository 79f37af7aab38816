//! The subcommand `list`. It needs no base URL and no credential.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::process::ExitCode;

use clap::ArgMatches;
use oas_mcp_table::{Skipped, Tool};
use serde_json::{Value, json};

use super::print;
use crate::schema::{Library, listed};
use crate::text::visible;
use crate::{Error, ServerBuilder};

/// A rule of thumb for JSON in English. Tokenisers differ, so no exact count is possible.
const BYTES_PER_TOKEN: usize = 4;

pub(super) fn list(builder: ServerBuilder, matches: &ArgMatches) -> Result<ExitCode, Error> {
    let builder = builder.layered()?;
    let listing = Listing::new(&builder);
    let text = if matches.get_flag("json") { format!("{:#}\n", listing.json()) } else { listing.text() };
    Ok(print(visible(&text).as_bytes()))
}

pub(super) struct Listing<'l> {
    /// With the approximate tokens that each costs a model.
    tools: Vec<(&'static Tool, usize)>,
    skipped: Vec<&'static Skipped>,
    handwritten: Vec<&'l str>,
}

impl<'l> Listing<'l> {
    pub fn new(builder: &'l ServerBuilder) -> Self {
        let mut tools = Vec::new();
        for api in &builder.apis {
            let library = Library::new(api.table, api.settings.upload_dir.is_some());
            tools.extend(api.table.tools.iter().map(|tool| {
                let (mut schema, bytes) = listed(&library, tool, &[], builder.settings.schemas);
                let schema_bytes = bytes
                    + crate::extras::describe(&mut schema, tool, &api.settings)
                    + tool.output_schema.len();
                (tool, (tool.name.len() + tool.description.len() + schema_bytes).div_ceil(BYTES_PER_TOKEN))
            }));
        }
        let skipped: Vec<&Skipped> = builder.apis.iter().flat_map(|api| api.table.skipped).collect();
        let handwritten: Vec<&str> =
            builder.handwritten.iter().flat_map(|set| &set.tools).map(|tool| &*tool.name).collect();
        Self { tools, skipped, handwritten }
    }

    /// The number of tools and their tokens.
    fn by_tag(&self) -> BTreeMap<&'static str, (usize, usize)> {
        let mut totals = BTreeMap::<_, (usize, usize)>::new();
        for (tag, tokens) in
            self.tools.iter().flat_map(|(tool, tokens)| tool.tags.iter().map(move |tag| (*tag, tokens)))
        {
            let total = totals.entry(tag).or_default();
            *total = (total.0 + 1, total.1 + tokens);
        }
        totals
    }

    pub fn json(&self) -> Value {
        let tools = self.tools.iter().map(|(tool, tokens)| {
            json!({
                "name": tool.name, "method": tool.method, "path": tool.path, "risk": tool.risk.as_str(),
                "title": tool.title, "tags": tool.tags, "deprecated": tool.deprecated, "tokens": tokens,
            })
        });
        let skipped = self.skipped.iter().map(|Skipped(method, path, reason)| json!({"method": method, "path": path, "reason": reason.to_string()}));
        let tags = self
            .by_tag()
            .into_iter()
            .map(|(tag, (tools, tokens))| json!({"name": tag, "tools": tools, "tokens": tokens}));
        json!({
            "tools": tools.collect::<Value>(), "skipped": skipped.collect::<Value>(), "tags": tags.collect::<Value>(),
            "handwritten": self.handwritten,
        })
    }

    fn text(&self) -> String {
        let mut text = String::new();
        let one_line = |path: &str| path.replace('\n', " ");
        let width = self.tools.iter().map(|(tool, _)| tool.name.len()).max().unwrap_or(0).max("TOOL".len());
        _ = writeln!(text, "{:width$}  {:11}  TOKENS  OPERATION", "TOOL", "RISK");
        for (tool, tokens) in &self.tools {
            _ = writeln!(
                text,
                "{:width$}  {:11}  {tokens:6}  {} {}",
                tool.name,
                tool.risk,
                tool.method,
                one_line(tool.path)
            );
        }
        for name in &self.handwritten {
            _ = writeln!(text, "{name:width$}  hand-written");
        }
        let tags = self.by_tag();
        let width = tags.keys().map(|tag| tag.chars().count()).max().unwrap_or(0).max("TAG".len());
        if !tags.is_empty() {
            _ = writeln!(text, "\n{:width$}  TOOLS   TOKENS", "TAG");
        }
        for (tag, (tools, tokens)) in tags {
            _ = writeln!(text, "{tag:width$}  {tools:5}  {tokens:7}");
        }
        if !self.skipped.is_empty() {
            text.push_str("\nLEFT OUT\n");
        }
        for Skipped(method, path, reason) in &self.skipped {
            _ = writeln!(text, "{method} {}: {reason}", one_line(path));
        }
        let tokens: usize = self.tools.iter().map(|(_, tokens)| tokens).sum();
        _ = writeln!(
            text,
            "\nTools: {}, about {tokens} tokens. Left out: {}.",
            self.tools.len(),
            self.skipped.len()
        );
        text
    }
}
