//! Recognizes a credential that a document declares as an ordinary parameter.

use std::collections::BTreeMap;

use heck::ToShoutySnakeCase;
use oas_mcp_table::{BodyFormat, Fill, Location, Scheme, Tool};
use serde_json::Value;

use super::schema::{Definitions, View};

/// An argument that surely takes the operation's own bearer token.
pub(crate) struct TokenArgument {
    /// Its name as a policy writes it, such as `token` or `body.token`.
    pub key: String,
    pub fill: Fill,
}

/// Returns the parameters and form fields that only repeat the bearer token, as Slack's `token` does.
///
/// The name alone is not enough: a `token` may as well be an invitation's, or the one to look up or revoke. So the
/// operation must take a bearer token, and the description must say that this one authenticates and nothing else.
pub(crate) fn token_arguments(
    tool: &Tool,
    input: &Value,
    schemes: &[Scheme],
    definitions: &Definitions,
) -> Vec<TokenArgument> {
    let mut asked_for =
        tool.security.alternatives.iter().copied().flatten().map(|(index, _)| &schemes[*index]);
    if tool.security.alternatives.is_empty() || !asked_for.all(|scheme| scheme.kind.is_bearer()) {
        return Vec::new();
    }
    let is_token = |name: &str, schema: &Value| {
        matches!(&*letters(name), "token" | "accesstoken" | "authtoken" | "oauthtoken" | "bearertoken")
            && says_only_that_it_authenticates(schema["description"].as_str().unwrap_or_default())
    };
    let mut found = Vec::new();
    for param in
        tool.params.iter().filter(|param| matches!(param.location, Location::Header | Location::Query))
    {
        if is_token(param.name, &input["properties"][param.argument]) {
            let is_required = View::of(input, definitions).required().contains(param.argument);
            let is_sent = is_required || param.location == Location::Header;
            found.push(TokenArgument { key: param.argument.to_owned(), fill: Fill::Token { is_sent } });
        }
    }
    if tool.body.is_some_and(|body| body.format == BodyFormat::Form) {
        for (name, schemas) in View::of(&input["properties"]["body"], definitions).properties() {
            if schemas.iter().any(|schema| is_token(name, schema)) {
                found
                    .push(TokenArgument { key: format!("body.{name}"), fill: Fill::Token { is_sent: true } });
            }
        }
    }
    found
}

/// Whether a description begins with a sentence such as "Authentication token."
fn says_only_that_it_authenticates(description: &str) -> bool {
    const TELLING: [&str; 6] = ["authentication", "auth", "authorization", "bearer", "oauth", "oauth2"];
    const OTHERS: [&str; 14] = [
        "token", "access", "api", "the", "a", "an", "your", "valid", "for", "current", "user", "s", "2", "0",
    ];
    let sentence =
        description.split(". ").next().unwrap_or_default().lines().next().unwrap_or_default().to_lowercase();
    let mut words = sentence.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty());
    words.clone().any(|word| TELLING.contains(&word))
        && words.all(|word| TELLING.contains(&word) || OTHERS.contains(&word))
}

/// Returns the tool's parameters that a model gives, and that have a place in which a credential could go.
pub(crate) fn open_arguments(tool: &Tool) -> Vec<&'static str> {
    let open = tool.params.iter().filter(|param| param.location != Location::Path && !tool.is_fixed(param));
    open.map(|param| param.argument).collect()
}

/// Takes the open arguments of each tool, and returns a policy's line for each whose name is that of a credential.
pub(crate) fn proposed_fills(tools: impl Iterator<Item = Vec<&'static str>>) -> Vec<String> {
    const ENDINGS: [&str; 8] = [
        "apikey",
        "apitoken",
        "authtoken",
        "accesstoken",
        "sessiontoken",
        "securitytoken",
        "privatetoken",
        "accesskey",
    ];
    let (mut counts, mut tool_count) = (BTreeMap::new(), 0);
    for arguments in tools {
        tool_count += 1;
        for argument in arguments {
            *counts.entry(argument).or_insert(0) += 1;
        }
    }
    let is_credential = |name: &str, count: usize| {
        let name = letters(name);
        // These may mean anything in one operation, but hardly in most of them.
        let is_everywhere = count > 1 && count * 2 > tool_count;
        ENDINGS.iter().any(|ending| name.ends_with(ending))
            || name == "cookie"
            || is_everywhere && matches!(&*name, "token" | "key" | "appid" | "auth" | "secret")
    };
    let credentials = counts.into_iter().filter(|(name, count)| is_credential(name, *count));
    credentials.map(|(name, _)| policy_line(name)).collect()
}

fn policy_line(argument: &str) -> String {
    let variable = argument.to_shouty_snake_case();
    let variable = variable.strip_prefix("X_").unwrap_or(&variable);
    format!("arguments.{} = {{ env = \"{variable}\" }}", toml_edit::Key::new(argument))
}

/// Returns a name in lower case, without what separates its words.
fn letters(name: &str) -> String {
    name.chars().filter(char::is_ascii_alphanumeric).map(|letter| letter.to_ascii_lowercase()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_with_a_purpose_of_its_own_is_not_the_callers() {
        for description in
            ["Authentication token. Needs `chat:write`", "OAuth 2.0 token for the current user."]
        {
            assert!(says_only_that_it_authenticates(description), "{description}");
        }
        for description in
            ["", "Access token", "The OAuth token to revoke.", "Authentication token of the new user"]
        {
            assert!(!says_only_that_it_authenticates(description), "{description}");
        }
    }
}
