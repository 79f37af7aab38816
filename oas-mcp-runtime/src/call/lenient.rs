//! Checks arguments when the document is not trusted to be right: what breaks the schema is sent, and what the tool
//! does not know is dropped.
//!
//! In some places a schema is also all that keeps a call within its operation and its policy. There it still holds.

use std::collections::HashSet;
use std::ptr;

use oas_mcp_schema::View;
use oas_mcp_table::text::abridged;
use oas_mcp_table::{Encoding, Location, Param, Style, Tool};
use serde_json::Value;

use super::api::ApiTool;
use super::filters::lacks_required_filter;
use super::misplaced::is_harmless_to_drop;
use super::reserved_arguments::names_credentials;
use crate::request::{refuse_method_override, risk_of_command};
use crate::schema::{ArgumentValidator, invalid};
use crate::types::{Failure, Object};

const MAX_NAMES_SHOWN: usize = 20;

/// Returns the arguments as they are to be sent, and adds a note for each liberty that was taken.
pub(super) fn validate(
    tool: ApiTool<'_>,
    mut arguments: Object,
    notes: &mut Vec<String>,
) -> Result<Object, Failure> {
    let (definition, validator) = (tool.definition, tool.validator()?);
    notes.extend(drop_arguments(&mut arguments, |name, value, all| tool.drops(name, value, all)));
    // The schema of a raw request is ours, and limits its methods.
    if definition.method == Tool::ANY_METHOD {
        return validator.validate(arguments, &[], notes);
    }
    let (arguments, violations) = validator.validate_leniently(arguments)?;
    let Some(violations) = violations else { return Ok(arguments) };
    if !may_be_sent(definition, validator, &arguments) {
        return Err(invalid(&violations));
    }
    notes.push(format!("Sent, although the arguments break the tool's schema:\n{violations}"));
    Ok(arguments)
}

/// Drops the arguments that pass the test, and returns a note on them. The test also gets all the arguments.
pub(crate) fn drop_arguments(
    arguments: &mut Object,
    is_dropped: impl Fn(&str, &Value, &Object) -> bool,
) -> Option<String> {
    let dropped = arguments.iter().filter(|(name, value)| is_dropped(name, value, arguments));
    let names: Vec<String> = dropped.map(|(name, _)| name.clone()).collect();
    arguments.retain(|name, _| !names.contains(name));
    let shown: Vec<String> = names.iter().take(MAX_NAMES_SHOWN).map(|name| abridged(name, 80)).collect();
    let more = if names.len() > MAX_NAMES_SHOWN { ", and more" } else { "" };
    (!names.is_empty())
        .then(|| format!("Dropped, because this tool has no such argument: `{}`{more}.", shown.join("`, `")))
}

impl ApiTool<'_> {
    pub fn is_lenient(self) -> bool {
        self.definition.curation.lenient.unwrap_or(self.api.options.lenient)
    }

    /// Whether leniency drops this argument from a call that gives the tool `arguments`. One that the server withholds
    /// is still refused, since the call would do something else than its caller meant.
    pub fn drops(self, name: &str, value: &Value, arguments: &Object) -> bool {
        self.is_lenient()
            && name != "body"
            && !names_credentials(name)
            && self.definition.params.iter().all(|param| param.argument != name)
            && self.validator().is_ok_and(|validator| {
                validator.argument(name).is_none()
                    && is_harmless_to_drop(name, value, arguments, self.definition, validator)
            })
    }
}

fn may_be_sent(tool: &Tool, validator: &ArgumentValidator, arguments: &Object) -> bool {
    let breaks_schema =
        |name: &str| arguments.get(name).filter(|value| !validator.inner().takes_in(name, value));
    let is_harmless = |param: &Param| match breaks_schema(param.argument) {
        Some(value) => stays_in_parameter(tool, param, value),
        None => {
            param.location != Location::Path || tool.is_fixed(param) || arguments.contains_key(param.argument)
        }
    };
    arguments.keys().all(|name| validator.argument(name).is_some())
        && tool.params.iter().all(is_harmless)
        && !lacks_required_filter(tool, validator, arguments)
        && breaks_schema("body").is_none_or(|body| {
            stays_in_body(tool, body)
                && !validator
                    .argument("body")
                    .is_some_and(|schema| chooses_riskier_action(tool, schema, body))
        })
}

/// Whether a value can set nothing but its own parameter, and names no riskier action.
fn stays_in_parameter(tool: &Tool, param: &Param, value: &Value) -> bool {
    let decides_more =
        param.location == Location::Querystring || param.name.eq_ignore_ascii_case("content-type");
    !decides_more && !names_riskier_action(tool, value) && !spreads(value, param.encoding)
}

fn names_riskier_action(tool: &Tool, value: &Value) -> bool {
    match value {
        Value::String(text) => risk_of_command(text) > tool.risk,
        Value::Array(items) => items.iter().any(|item| names_riskier_action(tool, item)),
        Value::Object(members) => members.values().any(|member| names_riskier_action(tool, member)),
        Value::Null | Value::Bool(_) | Value::Number(_) => false,
    }
}

/// Whether a value, at any depth, names a riskier action that is not among its schema's choices.
fn chooses_riskier_action(tool: &Tool, schema: View<'_>, value: &Value) -> bool {
    let mut pending = vec![(schema, value)];
    // The branches of a union may all lead to one schema, and a recursive one would then take exponential time.
    let mut seen = HashSet::new();
    while let Some((schema, value)) = pending.pop() {
        let lists_value = |branch: &View<'_>| branch.choices().is_some_and(|choices| choices.contains(value));
        let is_unlisted =
            schema.any_branch(&|branch| branch.choices().is_some()) && !schema.any_branch(&lists_value);
        if is_unlisted && names_riskier_action(tool, value) {
            return true;
        }
        let fields = schema
            .possible_properties()
            .into_iter()
            .filter_map(|(name, field)| Some((field, value.get(name)?)));
        let items =
            value.as_array().into_iter().flatten().filter_map(|item| Some((schema.first("items")?, item)));
        for (inner, member) in fields.chain(items) {
            if seen.insert((ptr::from_ref(inner), ptr::from_ref(member))) {
                pending.push((schema.inner(inner), member));
            }
        }
    }
    false
}

/// Whether a body leaves the method alone, and has objects wherever a policy's rules look for fields.
fn stays_in_body(tool: &Tool, body: &Value) -> bool {
    let can_be_searched = |path: &[&str]| {
        let mut holder = Some(body);
        path.iter().skip(1).all(|step| {
            let is_searchable = holder.is_none_or(|value| value.is_object() || value.is_null());
            holder = holder.and_then(|value| value.get(step));
            is_searchable
        })
    };
    let mut paths = tool.curation.withheld.iter().map(|(path, _)| *path).filter(|path| path[0] == "body");
    let mut fields = tool.body.into_iter().flat_map(|plan| plan.fields);
    refuse_method_override(body.as_object().into_iter().flat_map(Object::keys)).is_ok()
        && paths.all(can_be_searched)
        && !fields.any(|field| field.encoding.is_some_and(|encoding| spreads(&body[field.name], encoding)))
}

/// Whether the members of a value would go under their own names, as if each were a parameter.
fn spreads(value: &Value, encoding: Encoding) -> bool {
    let keeps_name =
        matches!(encoding.style, Style::DeepObject | Style::Brackets | Style::Json | Style::Text);
    value.is_object() && encoding.explode && !keeps_name
}
