//! Search exposure, picked fields and output schemas.

use oas_mcp_runtime::{Expose, Failure};
use oas_mcp_tests::*;
use serde_json::{Value, json};

const API: &str = "
paths:
  /invoices:
    get: {operationId: a, summary: List invoices, tags: [billing]}
    post: {operationId: b, summary: Create an invoice, tags: [billing]}
  /invoices/{id}:
    get:
      operationId: c
      summary: Get an invoice
      responses: {200: {content: {application/json: {schema: {required: [sum], properties: {sum: {type: integer}}}}}}}
    patch: {operationId: d, summary: Update an invoice}
    delete: {operationId: e, summary: Delete an invoice}
  /old/invoices: {get: {operationId: f, summary: List invoices, deprecated: true}}
  /invoices/{id}/lines: {get: {operationId: g, summary: List the lines of an invoice}}";

#[tokio::test]
async fn search_ranks_by_verb_number_and_object() {
    let client = connect(
        builder(&document(API), &[]).base_url("http://127.0.0.1:9").expose(Expose::Search).build().unwrap(),
    )
    .await;
    for (query, first) in [
        ("invoices", "a"),
        ("add an invoice", "b"),
        ("invoice details", "c"),
        ("edit invoice", "d"),
        ("remove an invoice", "e"),
        ("invoice lines", "g"),
        ("f", "f"),
    ] {
        let result =
            client.call_tool(request("search_tools", json!({"query": query, "limit": 1}))).await.unwrap();
        let found: Value = serde_json::from_str(&text_of(&result)).unwrap();
        assert_eq!(
            (found["tools"][0]["name"].as_str(), found["tools"].get(1)),
            (Some(first), None),
            "{query}"
        );
    }
    for query in ["", "the of", "ünï 名前 \0", &"x".repeat(100_000)] {
        assert_holds(
            &text_of(&client.call_tool(request("search_tools", json!({"query": query}))).await.unwrap()),
            &["No tool matches"],
        );
    }
}

#[tokio::test]
async fn calls_are_split_by_risk_and_pass_the_same_checks_and_hooks() {
    let api = Upstream::ok().await;
    let builder = builder(&document(API), &[("allow", "write")]).base_url(&api.url).max_tools(3);
    let hooked = builder.before_any(|call| async {
        if call.tool.name == "g" { Err(Failure::new("hooked")) } else { Ok(call) }
    });
    let client = connect(hooked.build().unwrap()).await;
    let tools = client.list_all_tools().await.unwrap();
    assert_eq!(
        tools.iter().map(|tool| &tool.name).collect::<Vec<_>>(),
        ["search_tools", "describe_tool", "call_read_tool", "call_write_tool"]
    );
    assert_holds(tools[0].description.as_ref().unwrap(), &["the 6 of Test", "billing"]);
    for (tool, arguments, wanted) in [
        ("describe_tool", json!({"name": "d"}), r#""call_with":"call_write_tool","inputSchema":{"#),
        ("call_read_tool", json!({"name": "d", "arguments": {"id": 1}}), "call it with call_write_tool"),
        (
            "call_destructive_tool",
            json!({"name": "e", "arguments": {"id": 1}}),
            "`e` exists, but is switched off",
        ),
        ("call_read_tool", json!({"name": "c"}), "`id` is required"),
        ("call_read_tool", json!({"name": "c", "id": 1}), "inside `arguments`"),
        ("call_read_tool", json!({"name": "g", "arguments": {"id": 1}}), "hooked"),
        ("call_write_tool", json!({"name": "d", "arguments": "{\"id\": 1}"}), r#"{"ok":true}"#),
    ] {
        assert_holds(&text_of(&client.call_tool(request(tool, arguments)).await.unwrap()), &[wanted]);
    }
    assert_eq!(api.targets(), ["/invoices/1"]);
}

#[tokio::test]
async fn few_tools_are_searched_too_if_they_are_large() {
    let parameters: Vec<Value> = (0..14)
        .map(|n| json!({"name": format!("p{n}"), "in": "query", "description": "x".repeat(1000)}))
        .collect();
    for (count, listed) in [(6, 6), (8, 3)] {
        let paths: Value =
            (0..count).map(|n| (format!("/p{n}"), json!({"get": {"parameters": parameters}}))).collect();
        let server = builder(&document(&format!("paths: {paths}")), &[])
            .base_url("http://127.0.0.1:9")
            .build()
            .unwrap();
        assert_eq!(connect(server).await.list_all_tools().await.unwrap().len(), listed);
    }
}

#[tokio::test]
async fn a_caller_picks_fields() {
    let whole = r#"{"a.b":1,"n":12345678901234567890123,"list":[{"x":1,"y":2},{"y":3},null],"map":{"k":{"x":4,"y":5}},"none":[]}"#;
    let api = Upstream::always(Answer::status(200).body("application/json", whole)).await;
    let server = builder(&document(API), &[]).base_url(&api.url).build().unwrap();
    for (pick, kept, notes) in [
        (json!(["n", "a.b"]), r#"{"a.b":1,"n":12345678901234567890123}"#, 0),
        (json!(["list[].x", "none.x"]), r#"{"list":[{"x":1},{},null],"none":[]}"#, 0),
        (json!("map.*.y, typo"), r#"{"map":{"k":{"y":5}}}"#, 1),
        (
            json!(["typo"]),
            "The reply has no `typo`. It holds {a.b,n,list[{x,y}],map{k{x,y}},none[]}. Write a field of a list's items as `list.field`, with no index. \
             Call again with other paths in `_pick`, or without it.",
            0,
        ),
        (json!(["n.x", "none"]), r#"{"none":[]}"#, 1),
        (json!(null), whole, 0),
    ] {
        let reply = call(&server, "a", json!({"_pick": pick})).await.unwrap();
        assert_eq!((reply.text(), reply.notes.len()), (Some(kept), notes), "{pick}");
    }
    assert_holds(&refusal(&server, "a", json!({"_pick": [1]})).await, &["`_pick` must be a list"]);
}

#[tokio::test]
async fn every_reply_fits_the_output_schema() {
    let answers = [
        Answer::json(json!({"sum": "many"})),
        Answer::json(json!([null])),
        Answer::status(204),
        Answer::status(200).body("image/png", *b"\x89PNG\r\n\x1a\n"),
    ];
    let api = Upstream::start(move |seen| answers[seen.number].clone()).await;
    let client =
        connect(builder(&document(API), &[("output_schemas", "true")]).base_url(&api.url).build().unwrap())
            .await;
    let schema = json!(client.list_all_tools().await.unwrap()[2].output_schema);
    assert_eq!(schema["properties"]["result"]["properties"]["sum"]["description"], "integer");
    for wanted in [
        json!({"result": {"sum": "many"}}),
        json!({"result": [null]}),
        json!({"notes": "HTTP 204 No Content"}),
        json!({}),
    ] {
        let got = client.call_tool(request("c", json!({"id": 1}))).await.unwrap().structured_content.unwrap();
        assert!(got == wanted && jsonschema::is_valid(&schema, &got), "{got}");
    }
}
