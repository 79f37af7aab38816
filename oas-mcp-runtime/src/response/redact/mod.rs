//! Takes credentials out of whatever comes back from an API.

mod needle;
mod secret;
mod spelling;

use std::ops::Range;
use std::sync::Arc;

use needle::Needle;
pub(crate) use secret::Secret;
use serde_json::Value;

use super::marker::Marker;
use crate::types::Failure;
use crate::types::json;

const MARKER: &str = Marker::Redacted.text();
/// What a result says if it holds the marker.
pub(crate) const HIDDEN_NOTE: &str = "A credential of this server's was hidden in this result. Do not write the marker in its place back to the API.";

/// Finds and replaces a set of secrets. Each call has its own, which remembers whether it hid anything.
#[derive(Clone, Default)]
pub(crate) struct Redactor {
    needles: Option<Arc<Needles>>,
    has_hidden: bool,
}

struct Needles {
    longest_first: Vec<Needle>,
    /// Whether a match can begin with each byte.
    openers: [bool; 256],
}

impl Redactor {
    /// Returns a redactor for these secrets as well.
    pub fn with(&self, secrets: &[Secret]) -> Self {
        let mut all: Vec<Needle> = secrets.iter().flat_map(Secret::needles).collect();
        if all.is_empty() {
            return self.clone();
        }
        all.extend(self.needles.iter().flat_map(|known| known.longest_first.iter().cloned()));
        all.sort_by(|a, b| b.text.len().cmp(&a.text.len()).then_with(|| a.cmp(b)));
        all.dedup();
        let mut openers = [false; 256];
        for byte in all.iter().map(|needle| needle.text.as_bytes()[0]).chain(spelling::ESCAPE_OPENERS) {
            openers[usize::from(byte)] = true;
        }
        Self { needles: Some(Arc::new(Needles { longest_first: all, openers })), has_hidden: false }
    }

    pub fn is_empty(&self) -> bool {
        self.needles.is_none()
    }

    pub fn has_hidden(&self) -> bool {
        self.has_hidden
    }

    pub fn finds_secret(&self, data: &[u8]) -> bool {
        self.find(data, 0).is_some()
    }

    /// Returns what must stand for these bytes as a whole, if they hold a secret.
    pub fn marker_for(&mut self, data: &[u8]) -> Option<&'static str> {
        let holds_secret = self.finds_secret(data);
        self.has_hidden |= holds_secret;
        holds_secret.then_some(MARKER)
    }

    /// Returns the length of `data` without an end that could be the first half of a secret, which no search
    /// would find. A whole secret is never split.
    pub fn safe_length(&self, data: &[u8]) -> usize {
        let longest = self.needles.as_ref().map_or(0, |needles| needles.longest_first[0].text.len());
        let length = data.len().saturating_sub(longest * spelling::MAX_EXPANSION);
        let mut matches = std::iter::successors(self.find(data, 0), |found| self.find(data, found.end));
        matches.find(|found| found.end > length).map_or(length, |found| found.start.min(length))
    }

    pub fn text(&mut self, text: String) -> String {
        self.replace(&text, 0).unwrap_or(text)
    }

    /// Redacts compact JSON. It stays valid, because only whole strings and numbers are changed.
    pub fn json(&mut self, json: String) -> String {
        if !self.finds_secret(json.as_bytes()) {
            return json;
        }
        let mut clean = String::with_capacity(json.len());
        let (mut key, mut previous) = ("", "");
        for token in json::tokens(&json) {
            key = match token {
                ":" => previous,
                "{" | "}" | "]" | "," => "",
                _ => key,
            };
            match self.json_scalar(key, token) {
                Some(replaced) => clean.push_str(&Value::from(replaced).to_string()),
                None => clean.push_str(token),
            }
            previous = token;
        }
        clean
    }

    pub fn failure(&mut self, mut failure: Failure) -> Failure {
        if let Some(clean) = self.replace(&failure.message, 0) {
            failure.message = format!("{clean}\n{HIDDEN_NOTE}");
        }
        failure
    }

    /// Returns the redacted text of a string or a number, if it holds a secret. The key may be its label.
    fn json_scalar(&mut self, key: &str, token: &str) -> Option<String> {
        if !token.starts_with(|first: char| first == '"' || first == '-' || first.is_ascii_digit()) {
            return None;
        }
        // A number, or a string with a lone surrogate, is taken as it is written.
        let text =
            serde_json::from_str::<String>(token).unwrap_or_else(|_| token.trim_matches('"').to_owned());
        self.replace(&format!("{key}:{text}"), key.len() + 1)
    }

    /// Returns the text from `start` on with its secrets replaced, or `None` if it has none there.
    fn replace(&mut self, text: &str, start: usize) -> Option<String> {
        let (mut clean, mut from) = (String::new(), start);
        while let Some(found) = self.find(text.as_bytes(), from) {
            clean.extend([&text[from..found.start], MARKER]);
            from = found.end;
        }
        if from == start {
            return None;
        }
        self.has_hidden = true;
        Some(clean + &text[from..])
    }

    fn find(&self, haystack: &[u8], from: usize) -> Option<Range<usize>> {
        let Needles { longest_first, openers } = self.needles.as_deref()?;
        (from..haystack.len()).filter(|at| openers[usize::from(haystack[*at])]).find_map(|at| {
            let may_be_escape = spelling::ESCAPE_OPENERS.contains(&haystack[at]);
            let mut candidates = longest_first
                .iter()
                .filter(|needle| may_be_escape || needle.text.as_bytes()[0] == haystack[at]);
            let length = candidates.find_map(|needle| needle.match_at(haystack, at))?;
            Some(at..at + length)
        })
    }
}

