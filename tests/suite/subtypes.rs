//! What a caller is told of discriminators and subtypes, and how `describe_tool` opens what a listing leaves out.

use oas_mcp_runtime::{Expose, Server};
use oas_mcp_tests::*;
use rmcp::ServerHandler;
use serde_json::{Value, json};

fn to(name: &str) -> Value {
    json!({"$ref": format!("#/components/schemas/{name}")})
}

fn api(body: &Value, schemas: &Value) -> String {
    let body = json!({"required": true, "content": {"application/json": {"schema": body}}});
    let paths = json!({"/x": {"post": {"operationId": "op", "requestBody": body}}});
    document(&format!("paths: {paths}\ncomponents: {}", json!({"schemas": schemas})))
}

fn server(text: &str) -> Server {
    builder(text, &[("strict", "true")]).base_url("http://127.0.0.1:9").build().unwrap()
}

fn listed_body(text: &str) -> Value {
    server(text).get_tool("op").unwrap().schema_as_json_value()["properties"]["body"].take()
}

fn pets() -> Value {
    let subtype = |parent: &str, field: &str| json!({"allOf": [to(parent), {"required": [field], "properties": {field: {}}}]});
    json!({
        "Pet": {
            "type": "object",
            "properties": {"kind": {"type": "string"}},
            "discriminator": {"propertyName": "kind", "mapping": {"cat": "Cat", "hound": "#/components/schemas/Dog"}},
        },
        "Cat": subtype("Pet", "lives"),
        "Dog": subtype("Pet", "breed"),
        "Lizard": subtype("Pet", "scales"),
        "NewCat": subtype("Cat", "price"),
    })
}

#[test]
fn a_base_lists_each_subtype_with_its_value_and_what_it_adds() {
    let branch = |value: &str, field: &str| json!({"properties": {"kind": {"enum": [value]}, field: {}}, "required": [field]});
    let other = json!({"properties": {"kind": {"description": "Any other value that the API knows."}}});
    assert_eq!(
        listed_body(&api(&to("Pet"), &pets()))["anyOf"],
        json!([branch("cat", "lives"), branch("hound", "breed"), branch("Lizard", "scales"), other])
    );
}

#[test]
fn a_subtype_and_a_branch_say_which_value_names_them() {
    for (name, value) in [("Dog", "hound"), ("NewCat", "cat"), ("Lizard", "Lizard")] {
        let body = listed_body(&api(&to(name), &pets()));
        assert_eq!(body["properties"]["kind"]["description"], format!("Must be \"{value}\"."));
    }
    let kind = |schema: Value| json!({"properties": {"kind": schema}});
    let schemas = json!({
        "CreditCard": kind(json!({"enum": ["credit_card", "cash"]})),
        "Coin": kind(json!({"type": "integer"})),
        "Cash": kind(json!({"const": "notes"})),
    });
    let discriminator = json!({"propertyName": "kind", "mapping": {"7": "Coin"}});
    let union = json!({"oneOf": [to("CreditCard"), to("Coin"), to("Cash")], "discriminator": discriminator});
    let body = listed_body(&api(&union, &schemas));
    let told: Vec<&Value> =
        (0..3).map(|at| &body["anyOf"][at]["properties"]["kind"]["description"]).collect();
    assert_eq!(json!(told), json!(["Must be \"credit_card\".", "Must be 7.", null]));
}

