//! Large messages, and writes that wait. `checks/overload.py` measures the memory.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use oas_mcp_runtime::ServerBuilder;
use oas_mcp_tests::*;
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpListener;

use crate::http::{mounted, post};

fn things(url: &str) -> ServerBuilder {
    let api = "
paths:
  /things: {get: {operationId: read}, post: {operationId: write}}
  /files: {put: {operationId: upload, requestBody: {content: {application/octet-stream: {}}}}}";
    builder(&document(api), &[]).base_url(url)
}

#[tokio::test]
async fn a_write_takes_no_connection_that_the_peer_may_have_forgotten() {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let server = things(&format!("http://{}", listener.local_addr().unwrap())).build().unwrap();
    let answered = Arc::new(AtomicUsize::new(0));
    let count = Arc::clone(&answered);
    tokio::spawn(async move {
        loop {
            let (mut stream, count) = (listener.accept().await.unwrap().0, Arc::clone(&count));
            // It answers once, and then closes the connection at the next byte as a NAT would.
            tokio::spawn(async move {
                _ = stream.read(&mut [0; 4096]).await;
                count.fetch_add(1, Ordering::Relaxed);
                _ = stream.write_all(b"HTTP/1.1 204 No Content\r\n\r\n").await;
                _ = stream.read(&mut [0; 4096]).await;
            });
        }
    });
    for tool in ["read", "write", "write"] {
        call(&server, tool, json!({})).await.unwrap();
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
    assert_eq!(answered.load(Ordering::Relaxed), 3);
}

#[tokio::test]
async fn a_write_that_has_waited_for_half_its_time_is_not_sent() {
    let api = Upstream::always(Answer::status(204).after(Duration::from_secs(3))).await;
    let limited = things(&api.url).max_in_flight(1).rate_limit(2, Duration::from_secs(600));
    let server = limited.timeout(Duration::from_secs(5)).build().unwrap();
    let (first, second) =
        tokio::join!(call(&server, "write", json!({})), refusal(&server, "write", json!({})));
    assert_eq!(first.unwrap().status, 204);
    assert_holds(&second, &["Nothing was sent", "too many calls"]);
    assert_eq!(api.seen().len(), 1);
    // The refused write has not used up the rate limit.
    call(&server, "write", json!({})).await.unwrap();
}

#[tokio::test]
async fn a_write_that_never_gets_its_connection_says_that_nothing_was_sent() {
    // The system accepts the connection, and nobody answers the TLS handshake.
    let silent = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let builder = things(&format!("https://{}", silent.local_addr().unwrap()));
    let server = builder.timeout(Duration::from_secs(4)).build().unwrap();
    assert_holds(&refusal(&server, "write", json!({})).await, &["Nothing was sent", "connecting timed out"]);
}

#[tokio::test]
async fn a_file_of_3_mib_passes_and_a_request_that_is_too_large_gets_its_413_and_its_id() {
    let api = Upstream::ok().await;
    let url = mounted(things(&api.url)).await;
    let file = |mib: usize| json!({"body": {"base64": "AAAA".repeat((mib << 20) / 3)}});
    assert_eq!(post(&url, &[], "upload", file(3)).await.status(), 200);
    assert_eq!(api.last().body.len(), 3 << 20);

    for (arguments, reason) in
        [(file(9), "8388608 bytes"), (json!({"n": vec![0; 250_000]}), "250,000 JSON values")]
    {
        let response = post(&url, &[], "upload", arguments).await;
        assert_eq!(response.status(), 413);
        let answer: Value = serde_json::from_str(&response.text().await.unwrap()).unwrap();
        assert_eq!(answer["id"], 1);
        assert_holds(answer["error"]["message"].as_str().unwrap(), &[reason]);
    }
}

#[tokio::test]
async fn a_large_reply_is_worked_on_away_from_the_async_worker() {
    for (bytes, has_moved) in [(10, false), (2 << 20, true)] {
        let api = Upstream::always(Answer::json(json!("x".repeat(bytes)))).await;
        let worker = std::thread::current().id();
        let builder = things(&api.url)
            .after_any(move |_, _| async move { Ok(json!(std::thread::current().id() != worker).into()) });
        let result =
            connect(builder.build().unwrap()).await.call_tool(request("read", json!({}))).await.unwrap();
        assert_eq!(text_of(&result), has_moved.to_string());
    }
}
