//! A policy as typed values. `docs/policy.md` says what each key means.

use std::ops::Deref;
use std::path::PathBuf;

use oas_mcp_table::Risk;
use url::Url;

use crate::base::options::Options;
use crate::base::{Code, Finding, Place};
use crate::document::Node;

/// A value, and where the policy has it.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Spanned<T> {
    pub value: T,
    pub place: Place,
}

impl<T> Deref for Spanned<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

pub(crate) fn policy_error(place: Place, message: impl Into<String>) -> Finding {
    Finding::new(Code::Policy, message).at(place)
}

/// A whole policy. The default one stands for no policy, and changes nothing.
#[derive(Default)]
pub(crate) struct Policy {
    /// The start of its file, or `None` if there is no policy.
    pub place: Option<Place>,
    pub document: Option<Spanned<DocumentLocation>>,
    /// Its compile options, with the policy's folder before their paths.
    pub options: Options,
    pub(super) written_options: Vec<WrittenOption>,
    /// Whether operations without an entry are tools. `None` if the policy does not say, which means that they are.
    pub unlisted: Option<bool>,
    /// The patterns for the new operations that `refresh` lists. Without any, it lists them all.
    pub watch: Vec<String>,
    pub seen: Option<SeenDocument>,
    pub server: ServerTexts,
    pub run: Vec<RunDefault>,
    pub access: Vec<AccessRule>,
    /// The top-level rules, which apply to every operation that has the argument.
    pub arguments: ArgumentRules,
    /// The entries of `[operations]`, and then those of `[inventory]`.
    pub operations: Vec<Entry>,
    pub tools: Vec<DeclaredTool>,
}

impl Policy {
    pub fn turns_unlisted_off(&self) -> bool {
        self.unlisted == Some(false)
    }

    /// The rules that gave the risks which the entries have recorded.
    pub fn risk_rules(&self) -> RiskRules {
        self.seen.as_ref().map(|seen| seen.rules).unwrap_or_default()
    }
}

pub(crate) enum DocumentLocation {
    File(PathBuf),
    Web(Url),
}

/// One value of an option as the policy spells it, so that a later finding about it can point there.
pub(super) struct WrittenOption {
    pub name: &'static str,
    pub value: String,
    pub place: Place,
}

/// What `init` or `refresh` last recorded of the document as a whole.
pub(crate) struct SeenDocument {
    pub server: String,
    pub rules: RiskRules,
}

/// A version of the rules that infer an operation's risk.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum RiskRules {
    /// The method and the verb decide. A policy that names no version has this one.
    #[default]
    Verbs = 1,
    /// A read is also a write if it hands out a credential, or is described as changing something. A verb
    /// that is part of a resource's name does not count.
    Purposes = 2,
}

impl RiskRules {
    pub const CURRENT: Self = Self::Purposes;

    pub fn from_number(number: usize) -> Option<Self> {
        [Self::Verbs, Self::Purposes].into_iter().find(|rules| *rules as usize == number)
    }
}

/// The table `[server]`.
#[derive(Default)]
pub(crate) struct ServerTexts {
    pub name: Option<String>,
    pub instructions: Option<String>,
    pub notice: Option<String>,
}

/// One key of the table `[run]`.
pub(crate) struct RunDefault {
    pub name: &'static str,
    pub place: Place,
    /// Its value, as the words that a user would type after the flag.
    pub words: Vec<Spanned<String>>,
}

/// One table of `[[access]]`.
pub(crate) struct AccessRule {
    pub place: Place,
    pub scope: String,
    pub role: String,
    pub allow: Risk,
    /// The patterns for its tools, or `None` for all tools.
    pub tools: Option<Spanned<Vec<String>>>,
}

/// What a policy says about one operation, or about a tool that it declares.
pub(crate) struct Entry {
    /// The table's key as it is written: `METHOD /path`, or a declared tool's name.
    pub key: String,
    pub place: Place,
    pub enabled: Option<bool>,
    pub name: Option<Spanned<String>>,
    pub title: Option<String>,
    pub description: Option<String>,
    pub risk: Option<Risk>,
    pub annotations: Annotations,
    pub retries: Option<Spanned<usize>>,
    pub lenient: Option<bool>,
    pub arguments: ArgumentRules,
    /// The `requestBody` that the document lacks.
    pub body: Option<Node>,
    pub exactly_one: Vec<Spanned<Vec<Spanned<String>>>>,
    pub pick: Option<Spanned<Vec<Spanned<String>>>>,
    pub omit: Vec<Spanned<String>>,
    pub image: Option<Spanned<String>>,
    pub base64_text: Base64Text,
    pub paging: Option<Spanned<PagingRule>>,
    pub notice: Option<String>,
    pub seen: Option<Seen>,
}

impl Entry {
    pub fn picked(&self) -> &[Spanned<String>] {
        self.pick.as_ref().map_or(&[], |paths| paths)
    }

