//! Lists and answers the tools that run scripts, and the `describe_tool` that goes with them.

use std::time::Duration;

use oas_mcp_table::Risk;
use oas_mcp_table::run::ServerOptions;
use rmcp::model::{CallToolResult, ContentBlock, Tool};
use serde_json::{Value, json};

use super::annotations::risk_hints;
use super::result::{failure_result, reply_result};
use super::search_tools::{how_to_open, path_argument, path_in, refuse_unknown, required_text};
use crate::call::{AccessRules, ApiTool, Stopwatch, audit_refusal, no_failure, supervise};
use crate::present::Reader;
use crate::registry::{Registry, SearchTool};
use crate::script::{MAX_CALLS, Report, Script, Scripts, declarations, declare_part, tool_name};
use crate::types::{Caller, Error, Failure, Object, Reply};

const MAX_NAMES: usize = 20;
const RUN_ARGUMENTS: &[&str] = &["code"];

#[derive(Clone, Copy)]
pub(crate) enum ScriptTool {
    Describe,
    /// Runs a script whose calls have at most this risk.
    Run(Risk),
}

impl ScriptTool {
    fn name(self) -> &'static str {
        match self {
            Self::Describe => SearchTool::Describe.name(),
            Self::Run(risk) => tool_name(risk),
        }
    }

    /// Returns the names of the arguments that the tool takes.
    pub(super) fn arguments(self) -> &'static [&'static str] {
        match self {
            Self::Describe => &["names", "name", "path"],
            Self::Run(_) => RUN_ARGUMENTS,
        }
    }
}

pub(crate) struct ScriptTools {
    pub scripts: Scripts,
}

impl ScriptTools {
    pub(super) fn new(registry: &Registry, options: &ServerOptions) -> Result<Self, Error> {
        let tools = Self { scripts: Scripts::new(registry, options)? };
        // Under search, a generated tool is called through another, so its name may be any.
        let is_taken = |name: &&str| {
            registry.find_handwritten(name).is_some()
                || registry.offered().any(|tool| tool.definition.name == *name) && !registry.is_searched()
        };
        if let Some(name) = tools.all().map(ScriptTool::name).find(is_taken) {
            let complaint = format!("needs the name `{name}`, which another tool has; rename that one");
            return Err(Error::about_option("scripts", complaint));
        }
        Ok(tools)
    }

    pub fn find(&self, name: &str) -> Option<ScriptTool> {
        self.all().find(|tool| tool.name() == name)
    }

    /// Adds the tools to the first page of a list. One is left out if its scripts could call no tool of its risk.
    pub(super) fn add_to(&self, listed: &mut Vec<Tool>, registry: &Registry, caller: &Caller) {
        let is_usable =
            |risk: &Risk| registry.generated_for(caller).any(|tool| tool.definition.risk == *risk);
        add_script_tools(listed, self.scripts.risks.iter().copied().filter(is_usable), self.scripts.timeout);
    }

    /// Answers the `describe_tool` that goes with scripts.
    pub fn describe(
        &self,
        registry: &Registry,
        arguments: &Object,
        caller: &Caller,
    ) -> Result<Reply, Failure> {
        describe(registry, arguments, caller, self.scripts.confirmed_risk)
    }

    pub(super) async fn answer(
        &self,
        tool: ScriptTool,
        arguments: &Object,
        registry: &Registry,
        caller: &Caller,
    ) -> CallToolResult {
        let ScriptTool::Run(risk) = tool else {
            // Anyone may ask, because the answer holds only the tools that its caller may use.
            let (no_rules, stopwatch) = (AccessRules::default(), Stopwatch::start());
            let work = async { Ok(self.describe(registry, arguments, caller)?) };
            return match supervise(
                &no_rules,
                tool.name().into(),
                Risk::Read,
                caller,
                &stopwatch,
                work,
                no_failure,
            )
            .await
            {
                Ok(reply) => reply_result(reply, tool.name(), false),
                Err(interruption) => failure_result(interruption.into()),
            };
        };
        match code_in(arguments) {
            Ok(code) => script_result(
                self.scripts.run(registry, Script { code, risk, caller, reader: Reader::Model }).await,
            ),
            Err(failure) => {
                audit_refusal(tool.name(), caller, failure.kind());
                failure_result(failure)
            }
        }
    }

    fn all(&self) -> impl Iterator<Item = ScriptTool> {
        let risks = self.scripts.risks.iter().copied().chain(self.scripts.confirmed_risk);
        [ScriptTool::Describe].into_iter().chain(risks.map(ScriptTool::Run))
    }
}

/// Adds a script tool for each of these risks to a list. Their `describe_tool` takes the place of search's.
pub(crate) fn add_script_tools(listed: &mut Vec<Tool>, risks: impl Iterator<Item = Risk>, timeout: Duration) {
    listed.retain(|tool| tool.name != ScriptTool::Describe.name());
    listed.push(define_describe());
    listed.extend(risks.map(|risk| define_run(risk, timeout)));
}

pub(crate) fn code_in(arguments: &Object) -> Result<&str, Failure> {
    refuse_unknown(arguments, RUN_ARGUMENTS)?;
    required_text(arguments, "code")
}

