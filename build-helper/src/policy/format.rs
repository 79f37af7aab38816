//! The keys of a policy file, and what each takes. Users store these files, so a released key stays for good.

use std::collections::HashMap;
use std::path::Path;

use oas_mcp_table::Pattern;
use oas_mcp_table::run::{self, ValueKind};
use oas_mcp_table::secret::looks_secret;

use super::declared;
use super::model::{
    AccessRule, Annotations, ArgumentRule, ArgumentRules, Base64Text, DeclaredTool, DocumentLocation, Entry,
    PagingKeys, PagingRule, Policy, RiskRules, RunDefault, Seen, SeenDocument, ServerTexts, Spanned,
    WrittenOption, normalize_key, policy_error,
};
use super::reader::{Errors, Table, Value};
use crate::base::Finding;
use crate::base::http::web_address;
use crate::base::options::{Field, Options, policy_options};
use crate::document::{Data, Node};

/// The version of the format.
pub(crate) const VERSION: u64 = 1;

/// Turns a parsed TOML file into a policy. The paths in it are relative to `folder`.
pub(super) fn parse(root: &Node, folder: &Path) -> Result<Policy, Vec<Finding>> {
    check_version(root).map_err(|finding| vec![finding])?;
    let errors = Errors::default();
    let policy = Value::root(root, &errors).table(|table| policy(table, folder));
    let findings = errors.into_findings();
    match policy {
        Some(policy) if findings.is_empty() => Ok(policy),
        _ => Err(findings),
    }
}

/// The keys of another version would mean nothing to us, so this is checked before any of them.
fn check_version(root: &Node) -> Result<(), Finding> {
    let version = root.get("version");
    let place = version.unwrap_or(root).place;
    match version.and_then(|version| version.to_value().as_u64()) {
        Some(VERSION) => Ok(()),
        Some(newer) if newer > VERSION => {
            Err(policy_error(place, format!("this policy has format version {newer}"))
                .help(format!("this oas-mcp reads version {VERSION}; upgrade it")))
        }
        _ => Err(policy_error(place, "this policy states no format version")
            .help(format!("begin it with `version = {VERSION}`"))),
    }
}

fn policy(table: &mut Table<'_, '_>, folder: &Path) -> Policy {
    table.get("version", Value::count);
    let mut written_options = Vec::new();
    let document = table.spanned("document", |value| {
        written_options.extend(written("document", value));
        let text = value.text()?;
        Some(
            web_address(&text)
                .map_or_else(|| DocumentLocation::File(folder.join(text)), DocumentLocation::Web),
        )
    });
    Policy {
        place: Some(table.value.place()),
        document,
        unlisted: table.get("unlisted", |value| Some(value.word(&["on", "off"])? == "on")),
        watch: table.get("watch", patterns).unwrap_or_default(),
        seen: table.get("seen", seen_document),
        server: table.get("server", server_texts).unwrap_or_default(),
        run: table.get("run", run_defaults).unwrap_or_default(),
        access: table.get("access", |value| value.list(access_rule)).unwrap_or_default(),
        arguments: table.get("arguments", argument_rules).unwrap_or_default(),
        operations: entries(table),
        tools: table.get("tools", |value| value.members(declared_tool)).unwrap_or_default(),
        options: compile_options(table, folder, &mut written_options),
        written_options,
    }
}

fn compile_options(
    table: &mut Table<'_, '_>,
    folder: &Path,
    written_options: &mut Vec<WrittenOption>,
) -> Options {
    let mut options = Options::default();
    for option in policy_options() {
        table.get(option.name, |value| {
            written_options.extend(written(option.name, value));
            match (option.field)(&mut options) {
                Field::Risk(field) => *field = value.risk(),
                Field::Patterns(field) => *field = value.texts()?,
                Field::Text(field) => *field = value.text(),
                Field::Count(field) => *field = value.count(),
                Field::Path(field) => *field = Some(folder.join(value.text()?)),
                Field::Paths(field) => field.extend(value.texts()?.iter().map(|path| folder.join(path))),
                Field::Switch(field) => *field = value.switch(),
                Field::Types(field) if value.node.as_list().is_some() => *field = Some(value.texts()?.into()),
                Field::Types(field) => *field = value.switch().map(Into::into),
                Field::Replacements(_) => unreachable!("a policy holds no Rust code"),
            }
            Some(())
        });
    }
    options
}

