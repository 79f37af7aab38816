//! The server as an MCP client sees it.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use oas_mcp_runtime::Expose;
use oas_mcp_tests::*;
use rmcp::model::{ClientRequest, ErrorCode, ProgressNotificationParam, Request};
use rmcp::service::{NotificationContext, PeerRequestOptions};
use rmcp::{ClientHandler, RoleClient, ServiceError, ServiceExt};
use serde_json::json;

const PATHS: &str = "paths: {/x: {get: {operationId: read, summary: Read it}, post: {operationId: write, deprecated: true}, delete: {operationId: drop}}}";

#[tokio::test]
async fn annotations_follow_the_risk_and_an_unknown_tool_is_a_protocol_error() {
    let api = Upstream::always(Answer::status(200).body("audio/wav", "RIFF")).await;
    let client = connect(builder(&document(PATHS), &[]).base_url(&api.url).build().unwrap()).await;
    let tools = client.list_all_tools().await.unwrap();
    let hints: Vec<_> = tools
        .iter()
        .map(|tool| tool.annotations.clone().unwrap())
        .map(|a| (a.read_only_hint, a.destructive_hint))
        .collect();
    assert_eq!(hints, [(Some(true), Some(false)), (Some(false), None), (Some(false), Some(true))]);
    assert_eq!(tools[1].description.as_deref(), Some("Deprecated. POST /x"));

    let result = client.call_tool(request("read", json!({}))).await.unwrap();
    assert_eq!(
        json!(result.content),
        json!([{"type": "audio", "data": "UklGRg==", "mimeType": "audio/wav"}])
    );
    let Err(ServiceError::McpError(error)) = client.call_tool(request("raed", json!({}))).await else {
        panic!("it was called")
    };
    assert_eq!(
        (error.code, &*error.message),
        (ErrorCode::INVALID_PARAMS, "There is no tool `raed`. Did you mean `read`?")
    );
}

#[tokio::test]
async fn calls_run_side_by_side_and_a_cancelled_one_drops_its_request() {
    let api =
        Upstream::start(|seen| if seen.method == "GET" { Answer::never() } else { Answer::json(json!(1)) })
            .await;
    let client = connect(
        builder(&document(PATHS), &[]).base_url(&api.url).timeout(Duration::from_secs(600)).build().unwrap(),
    )
    .await;
    let slow = ClientRequest::CallToolRequest(Request::new(request("read", json!({}))));
    let slow = client.send_cancellable_request(slow, PeerRequestOptions::no_options()).await.unwrap();
    api.until(|api| api.seen().len() == 1).await;
    assert_eq!(text_of(&client.call_tool(request("write", json!({}))).await.unwrap()), "1");
    slow.cancel(None).await.unwrap();
    api.until(|api| api.abandoned() == 1).await;
}

#[tokio::test]
async fn an_open_stream_reports_progress() {
    #[derive(Clone, Default)]
    struct Listener(Arc<Mutex<Vec<f64>>>);
    impl ClientHandler for Listener {
        async fn on_progress(&self, news: ProgressNotificationParam, _: NotificationContext<RoleClient>) {
            self.0.lock().unwrap().push(news.progress);
        }
    }
    let api =
        Upstream::always(Answer::status(200).body("text/event-stream", "data: 1\n\n").left_open()).await;
    let server =
        builder(&document(PATHS), &[]).base_url(&api.url).timeout(Duration::from_secs(2)).build().unwrap();
    let ((near, far), listener) = (tokio::io::duplex(4096), Listener::default());
    tokio::spawn(async move { server.serve(far).await.unwrap().waiting().await });
    let client = listener.clone().serve(near).await.unwrap();
    assert_holds(
        &text_of(&client.call_tool(request("read", json!({}))).await.unwrap()),
        &["data: 1", "incomplete"],
    );
    assert_eq!(*listener.0.lock().unwrap(), [9.0]);
}

#[tokio::test]
async fn a_long_list_is_paged() {
    let path = |number| (format!("/p{number}"), json!({"get": {"description": "word ".repeat(390)}}));
    let text =
        json!({"openapi": "3.1.0", "paths": (0..2500).map(path).collect::<serde_json::Value>()}).to_string();
    let client =
        connect(builder(&text, &[]).base_url("http://127.0.0.1").expose(Expose::Tools).build().unwrap())
            .await;
    let first = client.list_tools(None).await.unwrap();
    assert!(first.next_cursor.is_some() && json!(first).to_string().len() < 5 << 20);
    let names = client.list_all_tools().await.unwrap().into_iter().map(|tool| tool.name);
    assert!(names.eq((0..2500).map(|number| format!("get_p{number}"))));
}
