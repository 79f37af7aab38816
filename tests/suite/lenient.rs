//! What clients really send, and the ways past a document that is wrong.

use oas_mcp_runtime::{Expose, Server};
use oas_mcp_tests::*;
use serde_json::{Value, json};

use crate::policy::{curated, with_policy};

const API: &str = "
paths:
  /notes:
    get:
      operationId: list
      parameters:
        - {name: size, in: query, schema: {type: integer, maximum: 9}}
        - {name: since, in: query, schema: {type: string, format: date-time}}
        - {name: q, in: query, schema: {type: string}}
        - {name: view, in: query, schema: {enum: [short]}}
        - {name: tenant, in: query, schema: {type: string}}
    post:
      operationId: add
      parameters: [{name: dry_run, in: query, schema: {type: boolean}}]
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [text]
              properties: {text: {type: string}, zip: {type: string, description: Where.}, role: {type: string}, mode: {enum: [draft]},
                steps: {items: {properties: {op: {anyOf: [{enum: [add]}, {type: 'null'}]}}}}}
  /notes/{id}:
    get: {operationId: get, parameters: [{name: id, in: path, schema: {type: integer}}]}
    put: {operationId: put, parameters: [{name: id, in: path, schema: {type: integer}}]}
  /notes/export: {get: {operationId: export}}";

fn server(api: &Upstream, policy: &str) -> Server {
    curated(API, &format!("allow = 'write'\nexclude = ['export']\n{policy}"))
        .base_url(&api.url)
        .build()
        .unwrap()
}

const GUARDED: &str =
    "raw_requests = true\nrun.lenient = true\narguments = {tenant.value = 't', 'body.role'.hidden = true}";