fn written(name: &'static str, value: &Value<'_>) -> impl Iterator<Item = WrittenOption> + use<> {
    words(value).into_iter().map(move |Spanned { value, place }| WrittenOption { name, value, place })
}

/// Returns a scalar or a list of them as the words that a user would type on a command line.
fn words(value: &Value<'_>) -> Vec<Spanned<String>> {
    let word = |item: &Node| Some(Spanned { value: item.text()?.into_owned(), place: item.place });
    value.node.one_or_many().iter().filter_map(word).collect()
}

fn seen_document(value: &Value<'_>) -> Option<SeenDocument> {
    value.table(|table| SeenDocument {
        server: table.get("server", Value::text).unwrap_or_default(),
        rules: table.get("rules", risk_rules).unwrap_or_default(),
    })
}

fn risk_rules(value: &Value<'_>) -> Option<RiskRules> {
    let rules = RiskRules::from_number(value.count()?);
    if rules.is_none() {
        let finding = policy_error(value.place(), "this oas-mcp does not know these rules for risk");
        value.errors.invalid(finding.help("upgrade it"));
    }
    rules
}

fn server_texts(value: &Value<'_>) -> Option<ServerTexts> {
    value.table(|table| ServerTexts {
        name: table.get("name", Value::text),
        instructions: table.get("instructions", Value::text),
        notice: table.get("notice", Value::text),
    })
}

fn run_defaults(value: &Value<'_>) -> Option<Vec<RunDefault>> {
    let mut defaults = value.table(|table| {
        let mut defaults = Vec::new();
        for (name, takes) in run::policy_keys() {
            defaults.extend(table.get(name, |value| {
                check_run_value(value, takes)?;
                Some(RunDefault { name, place: value.place(), words: words(value) })
            }));
        }
        defaults
    })?;
    defaults.sort_by_key(|default| default.place);
    for default in &defaults {
        for error in default.words.iter().filter_map(|word| check_run_word(default.name, word).err()) {
            value.errors.invalid(error);
        }
    }
    Some(defaults)
}

/// Checks the type of a run option's value. The runtime reads the value itself, from its words.
fn check_run_value(value: &Value<'_>, takes: ValueKind) -> Option<()> {
    let text = value.node.as_str();
    match takes {
        ValueKind::Text => value.text().map(drop),
        ValueKind::Texts => value.texts().map(drop),
        ValueKind::Count(least) => value.count_from(least).map(drop),
        ValueKind::Switch => value.switch().map(drop),
        ValueKind::Word(words) => value.word(words).map(drop),
        ValueKind::Seconds => {
            let seconds = value.node.to_value().as_f64().filter(|seconds| *seconds > 0.0);
            value.expect(seconds, "a number of seconds above zero").map(drop)
        }
        ValueKind::Rate => value.expect(text.and_then(run::rate), "a rate such as \"60/min\"").map(drop),
        ValueKind::Address => {
            value.expect(text.and_then(run::address), "an address such as \"127.0.0.1:8000\"").map(drop)
        }
    }
}

/// Refuses the values that would do on a command line, but not in a file that is committed and compiled in.
fn check_run_word(option: &str, word: &Spanned<String>) -> Result<(), Finding> {
    if run::takes_path(option) && !Path::new(&word.value).has_root() {
        let message = format!("`{option}` must be absolute, since a client starts its server in any folder");
        return Err(policy_error(word.place, message));
    }
    if option == "header" {
        let Some((name, value)) = word.split_once(':') else {
            return Err(policy_error(word.place, "a header is written as \"Name: value\""));
        };
        if looks_secret(name, value) {
            return Err(policy_error(word.place, format!("the header `{name}` looks like a secret"))
                .unquoted()
                .help(format!("name its variable instead: header_env = [\"{name}=VARIABLE\"]")));
        }
    }
    Ok(())
}

fn access_rule(value: &Value<'_>) -> Option<AccessRule> {
    value.table(|table| AccessRule {
        place: value.place(),
        scope: table.get("scope", Value::text).unwrap_or_default(),
        role: table.get("role", Value::text).unwrap_or_default(),
        allow: table.get("allow", Value::risk).unwrap_or_default(),
        tools: table.spanned("tools", Value::texts),
    })
}

fn argument_rules(value: &Value<'_>) -> Option<ArgumentRules> {
    value.members(argument_rule).map(ArgumentRules)
}

