//! Applies a call's `_pick`, and tells a caller whose paths miss what the reply does hold.

use oas_mcp_schema::{Walker, outline};
use oas_mcp_table::dot_path::{first_step, past};
use oas_mcp_table::text::abridged;
use serde_json::{Value, json};

use crate::response::keep_paths;
use crate::types::json::{items, map_values, members};
use crate::types::{Content, Reply};

const CALL_AGAIN: &str = "Call again with other paths in `_pick`, or without it.";
const MAX_OUTLINE_BYTES: usize = 1200;
const MAX_MISSED_BYTES: usize = 400;
/// A reply's shape is taken from this many items of each list, down to this depth.
const SAMPLED_ITEMS: usize = 20;
const SAMPLED_DEPTH: usize = 8;

/// What becomes of a reply in which no path matches.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum OnMiss {
    /// The names of its fields take the place of its content.
    NameFields,
    KeepWhole,
    KeepNothing,
}

/// Keeps only the fields that the caller names. If no path matches, it returns advice on what to ask for.
pub(super) fn keep_requested(reply: &mut Reply, paths: &[String], on_miss: OnMiss) -> Option<String> {
    if paths.is_empty() || reply.content == Content::Empty {
        return None;
    }
    let paths = without_stars_for_items(&reply.content, paths);
    let paths: Vec<&str> = paths.iter().map(String::as_str).collect();
    let Some(picked) = keep_paths(&reply.content, &paths) else {
        reply.notes.push("`_pick` is ignored, because the reply is not JSON.".to_owned());
        return None;
    };
    if picked.missed.is_empty() {
        reply.content = picked.content;
        return None;
    }
    let shape = shape_of(&reply.content);
    let Some(fields) =
        outline(Walker::new(&shape), &shape, MAX_OUTLINE_BYTES).filter(|fields| fields.contains('{'))
    else {
        reply.notes.push("`_pick` is ignored, because the reply has no fields.".to_owned());
        return None;
    };
    let missed = abridged(&picked.missed.join("`, `"), MAX_MISSED_BYTES);
    // The other pages of a list may well have the field.
    let subject = if on_miss == OnMiss::KeepNothing { "One page" } else { "The reply" };
    let complaint = format!(
        "{subject} has no `{missed}`. It holds {fields}. Write a field of a list's items as `list.field`, with no index."
    );
    let advice = (picked.missed.len() == paths.len()).then(|| format!("{complaint} {CALL_AGAIN}"));
    match (&advice, on_miss) {
        (None, _) | (_, OnMiss::KeepNothing) => {
            reply.content = picked.content;
            reply.notes.push(complaint);
        }
        (Some(advice), OnMiss::NameFields) => reply.content = Content::Text(advice.clone()),
        (Some(_), OnMiss::KeepWhole) => {
            reply.notes.push(format!("`_pick` is ignored, because the reply has no `{missed}`."));
        }
    }
    advice
}

/// Callers often write `*` for each item of a list, as in `*.id` or `labels.*.name`. That step is dropped where the
/// items have the field that follows it.
fn without_stars_for_items(content: &Content, paths: &[String]) -> Vec<String> {
    if !paths.iter().any(|path| path.contains("*.")) {
        return paths.to_vec();
    }
    let shape = shape_of(content);
    let rewrite = |path: &String| {
        let (mut value, mut rest, mut steps) = (&shape, path.as_str(), Vec::new());
        while !rest.is_empty() {
            let is_list = value.get("items").is_some();
            while let Some(item) = value.get("items") {
                value = item;
            }
            let fields = || value["properties"].as_object().into_iter().flatten();
            let after_star = rest.strip_prefix("*.");
            if let Some(after) =
                after_star.filter(|after| is_list && fields().any(|(name, _)| past(after, name).is_some()))
            {
                rest = after;
            }
            let (step, after) = first_step(rest);
            value = fields()
                .find(|(name, _)| *name == step || step == "*")
                .map_or(&Value::Null, |(_, field)| field);
            steps.push(step);
            rest = after;
        }
        steps.join(".")
    };
    paths.iter().map(rewrite).collect()
}

/// Returns a schema of the fields that the content has.
fn shape_of(content: &Content) -> Value {
    let mut shape = json!({});
    map_values(content, |json| {
        add_shape(json, &mut shape, SAMPLED_DEPTH);
        String::new()
    });
    shape
}

fn add_shape(json: &str, shape: &mut Value, depth_left: usize) {
    /// An object with more members than this is a map, whose keys are data.
    const MAX_MEMBERS: usize = 200;
    if depth_left == 0 {
        return;
    }
    if json.starts_with('[') {
        let item_shape = &mut shape["items"];
        items(json).take(SAMPLED_ITEMS).for_each(|item| add_shape(item, item_shape, depth_left - 1));
    } else if json.starts_with('{') {
        for (key, value) in members(json).take(MAX_MEMBERS) {
            let name: String = serde_json::from_str(key).unwrap_or_default();
            add_shape(value, &mut shape["properties"][name], depth_left - 1);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LIST: &str =
        r#"[{"id":1,"labels":[{"name":"a"}],"user":null},{"id":2,"labels":[],"user":{"id":7}}]"#;

    fn picked(paths: &[&str], on_miss: OnMiss) -> (String, Vec<String>) {
        let mut reply = Reply::new(Content::Json(LIST.to_owned()));
        keep_requested(&mut reply, &paths.iter().map(|path| (*path).to_owned()).collect::<Vec<_>>(), on_miss);
        (reply.text().unwrap().to_owned(), reply.notes)
    }

    #[test]
    fn a_star_may_stand_for_each_item() {
        let wanted = r#"[{"id":1,"labels":[{"name":"a"}]},{"id":2,"labels":[]}]"#;
        assert_eq!(picked(&["*.id", "*.labels.*.name"], OnMiss::NameFields), (wanted.to_owned(), Vec::new()));
        assert_eq!(picked(&["*"], OnMiss::NameFields).0, LIST);
    }

    #[test]
    fn a_miss_gives_the_real_fields_or_the_whole_reply() {
        for path in ["items.id", "*.nope", "labels.nme", "user.name"] {
            let wanted = format!("The reply has no `{path}`. It holds [{{id,labels[{{name}}],user{{id}}}}].");
            assert!(picked(&[path], OnMiss::NameFields).0.starts_with(&wanted), "{path}");
            assert_eq!(picked(&[path], OnMiss::KeepWhole).0, LIST);
        }
        let (text, notes) = picked(&["id", "title"], OnMiss::NameFields);
        assert!(
            text == r#"[{"id":1},{"id":2}]"#
                && notes[0].starts_with("The reply has no `title`. It holds [{id,")
        );
    }
}
