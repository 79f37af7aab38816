//! The arguments that are ours and not the API's: `_pick`, `_headers` and `_credentials`.

use oas_mcp_table::Tool;
use serde_json::{Value, json};

use crate::settings::ApiSettings;
use crate::text::abridged;
use crate::typed::Object;
use crate::{Caller, Failure};

const PICK: &str = "_pick";
const HEADERS: &str = "_headers";
const CREDENTIALS: &str = "_credentials";
const MAX_PICKS: usize = 100;

#[derive(Default)]
pub(crate) struct Extras {
    pub pick: Vec<String>,
    pub headers: Vec<(String, String)>,
    /// By the scheme's name.
    pub credentials: Vec<(String, String)>,
}

/// An operation's own parameter of such a name wins.
fn is_free(tool: &Tool, name: &str) -> bool {
    tool.params.iter().all(|param| param.argument != name)
}

/// Adds them to a listed schema, and returns about how many bytes that took.
pub(crate) fn describe(schema: &mut Object, tool: &Tool, settings: &ApiSettings) -> usize {
    const PICK_BYTES: usize = 130;
    let Some(Value::Object(properties)) = schema.get_mut("properties") else { return 0 };
    let mut bytes = 0;
    let expects_json = tool.may_reply_json() && (!tool.accept.is_empty() || tool.method == "GET");
    if expects_json && is_free(tool, PICK) {
        let about = "Return only these fields, as dot paths such as items.id";
        properties
            .insert(PICK.into(), json!({"type": "array", "items": {"type": "string"}, "description": about}));
        bytes += PICK_BYTES;
    }
    for (name, keys, about) in [
        (HEADERS, &settings.call_headers, "Headers for this call."),
        (CREDENTIALS, &settings.call_credentials, "Credentials for this call, by security scheme."),
    ] {
        if !keys.is_empty() && is_free(tool, name) {
            let keys: Object = keys.iter().map(|key| (key.clone(), json!({"type": "string"}))).collect();
            let schema = json!({"type": "object", "description": about, "properties": keys, "additionalProperties": false});
            bytes += schema.to_string().len();
            properties.insert(name.into(), schema);
        }
    }
    bytes
}

impl Extras {
    /// What is not turned on stays among the arguments, whose check then refuses it.
    pub fn take(
        arguments: &mut Object,
        tool: &Tool,
        settings: &ApiSettings,
        caller: &Caller,
    ) -> Result<Self, Failure> {
        if !arguments.keys().any(|name| name.starts_with('_')) {
            return Ok(Self::default());
        }
        let mut take = |name: &str, is_on: bool| {
            let value = arguments.get_mut(name).filter(|_| is_on && is_free(tool, name))?.take();
            arguments.retain(|other, _| other != name);
            // Models often write a list or an object as a string of JSON.
            Some(value.as_str().and_then(|text| serde_json::from_str(text).ok()).unwrap_or(value))
        };
        let pick = paths(take(PICK, true).unwrap_or_default())?;
        let mut named = |name, allowed: &[String]| {
            pairs(name, &take(name, !allowed.is_empty()).unwrap_or_default(), allowed, caller)
        };
        Ok(Self {
            pick,
            headers: named(HEADERS, &settings.call_headers)?,
            credentials: named(CREDENTIALS, &settings.call_credentials)?,
        })
    }
}

fn paths(value: Value) -> Result<Vec<String>, Failure> {
    let given: Option<Vec<String>> = match value {
        Value::Null => Some(Vec::new()),
        Value::String(text) => Some(text.split(',').map(String::from).collect()),
        other => serde_json::from_value(other).ok(),
    };
    let given = given.filter(|given| given.len() <= MAX_PICKS);
    let given = given.ok_or_else(|| {
        Failure::argument(PICK, format_args!("must be a list of up to {MAX_PICKS} dot paths"))
    })?;
    // As jq and JSONPath would have it: `.items[].id`, `$.items[*].id`.
    let plain = |path: &String| {
        path.replace("[]", "").replace("[*]", "").trim().trim_start_matches("$.").trim_matches('.').to_owned()
    };
    Ok(given.iter().map(plain).filter(|path| !path.is_empty()).collect())
}

fn pairs(
    name: &str,
    value: &Value,
    allowed: &[String],
    caller: &Caller,
) -> Result<Vec<(String, String)>, Failure> {
    if !value.is_object() && !value.is_null() {
        return Err(Failure::argument(name, "must be an object"));
    }
    let members = value.as_object().into_iter().flatten().filter(|(_, member)| !member.is_null());
    let pair = |(key, member): (&String, &Value)| {
        let fault = |what: &str| Failure::argument(&format!("{name}.{}", abridged(key, 80)), what);
        let known = allowed.iter().find(|known| known.eq_ignore_ascii_case(key));
        let known = known
            .ok_or_else(|| fault(&format!("is not taken here; only {} can be given", allowed.join(", "))))?;
        match member.as_str().filter(|text| !text.contains(char::is_control)) {
            None => Err(fault("must be a string with no control character")),
            Some(text) if caller.is_own_token(text) => {
                Err(fault("holds the token that is meant for this server"))
            }
            Some(text) => Ok((known.clone(), text.to_owned())),
        }
    };
    members.map(pair).collect()
}
