//! `serve`.

use std::process::Stdio;

use oas_mcp_tests::*;
use rmcp::ServiceExt;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::process::{Child, ChildStdin, ChildStdout};

use crate::Folder;

fn mcp_post(url: &str, message: &Value) -> reqwest::RequestBuilder {
    let request = reqwest::Client::new().post(url).header("content-type", "application/json");
    request.header("accept", "application/json, text/event-stream").body(message.to_string())
}

#[tokio::test]
async fn a_client_lists_and_calls_over_stdio() {
    let (folder, api) = (Folder::new(), Upstream::ok().await);
    let command = folder.command(&format!("serve api.yaml --allow destructive --base-url {}", api.url), &[]);
    let client = ().serve(rmcp::transport::TokioChildProcess::new(command).unwrap()).await.unwrap();
    assert_eq!(client.list_all_tools().await.unwrap().len(), 2);
    assert_eq!(
        text_of(&client.call_tool(request("deletePet", json!({"id": "a/b"}))).await.unwrap()),
        r#"{"ok":true}"#
    );
    assert_eq!((&*api.last().method, &*api.last().target), ("DELETE", "/pets/a%2Fb"));
}

#[tokio::test]
async fn every_revision_is_spoken_and_the_process_ends_with_its_input() {
    let (folder, api) = (Folder::new(), Upstream::ok().await);
    for version in ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", "2026-07-28"] {
        let mut call = json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": {"name": "getPet", "arguments": {"id": "a"}}});
        let opening = if version < "2026" {
            let hello = json!({"protocolVersion": version, "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}});
            let hello = json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello});
            format!("{hello}\n{}\n", json!({"jsonrpc": "2.0", "method": "notifications/initialized"}))
        } else {
            call["params"]["_meta"] = json!({"io.modelcontextprotocol/protocolVersion": version, "io.modelcontextprotocol/clientCapabilities": {}});
            String::new()
        };
        let mut command = folder.command(&format!("serve api.yaml --log debug --base-url {}", api.url), &[]);
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(format!("{opening}{call}\n").as_bytes()).await.unwrap();
        let output = child.wait_with_output().await.unwrap();
        let replies: Vec<Value> = String::from_utf8(output.stdout)
            .unwrap()
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect();
        assert!(
            output.status.success()
                && (opening.is_empty() || replies[0]["result"]["protocolVersion"] == version)
        );
        assert_eq!(replies.last().unwrap()["result"]["content"][0]["text"], r#"{"ok":true}"#);
        assert_eq!(String::from_utf8(output.stderr).unwrap().matches("OAS_MCP_AUTH_API_KEY").count(), 1);
    }
    assert_eq!(folder.run(&format!("serve api.yaml --base-url {}", api.url), &[]).await.code, 0);
}

#[tokio::test]
async fn http_answers_probes_and_finishes_its_calls_at_shutdown() {
    let (folder, api) = (
        Folder::new(),
        Upstream::always(Answer::json(json!("late")).after(std::time::Duration::from_secs(1))).await,
    );
    let mut command = folder.command(
        &format!("serve api.yaml --transport http --bind 127.0.0.1:0 --base-url {}", api.url),
        &[("OAS_MCP_AUTH_API_KEY", "key-secret")],
    );
    let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
    let mut log = BufReader::new(child.stderr.take().unwrap()).lines();
    let url = log.next_line().await.unwrap().unwrap().rsplit(' ').next().unwrap().to_owned();
    assert_eq!(reqwest::get(url.replace("mcp", "healthz")).await.unwrap().status(), 200);

    let call = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "getPet", "arguments": {"id": "a"}}});
    let reply = tokio::spawn(mcp_post(&url, &call).send());
    api.until(|api| api.seen().len() == 1).await;
    // Windows has no signal that one process can send to another alone.
    #[cfg(unix)]
    assert!(
        std::process::Command::new("sh")
            .args(["-c", &format!("kill -TERM {}", child.id().unwrap())])
            .status()
            .unwrap()
            .success()
    );
    assert_holds(&reply.await.unwrap().unwrap().text().await.unwrap(), &["late"]);
    #[cfg(unix)]
    assert!(child.wait().await.unwrap().success());
}

