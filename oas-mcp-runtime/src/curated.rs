//! What a policy demands of a call's arguments, and what it adds to them.

use oas_mcp_table::{ArgumentPath, Curation, Fill};
use serde_json::Value;

use crate::Failure;
use crate::text::abridged;
use crate::typed::Object;

/// The schema leaves a withheld argument out, but an open object would still take it.
pub(crate) fn check(curation: &Curation, arguments: &Object) -> Result<(), Failure> {
    for (path, _) in curation.withheld {
        let mut holder = arguments.get(path[0]);
        for (depth, step) in path.iter().enumerate().skip(1) {
            let Some(Value::Object(members)) = holder else { break };
            let is_last = depth + 1 == path.len();
            if let Some(key) = members.keys().find(|key| may_stand_for(key, step) && (is_last || key != step))
            {
                let name = format!("{}.{}", path[..depth].join("."), abridged(key, 80));
                return Err(Failure::argument(&name, "is set by this server, and cannot be given"));
            }
            holder = members.get(*step);
        }
    }
    for group in curation.exactly_one {
        let given = group
            .iter()
            .filter(|path| value_at(arguments, path).is_some_and(|value| !value.is_null()))
            .count();
        if given != 1 {
            let names: Vec<String> = group.iter().map(|path| path.join(".")).collect();
            let fault = format!("are alternatives: give exactly one of them, not {given}");
            return Err(Failure::argument(&names.join("`, `"), fault));
        }
    }
    Ok(())
}

/// Go matches JSON keys without regard to case, and form parsers read `name[x]` and `name.x` as inside `name`.
pub(crate) fn may_stand_for(key: &str, name: &str) -> bool {
    let fold = |text: &str| text.trim().to_uppercase().to_lowercase();
    fold(key).strip_prefix(&fold(name)).is_some_and(|rest| rest.is_empty() || rest.starts_with(['[', '.']))
}

fn value_at(arguments: &Object, path: ArgumentPath) -> Option<&Value> {
    path[1..].iter().try_fold(arguments.get(path[0])?, |value, step| value.get(step))
}

/// Adds the constants, and the secrets that `secret` finds by their variables.
pub(crate) fn fill<'s>(
    curation: &Curation,
    arguments: &mut Object,
    secret: impl Fn(&str) -> &'s str,
) -> Result<(), Failure> {
    for (path, fill) in curation.withheld {
        let value = match fill {
            Fill::Hidden => continue,
            Fill::Constant(json) => serde_json::from_str(json).expect("the compiler writes JSON"),
            Fill::Variable(name) => Value::from(secret(name)),
        };
        let mut place = arguments.entry(path[0]).or_insert(Value::Null);
        for (depth, step) in path.iter().enumerate().skip(1) {
            if !place.is_object() && !place.is_null() {
                return Err(Failure::argument(&path[..depth].join("."), "must be an object"));
            }
            place = &mut place[step];
        }
        *place = value;
    }
    Ok(())
}