#[tokio::test]
async fn only_a_read_takes_an_empty_string_for_an_absent_parameter() {
    let api = Upstream::ok().await;
    let server = server(&api, "");
    call(&server, "list", json!({"size": "", "since": "", "q": "", "view": "", "_max_items": ""}))
        .await
        .unwrap();
    assert_holds(&refusal(&server, "get", json!({"id": ""})).await, &["`id`"]);
    assert_holds(&refusal(&server, "add", json!({"dry_run": ""})).await, &["`dry_run`"]);
    call(&server, "add", json!({"body": {"text": "", "zip": 90210}})).await.unwrap();
    assert_eq!((&*api.targets()[0], api.last().text()), ("/notes?q=", r#"{"text":"","zip":"90210"}"#));
    assert_holds(&refusal(&server, "add", json!({"body": {"text": 1.10}})).await, &["must be a string"]);
}

#[tokio::test]
async fn what_breaks_the_schema_is_sent_with_a_note() {
    let api = Upstream::start(|seen| Answer::status(if seen.method == "GET" { 200 } else { 500 })).await;
    let server = server(&api, "run.lenient = true");
    let reply = call(&server, "list", json!({"size": "50", "toolCallId": "c"})).await.unwrap();
    assert_eq!(api.last().target, "/notes?size=50");
    assert_holds(&reply.notes.join("\n"), &["no such argument: `toolCallId`", "`size` must be at most 9"]);
    let failure = refusal(&server, "add", json!({"body": {"zip": 1, "tag": 2}, "sessionId": "s"})).await;
    assert_eq!(api.last().text(), r#"{"zip":1,"tag":2}"#);
    assert_holds(&failure, &["500", "`body.text` is required", "`sessionId`"]);
}

#[tokio::test]
async fn an_entry_decides_for_its_operation() {
    let api = Upstream::ok().await;
    for (policy, lenient, strict) in [
        ("[operations.'GET /notes']\nlenient = true", "list", "add"),
        ("run.lenient = true\n[operations.'GET /notes']\nlenient = false", "add", "list"),
    ] {
        call(&server(&api, policy), lenient, json!({"x": 1})).await.unwrap();
        assert_holds(&refusal(&server(&api, policy), strict, json!({"x": 1})).await, &["not a known name"]);
    }
}

#[tokio::test]
async fn every_guard_still_holds() {
    let api = Upstream::ok().await;
    let server = server(&api, GUARDED);
    for (tool, arguments) in [
        ("get", json!({"id": "export"})),
        ("get", json!({"id": ".."})),
        ("get", json!({"id": "purge"})),
        ("get", json!({})),
        ("list", json!({"view": "delete"})),
        ("list", json!({"view": ["delete"]})),
        ("list", json!({"view": "findAndRemove"})),
        ("add", json!({"body": {"text": "a", "steps": [{"op": "delete"}]}})),
        ("add", json!({"body": {"text": "a", "mode": "delete"}})),
        ("add", json!({"body": {"text": "a", "mode": {"is": "delete"}}})),
        ("add", json!({"text": "a", "body": {}})),
        ("list", json!({"tenant": "other"})),
        ("list", json!({"q": {"admin": true}})),
        ("list", json!({"size": 1.234_567_890_123_456_7e30})),
        ("list", json!({"_credentials": {"key": "k"}})),
        ("add", json!({"body": {"Role": "admin"}})),
        ("add", json!({"body": [{"role": "admin"}]})),
        ("add", json!({"body": {"_method": "DELETE"}})),
        ("add", json!({"body": {"text": "a [… cut …]"}})),
        ("add", json!({"dryRun": true, "body": {"text": "a"}})),
        ("add", json!({"text": "a"})),
        ("put", json!({"id": 1, "body": {}})),
        ("raw_read", json!({"method": "DELETE", "path": "/x"})),
        ("raw_read", json!({"method": "a b", "path": "/x"})),
    ] {
        assert_holds(&refusal(&server, tool, arguments).await, &["Nothing was sent"]);
    }
    assert!(api.seen().is_empty());
    call(&server, "get", json!({"id": "slug"})).await.unwrap();
    call(&server, "list", json!({"view": "create_time"})).await.unwrap();
    call(&server, "add", json!({"body": {"text": "delete", "mode": "final"}})).await.unwrap();
    call(&server, "raw_read", json!({"method": "GET", "path": "/x", "toolCallId": "c"})).await.unwrap();
}

#[tokio::test]
async fn added_arguments_hinder_neither_search_nor_reading_on() {
    let api = Upstream::always(Answer::json((0..100).collect())).await;
    let builder = curated(API, "run.lenient = true").base_url(&api.url).max_result_bytes(200);
    let client = connect(builder.expose(Expose::Search).build().unwrap()).await;
    let answer = async |tool, arguments| text_of(&client.call_tool(request(tool, arguments)).await.unwrap());
    assert_holds(
        &answer("search_tools", json!({"query": "notes", "toolCallId": "a"})).await,
        &["/notes", "`toolCallId`"],
    );
    assert_holds(
        &answer("call_read_tool", json!({"name": "list", "q": "x"})).await,
        &["go inside `arguments`"],
    );
    let first =
        answer("call_read_tool", json!({"name": "list", "arguments": {"id": 1}, "toolCallId": "b"})).await;
    let token = first.split("\"_next\":\"").nth(1).unwrap().split('"').next().unwrap();
    let second =
        answer("call_read_tool", json!({"name": "list", "arguments": {"id": 2, "_next": token}})).await;
    assert!(second.starts_with('[') && !second.starts_with("[0,"), "{second}");
}

#[tokio::test]
async fn a_write_is_not_sent_without_an_argument_that_was_only_misplaced() {
    let api = Upstream::ok().await;
    let builder = curated(API, "allow = 'write'\nraw_requests = true\nrun.lenient = true").base_url(&api.url);
    let server = builder.expose(Expose::Search).build().unwrap();
    let client = connect(server.clone()).await;
    let through_search = async |mut arguments: Value| {
        arguments["name"] = "add".into();
        text_of(&client.call_tool(request("call_write_tool", arguments)).await.unwrap())
    };
    for (name, value) in [
        ("dry_rn", json!(true)),
        ("text", json!("a")),
        ("params", json!({"dry_run": true})),
        ("args", json!({"body": {"text": "a"}})),
        ("data", json!(r#"{"text": "a"}"#)),
        ("bdy", json!("a")),
        ("request", json!([{"query": {"Dry_Run": true}}])),
        ("options", json!({"_credentials": {"key": "k"}})),
    ] {
        let wanted = format!("`{name}`");
        assert_holds(&refusal(&server, "add", json!({name: value})).await, &[&wanted]);
        assert_holds(&through_search(json!({name: value})).await, &[&wanted, "go inside `arguments`"]);
    }
    for (tool, arguments, name) in [
        ("add", json!({"body": {"text": "a"}, "zip": "1"}), "`zip`"),
        ("add", json!({"body": r#"{"text": "a"}"#, "zip": "1"}), "`zip`"),
        ("add", json!({"body": {"text": "a"}, "dry_run": null, "params": {"dry_run": true}}), "`params`"),
        ("raw_write", json!({"method": "PUT", "path": "/x", "params": {"owner": "ann"}}), "`params`"),
        ("raw_write", json!({"method": "PUT", "path": "/x", "qeury": "owner=ann"}), "`qeury`"),
    ] {
        assert_holds(&refusal(&server, tool, arguments).await, &["Nothing was sent", name]);
    }
    assert!(api.seen().is_empty());

    let as_text = json!({"arguments": r#"{"body": {"text": "a"}}"#, "text": "b", "action": "sendMessage"});
    assert_holds(&through_search(as_text).await, &["Dropped", "`action`"]);
    let added = json!({"arguments": {"body": {"text": "a"}}, "text": "b", "chat": {"text": "c", "user": 7}});
    assert_holds(&through_search(added).await, &["Dropped", "`chat`"]);
    assert_eq!(api.last().text(), r#"{"text":"a"}"#);
}

#[tokio::test]
async fn what_a_client_adds_does_not_block_a_write_but_a_misspelt_filled_argument_does() {
    let api = Upstream::ok().await;
    let paths = "
paths:
  /rules:
    post:
      operationId: add
      parameters: [{name: tenant, in: query, schema: {type: string}}]
      requestBody: {content: {application/json: {schema: {type: object, properties: {text: {}, action: {}}}}}}";
    let policy = "allow = 'write'\nrun.lenient = true\narguments.tenant.value = 't'";
    let server = curated(paths, policy).base_url(&api.url).build().unwrap();
    for (name, value) in [("tennant", json!("other")), ("params", json!({"tenant": "other"}))] {
        let arguments = json!({"body": {"text": "a"}, name: value});
        assert_holds(&refusal(&server, "add", arguments).await, &["Nothing was sent", name]);
    }
    for body in [json!({"text": "a"}), json!(r#"{"text": "a"}"#)] {
        call(&server, "add", json!({"body": body, "action": "sendMessage", "toolCallId": "c"}))
            .await
            .unwrap();
        assert_eq!(api.last().text(), r#"{"text":"a"}"#);
    }
    assert_eq!(api.targets(), ["/rules?tenant=t"; 2]);
}

#[tokio::test]
async fn n8n_can_call_through_search_a_tool_whose_parameters_have_the_names_that_it_adds() {
    let api = Upstream::ok().await;
    let paths = "paths: {/jobs: {post: {operationId: run, parameters: [{name: action, in: query, schema: {type: string}}]}}}";
    let builder = curated(paths, "allow = 'write'\nrun.lenient = true").base_url(&api.url);
    let client = connect(builder.expose(Expose::Search).build().unwrap()).await;
    let call =
        json!({"name": "run", "arguments": {"action": "close"}, "action": "sendMessage", "toolCallId": "c"});
    client.call_tool(request("call_write_tool", call)).await.unwrap();
    assert_eq!(api.targets(), ["/jobs?action=close"]);
}

#[tokio::test]
async fn a_search_tool_drops_added_arguments_although_an_operation_has_its_name() {
    let builder = curated("paths: {/tools: {get: {operationId: search_tools}}}", "run.lenient = true");
    let client =
        connect(builder.base_url("http://127.0.0.1:9").expose(Expose::Search).build().unwrap()).await;
    let found = client.call_tool(request("search_tools", json!({"query": "tools", "toolCallId": "a"}))).await;
    assert_holds(&text_of(&found.unwrap()), &["/tools", "Dropped"]);
}

#[tokio::test]
async fn a_policy_retypes_an_argument_and_gives_a_body() {
    let api = Upstream::ok().await;
    let server = server(
        &api,
        "arguments.id.schema = {type = 'string'}
         [operations.'POST /notes']
         arguments.'body.zip'.schema = {type = 'array', items.type = 'integer'}
         arguments.dry_run = {schema.enum = ['yes'], value = 'yes'}
         [operations.'PUT /notes/{id}']
         body = {required = true, schema.properties.text.type = 'string'}
         [operations.'GET /notes']
         body = {}",
    );
    call(&server, "add", json!({"body": {"text": "a", "zip": ["1"]}})).await.unwrap();
    call(&server, "put", json!({"id": "slug", "body": {"text": "b"}})).await.unwrap();
    call(&server, "list", json!({"body": {"any": 1}})).await.unwrap();
    let sent: Vec<String> =
        api.seen().iter().map(|seen| format!("{} {}", seen.target, seen.text())).collect();
    assert_eq!(
        sent,
        [
            r#"/notes?dry_run=yes {"text":"a","zip":[1]}"#,
            r#"/notes/slug {"text":"b"}"#,
            r#"/notes {"any":1}"#
        ]
    );
    assert_holds(&refusal(&server, "put", json!({"id": "a"})).await, &["`body` is required"]);
    assert_holds(&json!(connect(server).await.list_all_tools().await.unwrap()).to_string(), &["Where."]);

    for (policy, message) in [
        ("[operations.'POST /notes']\nbody = {}", "already gives this operation a body"),
        ("[operations.'POST /notes']\narguments.nope.schema = {}", "has no argument `nope`"),
        ("[operations.'POST /notes']\narguments.body.schema.type = 'strnig'", "is not a type"),
        (
            "arguments.'body.role'.hidden = true\n[operations.'POST /notes']\narguments.body.schema = {}",
            "must list `body.role`",
        ),
    ] {
        assert_holds(
            &with_policy(API, &format!("allow = 'write'\n{policy}")).unwrap_err().to_string(),
            &[message],
        );
    }
}
