//! The texts that stand in a result for something that the API sent. None of them may be written back.

use std::sync::LazyLock;

use serde_json::Value;

use super::base64_search::base64_cores;
use crate::request::Escape;

#[derive(Clone, Copy)]
pub(crate) enum Marker {
    /// It stands where a secret was.
    Redacted,
    /// It stands where part of a long text was.
    Cut,
}

impl Marker {
    pub const fn text(self) -> &'static str {
        match self {
            Self::Redacted => "[REDACTED]",
            Self::Cut => "[… cut …]",
        }
    }

    /// Whether a value holds the marker, also inside a URL or the base64 of a file that was read and edited.
    pub fn is_in(self, value: &Value) -> bool {
        match value {
            Value::String(text) => self.is_in_text(text),
            Value::Array(items) => items.iter().any(|item| self.is_in(item)),
            Value::Object(members) => {
                members.iter().any(|(name, member)| self.is_in_text(name) || self.is_in(member))
            }
            Value::Null | Value::Bool(_) | Value::Number(_) => false,
        }
    }

    fn is_in_text(self, text: &str) -> bool {
        static SPELLINGS: LazyLock<[Vec<String>; 2]> =
            LazyLock::new(|| [Marker::Redacted, Marker::Cut].map(Marker::spellings));
        let holds = |text: &str| SPELLINGS[self as usize].iter().any(|spelling| text.contains(spelling));
        // Base64 is often wrapped, and a line may end inside the marker.
        text.len() >= self.text().len()
            && (holds(text) || text.contains('\n') && holds(&text.replace(['\r', '\n'], "")))
    }

    fn spellings(self) -> Vec<String> {
        let mut spellings = base64_cores(self.text());
        spellings.extend([self.text().to_owned(), Escape::Unreserved.apply(self.text()).to_string()]);
        spellings
    }
}

#[cfg(test)]
mod tests {
    use base64::prelude::{BASE64_STANDARD, Engine};
    use serde_json::json;

    use super::*;

    #[test]
    fn a_marker_is_found_in_any_part_of_a_value() {
        for marker in [Marker::Redacted, Marker::Cut] {
            for lead in ["", "a", "ab"] {
                assert!(
                    marker.is_in(
                        &json!({"file": [BASE64_STANDARD.encode(format!("{lead}{}\n", marker.text()))]})
                    )
                );
            }
            assert!(marker.is_in(&json!({marker.text(): 1})));
            assert!(!marker.is_in(&json!({"status": "REDACTED", "note": "[redacted], cut …"})));
        }
        assert!(Marker::Redacted.is_in(&json!("W1JFREFD\r\nVEVEXQ==")));
        assert!(Marker::Redacted.is_in(&json!("/a?key=%5BREDACTED%5D")));
    }
}
