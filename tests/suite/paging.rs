//! Following an API's pages: `_next`, `_max_items` and the stream of items.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use futures_util::{StreamExt, TryStreamExt};
use oas_mcp_runtime::{Credentials, Reply, Server};
use oas_mcp_tests::*;
use serde_json::{Value, json};

use crate::policy::curated;
use crate::reading_on::{body, read_all, token_in};

mod api {
    oas_mcp_runtime::include_openapi!("fixtures/pages.yaml");
}

const TOTAL: usize = 23;
/// The API gives this many items a page, whatever it is asked for.
const PAGE: usize = 5;

const PATHS: &str = "
security: [{key: []}]
components:
  securitySchemes: {key: {type: apiKey, in: query, name: api_key}}
  schemas:
    List: {type: array, items: {properties: {id: {type: integer}, ref: {type: string}, pad: {type: string}}}}
paths:
  /numbered:
    get:
      parameters: [{name: page, in: query, schema: {type: integer}}, {name: limit, in: query, schema: {type: integer}}]
      responses: {200: {content: {application/json: {schema: {$ref: '#/components/schemas/List'}}}}}
  /zero:
    get:
      parameters: [{name: page, in: query, schema: {type: integer, minimum: 0}}]
      responses: {200: {content: {application/json: {schema: {$ref: '#/components/schemas/List'}}}}}
  /offset:
    get:
      parameters: [{name: offset, in: query, schema: {type: integer}}, {name: limit, in: query, schema: {type: integer}}]
      responses: {200: {content: {application/json: {schema: {properties: {data: {$ref: '#/components/schemas/List'}, total: {type: integer}}}}}}}
  /cursor:
    get:
      parameters: [{name: cursor, in: query, schema: {type: string}}]
      responses: {200: {content: {application/json: {schema: {properties: {data: {$ref: '#/components/schemas/List'}, next_cursor: {type: string}}}}}}}
  /after:
    get:
      parameters: [{name: starting_after, in: query, schema: {type: string}}]
      responses: {200: {content: {application/json: {schema: {properties: {data: {$ref: '#/components/schemas/List'}, has_more: {type: boolean}}}}}}}
  /linked:
    get: {parameters: [{name: tenant, in: query, schema: {type: string}}]}";

const TOOLS: [&str; 6] = ["get_numbered", "get_zero", "get_offset", "get_cursor", "get_after", "get_linked"];

fn query(seen: &Seen, name: &str) -> Option<String> {
    let mut members = url::form_urlencoded::parse(seen.target.split_once('?')?.1.as_bytes());
    members.find(|(other, _)| other == name).map(|(_, value)| value.into_owned())
}

/// Answers for each of the paths. Ids are the numbers from 9000 on.
fn page(seen: &Seen, padding: impl Fn(usize) -> usize) -> Answer {
    let number =
        |name| query(seen, name).map(|text| text.trim_start_matches("secret+").parse::<usize>().unwrap());
    let path = seen.target.split('?').next().unwrap();
    let start = match path {
        "/numbered" => number("page").map(|page| (page - 1) * PAGE),
        "/zero" => number("page").map(|page| page * PAGE),
        "/after" => number("starting_after").map(|id| id - 8999),
        _ => number("offset").or(number("cursor")).or(number("ctx")),
    };
    let (start, end) = (start.unwrap_or(0), TOTAL.min(start.unwrap_or(0) + PAGE));
    let item = |at: usize| json!({"id": 9000 + at, "ref": at.to_string(), "pad": "x".repeat(padding(at))});
    let (items, has_more): (Value, _) = ((start..end).map(item).collect(), end < TOTAL);
    match path {
        "/offset" => Answer::json(json!({"data": items, "total": TOTAL})),
        "/cursor" | "/pets" => {
            Answer::json(json!({"data": items, "next_cursor": has_more.then(|| format!("secret+{end}"))}))
        }
        "/after" => Answer::json(json!({"has_more": has_more, "data": items})),
        "/linked" if has_more => {
            Answer::json(items).header("link", &format!("</linked?offset={end}>; rel=\"next\""))
        }
        _ => Answer::json(items),
    }
}

