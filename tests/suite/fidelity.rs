//! A request says what its arguments say, and a result says what its reply says.

use std::io::Write;

use oas_mcp_runtime::{Content, Credentials, Server};
use oas_mcp_tests::*;
use serde_json::{Value, json};

const JPEG: &[u8] = b"\xFF\xD8\xFF\xE0\0\x10JFIF\0";

fn serve(api: &Upstream, paths: &str) -> Server {
    builder(&document(paths), &[("raw_requests", "true")]).base_url(&api.url).build().unwrap()
}

/// Returns the blocks that an MCP client gets for this answer, and whether they are an error.
async fn shown(method: &str, answer: Answer) -> (Value, bool) {
    let api = Upstream::always(answer).await;
    let paths = format!(
        "paths: {{/x: {{{method}: {{operationId: op, responses: {{200: {{}}, 302: {{}}, 307: {{}}}}}}}}}}"
    );
    let result = connect(serve(&api, &paths)).await.call_tool(request("op", json!({}))).await.unwrap();
    (json!(result.content), result.is_error == Some(true))
}

fn ok(media_type: &str, body: impl Into<Vec<u8>>) -> Answer {
    Answer::status(200).body(media_type, body)
}

#[tokio::test]
async fn a_value_that_would_leave_no_trace_is_refused_unless_a_read_can_do_without_it() {
    let api = Upstream::ok().await;
    let server = serve(
        &api,
        "
paths:
  /x:
    parameters: [{name: q, in: query}, {name: h, in: header}, {name: c, in: cookie}, {name: d, in: query, style: deepObject}]
    get: {}
    delete: {}
    post:
      requestBody:
        content:
          application/x-www-form-urlencoded:
            encoding: {rates: {style: deepObject}}
            schema: {properties: {rates: {anyOf: [{type: array}, {enum: ['']}]}, ids: {type: array}}}
    put: {requestBody: {content: {multipart/form-data: {schema: {properties: {ids: {type: array}}}}}}}",
    );
    for (tool, arguments, message) in [
        ("delete_x", json!({"q": {}}), "`q` is empty"),
        ("delete_x", json!({"q": {"a": 1, "b": []}}), "`q.b` is empty"),
        ("delete_x", json!({"q": [1, null]}), "`q.1` is empty"),
        ("delete_x", json!({"h": []}), "`h` is empty"),
        ("delete_x", json!({"c": []}), "`c` is empty"),
        ("delete_x", json!({"d": {"a": 1, "b": [{"c": []}]}}), "`d.b.0.c` is empty"),
        ("post_x", json!({"body": {"rates": []}}), "to clear it, give \"\""),
        ("post_x", json!({"body": {"ids": []}}), "give it at least one value"),
        ("put_x", json!({"body": {"ids": []}}), "`body.ids` is empty"),
        (
            "raw_destructive",
            json!({"method": "DELETE", "path": "/y", "query": {"id": []}}),
            "`query.id` is empty",
        ),
    ] {
        assert_holds(&refusal(&server, tool, arguments).await, &[message]);
    }
    call(&server, "get_x", json!({"q": [], "d": {"a": []}})).await.unwrap();
    call(&server, "post_x", json!({"body": {"rates": ""}})).await.unwrap();
    assert_eq!((api.targets(), api.last().text()), (vec!["/x".to_owned(); 2], "rates="));
}

