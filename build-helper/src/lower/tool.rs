//! Turns one operation into a tool.

use std::collections::HashMap;

use oas_mcp_schema::{Walker, outline, outline_sentence};
use oas_mcp_table::{Body, Scheme, Security, Tool};
use serde_json::{Map, Value, json};

use super::credential_arguments::token_arguments;
use super::curate::{Curator, curate_reply, retype_arguments, show_body_fields_as_text};
use super::reply::{self, Replies};
use super::request::{self, BodyArgument, Parameters, PathRules, Route};
use super::resolve::{self, ContentTypeParameter, Requirement, SecuritySchemes, Wanted};
use super::schema::{Definitions, Direction, Reading, Schemas};
use super::{description, hints, paging, patch, raw};
use crate::base::limits::MAX_TITLE_BYTES;
use crate::base::text::line;
use crate::base::{Code, Report, leak, leak_all};
use crate::document::Document;
use crate::operations::{Candidate, Operation, RawTool, Selection};
use crate::policy::{ArgumentRule, ArgumentRules, Entry};

const MAX_TAGS: usize = 16;
/// Every listed tool carries its outline, so with its sentence it takes at most 300 bytes.
const MAX_OUTLINE_BYTES: usize = 280;

/// What a tool takes and gives, as values. The table has the same schemas as text.
#[derive(Default)]
pub(crate) struct Signature {
    /// The arguments as the document and the policy describe them. Rust types and `seen` are made from this.
    pub input: Value,
    /// The table's input schema, if that takes more: a partial update, or a value in another form.
    wider_input: Option<Value>,
    pub replies: Replies,
    /// What the tool's Rust struct is named after, if it has one.
    pub type_name: Option<String>,
}

impl Signature {
    /// Returns the schema that is listed, and that calls are checked against.
    fn checked_input(&self) -> &Value {
        self.wider_input.as_ref().unwrap_or(&self.input)
    }
}

pub(super) struct LoweredTool {
    pub tool: Tool,
    pub signature: Signature,
}

/// What the tools share.
pub(super) struct SharedParts {
    pub definitions: Definitions,
    pub reply_definitions: Definitions,
    pub schemes: Vec<Scheme>,
    pub references: References,
}

/// The indexes of the definitions that the tools' own schemas refer to.
#[derive(Default)]
pub(super) struct References {
    pub from_inputs: Vec<usize>,
    pub from_replies: Vec<usize>,
}

pub(super) struct Settings {
    /// The table's address.
    pub base_url: Option<String>,
    /// Whether an operation may name a server of its own.
    pub uses_own_servers: bool,
    pub fills_tokens: bool,
    pub reading: Reading,
    pub reads_frameworks: bool,
}

/// Lowers operations one at a time, and gathers what their tools share.
pub(super) struct ToolLowerer<'d> {
    document: &'d Document<'d>,
    settings: Settings,
    schemas: Schemas<'d>,
    reply_schemas: Schemas<'d>,
    security: SecuritySchemes<'d>,
    curator: Curator<'d>,
    top_level_rules: &'d ArgumentRules,
    /// The outline of each reply schema that was met, by its text. Many tools have the same one.
    outlines: HashMap<&'static str, &'static str>,
    references: References,
}

impl<'d> ToolLowerer<'d> {
    pub fn new(
        document: &'d Document<'d>,
        selection: &Selection<'d>,
        top_level_rules: &'d ArgumentRules,
        settings: Settings,
    ) -> Self {
        let operations: Vec<_> =
            selection.candidates.iter().map(|candidate| candidate.operation.node).collect();
        Self {
            document,
            schemas: Schemas::new(document, Direction::Request, settings.reading),
            reply_schemas: Schemas::new(document, Direction::Reply, settings.reading),
            settings,
            security: SecuritySchemes::new(document, &operations, &selection.env_prefix),
            curator: Curator::new(top_level_rules),
            top_level_rules,
            outlines: HashMap::new(),
            references: References::default(),
        }
    }

    /// Whether an operation that was lowered so far has the argument of this top-level rule.
    pub fn has_used(&self, rule: &ArgumentRule) -> bool {
        self.curator.has_used(rule)
    }

    pub fn into_shared_parts(self) -> SharedParts {
        SharedParts {
            definitions: self.schemas.into_definitions(),
            reply_definitions: self.reply_schemas.into_definitions(),
            schemes: self.security.usable,
            references: self.references,
        }
    }

    pub fn lower(&mut self, candidate: &Candidate<'d>, report: &mut Report) -> LoweredTool {
        let (tool, signature) = self.build(candidate, report);
        self.finish(&tool, signature)
    }

    /// Reports what is wrong with an operation that does not become a tool.
    pub fn check(&mut self, candidate: &Candidate<'d>, report: &mut Report) {
        self.build(candidate, report);
    }

