//! Serves a case's document, makes its call over stdio, and checks the outcome.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use oas_mcp_tests::{Answer, Seen, Upstream, assert_holds, text_of};
use rmcp::model::{CallToolResult, ListToolsResult, Tool};
use serde_json::{Value, json};
use tokio::io::AsyncWriteExt;
use tokio::process::Command;

use crate::case::{Base64, Case, Expected, Part, Reply, Request};

/// This only ends a test that hangs.
const TIMEOUT: Duration = Duration::from_secs(120);

pub async fn run(case: Case) {
    let folder = tempfile::tempdir().unwrap();
    let api = match &case.upstream {
        Some(reply) => Upstream::always(answer(reply)).await,
        None => Upstream::ok().await,
    };
    let mut command = Command::new(env!("CARGO_BIN_EXE_oas-mcp"));
    command.arg("serve").arg(write_document(&case, folder.path()));
    command.args(["--allow", "destructive", "--base-url", &format!("{}{}", api.url, case.base_path)]);
    command.env("OAS_MCP_CACHE_DIR", folder.path().join("cache"));
    command.args(&case.flags).envs(&case.env);
    let (tool, result) = list_and_call(command, case.arguments.get()).await;

    check_listing(&case.expect, &tool);
    check_result(&case.expect, &result);
    assert_eq!(api.seen().len(), usize::from(!case.expect.no_request), "the number of requests");
    if let Some(request) = &case.expect.request {
        check_request(request, &api.last()).await;
    }
}

fn write_document(case: &Case, folder: &Path) -> PathBuf {
    for (name, text) in &case.files {
        fs::create_dir_all(folder.join(name).parent().unwrap()).unwrap();
        fs::write(folder.join(name), text).unwrap();
    }
    let text = match (&case.document, &case.document_yaml) {
        (Some(json), None) => json.to_string(),
        (None, Some(yaml)) => yaml.clone(),
        _ => panic!("a case has either `document` or `document_yaml`"),
    };
    let path = folder.join(if case.document.is_some() { "openapi.json" } else { "openapi.yaml" });
    fs::write(&path, text).unwrap();
    path
}

fn answer(reply: &Reply) -> Answer {
    let mut answer = Answer::status(reply.status.unwrap_or(200));
    for (name, value) in &reply.headers {
        answer = answer.header(name, value);
    }
    let has_type = reply.headers.keys().any(|name| name.eq_ignore_ascii_case("content-type"));
    match (&reply.json, &reply.text, &reply.base64) {
        (Some(json), None, None) if has_type => answer.bytes(json.to_string()),
        (Some(json), None, None) => answer.body("application/json", json.to_string()),
        (None, Some(text), None) => answer.bytes(text.as_str()),
        (None, None, Some(Base64(bytes))) => answer.bytes(bytes.as_slice()),
        (None, None, None) => answer,
        _ => panic!("a reply has at most one of `json`, `text` and `base64`"),
    }
}

