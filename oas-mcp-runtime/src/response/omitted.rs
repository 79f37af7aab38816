//! Keeps the fields that a policy omits out of an error's body, whose shape no document promises.

use oas_mcp_table::Tool;

use super::pick::drop_paths;
use crate::types::Content;

/// An error may hold the record that it is about, as a conflict's often does, and at any depth. So each omitted
/// field is dropped from it, and a body that still has a member of such a name is withheld.
pub(super) fn without_omitted(body: Content, tool: &Tool) -> Option<Content> {
    let omitted = tool.curation.omit;
    if omitted.is_empty() {
        return Some(body);
    }
    let body = drop_paths(&body, omitted).unwrap_or(body);
    let text = body.as_text().unwrap_or_default();
    let mut names = omitted.iter().filter_map(|path| path.rsplit('.').find(|step| *step != "*"));
    (!names.any(|name| has_field(text, name))).then_some(body)
}

/// Whether a text gives a value to a field of this name, as JSON, YAML, XML or a form would. An error may have any of
/// those, also inside a JSON string.
fn has_field(text: &str, name: &str) -> bool {
    let (text, name) = (text.to_lowercase(), name.to_lowercase());
    let text = text.replace("\\n", "\n").replace("\\t", " ").replace("&quot;", "\"").replace('\\', "");
    text.match_indices(&name).any(|(at, _)| {
        let (before, after) = (&text[..at], &text[at + name.len()..]);
        let starts_word = !before.ends_with(|last: char| last.is_alphanumeric() || last == '_');
        let opening = before.trim_end_matches([' ', '\t', '-']).chars().next_back();
        let (is_quoted, rest) =
            (after.starts_with(['"', '\'']), after.trim_start_matches(['"', '\'', ']', ' ']));
        // In a sentence such as "Bad email: it has no host", the name is not the start of an entry.
        let is_key = rest.strip_prefix(':').is_some_and(|value| {
            is_quoted
                || matches!(opening, None | Some('\n' | '{' | ','))
                || value.trim_start().starts_with(['"', '\''])
        });
        let before_prefix =
            before.strip_suffix(':').map_or(before, |text| text.trim_end_matches(char::is_alphanumeric));
        let is_tag = before_prefix.ends_with('<') && after.starts_with(['>', ' ', '\t', '\r', '\n']);
        starts_word && (is_key || is_tag || rest.starts_with('='))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_field_is_found_in_any_syntax_but_not_in_a_sentence_or_a_longer_name() {
        for text in [
            r#"{"email":"a"}"#,
            r#"{"detail":"{\"email\": \"a\"}"}"#,
            r#"{"detail":"user:\nemail: a"}"#,
            "<user><email kind='work'>a</email></user>",
            "<user email='a'/>",
            "<Email>a</Email>",
            "user[email]=a",
            "<u:email\n kind='work'>a</u:email>",
            "user: {id: 1, email : a}",
            r#"{"email"=>"a"}"#,
            "User(id = 1, email = a)",
            "user:\n  email: a",
        ] {
            assert!(has_field(text, "email"), "{text}");
        }
        for text in [
            r#"{"field":"email","message":"email: is taken"}"#,
            "Bad email: it has no host",
            r#"{"has_email":true,"emails":0}"#,
        ] {
            assert!(!has_field(text, "email"), "{text}");
        }
    }
}
