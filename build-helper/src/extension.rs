//! What a document's owner says about a tool beside its handler: `x-mcp`, or else `x-speakeasy-mcp`.

use oas_mcp_table::Risk;

use crate::diagnostic::{Code, Finding};
use crate::load::Node;
use crate::text::nearest;

const KEYS: [&str; 6] = ["name", "title", "description", "disabled", "enabled", "risk"];

#[derive(Default)]
pub(crate) struct Extension<'d> {
    pub name: Option<&'d str>,
    pub title: Option<&'d str>,
    pub description: Option<&'d str>,
    pub disabled: bool,
    /// The least that the operation's risk is.
    pub risk: Risk,
}

pub(crate) fn read<'d>(operation: &'d Node, flaws: &mut Vec<Finding>) -> Extension<'d> {
    let (ours, theirs) = (operation.get("x-mcp"), operation.get("x-speakeasy-mcp"));
    if ours.or(theirs).is_none() {
        return Extension::default();
    }
    let get = |key: &str| ours.and_then(|ours| ours.get(key)).or_else(|| theirs?.get(key));
    let text = |key: &str| get(key).and_then(Node::as_str).filter(|text| !text.trim().is_empty());
    let truth = |key: &str| get(key).and_then(Node::truth);
    for (key, node) in ours.into_iter().flat_map(Node::entries).filter(|(key, _)| !KEYS.contains(key)) {
        let finding = Finding::new(Code::SloppyKeyword, format!("`x-mcp` has no key `{key}`; it is ignored"));
        flaws.push(finding.at(node.place).suggest(nearest(key, KEYS)));
    }
    // Guessing at these could offer what the owner meant to withhold.
    let mut refuse = |node: Option<&Node>, fits: fn(&Node) -> bool, message: &str| {
        let odd = node.filter(|node| !fits(node));
        flaws.extend(odd.map(|node| Finding::new(Code::BadOperation, message).at(node.place)));
    };
    refuse(ours, |node| node.as_map().is_some() || node.truth().is_some(), "`x-mcp` must be a map, or false");
    refuse(get("disabled").or(get("enabled")), |node| node.truth().is_some(), "this must be true or false");
    refuse(
        get("risk"),
        |node| node.as_str().and_then(Risk::from_word).is_some(),
        "a risk is read, write or destructive",
    );
    let hinted = match (truth("destructiveHint"), truth("readOnlyHint")) {
        (Some(true), None | Some(false)) => Risk::Destructive,
        (_, Some(false)) => Risk::Write,
        _ => Risk::Read,
    };
    let enabled = ours.and_then(Node::truth).or(truth("enabled"));
    Extension {
        name: text("name"),
        title: text("title"),
        description: text("description"),
        disabled: enabled.map_or(truth("disabled") == Some(true), |enabled| !enabled),
        risk: hinted.max(text("risk").and_then(Risk::from_word).unwrap_or_default()),
    }
}
