//! `init` writes what the user asked for, in a file that can be read.

use oas_mcp_tests::*;

use crate::Folder;
use crate::first_steps::{things, with_things};
use crate::policies::tools;

const POLICY: &str = "oas-mcp.toml";

fn append(folder: &Folder, text: &str) {
    folder.write(POLICY, &(folder.read(POLICY) + text));
}

#[tokio::test]
async fn included_writes_are_on_and_a_later_entry_counts() {
    let folder = with_things(30);
    let run = folder.run("init api.yaml --allow write --include get1 --include add2*", &[]).await;
    assert_holds(&run.out, &["12 operations on, 0 off"]);
    append(&folder, "\n[operations.'POST /things3']\nenabled = true\n");
    let before = tools(&folder, POLICY).await;
    assert_eq!((before.len(), &before[..3]), (13, &["get1", "add2", "add3"].map(String::from)[..]));

    // Only what the patterns match is news, and it stays off.
    folder.write("api.yaml", &(things(31) + "  /more: {post: {operationId: add2more}}"));
    assert_eq!(tools(&folder, POLICY).await, before);
    assert_eq!(
        folder.run("refresh", &[]).await.out,
        "recorded POST /things3 for the first time\nadded    POST /more (write, off)\n"
    );
    assert_eq!(tools(&folder, POLICY).await, before);
}

#[tokio::test]
async fn allow_alone_and_include_alone_turn_no_write_on() {
    for (flags, hint) in
        [("--allow write", "--allow alone is a ceiling"), ("--include *0", "With --allow write")]
    {
        let folder = with_things(1);
        assert_holds(&folder.run(&format!("init api.yaml {flags}"), &[]).await.out, &[hint]);
        assert_eq!(tools(&folder, POLICY).await, ["get0"]);
    }
}

#[tokio::test]
async fn check_tells_of_an_entry_that_a_stored_pattern_keeps_off() {
    let folder = with_things(2);
    folder.write(
        POLICY,
        "version = 1\ndocument = 'api.yaml'\ninclude = ['get0']\n[operations.'GET /things1']\nenabled = true",
    );
    let run = folder.run("check --strict", &[]).await;
    assert_eq!((run.code, tools(&folder, POLICY).await), (0, vec!["get0".to_owned()]));
    assert_holds(&run.err, &["despite `enabled = true`", "`GET /things1` matches no include pattern"]);
}

#[tokio::test]
async fn run_options_become_the_policys_defaults_and_no_secret_does() {
    let (folder, api) = (with_things(1), Upstream::ok().await);
    for flag in
        ["--header X-Key:hunter2", "--bearer-env hunter2-is-the-token", "--timeout 0", "--max-in-flight 0"]
    {
        let run = folder.run(&format!("init api.yaml {flag}"), &[]).await;
        assert!(run.code == 1 && run.err.contains(" takes ") && !run.err.contains("hunter2"), "{}", run.err);
    }
    let flags = "--bearer-env T --header X-Version:2 --timeout 5 --retries 0 --confirm --download-dir saved";
    folder.run(&format!("init api.yaml --base-url {} {flags}", api.url), &[("T", "hunter2")]).await;
    assert!(!folder.read(POLICY).contains("hunter2"));
    let run = folder.run("call oas-mcp.toml get0", &[("T", "hunter2")]).await;
    assert_eq!(run.code, 0, "{}", run.err);
    assert_eq!(
        (api.last().header("authorization"), api.last().header("x-version")),
        (Some("Bearer hunter2"), Some("2"))
    );
}

#[tokio::test]
async fn a_large_api_gets_a_line_for_each_operation_after_a_short_policy() {
    let folder = with_things(50);
    assert_holds(&folder.run("init api.yaml", &[]).await.out, &["50 operations on, 50 off"]);
    let text = folder.read(POLICY);
    let (head, inventory) = text.split_once("[inventory]\n").unwrap();
    assert!(head.lines().count() < 45 && inventory.lines().count() == 100, "{text}");
    assert_eq!(folder.run("refresh --check", &[]).await.code, 0);

    folder.run("init api.yaml --full --out full.toml", &[]).await;
    assert_holds(&folder.read("full.toml"), &["[operations.\"POST /things49\"]\nenabled = false\nseen = "]);
    assert_eq!(tools(&folder, POLICY).await, tools(&folder, "full.toml").await);
}

#[tokio::test]
async fn an_entry_wins_over_its_line_and_takes_the_rest_from_it() {
    let folder = with_things(21);
    folder.run("init api.yaml", &[]).await;
    let entries = [
        ("POST /things0", "enabled = true"),
        ("get /things1", "enabled = false"),
        ("POST /things1", "name = 'off'"),
    ];
    for (key, rule) in entries {
        append(&folder, &format!("\n[operations.'{key}']\n{rule}\n"));
    }
    assert_eq!(tools(&folder, POLICY).await[..3], ["get0", "add0", "get2"]);
    assert_eq!(folder.run("refresh --check", &[]).await.code, 0);

    // A line's own rules are never dropped in silence.
    let line = "\"POST /things0\" = { ";
    folder.write(POLICY, &folder.read(POLICY).replace(line, &format!("{line}omit = ['a'], ")));
    assert_holds(&folder.run("check", &[]).await.err, &["`POST /things0` is listed twice"]);
}

#[tokio::test]
async fn refresh_finds_in_an_inventory_what_it_finds_in_entries() {
    let changed = (things(22).replace("/things0:", "/moved0:").replace("/things1:", "/moved1:"))
        .replace("get2}", "purgeTwo}")
        .replace("get3}", "purgeThree}")
        .replace("  /things4: {get: {operationId: get4}, post: {operationId: add4}}\n", "");
    let mut outcomes = Vec::new();
    for flags in ["", " --full"] {
        let folder = with_things(21);
        folder.run(&format!("init api.yaml{flags}"), &[]).await;
        if flags.is_empty() {
            for key in ["get /things0", "GET /things2", "GET /things4"] {
                append(&folder, &format!("\n# ours\n[operations.'{key}']\nenabled = true\n"));
            }
        }
        folder.write("api.yaml", &changed);
        let run = folder.run("refresh", &[]).await;
        assert_eq!((run.code, folder.run("refresh --check", &[]).await.code), (0, 0), "{}", run.err);
        let mut report: Vec<String> = run.out.lines().map(str::to_lowercase).collect();
        report.sort();
        if flags.is_empty() {
            let text = folder.read(POLICY);
            assert_holds(&text, &["\n\"GET /things21\" = { enabled = false, seen = "]);
            assert_eq!(text.matches("# ours").count(), 3);
        }
        outcomes.push((report, tools(&folder, POLICY).await));
    }
    assert_eq!(outcomes[0], outcomes[1]);
    let (report, tools) = &outcomes[0];
    assert_eq!(
        (report.len(), tools.len(), &tools[..3]),
        (10, 18, &["get0", "get1", "get5"].map(String::from)[..])
    );
}
