//! Reading a reply that is larger than a result, part by part.

use std::collections::HashSet;

use oas_mcp_runtime::{Reply, Server};
use oas_mcp_tests::*;
use serde_json::{Value, json};

const MARKER: &str = "[… cut …]";

pub fn token_in(reply: &Reply) -> Option<String> {
    let after = reply.notes.iter().find_map(|note| note.split_once(r#"{"_next":""#))?.1;
    Some(after.split('"').next()?.to_owned())
}

/// Follows `_next` to the end, and returns every result.
pub async fn read_all(server: &Server, tool: &str, mut arguments: Value) -> Vec<Reply> {
    let mut replies = Vec::new();
    while replies.len() < 5000 {
        let reply = call(server, tool, arguments.clone()).await.unwrap();
        let token = token_in(&reply);
        replies.push(reply);
        let Some(token) = token else { return replies };
        arguments["_next"] = token.into();
    }
    panic!("there is no last result");
}

pub fn body(reply: &Reply) -> Value {
    serde_json::from_str(reply.text().unwrap()).unwrap()
}

fn serve(api: &Upstream, limit: usize) -> Server {
    let paths = "paths:
  /x: {get: {parameters: [{name: q, in: query}, {name: r, in: query}]}, post: {}}
  /editable: {get: {}, put: {requestBody: {content: {application/json: {}}}}}";
    builder(&document(paths), &[]).base_url(&api.url).max_result_bytes(limit).build().unwrap()
}

async fn parts(media_type: &str, text: &str, limit: usize, arguments: Value) -> Vec<Reply> {
    let api = Upstream::always(Answer::status(200).body(media_type, text)).await;
    let parts = read_all(&serve(&api, limit), "get_x", arguments).await;
    for part in &parts {
        let notes: usize = part.notes.iter().map(|note| note.len() + 1).sum();
        let counted = if limit >= 1400 && !part.complete { notes } else { 0 };
        assert!(part.text().unwrap().len() + counted <= limit, "{limit}: {part:?}");
    }
    parts
}

fn random_text(random: &mut fastrand::Rng, most: usize) -> String {
    let pieces = ["a", "word ", "\"", "\\", "\\u", "😀", "é", "\u{8}", "]", ",", "\n", "\r\n"];
    (0..random.usize(..most)).map(|_| pieces[random.usize(..pieces.len())]).collect()
}

/// No two of its numbers and strings are equal.
fn random_json(random: &mut fastrand::Rng, depth: u8, count: &mut u64) -> Value {
    *count += 1;
    let width = [3, 6, 14][random.usize(..3)];
    match random.u8(if depth == 3 { 4 } else { 0 }..if depth == 0 { 4 } else { 8 }) {
        0 | 1 => (*count).into(),
        2 => format!("{count}:{}", random_text(random, 10)).into(),
        3 => format!("{count}:{}", random_text(random, width * width * 8)).into(),
        4 | 5 => (0..random.usize(..width)).map(|_| random_json(random, depth - 1, count)).collect(),
        _ => (0..random.usize(..width))
            .map(|key| (format!("k{key}"), random_json(random, depth - 1, count)))
            .collect(),
    }
}

/// A number or a string, with the keys and lists that lead to it.
type Leaf = (String, Value);

/// Lists the leaves in order, without those of the members that have at most `skipped_bytes`.
fn leaves(value: &Value, path: &str, skipped_bytes: usize) -> Vec<Leaf> {
    match value {
        Value::Array(items) => {
            items.iter().flat_map(|item| leaves(item, &format!("{path}[]"), skipped_bytes)).collect()
        }
        Value::Object(members) => (members.iter())
            .filter(|(_, member)| member.to_string().len() > skipped_bytes)
            .flat_map(|(key, member)| leaves(member, &format!("{path}.{key}"), skipped_bytes))
            .collect(),
        leaf => vec![(path.to_owned(), leaf.clone())],
    }
}

/// Lists the leaves of all the parts, with the pieces of each string joined at their markers.
fn joined_leaves(parts: &[Reply]) -> Vec<Leaf> {
    let (mut joined, mut unfinished) = (Vec::new(), String::new());
    for (path, leaf) in parts.iter().flat_map(|part| leaves(&body(part), "", 0)) {
        match leaf.as_str().filter(|text| text.contains(MARKER)) {
            None => joined.push((path, leaf)),
            Some(MARKER) => {}
            Some(piece) => {
                assert_eq!(piece.starts_with(MARKER), !unfinished.is_empty());
                unfinished.push_str(&piece.replace(MARKER, ""));
                if !piece.ends_with(MARKER) {
                    joined.push((path, std::mem::take(&mut unfinished).into()));
                }
            }
        }
    }
    joined
}

#[tokio::test]
async fn every_item_and_byte_of_any_json_is_reached_once_and_in_order() {
    let (mut random, mut cut_replies) = (fastrand::Rng::with_seed(17), 0);
    for round in 0..200 {
        let (json, limit) = (random_json(&mut random, 3, &mut 0), random.usize(1600..5000));
        let (sent, arguments, wanted) = if round % 2 == 0 {
            (json.clone(), json!({}), json)
        } else {
            let sent = json!([{"noise": "n".repeat(3000), "kept": json}, {"kept": 0, "noise": 1}]);
            (sent, json!({"_pick": ["kept"]}), json!([{"kept": json}, {"kept": 0}]))
        };
        let text = sent.to_string().replace('😀', "\\ud83d\\ude00");
        let parts = parts("application/json", &text, limit, arguments).await;
        cut_replies += usize::from(parts.len() > 1);
        let reached = joined_leaves(&parts);
        let as_set = |leaves: &[Leaf]| leaves.iter().cloned().collect::<HashSet<_>>();
        assert_eq!(as_set(&reached), as_set(&leaves(&wanted, "", 0)), "round {round}");
        // Only a record's small members may be repeated.
        let once = leaves(&wanted, "", limit / 8);
        let counted = as_set(&once);
        assert_eq!(
            reached.into_iter().filter(|leaf| counted.contains(leaf)).collect::<Vec<_>>(),
            once,
            "round {round}"
        );
    }
    assert!(cut_replies >= 60, "{cut_replies}");
}

#[tokio::test]
async fn the_parts_of_any_text_join_up_to_the_whole() {
    let mut random = fastrand::Rng::with_seed(18);
    for round in 0..60 {
        let text = format!("x{}", random_text(&mut random, 3000));
        let text = if round % 3 == 0 { text.replace('\n', "") } else { text };
        let media_type = ["text/plain", "application/octet-stream"][round % 2];
        let arguments = if round % 4 == 0 { json!({"_pick": ["a"]}) } else { json!({}) };
        let parts = parts(media_type, &text, random.usize(100..2500), arguments).await;
        assert_eq!(parts.iter().map(|part| part.text().unwrap()).collect::<String>(), text);
    }
}

#[tokio::test]
async fn the_parts_of_a_stream_hold_whole_events() {
    let lines: Vec<String> = (0..300).map(|id| json!({"id": id, "other": "x"}).to_string()).collect();
    let parts = parts("application/x-ndjson", &lines.join("\n"), 1500, json!({"_pick": ["id"]})).await;
    let events = parts.iter().flat_map(|part| part.text().unwrap().lines());
    assert!(parts.len() > 2 && events.eq((0..300).map(|id| json!({"id": id}).to_string())));
}

#[tokio::test]
async fn what_has_no_structure_that_fits_is_reached_as_text() {
    let deep = format!("{}{}", "[".repeat(3000), "]".repeat(3000));
    for (json, depth) in
        [(format!(r#"{{"{}":1}}"#, "k\\\"".repeat(2000)), 0), ("7".repeat(5000), 0), (deep, 16)]
    {
        let parts = parts("application/json", &json, 1500, json!({})).await;
        assert_eq!(joined_leaves(&parts), [("[]".repeat(depth), json[depth..json.len() - depth].into())]);
    }
}

#[tokio::test]
async fn each_part_of_a_record_keeps_its_small_members() {
    let record = json!({"name": "a.txt", "content": "word ".repeat(1000), "size": 5000}).to_string();
    for part in parts("application/json", &record, 2000, json!({})).await {
        assert_eq!((&body(&part)["name"], &body(&part)["size"]), (&json!("a.txt"), &json!(5000)));
        assert_holds(&part.notes[0], &["do not write it back", "$.content has bytes", "of 5000"]);
    }
}

#[tokio::test]
async fn no_part_of_an_editable_resource_can_be_written_back() {
    let mut random = fastrand::Rng::with_seed(19);
    for _ in 0..25 {
        let api = Upstream::always(Answer::json(random_json(&mut random, 3, &mut 0))).await;
        let server = serve(&api, 2000);
        let parts = read_all(&server, "get_editable", json!({})).await;
        for part in parts.iter().filter(|_| parts.len() > 1) {
            assert_holds(&refusal(&server, "put_editable", json!({"body": body(part)})).await, &[MARKER]);
        }
    }
}

#[tokio::test]
async fn the_shortened_reply_of_a_write_cannot_be_written_back() {
    let map: serde_json::Map<String, Value> = (0..900).map(|key| (key.to_string(), json!(1))).collect();
    for record in [json!({"id": 1, "members": (0..2000).collect::<Value>()}), map.into()] {
        let api = Upstream::always(Answer::json(record)).await;
        let server = serve(&api, 2000);
        let reply = call(&server, "post_x", json!({})).await.unwrap();
        assert_holds(&refusal(&server, "put_editable", json!({"body": body(&reply)})).await, &[MARKER]);
    }
}

#[tokio::test]
async fn a_token_works_on_another_replica_and_only_for_its_own_call() {
    let api = Upstream::always(Answer::json((0..2000).collect())).await;
    let first = call(&serve(&api, 2000), "get_x", json!({"q": 5, "r": "a"})).await.unwrap();
    let (token, other) = (token_in(&first).unwrap(), serve(&api, 3000));
    assert!(token.len() < 80, "{token}");
    let second = call(&other, "get_x", json!({"r": "a", "q": "5", "_next": token})).await.unwrap();
    assert_eq!(body(&second)[0], body(&first).as_array().unwrap().len());
    for (tool, arguments) in [
        ("get_x", json!({"q": 6, "r": "a", "_next": token})),
        ("get_x", json!({"q": 5, "r": "a", "_pick": ["id"], "_next": token})),
        ("get_x", json!({"q": 5, "r": "a", "_next": token[1..]})),
        ("get_x", json!({"_next": "é"})),
        ("get_x", json!({"_next": [1]})),
        ("get_editable", json!({"_next": token})),
        ("post_x", json!({"_next": token})),
    ] {
        assert_holds(&refusal(&other, tool, arguments).await, &["Nothing was sent", "_next"]);
    }
    assert_eq!(api.seen().len(), 2);
}

#[tokio::test]
async fn a_reply_that_changes_between_parts_is_reported() {
    let lists = [0..2000, 1..2000, 0..3];
    let api = Upstream::start(move |seen| Answer::json(lists[seen.number].clone().collect())).await;
    let server = serve(&api, 2000);
    let arguments = json!({"_next": token_in(&call(&server, "get_x", json!({})).await.unwrap())});
    let note = call(&server, "get_x", arguments.clone()).await.unwrap().notes.remove(0);
    assert_holds(&note, &["has changed", "fit one result, with `_pick` or narrower arguments."]);
    assert_holds(&refusal(&server, "get_x", arguments).await, &["has changed", "Start again", "`_pick`"]);
}

#[tokio::test]
async fn a_change_in_the_member_before_a_part_is_reported_and_a_new_time_is_not() {
    for (later, has_changed) in [("a", false), ("b", true)] {
        let api = Upstream::start(move |seen| {
            let letter = if seen.number == 0 { "a" } else { later };
            let lists = [letter, "z"].map(|letter| json!([letter.repeat(5000)]));
            Answer::json(json!({"first": lists[0], "now": seen.number, "second": lists[1]}))
        })
        .await;
        let server = serve(&api, 8000);
        let first = call(&server, "get_x", json!({})).await.unwrap();
        let second = call(&server, "get_x", json!({"_next": token_in(&first)})).await.unwrap();
        assert_eq!(second.notes.join("\n").contains("has changed"), has_changed, "{:?}", second.notes);
    }
}

#[tokio::test]
async fn a_write_keeps_both_ends_and_has_no_token() {
    let api =
        Upstream::always(Answer::json((0..2000).collect()).header("link", "</x?page=2>; rel=next")).await;
    let reply = call(&serve(&api, 2000), "post_x", json!({})).await.unwrap();
    assert!(token_in(&reply).is_none() && reply.text().unwrap().ends_with(",1999]"), "{reply:?}");
}
