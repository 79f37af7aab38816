//! Finds the reads whose purpose is to mint or reveal a credential.
//!
//! An operation mints one if it signs in or exchanges something for a token. It reveals one if a credential is
//! what its id, path or summary is about, unless its documented reply has no field for the value. Whatever it is
//! about, it also reveals one if its reply's own record has a field for an issued credential.

use oas_mcp_table::credential::{is_credential_name, is_sign_in, is_sign_in_path};
use oas_mcp_table::{Risk, Verb, verb};

use super::evidence::{Evidence, words};
use crate::document::{Follow, Node, schema_parts};

/// Every word that makes a subject of interest here holds one of these. Looking for them first spares most
/// operations from being cut into words, which is slow in the unoptimised macro.
const STEMS: [&str; 23] = [
    "key",
    "token",
    "secret",
    "pass",
    "cred",
    "auth",
    "session",
    "code",
    "jwt",
    "otp",
    "pats",
    "kubeconfig",
    "phrase",
    "mnemonic",
    "string",
    "ticket",
    "login",
    "logon",
    "sign",
    "uri",
    "url",
    "dsn",
    "link",
];

/// How the names of the credentials end that a server issues, as opposed to those that a user chooses.
const ISSUED: [&str; 8] = ["token", "jwt", "kubeconfig", "string", "uri", "url", "dsn", "link"];

/// How many wrappers, such as `data` and `items`, may stand around the record in a reply.
const MAX_WRAPPERS: usize = 3;

/// How surely an operation's subject is a credential.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Subject {
    Unrelated,
    /// A session or an authorization, which may come with its token.
    Holder,
    /// A bare key or token. Most are something else: a map's key, a word of a text, a coin.
    Ambiguous,
    Credential,
    /// An address that has a credential in it, as a database's URI does.
    Address,
}

/// Whether the operation mints or reveals a credential.
///
/// `has_reading_verb` says that the id, the path or the opening sentence has a verb such as `get` or `list`.
pub(super) fn is_handed_out(evidence: &Evidence<'_>, has_reading_verb: bool) -> bool {
    let (id, sentence) = (evidence.id.unwrap_or_default(), evidence.opening_sentence());
    let all_text = format!("{id} {} {sentence}", evidence.path).to_ascii_lowercase();
    if returns_credential(evidence) {
        return true;
    }
    if has_reading_verb && !STEMS.iter().any(|stem| all_text.contains(stem)) {
        return false;
    }
    let names = Names { id: words(id), path: path_words(evidence.path), sentence: words(sentence) };
    if is_sign_in_path(evidence.path) || !has_reading_verb && names.say_it_mints() {
        return true;
    }
    let subject = names.subject(evidence.path);
    if subject == Subject::Unrelated && has_reading_verb {
        return false;
    }
    if takes_login(evidence) {
        return true;
    }
    let Some(fields) = reply_fields(evidence) else {
        return subject >= Subject::Credential && !names.promise_no_value(evidence);
    };
    let is_public = names.mention(&["public"]);
    fields.iter().any(|field| holds_value(field, if is_public { Subject::Unrelated } else { subject }))
}

/// Whether a name ends in that of a credential, or of an address that has one in it.
fn names_credential(name: &str) -> bool {
    is_credential_name(name) || is_secret_address(&words(name))
}

fn is_secret_address(words: &[String]) -> bool {
    match words {
        [.., last] if last == "dsn" => true,
        [.., kind, last] => match last.trim_end_matches('s') {
            "uri" | "url" => matches!(&**kind, "connection" | "database" | "db" | "jdbc"),
            "link" => kind == "magic",
            _ => false,
        },
        _ => false,
    }
}

/// Whether the reply itself, and no record within it, has a field for a credential that the server issues.
/// A `password` or a `secret` says too little: most are in a schema that requests share, and never come back.
fn returns_credential(evidence: &Evidence<'_>) -> bool {
    let schemas = schema_parts(evidence.document, &success_schemas(evidence), Follow::AlternativesAndItems);
    schemas.iter().flat_map(|schema| schema.entries_at("properties")).any(|(name, schema)| {
        let lower_case = name.to_ascii_lowercase();
        let ends_as_issued = ISSUED.iter().any(|noun| lower_case.trim_end_matches('s').ends_with(noun));
        ends_as_issued
            && names_credential(name)
            && holds_value(name, Subject::Credential)
            && schema_parts(evidence.document, &[schema], Follow::AlternativesAndItems)
                .into_iter()
                .all(may_return_text)
    })
}

