//! The compile options: one set, with the same words in every front.

use std::path::PathBuf;

use oas_mcp_table::Risk;

use crate::Error;
use crate::diagnostic::{Code, Finding};
use crate::text::nearest;

/// The compile options. [`Builder`](crate::Builder) documents each.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the builder's methods of the same names are the documentation")]
pub struct Options {
    pub allow: Option<Risk>,
    pub include: Vec<String>,
    pub exclude: Vec<String>,
    pub reads: Vec<String>,
    pub prefix: Option<String>,
    pub max_name_length: Option<usize>,
    pub base_url: Option<String>,
    pub root: Option<PathBuf>,
    pub overlay: Vec<PathBuf>,
    pub policy: Option<PathBuf>,
    pub strict: Option<bool>,
    pub types: Option<bool>,
    pub output_schemas: Option<bool>,
    pub raw_requests: Option<bool>,
    /// The source was fetched from the URL that the policy names.
    pub is_policys_document: bool,
    /// Also look at the operations that are not selected, and at the parts that tools never use.
    pub audit: bool,
    /// The folder that relative paths start from. Empty means the current one.
    pub folder: PathBuf,
    /// `allow` does not come from a policy, so a policy cannot contradict it.
    pub(crate) is_allow_given: bool,
}

impl Options {
    const NAMES: [&str; 14] = [
        "allow",
        "include",
        "exclude",
        "reads",
        "prefix",
        "max_name_length",
        "base_url",
        "root",
        "overlay",
        "policy",
        "strict",
        "types",
        "output_schemas",
        "raw_requests",
    ];

    /// Sets an option from the words that a user typed.
    ///
    /// # Errors
    /// If there is no such option, or it cannot take these values.
    pub fn set(&mut self, name: &str, values: &[String]) -> Result<(), Error> {
        Ok(self.assign(name, values)?)
    }

    /// These options, with a policy's where they say nothing. What a policy excludes stays excluded.
    pub(crate) fn over(self, policy: Self) -> Self {
        Self {
            allow: self.allow.or(policy.allow),
            include: if self.include.is_empty() { policy.include } else { self.include },
            exclude: [policy.exclude, self.exclude].concat(),
            reads: [policy.reads, self.reads].concat(),
            prefix: self.prefix.or(policy.prefix),
            max_name_length: self.max_name_length.or(policy.max_name_length),
            base_url: self.base_url.or(policy.base_url),
            root: self.root.or(policy.root),
            overlay: [policy.overlay, self.overlay].concat(),
            strict: self.strict.or(policy.strict),
            types: self.types.or(policy.types),
            output_schemas: self.output_schemas.or(policy.output_schemas),
            raw_requests: self.raw_requests.or(policy.raw_requests),
            is_allow_given: self.allow.is_some(),
            ..self
        }
    }

    pub(crate) fn assign(&mut self, name: &str, values: &[String]) -> Result<(), Finding> {
        let one =
            || match values {
                [value] => Ok(value.as_str()),
                _ => Err(Finding::new(Code::Option, format!("`{name}` takes one value, not a list"))
                    .about(name, "")),
            };
        let refuse = |value: &str, takes: &str| {
            Finding::new(Code::Option, format!("`{name}` takes {takes}, not `{value}`")).about(name, value)
        };
        let truth = || one().and_then(|value| value.parse().map_err(|_| refuse(value, "`true` or `false`")));
        match name {
            "allow" => {
                let word = one()?;
                self.allow = Some(Risk::from_word(word).ok_or_else(|| {
                    refuse(word, "`read`, `write` or `destructive`")
                        .suggest(nearest(word, Risk::ALL.map(Risk::as_str)))
                })?);
            }
            "include" => self.include.extend_from_slice(values),
            "exclude" => self.exclude.extend_from_slice(values),
            "reads" => self.reads.extend_from_slice(values),
            "prefix" => self.prefix = Some(one()?.to_owned()),
            "max_name_length" => {
                let length = one()?;
                self.max_name_length = Some(length.parse().map_err(|_| refuse(length, "a whole number"))?);
            }
            "base_url" => self.base_url = Some(one()?.to_owned()),
            "root" => self.root = Some(one()?.into()),
            "overlay" => self.overlay.extend(values.iter().map(PathBuf::from)),
            "strict" => self.strict = Some(truth()?),
            "types" => self.types = Some(truth()?),
            "policy" => self.policy = Some(one()?.into()),
            "output_schemas" => self.output_schemas = Some(truth()?),
            "raw_requests" => self.raw_requests = Some(truth()?),
            _ => {
                return Err(Finding::new(Code::Option, format!("there is no option `{name}`"))
                    .about(name, "")
                    .suggest(nearest(name, Self::NAMES))
                    .help(format!("the options are {}", Self::NAMES.join(", "))));
            }
        }
        Ok(())
    }
}
