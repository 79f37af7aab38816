//! Keeps a call from reaching an operation that it may not, through a path value, a redirect, a raw request or
//! a link.

use oas_mcp_table::credential::is_credential_path;
use oas_mcp_table::text::split_words;
use oas_mcp_table::{Risk, Tool, Verb, verb};
use percent_encoding::percent_decode_str;

use super::routes::{Destination, Matching, MayReach, Routes};
use crate::types::{Failure, FailureKind};

/// The routes of an API, as one call may use them.
pub(crate) struct RouteGuard<'g> {
    pub routes: &'g Routes,
    pub tool: &'static Tool,
    /// The tool's index in its table.
    pub index: usize,
    pub may_reach: MayReach<'g>,
}

impl RouteGuard<'_> {
    /// Returns where the tool's own path leads once it is filled.
    pub(super) fn destination(&self, path: &str) -> Destination {
        self.routes.destination_of_filled(self.index, path, self.may_reach)
    }

    /// Whether a filled path is still one that the tool's own route matches.
    pub(super) fn is_own(&self, path: &str) -> bool {
        self.routes.is_own(self.index, path)
    }

    /// Refuses a query that would pick another operation on the tool's path, as `comp=list` may.
    pub(super) fn check_query(&self, path: &str, query: &str) -> Result<(), Failure> {
        match self.routes.picked_by_query(self.index, path, query, self.may_reach) {
            Destination::Forbidden(operation) => Err(Failure::not_sent(
                FailureKind::Arguments,
                format_args!(
                    "these arguments would make this a call of `{operation}`, which this tool may not call"
                ),
            )),
            Destination::Allowed | Destination::Unmatched => Ok(()),
        }
    }

    /// Checks a method and a path that are not the tool's own. An error is the reason, as part of a sentence.
    pub fn check(&self, method: &str, path: &str) -> Result<(), String> {
        // The paths that are open to that tool are counted from the origin, so only `check_link` can judge them.
        if self.tool.fetches_links() {
            return Err("this tool fetches only the links that the user has allowed".to_owned());
        }
        let is_raw = self.tool.method == Tool::ANY_METHOD;
        let matching = if is_raw { Matching::LastValueMaySpan } else { Matching::Exact };
        if self.find_permitted(method, path, matching)? == Destination::Allowed {
            return Ok(());
        }
        let path = percent_decode_str(path).decode_utf8_lossy();
        let risk = if is_raw { risk_of_raw_request(method, &path) } else { risk_of_redirect(&path) };
        if risk > self.tool.risk {
            return Err(format!("that path's verb makes the request {risk}, which this tool may not send"));
        }
        Ok(())
    }

    /// Refuses a path that is excluded, or that may belong to an operation which the call may not reach.
    pub(super) fn check_any_path(&self, method: &str, path: &str) -> Result<(), String> {
        self.find_permitted(method, path, Matching::LastValueMaySpan).map(drop)
    }

    fn find_permitted(&self, method: &str, path: &str, matching: Matching) -> Result<Destination, String> {
        if self.routes.is_excluded(method, path) {
            return Err("an `exclude` pattern matches that path".to_owned());
        }
        match self.routes.destination_of(method, path, matching, self.may_reach) {
            Destination::Forbidden(operation) => Err(format!("this tool may not call `{operation}`")),
            permitted => Ok(permitted),
        }
    }
}

/// Judges an undocumented request as the compiler would if it knew only the method and the path.
fn risk_of_raw_request(method: &str, path: &str) -> Risk {
    let by_verb = last_words(path).iter().find_map(|word| certain_verb(word)).unwrap_or_default();
    let by_credential = if is_credential_path(path) { Risk::Write } else { Risk::Read };
    Risk::of_method(method).max(by_verb).max(by_credential)
}

/// A redirect often ends in a file's name, so there only a verb that is the whole segment counts.
fn risk_of_redirect(path: &str) -> Risk {
    match &last_words(path)[..] {
        [only] => certain_verb(only).unwrap_or_default(),
        _ => Risk::Read,
    }
}

/// A link is judged as a redirect is, but the caller chooses it, so it may not ask for a credential either.
pub(super) fn risk_of_link(path: &str) -> Risk {
    risk_of_redirect(path).max(if is_credential_path(path) { Risk::Write } else { Risk::Read })
}

/// Returns the risk of the action that a value such as `delete` or `deleteAll` may name. Among several words only a
/// destructive verb counts, since `create_time` is a field. A sentence names no action.
pub(crate) fn risk_of_command(value: &str) -> Risk {
    let destroys = |word: &String| certain_verb(word) == Some(Risk::Destructive);
    if !value.trim().contains(' ') && split_words(value).iter().any(destroys) {
        return Risk::Destructive;
    }
    risk_of_redirect(value)
}

fn last_words(path: &str) -> Vec<String> {
    split_words(path.rsplit('/').find(|segment| !segment.is_empty()).unwrap_or_default())
}

/// Returns the risk of a verb that cannot be a noun.
fn certain_verb(word: &str) -> Option<Risk> {
    let Verb { risk, may_be_noun } = verb(word)?;
    (!may_be_noun).then_some(risk)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_undocumented_path_is_judged_by_its_last_segment() {
        assert_eq!(risk_of_raw_request("GET", "/cache/purge-all/"), Risk::Destructive);
        assert_eq!(risk_of_raw_request("GET", "/oauth/token"), Risk::Write);
        assert_eq!(risk_of_raw_request("GET", "/purge/release"), Risk::Read);
        assert_eq!(risk_of_redirect("/logout"), Risk::Write);
        assert_eq!(risk_of_redirect("/files/how-to-delete.pdf"), Risk::Read);
    }
}