/// The words of the three places where an operation says what it is for.
struct Names {
    id: Vec<String>,
    /// The words of the last segment that names a thing.
    path: Vec<String>,
    sentence: Vec<String>,
}

impl Names {
    fn all(&self) -> [&[String]; 3] {
        [&self.id, &self.path, &self.sentence]
    }

    fn mention(&self, wanted: &[&str]) -> bool {
        self.all().into_iter().flatten().any(|word| wanted.contains(&&**word))
    }

    /// Whether they say that the operation signs in, takes on an identity or issues a token.
    fn say_it_mints(&self) -> bool {
        // `loginUser` and `signInWithCode` act, while `loginAttempts` and `signInActivity` name things.
        let acts = |rest: &[String]| rest.first().is_none_or(|next| is_preposition(next) || is_actor(next));
        let signs_in = |words: &[String]| match words {
            [first, rest @ ..] if is_sign_in(first) || first == "authenticates" => acts(rest),
            [first, second, rest @ ..] if matches!(&**first, "log" | "sign") && second == "in" => acts(rest),
            // "Logs a user into the system".
            [first, rest @ ..] if matches!(&**first, "log" | "logs" | "sign" | "signs") => {
                rest.iter().find(|word| !is_actor(word)).is_some_and(|word| matches!(&**word, "in" | "into"))
            }
            _ => false,
        };
        let ends_in_sign_in =
            matches!(&self.id[..], [.., before, last] if is_sign_in(last) && before != "last");
        let issues = |words: &[String]| {
            let verb = words.first().map_or("", |word| word.trim_end_matches('s'));
            matches!(verb, "exchange" | "issue" | "mint" | "acquire" | "reveal")
                && (words.last().is_some_and(|word| word == "token") || is_credential_name(&words.concat()))
        };
        ends_in_sign_in
            || self.all().into_iter().any(takes_identity)
            || [&self.id, &self.sentence].into_iter().any(|words| signs_in(words) || issues(words))
    }

    fn subject(&self, path: &str) -> Subject {
        let subject = self.all().into_iter().map(|words| subject_of(noun_phrase(words))).max();
        let subject = subject.unwrap_or(Subject::Unrelated);
        // With no placeholder to say which, "Get a token" asks for a new one.
        let asks_for_token = !path.contains('{') && self.all().into_iter().any(is_bare_request_for_token);
        let reveals = self.mention(&["reveal", "reveals", "decrypt", "decrypts"]);
        if subject == Subject::Ambiguous && (reveals || asks_for_token || is_credential_by_path(path)) {
            Subject::Credential
        } else {
            subject
        }
    }

    /// Whether the prose says that only something about the credential comes back.
    fn promise_no_value(&self, evidence: &Evidence<'_>) -> bool {
        const ABOUT: [&str; 20] = [
            "public",
            "jwks",
            "jwk",
            "metadata",
            "names",
            "ids",
            "count",
            "usage",
            "status",
            "policy",
            "expiry",
            "strength",
            "validate",
            "validates",
            "verify",
            "verifies",
            "check",
            "checks",
            "masked",
            "redacted",
        ];
        const DENIALS: [&str; 7] = [
            "without reveal",
            "without their value",
            "without its value",
            "without the value",
            "without value",
            "never returned",
            "not returned",
        ];
        let prose = ["summary", "description"].map(|key| evidence.operation.str_at(key).unwrap_or_default());
        let prose = prose.join(" ").to_ascii_lowercase();
        self.mention(&ABOUT)
            || evidence.path.contains("/.well-known/")
            || DENIALS.iter().any(|denial| prose.contains(denial))
    }
}

