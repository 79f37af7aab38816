//! Finds the ways in which an operation that has an entry could escape the restrictions that a policy states
//! outside its entries: its patterns, its access rules and its top-level argument rules.

use oas_mcp_table::Subject;

use super::moves::Renames;
use super::patterns::{LoosePatterns, subject};
use crate::base::options::Options;
use crate::front::inventory::Record;
use crate::operations::was_name_excluded;
use crate::policy::{ArgumentRule, ArgumentRules, Entry, Policy, normalize_key};

pub(super) struct Restrictions<'p> {
    top_level_rules: &'p ArgumentRules,
    prefix: &'p str,
    exclusions: LoosePatterns,
    pattern_lists: Vec<PatternList>,
}

/// A list of patterns that offers an operation, or offers it more widely.
struct PatternList {
    /// What messages call it.
    name: &'static str,
    patterns: LoosePatterns,
}

impl<'p> Restrictions<'p> {
    pub fn new(policy: &'p Policy, options: &'p Options) -> Self {
        let parse = LoosePatterns::parse;
        let mut pattern_lists = vec![
            PatternList { name: "`include`", patterns: parse(&options.include) },
            PatternList { name: "`reads`", patterns: parse(&options.reads) },
        ];
        for tools in policy.access.iter().filter_map(|rule| rule.tools.as_ref()) {
            pattern_lists.push(PatternList { name: "an access rule", patterns: parse(tools) });
        }
        Self {
            top_level_rules: &policy.arguments,
            prefix: options.prefix.as_deref().unwrap_or_default(),
            exclusions: parse(&options.exclude),
            pattern_lists,
        }
    }

    /// Returns why `operation` might offer more than it did when its entry was written, if it might.
    pub fn doubt_about_listed(&self, entry: &Entry, operation: &Record, renames: &Renames) -> Option<String> {
        self.doubt_about_patterns(entry, operation).or_else(|| {
            let is_unchanged = entry.seen.as_ref().is_some_and(|seen| operation.was_taken_literally(seen));
            let lost = || {
                self.lost_argument(entry, operation, renames).or_else(|| self.lost_field(entry, operation))
            };
            let name = self.misdirected_rule(entry, renames).or_else(|| lost().filter(|_| !is_unchanged))?;
            Some(format!("the rule for `{name}` may no longer reach the same argument"))
        })
    }

    /// Whether an operation's tags can decide who may call it.
    pub fn depend_on_tags(&self) -> bool {
        let granting = self.pattern_lists.iter().map(|list| &list.patterns);
        granting.chain([&self.exclusions]).any(LoosePatterns::has_one_for_tags)
    }

    /// Whether a top-level rule hides or fills this argument, and the entry has no rule in its place.
    pub fn is_withheld_by_top_level(&self, argument: &str, entry: &Entry) -> bool {
        self.has_withholding_rule(argument) && !entry.arguments.overrides(argument)
    }

    /// A rule for `token` also reaches the form field `body.token`.
    fn has_withholding_rule(&self, argument: &str) -> bool {
        let names = [argument, argument.trim_start_matches("body.")];
        names.into_iter().filter_map(|name| self.top_level_rules.get(name)).any(ArgumentRule::withholds)
    }

    fn doubt_about_patterns(&self, entry: &Entry, operation: &Record) -> Option<String> {
        let old_key = normalize_key(&entry.key);
        let (before, now) =
            (self.earlier_subject(&old_key, entry, operation), subject(&operation.key, operation));
        let is_unchanged =
            old_key == normalize_key(&operation.key) && before.names == now.names && before.tags == now.tags;
        if is_unchanged {
            return None;
        }
        let mut former_names = before.names.iter().filter(|name| !now.names.contains(name));
        let was_excluded = self.exclusions.matches(&before)
            || former_names.any(|name| was_name_excluded(name, &self.exclusions.texts));
        if was_excluded && !self.exclusions.exact.matches(&now) {
            return Some("`exclude` no longer matches it".to_owned());
        }
        let is_new = |list: &&PatternList| list.patterns.matches(&now) && !list.patterns.matches(&before);
        self.pattern_lists.iter().find(is_new).map(|list| format!("{} now matches it", list.name))
    }

