//! What a new user meets first: `--help`, `list`, the search tools through `call`, and `config`.

use oas_mcp_tests::*;
use serde_json::{Value, json};

use crate::Folder;

/// A folder whose document has a read and a write for each of this many kinds of thing.
pub(crate) fn with_things(count: usize) -> Folder {
    let folder = Folder::new();
    folder.write("api.yaml", &things(count));
    folder
}

pub(crate) fn things(count: usize) -> String {
    let path = |n| format!("\n  /things{n}: {{get: {{operationId: get{n}}}, post: {{operationId: add{n}}}}}");
    document(&format!("paths:{}\n", (0..count).map(path).collect::<String>()))
}

#[tokio::test]
async fn help_groups_every_option_and_has_the_common_ones_first() {
    let folder = Folder::new();
    for name in ["serve", "init", "check"] {
        let help = folder.run(&format!("{name} --help"), &[]).await.out;
        let headings: Vec<&str> =
            help.lines().filter(|line| line.ends_with(':') && !line.starts_with(' ')).collect();
        assert_eq!(headings[..4], ["Arguments:", "Options:", "Common options:", "Tools:"], "{help}");
        assert!(!help.contains("Other options"), "a flag needs a group in cli/help.rs:\n{help}");
        assert_holds(&help, &["Common options:\n      --allow <RISK>"]);
    }
}

#[tokio::test]
async fn a_command_with_no_source_points_to_init() {
    let run = Folder::new().run("list", &[]).await;
    assert_eq!(run.code, 1);
    assert_holds(&run.err, &["no oas-mcp.toml in this folder", "`oas-mcp init "]);
}

#[tokio::test]
async fn list_counts_what_is_left_out_unless_it_is_asked_for_all() {
    let folder = with_things(30);
    let short = folder.run("list api.yaml --include *1", &[]).await.out;
    assert_holds(
        &short,
        &["54  matches no include pattern", "3  needs allow = write", "gets each of these tools"],
    );
    assert!(short.lines().count() < 15, "{short}");
    let all = folder.run("list api.yaml --include *1 --all", &[]).await.out;
    assert_holds(&all, &["POST /things21: needs allow = write", "GET /things29: matches no include pattern"]);
}

#[tokio::test]
async fn list_says_what_serve_gives_a_client() {
    let folder = with_things(40);
    for flags in
        ["", " --allow write", " --allow write --expose tools", " --scripts", " --expose search --scripts"]
    {
        let listed: Value =
            serde_json::from_str(&folder.run(&format!("list api.yaml --json{flags}"), &[]).await.out)
                .unwrap();
        let serve = folder.command(&format!("serve api.yaml --base-url http://127.0.0.1:9{flags}"), &[]);
        let client = rmcp::ServiceExt::serve((), rmcp::transport::TokioChildProcess::new(serve).unwrap())
            .await
            .unwrap();
        let served = client.list_all_tools().await.unwrap();
        assert_eq!(
            listed["client"]["tools"],
            served.iter().map(|tool| &*tool.name).collect::<Value>(),
            "{flags}"
        );
        let (said, real) =
            (listed["client"]["tokens"].as_u64().unwrap(), json!(served).to_string().len() as u64 / 4);
        assert!(said.abs_diff(real) <= real / 4, "{flags}: {said} tokens for {real}");
        if flags.is_empty() {
            let each =
                listed["tools"].as_array().unwrap().iter().map(|tool| tool["tokens"].as_u64().unwrap());
            assert_eq!(said, each.sum::<u64>());
        }
    }
    let text = folder.run("list api.yaml --allow write", &[]).await.out;
    assert_holds(
        &text,
        &["gets search tools in their place", "search_tools, describe_tool, call_read_tool, call_write_tool"],
    );
}

