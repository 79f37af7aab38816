//! Lists and answers the few tools through which all the others are found, read and called.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use oas_mcp_table::text::abridged;
use oas_mcp_table::{Risk, Skipped, Table};
use rmcp::model::Tool;
use serde_json::{Value, json};

use super::annotations::risk_hints;
use super::argument_outline::argument_outline;
use crate::call::{ApiTool, RiskCeiling};
use crate::registry::{Registry, SearchTool};
use crate::search::MAX_QUERY_BYTES;
use crate::types::{Caller, Failure, Object, Reply};

const DEFAULT_LIMIT: usize = 8;
const MAX_LIMIT: usize = 50;
const MAX_SWITCHED_OFF: usize = 3;
const TAG_BYTES: usize = 600;

/// A call of a generated tool, whether the client named it or went through a search tool.
pub(crate) struct GeneratedCall<'r> {
    pub tool: ApiTool<'r>,
    pub arguments: Object,
    pub ceiling: Option<RiskCeiling>,
}

/// Returns the search tools as this caller sees them. One that could call nothing is left out.
pub(super) fn listed(registry: &Registry, caller: &Caller) -> Vec<Tool> {
    let usable: Vec<&oas_mcp_table::Tool> =
        registry.generated_for(caller).map(|tool| tool.definition).collect();
    definitions(&registry.apis.iter().map(|api| api.table).collect::<Vec<_>>(), &usable)
}

/// Returns the search tools for one who may use these tools of the tables.
pub(crate) fn definitions(tables: &[&Table], usable: &[&oas_mcp_table::Tool]) -> Vec<Tool> {
    let name = json!({"type": "string", "description": "A name from search_tools."});
    let mut tools = vec![
        define(
            SearchTool::Search,
            search_description(tables, usable),
            json!({
                "query": {"type": "string", "description": "What to do, in plain words: a verb and its object, or a whole task."},
                "limit": {"type": "integer", "minimum": 1, "maximum": MAX_LIMIT, "default": DEFAULT_LIMIT},
            }),
        ),
        define(
            SearchTool::Describe,
            "Gives a tool's full description and its input schema.".to_owned(),
            json!({"name": name, "path": path_argument()}),
        ),
    ];
    let arguments = json!({"type": "object", "description": "As the tool's input schema has them.", "additionalProperties": true});
    for risk in Risk::ALL {
        if usable.iter().any(|tool| tool.risk == risk) {
            let description = format!("Calls a tool whose risk is {risk}.");
            tools.push(define(
                SearchTool::Call(risk),
                description,
                json!({"name": name, "arguments": arguments}),
            ));
        }
    }
    tools
}

/// Returns `describe_tool` as it stands beside listed tools.
pub(crate) fn define_describe_part() -> Tool {
    let description = "Gives the parts of a tool's input schema that are marked as not listed.".to_owned();
    let name = json!({"type": "string", "description": "The tool's name."});
    define(SearchTool::Describe, description, json!({"name": name, "path": path_argument()}))
}

pub(super) fn path_argument() -> Value {
    let about = "Opens a part that is not listed, as body.address. Lists need no step, and a subtype's name is one: body.pets.cat";
    json!({"type": "string", "description": about})
}

/// Reads the `path` of `describe_tool`. Models write null or nothing for one that they mean to leave out.
pub(super) fn path_in(arguments: &Object) -> Result<Option<&str>, Failure> {
    match arguments.get("path") {
        None | Some(Value::Null) => Ok(None),
        Some(Value::String(path)) => Ok(Some(path.trim()).filter(|path| !path.is_empty())),
        Some(_) => Err(Failure::argument("path", "must be a string, such as body.address")),
    }
}

/// Returns the note for an answer in which something is not listed.
pub(super) fn how_to_open() -> String {
    "To see what is not listed, call describe_tool again with its `path`, from the argument down.".to_owned()
}

fn define(tool: SearchTool, description: String, properties: Value) -> Tool {
    let (required, risk) = match tool {
        SearchTool::Search => ("query", Risk::Read),
        SearchTool::Describe => ("name", Risk::Read),
        SearchTool::Call(risk) => ("name", risk),
    };
    let members = [
        ("type", "object".into()),
        ("properties", properties),
        ("required", json!([required])),
        ("additionalProperties", false.into()),
    ];
    let schema: Object = members.into_iter().map(|(key, value)| (key.to_owned(), value)).collect();
    Tool::new(tool.name(), description, schema).with_annotations(risk_hints(risk))
}