async fn paged_api() -> Upstream {
    Upstream::start(|seen| page(seen, |_| 0)).await
}

fn serve(api: &Upstream, policy: &str) -> Server {
    curated(PATHS, policy).base_url(&api.url).build().unwrap()
}

fn refs(replies: &[Reply]) -> Vec<usize> {
    let lists =
        replies.iter().map(body).map(|page| page.get("data").unwrap_or(&page).as_array().unwrap().clone());
    lists.flatten().map(|item| item["ref"].as_str().unwrap().parse().unwrap()).collect()
}

fn all() -> Vec<usize> {
    (0..TOTAL).collect()
}

fn inside(reply: &Reply) -> String {
    let bytes = BASE64_URL_SAFE_NO_PAD.decode(token_in(reply).unwrap_or_default()).unwrap();
    String::from_utf8_lossy(&bytes[..bytes.len().saturating_sub(4)]).into_owned()
}

#[tokio::test]
async fn every_item_is_reached_once_whatever_the_kind_the_sizes_and_the_picks() {
    let mut random = fastrand::Rng::with_seed(20);
    for round in 0..72 {
        let paddings: Vec<usize> = (0..TOTAL).map(|_| random.usize(..500)).collect();
        let api = Upstream::start(move |seen| page(seen, |at| paddings[at])).await;
        let limit = random.usize(1600..6000);
        let server = curated(PATHS, "").base_url(&api.url).max_result_bytes(limit).build().unwrap();
        let (tool, most) = (TOOLS[round % 6], random.bool().then(|| random.usize(1..30)));
        let mut arguments = json!({"_max_items": most});
        if random.bool() {
            arguments["_pick"] =
                if (2..5).contains(&(round % 6)) { json!(["data.ref"]) } else { json!(["*.ref"]) };
        }
        let replies = read_all(&server, tool, arguments.clone()).await;
        assert_eq!(refs(&replies), all(), "{tool} {arguments}");
        for reply in &replies {
            let count = refs(std::slice::from_ref(reply)).len();
            assert!(reply.text().unwrap().len() <= limit && count <= most.unwrap_or(PAGE), "{reply:?}");
        }
    }
}

#[tokio::test]
async fn max_items_gives_exactly_that_many_although_the_api_caps_its_pages() {
    let api = paged_api().await;
    let server = serve(&api, "");
    for tool in ["get_numbered", "get_offset"] {
        let replies = read_all(&server, tool, json!({"limit": 100, "_max_items": 12})).await;
        assert_eq!((refs(&replies[..1]), refs(&replies), replies.len()), (all()[..12].to_vec(), all(), 2));
    }
    assert_eq!(
        refs(&read_all(&server, "get_numbered", json!({"page": 4, "_max_items": 99})).await),
        all()[15..]
    );
    assert_holds(&refusal(&server, "get_offset", json!({"_max_items": 0})).await, &["`_max_items` must be"]);
}

#[tokio::test]
async fn no_header_points_past_items_that_were_not_shown() {
    let server = serve(&paged_api().await, "");
    for (most, link) in [(7, None), (10, Some("</linked?offset=10>; rel=\"next\""))] {
        let reply = call(&server, "get_linked", json!({"_max_items": most})).await.unwrap();
        assert_eq!(reply.header("link"), link);
    }
}

#[tokio::test]
async fn an_api_that_counts_from_one_against_its_document_repeats_nothing() {
    let api = Upstream::start(|seen| {
        page(&Seen { target: seen.target.replace("zero", "numbered"), ..seen.clone() }, |_| 0)
    })
    .await;
    for arguments in [json!({}), json!({"_max_items": 99})] {
        assert_eq!(refs(&read_all(&serve(&api, ""), "get_zero", arguments).await), all());
    }
}