#[tokio::test]
async fn a_null_filter_is_refused_where_its_loss_could_change_every_record() {
    let text = document(
        "
components: {parameters: {owner: {name: owner, in: query, schema: {type: [string, 'null']}}}}
paths:
  /todos:
    parameters: [{$ref: '#/components/parameters/owner'}, {name: Prefer, in: header}]
    get: {}
    post: {}
    put: {}
    patch: {}
    delete: {}
  /v1/{parent}:purge: {post: {operationId: purge, parameters: [{$ref: '#/components/parameters/owner'}]}}
  /todos/_update_by_query: {post: {operationId: update, parameters: [{$ref: '#/components/parameters/owner'}]}}
  /notes.{format}: {delete: {operationId: clear, parameters: [{name: owner, in: query, required: true}]}}
  /rest/{tableName}: {delete: {operationId: deleteRows, parameters: [{$ref: '#/components/parameters/owner'}]}}
  /tables/{tableId}: {delete: {operationId: dropTable, parameters: [{$ref: '#/components/parameters/owner'}]}}
  /todos/{id}:
    delete: {parameters: [{name: id, in: path, required: true}, {$ref: '#/components/parameters/owner'}]}",
    );
    for is_lenient in [false, true] {
        let api = Upstream::ok().await;
        let server = builder(&text, &[("allow", "destructive")])
            .base_url(&api.url)
            .lenient(is_lenient)
            .build()
            .unwrap();
        for tool in ["put_todos", "patch_todos", "delete_todos", "purge", "update", "clear", "deleteRows"] {
            assert_holds(
                &refusal(&server, tool, json!({"owner": null})).await,
                &["`owner` has no value", "everything"],
            );
        }
        for (tool, arguments) in [
            ("get_todos", json!({"owner": null})),
            ("post_todos", json!({"owner": null})),
            ("delete_todos_id", json!({"id": 7, "owner": null})),
            ("dropTable", json!({"tableId": "t", "owner": null})),
            ("delete_todos", json!({"owner": "ann", "Prefer": null})),
        ] {
            call(&server, tool, arguments).await.unwrap();
        }
        assert_eq!(api.targets(), ["/todos", "/todos", "/todos/7", "/tables/t", "/todos?owner=ann"]);
    }
}

