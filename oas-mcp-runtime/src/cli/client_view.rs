//! What `serve` would list to a client. It is worked out from the settings, and so needs no base URL and no credential.

use oas_mcp_table::run::Expose;
use oas_mcp_table::{Table, Tool};
use serde_json::{Value, json};

use crate::mcp::search_tools;
use crate::registry::needs_search;
use crate::server::ServerBuilder;

/// Returns about how many tokens this much JSON in English takes. Tokenisers differ, so no exact count is possible.
pub(super) fn tokens(bytes: usize) -> usize {
    const BYTES_PER_TOKEN: usize = 4;
    bytes.div_ceil(BYTES_PER_TOKEN)
}

pub(super) struct ClientView {
    /// Whether the client gets the search tools in place of the generated ones.
    is_searched: bool,
    generated: Vec<&'static str>,
    /// The names of the hand-written tools, the search tools and the script tools.
    others: Vec<String>,
    tokens: usize,
}

impl ClientView {
    /// `sizes` has the bytes of each of the generated `tools` in a list, which `is_partial` if a schema leaves
    /// something out.
    pub fn new(builder: &ServerBuilder, tools: &[&'static Tool], sizes: &[usize], is_partial: bool) -> Self {
        let options = &builder.config.options;
        let is_searched = needs_search(options.expose, options.max_tools, tools.len(), || sizes.iter().sum());
        let mut others: Vec<_> =
            builder.handwritten.iter().flat_map(|router| &router.tools).cloned().collect();
        if is_searched {
            let tables: Vec<&Table> = builder.apis.iter().map(|api| api.table).collect();
            others.extend(search_tools::definitions(&tables, tools));
        } else if is_partial && options.expose == Expose::Auto {
            let describe = search_tools::define_describe_part();
            let is_taken = tools.iter().any(|tool| tool.name == describe.name)
                || others.iter().any(|tool| tool.name == describe.name);
            if !is_taken {
                others.push(describe);
            }
        }
        #[cfg(feature = "scripts")]
        if options.scripts {
            use oas_mcp_table::Risk;

            let is_scriptable = |risk: &Risk| {
                tools.iter().any(|tool| tool.risk == *risk)
                    && !(options.confirm && *risk == Risk::Destructive)
            };
            let timeout = builder.apis.iter().map(|api| api.options.timeout).max().unwrap_or_default();
            crate::mcp::add_script_tools(&mut others, Risk::ALL.into_iter().filter(is_scriptable), timeout);
        }
        let other_sizes = others.iter().map(|tool| json!(tool).to_string().len());
        let (generated, sizes) = if is_searched { (&[][..], &[][..]) } else { (tools, sizes) };
        Self {
            is_searched,
            generated: generated.iter().map(|tool| tool.name).collect(),
            others: others.iter().map(|tool| tool.name.to_string()).collect(),
            // Each tool is rounded on its own, so that the total is the sum of the figures that `list` shows.
            tokens: sizes.iter().copied().chain(other_sizes).map(tokens).sum(),
        }
    }

    pub fn json(&self) -> Value {
        let names = self.generated.iter().copied().chain(self.others.iter().map(String::as_str));
        json!({"search": self.is_searched, "tools": names.collect::<Value>(), "tokens": self.tokens})
    }

    pub fn text(&self) -> String {
        let Self { tokens, .. } = self;
        let others = self.others.join(", ");
        if self.is_searched {
            format!(
                "A client gets search tools in their place, about {tokens} tokens: {others}.\n\
                 Try them with `call`. To list each tool instead, pass --expose tools.\n"
            )
        } else if others.is_empty() {
            "A client gets each of these tools.\n".to_owned()
        } else {
            format!("A client gets each of these tools, and also {others}: about {tokens} tokens in all.\n")
        }
    }
}
