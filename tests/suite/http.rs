//! The HTTP transport, mounted in an app's router.

use oas_mcp_runtime::{ServerBuilder, Transport};
use oas_mcp_tests::*;
use serde_json::{Value, json};

fn at(api: &Upstream) -> ServerBuilder {
    builder(&document("paths: {/x: {get: {operationId: op, parameters: [{name: n, in: query}]}}}"), &[])
        .base_url(&api.url)
}

pub async fn mounted(builder: ServerBuilder) -> String {
    let app =
        axum::Router::new().route_service("/deep/mcp", builder.build().unwrap().http_service().unwrap());
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/deep/mcp", listener.local_addr().unwrap());
    tokio::spawn(async { axum::serve(listener, app).await });
    url
}

/// A call as an older client makes it, with no session.
pub async fn post(url: &str, headers: &[(&str, &str)], tool: &str, arguments: Value) -> reqwest::Response {
    static CLIENT: std::sync::LazyLock<reqwest::Client> = std::sync::LazyLock::new(|| {
        reqwest::Client::builder().no_proxy().pool_max_idle_per_host(0).build().unwrap()
    });
    let body = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}});
    let usual = [
        ("content-type", "application/json"),
        ("accept", "application/json, text/event-stream"),
        ("mcp-protocol-version", "2025-11-25"),
    ];
    let request = usual
        .iter()
        .chain(headers)
        .fold(CLIENT.post(url), |request, (name, value)| request.header(*name, *value));
    request.body(body.to_string()).send().await.unwrap()
}

#[tokio::test]
async fn host_origin_token_and_size_are_checked() {
    let api = Upstream::ok().await;
    let url = mounted(
        at(&api)
            .token("own-token")
            .public_host("mcp.example")
            .allow_origin("https://app.example")
            .max_request_bytes(500),
    )
    .await;
    let token = ("authorization", "Bearer own-token");
    let table: [(&[_], usize, u16); 10] = [
        (&[token], 0, 200),
        (&[token, ("host", "MCP.example:8443")], 0, 200),
        (&[token, ("origin", "https://app.example")], 0, 200),
        (&[token, ("host", "evil.example")], 0, 403),
        (&[("origin", "https://app.example.evil.example")], 0, 403),
        (&[token, ("origin", "null")], 0, 403),
        (&[], 0, 401),
        (&[("authorization", "Bearer own-toke")], 0, 401),
        (&[("authorization", "Basic own-token")], 0, 401),
        (&[token], 500, 413),
    ];
    for (headers, padding, status) in table {
        assert_eq!(
            post(&url, headers, "op", json!({"n": "x".repeat(padding)})).await.status(),
            status,
            "{headers:?}"
        );
    }
    assert_eq!(api.seen().iter().map(|seen| seen.header("authorization")).collect::<Vec<_>>(), [None; 3]);
}

#[tokio::test]
async fn a_forwarded_header_loses_to_a_configured_one_and_never_carries_our_token() {
    let api = Upstream::start(|seen| Answer::json(json!(seen.header("x-user")))).await;
    let builder = at(&api)
        .token("own-token")
        .forward_header("X-User")
        .forward_header("X-Fixed")
        .header("X-Fixed", "ours");
    let url = mounted(builder).await;
    let headers = |user| {
        [("authorization", "Bearer own-token"), ("x-user", user), ("x-fixed", "theirs"), ("x-other", "1")]
    };
    assert_holds(
        &post(&url, &headers("key-of-ann"), "op", json!({})).await.text().await.unwrap(),
        &["[REDACTED]"],
    );
    assert_eq!(
        ["x-user", "x-fixed", "x-other"].map(|name| api.last().header(name).map(String::from)),
        [Some("key-of-ann".into()), Some("ours".into()), None]
    );
    post(&url, &headers("Bearer own-token"), "op", json!({})).await;
    assert_eq!(api.last().header("x-user"), None);
}

#[tokio::test]
async fn unsafe_settings_are_refused_at_start_up() {
    let api = Upstream::ok().await;
    let error = at(&api).token("own-token").forward_header("Authorization").build().unwrap_err();
    assert_holds(&error.to_string(), &["--forward-header Authorization"]);
    let open = at(&api).transport(Transport::Http).bind("0.0.0.0:0".parse().unwrap()).build().unwrap();
    assert_holds(
        &open.run_until(async {}).await.unwrap_err().to_string(),
        &["OAS_MCP_TOKEN", "--allow-unauthenticated"],
    );
}
