//! A server as the console sees it. Each answer is JSON for the page.

use clap::ArgMatches;
use oas_mcp_table::Risk;
use serde_json::{Value, json};

use super::left_out::LeftOut;
use super::list::Listing;
use super::preview::preview;
use super::program::{configured, without_base_url};
use super::reply_fields::reply_fields;
use crate::mcp::{failure_result, listed_tool, reply_result};
use crate::registry::Registry;
use crate::server::{Server, ServerBuilder, call_as_model};
use crate::types::{Caller, Error, Failure, FailureKind, Object};

/// A page would be slow to lay out more of a request's text than this.
const MAX_SHOWN_BYTES: usize = 20_000;

/// What the console needs of a server.
#[expect(missing_debug_implementations, reason = "only the command holds one")]
pub struct Inspector {
    server: Server,
    listing: Value,
    left_out: LeftOut,
    /// Why no call can be made. A document with no base URL can still be browsed.
    obstacle: Option<String>,
}

impl Inspector {
    /// Builds the server under the flags and the environment.
    ///
    /// # Errors
    /// If a setting is unusable.
    pub fn new(builder: ServerBuilder, matches: &ArgMatches) -> Result<Self, Error> {
        let builder = configured(builder, matches, false).map_err(Error::for_command_line)?;
        let mut listing = Listing::new(&builder)?.json();
        let table = builder.apis[0].table;
        let left_out = LeftOut::new(table);
        let (builder, obstacle) = without_base_url(builder);
        listing["title"] = table.title.into();
        listing["skipped"] = left_out.json();
        listing["obstacle"] = obstacle.clone().into();
        let server = builder.assemble().map_err(Error::for_command_line)?;
        listing["base_url"] =
            server.endpoint.handler.registry().apis[0].upstream.address.base.as_str().into();
        #[cfg(feature = "scripts")]
        if let Some(tools) = server.endpoint.handler.script_tools() {
            listing["script_risks"] = tools.scripts.risks.iter().map(|risk| risk.as_str()).collect();
        }
        Ok(Self { server, listing, left_out, obstacle })
    }

    /// Returns what `list --json` prints, with the API's title and address, and more about what is left out.
    pub fn listing(&self) -> &Value {
        &self.listing
    }

    /// Returns the tools that match, the operations that do but are left out, and those of them that fit better than
    /// any tool. Each list has the best first.
    pub fn search(&self, query: &str) -> Value {
        let found = self.registry().search(query, &Caller::local());
        json!({
            "tools": found.tools.iter().map(|(tool, _)| tool.definition.name).collect::<Value>(),
            "left_out": self.left_out.search(query, false),
            "better": self.left_out.search(query, true),
        })
    }

    /// Returns the documented fields of a tool's reply, at the end of these steps of a dot path.
    pub fn reply_fields(&self, name: &str, steps: &[String]) -> Option<Value> {
        let tool = self.registry().find_generated(name)?;
        let reply = tool.api.replies.of(tool.definition);
        Some(reply.map_or_else(|| json!([]), |(reply, walker)| reply_fields(walker, &reply, steps)))
    }

    /// Returns a tool as MCP lists it, and its risk.
    pub fn tool(&self, name: &str) -> Option<(Value, Risk)> {
        let tool = self.registry().find_generated(name)?;
        Some((json!(listed_tool(self.registry(), tool)), tool.definition.risk))
    }

    /// Returns the request that these arguments make, with its secrets masked, or else the result that refuses them.
    pub async fn preview(&self, name: &str, arguments: Object) -> Value {
        match preview(self.registry(), name, arguments, MAX_SHOWN_BYTES).await {
            Ok(request) => json!({"request": request}),
            Err(failure) => json!({"result": failure_result(failure)}),
        }
    }

    /// Makes a call. Returns the result that a model would get, and the API's status if it gave one.
    pub async fn call(&self, name: &str, arguments: Object) -> Value {
        let outcome = match &self.obstacle {
            Some(obstacle) => Err(Failure::not_sent(FailureKind::Refused, obstacle)),
            None => call_as_model(&self.server, name, arguments).await,
        };
        let is_structured = self
            .registry()
            .find_generated(name)
            .is_some_and(|tool| tool.api.replies.is_structured(tool.definition));
        let status = outcome.as_ref().map_or_else(Failure::status, |reply| Some(reply.status));
        let result = outcome.map_or_else(failure_result, |reply| reply_result(reply, name, is_structured));
        json!({"status": status, "result": result})
    }

    /// Runs a script whose calls have at most this risk. Returns the result that a model would get, and each call.
    #[cfg(feature = "scripts")]
    pub async fn run_script(&self, risk: Risk, code: &str) -> Value {
        use crate::present::Reader;

        let tool = crate::script::tool_name(risk);
        let report = match &self.obstacle {
            Some(obstacle) => Failure::not_sent(FailureKind::Refused, obstacle).into(),
            None => super::script::run_script(&self.server.endpoint.handler, tool, code, Reader::Model).await,
        };
        let calls: Vec<Value> = (report.calls.iter())
            .map(|call| {
                json!({
                    "line": call.line,
                    "tool": call.tool,
                    "arguments": call.shown_arguments(),
                    "outcome": call.outcome.describe(),
                    "failed": !call.outcome.is_success(),
                    "milliseconds": call.duration.as_millis(),
                })
            })
            .collect();
        json!({"calls": calls, "result": crate::mcp::script_result(report)})
    }

    /// Returns a tool's declaration in TypeScript, as `describe_tool` gives it.
    #[cfg(feature = "scripts")]
    pub fn declaration(&self, name: &str) -> Option<String> {
        let tool = self.registry().find_generated(name)?;
        Some(crate::script::declarations(self.registry(), &[tool], tool.api.options.max_result_bytes))
    }

    fn registry(&self) -> &Registry {
        self.server.endpoint.handler.registry()
    }
}