/// What the script returned is the first block. Its logs follow in another, and then our notes.
pub(crate) fn script_result(Report { result, logs, notes, .. }: Report) -> CallToolResult {
    result.map_or_else(failure_result, |json| {
        let texts = [json, logs, notes.join("\n")].into_iter().filter(|text| !text.trim().is_empty());
        CallToolResult::success(texts.map(ContentBlock::text).collect())
    })
}

fn define_run(risk: Risk, timeout: Duration) -> Tool {
    let reach = match risk {
        Risk::Read => "read",
        Risk::Write => "read and write",
        Risk::Destructive => "read, write and destructive",
    };
    let description = format!(
        "Runs plain JavaScript (no TypeScript) that calls {reach} tools. Use it to count, filter, join or repeat calls. \
         Get the types from describe_tool first.
`await api.NAME(args)` gives a tool's whole parsed reply; `.items(args)` iterates all pages of a list, even as you write; \
`.response(args)` gives {{status, headers, body}}. A failed call throws an error with `status` and `body`. \
Promise.all runs calls side by side. Integers over 2^53 are BigInts. `base64.encode(text)` and `base64.decode(text)` \
are UTF-8-safe. You get only what you `return` and `console.log`, so keep it small. No network, files, timers or saved \
state. Limits: {timeout:?}, {MAX_CALLS} calls. A failure lists the writes sent.
Example, with made-up tools:
const ids = [];
for await (const pet of api.listPets.items({{status: \"sold\"}})) if (pet.age > 9) ids.push(pet.id);
const owners = await Promise.all(ids.map(id => api.getOwner({{id}})));
return owners.map(o => o.name);"
    );
    let code = json!({"type": "string", "description": "The body of an async function."});
    Tool::new(tool_name(risk), description, one_argument("code", &code)).with_annotations(risk_hints(risk))
}

fn define_describe() -> Tool {
    let description =
        "Gives tools' full descriptions, and TypeScript declarations of their arguments and replies.";
    let names = json!({"type": "array", "items": {"type": "string"}, "description": "The tools' names."});
    let mut schema = one_argument("names", &names);
    schema["properties"]["path"] = path_argument();
    Tool::new(ScriptTool::Describe.name(), description, schema).with_annotations(risk_hints(Risk::Read))
}

fn one_argument(name: &str, schema: &Value) -> Object {
    rmcp::model::object(
        json!({"type": "object", "properties": {name: schema}, "required": [name], "additionalProperties": false}),
    )
}

/// A name that is wrong gets a note, so that the others need not be asked for again.
fn describe(
    registry: &Registry,
    arguments: &Object,
    caller: &Caller,
    confirmed_risk: Option<Risk>,
) -> Result<Reply, Failure> {
    let (mut tools, mut failures) = (Vec::<ApiTool<'_>>::new(), Vec::new());
    for name in names_in(arguments)? {
        match registry.require_generated(&name, caller) {
            Ok(_) if !registry.rules.permit(caller, &name) => {
                failures.push(Failure::forbidden(&name, caller));
            }
            Ok(_) if tools.iter().any(|tool| tool.definition.name == name) => {}
            Ok(tool) => tools.push(tool),
            Err(failure) => failures.push(failure),
        }
    }
    let mut notes: Vec<String> = failures.iter().map(Failure::to_string).collect();
    let Some(limit) = tools.iter().map(|tool| tool.api.options.max_result_bytes).max() else {
        return Err(Failure::of(failures[0].kind(), notes.join("\n")));
    };
    if let Some(path) = path_in(arguments)? {
        let [tool] = tools[..] else { return Err(Failure::argument("path", "needs the name of one tool")) };
        let part = registry.part_of_input(tool, path)?;
        let mut reply = Reply::from(declare_part(&part.schema.into()));
        reply.notes = notes.into_iter().chain(part.is_partial.then(how_to_open)).collect();
        return Ok(reply);
    }
    let mut text = declarations(registry, &tools, limit);
    while text.len() > limit
        && tools.len() > 1
        && let Some(last) = tools.pop()
    {
        notes.push(format!("`{}` did not fit; ask for it again.", last.definition.name));
        text = declarations(registry, &tools, limit);
    }
    for tool in tools.iter().filter(|tool| Some(tool.definition.risk) == confirmed_risk) {
        let name = tool.definition.name;
        notes.push(format!(
            "`{name}` needs the user's confirmation, so call it directly, outside any script."
        ));
    }
    notes.extend(tools.iter().any(|tool| registry.schemas_of(*tool).is_partial).then(how_to_open));
    let mut reply = Reply::from(text);
    reply.notes = notes;
    Ok(reply)
}

/// Reads at least one name. Models also write `name`, as the tool takes it without scripts, and a list as a string.
fn names_in(arguments: &Object) -> Result<Vec<String>, Failure> {
    refuse_unknown(arguments, ScriptTool::Describe.arguments())?;
    let mut names = Vec::new();
    for value in ["names", "name"].iter().filter_map(|key| arguments.get(*key)) {
        for item in oas_mcp_schema::one_or_many(value) {
            let words = item.as_str().unwrap_or_default().split([',', ' ', '[', ']', '"']);
            names.extend(words.filter(|word| !word.is_empty()).map(String::from));
        }
    }
    if names.is_empty() || names.len() > MAX_NAMES {
        return Err(Failure::argument(
            "names",
            format_args!("must be a list of 1 to {MAX_NAMES} names of tools"),
        ));
    }
    Ok(names)
}
