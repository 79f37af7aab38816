//! Keeps a call that changes many records from losing its filter, which would make it change them all.

use oas_mcp_schema::View;
use oas_mcp_table::text::abridged;
use oas_mcp_table::{Field, Location, Param, Risk, Style, Tool};
use serde_json::Value;

use crate::request::is_sent_as_json;
use crate::schema::ArgumentValidator;
use crate::types::{Failure, Object};

/// Refuses a null filter on a call that changes many records. Null counts as absent elsewhere, but here "delete those
/// with no owner" would become "delete all".
pub(super) fn refuse_null_filters(
    tool: &Tool,
    validator: &ArgumentValidator,
    arguments: &Object,
) -> Result<(), Failure> {
    if !may_change_many(tool) {
        return Ok(());
    }
    let mut names = tool.params.iter().filter(|param| is_in_query(param)).map(|param| param.argument);
    // An argument that a caller cannot give has a better complaint of its own.
    match names
        .find(|name| arguments.get(*name).is_some_and(Value::is_null) && validator.argument(name).is_some())
    {
        Some(name) => Err(Failure::argument(
            name,
            "has no value, which a query cannot express: the API would act as if it were absent; give it a value, and \
             leave it out only if you mean the call without it, which may apply to everything",
        )),
        None => Ok(()),
    }
}

/// Refuses a blank filter on a call that changes many records, because many APIs read `?owner=` as no filter.
pub(super) fn refuse_blank_filters(
    tool: &Tool,
    validator: &ArgumentValidator,
    arguments: &Object,
) -> Result<(), Failure> {
    match blank_filter(tool, validator, arguments) {
        Some(path) => Err(Failure::argument(
            &abridged(&path.join("."), 200),
            "is blank, which many APIs read as no filter; give it a value, and leave it out only if you mean the call \
             without it, which may apply to everything",
        )),
        None => Ok(()),
    }
}

/// Returns the path to a blank value that the API could take for an absent filter.
pub(super) fn blank_filter(
    tool: &Tool,
    validator: &ArgumentValidator,
    arguments: &Object,
) -> Option<Vec<String>> {
    let path = match arguments.get("path").and_then(Value::as_str) {
        Some(path) if tool.method == Tool::ANY_METHOD => path,
        _ => tool.path,
    };
    // An update without a body has its new values in the query, and there a blank one clears a field.
    let query_selects_records = tool.risk == Risk::Destructive
        || tool.body.is_some()
        || arguments.contains_key("body")
        || last_segment_has(path, &["bulk", "batch"]);
    if !query_selects_records || !may_change_many(tool) {
        return None;
    }
    filter_arguments(tool).find_map(|(name, form)| {
        let value = arguments.get(name).filter(|value| !value.is_null())?;
        path_to_blank(name, value, validator.argument(name).as_ref(), form)
    })
}

/// Returns the arguments that may hold a filter which is sent as plain text. One that is a form comes with its fields.
fn filter_arguments(tool: &Tool) -> impl Iterator<Item = (&'static str, Option<&'static [Field]>)> {
    let in_query =
        tool.params.iter().filter(|param| is_in_query(param) && param.encoding.style != Style::Json);
    let in_query = in_query
        .map(|param| (param.argument, (param.location == Location::Querystring).then_some(param.fields)));
    let in_raw_query = (tool.method == Tool::ANY_METHOD).then_some(("query", None));
    // Most frameworks read a form as they read a query. An update's form holds new values, but a deletion has none.
    let form = tool.body.filter(|body| body.is_form() && tool.risk == Risk::Destructive);
    in_query.chain(in_raw_query).chain(form.map(|body| ("body", Some(body.fields))))
}