/// Whether the words say that the caller becomes someone else, which takes a credential of theirs.
fn takes_identity(words: &[String]) -> bool {
    let verb = words.first().map_or("", |word| word.trim_end_matches('s'));
    let object = words.iter().skip(1).find(|word| !matches!(&***word, "a" | "an" | "the" | "another"));
    match verb {
        "assume" | "become" | "switch" => {
            object.is_some_and(|word| is_actor(word) || word == "role" || word == "identity")
        }
        "sudo" | "masquerade" => object.is_none_or(|word| is_actor(word) || word == "as"),
        _ => verb == "impersonate" || words.last().is_some_and(|word| word == "impersonate"),
    }
}

/// Returns the words of the last segment that is more than a placeholder or a verb: `secrets` in `/secrets/{id}/value`.
fn path_words(path: &str) -> Vec<String> {
    let segments = path.rsplit('/').filter(|segment| !segment.contains('{'));
    segments.map(words).find(|words| !noun_phrase(words).is_empty()).unwrap_or_default()
}

/// Returns what a name is about: `list secret` in `listSecretForAllNamespaces`, and `secret` in `SecretInspect`.
fn noun_phrase(words: &[String]) -> &[String] {
    let mut phrase = &words[..words.iter().position(|word| is_preposition(word)).unwrap_or(words.len())];
    while let [rest @ .., last] = phrase
        && adds_nothing(last)
    {
        phrase = rest;
    }
    phrase
}

fn is_preposition(word: &str) -> bool {
    matches!(
        word,
        "for" | "by" | "of" | "with" | "in" | "from" | "on" | "to" | "that" | "using" | "via" | "and" | "or"
    )
}

fn is_actor(word: &str) -> bool {
    matches!(word, "a" | "an" | "the" | "user" | "client" | "account" | "admin" | "customer" | "member")
}

/// Whether a word at the end of a name leaves its subject as it was.
fn adds_nothing(word: &str) -> bool {
    let is_plain_read = verb(word) == Some(Verb { risk: Risk::Read, may_be_noun: false })
        && !matches!(word, "count" | "validate" | "exists");
    is_plain_read
        || matches!(word, "" | "view" | "download" | "export" | "reveal" | "decrypt" | "plaintext")
        || matches!(word, "value" | "values" | "data" | "all" | "me" | "current" | "json")
        || word.bytes().all(|byte| byte.is_ascii_digit())
}

fn subject_of(phrase: &[String]) -> Subject {
    let Some(noun) = phrase.last() else { return Subject::Unrelated };
    // Vaults keep each value of a secret as a version.
    if matches!(phrase, [.., kind, last] if kind == "secret" && last == "version") {
        return Subject::Credential;
    }
    if is_secret_address(phrase) {
        return Subject::Address;
    }
    if is_credential_name(&phrase.concat()) || is_credential_name(noun) {
        return Subject::Credential;
    }
    match noun.trim_end_matches('s') {
        "key" | "token" => Subject::Ambiguous,
        "session" | "authorization" | "auth" | "ticket" => Subject::Holder,
        _ => Subject::Unrelated,
    }
}

fn is_bare_request_for_token(words: &[String]) -> bool {
    let is_filler = |word: &String| verb(word).is_some() || matches!(&**word, "a" | "the" | "new" | "obtain");
    matches!(words, [before @ .., last] if last == "token" && before.iter().all(is_filler))
}

/// Whether the path shows that its key or token is a credential: `/auth/keys`, `/users/{id}/tokens`, `/token`.
fn is_credential_by_path(path: &str) -> bool {
    let path = path.trim_end_matches('/').to_ascii_lowercase();
    let fixed: Vec<&str> = path.split(['/', '.']).filter(|segment| !segment.contains('{')).collect();
    let is_under = |folders: &[&str]| fixed.iter().any(|segment| folders.contains(segment));
    match fixed.last().copied().unwrap_or_default() {
        "token" if path.ends_with("token") => true,
        "token" | "tokens" => is_under(&["auth", "oauth", "oauth2", "user", "users", "me"]),
        "key" | "keys" => is_under(&["auth"]),
        _ => false,
    }
}

/// Whether the parameters are those of a sign-in or of an OAuth grant.
fn takes_login(evidence: &Evidence<'_>) -> bool {
    let parameters = evidence.operation.items_at("parameters").iter();
    let names: Vec<String> = parameters
        .filter_map(|parameter| evidence.document.follow(parameter).ok()?.str_at("name"))
        .map(|name| words(name).concat())
        .collect();
    let takes = |wanted: &[&str]| names.iter().any(|name| wanted.contains(&&**name));
    takes(&["granttype", "codeverifier", "refreshtoken"])
        || takes(&["clientsecret"]) && takes(&["code", "clientid"])
        || takes(&["password", "passwd"]) && takes(&["username", "user", "email", "login"])
}