#[test]
fn swagger_names_a_subtype_by_its_definition_or_an_extension() {
    let text = "swagger: '2.0'
info: {title: T, version: '1'}
paths: {/x: {post: {operationId: op, parameters: [{name: b, in: body, schema: {$ref: '#/definitions/Pet'}}]}}}
definitions:
  Pet: {type: object, discriminator: kind}
  Cat: {allOf: [{$ref: '#/definitions/Pet'}]}
  Dog: {allOf: [{$ref: '#/definitions/Pet'}], x-ms-discriminator-value: hound}";
    assert_holds(
        &listed_body(text).to_string(),
        &[r#"{"kind":{"enum":["Cat"]}}"#, r#"{"kind":{"enum":["hound"]}}"#],
    );
}

#[tokio::test]
async fn a_subtype_is_told_and_not_enforced() {
    let api_server = Upstream::ok().await;
    let server = builder(&api(&to("Pet"), &pets()), &[]).base_url(&api_server.url).build().unwrap();
    let listed = server.get_tool("op").unwrap().schema_as_json_value();
    for body in [json!({"kind": "cat", "lives": 9}), json!({"kind": "cat"}), json!({"kind": "newt"})] {
        let arguments = json!({"body": body});
        assert!(jsonschema::is_valid(&listed, &arguments));
        assert_eq!(call(&server, "op", arguments).await.unwrap().notes, [""; 0]);
    }
    let reply = call(&server, "op", json!({"body": {"kind": "cat", "live": 9}})).await.unwrap();
    assert_holds(&reply.notes.concat(), &["did you mean `lives`?"]);
    // Another subtype's field is neither taken as listed nor suggested.
    let reply =
        call(&server, "op", json!({"body": {"kind": "hound", "lives": 9, "scale": 1}})).await.unwrap();
    assert_holds(&reply.notes.concat(), &["`body.lives`, `body.scale`."]);
}

#[test]
fn a_flaw_that_only_a_subtype_reaches_is_not_reported() {
    let mut schemas = pets();
    schemas["Cat"]["allOf"][1]["properties"]["lives"] = to("Broken");
    schemas["Broken"] = json!({"properties": {"a": to("Missing")}});
    let text = api(&to("Pet"), &schemas);
    assert_holds(&listed_body(&text).to_string(), &["lives"]);

    let later = json!({"post": {"requestBody": {"content": {"application/json": {"schema": to("Broken")}}}}});
    let text = text.replace("}}}}}}}\n", &format!("}}}}}}}}}}}},\"/y\":{later}}}\n"));
    assert_holds(&compile(&text, &[]).unwrap_err().to_string(), &["dangling-reference", "POST /y"]);
}

/// A body with a list of 200 kinds of action, each of which has 20 fields of its own.
fn many_actions() -> String {
    let mut schemas = json!({"Action": {"type": "object", "properties": {"note": {}}, "discriminator": {"propertyName": "do"}}});
    for number in 0..200 {
        let fields: Value = (0..20).map(|at| (format!("field{number}_{at}"), to("Money"))).collect();
        schemas[format!("Act{number}")] = json!({"allOf": [to("Action"), {"properties": fields}]});
    }
    schemas["Money"] = json!({"type": "object", "properties": {"cents": {"type": "integer"}}});
    api(&json!({"properties": {"actions": {"type": "array", "items": to("Action")}}}), &schemas)
}

#[tokio::test]
async fn subtypes_over_the_budget_are_named_and_can_be_opened() {
    let client = connect(server(&many_actions())).await;
    let tools = client.list_all_tools().await.unwrap();
    assert_eq!(tools.iter().map(|tool| &*tool.name).collect::<Vec<_>>(), ["op", "describe_tool"]);
    let listed = tools[0].schema_as_json_value().to_string();
    assert_holds(
        &listed,
        &["`do` is one of: Act0, Act1,", "Act199. The further fields of each are not listed."],
    );
    assert!(listed.len() < 16_000 && !listed.contains("field7_3"));

    let open = async |path: &str| {
        text_of(
            &client.call_tool(request("describe_tool", json!({"name": "op", "path": path}))).await.unwrap(),
        )
    };
    let action = open("body.actions.Act7").await;
    assert_holds(&action, &[r#""do":{"enum":["Act7"]}"#, "field7_3", "note", "cents"]);
    assert!(!action.contains("field8_3"));
    for path in ["body.actions[0].Act7.field7_3", "body.actions.field7_3"] {
        assert_holds(&open(path).await, &[r#""schema":{"type":"object","properties":{"cents""#]);
    }
    assert_holds(&open("body.actions").await, &["Act199", "call describe_tool again"]);
    assert_holds(&open("body.action").await, &["not in `body`; did you mean `actions`?"]);
}

#[tokio::test]
async fn describe_tool_is_listed_only_where_it_is_needed_and_wanted() {
    let only_tools = builder(&many_actions(), &[]).base_url("http://127.0.0.1:9").expose(Expose::Tools);
    for server in [server(&api(&to("Pet"), &pets())), only_tools.build().unwrap()] {
        assert_eq!(connect(server).await.list_all_tools().await.unwrap().len(), 1);
    }
}

#[tokio::test]
async fn a_lenient_server_opens_a_schema_for_a_client_that_adds_arguments() {
    let lenient = builder(&many_actions(), &[]).base_url("http://127.0.0.1:9").lenient(true);
    let client = connect(lenient.build().unwrap()).await;
    let arguments = json!({"name": "op", "path": "body.actions.Act7", "toolCallId": "a"});
    assert_holds(
        &text_of(&client.call_tool(request("describe_tool", arguments)).await.unwrap()),
        &["field7_3", "no such argument: `toolCallId`"],
    );
}

#[tokio::test]
async fn a_deep_field_a_map_and_a_long_enum_can_be_opened() {
    let zones: Vec<String> = (0..3000).map(|number| format!("zone{number}")).collect();
    let map = json!({"additionalProperties": {"properties": {"a.b": {"type": "string", "enum": zones}}}});
    let text = api(&json!({"properties": {"by_name": map}}), &json!({}));
    let searched = builder(&text, &[]).base_url("http://127.0.0.1:9").expose(Expose::Search);
    let client = connect(searched.build().unwrap()).await;
    let describe =
        async |arguments| text_of(&client.call_tool(request("describe_tool", arguments)).await.unwrap());
    assert_holds(&describe(json!({"name": "op"})).await, &["(Its values are not listed.)", "its `path`"]);
    assert_holds(&describe(json!({"name": "op", "path": "body.by_name.*.a.b"})).await, &["zone2999"]);
}