#[cfg(test)]
mod tests {
    use base64::prelude::{BASE64_STANDARD, Engine};
    use serde_json::json;

    use super::*;

    fn login(pair: &str) -> Redactor {
        Redactor::default().with(&[Secret::Login(pair.into())])
    }

    fn token(name: &str, value: &str) -> Redactor {
        Redactor::default().with(&[Secret::token(name, value)])
    }

    #[track_caller]
    fn assert_kept(mut redactor: Redactor, data: &Value) {
        assert_eq!(redactor.json(data.to_string()), data.to_string());
        assert!(!redactor.has_hidden());
    }

    #[test]
    fn data_that_only_resembles_a_short_secret_is_kept() {
        assert_kept(
            login("bob:1234"),
            &json!({"id": 912_345, "zip": 1234, "pin": "1234", "at": "bob:12345"}),
        );
        assert_kept(login("admin:admin"), &json!({"admin": true, "author": "admin", "key": "admin"}));
        assert_kept(login("me:password"), &json!({"password": null, "hint": "A password is long."}));
        assert_kept(login("administrator:administrator"), &json!({"owner": "administrator"}));
        assert_kept(token("X-Project-Key", "PROJ"), &json!({"key": "PROJ", "x-project-key": "PROJ-12"}));
        assert_kept(token("Bearer", "test"), &json!({"token": "x", "test": ["test", "latest"]}));
    }

    #[test]
    fn a_secret_is_found_in_folded_text_and_behind_named_entities() {
        for echo in [
            "sk_9f8e/7\n    d6c+5b4'a392",
            "sk_9f8e&sol;7d6c&plus;5b4&apos;a392",
            "sk&lowbar;9f8e/7d6c+5b4'a392",
        ] {
            assert_eq!(token("Bearer", "sk_9f8e/7d6c+5b4'a392").text(echo.to_owned()), "[REDACTED]");
        }
    }

    #[test]
    fn a_secrets_own_space_is_not_taken_for_indentation() {
        let secret = "xK3f 9Qa7 Lm2p";
        let in_utf16: String = secret.chars().flat_map(|character| [character, '\0']).collect();
        assert_eq!(token("Bearer", secret).text(in_utf16), "[REDACTED]\0");
        assert_eq!(token("Bearer", secret).text("xK3f 9Qa7\n Lm2p".to_owned()), "[REDACTED]");
    }

