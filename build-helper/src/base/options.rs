//! The compile options. Each is declared once, in [`compile_options`].
//!
//! That list makes the fields of [`Options`], the table [`OPTIONS`] and the builder's methods. The macro, the
//! policy parser, `init` and the command's flags all work from the table.

use std::path::PathBuf;

use oas_mcp_table::Risk;

use super::diagnostic::{Code, Finding};
use super::error::Error;
use super::text::nearest;

/// Passes the list of options to the macro `$consumer`.
///
/// An option has its documentation, its name, a variant of [`Field`], its relation to a policy, and its flag.
macro_rules! compile_options {
    ($consumer:ident) => {
        $consumer! {
            /// The highest risk that is compiled in. By default only reads are.
            allow: Risk, PolicyMerge::Overridden,
                Flag::value("RISK", "The highest risk to include: read, write or destructive [default: read]");

            /// Keeps only the operations that match one of these: a tool's name or an operationId, `tag:pet`,
            /// `GET /pet/*`, or `re:` and a regular expression. A pattern that matches nothing is an error.
            include: Patterns, PolicyMerge::Overridden,
                Flag::value("PATTERN", "Keep only what matches: a name, tag:NAME, 'GET /path/*' or re:REGEX");

            /// Leaves out the operations that match one of these, even if [`include`](Self::include) matches them.
            exclude: Patterns, PolicyMerge::Extended, Flag::value("PATTERN", "Leave out what matches");

            /// Declares that the matching operations only read, whatever their method, as `POST /search` may.
            reads: Patterns, PolicyMerge::Extended,
                Flag::value("PATTERN", "Treat what matches as a read, whatever its method");

            /// Puts this and `_` before each tool's name, and gives the API environment variables of its own.
            prefix: Text, PolicyMerge::Overridden, Flag::value("PREFIX", "Put this before each tool's name");

            /// The longest tool name, 48 by default. A longer one is cut and ends in a hash.
            max_name_length: Count, PolicyMerge::Overridden, Flag::value("N", "The longest tool name [default: 48]");

            // The command has the run option of this name instead of a flag.
            /// The API's default address, in place of every server in the document.
            base_url: Text, PolicyMerge::Overridden, None;

            /// The folder that references may reach. By default it is the document's own.
            root: Path, PolicyMerge::Overridden,
                Flag::value("FOLDER", "The folder that references may reach [default: the document's]");

            /// Applies an OpenAPI Overlay file to the document, after any given before.
            overlay: Paths, PolicyMerge::Extended, Flag::value("FILE", "An OpenAPI Overlay to apply first");

            /// Reads a policy file too. Options that are set here win over its own.
            policy: Path, PolicyMerge::Never,
                Flag::value("FILE", "A policy file; options given here win over its own");

            /// Makes every warning an error.
            strict: Switch, PolicyMerge::Overridden, Flag::switch("Make warnings errors");

            /// Which tools get Rust types for their arguments and replies: all, as by default, none, or those that
            /// match one of some patterns. A large API builds faster with fewer.
            types: Types, PolicyMerge::Overridden, None;

            /// Uses one of the app's own types, by its full path, for the component or the `format` of this name.
            /// It must implement `Debug`, `Clone`, `Serialize` and `Deserialize`.
            replace: Replacements, PolicyMerge::Never, None;

            /// Lists an output schema for each tool whose reply the document describes, and returns structured
            /// content.
            output_schemas: Switch, PolicyMerge::Overridden,
                Flag::switch("List output schemas, and return structured content");

            /// Adds tools that send a request to any path under the base URL, within `allow` and `exclude`.
            raw_requests: Switch, PolicyMerge::Overridden,
                Flag::switch("Add tools that call any path, within --allow and --exclude");

            /// Adds the tool `fetch_link`, which reads a link on the API's origin if its path matches one of these
            /// globs, such as `/attachments/*`.
            links: Patterns, PolicyMerge::Overridden,
                Flag::value("GLOB", "Add a tool that fetches links to these paths of the API's origin");
        }
    };
}
pub(crate) use compile_options;

/// The declaration of one option.
#[derive(Debug)]
#[non_exhaustive]
pub struct OptionSpec {
    /// Its name in the macro, the builder and a policy. Its flag has `-` for `_`.
    pub name: &'static str,
    /// How the command takes it, if it does.
    pub flag: Option<Flag>,
    pub(crate) in_policy: PolicyMerge,
    pub(crate) field: fn(&mut Options) -> Field<'_>,
}

/// An option's flag on the command line.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Flag {
    /// What stands for its value in the help. A switch has none.
    pub value_name: Option<&'static str>,
    /// Its line in the help.
    pub help: &'static str,
}

