//! Refuses the calls whose request would not say what their arguments say.

use oas_mcp_table::text::abridged;
use oas_mcp_table::{Risk, Tool};
use serde_json::Value;

use super::filters::blank_filter;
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
