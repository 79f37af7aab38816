//! The arguments that the server handles itself and never sends: `_pick`, `_next`, `_max_items`, `_accept`, `_headers`
//! and `_credentials`.

use oas_mcp_table::run::ApiOptions;
use oas_mcp_table::text::abridged;
use oas_mcp_table::{Risk, Tool};
use serde_json::{Value, json};

use crate::types::{Caller, Failure, Object};
use crate::upstream::ArgumentCredentials;

pub(crate) const PICK: &str = "_pick";
pub(crate) const NEXT: &str = "_next";
const MAX_ITEMS: &str = "_max_items";
pub(crate) const ACCEPT: &str = "_accept";
const HEADERS: &str = "_headers";
const CREDENTIALS: &str = "_credentials";
const MAX_PICKS: usize = 100;

#[derive(Default)]
pub(super) struct ReservedArguments {
    pub pick: Vec<String>,
    pub accept: Option<&'static str>,
    pub credentials: ArgumentCredentials,
}

/// Adds the reserved arguments that apply to a tool to its listed schema, and returns about how many bytes that took.
pub(crate) fn add_to_schema(
    schema: &mut Object,
    tool: &Tool,
    reply_types: &[&str],
    options: &ApiOptions,
) -> usize {
    const PICK_BYTES: usize = 140;
    const NEXT_BYTES: usize = 26;
    const MAX_ITEMS_BYTES: usize = 93;
    let Some(Value::Object(properties)) = schema.get_mut("properties") else { return 0 };
    let mut bytes = 0;
    let expects_json = tool.may_reply_json() && (!tool.accept.is_empty() || tool.method == "GET");
    if expects_json && !is_parameter(tool, PICK) {
        let about = "Return only these fields, as id or user.name, with no list index";
        properties
            .insert(PICK.into(), json!({"type": "array", "items": {"type": "string"}, "description": about}));
        bytes += PICK_BYTES;
    }
    // The result that gives a token says how to use it, so `_next` needs no description.
    if tool.risk == Risk::Read && tool.method != "HEAD" && !is_parameter(tool, NEXT) {
        properties.insert(NEXT.into(), json!({"type": "string"}));
        bytes += NEXT_BYTES;
    }
    if tool.paging.is_known() && !is_parameter(tool, MAX_ITEMS) {
        let about = "Follow pages until there are this many items";
        properties.insert(MAX_ITEMS.into(), json!({"type": "integer", "description": about}));
        bytes += MAX_ITEMS_BYTES;
    }
    if !reply_types.is_empty() {
        let schema = json!({"type": "string", "enum": reply_types});
        bytes += ACCEPT.len() + schema.to_string().len();
        properties.insert(ACCEPT.into(), schema);
    }
    for (name, keys, about) in [
        (HEADERS, &options.call_header, "Headers for this call."),
        (CREDENTIALS, &options.call_credential, "Credentials for this call, by security scheme."),
    ] {
        if !keys.is_empty() && !is_parameter(tool, name) {
            let keys: Object = keys.iter().map(|key| (key.clone(), json!({"type": "string"}))).collect();
            let schema = json!({"type": "object", "description": about, "properties": keys, "additionalProperties": false});
            bytes += schema.to_string().len();
            properties.insert(name.into(), schema);
        }
    }
    bytes
}

/// Returns the choices for `_accept`. A policy that works on a reply's fields leaves none, since it needs the usual type.
pub(crate) fn reply_types(tool: &Tool) -> Vec<&'static str> {
    let curation = tool.curation;
    let has_choice = !tool.reply_types.is_empty()
        && !is_parameter(tool, ACCEPT)
        && curation.image.is_empty()
        && [curation.pick, curation.omit, curation.text_in_reply].iter().all(|paths| paths.is_empty());
    if has_choice { tool.reply_types.split(',').collect() } else { Vec::new() }
}

/// Whether an argument is one of ours that says who calls.
pub(super) fn names_credentials(name: &str) -> bool {
    [HEADERS, CREDENTIALS].contains(&name)
}

impl ReservedArguments {
    /// Takes the reserved arguments out. One that is not turned on stays there, so that their check refuses it.
    pub fn take(
        arguments: &mut Object,
        tool: &Tool,
        reply_types: impl FnOnce() -> Vec<&'static str>,
        options: &ApiOptions,
        caller: &Caller,
    ) -> Result<Self, Failure> {
        let mut reserved = Self::default();
        if !arguments.keys().any(|name| name.starts_with('_')) {
            return Ok(reserved);
        }
        reserved.pick = read_paths(take_value(arguments, tool, PICK))?;
        let reply_types = reply_types();
        if !reply_types.is_empty() {
            reserved.accept = read_reply_type(&take_value(arguments, tool, ACCEPT), &reply_types)?;
        }
        if !options.call_header.is_empty() {
            let given = take_value(arguments, tool, HEADERS);
            reserved.credentials.headers = read_named_texts(HEADERS, &given, &options.call_header, caller)?;
        }
        if !options.call_credential.is_empty() {
            let given = take_value(arguments, tool, CREDENTIALS);
            reserved.credentials.schemes =
                read_named_texts(CREDENTIALS, &given, &options.call_credential, caller)?;
        }
        Ok(reserved)
    }
}

