//! The fifth stage: each selected operation becomes a tool, with its input schema and its request plan.

mod argument_name;
mod body;
mod inputs;
mod path;

use oas_mcp_table::{Body, Definition, Security, Skipped, Table, Tool};
use serde_json::{Map, Value, json};

use crate::diagnostic::{Code, Finding, Report};
use crate::index::{Index, Operation};
use crate::limits::MAX_TABLE_BYTES;
use crate::load::{Document, Node};
use crate::options::Options;
use crate::resolve::{self, Requirement, SecuritySchemes, check_base_url, first_server};
use crate::schema::{DESCRIPTION_BYTES, Definitions, Schemas};
use crate::select::Choice;
use crate::text::{line, prose};

/// Claude Code cuts a tool's description, and a server's instructions, at 2 KB.
pub(crate) const PROSE_BYTES: usize = 2000;

pub(crate) struct Lowered {
    pub table: Table,
    /// Each tool's input schema, for the generated types.
    pub inputs: Vec<Value>,
    pub definitions: Definitions,
}

struct Lowerer<'d> {
    document: &'d Document<'d>,
    schemas: Schemas<'d>,
    security: SecuritySchemes<'d>,
    base_url: Option<String>,
    /// The user gave `base_url`, which replaces every server in the document.
    ignores_servers: bool,
}

pub(crate) fn lower<'d>(
    document: &'d Document<'d>,
    index: &Index<'d>,
    choices: &[Choice<'_, 'd>],
    env_prefix: String,
    options: &Options,
    report: &mut Report,
) -> Lowered {
    let root = document.root();
    resolve::report_own_repeats(root, report);
    let base_url = match &options.base_url {
        Some(given) => check_base_url(given).map_err(|finding| report.add(finding)).ok(),
        None => first_server(document, root, report)
            .or_else(|| own_server(document, index.operations.first()?, report))
            .or_else(|| Some(document.url.as_ref()?.origin().ascii_serialization())),
    };
    let security = SecuritySchemes::new(document, &index.operations, &env_prefix);
    let ignores_servers = options.base_url.is_some();
    let mut lowerer =
        Lowerer { document, schemas: Schemas::new(document), security, base_url, ignores_servers };

    let (mut tools, mut inputs, mut skipped, mut bytes) = (Vec::new(), Vec::new(), Vec::new(), 0);
    for choice in choices {
        let lowered = (choice.left_out.is_none() || options.audit).then(|| lowerer.tool(choice, report));
        match (choice.left_out, lowered) {
            (Some(reason), _) => {
                skipped.push(Skipped(leak(&*choice.operation.method), leak(choice.operation.path), reason))
            }
            (None, lowered) => lowered.into_iter().for_each(|(tool, input)| {
                bytes += tool.schema.len() + size_of_val(tool.params);
                tools.push(tool);
                inputs.push(input);
            }),
        }
        if bytes > MAX_TABLE_BYTES {
            report.add(Finding::new(
                Code::Limit,
                format!("the tools take more than {} MiB", MAX_TABLE_BYTES >> 20),
            ));
            break;
        }
    }
    report.enter(None);

    let definitions = lowerer.schemas.definitions;
    let shared = definitions.reached_from(&inputs).into_iter();
    let shared = shared
        .map(|shared| Definition { name: leak(&*shared.name), schema: leak(shared.schema.to_string()) });
    let info = root.get("info").and_then(|info| document.follow(info).ok());
    let about = |key: &str| info.and_then(|info| info.text_at(key)).unwrap_or_default();
    let base_url = lowerer.base_url.unwrap_or_default();
    let is_elsewhere =
        |fetched: &url::Url| url::Url::parse(&base_url).is_ok_and(|base| base.origin() != fetched.origin());
    let table = Table {
        title: leak(line(&about("title"), 120)),
        version: leak(line(&about("version"), 60)),
        instructions: leak(prose(&about("description"), PROSE_BYTES)),
        env_prefix: leak(env_prefix),
        base_url_is_foreign: !ignores_servers && document.url.as_ref().is_some_and(is_elsewhere),
        base_url: leak(base_url),
        tools: tools.leak(),
        definitions: shared.collect::<Vec<_>>().leak(),
        schemes: lowerer.security.usable.leak(),
        skipped: skipped.leak(),
    };
    Lowered { table, inputs, definitions }
}

