//! The parts of HTTP's syntax that the compiler checks: tokens, web addresses and media types.

use mime::Mime;
use oas_mcp_table::secret::looks_secret;
use url::{Url, form_urlencoded};

/// Whether this is RFC 9110's `token`, as the name of a method, a header or a cookie must be.
pub(crate) fn is_token(text: &str) -> bool {
    !text.is_empty()
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~".contains(&byte))
}

/// Parses an absolute http or https URL.
pub fn web_address(text: &str) -> Option<Url> {
    Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"))
}

/// Whether a URL seems to have a credential in it, and so must not be written to a file that people share.
pub fn holds_secret(url: &Url) -> bool {
    !url.username().is_empty() || url.password().is_some() || url.query().is_some_and(query_holds_secret)
}

/// Whether a URL's query, or one member of it, seems to have a credential in it.
pub fn query_holds_secret(query: &str) -> bool {
    let is_key = |name: &str| ["sig", "code", "jwt"].iter().any(|known| name.eq_ignore_ascii_case(known));
    form_urlencoded::parse(query.as_bytes()).any(|(name, value)| looks_secret(&name, &value) || is_key(&name))
}

/// The groups of media types that are sent alike, in order of preference for a request.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum MediaKind {
    Json,
    Form,
    Multipart,
    Text,
    Binary,
    /// The type is `*/*` or `application/*`, so the schema decides.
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

    /// Parses a media type, or the first of a list of them. The result is always a valid header value.
    pub fn parse(text: &str) -> Option<Self> {
        let first = text.split(',').next()?.trim().trim_end_matches(';').replace(" ;", ";");
        if !first.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
            return None;
        }
        first.parse().ok().map(Self)
    }

    pub fn as_str(&self) -> &str {
        self.0.as_ref()
    }

    /// Returns the type without its parameters.
    pub fn essence(&self) -> &str {
        self.0.essence_str()
    }

    pub fn is_wildcard(&self) -> bool {
        self.essence().contains('*')
    }

    pub fn is_xml(&self) -> bool {
        self.essence().ends_with("xml")
    }

    pub fn kind(&self) -> MediaKind {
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
        let (top_level, subtype) = self.essence().split_once('/').unwrap_or_default();
        let syntax = subtype.rsplit('+').next().unwrap_or(subtype);
        match (top_level, syntax) {
            ("*" | "application", "*") => MediaKind::Any,
            (_, "json") => MediaKind::Json,
            ("application", _) if syntax.starts_with("x-amz-json") => MediaKind::Json,
            ("application", "x-www-form-urlencoded") => MediaKind::Form,
            ("multipart", _) => MediaKind::Multipart,
            ("text", _) => MediaKind::Text,
            ("application", _) if TEXTUAL.contains(&syntax) => MediaKind::Text,
            _ => MediaKind::Binary,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_media_type_is_grouped_by_its_syntax() {
        for (text, kind) in [
            ("application/vnd.api+json ; charset=utf-8;", MediaKind::Json),
            ("application/x-amz-json-1.1", MediaKind::Json),
            ("application/x-www-form-urlencoded", MediaKind::Form),
            ("multipart/related", MediaKind::Multipart),
            ("application/atom+xml", MediaKind::Text),
            ("text/csv, application/json", MediaKind::Text),
            ("image/svg+xml", MediaKind::Binary),
            ("application/*", MediaKind::Any),
        ] {
            assert_eq!(MediaType::parse(text).unwrap().kind(), kind, "{text}");
        }
    }

    #[test]
    fn what_cannot_be_a_header_is_refused() {
        for text in ["", "json", "text/plain; a=\"\r\nHost: x\"", "text/plain; a=\"é\""] {
            assert!(MediaType::parse(text).is_none(), "{text}");
        }
        assert!(is_token("X-Api.Key") && !is_token("a b") && !is_token(""));
    }
}
