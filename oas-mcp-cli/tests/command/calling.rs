//! `check`, `list` and `call`.

use oas_mcp_tests::*;
use serde_json::{Value, json};

use crate::{Folder, PETS};

#[tokio::test]
async fn check_and_list_account_for_every_operation() {
    let folder = Folder::new();
    let checked = folder.run("check api.yaml", &[]).await;
    assert_eq!((checked.code, &*checked.out), (0, "ok: 1 of 2 operations are tools\n"));
    let listed: Value = serde_json::from_str(&folder.run("list api.yaml --json", &[]).await.out).unwrap();
    assert_eq!(
        ["name", "method", "path", "risk"].map(|key| &listed["tools"][0][key]),
        ["getPet", "GET", "/pets/{id}", "read"]
    );
    assert_eq!(
        listed["skipped"],
        json!([{"method": "DELETE", "path": "/pets/{id}", "reason": "needs allow = destructive"}])
    );

    folder.write("api.yaml", &(document(PETS) + "  /x: {post: {requestBody: {$ref: '#/no'}}}"));
    assert_eq!(folder.run("check api.yaml", &[]).await.code, 0);
    let strict = folder.run("check api.yaml --strict", &[]).await;
    assert_eq!((strict.code, &*strict.out, strict.err.contains('\u{1b}')), (1, "", false));
    assert_holds(&strict.err, &["api.yaml:10:29"]);
}

#[tokio::test]
async fn a_flag_beats_a_variable_and_a_dry_run_shows_no_secret() {
    let (folder, api) =
        (Folder::new(), Upstream::always(Answer::status(200).body("text/plain", "\u{1b}[2Jhi")).await);
    let (by_flag, by_variable) = (format!("{}/flag", api.url), format!("{}/variable", api.url));
    let variables =
        [("OAS_MCP_BASE_URL", &*by_variable), ("OAS_MCP_AUTH_API_KEY", "key-secret"), ("T", "token-secret")];
    let line = r#"call api.yaml getPet {"id":"a"} --bearer-env T --header X-Version:2"#;
    assert_eq!(folder.run(line, &variables).await.out, "\\u001b[2Jhi\n");
    folder.run(&format!("{line} --base-url {by_flag}"), &variables).await;
    assert_eq!(api.targets(), ["/variable/pets/a?key=key-secret", "/flag/pets/a?key=key-secret"]);
    assert_eq!(api.last().header("authorization"), Some("Bearer token-secret"));

    let dry = folder.run(&format!("{line} --dry-run"), &variables).await;
    assert_eq!(
        dry.out,
        format!("GET {by_variable}/pets/a?key=REDACTED\nx-version: 2\nauthorization: Bearer REDACTED\n")
    );
    let unset = folder.run(line, &variables[..2]).await;
    assert_eq!((unset.code, api.seen().len()), (1, 2));
    assert_holds(&unset.err, &["the variable T"]);
}

