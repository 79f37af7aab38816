//! A tool that a policy declares, as the OpenAPI path item that says the same. Its nodes keep their places in
//! the policy, and the rest of the compiler cannot tell it from a document's.

use super::{fault, format};
use crate::diagnostic::Report;
use crate::load::{Data, Node};
use crate::resolve::{Family, MediaType};

pub(super) fn item(name: &str, tool: &Node, report: &mut Report) -> Option<Node> {
    let (Some(method), Some(path)) = (tool.str_at("method"), tool.str_at("path")) else {
        report.add(fault(tool, format!("the tool `{name}` needs a `method` and a `path`")));
        return None;
    };
    let method = method.to_ascii_uppercase();
    let location = |name: &str, input: &'_ Node| match input.str_at("in") {
        Some(location) => location.to_owned(),
        None if path.contains(&format!("{{{name}}}")) => "path".to_owned(),
        None if matches!(&*method, "POST" | "PUT" | "PATCH") || holds_file(input) => "body".to_owned(),
        None => "query".to_owned(),
    };
    let (fields, others): (Vec<_>, Vec<_>) =
        tool.entries_at("inputs").partition(|(name, input)| location(name, input) == "body");
    for (name, input) in others.iter().filter(|(_, input)| holds_file(input)) {
        report.add(fault(input, format!("`{name}` is a file, and only a body can carry one")));
    }
    let parameters = others.iter().map(|(name, input)| {
        let own = [
            ("name", text(input, name)),
            ("in", text(input, &location(name, input))),
            ("schema", schema(input)),
        ];
        map(input, own.into_iter().chain(copied(input, &["required", "style", "explode"])))
    });
    let own = [("operationId", text(tool, name)), ("parameters", list(tool, parameters))];
    let body = body(tool, &fields, report).map(|body| ("requestBody", body));
    let operation = map(tool, own.into_iter().chain(body).chain(copied(tool, &["tags"])));
    Some(map(tool.get("path")?, [("additionalOperations", map(tool, [(&*method, operation)]))]))
}

/// The inputs are the body's fields, unless the only one is called `body`.
fn body(tool: &Node, fields: &[(&str, &Node)], report: &mut Report) -> Option<Node> {
    let stated = tool.get("content_type");
    if let (Some(stated), []) = (stated, fields) {
        report.add(fault(stated, "`content_type` is the body's, and no input goes there"));
    }
    let (_, first) = fields.first()?;
    let file = fields.iter().find(|(_, input)| holds_file(input));
    let required = fields.iter().filter(|(_, input)| input.is_set("required"));
    let is_whole = matches!(fields, [("body", _)]);
    let media_type = stated.and_then(Node::as_str).unwrap_or(match (file, is_whole) {
        (None, _) => "application/json",
        (Some(_), true) => "application/octet-stream",
        (Some(_), false) => "multipart/form-data",
    });
    let misfits = |family: Family| match family {
        Family::Json | Family::Form => file.is_some(),
        Family::Multipart => false,
        _ => !is_whole,
    };
    if MediaType::parse(media_type).is_some_and(|media_type| misfits(media_type.family())) {
        let finding = fault(stated.unwrap_or(tool), format!("`{media_type}` cannot carry these inputs"));
        report.add(finding.help("use multipart/form-data, or one input called `body` for the whole of it"));
    }
    let schema = if is_whole {
        schema(first)
    } else {
        let members = [
            ("type", text(first, "object")),
            ("properties", map(first, fields.iter().map(|(name, input)| (*name, schema(input))))),
            ("required", list(first, required.clone().map(|(name, input)| text(input, name)))),
            ("additionalProperties", Node { place: first.place, data: Data::Bool(false) }),
        ];
        map(first, members)
    };
    let styles = fields.iter().map(|(name, input)| (*name, map(input, copied(input, &["style", "explode"]))));
    let content = map(stated.unwrap_or(first), [("schema", schema), ("encoding", map(first, styles))]);
    let required = Node { place: first.place, data: Data::Bool(required.count() > 0) };
    Some(map(first, [("required", required), ("content", map(first, [(media_type, content)]))]))
}

fn holds_file(input: &Node) -> bool {
    input.str_at("type") == Some("file") || input.get("items").is_some_and(holds_file)
}

fn schema(input: &Node) -> Node {
    let keywords = input.entries().filter(|(key, _)| format::is_constraint(key));
    let keywords =
        keywords.map(|(key, node)| (key, if key == "items" { schema(node) } else { node.clone() }));
    let implied = match input.str_at("type") {
        Some("file") => vec![("type", "string"), ("format", "binary")],
        None if ["enum", "items", "properties"].iter().all(|key| input.get(key).is_none()) => {
            vec![("type", "string")]
        }
        _ => Vec::new(),
    };
    let keywords = keywords.filter(|(key, _)| implied.iter().all(|(other, _)| other != key));
    // Inside `items`, `required` is JSON Schema's list, and not an input's switch.
    let required = copied(input, &["required"]).filter(|(_, node)| node.as_list().is_some());
    map(input, keywords.chain(required).chain(implied.iter().map(|(key, word)| (*key, text(input, word)))))
}

fn copied<'n>(from: &'n Node, keys: &'n [&'n str]) -> impl Iterator<Item = (&'n str, Node)> {
    keys.iter().filter_map(|key| Some((*key, from.get(key)?.clone())))
}

fn text(at: &Node, text: &str) -> Node {
    Node { place: at.place, data: Data::String(text.into()) }
}

fn list(at: &Node, items: impl Iterator<Item = Node>) -> Node {
    Node { place: at.place, data: Data::List(items.collect()) }
}

fn map<'k>(at: &Node, members: impl IntoIterator<Item = (&'k str, Node)>) -> Node {
    let mut map = crate::load::Map::default();
    for (key, node) in members {
        map.insert(key.into(), node);
    }
    Node { place: at.place, data: Data::Map(map) }
}