#[tokio::test]
async fn call_tries_the_search_tools() {
    let (folder, api) = (Folder::new(), Upstream::ok().await);
    let found = folder.run(r#"call api.yaml search_tools {"query":"pet"}"#, &[]).await;
    assert_holds(&found.out, &[r#""name":"getPet""#, "call_read_tool"]);
    assert_holds(
        &folder.run(r#"call api.yaml describe_tool {"name":"getPet"}"#, &[]).await.out,
        &["inputSchema"],
    );

    let through = |tool: &str, name: &str| {
        let arguments = json!({"name": name, "arguments": {"id": "7"}});
        format!("call api.yaml {tool} {arguments} --allow destructive --base-url {}", api.url)
    };
    assert_eq!(folder.run(&through("call_read_tool", "getPet"), &[]).await.code, 0);
    let refused = folder.run(&through("call_read_tool", "deletePet"), &[]).await;
    assert_holds(&refused.err, &["call it with call_destructive_tool"]);
    let dry = folder.run(&(through("call_destructive_tool", "deletePet") + " --dry-run"), &[]).await;
    assert_holds(&dry.out, &["DELETE ", "/pets/7"]);
    assert_eq!(api.targets(), ["/pets/7"]);
}

const ALTERNATIVES: &str = "
security: [{basic: []}, {token: []}, {query: []}, {sudo: []}]
components:
  securitySchemes:
    basic: {type: http, scheme: basic}
    token: {type: apiKey, in: header, name: Authorization}
    query: {type: apiKey, in: query, name: token}
    sudo: {type: apiKey, in: header, name: Sudo}
paths:
  /a: {get: {}, post: {security: [{token: [], sudo: []}]}}";

#[tokio::test]
async fn only_the_credentials_that_a_tool_still_needs_are_asked_for() {
    let folder = Folder::new();
    folder.write("api.yaml", &document(ALTERNATIVES));
    for (flags, named, missing) in [
        ("", &[][..], &["BASIC", "QUERY", "SUDO", "TOKEN"][..]),
        (" --bearer-env T", &["T"], &[]),
        (" --header-env authorization=T", &["T"], &[]),
        (" --bearer-env T --allow write", &["T"], &["SUDO"]),
    ] {
        let flags = format!("api.yaml --base-url http://127.0.0.1:9{flags}");
        let settings = folder.run(&format!("config --client cursor {flags}"), &[]).await.out;
        let settings: Value = serde_json::from_str(&settings).unwrap();
        let missing: Vec<String> = missing.iter().map(|scheme| format!("OAS_MCP_AUTH_{scheme}")).collect();
        let wanted: Vec<&str> = missing.iter().map(String::as_str).chain(named.iter().copied()).collect();
        assert_eq!(
            settings["mcpServers"]["test"]["env"].as_object().unwrap().keys().collect::<Vec<_>>(),
            wanted
        );

        let log = folder.run(&format!("serve {flags}"), &[("T", "a-token")]).await.err;
        assert_eq!(log.matches("no credential").count(), usize::from(!missing.is_empty()), "{log}");
        assert_eq!(log.contains("oas-mcp login "), named.is_empty(), "{log}");
        assert!(missing.iter().all(|variable| log.contains(variable)), "{log}");
    }
}

#[tokio::test]
async fn the_warning_has_the_sign_in_of_each_scheme_that_a_tool_needs() {
    let oauth = "{type: oauth2, flows: {password: {tokenUrl: /token, scopes: {}}}}";
    let folder = Folder::new();
    folder.write(
        "api.yaml",
        &document(&format!(
            "components: {{securitySchemes: {{one: {oauth}, two: {oauth}}}}}
paths: {{/a: {{get: {{security: [one: []]}}}}, /b: {{get: {{security: [two: []]}}}}}}"
        )),
    );
    let log = folder.run("serve api.yaml --base-url http://127.0.0.1:9", &[]).await.err;
    assert_holds(&log, &["you use: OAS_MCP_AUTH_ONE, OAS_MCP_AUTH_TWO.", "--scheme one`", "--scheme two`"]);
}

#[tokio::test]
async fn config_takes_the_base_url_from_its_variable() {
    let folder = Folder::new();
    let variable = [("OAS_MCP_BASE_URL", "http://127.0.0.1:9/v1")];
    let settings = folder.run("config api.yaml --client cursor", &variable).await.out;
    assert_holds(&settings, &["--base-url=http://127.0.0.1:9/v1"]);
    let settings =
        folder.run("config api.yaml --client cursor --base-url http://127.0.0.1:8", &variable).await.out;
    assert!(settings.contains("--base-url=http://127.0.0.1:8") && !settings.contains("/v1"), "{settings}");
    let run = folder
        .run("config api.yaml --client cursor", &[("OAS_MCP_BASE_URL", "http://u:hunter2@127.0.0.1")])
        .await;
    assert!(run.code == 1 && !(run.out + &run.err).contains("hunter2"));
}

#[tokio::test]
async fn an_error_in_a_declared_tool_says_what_to_do_and_not_that_it_carried_on() {
    let folder = Folder::new();
    let tool = "version = 1\n[tools.thing]\nmethod = 'GET'\npath = '/things/{uuid}'\n";
    folder.write("p.toml", tool);
    let run = folder.run("check p.toml", &[]).await;
    assert_eq!(run.code, 1);
    assert_holds(&run.err, &["`thing` has no input for the placeholder `{uuid}`\n"]);
    let advice = run.err.split("add `").nth(1).unwrap().split('`').next().unwrap();
    folder.write("p.toml", &format!("{tool}{advice}\n"));
    assert_eq!(folder.run("check p.toml", &[]).await.code, 0);

    folder.write("p.toml", &format!("{tool}{advice}\ninputs.other.in = 'path'\n"));
    assert_holds(&folder.run("check p.toml", &[]).await.err, &["no placeholder for the parameter `other`\n"]);
}

#[tokio::test]
async fn a_404_says_so_if_no_credential_was_sent() {
    let (folder, api) =
        (Folder::new(), oas_mcp_tests::Upstream::always(oas_mcp_tests::Answer::status(404)).await);
    let line = format!(r#"call api.yaml getPet {{"id":"7"}} --base-url {}"#, api.url);
    for (variables, is_anonymous) in [(&[][..], true), (&[("OAS_MCP_AUTH_API_KEY", "k-123456789")], false)] {
        let run = folder.run(&line, variables).await;
        let said = run.out + &run.err;
        assert!(said.contains("404") && said.contains("No credential was sent") == is_anonymous, "{said}");
    }
}