    /// A raw request has the document's top-level security, or else any one of its schemes.
    pub fn lower_raw(&mut self, raw_tool: &RawTool, report: &mut Report) -> LoweredTool {
        let root = self.document.root();
        let mut requirement = self.security.requirement(root, root, report);
        if requirement.alternatives.is_empty() {
            requirement = self.security.any_scheme();
        }
        let (tool, input) = raw::lower(raw_tool, security(requirement, Vec::new()));
        let type_name = raw_tool.has_types.then(|| raw_tool.name.clone());
        self.finish(&tool, Signature { input, wider_input: None, replies: Replies::default(), type_name })
    }

    /// Gives a tool the text of its schemas, and the outline of its reply.
    fn finish(&mut self, tool: &Tool, mut signature: Signature) -> LoweredTool {
        let mut schema = signature.checked_input().to_string();
        if request::may_have_base64_field(&schema) {
            let wider = signature.wider_input.get_or_insert_with(|| signature.input.clone());
            request::take_text_for_base64(wider);
            schema = wider.to_string();
        }
        let mut tool = Tool { schema: leak(schema), ..*tool };
        if let Some(reply) = signature.replies.joined_schema() {
            tool.reply = leak(reply.to_string());
            tool.outline = self.outlines.entry(tool.reply).or_insert_with(|| {
                let outline =
                    outline(Walker::new(self.reply_schemas.definitions()), &reply, MAX_OUTLINE_BYTES);
                outline.map_or("", |outline| leak(outline_sentence(&outline)))
            });
        }
        self.schemas
            .definitions()
            .add_references(signature.checked_input(), &mut self.references.from_inputs);
        for reply in signature.replies.schemas() {
            self.reply_schemas.definitions().add_references(reply, &mut self.references.from_replies);
        }
        LoweredTool { tool, signature }
    }

    /// Returns the tool without the text of its schemas, and those schemas.
    fn build(&mut self, candidate: &Candidate<'d>, report: &mut Report) -> (Tool, Signature) {
        let (document, operation) = (self.document, &candidate.operation);
        report.set_operation(Some(operation.key()));
        report_name_clash(candidate, report);
        let mut resolved = resolve::resolve(document, operation, self.wanted(candidate), report);
        let rules = PathRules { entry: candidate.entry, top_level: self.top_level_rules };
        let route = Route::new(document, operation, rules, self.settings.reads_frameworks);
        let parameters = request::lower_parameters(
            operation,
            &route,
            &mut resolved.parameters,
            &mut self.schemas,
            &self.security,
            report,
        );
        let declared_body = resolved.body.as_ref();
        let body = declared_body
            .and_then(|body| request::lower_body(&operation.method, body, &mut self.schemas, report));
        let requirement = self.security.requirement(document.root(), operation.node, report);
        let server = self.own_server(operation, report);

        let mut input = input_schema(&parameters, body.as_ref());
        let responses = resolved.replies;
        let mut replies = Replies {
            successes: reply::lower(&responses.successes, &mut self.reply_schemas, report),
            errors: reply::lower(&responses.errors, &mut self.reply_schemas, report),
        };
        let params = leak_all(parameters.list.iter().map(|parameter| parameter.param));
        let mut tool = Tool {
            name: leak(candidate.name()),
            title: leak(description::title(operation)),
            description: leak(description::description(operation)),
            method: leak(&*operation.method),
            path: leak(operation.path),
            route: leak(route.marked),
            route_pattern: leak(route.pattern),
            tags: leak_all(operation.tags.iter().take(MAX_TAGS).map(|tag| leak(line(tag, MAX_TITLE_BYTES)))),
            risk: candidate.risk(),
            deprecated: operation.node.is_set("deprecated"),
            server: server.map_or("", leak),
            segments: parameters.segments.leak(),
            query: leak(parameters.fixed_query),
            params,
            body: body.as_ref().map(|body| -> &Body { Box::leak(Box::new(body.plan)) }),
            accept: leak(parameters.accept.unwrap_or(responses.accept)),
            reply_types: leak(request::reply_types(
                responses.media_types.iter().chain(&parameters.accept_choices),
            )),
            security: security(requirement, parameters.api_keys),
            reply_headers: leak_all(responses.headers.into_iter().map(leak)),
            redirects: responses.redirects.leak(),
            ..Tool::DEFAULT
        };
        let is_mended = self.settings.reading == Reading::Mended;
        if is_mended && let Some(declared) = declared_body {
            patch::list_operations(&tool, declared, &mut input, self.schemas.definitions(), report);
        }
        self.curate(candidate, &mut tool, &mut input, report);
        let evidence = paging::Evidence {
            tool: &tool,
            input: &input,
            definitions: self.schemas.definitions(),
            replies: &replies,
            reply_definitions: self.reply_schemas.definitions(),
            operation: operation.node,
            root: document.root(),
        };
        tool.paging =
            paging::lower(&evidence, candidate.entry.and_then(|entry| entry.paging.as_ref()), report);
        if let Some(entry) = candidate.entry {
            tool.curation = Box::leak(Box::new(curate_reply(
                entry,
                &tool,
                &mut replies,
                &mut self.reply_schemas,
                report,
            )));
        }
        let mut partial_input = None;
        if is_mended {
            let hints = hints::Hints { document, definitions: self.schemas.definitions(), tool: &tool };
            hints.add(&resolved.parameters, declared_body, candidate.entry, &mut input);
            partial_input =
                declared_body.and_then(|body| patch::partial_input(&tool, body, &input, &mut self.schemas));
        }
        let wider_input = wider_input(
            partial_input.as_ref().unwrap_or(&input),
            body.as_ref(),
            resolved.content_type.as_ref(),
            &mut tool,
        )
        .or(partial_input);
        (tool, Signature { input, wider_input, replies, type_name: candidate.type_name.clone() })
    }