#[tokio::test]
async fn a_cursor_that_the_policy_hides_still_leads_on_and_stays_out_of_the_token() {
    for (tool, rule, hidden) in [
        ("cursor", "omit = ['next_cursor']", "secret"),
        ("cursor", "pick = ['data.ref']", "secret"),
        ("after", "omit = ['data.id']", "900"),
        ("after", "pick = ['data.ref']", "900"),
    ] {
        let server = serve(&paged_api().await, &format!("[operations.'GET /{tool}']\n{rule}"));
        for arguments in [json!({}), json!({"_max_items": 7})] {
            let replies = read_all(&server, &format!("get_{tool}"), arguments).await;
            assert_eq!(refs(&replies), all());
            assert!(
                replies
                    .iter()
                    .all(|reply| !inside(reply).contains(hidden) && !reply.text().unwrap().contains(hidden))
            );
        }
    }
    let api = paged_api().await;
    read_all(&serve(&api, "[operations.'GET /cursor']\nomit = ['data.pad']"), "get_cursor", json!({})).await;
    assert_eq!(api.seen().len(), TOTAL.div_ceil(PAGE));
}

#[tokio::test]
async fn a_hook_that_drops_items_does_not_disturb_the_count() {
    let api = paged_api().await;
    let server = api::server().base_url(&api.url).after(|_: api::ListStrays, reply, _| async move {
        reply.edit(|pets| pets.retain(|pet| pet.id >= 9007))
    });
    let ids: Vec<i64> = server
        .build()
        .unwrap()
        .items(api::ListStrays::default())
        .map_ok(|pet| pet.id)
        .try_collect()
        .await
        .unwrap();
    assert_eq!(ids, (9007..9023).collect::<Vec<_>>());
}

