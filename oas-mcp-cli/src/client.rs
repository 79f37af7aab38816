//! The MCP clients that we write settings for, and the form of those settings.

use std::collections::BTreeSet;

use oas_mcp_runtime::__private::table::{Scheme, SchemeKind, Tool};
use oas_mcp_runtime::Table;
use oas_mcp_runtime::serde_json::{Value, json};

pub(crate) struct Client {
    /// The value of `--client` that chooses it.
    pub flag: &'static str,
    pub name: &'static str,
    /// The file that holds its settings.
    pub file: &'static str,
    /// The key that its servers are under.
    key: &'static str,
    /// How its settings refer to its own variable `NAME`, if they can.
    reference: Option<&'static str>,
}

pub(crate) const CLIENTS: [Client; 4] = [
    Client {
        flag: "claude-desktop",
        name: "Claude Desktop",
        file: "claude_desktop_config.json",
        key: "mcpServers",
        reference: None,
    },
    Client {
        flag: "claude-code",
        name: "Claude Code",
        file: ".mcp.json",
        key: "mcpServers",
        reference: Some("${NAME:-}"),
    },
    Client {
        flag: "cursor",
        name: "Cursor",
        file: ".cursor/mcp.json",
        key: "mcpServers",
        reference: Some("${env:NAME}"),
    },
    Client {
        flag: "vscode",
        name: "VS Code",
        file: ".vscode/mcp.json",
        key: "servers",
        reference: Some("${env:NAME}"),
    },
];

/// How a client is to start a server.
pub(crate) struct Launch {
    /// The server's name in the client.
    pub name: String,
    pub program: String,
    pub arguments: Vec<String>,
    /// The names of the variables that the server needs.
    pub variables: BTreeSet<String>,
}

impl Client {
    /// Whether it can give a server its own variables. If not, the user must write their values in.
    pub fn passes_variables_on(&self) -> bool {
        self.reference.is_some()
    }

    /// Returns the settings as JSON. They name the variables, and never hold their values.
    pub fn settings(&self, launch: &Launch) -> String {
        let mut server = json!({"command": launch.program, "args": launch.arguments});
        if self.passes_variables_on() {
            server["type"] = "stdio".into();
        }
        if !launch.variables.is_empty() {
            let reference = self.reference.unwrap_or_default();
            server["env"] = launch
                .variables
                .iter()
                .map(|name| (name, reference.replace("NAME", name)))
                .collect::<Value>();
        }
        format!("{:#}\n", json!({self.key: {&launch.name: server}}))
    }
}

/// Returns the names of the variables that hold a table's credentials, for a server that has these `flags`. Each is
/// a run option's key and one of its values.
pub(crate) fn credential_variables(
    table: &Table,
    flags: &[(String, String)],
    signed_in: &[usize],
) -> BTreeSet<String> {
    let mut options: Vec<(&str, &str)> = flags.iter().map(|(key, value)| (&**key, &**value)).collect();
    let replaces_bearer = options.iter().any(|(key, _)| key.starts_with("bearer_"));
    for (key, values) in
        table.defaults.iter().filter(|(key, _)| !(replaces_bearer && key.starts_with("bearer_")))
    {
        options.extend(values.iter().map(|value| (*key, *value)));
    }
    let mut names: BTreeSet<String> = table.fill_variables().map(variable_in).collect();
    names
        .extend(options.iter().filter(|(key, _)| key.ends_with("_env")).map(|(_, value)| variable_in(value)));
    let headers: Vec<&str> = options.iter().filter_map(|(key, value)| header_set_by(key, value)).collect();
    for scheme in schemes_to_fill(table, &headers, signed_in) {
        names.insert(variable_in(scheme.variable));
        if matches!(scheme.kind, SchemeKind::ClientCredentials(_)) {
            names.insert(format!("{}_CLIENT", scheme.variable));
        }
    }
    names
}

fn header_set_by<'v>(key: &str, value: &'v str) -> Option<&'v str> {
    match key {
        "header" | "header_env" => value.split([':', '=']).next().map(str::trim),
        _ => key.starts_with("bearer_").then_some("authorization"),
    }
}

/// Returns the schemes that a tool may still need once these headers are set. If they fill none, that is all of them.
fn schemes_to_fill(table: &Table, headers: &[&str], signed_in: &[usize]) -> Vec<&'static Scheme> {
    let is_filled = |index: usize| {
        signed_in.contains(&index) || headers.iter().any(|set| table.schemes[index].kind.uses_header(set))
    };
    if !(0..table.schemes.len()).any(is_filled) {
        return table.schemes.iter().collect();
    }
    let mut needed = BTreeSet::new();
    for Tool { security, .. } in table.tools {
        needed.extend(security.missing(is_filled));
        needed.extend(security.keys.iter().copied().filter(|index| !is_filled(*index)));
    }
    needed.into_iter().map(|index| &table.schemes[index]).collect()
}

/// Returns the `VAR` of an option's value, which is `VAR` or `NAME=VAR`.
pub(crate) fn variable_in(text: &str) -> String {
    text.rsplit('=').next().unwrap_or(text).trim().to_owned()
}
