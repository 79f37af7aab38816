//! The result of selecting: what becomes of each operation.

use oas_mcp_table::{Reason, Risk, Rule, Subject};

use crate::base::options::Options;
use crate::operations::index::Operation;
use crate::operations::name::DefaultName;
use crate::policy::{Entry, RiskRules};

#[derive(Default)]
pub(crate) struct Selection<'d> {
    /// Every operation in the document's order, whether or not it is a tool.
    pub candidates: Vec<Candidate<'d>>,
    pub raw_tools: Vec<RawTool>,
    pub access: Vec<Rule>,
    pub env_prefix: String,
}

impl Selection<'_> {
    /// Returns the key of each operation whose entry says `enabled = true` and which a pattern leaves out.
    pub fn overruled_entries(&self) -> Vec<(String, Reason)> {
        let overruled = |candidate: &Candidate<'_>| {
            let reason = candidate
                .left_out
                .filter(|reason| matches!(reason, Reason::NotIncluded | Reason::Excluded))?;
            (candidate.entry?.enabled == Some(true)).then(|| (candidate.operation.key(), reason))
        };
        self.candidates.iter().filter_map(overruled).collect()
    }
}

/// A tool that sends a request to any path.
pub(crate) struct RawTool {
    pub name: String,
    pub risk: Risk,
    pub has_types: bool,
    /// The globs of the tool that fetches links. The other raw request tools have none.
    pub links: Vec<String>,
}

/// An operation, with all that the options and the policy decide about it.
pub(crate) struct Candidate<'d> {
    pub operation: Operation<'d>,
    /// What the policy says about it.
    pub entry: Option<&'d Entry>,
    pub default_name: DefaultName,
    /// The name that the policy gives it, with the prefix.
    pub(super) custom_name: Option<String>,
    /// The risk that the policy or `reads` gives it in place of the inferred one.
    pub(super) stated_risk: Option<Risk>,
    /// What its Rust struct is named after, if the option `types` gives it one.
    pub type_name: Option<String>,
    /// Why it is not a tool, if it is not.
    pub left_out: Option<Reason>,
}

impl Candidate<'_> {
    pub fn is_tool(&self) -> bool {
        self.left_out.is_none()
    }

    pub fn name(&self) -> &str {
        self.custom_name.as_deref().unwrap_or(&self.default_name.tool)
    }

    /// The key of another operation that made this one's name end in a hash.
    pub fn clashes_with(&self) -> Option<&str> {
        self.default_name.clashes_with.as_deref().filter(|_| self.custom_name.is_none())
    }

    pub fn risk(&self) -> Risk {
        self.stated_risk.unwrap_or_else(|| self.operation.assessment().risk)
    }

    /// Whether to propose it for `reads`, which is pointless once the user has stated its risk.
    pub fn may_be_read(&self) -> bool {
        self.stated_risk.is_none() && self.operation.seems_to_read()
    }

    /// Returns the risk that the oldest rules give it. A policy that was written for those must still open, so
    /// nothing in a policy is an error if it agrees with this risk.
    pub fn oldest_risk(&self) -> Risk {
        self.stated_risk.unwrap_or_else(|| self.operation.assessment().under(RiskRules::Verbs))
    }

    /// Whether it is left out only because the newer rules put its risk above `allow`.
    pub(super) fn is_newly_above(&self, allow: Risk) -> bool {
        self.left_out.and_then(Reason::needs).is_some() && self.oldest_risk() <= allow
    }

    /// Returns what patterns are matched against.
    pub fn subject(&self) -> Subject<'_> {
        let DefaultName { tool, plain, .. } = &self.default_name;
        let names = [self.custom_name.as_deref(), Some(tool), Some(plain), self.operation.id.as_deref()];
        Subject {
            names: names.into_iter().flatten().collect(),
            method: &self.operation.method,
            path: self.operation.path,
            tags: self.operation.tags.iter().map(|tag| &**tag).collect(),
        }
    }

    /// Returns its subject with the names and the tags that its entry has recorded, if it has.
    pub(super) fn recorded_subject(&self) -> Option<Subject<'_>> {
        let seen = self.entry?.seen.as_ref()?;
        Some(Subject {
            names: seen.names().collect(),
            method: &self.operation.method,
            path: self.operation.path,
            tags: seen.tags.iter().flatten().map(String::as_str).collect(),
        })
    }

    /// Returns the name that its entry has recorded, without the prefix, if the document has renamed it since.
    pub(super) fn former_name(&self, options: &Options) -> Option<&str> {
        let prefix = options
            .prefix
            .as_deref()
            .map(|prefix| format!("{}_", prefix.trim_end_matches('_')))
            .unwrap_or_default();
        let [former, current] = [self.entry?.seen.as_ref()?.name.as_deref()?, &self.default_name.tool]
            .map(|name| name.strip_prefix(&prefix).unwrap_or(name));
        (former != current).then_some(former)
    }

    /// Makes it a tool as the document has it, without the policy's entry. Returns why it was left out.
    pub fn select_uncurated(&mut self) -> Option<Reason> {
        self.entry = None;
        self.custom_name = None;
        self.type_name = None;
        self.left_out.take()
    }
}
