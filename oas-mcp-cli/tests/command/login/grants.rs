//! Each way to sign in, and what is refused before anything is sent.

use super::*;

#[tokio::test]
async fn the_browser_flow_uses_pkce_and_asks_for_the_selected_tools_scopes() {
    let (folder, provider) = (folder_with(CODE_FLOW), Provider::start().await);
    for (options, scope) in [("", "read"), (" --allow write", "read write"), (" --scope a --scope b", "a b")]
    {
        let line = provider
            .line(&format!("login --client-id app --no-browser --token-param audience=pets{options}"));
        let (asked, run) = in_browser(folder.command(&line, &[]), consent).await;
        let host = provider.server.url.trim_start_matches("http://");
        assert_holds(&run.err, &[&format!("Tokens:   {host}"), &format!("Signed in to {host}")]);
        let sent = provider.token_requests().pop().unwrap();
        assert_eq!(
            ["scope", "tenant", "audience", "code_challenge_method"].map(|name| &*asked[name]),
            [scope, "a", "pets", "S256"]
        );
        assert_eq!(["code", "client_id", "audience"].map(|name| &*sent[name]), ["the-code-1", "app", "pets"]);
        assert_eq!(challenge_of(&sent["code_verifier"]), asked["code_challenge"]);
        assert_eq!(sent["redirect_uri"], asked["redirect_uri"]);
    }
    assert_signed_in(&provider.run(&folder, "call me").await);
    provider.run(&folder, "call health").await;
    assert_eq!(
        (&*provider.server.last().target, provider.server.last().header("authorization")),
        ("/health", None)
    );
    assert_holds(&provider.run(&folder, "call me --dry-run").await.out, &["authorization: Bearer REDACTED"]);
    let marker = provider.run(&folder, r#"call change {"a":"[REDACTED]"} --allow write"#).await;
    assert_fails(&marker, &["a secret that this server hid"]);
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn the_users_browser_is_opened_at_the_address() {
    let (folder, provider) = (folder_with(CODE_FLOW), Provider::start().await);
    folder.write("browser.sh", r#"echo "$1" > draft; mv draft opened"#);
    let command =
        folder.command(&provider.line("login --client-id app"), &[("BROWSER", "/bin/sh browser.sh")]);
    let (_, run) = in_browser(command, |state| {
        for _ in (0..3000).take_while(|_| !folder.0.path().join("opened").exists()) {
            std::thread::sleep(std::time::Duration::from_millis(10));
        }
        consent(state)
    })
    .await;
    assert_holds(&run.err, &[&format!("  {}", folder.read("opened")), "Signed in"]);
}

#[tokio::test]
async fn a_denial_or_a_forged_answer_keeps_the_earlier_sign_in() {
    let (folder, provider) = (folder_with(CODE_FLOW), Provider::start().await);
    provider.sign_in(&folder).await;
    let line = provider.line(&format!("login --client-id app --no-browser --issuer {}", provider.server.url));
    for (answer, message) in [
        (
            "error=access_denied&error_description=No%1B%0Athanks&state=STATE",
            "access was denied (access_denied: No\\u001b thanks)",
        ),
        ("code=c&state=forged", "wrong `state`"),
        ("code=c", "wrong `state`"),
        ("code=c&state=STATE&iss=https://other.example", "another issuer"),
    ] {
        let (_, run) = in_browser(folder.command(&line, &[]), |state| answer.replace("STATE", state)).await;
        assert_fails(&run, &[message]);
    }
    assert_eq!(provider.token_requests().len(), 1);
    assert_signed_in(&provider.run(&folder, "call me").await);
}

#[tokio::test]
async fn an_issuer_serves_a_document_with_no_scheme_and_a_client_with_a_secret() {
    let (folder, provider) = (Folder::new(), Provider::start().await);
    folder.write("api.yaml", &document("paths: {/me: {get: {operationId: me}}}"));
    assert_fails(
        &provider.run(&folder, "login --client-id app").await,
        &["no way for a person", "--issuer URL"],
    );
    assert_fails(&provider.run(&folder, "call me").await, &["--issuer URL --client-id ID`"]);

    // The system never hands out a port this low, so no other test can take it before `login` listens on it.
    let port =
        (20_000..30_000).find(|port| std::net::TcpListener::bind(("127.0.0.1", *port)).is_ok()).unwrap();
    let redirect = format!("http://localhost:{port}/back");
    let line = provider.line(&format!(
        "login --issuer {}/ --client-id app --client-secret-env S --redirect-uri {redirect} --no-browser",
        provider.server.url
    ));
    let (asked, _) = in_browser(folder.command(&line, &[("S", "s3cret&more")]), consent).await;
    assert_eq!(
        ["redirect_uri", "scope", "prompt"].map(|name| &*asked[name]),
        [&*redirect, "openid offline_access", "consent"]
    );
    provider.change(|state| state.refuses_access_token = true);
    assert_signed_in(&provider.run(&folder, "call me").await);
    let secrets: Vec<String> =
        provider.token_requests().iter().map(|form| form["client_secret"].clone()).collect();
    assert_eq!(secrets, ["s3cret&more"; 2]);

    assert_holds(&provider.run(&folder, "logout").await.err, &["Signed out", "has revoked"]);
    assert_eq!(fields(provider.server.last().text())["token"], "refresh-token-2");
    assert_fails(&provider.run(&folder, "call me").await, &["No credential was sent"]);
    assert_holds(&provider.run(&folder, "logout").await.err, &["not signed in"]);
}

#[tokio::test]
async fn a_sign_in_through_an_issuer_stands_in_for_a_key_in_the_authorization_header() {
    let (folder, provider) = (Folder::new(), Provider::start().await);
    let api = "
components: {securitySchemes: {key: {type: apiKey, in: header, name: Authorization}}}
paths: {/me: {get: {operationId: me, security: [{key: []}]}}}";
    folder.write("api.yaml", &document(api));
    let names_variable =
        async || provider.run(&folder, "config --client cursor").await.out.contains("OAS_MCP_AUTH_KEY");
    assert!(names_variable().await);

    let line = provider.line(&format!("login --client-id app --no-browser --issuer {}", provider.server.url));
    in_browser(folder.command(&line, &[]), consent).await;
    assert_signed_in(&provider.run(&folder, "call me").await);
    assert!(!names_variable().await);
}

#[tokio::test]
async fn the_device_flow_polls_until_the_user_has_answered() {
    let (folder, provider) = (Folder::new(), Provider::start().await);
    folder.write(
        "api.yaml",
        &api_with("{oauth: {type: openIdConnect, openIdConnectUrl: /.well-known/openid-configuration}}"),
    );
    let run = provider.run(&folder, "login --client-id app --device").await;
    assert_holds(&run.err, &["/enter", "ABCD-EFGH", "read offline_access", "Signed in"]);
    assert_eq!(provider.token_requests().len(), 2);
    for (code, message) in [("access_denied", "access was denied"), ("expired_token", "the code expired")] {
        provider.change(|state| state.fault = Some(oauth_error(code, "")));
        assert_fails(&provider.run(&folder, "login --client-id app --device").await, &[message]);
    }
    assert_signed_in(&provider.run(&folder, "call me").await);
}

#[tokio::test]
async fn signing_out_sends_nothing_to_a_host_that_only_the_document_vouches_for() {
    let (folder, provider, other) = (Folder::new(), Provider::start().await, Upstream::ok().await);
    let own = &provider.server.url;
    let metadata = Upstream::always(Answer::json(serde_json::json!({
        "device_authorization_endpoint": format!("{own}/device"),
        "token_endpoint": format!("{own}/token"),
        "revocation_endpoint": format!("{}/revoke", other.url),
    })))
    .await;
    let api = format!(
        "components: {{securitySchemes: {{oidc: {{type: openIdConnect, openIdConnectUrl: '{}/metadata'}}}}}}
paths: {{/me: {{get: {{operationId: me, security: [{{oidc: []}}]}}}}}}",
        metadata.url
    );
    folder.write("api.yaml", &document(&api));
    assert_holds(&provider.run(&folder, "login --client-id app --device").await.err, &["Signed in"]);
    assert_holds(&provider.run(&folder, "logout").await.err, &["Signed out"]);
    assert!(other.seen().is_empty());
}

#[tokio::test]
async fn a_password_comes_from_standard_input_and_goes_to_a_relative_url() {
    let (folder, provider) = (folder_with("{password: {tokenUrl: token}}"), Provider::start().await);
    let base = format!("api.yaml --base-url {}/v1", provider.server.url);
    assert_fails(&folder.run(&format!("login {base}"), &[]).await, &["pipe the password"]);
    for (options, input, message) in [
        (" --username ann", "wrong\n", "401 (Incorrect password)"),
        ("", "ann\r\n pass word \r\n", "Signed in"),
    ] {
        let mut command = folder.command(&format!("login {base}{options}"), &[]);
        let mut child = command.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).await.unwrap();
        assert_holds(&String::from_utf8(child.wait_with_output().await.unwrap().stderr).unwrap(), &[message]);
    }
    let seen = provider.server.last();
    assert_eq!(
        (&*seen.target, seen.text()),
        ("/v1/token", "grant_type=password&username=ann&password=%20pass%20word%20&scope=read")
    );
    assert!(!std::fs::read_to_string(stored(&folder, &provider)).unwrap().contains("pass word"));
    assert_signed_in(&folder.run(&format!("call {base} me"), &[]).await);
}

#[tokio::test]
async fn swagger_names_its_flows_in_its_own_way() {
    let (folder, provider) = (Folder::new(), Provider::start().await);
    folder.write(
        "api.yaml",
        "{swagger: '2.0', info: {title: T, version: '1'}, paths: {/me: {get: {operationId: me, security: [{oauth: [read]}]}}},
          securityDefinitions: {oauth: {type: oauth2, flow: accessCode, authorizationUrl: /authorize, tokenUrl: /token}}}",
    );
    provider.sign_in(&folder).await;
    assert_signed_in(&provider.run(&folder, "call me").await);
}

#[tokio::test]
async fn what_cannot_work_or_is_unsafe_is_refused_before_anything_is_sent() {
    let (provider, other) = (Provider::start().await, Upstream::ok().await);
    let code = |page: &str, token: &str| {
        format!("{{authorizationCode: {{authorizationUrl: '{page}', tokenUrl: '{token}'}}}}")
    };
    let allow = format!("--allow-host {}", other.url.trim_start_matches("http://"));
    for (flows, options, message) in [
        (CODE_FLOW.to_owned(), "--no-browser", "--client-id is needed"),
        (CODE_FLOW.to_owned(), "--device", "no device flow"),
        (CODE_FLOW.to_owned(), "--username ann", "password flow"),
        (CODE_FLOW.to_owned(), "--scheme nope", "it has `oauth`, `key`"),
        (CODE_FLOW.to_owned(), "--scheme key", "takes no bearer token"),
        (CODE_FLOW.to_owned(), "--client-secret-env UNSET_SECRET", "UNSET_SECRET"),
        (CODE_FLOW.to_owned(), "--token-param state=1", "cannot set `state`"),
        (CODE_FLOW.to_owned(), "--client-id a --redirect-uri https://app.invalid/", "on this machine"),
        ("{implicit: {authorizationUrl: /authorize}}".to_owned(), "--no-browser", "only the implicit flow"),
        (code("file:///etc/passwd", "/token"), "--no-browser", "must be https"),
        (code("http://login.invalid/", "/token"), "--no-browser", "is not https"),
        (code("/authorize", ""), "--no-browser", "missing or incomplete"),
        (code("/authorize", &other.url), "--no-browser", &allow),
        (code(&other.url, &other.url), "--client-secret-env S", &allow),
        (format!("{{password: {{tokenUrl: '{}'}}}}", other.url), "--username ann", &allow),
    ] {
        let run =
            folder_with(&flows).run(&provider.line(&format!("login {options}")), &[("S", "secret")]).await;
        assert_fails(&run, &[message]);
    }
    assert_eq!((provider.server.seen().len(), other.seen().len()), (0, 0));
}

#[cfg(unix)]
#[tokio::test]
async fn the_command_in_an_error_works_in_any_shell_and_the_server_needs_no_restart() {
    use rmcp::ServiceExt;

    let (folder, provider) = (Folder::new(), Provider::start().await);
    let scheme = format!("{{type: oauth2, flows: {CODE_FLOW}}}");
    let text = api_with(&format!("{{oauth: {scheme}, other: {scheme}, key: {scheme}}}"))
        .replace("oauth:", "'o`$(x)':");
    folder.write("it's $a&b.yaml", &text);
    let mut serve = folder.command("serve --allow write", &[("OAS_MCP_BASE_URL", &provider.server.url)]);
    serve.args(["it's $a&b.yaml", "--include", "* /me"]);
    let client = ().serve(rmcp::transport::TokioChildProcess::new(serve).unwrap()).await.unwrap();
    let error = text_of(&client.call_tool(request("change", json!({}))).await.unwrap());
    let command = error.split('`').find(|part| part.contains(" login ")).unwrap();

    let shell = |line: String| {
        let mut shell = tokio::process::Command::new("/bin/sh");
        shell.args(["-c", &line]).env_clear().current_dir("/").kill_on_drop(true);
        shell
    };
    let (asked, run) = in_browser(shell(format!("{command} --client-id app --no-browser")), consent).await;
    assert_eq!((run.code, &*asked["scope"]), (0, "read write"), "{}", run.err);
    assert_holds(
        &text_of(&client.call_tool(request("change", json!({}))).await.unwrap()),
        &["Bearer [REDACTED]"],
    );

    // Once there has been a sign-in, the command says how it was made.
    provider.change(|state| state.is_revoked = true);
    let error = text_of(&client.call_tool(request("me", json!({}))).await.unwrap());
    let command = error.split('`').find(|part| part.contains(" login ")).unwrap();
    assert_eq!(in_browser(shell(command.to_owned()), consent).await.1.code, 0);
    assert_holds(
        &text_of(&client.call_tool(request("me", json!({}))).await.unwrap()),
        &["Bearer [REDACTED]"],
    );

    folder.write("api.yaml", &text);
    assert_fails(&provider.run(&folder, "login").await, &["`o`$(x)`, `key`; choose one with --scheme"]);
}

#[tokio::test]
async fn the_command_in_an_error_holds_no_secret_of_the_document() {
    let (folder, provider) = (folder_with(CODE_FLOW), Provider::start().await);
    let site = Upstream::always(Answer::status(200).body("text/yaml", folder.read("api.yaml"))).await;
    let line = format!(
        "call {}/api.yaml?v=2&token=hunter2&Sig=hunter2&code=hunter2&%6Awt=hunter2&hunter2hunter2hunter2 me --source-header X-Doc:hunter2 --token-param api_key=hunter2 --base-url {}",
        site.url, provider.server.url
    );
    let run = folder.run(&line, &[]).await;
    assert_fails(&run, &["api.yaml?v=2&token=REDACTED&Sig=REDACTED", "X-Doc: REDACTED", "api_key=REDACTED"]);
    assert!(!run.err.contains("hunter2"), "{}", run.err);
}