#[tokio::test]
async fn a_next_url_changes_only_what_a_caller_could_and_shows_no_credential() {
    let elsewhere = Upstream::ok().await;
    let origin = elsewhere.url.clone();
    let api = Upstream::start(move |seen| {
        let start = query(seen, "offset").map_or(0, |offset| offset.parse().unwrap());
        let link = format!(
            "<{origin}/v9/linked?offset={}&tenant=other&TENANT=other&_method=DELETE&api_key=k-0123456789abcdef>; rel=next",
            start + 1
        );
        let answer = Answer::json(json!([{"ref": start.to_string()}]));
        if start < 2 { answer.header("link", &link) } else { answer }
    })
    .await;
    let server = curated(PATHS, "arguments.tenant = {value = 'ours'}").base_url(&api.url);
    let server = server.credentials(Credentials::new().scheme("key", "k-0123456789abcdef")).build().unwrap();
    let replies = read_all(&server, "get_linked", json!({})).await;
    assert_eq!(refs(&replies), [0, 1, 2]);
    assert!(inside(&replies[0]).starts_with(r#"[{"offset":"1"},"#));
    assert_eq!(api.last().target, "/linked?tenant=ours&offset=2&api_key=k-0123456789abcdef");
    assert!(elsewhere.seen().is_empty());
}

#[tokio::test]
async fn a_link_to_another_operation_is_reported_and_not_followed() {
    let api = Upstream::always(Answer::json(json!([1])).header("link", "</admin?page=2>; rel=next")).await;
    let replies = read_all(&serve(&api, ""), "get_linked", json!({"_max_items": 9})).await;
    assert_holds(&replies[0].notes[0], &["The API has more, but"]);
    assert_eq!(api.seen().len(), 1);
}

#[tokio::test]
async fn an_undeclared_parameter_of_any_name_is_taken_from_the_api_but_never_from_a_token() {
    let api = Upstream::start(|seen| {
        let start: usize = query(seen, "ctx").map_or(0, |start| start.parse().unwrap());
        let answer = Answer::json(json!([{"ref": start.to_string()}]));
        if start < 3 { answer.header("link", &format!("<?ctx={}>; rel=next", start + 1)) } else { answer }
    })
    .await;
    let replies = read_all(&serve(&api, ""), "get_linked", json!({})).await;
    assert_eq!(refs(&replies), [0, 1, 2, 3]);
    assert!(replies.iter().all(|reply| !inside(reply).contains("ctx")));
}

#[tokio::test]
async fn a_failure_on_page_four_keeps_the_three_that_came() {
    for failure in [Answer::status(500), Answer::json(json!({"ok": false, "error": "ratelimited"}))] {
        let api =
            Upstream::start(move |seen| if seen.number == 3 { failure.clone() } else { page(seen, |_| 0) })
                .await;
        let replies = read_all(&serve(&api, ""), "get_cursor", json!({"_max_items": 99})).await;
        assert_eq!((refs(&replies[..1]).len(), refs(&replies)), (3 * PAGE, all()));
        assert_holds(&replies[0].notes.join("\n"), &["stops after 15 items, because the next page failed"]);
    }
}

#[tokio::test]
async fn loops_end_and_repeat_nothing() {
    for length in [1, 2, 7] {
        let api = Upstream::start(move |seen| {
            let at: usize = query(seen, "cursor").map_or(0, |cursor| cursor[1..].parse().unwrap());
            Answer::json(
                json!({"data": [{"ref": at.to_string()}], "next_cursor": format!("c{}", at % length + 1)}),
            )
        })
        .await;
        let server = serve(&api, "");
        let gathered = read_all(&server, "get_cursor", json!({"_max_items": 99})).await;
        assert_eq!(refs(&gathered), (0..=length).collect::<Vec<_>>());
        let one_by_one = read_all(&server, "get_cursor", json!({})).await;
        assert!(one_by_one.len() <= 3 * length);
        for replies in [gathered, one_by_one] {
            assert_holds(&replies.last().unwrap().notes.join("\n"), &["in a loop"]);
        }
    }
    let deaf = Upstream::always(Answer::json(json!([{"ref": "0"}, {"ref": "1"}]))).await;
    for arguments in [json!({}), json!({"_max_items": 99})] {
        assert_eq!(refs(&read_all(&serve(&deaf, ""), "get_numbered", arguments).await), [0, 1]);
    }
}

#[tokio::test]
async fn an_empty_page_does_not_end_a_list_that_has_more_pages() {
    let paths = "
paths:
  /x:
    get:
      parameters: [{name: page, in: query, schema: {type: integer}}]
      responses:
        200: {content: {application/json: {schema: {properties: {data: {type: array}, total_pages: {type: integer}}}}}}";
    let api = Upstream::start(|seen| {
        let page = query(seen, "page").unwrap_or("1".into());
        let items = if page == "2" { json!([]) } else { json!([{"ref": page}]) };
        Answer::json(json!({"data": items, "total_pages": 3}))
    })
    .await;
    let server = curated(paths, "").base_url(&api.url).build().unwrap();
    for arguments in [json!({}), json!({"_max_items": 10})] {
        assert_eq!(refs(&read_all(&server, "get_x", arguments).await), [1, 3]);
    }
}

#[tokio::test]
async fn an_endless_api_ends_at_the_stated_limits() {
    let endless = |items: usize| {
        Upstream::start(move |seen| {
            Answer::json(
                json!({"data": vec![json!({"id": 1}); items], "next_cursor": format!("c{}", seen.number)}),
            )
        })
    };
    let api = endless(1).await;
    let reply = call(&serve(&api, ""), "get_cursor", json!({"_max_items": 1_000_000})).await.unwrap();
    assert_holds(&reply.notes.join("\n"), &["at most 100 pages", "_next"]);
    assert_eq!(api.seen().len(), 100);

    let server = api::server().base_url(&endless(0).await.url).build().unwrap();
    let outcomes: Vec<_> = server.items(api::ListPets::default()).collect().await;
    assert!(matches!(&outcomes[..], [Err(failure)] if failure.to_string().contains("100 empty pages")));
}

#[tokio::test]
async fn the_stream_is_typed_and_lazy_and_ends_after_a_failure() {
    let api =
        Upstream::start(|seen| if seen.number == 7 { Answer::status(404) } else { page(seen, |_| 0) }).await;
    let server = api::server().base_url(&api.url).build().unwrap();
    let mut pets = server.items(api::ListPets { kind: Some("cat".into()), ..Default::default() });
    let first: api::types::Pet = pets.next().await.unwrap().unwrap();
    assert_eq!((first.id, api.seen().len()), (9000, 1));
    assert_eq!(pets.map(|pet| pet.unwrap().id).collect::<Vec<_>>().await, (9001..9023).collect::<Vec<_>>());
    assert_eq!(api.last().target, "/pets?cursor=secret%2B20&kind=cat");

    let stream = server.as_app().items(api::ListPets::default());
    let outcomes: Vec<_> = tokio::spawn(stream.collect()).await.unwrap();
    assert_eq!((outcomes.len(), outcomes[10].as_ref().unwrap_err().status()), (11, Some(404)));
}

#[tokio::test]
async fn a_field_that_is_no_list_is_not_taken_for_an_empty_one() {
    for (data, errors) in [(json!("oops"), 1), (json!({"id": 1}), 1), (json!(0), 1), (Value::Null, 0)] {
        let api = Upstream::always(Answer::json(json!({"data": data}))).await;
        let server = api::server().base_url(&api.url).build().unwrap();
        let outcomes: Vec<_> = server.items(api::ListPets::default()).collect().await;
        assert_eq!(outcomes.len(), errors);
        for outcome in outcomes {
            assert_holds(&outcome.unwrap_err().to_string(), &["`data` should hold its list"]);
        }
    }
}

#[tokio::test]
async fn a_stream_whose_list_has_shrunk_ends_with_an_error() {
    // The items of each page are gone when the next is asked for, as if the loop had closed them.
    let api = Upstream::start(|seen| {
        let gone = (seen.number * PAGE).min(TOTAL);
        let start = (gone + start_of(seen).unwrap_or(0)).min(TOTAL);
        Answer::json(rows(start..TOTAL.min(start + PAGE)))
            .header("x-total-count", &(TOTAL - gone).to_string())
    })
    .await;
    let server = api::server().base_url(&api.url).build().unwrap();
    let mut outcomes: Vec<_> = server.items(api::ListStrays::default()).collect().await;
    assert_holds(&outcomes.pop().unwrap().unwrap_err().to_string(), &["skipped", "collect all its items"]);
    let ids: Vec<i64> = outcomes.into_iter().map(|pet| pet.unwrap().id).collect();
    assert_eq!(ids, (0..5).chain(10..15).chain(20..23).collect::<Vec<_>>());
}

#[tokio::test]
async fn a_policy_states_paging_or_switches_it_off() {
    let api = paged_api().await;
    let off = serve(&api, "[operations.'GET /linked']\npaging = false");
    assert_eq!(refs(&read_all(&off, "get_linked", json!({})).await), all()[..PAGE]);

    let paths = "paths: {/cursor: {get: {parameters: [{name: ctx, in: query}]}}}";
    let policy = "[operations.'GET /cursor']\narguments.ctx.name = 'context'\npaging = {cursor = 'ctx', next = 'next_cursor'}";
    let stated = curated(paths, policy).base_url(&api.url).build().unwrap();
    assert_eq!(refs(&read_all(&stated, "get_cursor", json!({"_max_items": 99})).await), all());
}

#[tokio::test]
async fn a_fixed_position_stays_fixed() {
    let api = paged_api().await;
    let server = serve(&api, "[operations.'GET /offset']\narguments.offset = {value = 5}");
    assert_eq!(refs(&read_all(&server, "get_offset", json!({"_max_items": 99})).await), all()[5..10]);
}

#[tokio::test]
async fn a_pick_that_misses_gives_no_token_past_the_page() {
    let reply = call(&serve(&paged_api().await, ""), "get_linked", json!({"_pick": ["nope"]})).await.unwrap();
    assert!(token_in(&reply).is_none() && reply.header("link").is_none(), "{reply:?}");
}

#[tokio::test]
async fn the_arguments_are_listed_where_they_apply() {
    let paths = format!("{PATHS}\n  /write: {{post: {{}}}}");
    let server = curated(&paths, "allow = 'write'").base_url(&paged_api().await.url).build().unwrap();
    let tools = connect(server).await.list_all_tools().await.unwrap();
    for (name, wanted) in
        [("get_cursor", [true, true]), ("get_linked", [true, false]), ("post_write", [false, false])]
    {
        let schema = &tools.iter().find(|tool| tool.name == name).unwrap().input_schema;
        assert_eq!(
            ["_next", "_max_items"].map(|argument| schema["properties"].get(argument).is_some()),
            wanted
        );
    }
}

#[tokio::test]
async fn a_probe_for_the_first_page_does_not_end_the_list_early() {
    for first in [0, 1] {
        let api = Upstream::start(move |seen| {
            let at = query(seen, "page").map_or(0, |page| page.parse::<usize>().unwrap() - first);
            let items = Vec::from_iter((at < 2).then(|| json!({"ref": at.to_string()})));
            Answer::json(items.into()).header("x-total-count", "2")
        })
        .await;
        for arguments in [json!({}), json!({"_max_items": 99})] {
            assert_eq!(refs(&read_all(&serve(&api, ""), "get_zero", arguments).await), [0, 1]);
        }
    }
}

#[tokio::test]
async fn a_list_under_another_name_than_its_document_says_is_still_read() {
    let api = Upstream::start(|seen| Answer::json(json!({"rows": [{"id": seen.number}], "total": 3}))).await;
    let reply = call(&serve(&api, ""), "get_offset", json!({"_max_items": 9})).await.unwrap();
    assert_eq!(body(&reply)["rows"], json!([{"id": 0}, {"id": 1}, {"id": 2}]));
}

#[tokio::test]
async fn an_offset_from_a_url_that_the_policy_hides_needs_no_page_read_twice() {
    let api = Upstream::start(|seen| {
        let at: usize = query(seen, "offset").map_or(0, |offset| offset.parse().unwrap());
        let next = (at < 3).then(|| format!("/offset?limit=1&offset={}", at + 1));
        Answer::json(json!({"data": [{"ref": at.to_string()}], "next": next}))
    })
    .await;
    let server = serve(
        &api,
        "[operations.'GET /offset']\npick = ['data']\npaging = {offset = 'offset', next = 'next'}",
    );
    assert_eq!(
        (refs(&read_all(&server, "get_offset", json!({})).await), api.seen().len()),
        (vec![0, 1, 2, 3], 4)
    );
}

#[tokio::test]
async fn a_position_goes_into_the_body_or_a_header() {
    let paths = "paths: {/search: {post: {
      parameters: [{name: X-Continuation, in: header, schema: {type: string}}],
      requestBody: {content: {application/json: {schema: {type: object, properties: {q: {type: string}, from: {type: integer}}}}}}}}}";
    let api = Upstream::start(|seen| {
        let sent: Value = serde_json::from_str(seen.text()).unwrap();
        let in_header = seen.header("x-continuation").map(|at| at.parse().unwrap());
        let at = in_header.or(sent["from"].as_u64()).unwrap_or(0);
        let answer =
            Answer::json(json!({"data": [{"ref": format!("{}{at}", sent["q"].as_str().unwrap())}], "n": 3}));
        if at < 2 { answer.header("x-continuation", &(at + 1).to_string()) } else { answer }
    })
    .await;
    for paging in [
        "offset = 'body.from', total_items = 'n'",
        "cursor = 'X-Continuation', next = 'header:X-Continuation'",
    ] {
        let policy = format!("[operations.'POST /search']\nrisk = 'read'\npaging = {{{paging}}}");
        let server = curated(paths, &policy).base_url(&api.url).build().unwrap();
        assert_eq!(
            refs(&read_all(&server, "post_search", json!({"body": r#"{"q":"7"}"#})).await),
            [70, 71, 72]
        );
    }
}

fn rows(range: std::ops::Range<usize>) -> Value {
    range.map(|at| json!({"id": at, "ref": at.to_string()})).collect()
}

/// Returns where the page that is asked for starts, if the request says so.
fn start_of(seen: &Seen) -> Option<usize> {
    let number = |name| query(seen, name).map(|text| text.parse::<usize>().unwrap());
    number("page").map(|page| (page - 1) * PAGE).or(number("offset"))
}

fn notes(replies: &[Reply]) -> String {
    replies.iter().flat_map(|reply| &reply.notes).cloned().collect::<Vec<_>>().join("\n")
}

#[tokio::test]
async fn a_total_that_is_only_the_length_of_its_page_loses_nothing() {
    let api = Upstream::start(|seen| {
        let start = start_of(seen).unwrap_or(0).min(TOTAL);
        let end = TOTAL.min(start + PAGE);
        Answer::json(rows(start..end)).header("x-total-count", &(end - start).to_string())
    })
    .await;
    for tool in ["get_numbered", "get_offset"] {
        for arguments in
            [json!({}), json!({"limit": 100}), json!({"_max_items": 5}), json!({"_max_items": 99})]
        {
            let replies = read_all(&serve(&api, ""), tool, arguments).await;
            assert_eq!(refs(&replies), all());
            assert!(!notes(&replies).contains("may"), "{replies:?}");
        }
    }
    assert_eq!(refs(&read_all(&serve(&api, ""), "get_zero", json!({"_max_items": 99})).await), all());
    let server = api::server().base_url(&api.url).build().unwrap();
    let pets: Vec<_> = server.items(api::ListStrays::default()).try_collect().await.unwrap();
    assert_eq!(pets.len(), TOTAL);
}

#[tokio::test]
async fn a_list_that_fits_one_page_ends_there_whatever_lies_past_it() {
    for past_end in
        [Answer::json(json!([])), Answer::json(rows(0..7)), Answer::json(rows(5..7)), Answer::status(404)]
    {
        let api = Upstream::start(move |seen| match start_of(seen) {
            None => Answer::json(rows(0..7)).header("x-total-count", "7"),
            Some(_) => past_end.clone(),
        })
        .await;
        for arguments in [json!({}), json!({"_max_items": 99})] {
            let replies = read_all(&serve(&api, ""), "get_numbered", arguments).await;
            assert_eq!((refs(&replies), notes(&replies)), (all()[..7].to_vec(), String::new()));
        }
        let server = api::server().base_url(&api.url).build().unwrap();
        let pets: Vec<_> = server.items(api::ListStrays::default()).try_collect().await.unwrap();
        assert_eq!((pets.len(), api.seen().len()), (7, 6));
    }
}

#[tokio::test]
async fn a_total_that_cannot_be_checked_is_not_trusted() {
    let api = Upstream::start(|seen| match start_of(seen) {
        None => Answer::json(rows(0..PAGE)).header("x-total-count", "5"),
        Some(_) => Answer::status(500),
    })
    .await;
    let reply = call(&serve(&api, ""), "get_numbered", json!({})).await.unwrap();
    assert_holds(&notes(&[reply]), &["There may be more", "_next"]);
}

#[tokio::test]
async fn a_total_that_changes_is_reported_once_where_pages_are_counted() {
    for (tool, link, reports) in [
        ("get_numbered", None, 1),
        ("get_offset", None, 1),
        ("get_linked", Some("offset"), 1),
        ("get_linked", Some("cursor"), 0),
    ] {
        for arguments in [json!({}), json!({"_max_items": 3}), json!({"_max_items": 99})] {
            let api = Upstream::start(move |seen| {
                let cursor = query(seen, "cursor").map(|at| at.parse().unwrap());
                let (start, total) =
                    (start_of(seen).or(cursor).unwrap_or(0), if seen.number < 2 { 14 } else { 12 });
                let end = total.min(start + PAGE);
                let answer = Answer::json(rows(start..end)).header("x-total-count", &total.to_string());
                match link.filter(|_| end < total) {
                    Some(name) => answer.header("link", &format!("<?{name}={end}>; rel=next")),
                    None => answer,
                }
            })
            .await;
            let notes = notes(&read_all(&serve(&api, ""), tool, arguments).await);
            assert_eq!(
                notes.matches("may have been repeated or skipped").count(),
                reports,
                "{tool}: {notes}"
            );
        }
    }
}

#[tokio::test]
async fn a_total_that_the_policy_hides_stays_out_of_the_token() {
    let api = Upstream::always(Answer::json(json!({"data": rows(0..PAGE), "total": 7777}))).await;
    for (policy, is_shown) in [("", true), ("[operations.'GET /offset']\nomit = ['total']", false)] {
        let reply = call(&serve(&api, policy), "get_offset", json!({})).await.unwrap();
        assert_eq!(inside(&reply).ends_with(",7777]"), is_shown);
    }
}

#[tokio::test]
async fn a_part_of_a_page_tells_the_page_from_the_list_and_gives_advice_that_works() {
    let api = Upstream::start(|seen| page(seen, |_| 600)).await;
    let server = curated(PATHS, "").base_url(&api.url).max_result_bytes(2400).build().unwrap();
    let reply = call(&server, "get_offset", json!({"_max_items": 99})).await.unwrap();
    assert_holds(
        &reply.notes[0],
        &[
            "items 1 to 2 of 5 on this page. The API counts 23",
            "repeat the call",
            "cannot be used with another",
        ],
    );
    let picked = call(&server, "get_offset", json!({"_max_items": 99, "_pick": ["data.ref"]})).await.unwrap();
    assert_eq!(refs(&[picked]), all());
}

fn numbered_with_total(api: &Upstream) -> Server {
    let paths = "
paths:
  /x:
    get:
      parameters: [{name: page, in: query, schema: {type: integer}}]
      responses: {200: {content: {application/json: {schema: {properties: {data: {type: array}, total: {type: integer}}}}}}}";
    curated(paths, "").base_url(&api.url).build().unwrap()
}

fn page_of(range: std::ops::Range<usize>) -> Value {
    range.map(|at| json!({"ref": at.to_string()})).collect()
}

#[tokio::test]
async fn a_short_first_page_does_not_end_the_list_early() {
    let api = Upstream::start(|seen| {
        let page: usize = query(seen, "page").map_or(1, |page| page.parse().unwrap());
        Answer::json(json!({"data": page_of([0..3, 3..13, 13..18][page - 1].clone()), "total": 18}))
    })
    .await;
    for arguments in [json!({}), json!({"_max_items": 99})] {
        let replies = read_all(&numbered_with_total(&api), "get_x", arguments).await;
        assert_eq!(refs(&replies), (0..18).collect::<Vec<_>>());
    }
}

#[tokio::test]
async fn a_last_page_that_repeats_the_first_is_left_out_across_calls() {
    let api = Upstream::always(Answer::json(json!({"data": page_of(0..3), "total": 6}))).await;
    let replies = read_all(&numbered_with_total(&api), "get_x", json!({})).await;
    assert_eq!(refs(&replies), [0, 1, 2]);
    assert_holds(&replies.last().unwrap().notes.join("\n"), &["repeated an earlier page"]);
}

#[tokio::test]
async fn an_undocumented_cursor_is_followed_without_a_page_size() {
    let api = paged_api().await;
    let server = curated("paths: {/cursor: {get: {parameters: [{name: cursor, in: query}]}}}", "");
    let replies = read_all(&server.base_url(&api.url).build().unwrap(), "get_cursor", json!({})).await;
    assert_eq!(refs(&replies), all());
}
