//! Checks a call's arguments against the tool's schema and against what the policy demands of them.

use oas_mcp_table::{ArgumentPath, Curation};
use serde_json::Value;

use super::api::ApiTool;
use super::{filters, lenient};
use crate::request::withheld;
use crate::types::{Failure, Object};

/// Returns the arguments as they are to be sent. It adds to `notes` what has been changed or let pass.
pub(super) fn check_arguments(
    tool: ApiTool<'_>,
    arguments: Object,
    undocumented: &[String],
    notes: &mut Vec<String>,
) -> Result<Object, Failure> {
    filters::refuse_null_filters(tool.definition, tool.validator()?, &arguments)?;
    let arguments = if tool.is_lenient() {
        lenient::validate(tool, arguments, notes)?
    } else {
        tool.validator()?.validate(arguments, undocumented, notes)?
    };
    withheld::refuse_given(tool.definition.curation, &arguments)?;
    filters::refuse_blank_filters(tool.definition, tool.validator()?, &arguments)?;
    check_exactly_one(tool.definition.curation, &arguments)?;
    Ok(arguments)
}

fn check_exactly_one(curation: &Curation, arguments: &Object) -> Result<(), Failure> {
    for group in curation.exactly_one {
        let given = group
            .iter()
            .filter(|path| value_at(arguments, path).is_some_and(|value| !value.is_null()))
            .count();
        if given != 1 {
            let names: Vec<String> = group.iter().map(|path| path.join(".")).collect();
            let complaint = format!("are alternatives: give exactly one of them, not {given}");
            return Err(Failure::argument(&names.join("`, `"), complaint));
        }
    }
    Ok(())
}

fn value_at(arguments: &Object, path: ArgumentPath) -> Option<&Value> {
    path[1..].iter().try_fold(arguments.get(path[0])?, |value, step| value.get(step))
}