/// Returns the path, from `name` on, to a blank value or to a list of only such values.
fn path_to_blank(
    name: &str,
    value: &Value,
    schema: Option<&View<'_>>,
    form: Option<&[Field]>,
) -> Option<Vec<String>> {
    let rest = match value {
        Value::Object(members) => {
            let properties = schema.map(View::possible_properties).unwrap_or_default();
            let mut as_text = members
                .iter()
                .filter(|(name, member)| !form.is_some_and(|fields| is_sent_as_json(fields, name, member)));
            as_text.find_map(|(name, member)| {
                let property = properties.iter().find(|(property, _)| property == name);
                let member_schema =
                    schema.zip(property).map(|(schema, (_, property))| schema.inner(property));
                path_to_blank(name, member, member_schema.as_ref(), None)
            })?
        }
        Value::Array(items) => {
            let item_schema = schema.and_then(item_schema);
            if !items.is_empty() && items.iter().all(|item| is_blank(item, item_schema.as_ref())) {
                Vec::new()
            } else {
                let mut holders =
                    items.iter().enumerate().filter(|(_, item)| item.is_object() || item.is_array());
                holders.find_map(|(index, item)| {
                    path_to_blank(&index.to_string(), item, item_schema.as_ref(), None)
                })?
            }
        }
        _ if is_blank(value, schema) => Vec::new(),
        _ => return None,
    };
    Some([name.to_owned()].into_iter().chain(rest).collect())
}

/// Returns the schema of a list's items. A nullable list has it in a branch.
fn item_schema<'v>(schema: &View<'v>) -> Option<View<'v>> {
    let in_branch = || schema.branches().iter().find_map(|branch| schema.inner(branch).first("items"));
    schema.first("items").or_else(in_branch).map(|items| schema.inner(items))
}

/// A string that its schema lists has a meaning of its own. `allowEmptyValue` gives it none, because OpenAPI defines
/// that keyword to say that an empty value stands for an absent one. A form writes null as an empty value.
fn is_blank(value: &Value, schema: Option<&View<'_>>) -> bool {
    let lists_value = |branch: &View<'_>| branch.choices().is_some_and(|choices| choices.contains(value));
    match value {
        Value::Null => true,
        Value::String(text) => {
            text.trim().is_empty() && !schema.is_some_and(|schema| schema.any_branch(&lists_value))
        }
        _ => false,
    }
}

/// Whether a call that changes many records lacks a filter that its document requires.
pub(super) fn lacks_required_filter(tool: &Tool, validator: &ArgumentValidator, arguments: &Object) -> bool {
    let is_lacking = |name: &str| validator.inner().requires(name) && !arguments.contains_key(name);
    let lacks_parameter = tool.params.iter().any(|param| is_in_query(param) && is_lacking(param.argument));
    let lacks_field = match (arguments.get("body"), validator.argument("body")) {
        (Some(body), Some(schema)) => schema.required().iter().any(|field| body[*field].is_null()),
        _ => is_lacking("body"),
    };
    // A deletion has no new values, so its body can only select records.
    may_change_many(tool) && (lacks_parameter || lacks_field && tool.risk == Risk::Destructive)
}

fn is_in_query(param: &Param) -> bool {
    matches!(param.location, Location::Query | Location::Querystring)
}

/// Whether a tool updates or deletes, and its path does not end in the id of one record.
pub(crate) fn may_change_many(tool: &Tool) -> bool {
    if tool.risk == Risk::Read {
        return false;
    }
    // Most POSTs create a record.
    if tool.risk == Risk::Write
        && tool.method == "POST"
        && !last_segment_has(tool.path, &["update", "bulk", "batch"])
    {
        return false;
    }
    !names_one_record(last_segment(tool.path))
}

fn last_segment(path: &str) -> &str {
    let path = path.split(['?', '#']).next().unwrap_or_default();
    path.trim_end_matches('/').rsplit('/').next().unwrap_or_default()
}

fn last_segment_has(path: &str, words: &[&str]) -> bool {
    let segment = last_segment(path).to_ascii_lowercase();
    words.iter().any(|word| segment.contains(word))
}

/// `{id}.json`, `{tableId}` and `Users('{id}')` name one record, while `Messages.{format}`, `{parent}:purge` and `{table}` do not.
fn names_one_record(segment: &str) -> bool {
    let stem = segment.split('.').next().unwrap_or_default().to_ascii_lowercase();
    let Some((_, placeholder)) = stem.rsplit_once('{') else { return false };
    let names_a_set = ["table", "collection", "entity"].iter().any(|word| placeholder.starts_with(word));
    let names_an_id = placeholder.contains("id}");
    (names_an_id || !names_a_set) && !stem.contains("}:")
}
