//! Chooses the security scheme to sign in for, and the scopes to ask for.

use oas_mcp_table::{FlowKind, Location, Scheme, SchemeKind, Table};

/// Whether the document says enough for a sign-in with no `--issuer`.
pub(super) fn has_endpoints(scheme: &Scheme) -> bool {
    scheme.flows.iter().any(|flow| flow.kind != FlowKind::Implicit && !flow.url.is_empty())
}

/// Returns the flag that names a scheme. Its name is the document's text, so an odd one is not put before a user to
/// paste into a shell. Its variable names it as well.
pub(super) fn flag_for(scheme: &Scheme) -> String {
    let is_plain =
        scheme.name.chars().all(|letter| letter.is_ascii_alphanumeric() || "._- ".contains(letter));
    format!("--scheme={}", if is_plain { scheme.name } else { scheme.variable })
}

/// Returns the scheme of this name, or `None` if its sign-in is the one for the API as a whole.
pub(super) fn named(table: &Table, name: &str) -> Result<Option<&'static Scheme>, String> {
    let Some(scheme) = table.schemes.iter().find(|scheme| scheme.name == name || scheme.variable == name)
    else {
        let known = if table.schemes.is_empty() { "none".to_owned() } else { names(table.schemes) };
        return Err(format!("the document has no security scheme `{name}`; it has {known}"));
    };
    match scheme.kind {
        _ if scheme.kind.is_bearer() => Ok(Some(scheme)),
        // Swagger 2.0 has no other way to declare a bearer token.
        SchemeKind::ApiKey(Location::Header, header) if header.eq_ignore_ascii_case("authorization") => {
            Ok(None)
        }
        _ => Err(format!(
            "the scheme `{name}` takes no bearer token; set {}, or leave --scheme out",
            scheme.variable
        )),
    }
}

/// Returns the one OAuth scheme that a person can sign in for, or `None` if there is none.
pub(super) fn sole(table: &Table) -> Result<Option<&'static Scheme>, String> {
    let mut candidates: Vec<&Scheme> =
        table.schemes.iter().filter(|scheme| !scheme.flows.is_empty()).collect();
    let is_used = |scheme: &Scheme| choices_of_scopes(table, scheme).any(|choices| !choices.is_empty());
    for is_better in [&is_used as &dyn Fn(&Scheme) -> bool, &has_endpoints] {
        if candidates.iter().any(|scheme| is_better(scheme)) {
            candidates.retain(|scheme| is_better(scheme));
        }
    }
    match candidates[..] {
        [] => Ok(None),
        [scheme] => Ok(Some(scheme)),
        _ => Err(format!(
            "the document has several schemes to sign in for: {}; choose one with --scheme",
            names(candidates)
        )),
    }
}

/// Returns the scopes that the table's tools need. Where a tool takes any of several sets, it gets the one that adds
/// the fewest, so the tools that leave no choice come first.
pub(super) fn needed_scopes(table: &Table, scheme: &Scheme) -> Vec<&'static str> {
    let mut tools: Vec<Vec<&str>> = choices_of_scopes(table, scheme).collect();
    tools.sort_by_key(|choices| choices.len() > 1);
    let mut needed = Vec::new();
    for choices in tools {
        let lacking =
            |scopes: &&str| scopes.split_whitespace().filter(|scope| !needed.contains(scope)).count();
        for scope in choices.into_iter().min_by_key(lacking).unwrap_or_default().split_whitespace() {
            // Slack's document writes `none` for an operation that needs no scope.
            if scope != "none" && !needed.contains(&scope) {
                needed.push(scope);
            }
        }
    }
    needed
}

/// Returns, for each tool, the scopes of each alternative that has this scheme.
fn choices_of_scopes(table: &Table, scheme: &Scheme) -> impl Iterator<Item = Vec<&'static str>> {
    table.tools.iter().map(move |tool| {
        let asked = tool.security.alternatives.iter().copied().flatten();
        asked
            .filter(|(index, _)| table.schemes[*index].name == scheme.name)
            .map(|(_, scopes)| *scopes)
            .collect()
    })
}

fn names<'s>(schemes: impl IntoIterator<Item = &'s Scheme>) -> String {
    schemes.into_iter().map(|scheme| format!("`{}`", scheme.name)).collect::<Vec<_>>().join(", ")
}
