//! What is off until it is asked for: raw requests, per-call credentials and uploads.

use oas_mcp_runtime::{Credentials, ServerBuilder};
use oas_mcp_tests::*;
use serde_json::json;

const API: &str = "
security: [{key: []}]
components: {securitySchemes: {key: {type: apiKey, in: query, name: k}}}
paths:
  /files/{name}:
    get: {operationId: read}
    put: {operationId: write, requestBody: {content: {application/octet-stream: {}}}}
    delete: {operationId: delete}
  /files:
    post:
      operationId: send
      requestBody: {content: {multipart/form-data: {schema: {properties: {all: {type: array, items: {format: binary}}, about: {type: object}}}}}}
  /vault/{name}: {get: {operationId: vault}}
  /session: {get: {operationId: logout}}";

fn at(api: &Upstream, options: &[(&str, &str)]) -> ServerBuilder {
    builder(&document(API), options).base_url(format!("{}/v1", api.url))
}

#[tokio::test]
async fn a_raw_request_stays_within_allow_and_exclude() {
    let api = Upstream::start(|seen| match &*seen.target {
        "/v1/moved" => Answer::status(302).header("location", "/v1/admin/x"),
        _ => Answer::json(json!(1)),
    })
    .await;
    let options =
        [("allow", "write"), ("raw_requests", "true"), ("exclude", "vault"), ("exclude", "GET /admin/*")];
    let server = at(&api, &options).build().unwrap();
    let get = |path: &str| json!({"method": "GET", "path": path});
    for path in [
        "/vault/a",
        "/VAULT//a/",
        "/vault%2Fa",
        "/vault/a/b",
        "/admin/x",
        "/%61dmin/x",
        "/session",
        "/session.json",
        "/x/purge",
        "/x/../vault/a",
        "/x/%2e%2e/y",
        "/vault;x/a",
        "/x?a=b",
        "x",
        "@other.example/",
    ] {
        assert_holds(&refusal(&server, "raw_read", get(path)).await, &["Nothing was sent"]);
    }
    for (tool, arguments) in [
        ("raw_read", json!({"method": "HEAD", "path": "/admin/x"})),
        ("raw_read", json!({"method": "POST", "path": "/x"})),
        ("raw_write", json!({"method": "POST", "path": "/x", "query": {"_method": "DELETE"}})),
        ("raw_write", json!({"method": "POST", "path": "/x/purge"})),
        ("raw_destructive", json!({"method": "DELETE", "path": "/x"})),
    ] {
        refusal(&server, tool, arguments).await;
    }
    assert!(api.seen().is_empty());
    assert_holds(&refusal(&server, "raw_read", get("/moved")).await, &["`exclude`"]);
    call(&server, "raw_read", get("/files/a b")).await.unwrap();
    call(
        &server,
        "raw_write",
        json!({"method": "POST", "path": "/new", "query": {"a": [1, "&"]}, "body": [true]}),
    )
    .await
    .unwrap();
    assert_eq!(
        (api.targets(), api.last().text()),
        (["/v1/moved", "/v1/files/a%20b", "/v1/new?a=1&a=%26"].map(String::from).into(), "[true]")
    );
    assert_holds(&refusal(&at(&api, &[]).build().unwrap(), "raw_read", get("/x")).await, &["no tool"]);
}

#[tokio::test]
async fn a_call_gives_only_the_headers_and_credentials_that_were_named() {
    let api = Upstream::start(|seen| Answer::json(json!([seen.target, seen.header("x-trace")]))).await;
    let arguments =
        json!({"name": "a", "_headers": {"x-trace": "t-1234"}, "_credentials": {"key": "own-secret"}});
    assert_holds(
        &refusal(&at(&api, &[]).build().unwrap(), "read", arguments.clone()).await,
        &["`_headers` is not a known name"],
    );
    let server = at(&api, &[])
        .credentials(Credentials::new().scheme("key", "fixed"))
        .call_header("X-Trace")
        .call_credential("key")
        .build()
        .unwrap();
    assert_eq!(
        call(&server, "read", arguments).await.unwrap().text(),
        Some(r#"["/v1/files/a?k=[REDACTED]","t-1234"]"#)
    );
    for headers in [json!({"Host": "x"}), json!({"X-Trace": "a\r\nb: c"})] {
        refusal(&server, "read", json!({"name": "a", "_headers": headers})).await;
    }
    call(&server, "read", json!({"name": "b"})).await.unwrap();
    assert_eq!(api.targets(), ["/v1/files/a?k=own-secret", "/v1/files/b?k=fixed"]);
}

#[tokio::test]
async fn uploads_come_only_from_their_folder() {
    let (api, outer) = (Upstream::ok().await, tempfile::tempdir().unwrap());
    let (inner, secret) = (outer.path().join("up"), outer.path().join("secret"));
    std::fs::create_dir_all(inner.join("sub")).unwrap();
    std::fs::write(inner.join("sub/a.txt"), "public").unwrap();
    std::fs::write(&secret, "private").unwrap();
    #[cfg(unix)]
    std::os::unix::fs::symlink(&secret, inner.join("link")).unwrap();
    let write = |path: &str| json!({"name": "a", "body": {"path": path}});
    assert_holds(
        &refusal(&at(&api, &[]).build().unwrap(), "write", write("sub/a.txt")).await,
        &["`body.path`"],
    );

    let server = at(&api, &[]).upload_dir(&inner).build().unwrap();
    for path in ["../secret", "sub/../../secret", "link", secret.to_str().unwrap(), "sub", "missing"] {
        assert_holds(&refusal(&server, "write", write(path)).await, &["upload folder"]);
    }
    call(&server, "write", write("sub/a.txt")).await.unwrap();
    call(&server, "send", json!({"body": {"all": [{"path": "sub/a.txt"}], "about": {"path": "sub/a.txt"}}}))
        .await
        .unwrap();
    assert_eq!(api.seen()[0].text(), "public");
    assert_holds(api.last().text(), &["filename=\"a.txt\"", "public", r#"{"path":"sub/a.txt"}"#]);
}