fn search_description(tables: &[&Table], usable: &[&oas_mcp_table::Tool]) -> String {
    let titles: Vec<&str> =
        tables.iter().map(|table| table.title).filter(|title| !title.is_empty()).collect();
    let api = if titles.is_empty() { "the API".to_owned() } else { abridged(&titles.join(", "), 200) };
    format!(
        "Finds tools among the {} of {api}, best first, with the first one's arguments. For another's, or for more detail, use {}.{}",
        usable.len(),
        SearchTool::Describe.name(),
        main_tags(usable)
    )
}

/// Names the tags that have the most tools, as far as they fit.
fn main_tags(tools: &[&oas_mcp_table::Tool]) -> String {
    let mut counts = BTreeMap::<&str, usize>::new();
    for tag in tools.iter().flat_map(|tool| tool.tags) {
        *counts.entry(tag).or_default() += 1;
    }
    let mut counts = Vec::from_iter(counts);
    counts.sort_by_key(|(_, count)| Reverse(*count));
    let mut text = String::new();
    for (tag, _) in counts {
        if text.len() + tag.len() < TAG_BYTES {
            text.push_str(if text.is_empty() { " Main tags: " } else { ", " });
            text.push_str(tag);
        }
    }
    text
}

pub(crate) fn search(registry: &Registry, arguments: &Object, caller: &Caller) -> Result<Reply, Failure> {
    refuse_unknown(arguments, SearchTool::Search.arguments())?;
    let limit = read_limit(arguments.get("limit").unwrap_or(&Value::Null))?;
    let query = required_text(arguments, "query")?;
    let found = registry.search(query, caller);
    let mut tools = Vec::new();
    for &(tool, supplies) in found.tools.iter().take(limit) {
        let mut about = summary(tool.definition);
        if let Some(argument) = supplies {
            about["supplies"] = argument.into();
        }
        if tools.is_empty()
            && let Some(outline) = argument_outline(&registry.schemas_of(tool).input)
        {
            about["arguments"] = outline;
        }
        if tools.is_empty() && !tool.definition.outline.is_empty() {
            about["reply"] = tool.definition.outline.into();
        }
        tools.push(about);
    }
    let mut answer = json!({"tools": tools});
    let mut notes = Vec::new();
    if !found.switched_off.is_empty() {
        answer["switched_off"] = found
            .switched_off
            .into_iter()
            .take(MAX_SWITCHED_OFF)
            .map(|skipped| switched_off(registry, skipped))
            .collect();
        notes.push(
            "What is under switched_off fits better, but cannot be called. If you need it, tell the user."
                .to_owned(),
        );
    } else if tools.is_empty() {
        notes.push("No tool matches. Try other words for the thing, or one of the tags.".to_owned());
    }
    if query.len() > MAX_QUERY_BYTES {
        notes.push(format!("Only the first {MAX_QUERY_BYTES} bytes of the query were read."));
    }
    let mut reply = Reply::from(answer);
    reply.notes = notes;
    Ok(reply)
}

fn switched_off(registry: &Registry, skipped: &Skipped) -> Value {
    json!({
        "name": skipped.name,
        "method": skipped.method,
        "path": skipped.path,
        "description": skipped.title,
        "to_switch_on": registry.what_to_allow(skipped),
    })
}

pub(crate) fn describe(registry: &Registry, arguments: &Object, caller: &Caller) -> Result<Reply, Failure> {
    refuse_unknown(arguments, SearchTool::Describe.arguments())?;
    let tool = registry.require_generated(required_text(arguments, "name")?, caller)?;
    if !registry.rules.permit(caller, tool.definition.name) {
        return Err(Failure::forbidden(tool.definition.name, caller));
    }
    let (answer, is_partial) = match path_in(arguments)? {
        Some(path) => {
            let part = registry.part_of_input(tool, path)?;
            (json!({"name": tool.definition.name, "path": path, "schema": part.schema}), part.is_partial)
        }
        None => (describe_whole(registry, tool), registry.schemas_of(tool).is_partial),
    };
    let mut reply = Reply::from(answer);
    reply.notes.extend(is_partial.then(how_to_open));
    Ok(reply)
}