#[tokio::test]
async fn the_log_has_a_span_for_each_call_and_no_argument_or_secret() {
    let (folder, api) = (Folder::new(), Upstream::ok().await);
    let line = format!(r#"call api.yaml getPet {{"id":"private"}} --base-url {}"#, api.url);
    let run = folder.run(&line, &[("RUST_LOG", "trace"), ("OAS_MCP_AUTH_API_KEY", "key-secret")]).await;
    assert_holds(
        &run.err,
        &["call{tool=\"getPet\"", "status=200", "reply_bytes=11", "request_bytes=0", "duration_ms="],
    );
    assert!(!run.err.contains("private") && !run.err.contains("key-secret"), "{}", run.err);
}

#[tokio::test]
async fn a_proxy_is_used_beyond_loopback_and_a_failed_handshake_is_named() {
    let (folder, proxy, api) = (Folder::new(), Upstream::ok().await, Upstream::ok().await);
    let line = |url: &str| format!(r#"call api.yaml getPet {{"id":"a"}} --base-url {url}"#);
    let variables = [("HTTP_PROXY", &*proxy.url), ("NO_PROXY", "")];
    // Only the proxy is told this name, so nothing looks it up.
    folder.run(&line("http://api.invalid"), &variables).await;
    folder.run(&line(&api.url), &variables).await;
    folder.run(&line(&api.url.replace("127.0.0.1", "localhost")), &variables).await;
    assert_eq!((proxy.targets(), api.seen().len()), (vec!["http://api.invalid/pets/a".to_owned()], 2));
    let run =
        folder.run(&line(&api.url.replace("http", "https")), &[("OAS_MCP_AUTH_API_KEY", "key-secret")]).await;
    assert_holds(&run.err, &["TLS handshake failed", "--ca-cert"]);
    assert!(!run.err.contains("key-secret"));
}

#[tokio::test]
async fn a_fetched_document_sends_no_header_or_credential_to_another_origin() {
    let (folder, api) = (Folder::new(), Upstream::ok().await);
    let text = document(&format!("servers: [{{url: '{}'}}]{PETS}", api.url));
    let mirror = Upstream::always(Answer::status(200).body("text/plain", text)).await;
    let site = Upstream::always(Answer::status(302).header("location", &mirror.url)).await;
    let line = format!(r#"call {}/spec getPet {{"id":"a"}} --source-header-env X-Key=K"#, site.url);
    let variables = [("K", "for-the-site"), ("OAS_MCP_AUTH_API_KEY", "key-secret")];

    let flag = format!("--allow-host {}", api.url.trim_start_matches("http://"));
    assert_holds(&folder.run(&line, &variables).await.err, &[&flag]);
    assert_eq!(
        (site.last().header("x-key"), mirror.last().header("x-key"), api.seen().len()),
        (Some("for-the-site"), None, 0)
    );
    folder.run(&format!("{line} {flag}"), &variables).await;
    assert_eq!(api.targets(), ["/pets/a?key=key-secret"]);
}

#[tokio::test]
async fn a_reference_that_a_client_did_not_expand_is_never_sent() {
    let (folder, api) = (Folder::new(), Upstream::ok().await);
    let line = format!(r#"call api.yaml getPet {{"id":"a"}} --base-url {}"#, api.url);
    for flag in ["--bearer-env T", "--header-env X-Key=T", "--header X-Key:${T}"] {
        let run = folder.run(&format!("{line} {flag}"), &[("T", "${env:T}")]).await;
        assert!(run.code == 1 && run.err.contains("expanded"), "{}", run.err);
    }
    let run = folder.run(&line, &[("OAS_MCP_AUTH_API_KEY", "${OAS_MCP_AUTH_API_KEY:-}")]).await;
    assert_holds(&run.err, &["OAS_MCP_AUTH_API_KEY", "counts as unset"]);
    assert_eq!(api.targets(), ["/pets/a"]);
}

#[tokio::test]
async fn a_download_reaches_a_pipe_byte_for_byte() {
    let file = format!("\u{FEFF}{}", "a,b\r\n".repeat(20_000));
    let api = Upstream::always(Answer::status(200).body("application/octet-stream", file.clone())).await;
    let line = format!(r#"call api.yaml getPet {{"id":"a"}} --base-url {}"#, api.url);
    assert!(Folder::new().run(&line, &[]).await.out == file);
}

#[tokio::test]
async fn a_large_reply_is_printed_whole() {
    let (table, archive) = ("a,b\r\n".repeat(20_000), vec![0; 8 << 20]);
    for (media_type, body) in [("text/csv", table.into_bytes()), ("application/zip", archive)] {
        let api = Upstream::always(Answer::status(200).body(media_type, body.clone())).await;
        let line = format!(r#"call api.yaml getPet {{"id":"a"}} --base-url {}"#, api.url);
        assert!(Folder::new().run(&line, &[]).await.out.as_bytes() == body, "{media_type}");
    }
}

#[tokio::test]
async fn call_saves_a_linked_file_in_the_download_folder() {
    let api = Upstream::always(Answer::status(200).body("application/pdf", "%PDF-1.7")).await;
    let folder = Folder::new();
    let options = format!("--base-url {}/v1 --links /files/* --download-dir saved", api.url);
    let run = folder.run(&format!(r#"call api.yaml {options} fetch_link {{"url":"/files/7"}}"#), &[]).await;
    let saved: Value = serde_json::from_str(&run.out).unwrap();
    assert_eq!(std::fs::read_to_string(saved["path"].as_str().unwrap()).unwrap(), "%PDF-1.7");
    assert_eq!(folder.read("saved/7.pdf"), "%PDF-1.7");
}

#[tokio::test]
async fn a_lenient_call_of_a_search_or_script_tool_drops_unknown_arguments() {
    let (folder, api) = (Folder::new(), Upstream::ok().await);
    for (tool, arguments, wanted) in [
        ("search_tools", r#""query":"pet""#, "getPet"),
        ("describe_tool", r#""names":["getPet"]"#, "getPet"),
        ("call_read_tool", r#""name":"getPet","arguments":{"id":"a"}"#, r#"{"ok":true}"#),
        ("run_read_script", r#""code":"return(6*7)""#, "42"),
    ] {
        let line = format!(
            r#"call api.yaml {tool} {{{arguments},"toolCallId":"c"}} --scripts --base-url {}"#,
            api.url
        );
        let strict = folder.run(&line, &[]).await;
        assert_holds(&strict.err, &["`toolCallId` is not known here"]);
        let lenient = folder.run(&format!("{line} --lenient"), &[]).await;
        assert_holds(&lenient.out, &[wanted]);
        assert_holds(&lenient.err, &["no such argument: `toolCallId`"]);
    }
}

#[tokio::test]
async fn a_pick_that_matches_nothing_leaves_a_program_the_whole_reply() {
    let (folder, api) = (Folder::new(), Upstream::ok().await);
    let line = format!(r#"call api.yaml getPet {{"id":"a","_pick":["typo"]}} --base-url {}"#, api.url);
    let run = folder.run(&line, &[]).await;
    assert_eq!((run.code, &*run.out), (0, "{\"ok\":true}\n"));
    assert_holds(&run.err, &["`_pick` is ignored, because the reply has no `typo`."]);
}

#[tokio::test]
async fn a_pick_of_a_field_that_the_first_page_lacks_reads_on() {
    let api = Upstream::start(|seen| match &*seen.target {
        "/pets/a" => Answer::json(json!({"data": [{"id": 1}, {"id": 2}]}))
            .header("link", "</pets/a?page=2>; rel=\"next\""),
        _ => Answer::json(json!({"data": [{"id": 3, "rare": true}]})),
    })
    .await;
    let folder = Folder::new();
    let call = async |path: &str| {
        let line = format!(
            r#"call api.yaml getPet {{"id":"a","_pick":["{path}"],"_max_items":9}} --base-url {}"#,
            api.url
        );
        folder.run(&line, &[]).await
    };
    let all = call("data.rare").await;
    assert_eq!(all.out.trim(), r#"{"data":[{},{},{"rare":true}]}"#);
    assert_holds(&all.err, &["One page has no `data.rare`"]);
    for typo in ["data.rar", "rare"] {
        let run = call(typo).await;
        assert_eq!((run.code, &*run.out), (1, ""));
        assert_holds(&run.err, &["matches nothing in the pages that were read", "It holds {data[{id}]}"]);
    }
}

#[tokio::test]
async fn a_lenient_delete_or_writing_script_drops_only_what_n8n_adds() {
    let (folder, api) = (Folder::new(), Upstream::ok().await);
    let n8n = r#""toolCallId":"c","sessionId":"s","action":"sendMessage","chatInput":"hi""#;
    for (tool, own) in [
        ("deletePet", r#""id":"a""#),
        ("call_destructive_tool", r#""name":"deletePet","arguments":{"id":"a"}"#),
        ("run_destructive_script", r#""code":"await(api.deletePet({id:'a'}))""#),
    ] {
        let call = async |more: &str| {
            let flags = format!("--lenient --scripts --allow destructive --base-url {}", api.url);
            folder.run(&format!("call api.yaml {tool} {{{own},{n8n}{more}}} {flags}"), &[]).await
        };
        let refused = call(r#","dryRun":true"#).await;
        assert_eq!(refused.code, 1, "{tool}");
        assert_holds(&refused.err, &["`dryRun`"]);
        assert_eq!(call("").await.code, 0, "{tool}");
    }
    assert_eq!(api.seen().len(), 3);
}

#[tokio::test]
async fn a_pick_is_not_judged_by_an_empty_or_a_failed_page() {
    let api = Upstream::start(|seen| {
        let first = |items: Value| Answer::json(items).header("link", "<?page=2>; rel=\"next\"");
        match &*seen.target {
            "/pets/empty" => first(json!([])),
            "/pets/broken" => first(json!([{"id": 1}])),
            "/pets/broken?page=2" => Answer::status(500),
            _ => Answer::json(json!([{"id": 2}])),
        }
    })
    .await;
    let folder = Folder::new();
    for (id, code, wanted) in [("empty", 1, "matches nothing"), ("broken", 0, "the next page failed")] {
        let line = format!(
            r#"call api.yaml getPet {{"id":"{id}","_pick":["rare"],"_max_items":9}} --base-url {}"#,
            api.url
        );
        let run = folder.run(&line, &[]).await;
        assert_holds(&run.err, &[wanted]);
        assert_eq!(run.code, code, "{id}");
    }
}
