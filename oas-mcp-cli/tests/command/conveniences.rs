//! The cache, `config`, `completions`, `generate` and the console's guards.

use std::process::Stdio;

use oas_mcp_tests::*;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, BufReader};

use crate::{Folder, PETS};

#[tokio::test]
async fn a_cached_copy_is_revalidated_and_stands_in_only_while_the_url_is_down() {
    let whole = Answer::status(200).body("text/yaml", document(PETS)).header("etag", "\"v1\"");
    let page = Answer::status(200).body("text/html", "<html>");
    let answers = [
        whole,
        Answer::status(304),
        Answer::status(503),
        Answer::hangup(),
        page,
        Answer::status(404),
        Answer::status(503),
        Answer::status(503),
    ];
    let (folder, site) = (Folder::new(), Upstream::start(move |seen| answers[seen.number].clone()).await);
    for (code, is_stale) in [(0, false), (0, false), (0, true), (0, true), (0, true), (1, false)] {
        let run = folder.run(&format!("list {}/api", site.url), &[]).await;
        assert_eq!(
            (run.code, run.out.contains("getPet"), run.err.contains("using the cached copy")),
            (code, code == 0, is_stale),
            "{}",
            run.err
        );
    }
    assert_eq!(site.last().header("if-none-match"), Some("\"v1\""));
    assert_eq!(folder.run(&format!("list {}/api --source-header A:b", site.url), &[]).await.code, 1);
    folder.write("oas-mcp.toml", &format!("version = 1\ndocument = '{}/api'", site.url));
    assert_holds(&folder.run("refresh --check", &[]).await.err, &["error: cannot fetch"]);
}

#[tokio::test]
async fn printed_settings_start_the_server_from_any_folder() {
    let (folder, api) = (Folder::new(), Upstream::ok().await);
    for (client, key, reference) in [
        ("claude-desktop", "mcpServers", ""),
        ("claude-code", "mcpServers", "${T:-}"),
        ("cursor", "mcpServers", "${env:T}"),
        ("vscode", "servers", "${env:T}"),
    ] {
        let line = format!(
            "config api.yaml --client {client} --allow destructive --strict --header-env X-Key=T --base-url {}",
            api.url
        );
        let run = folder.run(&line, &[("T", "hunter2")]).await;
        let server = &serde_json::from_str::<Value>(&run.out).unwrap()[key]["test"];
        assert_eq!(server["env"]["T"], reference);
        let mut command = tokio::process::Command::new(server["command"].as_str().unwrap());
        command
            .args(server["args"].as_array().unwrap().iter().filter_map(Value::as_str))
            .env("T", "t")
            .env("OAS_MCP_LOG", "off");
        let client = rmcp::ServiceExt::serve((), rmcp::transport::TokioChildProcess::new(command).unwrap())
            .await
            .unwrap();
        client.call_tool(request("deletePet", json!({"id": "1"}))).await.unwrap();
    }
    assert_eq!((api.seen().len(), api.last().header("x-key")), (4, Some("t")));
}

#[tokio::test]
async fn help_and_completions_are_plain_in_a_pipe_and_a_closed_one_is_no_failure() {
    let folder = Folder::new();
    for name in
        ["serve", "list", "call", "check", "console", "init", "refresh", "generate", "config", "completions"]
    {
        let help = folder.run(&format!("{name} --help"), &[]).await.out;
        assert!(help.contains(&format!("\n  oas-mcp {name} ")) && !help.contains('\u{1B}'), "{help}");
    }
    assert_holds(&folder.run("completions zsh", &[]).await.out, &["#compdef oas-mcp", "--allow-host"]);
    assert_eq!(folder.run("list --no-such-flag", &[]).await.code, 2);
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let child =
        folder.command("completions bash", &[]).stdout(writer).stderr(Stdio::piped()).spawn().unwrap();
    let output = child.wait_with_output().await.unwrap();
    assert!(output.status.success() && output.stderr.is_empty());
}