fn describe_whole(registry: &Registry, tool: ApiTool<'_>) -> Value {
    let schemas = registry.schemas_of(tool);
    let mut about = summary(tool.definition);
    if !registry.is_searched() {
        about["call_with"] = tool.definition.name.into();
    }
    about["description"] = tool.definition.description.into();
    about["inputSchema"] = Object::clone(&schemas.input).into();
    if let Some(outline) = tool.api.replies.outline(tool.definition) {
        about["reply"] = outline.into();
    }
    if let Some(output) = &schemas.output {
        about["replySchema"] = output["properties"]["result"].clone();
    }
    about
}

/// Returns the call that the arguments of a [`SearchTool::Call`] stand for.
pub(crate) fn inner_call<'r>(
    registry: &'r Registry,
    risk: Risk,
    mut arguments: Object,
    caller: &Caller,
) -> Result<GeneratedCall<'r>, Failure> {
    refuse_unknown(&arguments, SearchTool::Call(risk).arguments())?;
    let tool = registry.require_generated(required_text(&arguments, "name")?, caller)?;
    let inner = inner_arguments(arguments.remove("arguments").unwrap_or_default());
    let arguments = inner.ok_or_else(|| Failure::argument("arguments", "must be an object"))?;
    Ok(GeneratedCall { tool, arguments, ceiling: Some(RiskCeiling { risk, tool_for: call_tool_for }) })
}

/// Reads the `arguments` of a [`SearchTool::Call`].
pub(super) fn inner_arguments(value: Value) -> Option<Object> {
    match value {
        Value::Null => Some(Object::new()),
        Value::Object(inner) => Some(inner),
        // Models often write an object as a string of JSON.
        Value::String(json) => serde_json::from_slice(&oas_mcp_schema::expose_rounding(json.as_bytes())).ok(),
        _ => None,
    }
}

fn call_tool_for(risk: Risk) -> &'static str {
    SearchTool::Call(risk).name()
}

fn summary(tool: &oas_mcp_table::Tool) -> Value {
    json!({
        "name": tool.name,
        "method": tool.method,
        "path": tool.path,
        "description": abridged(tool.description.lines().next().unwrap_or_default(), 160),
        "risk": tool.risk.as_str(),
        "call_with": call_tool_for(tool.risk),
    })
}

/// Models write a whole number as `5`, `5.0` or `"5"`.
fn read_limit(value: &Value) -> Result<usize, Failure> {
    let digits = match value {
        Value::Null => return Ok(DEFAULT_LIMIT),
        Value::Number(number) => number.as_f64().map(|number| number.to_string()),
        Value::String(text) => Some(text.clone()),
        _ => None,
    };
    match digits.and_then(|digits| digits.parse::<usize>().ok()) {
        Some(limit) if limit > 0 => Ok(limit.min(MAX_LIMIT)),
        _ => Err(Failure::argument("limit", "must be a whole number above zero")),
    }
}

pub(super) fn refuse_unknown(arguments: &Object, known: &[&str]) -> Result<(), Failure> {
    let Some(unknown) = arguments.keys().find(|name| !known.contains(&name.as_str())) else { return Ok(()) };
    let advice = if known.contains(&"arguments") { ", and a tool's own go inside `arguments`" } else { "" };
    let complaint = format!("is not known here; there are `{}`{advice}", known.join("` and `"));
    Err(Failure::argument(&abridged(unknown, 80), complaint))
}

pub(super) fn required_text<'a>(arguments: &'a Object, name: &str) -> Result<&'a str, Failure> {
    arguments
        .get(name)
        .and_then(Value::as_str)
        .ok_or_else(|| Failure::argument(name, "is required, as a string"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_limit_is_read_as_models_write_it() {
        for (written, limit) in
            [(json!(null), 8), (json!(5), 5), (json!(5.0), 5), (json!("5"), 5), (json!(500), 50)]
        {
            assert_eq!(read_limit(&written), Ok(limit), "{written}");
        }
        for written in [json!(0), json!(-1), json!(2.5), json!("many"), json!([5])] {
            assert!(read_limit(&written).is_err(), "{written}");
        }
    }
}
