//! Media types, sorted into the families that are sent alike.

use mime::Mime;

/// In order of preference for a request.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Family {
    Json,
    Form,
    Multipart,
    Text,
    Binary,
    /// `*/*` or `application/*`, where the schema decides.
    Any,
}

#[derive(Debug, Clone)]
pub(crate) struct MediaType(Mime);

impl MediaType {
    pub const JSON: Self = Self(mime::APPLICATION_JSON);
    pub const FORM: Self = Self(mime::APPLICATION_WWW_FORM_URLENCODED);
    pub const MULTIPART: Self = Self(mime::MULTIPART_FORM_DATA);
    pub const TEXT: Self = Self(mime::TEXT_PLAIN);
    pub const BINARY: Self = Self(mime::APPLICATION_OCTET_STREAM);
    pub const ANY: Self = Self(mime::STAR_STAR);

    /// Of a list, as an `encoding` may give, the first. The result is always a valid header value.
    pub fn parse(text: &str) -> Option<Self> {
        let first = text.split(',').next()?.trim().trim_end_matches(';').replace(" ;", ";");
        first.bytes().all(|byte| matches!(byte, b' '..=b'~')).then(|| first.parse().ok())?.map(Self)
    }

    pub fn as_str(&self) -> &str {
        self.0.as_ref()
    }

    pub fn essence(&self) -> &str {
        self.0.essence_str()
    }

    pub fn is_wildcard(&self) -> bool {
        self.essence().contains('*')
    }

    pub fn family(&self) -> Family {
        const TEXTUAL: [&str; 16] = [
            "xml",
            "yaml",
            "x-yaml",
            "yml",
            "ndjson",
            "x-ndjson",
            "jsonl",
            "x-jsonl",
            "jsonlines",
            "json-seq",
            "graphql",
            "sql",
            "sdp",
            "javascript",
            "toml",
            "sparql-query",
        ];
        let (kind, subtype) = self.essence().split_once('/').unwrap_or_default();
        let syntax = subtype.rsplit('+').next().unwrap_or(subtype);
        match (kind, syntax) {
            ("*" | "application", "*") => Family::Any,
            (_, "json") => Family::Json,
            ("application", _) if syntax.starts_with("x-amz-json") => Family::Json,
            ("application", "x-www-form-urlencoded") => Family::Form,
            ("multipart", _) => Family::Multipart,
            ("text", _) => Family::Text,
            ("application", _) if TEXTUAL.contains(&syntax) => Family::Text,
            _ => Family::Binary,
        }
    }
}