#[tokio::test]
async fn a_blank_filter_is_refused_where_the_api_could_read_it_as_no_filter() {
    let text = document(
        "
components: {parameters: {owner: {name: owner, in: query}}}
paths:
  /todos:
    parameters:
      - {$ref: '#/components/parameters/owner'}
      - {name: filter, in: query, style: deepObject, schema: {properties: {tags: {anyOf: [{type: array, items: {enum: ['', a]}}, {type: 'null'}]}}}}
      - {name: where, in: query, content: {application/json: {}}}
      - {name: state, in: query, schema: {enum: ['', open]}}
    get: {}
    put: {}
    patch: {requestBody: {content: {application/json: {}}}}
    delete: {}
  /todos/bulk-edit: {post: {operationId: edit, parameters: [{$ref: '#/components/parameters/owner'}]}}
  /todos/purge:
    post: {operationId: purge, requestBody: {content: {application/x-www-form-urlencoded: {schema: {type: object}}}}}
  /jobs:
    delete: {parameters: [{name: q, in: querystring, content: {application/x-www-form-urlencoded: {schema: {type: object}}}}]}
  /logs:
    delete: {requestBody: {required: true, content: {application/json: {schema: {required: [before]}}}}}
  /notes?owner={owner}: {delete: {operationId: clear}}
  /caches: {delete: {parameters: [{name: key, in: query, required: true, allowEmptyValue: true}]}}
  /todos/{id}:
    delete: {parameters: [{name: id, in: path, required: true}, {$ref: '#/components/parameters/owner'}]}",
    );
    for is_lenient in [false, true] {
        let api = Upstream::ok().await;
        let server = builder(&text, &[("allow", "destructive"), ("raw_requests", "true")])
            .base_url(&api.url)
            .lenient(is_lenient)
            .build()
            .unwrap();
        let raw = |owner| json!({"method": "DELETE", "path": "/y", "query": {"owner": owner}});
        for (tool, arguments, message) in [
            ("delete_todos", json!({"owner": ""}), "`owner` is blank"),
            ("delete_todos", json!({"owner": " "}), "`owner` is blank"),
            ("delete_todos", json!({"owner": ["", ""]}), "`owner` is blank"),
            ("delete_todos", json!({"filter": {"a": 1, "b": [{"c": ""}]}}), "`filter.b.0.c` is blank"),
            ("patch_todos", json!({"owner": "", "body": {}}), "`owner` is blank"),
            ("edit", json!({"owner": ""}), "`owner` is blank"),
            ("clear", json!({"owner": ""}), "`owner` is blank"),
            ("delete_jobs", json!({"q": {"owner": null}}), "`q.owner` is blank"),
            ("delete_caches", json!({"key": ""}), "`key` is blank"),
            ("purge", json!({"body": {"owner": ""}}), "`body.owner` is blank"),
            ("purge", json!({"body": {"owner": null}}), "`body.owner` is blank"),
            ("purge", json!({"body": {"ids": ["", null]}}), "`body.ids` is blank"),
            (
                "raw_write",
                json!({"method": "POST", "path": "/y/bulk", "query": {"a": ""}}),
                "`query.a` is blank",
            ),
            ("raw_destructive", raw(json!("")), "`query.owner` is blank"),
            // The advice must not lead to a blank filter.
            ("raw_destructive", raw(json!([])), "give it at least one value"),
            ("delete_todos", json!({"owner": []}), "give it at least one value"),
        ] {
            assert_holds(&refusal(&server, tool, arguments).await, &[message, "everything"]);
        }
        for (tool, arguments, name) in [
            ("delete_caches", json!({}), "`key`"),
            ("delete_logs", json!({}), "`body`"),
            ("delete_logs", json!({"body": {}}), "before"),
        ] {
            assert_holds(&refusal(&server, tool, arguments).await, &[name, "required"]);
        }
        for (tool, arguments, target) in [
            ("get_todos", json!({"owner": ""}), "/todos?owner="),
            ("put_todos", json!({"owner": ""}), "/todos?owner="),
            ("delete_todos", json!({"owner": ["", "ann"]}), "/todos?owner=&owner=ann"),
            ("purge", json!({"body": {"where": {"a": ""}}}), "/todos/purge"),
            ("delete_todos", json!({"state": ""}), "/todos?state="),
            ("delete_todos", json!({"where": {"a": ""}}), "/todos?where=%7B%22a%22%3A%22%22%7D"),
            ("delete_todos", json!({"filter": {"tags": [""]}}), "/todos?filter%5Btags%5D%5B0%5D="),
            ("delete_todos_id", json!({"id": 7, "owner": ""}), "/todos/7?owner="),
        ] {
            call(&server, tool, arguments).await.unwrap();
            assert_eq!(api.last().target, target);
        }
    }
}