impl<'d> Lowerer<'d> {
    fn tool(&mut self, choice: &Choice<'_, 'd>, report: &mut Report) -> (Tool, Value) {
        let operation = choice.operation;
        report.enter(Some(operation.key()));
        if let Some(other) = choice.clashes_with {
            let message =
                format!("`{}` would have the same name, so this tool is `{}`", other.key(), choice.name);
            report.flag(
                Code::NameClash,
                operation.node.get("operationId").unwrap_or(operation.node).place,
                message,
            );
        }
        let resolved = resolve::resolve(self.document, operation, report);
        let inputs = self.inputs(operation, &resolved.parameters, report);
        let body = resolved.body.and_then(|body| self.body(&operation.method, &body, report));
        let requirement = self.security.requirement(self.document.root(), operation.node, report);
        let server = (!self.ignores_servers).then(|| own_server(self.document, operation, report)).flatten();

        let arguments = inputs.list.iter().filter(|input| input.param.constant.is_none());
        let schema = input_schema(
            (arguments.map(|input| (input.param.argument, &input.schema, input.required)))
                .chain(body.iter().map(|body| ("body", &body.schema, body.required))),
        );
        let deprecated = operation.node.is_set("deprecated");
        let tool = Tool {
            name: leak(&*choice.name),
            title: leak(line(&prose_of(operation, "summary"), 120)),
            description: leak(description(operation, deprecated)),
            method: leak(&*operation.method),
            path: leak(operation.path),
            tags: operation.tags.iter().take(16).map(|tag| leak(line(tag, 120))).collect::<Vec<_>>().leak(),
            risk: choice.risk,
            deprecated,
            schema: leak(schema.to_string()),
            server: server.filter(|server| Some(server) != self.base_url.as_ref()).map_or("", leak),
            segments: inputs.segments.leak(),
            query: leak(inputs.query),
            params: inputs.list.iter().map(|input| input.param).collect::<Vec<_>>().leak(),
            body: body.map(|body| -> &Body { Box::leak(Box::new(body.plan)) }),
            accept: leak(inputs.accept.unwrap_or(resolved.replies.accept)),
            security: security(requirement, inputs.keys),
            reply_headers: resolved.replies.headers.into_iter().map(leak).collect::<Vec<_>>().leak(),
            redirects: resolved.replies.only_redirects,
        };
        (tool, schema)
    }
}

fn own_server(document: &Document<'_>, operation: &Operation<'_>, report: &mut Report) -> Option<String> {
    std::iter::once(&operation.node)
        .chain(&operation.item)
        .find_map(|holder| first_server(document, holder, report))
}

fn input_schema<'a>(arguments: impl Iterator<Item = (&'a str, &'a Value, bool)>) -> Value {
    let (mut properties, mut required) = (Map::new(), Vec::new());
    for (name, schema, is_required) in arguments {
        properties.insert(name.to_owned(), schema.clone());
        required.extend(is_required.then_some(name));
    }
    let mut schema = json!({"type": "object"});
    schema["properties"] = properties.into();
    if !required.is_empty() {
        schema["required"] = required.into();
    }
    schema["additionalProperties"] = false.into();
    schema
}

/// The operation's text under `key`, or else its path item's.
fn prose_of(operation: &Operation<'_>, key: &str) -> String {
    let own = ["summary", "description"].iter().any(|key| operation.node.str_at(key).is_some());
    let holders: &[&Node] = if own { &[operation.node] } else { &operation.item };
    prose(holders.iter().find_map(|holder| holder.str_at(key)).unwrap_or_default(), PROSE_BYTES)
}

fn description(operation: &Operation<'_>, deprecated: bool) -> String {
    let (summary, details) = (prose_of(operation, "summary"), prose_of(operation, "description"));
    let text = match (summary.trim_end_matches('.'), details.as_str()) {
        ("", "") => operation.key(),
        (_, "") => summary,
        (opening, _) if details.starts_with(opening) => details,
        _ => format!("{summary}\n\n{details}"),
    };
    prose(&if deprecated { format!("Deprecated. {text}") } else { text }, PROSE_BYTES)
}

fn security(requirement: Requirement, keys: Vec<usize>) -> &'static Security {
    let together = |schemes: Vec<(usize, String)>| -> &'static [(usize, &'static str)] {
        schemes.into_iter().map(|(scheme, scopes)| (scheme, leak(scopes))).collect::<Vec<_>>().leak()
    };
    let alternatives = requirement.alternatives.into_iter().map(together).collect::<Vec<_>>().leak();
    Box::leak(Box::new(Security { alternatives, keys: keys.leak(), public: requirement.public }))
}

fn described(schema: &mut Value, description: Option<&str>) {
    if let Some(text) = description.map(|text| prose(text, DESCRIPTION_BYTES)).filter(|text| !text.is_empty())
    {
        // The pattern that a schema's own description may end in is still worth telling.
        let rule = schema
            .get("description")
            .and_then(Value::as_str)
            .and_then(|own| own.find("Must match the pattern").map(|at| &own[at..]));
        schema["description"] =
            match rule.filter(|rule| !text.contains(rule) && rule.len() < DESCRIPTION_BYTES / 2) {
                Some(rule) => format!("{} {rule}", prose(&text, DESCRIPTION_BYTES - rule.len() - 1)).into(),
                None => text.into(),
            };
    }
}

/// A table is made of `&'static` data, and a process compiles few.
pub(crate) fn leak(text: impl Into<Box<str>>) -> &'static str {
    Box::leak(text.into())
}

/// RFC 9110's `token`: the name of a method, a header or a cookie.
pub(crate) fn is_token(text: &str) -> bool {
    !text.is_empty()
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~".contains(&byte))
}