    /// Returns what patterns met when the entry was written. What it has not recorded is taken to be as it is now.
    fn earlier_subject<'s>(&self, old_key: &'s str, entry: &'s Entry, operation: &'s Record) -> Subject<'s> {
        let mut before = subject(old_key, operation);
        let Some(seen) = &entry.seen else { return before };
        if let Some(tags) = &seen.tags {
            before.tags = tags.iter().map(String::as_str).collect();
        }
        if let Some(old_name) = seen.name.as_deref().filter(|name| *name != operation.name) {
            // The name that the policy gives it has stayed, and so has its own if only the prefix is new.
            let is_custom = |name: &str| entry.name.as_ref().is_some_and(|custom| name.ends_with(&**custom));
            before.names.retain(|name| is_custom(name) || old_name.ends_with(&format!("_{name}")));
            before.names.extend([old_name, old_name.trim_start_matches(self.prefix).trim_start_matches('_')]);
        }
        for alias in &seen.aliases {
            if !before.names.contains(&alias.as_str()) {
                before.names.push(alias);
            }
        }
        before
    }

    /// Returns a placeholder whose rule cannot be trusted to follow it.
    fn misdirected_rule<'r>(&self, entry: &Entry, renames: &'r Renames) -> Option<&'r String> {
        // A rule that already has a placeholder's new name was written for another argument.
        let colliding =
            renames.pairs.iter().map(|(_, new)| new).find(|new| entry.arguments.get(new).is_some());
        let is_withheld = |name: &&String| {
            entry.arguments.get(name).is_some_and(ArgumentRule::withholds)
                || self.is_withheld_by_top_level(name, entry)
        };
        colliding.or_else(|| renames.unsure.iter().find(is_withheld))
    }

    /// Returns an argument that a top-level rule withheld, if it is gone. It may have been renamed, or have moved deep
    /// into the body. An entry's own rule needs no such care, since it is a compile error once its argument is gone.
    fn lost_argument<'e>(
        &self,
        entry: &'e Entry,
        operation: &Record,
        renames: &Renames,
    ) -> Option<&'e String> {
        let (before, now) = (&entry.seen.as_ref()?.arguments, &operation.arguments);
        let is_known_rename =
            |name: &String| renames.pairs.iter().any(|(old, new)| old == name || new == name);
        let gained: Vec<&String> =
            now.iter().filter(|name| !before.contains(name) && !is_known_rename(name)).collect();
        let mut lost = before.iter().filter(|name| !now.contains(name) && !is_known_rename(name));
        let is_replaced_safely =
            !gained.is_empty() && gained.iter().all(|name| operation.withheld.contains(name));
        // A flaw in the document may be all that hides it, and that is reported as an error.
        if is_replaced_safely || gained.is_empty() && operation.is_broken {
            return None;
        }
        lost.find(|name| self.is_withheld_by_top_level(name, entry))
    }

    /// Returns a top-level rule that may have lost a field in a way that `seen.arguments` does not show: the field
    /// lay deeper in the body, or in a form that is now JSON.
    fn lost_field(&self, entry: &Entry, operation: &Record) -> Option<&'p String> {
        let seen = entry.seen.as_ref().filter(|seen| seen.shape != operation.shape)?;
        let rules = self.top_level_rules.iter().filter(|rule| rule.withholds());
        rules.map(|rule| &rule.argument).find(|name| {
            let as_field = format!("body.{name}");
            let is_in_order =
                |name: &String| operation.withheld.contains(name) || entry.arguments.overrides(name);
            let was_deeper = seen.arguments.iter().any(|outer| name.starts_with(&format!("{outer}.")));
            let was_in_form = seen.arguments.contains(&as_field) && operation.arguments.contains(&as_field);
            (was_deeper || was_in_form) && !is_in_order(name) && !is_in_order(&as_field)
        })
    }
}