#[tokio::test]
async fn an_apostrophe_is_doubled_only_inside_a_literal() {
    let api = Upstream::ok().await;
    let server =
        serve(&api, r#"paths: {"/o'clock/{a}/Users('{b}')/f(x='{c}',y={d})": {get: {operationId: op}}}"#);
    call(&server, "op", json!({"a": "'", "b": "'", "c": "')", "d": "'"})).await.unwrap();
    assert_eq!(api.last().target, "/o'clock/%27/Users('%27%27')/f(x='%27%27%29',y=%27)");
}

#[tokio::test]
async fn a_whole_body_goes_as_the_offered_type_that_it_has() {
    let api = Upstream::ok().await;
    let server = serve(
        &api,
        "paths: {/x: {put: {requestBody: {content: {image/png: {}, image/jpeg: {}}}}, post: {requestBody: {content: {image/*: {}}}}}}",
    );
    for tool in ["put_x", "post_x"] {
        call(&server, tool, json!({"body": {"base64": "/9j/4AAQSkZJRgA="}})).await.unwrap();
        assert_eq!((api.last().header("content-type"), &*api.last().body), (Some("image/jpeg"), JPEG));
    }
}

#[tokio::test]
async fn credentials_are_sent_where_a_document_says_too_little_or_too_much() {
    let api = Upstream::ok().await;
    let schemes = "components: {securitySchemes: {key: {type: apiKey, in: header, name: X-Key}, \
                   tls: {type: mutualTLS}, bearer: {type: http, scheme: bearer}}}";
    let key = || Credentials::new().scheme("key", "k");
    let either = "paths: {/x: {get: {security: [{key: [], tls: []}, {bearer: []}]}}}";
    for (rest, credentials, wanted) in [
        (either, key().scheme("bearer", "t"), [None, Some("Bearer t")]),
        (either, key(), [Some("k"), None]),
        ("security: []\npaths: {/x: {get: {}}}", key(), [Some("k"), None]),
        ("paths: {/x: {get: {security: []}}}", Credentials::new().bearer("t"), [None, Some("Bearer t")]),
        ("paths: {/x: {get: {security: []}, put: {}}}", Credentials::new().bearer("t"), [None, None]),
    ] {
        let builder = builder(&document(&format!("{schemes}\n{rest}")), &[]);
        call(&builder.base_url(&api.url).credentials(credentials).build().unwrap(), "get_x", json!({}))
            .await
            .unwrap();
        let seen = api.last();
        assert_eq!(["x-key", "authorization"].map(|name| seen.header(name)), wanted, "{rest}");
    }
}

#[tokio::test]
async fn a_cut_keeps_the_end_and_claims_no_more_than_the_status() {
    let steps = || (0..9000).map(|step| json!({"step": step})).chain([json!({"error": "no space"})]);
    let joined =
        |lead: &str, end: &str| steps().map(|step| format!("{lead}{step}{end}")).collect::<Vec<_>>().concat();
    for answer in [
        ok("application/json", joined("", "\n")),
        ok("text/event-stream", joined("data: ", "\n\n")),
        ok("text/plain", joined("", "\n")),
        ok("text/plain", joined("", " ")),
        Answer::json(steps().collect()),
        Answer::json(json!({"log": joined("", " ")})),
    ] {
        let (blocks, _) = shown("post", answer).await;
        let [body, note] = [0, 1].map(|at| blocks[at]["text"].as_str().unwrap());
        assert!(body.len() < 48_000 && body.contains(":0}") && body.contains("no space"), "{note}");
        assert_holds(note, &["and the last", "The API answered HTTP 200 OK."]);
        assert!(!note.contains("succeeded"));
    }
    let page = Answer::json(steps().collect()).header("link", "</x?page=2>; rel=\"next\"");
    let notes = shown("get", page).await.0[1]["text"].as_str().unwrap().to_owned();
    assert!(notes.contains(r#"{"_next":""#) && !notes.contains("page=2"), "{notes}");
}

#[tokio::test]
async fn truncated_json_is_not_passed_off_as_whole() {
    for body in ["{\"items\": [{\"id\": 1}, {\"id", "[\n  1,\n  2,\n", "{\"a\": \"b"] {
        let (blocks, is_error) = shown("get", ok("application/json", body)).await;
        assert!(is_error && blocks[0]["text"].as_str().unwrap().contains("truncated"), "{blocks}");
    }
    let (blocks, _) = shown("get", ok("application/x-ndjson", "{\"a\": 1}\n{\"a\"")).await;
    assert_eq!(blocks[0]["text"], "{\"a\":1}");
    assert_holds(blocks[1]["text"].as_str().unwrap(), &["incomplete"]);
}

#[tokio::test]
async fn bytes_are_shown_as_what_they_are() {
    for (label, bytes, kind, media_type) in [
        ("image/jpg", JPEG, "image", "image/jpeg"),
        ("image/png", JPEG, "image", "image/jpeg"),
        ("application/octet-stream", JPEG, "image", "image/jpeg"),
        ("application/json", JPEG, "image", "image/jpeg"),
        ("image/bmp", b"BM\0\0", "resource", "image/bmp"),
        ("image/png", b"BM\0\0", "resource", "image/bmp"),
        ("image/png", b"\0\xFF", "resource", "application/octet-stream"),
        ("image/gif", b"<p>Not found", "text", ""),
        ("application/octet-stream", "GIFT,größe".as_bytes(), "text", ""),
    ] {
        let (blocks, _) = shown("get", ok(label, bytes)).await;
        let told = blocks[0].get("mimeType").unwrap_or(&blocks[0]["resource"]["mimeType"]);
        assert_eq!(
            (&blocks[0]["type"], told.as_str().unwrap_or_default()),
            (&json!(kind), media_type),
            "{label}"
        );
    }
}

#[tokio::test]
async fn every_spelling_of_a_coding_is_undone() {
    let level = flate2::Compression::fast();
    let (mut zlib, mut raw) = (Vec::new(), Vec::new());
    flate2::write::ZlibEncoder::new(&mut zlib, level).write_all(b"[1]").unwrap();
    flate2::write::DeflateEncoder::new(&mut raw, level).write_all(b"[1]").unwrap();
    let mut both = Vec::new();
    flate2::write::GzEncoder::new(&mut both, level).write_all(&zlib).unwrap();
    for (coding, body) in
        [("deflate", zlib), ("Deflate", raw), ("deflate, identity, gzip", both), ("none", b"[1]".into())]
    {
        let api = Upstream::always(ok("application/json", body).header("content-encoding", coding)).await;
        let reply = call(&serve(&api, "paths: {/x: {get: {}}}"), "get_x", json!({})).await.unwrap();
        assert_eq!(reply.content, Content::Json("[1]".into()), "{coding}");
    }
}

#[tokio::test]
async fn a_documented_redirect_is_a_result_unless_it_says_that_a_write_did_not_happen() {
    for (method, status, is_error) in
        [("get", 307, false), ("get", 301, true), ("post", 302, false), ("post", 307, true)]
    {
        let (blocks, got) =
            shown(method, Answer::status(status).header("location", "http://storage.invalid/f")).await;
        assert_eq!(got, is_error, "{method} {status}");
        assert_holds(blocks[0]["text"].as_str().unwrap(), &["location: http://storage.invalid/f"]);
    }
}

#[tokio::test]
async fn a_raw_read_does_not_fetch_a_credential() {
    let api = Upstream::ok().await;
    let arguments = json!({"method": "GET", "path": "/oauth/token"});
    assert_holds(
        &refusal(&serve(&api, "paths: {}"), "raw_read", arguments).await,
        &["makes the request write"],
    );
}

#[tokio::test]
async fn a_text_that_was_cut_cannot_be_written_back() {
    let (blocks, _) = shown("get", Answer::json(json!({"text": "word ".repeat(20_000)}))).await;
    let page: Value = serde_json::from_str(blocks[0]["text"].as_str().unwrap()).unwrap();
    let api = Upstream::ok().await;
    let server = serve(&api, "paths: {/x: {put: {requestBody: {content: {application/json: {}}}}}}");
    assert_holds(&refusal(&server, "put_x", json!({"body": page})).await, &["`body` holds `[… cut …]`"]);
    assert!(api.seen().is_empty());
}

#[tokio::test]
async fn a_downloaded_json_file_keeps_its_layout() {
    let file = "{\r\n  \"a\": 1\r\n}\r\n";
    assert_eq!(shown("get", ok("application/octet-stream", file)).await.0[0]["text"], file);
}

#[tokio::test]
async fn a_list_that_was_cut_from_an_editable_resource_cannot_be_written_back() {
    let api = Upstream::always(Answer::json(json!({"blocks": vec![json!({"text": "word"}); 9000]}))).await;
    let body = "{content: {application/json: {schema: {properties: {blocks: {items: {type: object}}}}}}}";
    let server = serve(&api, &format!("paths: {{/x: {{get: {{}}, put: {{requestBody: {body}}}}}}}"));
    let page: Value =
        serde_json::from_str(call(&server, "get_x", json!({})).await.unwrap().text().unwrap()).unwrap();
    assert_holds(&refusal(&server, "put_x", json!({"body": page})).await, &["`body` holds `[… cut …]`"]);
    assert_eq!(api.seen().len(), 1);
}