/// Returns the names of the fields that may hold text in the record that a reply carries, or `None` if the document
/// describes no field of the reply.
fn reply_fields<'d>(evidence: &Evidence<'d>) -> Option<Vec<&'d str>> {
    let document = evidence.document;
    let mut schemas = schema_parts(document, &success_schemas(evidence), Follow::AlternativesAndItems);
    if !schemas.iter().any(|schema| has_properties(schema)) {
        return None;
    }
    let mut fields = Vec::new();
    for _ in 0..=MAX_WRAPPERS {
        let mut wrapped = Vec::new();
        for (name, schema) in schemas.iter().flat_map(|schema| schema.entries_at("properties")) {
            let parts = schema_parts(document, &[schema], Follow::AlternativesAndItems);
            if !parts.iter().any(|part| has_properties(part)) {
                // A string called `object` names the record's type, while a free-form one may hold anything.
                let names_type = name == "object" && schema.str_at("type") == Some("string");
                if !names_type && parts.iter().all(|part| may_return_text(part)) {
                    fields.push(name);
                }
            } else if is_wrapper(name) {
                wrapped.push(schema);
            }
        }
        schemas = schema_parts(document, &wrapped, Follow::AlternativesAndItems);
    }
    Some(fields)
}

/// Returns the schemas of the operation's 2xx responses, in every media type.
fn success_schemas<'d>(evidence: &Evidence<'d>) -> Vec<&'d Node> {
    let follow = |node: &'d Node| evidence.document.follow(node).ok();
    let responses = evidence.operation.get("responses").and_then(follow).into_iter().flat_map(Node::entries);
    let successes =
        responses.filter(|(status, _)| status.starts_with('2')).filter_map(|(_, node)| follow(node));
    // Swagger puts the schema in the response itself.
    let holders = successes
        .flat_map(|response| response.entries_at("content").map(|(_, media)| media).chain([response]));
    holders.filter_map(|holder| holder.get("schema")).collect()
}

fn has_properties(schema: &Node) -> bool {
    schema.entries_at("properties").next().is_some()
}

fn may_return_text(schema: &Node) -> bool {
    !schema.is_set("writeOnly") && !matches!(schema.str_at("type"), Some("boolean" | "integer" | "number"))
}

/// Whether an object of this name holds the record itself, and not something that the record refers to.
fn is_wrapper(name: &str) -> bool {
    let words = words(name);
    let noun = words.last().map_or("", |word| word.trim_end_matches('s'));
    matches!(
        noun,
        "data" | "item" | "result" | "value" | "response" | "spec" | "record" | "content" | "payload"
    ) || subject_of(&words) != Subject::Unrelated
}

/// Whether a reply's field would hold the credential, given what the operation is about.
fn holds_value(field: &str, subject: Subject) -> bool {
    const NO_SECRET: [&str; 12] = [
        "public",
        "redacted",
        "masked",
        "hashed",
        "partial",
        "page",
        "next",
        "prev",
        "previous",
        "continuation",
        "pagination",
        "meta",
    ];
    let words = words(field);
    if words.iter().any(|word| NO_SECRET.contains(&&**word)) {
        return false;
    }
    let noun = words.last().map_or("", String::as_str);
    match subject {
        Subject::Unrelated => is_credential_name(field) && matches!(noun, "token" | "jwt"),
        Subject::Holder => matches!(noun, "token" | "jwt"),
        Subject::Ambiguous => names_credential(field) || noun == "token",
        Subject::Address if matches!(noun.trim_end_matches('s'), "uri" | "url" | "link") => true,
        Subject::Credential | Subject::Address => {
            names_credential(field)
                || matches!(noun.trim_end_matches('s'), "key" | "token" | "value" | "data" | "payload")
                || matches!(
                    noun,
                    "codes" | "content" | "object" | "plaintext" | "pem" | "string" | "material"
                )
        }
    }
}
