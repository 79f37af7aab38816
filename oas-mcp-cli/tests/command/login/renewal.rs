//! Renewing a stored sign-in, and where its token may go.

use super::*;

const FAR_OFF: u64 = 1 << 40;

async fn signed_in() -> (Folder, Provider, PathBuf) {
    let (folder, provider) = (folder_with(CODE_FLOW), Provider::start().await);
    provider.sign_in(&folder).await;
    let path = stored(&folder, &provider);
    (folder, provider, path)
}

#[tokio::test]
async fn many_processes_spend_a_refresh_token_once() {
    let (folder, provider, path) = signed_in().await;
    provider.change(|state| state.delay_ms = 300);
    for round in 1..=2 {
        set_times(&path, 0, 0);
        for run in futures_util::future::join_all((0..6).map(|_| provider.run(&folder, "call me"))).await {
            assert_signed_in(&run);
        }
        assert_eq!(provider.token_requests().len(), 1 + round);
    }
}

#[tokio::test]
async fn a_401_renews_once_and_a_write_is_not_sent_again() {
    let (folder, provider, _) = signed_in().await;
    provider.change(|state| state.refuses_access_token = true);
    assert_signed_in(&provider.run(&folder, "call me").await);
    provider.change(|state| state.refuses_access_token = true);
    assert_fails(&provider.run(&folder, "call change --allow write").await, &["a second call"]);
    assert_signed_in(&provider.run(&folder, "call change --allow write").await);
    assert_eq!(provider.server.targets()[1..], ["/me", "/token", "/me", "/me", "/token", "/me"]);

    provider.change(|state| {
        state.refuses_access_token = true;
        state.fault = Some(Answer::json(json!({"access_token": "another-one"})));
    });
    assert_fails(&provider.run(&folder, "call me").await, &["did not accept", " login ", "--client-id app"]);
    assert_eq!(provider.server.targets()[7..], ["/me", "/token", "/me"]);
}

#[tokio::test]
async fn an_outage_of_the_provider_signs_nobody_out() {
    let (folder, provider, path) = signed_in().await;
    provider.change(|state| state.fault = Some(Answer::status(503)));
    set_times(&path, 0, FAR_OFF);
    assert_signed_in(&provider.run(&folder, "call me").await);
    set_times(&path, 0, 0);
    assert_fails(&provider.run(&folder, "call me").await, &["answered 503", "it is kept"]);
    for (fault, words) in [
        (Answer::json(json!({"ok": false, "error": "ratelimited"})), "ratelimited"),
        (Answer::status(403).body("text/html", "<h1>Blocked</h1>"), "Blocked"),
    ] {
        provider.change(|state| state.fault = Some(fault));
        assert_fails(&provider.run(&folder, "call me").await, &[words, "it is kept"]);
    }
    provider.change(|state| state.fault = None);
    assert_signed_in(&provider.run(&folder, "call me").await);
}

#[tokio::test]
async fn a_slow_provider_does_not_fail_a_call_whose_token_is_good() {
    let (folder, provider, path) = signed_in().await;
    let slow = Answer::status(503).after(std::time::Duration::from_secs(5));
    provider.change(|state| state.fault = Some(slow));
    set_times(&path, 0, FAR_OFF);
    assert_signed_in(&provider.run(&folder, "call me --timeout 4").await);
}