    fn wanted(&self, candidate: &Candidate<'d>) -> Wanted<'d> {
        Wanted {
            with_errors: candidate.type_name.is_some(),
            with_content_type: self.settings.reads_frameworks,
            needs_fields: self.top_level_rules.name_body_field()
                || candidate.entry.is_some_and(Entry::names_body_field),
            stated_body: candidate.entry.and_then(|entry| entry.body.as_ref()),
        }
    }

    fn curate(&mut self, candidate: &Candidate<'d>, tool: &mut Tool, input: &mut Value, report: &mut Report) {
        retype_arguments(candidate.entry, self.top_level_rules, tool, input, &mut self.schemas, report);
        if let Some(entry) = candidate.entry {
            show_body_fields_as_text(entry, tool, input, &mut self.schemas, report);
        }
        let definitions = self.schemas.definitions();
        let tokens = if self.settings.fills_tokens {
            token_arguments(tool, input, &self.security.usable, definitions)
        } else {
            Vec::new()
        };
        self.curator.curate(candidate, tool, input, &tokens, definitions, report);
    }

    /// Returns the operation's server, if that is not the table's.
    fn own_server(&self, operation: &Operation<'_>, report: &mut Report) -> Option<String> {
        if !self.settings.uses_own_servers {
            return None;
        }
        let server = resolve::operation_server(self.document, operation, report);
        if server == self.settings.base_url { None } else { server }
    }
}

fn report_name_clash(candidate: &Candidate<'_>, report: &mut Report) {
    if let Some(other) = candidate.clashes_with() {
        let node = candidate.operation.node;
        let message = format!("`{other}` would have the same name, so this tool is `{}`", candidate.name());
        report.add_at(Code::NameClash, node.get("operationId").unwrap_or(node).place, message);
    }
}

/// Returns the input schema with the body's other forms and the choice of its media type, if it has any.
fn wider_input(
    input: &Value,
    body: Option<&BodyArgument>,
    content_type: Option<&ContentTypeParameter>,
    tool: &mut Tool,
) -> Option<Value> {
    let other_forms = body.map_or(&[][..], |body| &body.other_forms);
    if other_forms.is_empty() && content_type.is_none() {
        return None;
    }
    let mut wider = input.clone();
    request::add_other_forms(&mut wider, other_forms);
    if let Some(parameter) = content_type {
        request::add_content_type(parameter, tool, &mut wider);
    }
    Some(wider)
}

fn input_schema(parameters: &Parameters, body: Option<&BodyArgument>) -> Value {
    let mut properties = Map::new();
    let mut required = Vec::new();
    let mut add = |name: &'static str, schema: &Value, is_required: bool| {
        properties.insert(name.to_owned(), schema.clone());
        if is_required {
            required.push(name);
        }
    };
    for parameter in parameters.list.iter().filter(|parameter| parameter.param.constant.is_none()) {
        add(parameter.param.argument, &parameter.schema, parameter.required);
    }
    if let Some(body) = body {
        add("body", &body.schema, body.required);
    }
    let mut schema = json!({"type": "object"});
    schema["properties"] = properties.into();
    if !required.is_empty() {
        schema["required"] = required.into();
    }
    schema["additionalProperties"] = false.into();
    schema
}

fn security(requirement: Requirement, api_keys: Vec<usize>) -> &'static Security {
    let alternatives = requirement.alternatives.into_iter().map(|together| {
        leak_all(together.into_iter().map(|required| (required.scheme, leak(required.scopes))))
    });
    Box::leak(Box::new(Security {
        alternatives: leak_all(alternatives),
        incomplete: requirement.incomplete,
        certificate: requirement.certificate,
        keys: api_keys.leak(),
        public: requirement.public,
    }))
}