#[tokio::test]
async fn a_token_that_a_policy_fills_in_does_not_stand_in_for_a_callers_own() {
    let (folder, api) = (Folder::new(), Upstream::ok().await);
    let tool = "[tools.op]\nmethod = 'GET'\npath = '/x'\ninputs.X-Upstream.in = 'header'";
    let rule = "arguments.X-Upstream.env = 'OWN'";
    folder.write("own.toml", &format!("version = 1\nbase_url = '{}'\n{rule}\n{tool}", api.url));
    let line = "serve own.toml --transport http --bind 127.0.0.1:0 --forward-header X-Upstream";
    let mut command = folder.command(line, &[("OWN", "Bearer the-servers-own")]);
    let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
    let mut log = BufReader::new(child.stderr.take().unwrap()).lines();
    let url = log.next_line().await.unwrap().unwrap().rsplit(' ').next().unwrap().to_owned();

    let call = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "op"}});
    mcp_post(&url, &call).send().await.unwrap();
    assert_eq!(api.last().header("x-upstream"), None);
    mcp_post(&url, &call).header("x-upstream", "Bearer ann").send().await.unwrap();
    assert_eq!(api.last().header("x-upstream"), Some("Bearer ann"));
}

#[tokio::test]
async fn a_request_that_cannot_be_parsed_is_answered_and_the_next_is_served() {
    let (folder, api) = (Folder::new(), Upstream::ok().await);
    let meta = r#""_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}"#;
    let call = |id: u8, value: &str| {
        format!(
            r#"{{"jsonrpc":"2.0","method":"tools/call","params":{{"name":"getPet","arguments":{{"id":{value}}},{meta}}},"id":{id}}}"#
        )
    };
    let lines =
        [call(1, r#""\ud83d""#), "no JSON".into(), call(2, "1e999"), "x".repeat(65 << 20), call(3, "\"a\"")];
    let mut command = folder.command(&format!("serve api.yaml --log off --base-url {}", api.url), &[]);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(lines.join("\r\n").as_bytes()).await.unwrap();
    let output = String::from_utf8(child.wait_with_output().await.unwrap().stdout).unwrap();
    let replies = output.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let codes: Value = replies.map(|reply| json!([reply["id"], reply["error"]["code"]])).collect();
    assert_eq!(codes, json!([[1, -32600], [2, -32600], [null, -32600], [3, null]]));
}

#[tokio::test]
async fn a_refusal_at_start_up_names_flags_and_variables() {
    let folder = Folder::new();
    let flow =
        "{type: oauth2, flows: {clientCredentials: {tokenUrl: 'http://127.0.0.1:2/token', scopes: {}}}}";
    let oauth = format!(
        "security: [{{o: []}}]\ncomponents: {{securitySchemes: {{o: {flow}}}}}\npaths: {{/a: {{get: {{}}}}}}"
    );
    folder.write("oauth.yaml", &oas_mcp_tests::document(&oauth));
    folder.write("rules.toml", "version = 1\ndocument = 'api.yaml'\n[[access]]\nrole = 'a'");
    for (line, variables, expected) in [
        ("oauth.yaml", &[("OAS_MCP_AUTH_O_CLIENT", "id:secret")][..], &["--allow-host 127.0.0.1:2"][..]),
        (
            "api.yaml --forward-header Authorization",
            &[("OAS_MCP_TOKEN", "own-token")],
            &["--forward-header Authorization"],
        ),
        ("api.yaml --transport http --bind 0.0.0.0:0", &[], &["OAS_MCP_TOKEN", "--allow-unauthenticated"]),
        (
            "api.yaml --transport http --bind 127.0.0.1:0",
            &[("OAS_MCP_TOKEN", "")],
            &["OAS_MCP_TOKEN is empty"],
        ),
        ("rules.toml --transport http", &[], &["--oauth-issuer"]),
    ] {
        let run = folder.run(&format!("serve {line} --base-url http://127.0.0.1:1"), variables).await;
        assert_eq!(run.code, 1, "{line}");
        oas_mcp_tests::assert_holds(&run.err, expected);
    }
}

/// A line that calls a tool, with its id last as the TypeScript client writes it.
fn call_line(id: usize, tool: &str, arguments: &Value) -> String {
    let meta = json!({"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}});
    let params = json!({"name": tool, "arguments": arguments, "_meta": meta});
    format!("{}\n", json!({"method": "tools/call", "params": params, "jsonrpc": "2.0", "id": id}))
}

async fn answers_to(lines: &str, api: &Upstream) -> Vec<Value> {
    let folder = Folder::new();
    let mut command =
        folder.command(&format!("serve api.yaml --allow destructive --log off --base-url {}", api.url), &[]);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut input, lines) = (child.stdin.take().unwrap(), lines.to_owned());
    tokio::spawn(async move { input.write_all(lines.as_bytes()).await });
    let output = String::from_utf8(child.wait_with_output().await.unwrap().stdout).unwrap();
    output.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[tokio::test]
async fn a_request_that_is_too_large_is_refused_under_its_id() {
    let lines = [
        call_line(1, "getPet", &json!({"id": vec![0; 250_000]})),
        call_line(2, "getPet", &json!({"id": "?"})).replace('?', &"x".repeat(64 << 20)),
    ];
    let answers = answers_to(&lines.concat(), &Upstream::ok().await).await;
    assert_eq!([&answers[0]["id"], &answers[1]["id"]], [1, 2]);
    assert_holds(&answers[0].to_string(), &["250,000 JSON values"]);
    assert_holds(&answers[1].to_string(), &["over 64 MiB"]);
}

#[tokio::test]
async fn a_write_under_way_is_finished_when_the_input_ends() {
    let api = Upstream::always(Answer::json(json!("gone")).after(std::time::Duration::from_secs(6))).await;
    let answers = answers_to(&call_line(1, "deletePet", &json!({"id": "a"})), &api).await;
    assert_eq!(answers[0]["result"]["content"][0]["text"], r#""gone""#);
}

#[tokio::test]
async fn many_requests_at_once_are_all_answered_although_nobody_reads_the_log() {
    let (folder, api) = (Folder::new(), Upstream::ok().await);
    let mut command = folder.command(&format!("serve api.yaml --log info --base-url {}", api.url), &[]);
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let lines: String = (0..1000).map(|id| call_line(id, "getPet", &json!({"id": "a"}))).collect();
    let mut input = child.stdin.take().unwrap();
    tokio::spawn(async move { input.write_all(lines.as_bytes()).await });
    let (mut output, mut results) = (BufReader::new(child.stdout.take().unwrap()).lines(), 0);
    while let Some(line) = output.next_line().await.unwrap() {
        results += usize::from(line.contains(r#"{\"ok\":true}"#));
    }
    assert_eq!(results, 1000);
    assert!(child.wait().await.unwrap().success());
}

/// Starts a server that confirms, and greets it as an older client that can be asked. It logs to the file `log`.
async fn confirming(folder: &Folder, api: &Upstream) -> (Child, ChildStdin, Lines<BufReader<ChildStdout>>) {
    let line =
        format!("serve api.yaml --allow destructive --confirm --log-format json --base-url {}", api.url);
    let log = std::fs::File::create(folder.0.path().join("log")).unwrap();
    let mut child =
        folder.command(&line, &[]).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(log).spawn().unwrap();
    let (mut input, mut output) =
        (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
    let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {"elicitation": {}}, "clientInfo": {"name": "t", "version": "1"}});
    send(&mut input, json!({"jsonrpc": "2.0", "id": "hello", "method": "initialize", "params": hello})).await;
    send(&mut input, json!({"jsonrpc": "2.0", "method": "notifications/initialized"})).await;
    output.next_line().await.unwrap();
    (child, input, output)
}

async fn send(input: &mut ChildStdin, message: Value) {
    input.write_all(format!("{message}\n").as_bytes()).await.unwrap();
}

fn pet_call(id: u32, tool: &str) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": {"name": tool, "arguments": {"id": "a"}}})
}

#[tokio::test]
async fn confirmations_are_read_although_too_many_calls_wait_for_them() {
    let (folder, api) = (Folder::new(), Upstream::ok().await);
    let (_child, mut input, mut output) = confirming(&folder, &api).await;
    for id in 0..260 {
        send(&mut input, pet_call(id, "deletePet")).await;
    }

    let (mut done, mut refused) = (0, 0);
    while done + refused < 260 {
        let line = output.next_line().await.unwrap().unwrap();
        let message: Value = serde_json::from_str(&line).unwrap();
        if message["method"] == "elicitation/create" {
            let result = json!({"action": "accept", "content": {}});
            send(&mut input, json!({"jsonrpc": "2.0", "id": message["id"], "result": result})).await;
        } else if line.contains("waiting for the user") {
            refused += 1;
        } else {
            assert_eq!(message["result"]["isError"], false, "{line}");
            done += 1;
        }
    }
    assert_eq!((done, refused, api.seen().len()), (256, 4, 256));
}

async fn next_message(output: &mut Lines<BufReader<ChildStdout>>) -> Value {
    serde_json::from_str(&output.next_line().await.unwrap().unwrap()).unwrap()
}

#[tokio::test]
async fn a_question_ends_with_its_call_and_with_the_input() {
    let (folder, api) = (Folder::new(), Upstream::ok().await);
    let (mut child, mut input, mut output) = confirming(&folder, &api).await;
    send(&mut input, pet_call(1, "deletePet")).await;
    let question = next_message(&mut output).await;
    let cancel = json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1}});
    send(&mut input, cancel).await;
    send(&mut input, pet_call(2, "deletePet")).await;
    let mut next_two = [next_message(&mut output).await, next_message(&mut output).await];
    next_two.sort_by_key(|message| message["method"].to_string());
    let [second_question, withdrawal] = next_two;
    assert_eq!(second_question["method"], "elicitation/create");
    assert_eq!(withdrawal["method"], "notifications/cancelled");
    assert_eq!(withdrawal["params"]["requestId"], question["id"]);

    drop(input);
    let answer = next_message(&mut output).await;
    assert_eq!(answer["id"], 2);
    assert_holds(&answer["result"].to_string(), &["the client gave no answer"]);
    assert!(child.wait().await.unwrap().success());
    assert!(api.seen().is_empty());

    let log = folder.read("log");
    let lines = log.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let audited: Vec<Value> =
        lines.filter(|line| line["tool"] == "deletePet").map(|line| line["outcome"].clone()).collect();
    assert_eq!(audited, ["cancelled", "refused"], "{log}");
}

#[tokio::test]
async fn reads_wait_for_their_turn_while_a_confirmation_is_open() {
    let folder = Folder::new();
    let api = Upstream::always(Answer::status(204).after(std::time::Duration::from_millis(100))).await;
    let (_child, mut input, mut output) = confirming(&folder, &api).await;
    send(&mut input, pet_call(0, "deletePet")).await;
    assert_holds(&output.next_line().await.unwrap().unwrap(), &["elicitation/create"]);
    let sending = async {
        for id in 1..=400 {
            send(&mut input, pet_call(id, "getPet")).await;
        }
    };
    let reading = async {
        for _ in 0..400 {
            assert_holds(&output.next_line().await.unwrap().unwrap(), &[r#""isError":false"#]);
        }
    };
    tokio::join!(sending, reading);
}