/// The arguments with which a read goes beyond one result. The loop over pages takes them, so `execute` never does.
pub(crate) struct ReadOn {
    pub token: Option<String>,
    pub max_items: Option<usize>,
}

impl ReadOn {
    pub fn take(arguments: &mut Object, tool: &Tool) -> Result<Self, Failure> {
        let token = match take_value(arguments, tool, NEXT) {
            Value::Null => None,
            Value::String(text) => Some(text),
            _ => return Err(Failure::argument(NEXT, "must be the string that an earlier result gave")),
        };
        let max_items = match take_value(arguments, tool, MAX_ITEMS) {
            Value::Null => None,
            given => {
                let count = given.to_string().trim_end_matches(".0").parse().ok().filter(|count| *count > 0);
                Some(count.ok_or_else(|| Failure::argument(MAX_ITEMS, "must be a whole number above zero"))?)
            }
        };
        Ok(Self { token, max_items })
    }
}

/// Whether an argument is one of ours that may differ between the calls which read one list.
pub(crate) fn is_per_call(tool: &Tool, name: &str) -> bool {
    [PICK, HEADERS, CREDENTIALS].contains(&name) && !is_parameter(tool, name)
}

/// An operation's own parameter wins over a reserved argument of the same name.
fn is_parameter(tool: &Tool, name: &str) -> bool {
    tool.params.iter().any(|param| param.argument == name)
}

/// Removes a reserved argument, and returns its value or null.
fn take_value(arguments: &mut Object, tool: &Tool, name: &str) -> Value {
    let Some(value) = arguments.get_mut(name).filter(|_| !is_parameter(tool, name)).map(Value::take) else {
        return Value::Null;
    };
    // Unlike `remove`, this keeps the order of the others.
    arguments.retain(|other, _| other != name);
    if value == "" {
        return Value::Null;
    }
    // Models often write a list or an object as a string of JSON.
    value.as_str().and_then(|text| serde_json::from_str(text).ok()).unwrap_or(value)
}

fn read_paths(value: Value) -> Result<Vec<String>, Failure> {
    let given: Option<Vec<String>> = match value {
        Value::Null => Some(Vec::new()),
        Value::String(text) => Some(text.split(',').map(String::from).collect()),
        other => serde_json::from_value(other).ok(),
    };
    let Some(given) = given.filter(|given| given.len() <= MAX_PICKS) else {
        return Err(Failure::argument(PICK, format_args!("must be a list of up to {MAX_PICKS} dot paths")));
    };
    // Models also write paths as jq and JSONPath do: `.items[].id` and `$.items[*].id`.
    let plain = |path: &String| {
        path.replace("[]", "").replace("[*]", "").trim().trim_start_matches("$.").trim_matches('.').to_owned()
    };
    Ok(given.iter().map(plain).filter(|path| !path.is_empty()).collect())
}

/// A type may be given without the parameters that the document adds to it.
fn read_reply_type(value: &Value, listed: &[&'static str]) -> Result<Option<&'static str>, Failure> {
    if value.is_null() {
        return Ok(None);
    }
    let given = value.as_str().unwrap_or_default().trim();
    let find =
        |part: fn(&str) -> &str| listed.iter().copied().find(|each| part(each).eq_ignore_ascii_case(given));
    match find(|whole| whole).or_else(|| find(|whole| whole.split(';').next().unwrap_or(whole))) {
        None => Err(Failure::argument(ACCEPT, format_args!("must be one of `{}`", listed.join("`, `")))),
        found => Ok(found),
    }
}

/// Reads an object of strings whose names must be among `allowed`.
fn read_named_texts(
    argument: &str,
    value: &Value,
    allowed: &[String],
    caller: &Caller,
) -> Result<Vec<(String, String)>, Failure> {
    let members = match value {
        Value::Null => return Ok(Vec::new()),
        Value::Object(members) => members,
        _ => return Err(Failure::argument(argument, "must be an object")),
    };
    let mut texts = Vec::new();
    for (key, member) in members.iter().filter(|(_, member)| !member.is_null()) {
        let refused =
            |complaint: &str| Err(Failure::argument(&format!("{argument}.{}", abridged(key, 80)), complaint));
        let Some(name) = allowed.iter().find(|name| name.eq_ignore_ascii_case(key)) else {
            return refused(&format!("is not taken here; only {} can be given", allowed.join(", ")));
        };
        let Some(text) = member.as_str().filter(|text| !text.contains(char::is_control)) else {
            return refused("must be a string with no control character");
        };
        if caller.is_own_token(text) {
            return refused("holds the token that is meant for this server");
        }
        texts.push((name.clone(), text.to_owned()));
    }
    Ok(texts)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_are_read_as_models_write_them() {
        for written in [
            json!(["items.id", "total"]),
            json!("$.items[*].id, .total"),
            json!([".items[].id", "", "total"]),
        ] {
            assert_eq!(read_paths(written).unwrap(), ["items.id", "total"]);
        }
        assert!(read_paths(json!({"items": true})).is_err());
    }
}