#[expect(clippy::unnecessary_wraps, reason = "the list of options has `None` where there is no flag")]
impl Flag {
    const fn value(value_name: &'static str, help: &'static str) -> Option<Self> {
        Some(Self { value_name: Some(value_name), help })
    }

    const fn switch(help: &'static str) -> Option<Self> {
        Some(Self { value_name: None, help })
    }
}

/// What becomes of an option that a policy sets, when it is also given explicitly.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum PolicyMerge {
    /// The explicit value replaces the policy's.
    Overridden,
    /// The explicit values follow the policy's, so that what a policy excludes stays excluded.
    Extended,
    /// A policy cannot set it.
    Never,
}

/// One field of [`Options`], by the type of value that it holds.
pub(crate) enum Field<'o> {
    Risk(&'o mut Option<Risk>),
    Patterns(&'o mut Vec<String>),
    Text(&'o mut Option<String>),
    Count(&'o mut Option<usize>),
    Path(&'o mut Option<PathBuf>),
    Paths(&'o mut Vec<PathBuf>),
    Switch(&'o mut Option<bool>),
    Types(&'o mut Option<Types>),
    Replacements(&'o mut Vec<Replacement>),
}

/// The tools that get Rust types. It converts from `true`, `false` and a list of patterns.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Types {
    /// Every tool.
    #[default]
    All,
    /// The tools that match one of these patterns.
    Matching(Vec<String>),
}

impl From<bool> for Types {
    fn from(all: bool) -> Self {
        if all { Self::All } else { Self::Matching(Vec::new()) }
    }
}

impl<P: Into<String>> From<Vec<P>> for Types {
    fn from(patterns: Vec<P>) -> Self {
        Self::Matching(patterns.into_iter().map(Into::into).collect())
    }
}

impl<P: Into<String>, const N: usize> From<[P; N]> for Types {
    fn from(patterns: [P; N]) -> Self {
        Vec::from(patterns).into()
    }
}

/// One of the app's own types, and the component or format that it stands for.
#[derive(Debug, Clone)]
pub struct Replacement {
    pub(crate) name: String,
    pub(crate) rust_type: String,
}

macro_rules! field_type {
    (Risk) => { Option<Risk> };
    (Patterns) => { Vec<String> };
    (Text) => { Option<String> };
    (Count) => { Option<usize> };
    (Path) => { Option<PathBuf> };
    (Paths) => { Vec<PathBuf> };
    (Switch) => { Option<bool> };
    (Types) => { Option<Types> };
    (Replacements) => { Vec<Replacement> };
}

macro_rules! define_options {
    ($($(#[$doc:meta])* $name:ident: $kind:ident, $in_policy:expr, $flag:expr;)*) => {
        /// The compile options, and what a front tells the compiler besides.
        #[derive(Debug, Clone, Default)]
        #[non_exhaustive]
        pub struct Options {
            $($(#[$doc])* pub $name: field_type!($kind),)*
            /// Whether the source was fetched from the URL that the policy names.
            pub is_policys_document: bool,
            /// Whether to check the operations that are not selected too, and the parts that tools never use.
            pub audit: bool,
            /// Whether every operation that is left out keeps its name and summary, for a person to search.
            pub names_left_out: bool,
            /// The folder that relative paths start from. Empty means the current one.
            pub folder: PathBuf,
            /// A hash function to apply to each file that is read, for a front that caches the result.
            pub fingerprint: Option<fn(&[u8]) -> u128>,
            /// Whether `allow` was given explicitly, so that a policy's entries cannot contradict it.
            pub(crate) is_allow_explicit: bool,
        }

        /// Every compile option.
        pub const OPTIONS: &[OptionSpec] = &[$(OptionSpec {
            name: stringify!($name),
            flag: $flag,
            in_policy: $in_policy,
            field: |options| Field::$kind(&mut options.$name),
        },)*];

        impl Options {
            /// Combines these explicit options with those of a policy.
            pub(crate) fn merged_with(mut self, policy: &Self) -> Self {
                self.is_allow_explicit = self.allow.is_some();
                $(self.$name.merge(&policy.$name, $in_policy);)*
                self
            }
        }
    };
}
compile_options!(define_options);

trait Merge {
    fn merge(&mut self, from_policy: &Self, rule: PolicyMerge);
}

impl<T: Clone> Merge for Option<T> {
    fn merge(&mut self, from_policy: &Self, _: PolicyMerge) {
        if self.is_none() {
            self.clone_from(from_policy);
        }
    }
}

impl<T: Clone> Merge for Vec<T> {
    fn merge(&mut self, from_policy: &Self, rule: PolicyMerge) {
        if self.is_empty() || rule == PolicyMerge::Extended {
            self.splice(..0, from_policy.iter().cloned());
        }
    }
}

/// The options that a policy may set.
pub(crate) fn policy_options() -> impl Iterator<Item = &'static OptionSpec> {
    OPTIONS.iter().filter(|option| option.in_policy != PolicyMerge::Never)
}

impl Options {
    /// Sets an option from the words that a user typed. An option that takes a list is extended.
    ///
    /// # Errors
    /// If there is no such option, or it cannot take these values.
    pub fn set(&mut self, name: &str, values: &[String]) -> Result<(), Error> {
        let option = OPTIONS.iter().find(|option| option.name == name).ok_or_else(|| unknown_option(name))?;
        match (option.field)(self) {
            Field::Patterns(field) => field.extend_from_slice(values),
            Field::Paths(field) => field.extend(values.iter().map(PathBuf::from)),
            Field::Text(field) => *field = Some(single(name, values)?.to_owned()),
            Field::Path(field) => *field = Some(single(name, values)?.into()),
            Field::Count(field) => *field = Some(parse(name, values, "a whole number")?),
            Field::Switch(field) => *field = Some(parse(name, values, "`true` or `false`")?),
            Field::Risk(field) => *field = Some(parse_risk(name, values)?),
            Field::Types(field) => {
                let switch = parse::<bool>(name, values, "").ok();
                *field = Some(switch.map_or_else(|| values.to_vec().into(), Types::from));
            }
            Field::Replacements(field) => {
                for value in values {
                    let (key, rust_type) = value
                        .split_once('=')
                        .ok_or_else(|| wrong_value(name, value, "`name = path::to::Type`"))?;
                    field.push(Replacement {
                        name: key.trim().to_owned(),
                        rust_type: rust_type.trim().to_owned(),
                    });
                }
            }
        }
        Ok(())
    }

    /// The highest risk that is compiled in.
    pub(crate) fn highest_risk(&self) -> Risk {
        self.allow.unwrap_or_default()
    }

    /// Whether some tool takes its path from the caller, and so may reach one that the document does not list.
    pub(crate) fn reaches_unlisted_paths(&self) -> bool {
        self.raw_requests == Some(true) || !self.links.is_empty()
    }
}

fn single<'v>(name: &str, values: &'v [String]) -> Result<&'v str, Finding> {
    match values {
        [value] => Ok(value),
        _ => {
            Err(Finding::new(Code::Option, format!("`{name}` takes one value, not a list"))
                .for_option(name, ""))
        }
    }
}

fn parse<T: std::str::FromStr>(name: &str, values: &[String], expected: &str) -> Result<T, Finding> {
    let value = single(name, values)?;
    value.parse().map_err(|_| wrong_value(name, value, expected))
}

fn parse_risk(name: &str, values: &[String]) -> Result<Risk, Finding> {
    let word = single(name, values)?;
    Risk::from_word(word).ok_or_else(|| {
        wrong_value(name, word, "`read`, `write` or `destructive`")
            .suggest(nearest(word, Risk::ALL.map(Risk::as_str)))
    })
}

fn wrong_value(name: &str, value: &str, expected: &str) -> Finding {
    Finding::new(Code::Option, format!("`{name}` takes {expected}, not `{value}`")).for_option(name, value)
}

fn unknown_option(name: &str) -> Finding {
    let names: Vec<&str> = OPTIONS.iter().map(|option| option.name).collect();
    Finding::new(Code::Option, format!("there is no option `{name}`"))
        .for_option(name, "")
        .suggest(nearest(name, names.iter().copied()))
        .help(format!("the options are {}", names.join(", ")))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn options(settings: &[(&str, &str)]) -> Options {
        let mut options = Options::default();
        for (name, value) in settings {
            options.set(name, &[(*value).to_owned()]).unwrap();
        }
        options
    }

    #[test]
    fn explicit_options_replace_or_extend_a_policys() {
        let policy = options(&[("allow", "write"), ("prefix", "p"), ("include", "a"), ("exclude", "b")]);
        let merged = options(&[("prefix", "q"), ("include", "c"), ("exclude", "d")]).merged_with(&policy);
        assert_eq!((merged.allow, merged.is_allow_explicit), (Some(Risk::Write), false));
        assert_eq!(merged.prefix.as_deref(), Some("q"));
        assert_eq!(merged.include, ["c"]);
        assert_eq!(merged.exclude, ["b", "d"]);
    }

    #[test]
    fn a_value_of_the_wrong_type_is_refused() {
        for (name, message) in [
            ("max_name_length", "takes a whole number, not `x`"),
            ("strict", "takes `true` or `false`"),
            ("allow", "takes `read`, `write` or `destructive`"),
            ("prefx", "did you mean `prefix`?"),
        ] {
            let error = Options::default().set(name, &["x".to_owned()]).unwrap_err().to_string();
            assert!(error.contains(message), "{error}");
        }
    }
}