fn argument_rule(argument: &str, value: &Value<'_>) -> Option<ArgumentRule> {
    value.table(|table| ArgumentRule {
        argument: argument.to_owned(),
        place: value.place(),
        name: table.spanned("name", Value::text),
        description: table.spanned("description", Value::text),
        hidden: table.get("hidden", Value::switch),
        value: table.spanned("value", Value::json),
        env: table.spanned("env", Value::text),
        schema: table.get("schema", Value::schema),
        slashes: table.spanned("slashes", Value::switch),
    })
}

/// Reads `[operations]` and `[inventory]`. An operation may be in both if its line in the inventory holds only what
/// `init` wrote. Its entry then takes from that line what it does not state itself.
fn entries(table: &mut Table<'_, '_>) -> Vec<Entry> {
    let mut entries = table.get("operations", |value| value.members(operation)).unwrap_or_default();
    let mut positions: HashMap<String, usize> =
        entries.iter().map(|entry| normalize_key(&entry.key)).zip(0..).collect();
    let line = |key: &str, value: &Value<'_>| {
        let is_plain = value.node.entries().all(|(key, _)| matches!(key, "enabled" | "seen"));
        Some((operation(key, value)?, is_plain))
    };
    for (line, is_plain) in table.get("inventory", |value| value.members(line)).unwrap_or_default() {
        match positions.remove(&normalize_key(&line.key)) {
            Some(at) if is_plain => {
                let entry = &mut entries[at];
                entry.enabled = entry.enabled.or(line.enabled);
                entry.seen = entry.seen.take().or(line.seen);
            }
            // Selecting reports an operation that is listed twice.
            _ => entries.push(line),
        }
    }
    entries
}

fn patterns(value: &Value<'_>) -> Option<Vec<String>> {
    for text in value.spanned_texts()? {
        if let Err(problem) = Pattern::parse(&text) {
            value.errors.invalid(policy_error(text.place, problem));
        }
    }
    value.texts()
}

fn operation(key: &str, value: &Value<'_>) -> Option<Entry> {
    value.table(|table| {
        let entry = entry(key, table);
        Entry {
            name: table.spanned("name", Value::text),
            body: table.get("body", declared::stated_body),
            seen: table.get("seen", seen),
            ..entry
        }
    })
}

fn declared_tool(name: &str, value: &Value<'_>) -> Option<DeclaredTool> {
    value.table(|table| declared::tool(entry(name, table), table))?
}

/// Reads the keys that an operation and a declared tool share.
fn entry(key: &str, table: &mut Table<'_, '_>) -> Entry {
    let group = |value: &Value<'_>| Some(Spanned { value: value.spanned_texts()?, place: value.place() });
    Entry {
        key: key.to_owned(),
        place: table.value.place(),
        enabled: table.get("enabled", Value::switch),
        title: table.get("title", Value::text),
        description: table.get("description", Value::text),
        risk: table.get("risk", Value::risk),
        annotations: table.get("annotations", annotations).unwrap_or_default(),
        retries: table.spanned("retries", Value::count),
        lenient: table.get("lenient", Value::switch),
        arguments: table.get("arguments", argument_rules).unwrap_or_default(),
        exactly_one: table.get("exactly_one", |value| value.list(group)).unwrap_or_default(),
        pick: table.spanned("pick", Value::spanned_texts),
        omit: table.get("omit", Value::spanned_texts).unwrap_or_default(),
        image: table.spanned("image", Value::text),
        paging: table.spanned("paging", paging),
        base64_text: table.get("base64_text", base64_text).unwrap_or_default(),
        notice: table.get("notice", Value::text),
        name: None,
        body: None,
        seen: None,
    }
}

fn base64_text(value: &Value<'_>) -> Option<Base64Text> {
    value.table(|table| Base64Text {
        body: table.get("body", Value::spanned_texts).unwrap_or_default(),
        reply: table.get("reply", Value::spanned_texts).unwrap_or_default(),
    })
}

fn paging(value: &Value<'_>) -> Option<PagingRule> {
    if matches!(value.node.data, Data::Bool(false)) {
        return Some(PagingRule::Off);
    }
    value.expect(value.node.as_map(), "`false` or a table")?;
    let keys = value.table(|table| PagingKeys {
        items: table.spanned("items", Value::text),
        next: table.spanned("next", Value::text),
        cursor: table.spanned("cursor", Value::text),
        item_id: table.spanned("item_id", Value::text),
        offset: table.spanned("offset", Value::text),
        page: table.spanned("page", Value::text),
        first: table.get("first", Value::count),
        has_more: table.spanned("has_more", Value::text),
        is_last: table.spanned("is_last", Value::text),
        total_items: table.spanned("total_items", Value::text),
        total_pages: table.spanned("total_pages", Value::text),
    })?;
    Some(PagingRule::Stated(Box::new(keys)))
}