    #[test]
    fn a_short_secret_is_hidden_where_it_is_a_credential() {
        let echo = json!({"auth": "Basic Ym9iOjEyMzQ=", "url": "http://bob%3A1234@h", "password": 1234});
        assert_eq!(
            login("bob:1234").json(echo.to_string()),
            r#"{"auth":"Basic [REDACTED]=","url":"http://[REDACTED]@h","password":"[REDACTED]"}"#
        );
        assert_eq!(login("a:b").text("Basic YTpi".to_owned()), "Basic [REDACTED]");
        assert_eq!(
            token("X-Key", "abc").json(r#"{"X-Key":["abc"]}"#.to_owned()),
            r#"{"X-Key":["[REDACTED]"]}"#
        );
        assert_eq!(token("k", "abc").text("/a?k=abc&b=abc".to_owned()), "/a?k=[REDACTED]&b=abc");
        assert_eq!(token("Bearer", "abc").text("Bearer abc.".to_owned()), "Bearer [REDACTED].");
    }

    #[test]
    fn a_user_name_is_secret_only_if_it_is_the_key() {
        let account = "AC0123456789abcdef0123456789abcdef";
        assert_kept(login(&format!("{account}:9f8e7d6c5b4a39281706")), &json!({"account_sid": account}));
        assert_kept(login("administrator:1234"), &json!("administrator"));
        for password in ["", "X", "api_token", "x-oauth-basic", "footastic"] {
            let mut redactor = login(&format!("sk_9f8e7d6c5b4a:{password}"));
            assert_eq!(
                redactor.text(format!("sk_9f8e7d6c5b4a, {password}")),
                format!("[REDACTED], {password}")
            );
        }
    }

    #[test]
    fn a_prefixed_key_and_a_session_cookie_are_found_alone_but_a_passphrase_is_not_split() {
        assert_eq!(token("Authorization", "Token 9f8e7d6c5b").text("9f8e7d6c5b".to_owned()), MARKER);
        let mut cookies = token("Cookie", "theme=solarized-dark; sid=9f8e7d6c");
        assert_eq!(cookies.text("solarized-dark 9f8e7d6c".to_owned()), "solarized-dark [REDACTED]");
        assert_kept(token("X-Key", "correct horse refrigerators"), &json!("refrigerators"));
    }

    #[test]
    fn a_secret_is_found_across_line_breaks_and_in_utf_16() {
        let key = "ghp_9f8e7d6c5b4a39281706";
        let encoded = BASE64_STANDARD.encode(format!("TOKEN={key}\n"));
        for width in 10..30 {
            let wrapped = format!("{}\n{}", &encoded[..width], &encoded[width..]);
            assert!(token("Bearer", key).json(json!(wrapped).to_string()).contains(MARKER), "{width}");
        }
        let wide: Vec<u8> = key.encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert!(token("Bearer", key).finds_secret(&wide));
    }

    #[test]
    fn a_generated_text_is_a_key_and_a_chosen_name_is_not() {
        assert_eq!(token("Bearer", "xKqPzRtYwLm").text("seen xKqPzRtYwLm".to_owned()), "seen [REDACTED]");
        assert_eq!(token("Authorization", "Bearer  9f8e7d6c5b").text("9f8e7d6c5b".to_owned()), MARKER);
        assert_eq!(
            login("abcdEFGH1234ijklMNOP:notapassword").text("abcdEFGH1234ijklMNOP".to_owned()),
            MARKER
        );
        assert_eq!(login("bob:hunter2").text("DB_PASS=hunter2".to_owned()), "DB_PASS=[REDACTED]");
        assert_kept(login("service-account-01:hunter2"), &json!("service-account-01"));
        assert_kept(login("gitea_admin_2024:admin"), &json!("gitea_admin_2024"));
        assert_kept(login("bob:test-api"), &json!({"latest-api": "test-api-docs"}));
        assert_eq!(login("bob:test-api").text("got\\ntest-api".to_owned()), "got\\n[REDACTED]");
    }
}
