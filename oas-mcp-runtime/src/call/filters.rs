//! Keeps a call that changes many records from losing its filter, which would make it change them all.

use oas_mcp_schema::View;
use oas_mcp_table::text::abridged;
use oas_mcp_table::{Body, Location, Param, Risk, Style, Tool};
use serde_json::Value;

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
    // An update without a body has its new values in the query, and there a blank one clears a field.
    let query_selects_records = tool.risk == Risk::Destructive
        || tool.body.is_some()
        || arguments.contains_key("body")
        || last_segment_has(tool, &["bulk", "batch"]);
    if !query_selects_records || !may_change_many(tool) {
        return None;
    }
    let in_query =
        tool.params.iter().filter(|param| is_in_query(param) && param.encoding.style != Style::Json);
    let in_raw_query = (tool.method == Tool::ANY_METHOD).then_some("query");
    let in_form = form_selects_records(tool).then_some("body");
    let mut filters = in_query.map(|param| param.argument).chain(in_raw_query).chain(in_form);
    let blank =
        filters.find_map(|name| path_to_blank(name, arguments.get(name)?, validator.argument(name).as_ref()));
    // A form writes null as a blank value.
    blank.or_else(|| {
        let (field, _) = arguments.get(in_form?)?.as_object()?.iter().find(|(_, value)| value.is_null())?;
        Some(vec!["body".to_owned(), field.clone()])
    })
}

/// Returns the path, from `name` on, to a blank value or to a list of only such values.
fn path_to_blank(name: &str, value: &Value, schema: Option<&View<'_>>) -> Option<Vec<String>> {
    let rest = match value {
        Value::Object(members) => {
            let fields = schema.map(View::possible_properties).unwrap_or_default();
            members.iter().find_map(|(name, member)| {
                let field = fields.iter().find(|(field, _)| field == name);
                let field = schema.zip(field).map(|(schema, (_, field))| schema.inner(field));
                path_to_blank(name, member, field.as_ref())
            })?
        }
        Value::Array(items) => {
            let item_schema = schema.and_then(|schema| Some(schema.inner(schema.first("items")?)));
            if !items.is_empty() && items.iter().all(|item| is_blank(item, item_schema.as_ref())) {
                Vec::new()
            } else {
                let mut holders =
                    items.iter().enumerate().filter(|(_, item)| item.is_object() || item.is_array());
                holders
                    .find_map(|(index, item)| path_to_blank(&index.to_string(), item, item_schema.as_ref()))?
            }
        }
        _ if is_blank(value, schema) => Vec::new(),
        _ => return None,
    };
    Some([name.to_owned()].into_iter().chain(rest).collect())
}

/// A value that its schema lists has a meaning of its own. `allowEmptyValue` gives it none, because OpenAPI defines
/// that keyword to say that an empty value stands for an absent one.
fn is_blank(value: &Value, schema: Option<&View<'_>>) -> bool {
    let lists_value = |branch: &View<'_>| branch.choices().is_some_and(|choices| choices.contains(value));
    value.as_str().is_some_and(|text| text.trim().is_empty())
        && !schema.is_some_and(|schema| schema.any_branch(&lists_value))
}

/// Whether a call that changes many records lacks a filter that its document requires.
pub(super) fn lacks_required_filter(tool: &Tool, validator: &ArgumentValidator, arguments: &Object) -> bool {
    let is_lacking = |param: &Param| {
        is_in_query(param)
            && validator.inner().requires(param.argument)
            && !arguments.contains_key(param.argument)
    };
    may_change_many(tool) && tool.params.iter().any(is_lacking)
}

/// Most frameworks read a form as they read a query. An update's form holds new values, but a deletion has none.
fn form_selects_records(tool: &Tool) -> bool {
    tool.risk == Risk::Destructive && tool.body.is_some_and(Body::is_form)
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
        && !last_segment_has(tool, &["update", "bulk", "batch"])
    {
        return false;
    }
    !names_one_record(last_segment(tool))
}

fn last_segment(tool: &Tool) -> &str {
    let path = tool.path.split(['?', '#']).next().unwrap_or_default();
    path.trim_end_matches('/').rsplit('/').next().unwrap_or_default()
}

fn last_segment_has(tool: &Tool, words: &[&str]) -> bool {
    let segment = last_segment(tool).to_ascii_lowercase();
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