fn annotations(value: &Value<'_>) -> Option<Annotations> {
    value.table(|table| Annotations {
        read_only: table.spanned("read_only", Value::switch),
        destructive: table.spanned("destructive", Value::switch),
        idempotent: table.get("idempotent", Value::switch),
        open_world: table.get("open_world", Value::switch),
    })
}

fn seen(value: &Value<'_>) -> Option<Seen> {
    value.table(|table| Seen {
        risk: table.get("risk", Value::risk),
        arguments: table.get("arguments", Value::texts).unwrap_or_default(),
        shape: table.get("shape", Value::text).unwrap_or_default(),
        server: table.get("server", Value::text).unwrap_or_default(),
        name: table.get("name", Value::text),
        aliases: table.get("aliases", Value::texts).unwrap_or_default(),
        tags: table.get("tags", Value::texts),
        unlisted: table.get("unlisted", Value::texts).unwrap_or_default(),
        disabled: table.get("disabled", Value::switch).unwrap_or_default(),
    })
}

#[cfg(test)]
mod tests {
    use oas_mcp_table::Risk;

    use super::*;
    use crate::document::parse_toml;

    fn parsed(text: &str) -> Result<Policy, Vec<String>> {
        parse(&parse_toml(text, 0).unwrap(), Path::new("folder"))
            .map_err(|findings| findings.into_iter().map(|finding| finding.message).collect())
    }

    fn errors(text: &str) -> Vec<String> {
        parsed(&format!("version = 1\n{text}")).err().unwrap_or_default()
    }

    #[test]
    fn values_are_typed_and_keep_their_places() {
        let text = "version = 1\nallow = 'write'\noverlay = ['a.yaml']\nrun = {timeout = 2.5, header = ['A: 1']}\n\
                    [operations.'GET /a']\npick = ['x', 'y']\narguments.id.value = 7\nseen.risk = 'read'";
        let policy = parsed(text).unwrap();
        assert_eq!(policy.options.allow, Some(Risk::Write));
        assert_eq!(policy.options.overlay, [Path::new("folder").join("a.yaml")]);
        let run: Vec<_> = policy.run.iter().map(|default| (default.name, &*default.words[0].value)).collect();
        assert_eq!(run, [("timeout", "2.5"), ("header", "A: 1")]);
        assert_eq!(policy.risk_rules(), RiskRules::Verbs);

        let entry = &policy.operations[0];
        assert_eq!(entry.arguments.get("id").unwrap().value.as_ref().unwrap().value, 7);
        assert_eq!(entry.seen.as_ref().unwrap().risk, Some(Risk::Read));
        assert_eq!(entry.pick.as_ref().unwrap()[1].place.offset as usize, text.find("'y'").unwrap());
    }

    #[test]
    fn every_unknown_key_and_wrong_type_is_reported_in_the_files_order() {
        assert_eq!(
            errors(
                "strict = 'yes'\nnope = 1\naccess = [1]\n[operations.'GET /a']\nretries = -1\nenabled = 1"
            ),
            [
                "`strict` takes `true` or `false`",
                "the policy has no key `nope`",
                "each of `access` takes a table",
                "`retries` takes a whole number of at least 0",
                "`enabled` takes `true` or `false`",
            ]
        );
        assert_eq!(errors("policy = 'other.toml'"), ["the policy has no key `policy`"]);
        assert_eq!(errors("arguments.a.value = nan"), ["`value` takes a finite number"]);
    }

    #[test]
    fn a_wrong_type_causes_no_second_error() {
        assert_eq!(errors("[tools.t]\nmethod = 1\npath = '/t'"), ["`method` takes a string"]);
        assert_eq!(errors("[tools.t]\npath = '/t'"), ["the tool `t` needs a `method` and a `path`"]);
    }

    #[test]
    fn a_newer_format_or_newer_rules_are_refused() {
        assert_eq!(parsed("version = 2\nnew = 1").err().unwrap(), ["this policy has format version 2"]);
        assert_eq!(errors("seen.rules = 99"), ["this oas-mcp does not know these rules for risk"]);
    }
}