/// Writes the messages by hand, since a client would parse the arguments and round their large numbers.
async fn list_and_call(mut command: Command, arguments: &str) -> (Tool, CallToolResult) {
    let client = json!({"name": "cases", "version": "1"});
    let hello = json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client});
    let params = format!(r#"{{"name": "op", "arguments": {}}}"#, arguments.replace(['\r', '\n'], " "));
    let lines = [
        json!({"jsonrpc": "2.0", "id": "hello", "method": "initialize", "params": hello}).to_string(),
        json!({"jsonrpc": "2.0", "method": "notifications/initialized"}).to_string(),
        json!({"jsonrpc": "2.0", "id": "list", "method": "tools/list"}).to_string(),
        format!(r#"{{"jsonrpc": "2.0", "id": "call", "method": "tools/call", "params": {params}}}"#),
    ];
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
    let mut child = command.spawn().unwrap();
    // A server that refuses to start closes its input, and its log says why.
    _ = child.stdin.take().unwrap().write_all((lines.join("\n") + "\n").as_bytes()).await;
    let output = tokio::time::timeout(TIMEOUT, child.wait_with_output()).await.unwrap().unwrap();

    let (out, log) = (String::from_utf8(output.stdout).unwrap(), String::from_utf8_lossy(&output.stderr));
    let replies: Vec<Value> = out.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let result = |id: &str| {
        let result = replies.iter().find(|reply| reply["id"] == id).and_then(|reply| reply.get("result"));
        result.unwrap_or_else(|| panic!("no result for `{id}`:\n{out}\n{log}")).clone()
    };
    let listed: ListToolsResult = serde_json::from_value(result("list")).unwrap();
    let tool = listed.tools.into_iter().find(|tool| tool.name == "op").expect("a tool named `op`");
    (tool, serde_json::from_value(result("call")).unwrap())
}

fn check_listing(expect: &Expected, tool: &Tool) {
    let schema = jsonschema::validator_for(&tool.schema_as_json_value()).unwrap();
    for value in &expect.schema_accepts {
        assert!(schema.is_valid(value), "the schema refuses {value}");
    }
    for value in &expect.schema_rejects {
        assert!(!schema.is_valid(value), "the schema accepts {value}");
    }
    let listed = json!(tool);
    check_text(&listed.to_string(), &expect.listed_contains, &expect.listed_lacks);
    if let Some(read_only) = expect.read_only {
        assert_eq!(listed["annotations"]["readOnlyHint"] == true, read_only, "readOnlyHint");
    }
}

fn check_result(expect: &Expected, result: &CallToolResult) {
    let (text, blocks) = (text_of(result), json!(result.content));
    if expect.is_error.is_some() {
        assert_eq!(result.is_error, expect.is_error, "{text}");
    }
    check_text(&text, &expect.text_contains, &expect.text_lacks);
    check_given("the first block's type", blocks[0]["type"].as_str(), expect.content_type.as_ref());
    if let Some(json) = &expect.result_json {
        check_content(blocks[0]["text"].as_str().unwrap().as_bytes(), Some(json), None, None);
    }
}

async fn check_request(wanted: &Request, seen: &Seen) {
    let content_type = seen.header("content-type").unwrap_or_default();
    check_given("the method", Some(&seen.method), wanted.method.as_ref());
    check_given("the target", Some(&seen.target), wanted.target.as_ref());
    check_given("the media type", content_type.split(';').next(), wanted.media_type.as_ref());
    for (name, value) in &wanted.headers {
        check_given(name, seen.header(name), Some(value));
    }
    for name in &wanted.absent_headers {
        assert_eq!(seen.header(name), None, "{name}");
    }
    assert!(!wanted.empty || seen.body.is_empty(), "the body is not empty");
    check_content(&seen.body, wanted.json.as_ref(), wanted.text.as_ref(), wanted.base64.as_ref());
    if let Some(form) = &wanted.form {
        assert_eq!(&url::form_urlencoded::parse(&seen.body).into_owned().collect::<Vec<_>>(), form);
    }
    if let Some(parts) = &wanted.parts {
        check_parts(parts, content_type, seen.body.clone()).await;
    }
}

async fn check_parts(parts: &[Part], content_type: &str, body: Vec<u8>) {
    let body = futures_util::stream::iter([Ok::<_, std::io::Error>(body)]);
    let mut multipart = multer::Multipart::new(body, multer::parse_boundary(content_type).unwrap());
    let mut missing: Vec<&Part> = parts.iter().collect();
    while let Some(part) = multipart.next_field().await.unwrap() {
        // Files go last, so only the parts of one name keep the case's order.
        let position = missing.iter().position(|wanted| part.name() == Some(&wanted.name));
        let wanted =
            missing.remove(position.unwrap_or_else(|| panic!("an unexpected part {:?}", part.name())));
        check_given("the file name", part.file_name(), wanted.filename.as_ref());
        check_given("the part's type", part.content_type().map(AsRef::as_ref), wanted.content_type.as_ref());
        let bytes = part.bytes().await.unwrap();
        check_content(&bytes, wanted.json.as_ref(), wanted.text.as_ref(), wanted.base64.as_ref());
    }
    assert!(missing.is_empty(), "missing parts: {missing:?}");
}

#[track_caller]
fn check_given(what: &str, got: Option<&str>, wanted: Option<&String>) {
    if let Some(wanted) = wanted {
        assert_eq!(got, Some(wanted.as_str()), "{what}");
    }
}

#[track_caller]
fn check_text(text: &str, contains: &[String], lacks: &[String]) {
    for part in contains {
        assert_holds(text, &[part]);
    }
    for part in lacks {
        assert!(!text.contains(part), "{part:?} is in:\n{text}");
    }
}

#[track_caller]
fn check_content(bytes: &[u8], json: Option<&Value>, text: Option<&String>, base64: Option<&Base64>) {
    if let Some(json) = json {
        assert_eq!(&serde_json::from_slice::<Value>(bytes).unwrap(), json);
    }
    if let Some(text) = text {
        assert_eq!(std::str::from_utf8(bytes), Ok(text.as_str()));
    }
    if let Some(Base64(wanted)) = base64 {
        assert_eq!(bytes, wanted);
    }
}
