//! Runs a script for the subcommand `call` and for the console.

use oas_mcp_table::Risk;

use crate::mcp::{Handler, Scope, ScriptTool};
use crate::present::Reader;
use crate::script::{Report, Script, tool_name};
use crate::types::{Caller, Failure, FailureKind};

/// Whether a name is that of a script tool, even if this server does not have it.
pub(super) fn is_script_tool(name: &str) -> bool {
    Risk::ALL.map(tool_name).contains(&name)
}

/// Runs a script as the local user, through the script tool of this name.
pub(super) async fn run_script(handler: &Handler, tool: &str, code: &str, reader: Reader) -> Report {
    let Some(tools) = handler.script_tools() else {
        return Failure::of(FailureKind::UnknownTool, "Scripts are off; pass --scripts.").into();
    };
    let Some(ScriptTool::Run(risk)) = tools.find(tool) else {
        let names: Vec<&str> = tools.scripts.risks.iter().copied().map(tool_name).collect();
        let message = format!("`{tool}` runs no script here. With these tools, use {}.", names.join(" or "));
        return Failure::of(FailureKind::UnknownTool, message).into();
    };
    let script = Script { code, risk, caller: &Caller::local(), reader };
    Scope::outermost(handler).run(Box::pin(tools.scripts.run(handler.registry(), script))).await
}