#[cfg(unix)]
#[tokio::test]
async fn a_signal_during_a_renewal_loses_no_token() {
    let (folder, provider, path) = signed_in().await;
    provider.change(|state| state.delay_ms = 2000);
    set_times(&path, 0, 0);
    let mut child = folder.command(&provider.line("call me"), &[]).stderr(Stdio::null()).spawn().unwrap();
    provider.server.until(|_| provider.token_requests().len() == 2).await;
    let kill = format!("kill -TERM {}", child.id().unwrap());
    assert!(std::process::Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    child.wait().await.unwrap();
    assert_signed_in(&provider.run(&folder, "call me").await);
    assert_eq!(provider.token_requests().len(), 2);
}

#[tokio::test]
async fn settings_for_a_client_hold_no_secret_token_parameter() {
    let line =
        "config api.yaml --client cursor --base-url http://127.0.0.1:1 --token-param client_assertion=abcdef";
    let run = folder_with(CODE_FLOW).run(line, &[]).await;
    assert_fails(&run, &["OAS_MCP_TOKEN_PARAM"]);
    assert!(!(run.out + &run.err).contains("abcdef"));
}

#[tokio::test]
async fn a_call_that_times_out_still_stores_the_new_token() {
    let (folder, provider, path) = signed_in().await;
    provider.change(|state| state.delay_ms = 3000);
    set_times(&path, 0, 0);
    assert_fails(&provider.run(&folder, "call me --timeout 1").await, &["timed out"]);
    assert_signed_in(&provider.run(&folder, "call me").await);
    assert_eq!(provider.token_requests().len(), 2);
}

#[tokio::test]
async fn a_revoked_refresh_token_is_not_sent_again() {
    let (folder, provider, _) = signed_in().await;
    provider.change(|state| state.is_revoked = true);
    let run = folder.run(&provider.line("call me --log debug"), &[]).await;
    assert_fails(
        &run,
        &["invalid_grant: [REDACTED] is revoked", " login ", "--scheme oauth --client-id app"],
    );
    assert_fails(&provider.run(&folder, "call me").await, &["expired or been revoked", " login "]);
    assert_eq!(provider.token_requests().len(), 2);
}

#[tokio::test]
async fn a_token_goes_to_its_own_origin_only_and_any_other_credential_wins() {
    let ((folder, provider, _), other) = (signed_in().await, Upstream::ok().await);
    folder.run(&format!("call api.yaml me --base-url {}", other.url), &[]).await;
    assert_eq!(other.last().header("authorization"), None);
    for (variable, authorization) in
        [("OAS_MCP_AUTH_OAUTH", Some("Bearer given")), ("OAS_MCP_AUTH_KEY", None)]
    {
        folder.run(&provider.line("call me"), &[(variable, "given")]).await;
        assert_eq!(provider.server.last().header("authorization"), authorization);
    }

    // A document from one site cannot spend the sign-in of another.
    let text = format!("{}servers: [{{url: '{}'}}]", folder.read("api.yaml"), provider.server.url);
    let (site, sent) =
        (Upstream::always(Answer::status(200).body("text/yaml", text)).await, provider.server.seen().len());
    assert_fails(&folder.run(&format!("call {}/api.yaml me", site.url), &[]).await, &["--allow-host"]);
    assert_eq!(provider.server.seen().len(), sent);
}

#[tokio::test]
async fn a_server_for_others_uses_a_sign_in_only_if_told_to() {
    let (folder, provider, _) = signed_in().await;
    std::fs::rename(folder.0.path().join("state"), folder.0.path().join("oas-mcp")).unwrap();
    let variables = [("OAS_MCP_STATE_DIR", "oas-mcp")];
    for (options, is_sent) in [
        ("", true),
        (" --public-host mcp.example", false),
        (" --public-host mcp.example --state-dir oas-mcp", true),
        (" --forward-header Authorization", false),
    ] {
        let line = provider
            .line(&format!("serve --transport http --bind 127.0.0.1:0 --allow-unauthenticated{options}"));
        let mut child = folder.command(&line, &variables).stderr(Stdio::piped()).spawn().unwrap();
        let mut log = BufReader::new(child.stderr.take().unwrap()).lines();
        let url = loop {
            let line = log.next_line().await.unwrap().unwrap();
            if let Some(url) = line.split(' ').find(|word| word.ends_with("/mcp")) {
                break url.to_owned();
            }
        };
        let (call, sent) = (
            json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "me"}}),
            provider.server.seen().len(),
        );
        let request = reqwest::Client::builder().no_proxy().build().unwrap().post(url).body(call.to_string());
        let request = request
            .header("content-type", "application/json")
            .header("accept", "application/json, text/event-stream");
        request.send().await.unwrap().text().await.unwrap();
        assert_eq!(provider.server.seen()[sent].header("authorization").is_some(), is_sent, "{options}");
    }
}

#[tokio::test]
async fn settings_for_a_client_lead_to_a_store_that_a_variable_has_moved() {
    let (folder, provider, _) = signed_in().await;
    assert_holds(&provider.run(&folder, "config --client cursor").await.out, &["--state-dir="]);
}

#[tokio::test]
async fn settings_for_a_client_name_no_variable_once_the_user_has_signed_in() {
    let (folder, provider, _) = signed_in().await;
    let names_variable =
        async || provider.run(&folder, "config --client cursor").await.out.contains("OAS_MCP_AUTH_");
    assert!(!names_variable().await);
    provider.run(&folder, "logout").await;
    assert!(names_variable().await);
}

#[tokio::test]
async fn settings_for_a_client_keep_the_variable_of_a_scheme_that_the_sign_in_does_not_cover() {
    let (folder, provider, _) = signed_in().await;
    let wider = folder
        .read("api.yaml")
        .replace("securitySchemes: {", "securitySchemes: {admin: {type: http, scheme: bearer}, ")
        .replace("security: []", "security: [{admin: []}]");
    folder.write("api.yaml", &wider);
    let settings = provider.run(&folder, "config --client cursor").await.out;
    assert!(
        settings.contains("OAS_MCP_AUTH_ADMIN") && !settings.contains("OAS_MCP_AUTH_OAUTH"),
        "{settings}"
    );
}
