//! Generated tools that are kept from the model.

use oas_mcp_runtime::{Expose, Object, ServerBuilder};
use oas_mcp_tests::*;
use rmcp::ServerHandler;
use rmcp::handler::server::router::tool::ToolRouter;
use serde_json::json;

use crate::http::{listed, mounted, post_for_text};

async fn api() -> Upstream {
    Upstream::start(|seen| match &*seen.target {
        "/users/moved" => Answer::status(302).header("location", "/users/salaries"),
        _ => Answer::json(json!({})),
    })
    .await
}

fn server(api: &Upstream, options: &[(&str, &str)]) -> ServerBuilder {
    let text = document(
        "
paths:
  /users/{id}: {get: {operationId: getUser, parameters: [{name: id, in: path, required: true}]}}
  /users/salaries: {get: {operationId: listSalaries, tags: [payroll]}}",
    );
    builder(&text, options).base_url(&api.url).hide(["tag:payroll"])
}

#[tokio::test]
async fn a_hidden_tool_is_not_listed_found_suggested_or_called() {
    let api = api().await;
    // It does not count towards the most tools that are listed, either.
    let url = mounted(server(&api, &[]).max_tools(1)).await;
    assert_eq!(listed(&url, &[]).await, "getUser");
    for name in ["listSalaries", "listSalarie"] {
        assert_eq!(post_for_text(&url, &[], name, json!({})).await, format!("There is no tool `{name}`."));
    }

    let url = mounted(server(&api, &[]).expose(Expose::Search)).await;
    for query in ["listSalaries", "list salaries", "payroll"] {
        assert!(!post_for_text(&url, &[], "search_tools", json!({"query": query})).await.contains("alaries"));
    }
    for tool in ["describe_tool", "call_read_tool"] {
        let text = post_for_text(&url, &[], tool, json!({"name": "listSalaries"})).await;
        assert_eq!(text, "There is no tool `listSalaries`.");
    }

    let server = server(&api, &[]).build().unwrap();
    assert_eq!(server.add_to(ToolRouter::<()>::new()).unwrap().list_all().len(), 1);
    assert!(server.get_tool("listSalaries").is_none() && api.seen().is_empty());
    server.as_app().call_json("listSalaries", Object::new()).await.unwrap();
    assert_eq!(api.targets(), ["/users/salaries"]);
}

#[tokio::test]
async fn no_path_value_redirect_or_raw_request_reaches_it_even_from_code() {
    let api = api().await;
    let builder = || server(&api, &[("raw_requests", "true")]);
    let (url, code) = (mounted(builder()).await, builder().build().unwrap().as_app());
    let raw = listed(&url, &[]).await.split(' ').find(|name| name.contains("read")).unwrap().to_owned();
    for (tool, arguments) in [
        ("getUser", json!({"id": "salaries"})),
        ("getUser", json!({"id": "moved"})),
        (&raw, json!({"method": "GET", "path": "/users/salaries"})),
        (&raw, json!({"method": "HEAD", "path": "/users/Salaries/"})),
    ] {
        assert_holds(&post_for_text(&url, &[], tool, arguments.clone()).await, &["`GET /users/salaries`"]);
        code.call_json(tool, serde_json::from_value(arguments).unwrap()).await.unwrap_err();
    }
    assert_eq!(api.targets(), ["/users/moved"; 2]);
}

#[tokio::test]
async fn a_pattern_stays_with_its_builder_and_must_match() {
    let api = api().await;
    let other = || builder(&document("paths: {/x: {get: {operationId: other}}}"), &[]).base_url(&api.url);
    assert_eq!(listed(&mounted(server(&api, &[]).merge(other().hide(["*"]))).await, &[]).await, "getUser");
    assert_eq!(listed(&mounted(other().hide(["*"]).merge(server(&api, &[]))).await, &[]).await, "getUser");
    assert_eq!(listed(&mounted(server(&api, &[]).merge(other()).hide(["*"])).await, &[]).await, "");
    assert_holds(
        &other().hide(["othr"]).build().unwrap_err().to_string(),
        &["`othr`", "matches no generated tool; did you mean `other`?"],
    );
}