    pub fn names_body_field(&self) -> bool {
        self.arguments.name_body_field()
            || !self.base64_text.body.is_empty()
            || self.exactly_one.iter().flat_map(|group| group.iter()).any(|name| name.starts_with("body."))
    }

    /// Whether it keeps anything from callers that its operation would offer without it.
    pub fn restricts(&self) -> bool {
        self.enabled == Some(false)
            || self.pick.is_some()
            || !self.omit.is_empty()
            || !self.exactly_one.is_empty()
            || self.risk > Some(Risk::Read)
            || self.arguments.iter().any(ArgumentRule::withholds)
    }
}

/// The dot paths of the fields that hold text as base64.
#[derive(Default)]
pub(crate) struct Base64Text {
    pub body: Vec<Spanned<String>>,
    pub reply: Vec<Spanned<String>>,
}

/// What a policy says about a tool's pages, in the place of what would be inferred.
pub(crate) enum PagingRule {
    Off,
    Stated(Box<PagingKeys>),
}

/// Each is described at the table's `Paging`.
pub(crate) struct PagingKeys {
    pub items: Option<Spanned<String>>,
    pub next: Option<Spanned<String>>,
    pub cursor: Option<Spanned<String>>,
    pub item_id: Option<Spanned<String>>,
    pub offset: Option<Spanned<String>>,
    pub page: Option<Spanned<String>>,
    pub first: Option<usize>,
    pub has_more: Option<Spanned<String>>,
    pub is_last: Option<Spanned<String>>,
    pub total_items: Option<Spanned<String>>,
    pub total_pages: Option<Spanned<String>>,
}

/// Writes `METHOD /path` with an upper-case method and one space, which is how keys are compared.
pub(crate) fn normalize_key(key: &str) -> String {
    let (method, path) = key.split_once(' ').unwrap_or((key, ""));
    format!("{} {}", method.to_ascii_uppercase(), path.trim_start())
}

#[derive(Default)]
pub(crate) struct Annotations {
    pub read_only: Option<Spanned<bool>>,
    pub destructive: Option<Spanned<bool>>,
    pub idempotent: Option<bool>,
    pub open_world: Option<bool>,
}

/// What `init` or `refresh` last recorded of an operation.
pub(crate) struct Seen {
    pub risk: Option<Risk>,
    pub arguments: Vec<String>,
    pub shape: String,
    pub server: String,
    pub name: Option<String>,
    /// The other names by which a pattern found it, such as its operationId. 0.1.0 recorded none.
    pub aliases: Vec<String>,
    /// `None` if they were not recorded, as 0.1.0 did not.
    pub tags: Option<Vec<String>>,
    /// The paths of `pick` and `image` that the reply's schema was already known to lack.
    pub unlisted: Vec<String>,
    /// Whether the document disabled the operation.
    pub disabled: bool,
}

impl Seen {
    /// Returns every recorded name by which a pattern found the operation.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.name.iter().chain(&self.aliases).map(String::as_str)
    }
}

/// The rules of an `arguments` table, in the order written.
#[derive(Default)]
pub(crate) struct ArgumentRules(pub(super) Vec<ArgumentRule>);

impl ArgumentRules {
    pub fn get(&self, argument: &str) -> Option<&ArgumentRule> {
        self.0.iter().find(|rule| rule.argument == argument)
    }

    pub fn iter(&self) -> impl Iterator<Item = &ArgumentRule> {
        self.0.iter()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn name_body_field(&self) -> bool {
        self.iter().any(|rule| rule.argument.starts_with("body."))
    }

    /// Whether these rules, of an entry, replace a top-level rule for the argument. One that only renames or
    /// describes it does not, since that must not free an argument which the top level withholds.
    pub fn overrides(&self, argument: &str) -> bool {
        self.get(argument)
            .is_some_and(|rule| rule.hidden.is_some() || rule.value.is_some() || rule.env.is_some())
    }
}

pub(crate) struct ArgumentRule {
    /// The argument as the document names it, or a field of the body as `body.owner`.
    pub argument: String,
    pub place: Place,
    pub name: Option<Spanned<String>>,
    pub description: Option<Spanned<String>>,
    pub hidden: Option<bool>,
    pub value: Option<Spanned<serde_json::Value>>,
    pub env: Option<Spanned<String>>,
    /// The schema that replaces the document's.
    pub schema: Option<Node>,
    /// Whether a path value keeps its slashes.
    pub slashes: Option<Spanned<bool>>,
}

impl ArgumentRule {
    /// Whether it hides or fills the argument, so that callers cannot give it.
    pub fn withholds(&self) -> bool {
        self.hidden == Some(true) || self.value.is_some() || self.env.is_some()
    }
}

/// A table under `[tools]`: a tool that no document describes.
pub(crate) struct DeclaredTool {
    pub entry: Entry,
    pub path: String,
    /// The OpenAPI path item that says the same.
    pub path_item: Node,
}
