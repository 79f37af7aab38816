//! Who may use which tools, by the scopes and roles in their tokens.

use std::collections::HashSet;

use oas_mcp_table::{Pattern, Risk, Rule, Subject};

use crate::{Caller, Error};

/// What the callers with one scope or role may use. Once a server has any rule, a caller may use only what a
/// rule of theirs covers. Rules need [OAuth](crate::ServerBuilder::oauth), and do not apply over stdio.
///
/// ```
/// # mod api { oas_mcp_runtime::include_openapi!("doc/pets.yaml", allow = write); }
/// use oas_mcp_runtime::{Access, Risk};
///
/// let builder = api::server()
///     .access(Access::scope("pets.read"))
///     .access(Access::role("keeper").allow(Risk::Write).tools(["tag:pet"]));
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct Access {
    holder: Holder,
    allow: Risk,
    patterns: Option<Vec<String>>,
    /// The tools of the builder that it was given to, once that is merged into another.
    pub(crate) within: Option<HashSet<String>>,
}

#[derive(Debug, Clone)]
enum Holder {
    Scope(String),
    Role(String),
}

impl Access {
    /// Lets tokens with this scope use every reading tool.
    pub fn scope(scope: impl Into<String>) -> Self {
        Self { holder: Holder::Scope(scope.into()), allow: Risk::Read, patterns: None, within: None }
    }

    /// Lets tokens with this role use every reading tool.
    pub fn role(role: impl Into<String>) -> Self {
        Self { holder: Holder::Role(role.into()), ..Self::scope("") }
    }

    /// The highest risk that it covers. A hand-written tool's risk follows from its annotations.
    pub fn allow(self, allow: Risk) -> Self {
        Self { allow, ..self }
    }

    /// Covers only the tools that match one of these: a name, `tag:pet`, `GET /pet/*` or `re:…`.
    pub fn tools(self, patterns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { patterns: Some(patterns.into_iter().map(Into::into).collect()), ..self }
    }

    pub(crate) fn from_rule(rule: &Rule) -> Self {
        let access = if rule.scope.is_empty() { Self::role(rule.role) } else { Self::scope(rule.scope) };
        let within = rule.tools.map(|names| names.iter().map(|name| (*name).to_owned()).collect());
        Self { allow: rule.allow, within, ..access }
    }

    fn covered(&self, tools: &[(Subject<'_>, Risk)]) -> Result<HashSet<String>, Error> {
        if matches!(&self.holder, Holder::Scope(scope) if scope.is_empty() || !Rule::is_scope(scope)) {
            return Err(Error::new("an access rule's scope must be one word of visible ASCII"));
        }
        let parse = |text: &String| match Pattern::parse(text).map_err(Error::new)? {
            pattern if tools.iter().any(|(subject, _)| pattern.matches(subject)) => Ok(pattern),
            _ => Err(Error::new(format!("the access pattern `{text}` matches no tool"))),
        };
        let patterns = self.patterns.iter().flatten().map(parse).collect::<Result<Vec<_>, _>>()?;
        let covers = |(subject, risk): &&(Subject<'_>, Risk)| {
            *risk <= self.allow
                && self.within.as_ref().is_none_or(|names| names.contains(subject.names[0]))
                && (self.patterns.is_none() || patterns.iter().any(|pattern| pattern.matches(subject)))
        };
        Ok(tools.iter().filter(covers).map(|(subject, _)| subject.names[0].to_owned()).collect())
    }
}

/// Each rule with the names of the tools that it covers, the narrowest first.
#[derive(Default)]
pub(crate) struct Rules(Vec<(Access, HashSet<String>)>);

impl Rules {
    pub fn new(rules: Vec<Access>, tools: &[(Subject<'_>, Risk)]) -> Result<Self, Error> {
        let rules = rules.into_iter().map(|rule| rule.covered(tools).map(|names| (rule, names)));
        let mut rules = rules.collect::<Result<Vec<_>, _>>()?;
        rules.sort_by_key(|(rule, names)| (rule.allow, names.len()));
        Ok(Self(rules))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn permit(&self, caller: &Caller, tool: &str) -> bool {
        let holds = |holder: &Holder| {
            caller.identity().is_some_and(|identity| match holder {
                Holder::Scope(scope) => identity.scopes.contains(scope),
                Holder::Role(role) => identity.roles.contains(role),
            })
        };
        self.is_empty()
            || caller.is_local()
            || self.0.iter().any(|(rule, names)| names.contains(tool) && holds(&rule.holder))
    }
}

#[cfg(feature = "oauth")]
impl Rules {
    fn scopes(&self) -> impl Iterator<Item = (&str, Risk, &HashSet<String>)> {
        self.0.iter().filter_map(|(rule, names)| match &rule.holder {
            Holder::Scope(scope) => Some((scope.as_str(), rule.allow, names)),
            Holder::Role(_) => None,
        })
    }

    /// What a client should ask for at first: the scopes of the least risk that any has.
    pub fn basic_scopes(&self) -> std::collections::BTreeSet<&str> {
        let least = self.scopes().map(|(_, risk, _)| risk).min();
        self.scopes().filter(|(_, risk, _)| Some(*risk) == least).map(|(scope, ..)| scope).collect()
    }

    /// The narrowest scope that covers a tool, with those of ours that the caller has and should not lose.
    pub fn scopes_for(&self, tool: &str, held: &[String]) -> Option<std::collections::BTreeSet<&str>> {
        let (needed, ..) = self.scopes().find(|(.., names)| names.contains(tool))?;
        let kept = self.scopes().map(|(scope, ..)| scope).filter(|scope| held.iter().any(|own| own == scope));
        Some(kept.chain([needed]).collect())
    }
}