#[tokio::test]
async fn a_generated_package_holds_every_file_and_overwrites_none() {
    let folder = Folder::new();
    std::fs::create_dir(folder.0.path().join("spec")).unwrap();
    folder.write(
        "spec/main.yaml",
        &document("paths: {/a: {get: {}, post: {}, delete: {parameters: [{$ref: ../id.yaml}]}}}"),
    );
    folder.write("id.yaml", "{name: id, in: query}");
    assert_holds(
        &folder.run("generate spec/main.yaml --root . --allow write --out 2nd.try", &[]).await.out,
        &["2 tools"],
    );
    assert_holds(&folder.read("2nd.try/Cargo.toml"), &["name = \"mcp-2nd-try\""]);
    assert_holds(&folder.run("generate api.yaml --out 2nd.try", &[]).await.err, &["not empty"]);
    folder.write("bad.yaml", &document("paths: {/a: {$ref: '#/nowhere'}}"));
    assert_holds(&folder.run("generate bad.yaml --out bad", &[]).await.err, &["--> bad.yaml:3"]);
    assert_holds(
        &folder.run("generate 2nd.try/oas-mcp.toml --allow read --prefix p --out again", &[]).await.out,
        &["1 tool."],
    );
    assert_eq!(folder.read("again/api/id.yaml"), folder.read("id.yaml"));
    assert_holds(&folder.run("list again/oas-mcp.toml", &[]).await.out, &["p_get_a"]);

    folder.run("init spec/main.yaml --root . --reads post_a --out reads.toml", &[]).await;
    assert_holds(&folder.run("generate reads.toml --allow read --out reads", &[]).await.out, &["2 tools"]);

    folder.write("dotted.yaml", &document("paths: {/a: {post: {operationId: a.find}, put: {}}}"));
    let entries = "operations = {'POST /a'.enabled = true, 'PUT /a'.enabled = true}";
    folder.run("init dotted.yaml --prefix p --reads a.find --out dotted.toml", &[]).await;
    folder
        .write("own.toml", &format!("version = 1\ndocument = 'dotted.yaml'\nreads = ['a.find']\n{entries}"));
    let tools =
        "tools = { find = { method = 'GET', path = '/a' }, report = { method = 'POST', path = '/a' } }";
    folder.write(
        "declared.toml",
        &format!("version = 1\nbase_url = 'http://127.0.0.1:1'\nallow = 'write'\n{tools}"),
    );
    for policy in ["dotted", "own", "declared"] {
        let run = folder.run(&format!("generate {policy}.toml --allow read --out {policy}"), &[]).await;
        assert_holds(&run.out, &["1 tool."]);
    }
}

#[tokio::test]
async fn the_console_needs_its_token_its_own_site_and_a_confirmation() {
    let (folder, api) = (Folder::new(), Upstream::ok().await);
    let mut child = folder
        .command(&format!("console api.yaml --allow destructive --base-url {}", api.url), &[])
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let line = BufReader::new(child.stdout.take().unwrap()).lines().next_line().await.unwrap().unwrap();
    let (site, token) = line.rsplit(' ').next().unwrap().split_once("/?").unwrap();
    let send = format!("{token}&send&confirmed");
    for (query, header, status) in [
        ("send&confirmed", ("origin", site), 401),
        ("token=0&send&confirmed", ("origin", site), 401),
        (&send, ("origin", "http://other.example"), 403),
        (&send, ("host", "other.example"), 403),
        (&format!("{token}&send"), ("origin", site), 409),
        (&send, ("origin", site), 200),
    ] {
        let request =
            reqwest::Client::new().post(format!("{site}/tools/deletePet?{query}")).header(header.0, header.1);
        assert_eq!(
            request.body(r#"{"id": "a"}"#).send().await.unwrap().status(),
            status,
            "{query} {header:?}"
        );
    }
    assert_eq!(api.targets(), ["/pets/a"]);
}

#[tokio::test]
async fn no_settings_are_printed_that_leak_or_cannot_start() {
    let folder = Folder::new();
    for (flags, wanted) in [
        ("", "base URL is missing"),
        (" --base-url http://127.0.0.1:9 --header X-Key:hunter2", "--header-env"),
        (" --base-url http://127.0.0.1:9 --header X-Upstream:sk_live_1", "--header-env"),
        (" --base-url http://127.0.0.1:9 --timeout soon", "--timeout takes"),
        (" --transport http", "over stdio"),
    ] {
        let run = folder.run(&format!("config api.yaml --client cursor{flags}"), &[]).await;
        assert!(run.code == 1 && run.out.is_empty() && run.err.contains(wanted), "{}", run.err);
    }
    for secret in ["--header X-Upstream:sk_live_1", "--token-param client_secret=hunter2"] {
        assert_holds(&folder.run(&format!("init api.yaml {secret}"), &[]).await.err, &["no secret here"]);
    }
    assert_holds(&folder.run("init api.yaml --out p.cfg", &[]).await.err, &["ends in .toml"]);
    folder.run("init api.yaml --base-url http://127.0.0.1:9", &[]).await;
    assert_holds(&folder.run("config --client cursor", &[]).await.out, &["oas-mcp.toml"]);
    assert_holds(&folder.run("call oas-mcp.toml deletePet", &[]).await.err, &["`list` says why"]);
}
