//! Tells from a header's name and value whether it carries a secret.

/// Whether a header or a query parameter that nobody has declared a secret looks like one.
///
/// A name that ends in "key" may also be an identifier, as `X-Project-Key` is. It counts as a secret if the word
/// before it says so, or if the value looks generated.
pub fn looks_secret(name: &str, value: &str) -> bool {
    const TELLING: [&str; 7] = ["auth", "cookie", "token", "secret", "pass", "session", "signature"];
    const HARMLESS: [&str; 4] = ["author", "authors", "authority", "passenger"];
    const SECRET_KEYS: [&str; 11] = [
        "api",
        "access",
        "private",
        "master",
        "admin",
        "app",
        "application",
        "client",
        "subscription",
        "license",
        "service",
    ];
    if names_an_identity(name) {
        return false;
    }
    let words = words(name);
    let is_telling = |word: &String| {
        !HARMLESS.contains(&word.as_str())
            && (word.contains("credential") || TELLING.iter().any(|telling| word.contains(telling)))
    };
    if words.iter().any(is_telling) {
        return true;
    }
    let joined = words.concat();
    let Some((before, _)) = joined.rsplit_once("key") else { return false };
    matches!(before, "" | "x")
        || SECRET_KEYS.iter().any(|kind| before.ends_with(kind))
        || looks_generated(value) && !before.ends_with("idempotency")
}

/// Whether a header only says who or what a request is for, as `X-User-Id` and `Accept-Language` do. Its value is
/// ordinary data, even when it is configured together with credentials.
pub fn names_an_identity(name: &str) -> bool {
    const SUBJECTS: [&str; 17] = [
        "user",
        "username",
        "userid",
        "email",
        "subject",
        "actor",
        "account",
        "customer",
        "tenant",
        "org",
        "organization",
        "workspace",
        "project",
        "team",
        "language",
        "region",
        "version",
    ];
    let words = words(name);
    let subject = words.iter().rfind(|word| !matches!(word.as_str(), "id" | "name"));
    subject.is_some_and(|word| SUBJECTS.contains(&word.as_str()))
        && !words.iter().any(|word| matches!(word.as_str(), "key" | "token" | "secret" | "password"))
}

/// Whether a header's value looks like a credential, whatever the header is called.
pub fn value_looks_secret(name: &str, value: &str) -> bool {
    const OPENINGS: [&str; 7] = ["bearer", "basic", "token", "key", "secret", "sk", "pat"];
    let opening = value.split_once([' ', '-', '_']).map(|(opening, _)| opening.to_ascii_lowercase());
    // Every JWT begins with `eyJ`.
    if value.starts_with("eyJ") || opening.is_some_and(|opening| OPENINGS.contains(&opening.as_str())) {
        return true;
    }
    let name = name.to_ascii_lowercase();
    let is_identifier = name.ends_with("id") || name.contains("trace") || names_an_identity(&name);
    name.starts_with("x-") && !is_identifier && looks_generated(value) && !value.contains([' ', ':', '/'])
}

/// Whether a field of an OAuth token request holds a secret. One such as `subject_token_type` only names a format.
pub fn is_secret_field(name: &str, value: &str) -> bool {
    const NAMES: [&str; 5] = ["code", "code_verifier", "device_code", "assertion", "client_assertion"];
    let names_a_format = name.contains("_type") || name.ends_with("_format") || name.ends_with("_use");
    NAMES.contains(&name) || !names_a_format && looks_secret(name, value)
}

/// Whether a header that is written as `Name: value` is so surely a secret that it must be refused. That takes more
/// evidence than to redact it, since `Accept-Language: sk-SK` and `X-Zone: production-eu-west-1` are none.
pub fn is_secret_header_line(line: &str) -> bool {
    const OPENINGS: [&str; 4] = ["Bearer ", "bearer ", "eyJ", "sk_"];
    let Some((name, value)) = line.split_once(':') else { return false };
    looks_secret(name, value) || OPENINGS.iter().any(|opening| value.trim_start().starts_with(opening))
}

/// Whether a value is as long as a generated key, and mixes letters with digits as one does.
fn looks_generated(value: &str) -> bool {
    let value = value.trim();
    value.len() >= 16
        && value.contains(|character: char| character.is_ascii_digit())
        && value.contains(|character: char| character.is_ascii_alphabetic())
}

fn words(name: &str) -> Vec<String> {
    let words = name.split(|character: char| !character.is_ascii_alphanumeric());
    words.filter(|word| !word.is_empty()).map(str::to_ascii_lowercase).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_tells_a_secret_from_an_identifier() {
        for name in [
            "Authorization",
            "Cookie",
            "X-Api-Key",
            "apikey",
            "X-Key",
            "key",
            "Private-Token",
            "X-Session-Id",
        ] {
            assert!(looks_secret(name, "x"), "{name}");
        }
        for name in ["X-Project-Key", "X-Author", "X-Tenant", "Accept-Language", "X-Passenger-Id"] {
            assert!(!looks_secret(name, "PROJECT-12"), "{name}");
        }
        assert!(looks_secret("X-Functions-Key", "9f8e7d6c5b4a39281706"));
        assert!(!looks_secret("Idempotency-Key", "9f8e7d6c5b4a39281706"));
    }

    #[test]
    fn a_value_can_give_a_secret_away() {
        for value in ["Bearer abc", "key-of-ann", "sk_live_1", "eyJhbGciOi", "9f8e7d6c5b4a39281706"] {
            assert!(value_looks_secret("X-Upstream", value), "{value}");
        }
        for name in ["X-Request-Id", "X-Tenant", "If-Match", "X-Amzn-Trace"] {
            assert!(!value_looks_secret(name, "9f8e7d6c5b4a39281706"), "{name}");
        }
    }

    #[test]
    fn only_a_name_that_ends_in_its_subject_is_an_identity() {
        for name in ["X-User-Id", "X-Tenant", "Api-Username", "Stripe-Account", "X-Auth-Email"] {
            assert!(names_an_identity(name), "{name}");
        }
        for name in ["X-User-Token", "X-Tenant-Key", "X-Custom", "X-App-Id", "X-Token-User"] {
            assert!(!names_an_identity(name), "{name}");
        }
    }

    #[test]
    fn only_a_sure_secret_is_refused_as_a_header() {
        for line in ["X-Api-Key: a", "X-Upstream: Bearer a", "X-Vault: eyJhbGciOi"] {
            assert!(is_secret_header_line(line), "{line}");
        }
        for line in ["Accept-Language: sk-SK", "X-Zone: production-eu-west-1", "X-Plan: basic-monthly"] {
            assert!(!is_secret_header_line(line), "{line}");
        }
    }

    #[test]
    fn secret_fields_are_told_from_the_others() {
        for name in
            ["password", "refresh_token", "subject_token", "token", "code", "client_assertion", "api_key"]
        {
            assert!(is_secret_field(name, "abc"), "{name}");
        }
        for name in [
            "audience",
            "resource",
            "scope",
            "access_type",
            "token_type_hint",
            "requested_token_use",
            "prompt",
            "username",
        ] {
            assert!(!is_secret_field(name, "https://api.example.com/v2"), "{name}");
        }
    }
}
