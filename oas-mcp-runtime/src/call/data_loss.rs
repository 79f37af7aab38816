//! Refuses the calls whose request would not say what their arguments say.

use oas_mcp_table::text::abridged;
use oas_mcp_table::{Location, Param, Risk, Style, Tool};
use serde_json::Value;

use crate::request::{Dropped, dropped_values};
use crate::response::Marker;
use crate::schema::ArgumentValidator;
use crate::types::{Failure, Object};

/// Refuses a write that would put one of our markers in the place of the API's own data. A server that has no
/// secret to hide has written no redaction marker, so there it is ordinary text.
pub(super) fn refuse_markers(
    tool: &Tool,
    arguments: &Object,
    may_have_redacted: bool,
) -> Result<(), Failure> {
    if tool.risk == Risk::Read {
        return Ok(());
    }
    for (name, value) in arguments {
        let (marker, stands_for) = if may_have_redacted && Marker::Redacted.is_in(value) {
            (Marker::Redacted, "a secret that this server hid")
        } else if Marker::Cut.is_in(value) {
            (Marker::Cut, "data that this server cut from a result")
        } else {
            continue;
        };
        let complaint = format!(
            "holds `{}`, which stands for {stands_for}, and would overwrite it; leave that whole value out, or have the user \
             make this change",
            marker.text()
        );
        return Err(Failure::argument(name, complaint));
    }
    Ok(())
}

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
fn blank_filter(tool: &Tool, validator: &ArgumentValidator, arguments: &Object) -> Option<Vec<String>> {
    // An update without a body has its new values in the query, and there a blank one clears a field.
    let query_selects_records = tool.risk == Risk::Destructive || tool.body.is_some();
    if !query_selects_records || !may_change_many(tool) {
        return None;
    }
    let mut filters =
        tool.params.iter().filter(|param| is_in_query(param) && param.encoding.style != Style::Json);
    filters.find_map(|param| {
        let (value, schema) = (arguments.get(param.argument)?, validator.argument(param.argument)?);
        let path = path_to_blank(param.argument, value)?;
        // A flag such as `?cors` has no other value, and its document shows that by requiring it or by listing "".
        let is_listed =
            schema.any_branch(&|branch| branch.choices().is_some_and(|choices| choices.contains(value)));
        let is_required = validator.inner().requires(param.argument) && path.len() == 1;
        (!is_listed && !is_required).then_some(path)
    })
}

/// Returns the path to a string of only spaces, or to a list of only such strings. It starts with `name`.
fn path_to_blank(name: &str, value: &Value) -> Option<Vec<String>> {
    let is_blank = |value: &Value| value.as_str().is_some_and(|text| text.trim().is_empty());
    let rest = match value {
        Value::Object(members) => members.iter().find_map(|(name, member)| path_to_blank(name, member))?,
        Value::Array(items) if !items.is_empty() && items.iter().all(is_blank) => Vec::new(),
        Value::Array(items) => {
            let mut holders = items.iter().enumerate().filter(|(_, item)| !item.is_string());
            holders.find_map(|(index, item)| path_to_blank(&index.to_string(), item))?
        }
        _ if is_blank(value) => Vec::new(),
        _ => return None,
    };
    Some([name.to_owned()].into_iter().chain(rest).collect())
}

fn is_in_query(param: &Param) -> bool {
    matches!(param.location, Location::Query | Location::Querystring)
}

/// Whether a tool updates or deletes, and its path does not end in the id of one record.
pub(crate) fn may_change_many(tool: &Tool) -> bool {
    if tool.risk == Risk::Read {
        return false;
    }
    let last_segment = tool.path.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
    // Most POSTs create a record.
    if tool.risk == Risk::Write && tool.method == "POST" {
        let name = last_segment.to_ascii_lowercase();
        if !["update", "bulk", "batch"].iter().any(|word| name.contains(word)) {
            return false;
        }
    }
    !names_one_record(last_segment)
}

/// `{id}.json`, `{tableId}` and `Users('{id}')` name one record, while `Messages.{format}`, `{parent}:purge` and `{table}` do not.
fn names_one_record(segment: &str) -> bool {
    let stem = segment.split('.').next().unwrap_or_default().to_ascii_lowercase();
    let Some((_, placeholder)) = stem.rsplit_once('{') else { return false };
    let names_a_set = ["table", "collection", "entity"].iter().any(|word| placeholder.starts_with(word));
    let names_an_id = placeholder.contains("id}");
    (names_an_id || !names_a_set) && !stem.contains("}:")
}

/// Refuses a value that would leave no trace in the request, since "delete none" would become "delete all". A read
/// may drop one, unless a required argument would be missing.
pub(super) fn refuse_dropped(
    tool: &Tool,
    validator: &ArgumentValidator,
    arguments: &Object,
) -> Result<(), Failure> {
    for Dropped { path, lost_whole } in dropped_values(tool, arguments) {
        let is_required =
            lost_whole.is_some_and(|length| !validator.is_valid(&changed(arguments, &path[..length], None)));
        if tool.risk == Risk::Read && !is_required {
            continue;
        }
        let cleared = changed(arguments, &path, Some(Value::from("")));
        let may_clear = validator.is_valid(&cleared)
            && cleared.as_object().is_some_and(|cleared| blank_filter(tool, validator, cleared).is_none());
        let instead = if may_clear {
            "to clear it, give \"\", which its schema takes"
        } else if is_required {
            "give it at least one value"
        } else {
            "give it at least one value, and leave it out only if you mean the call without it, which may apply to everything"
        };
        return Err(Failure::argument(
            &abridged(&path.join("."), 200),
            format_args!(
                "is empty, which this request cannot express: the API would act as if it were absent; {instead}"
            ),
        ));
    }
    Ok(())
}

/// Returns a copy of the arguments in which the value at `path` is replaced, or removed for `None`.
fn changed(arguments: &Object, path: &[String], replacement: Option<Value>) -> Value {
    let mut copy = Value::Object(arguments.clone());
    let Some((last, way)) = path.split_last() else { return copy };
    let holder = way.iter().try_fold(&mut copy, |value, step| part(value, step));
    match (holder, replacement) {
        (Some(Value::Object(members)), None) => members.retain(|name, _| name != last),
        (Some(holder), Some(replacement)) => {
            if let Some(place) = part(holder, last) {
                *place = replacement;
            }
        }
        _ => {}
    }
    copy
}

fn part<'v>(value: &'v mut Value, step: &str) -> Option<&'v mut Value> {
    match value {
        Value::Array(items) => items.get_mut(step.parse::<usize>().ok()?),
        other => other.get_mut(step),
    }
}
