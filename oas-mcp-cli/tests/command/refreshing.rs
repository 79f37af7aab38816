//! `refresh` never exposes more than before, and a change in our rules is no change in the document.

use oas_mcp_tests::*;
use serde_json::{Value, json};

use crate::Folder;
use crate::policies::tools;

const POLICY: &str = "oas-mcp.toml";

/// A folder with a document of these paths, and a hand-written policy.
fn with_policy(paths: &str, policy: &str) -> Folder {
    let folder = Folder::new();
    set_paths(&folder, paths);
    folder.write(POLICY, &format!("version = 1\ndocument = 'api.yaml'\nallow = 'destructive'\n{policy}\n"));
    folder
}

/// As [`with_policy`], once `refresh` has recorded every operation.
async fn recorded(paths: &str, policy: &str) -> Folder {
    let folder = with_policy(paths, policy);
    refresh_to(&folder, paths).await;
    folder
}

fn set_paths(folder: &Folder, paths: &str) {
    folder.write("api.yaml", &document(&format!("paths: {{/health: {{get: {{}}}}, {paths}}}")));
}

/// Changes the document, and returns what `refresh` prints. `--check` must agree with it before and after.
async fn refresh_to(folder: &Folder, paths: &str) -> String {
    set_paths(folder, paths);
    let before = folder.read(POLICY);
    let check = folder.run("refresh --check", &[]).await;
    assert_eq!((check.code, folder.read(POLICY)), (1, before));
    let run = folder.run("refresh", &[]).await;
    assert_eq!((run.code, &run.out), (0, &check.out), "{}", run.err);
    assert_eq!(folder.run("refresh --check", &[]).await.code, 0);
    run.out
}

fn edit(folder: &Folder, from: &str, to: &str) {
    let text = folder.read(POLICY);
    assert!(text.contains(from), "{text}");
    folder.write(POLICY, &text.replace(from, to));
}

#[tokio::test]
async fn choices_follow_a_renamed_placeholder() {
    let api = Upstream::start(|seen| Answer::json(json!({"name": seen.target, "email": "private"}))).await;
    let paths = "'/orgs/{org}/users/{id}': {get: {operationId: getUser}, delete: {operationId: deleteUser}}";
    let entries = "# first\n[operations.\"DELETE /orgs/{org}/users/{id}\"] # beside\nenabled = false\n";
    let more = "# second\n[operations.\"GET /orgs/{org}/users/{id}\"]\n# ours\narguments.org.value = 'acme' # why\npick = ['name']\n";
    let folder = with_policy(paths, &format!("{entries}\n{more}"));
    let renamed =
        |text: &str| text.replace("{id}", "{userId}").replace("{org}", "{team}").replace(".org.", ".team.");

    let out = refresh_to(&folder, &renamed(paths)).await;
    assert_holds(&out, &["moved    DELETE /orgs/{org}/users/{id} -> DELETE /orgs/{team}/users/{userId}"]);
    assert_eq!(tools(&folder, POLICY).await, ["get_health", "getUser"]);
    let call = format!(r#"call {POLICY} getUser {{"userId":"7"}} --base-url {}"#, api.url);
    assert_eq!(folder.run(&call, &[]).await.out.trim(), r#"{"name":"/orgs/acme/users/7"}"#);
    let text = folder.read(POLICY);
    assert!(text.find(&renamed(entries)).expect(&text) < text.find(&renamed(more)).expect(&text));
}

#[tokio::test]
async fn an_inline_entry_moves_too() {
    let policy =
        "operations = {'GET /a/{x}' = {arguments = {x = {name = 'z'}}}, 'PUT /b/{x}' = {enabled = false}}";
    let folder = with_policy("", policy);
    refresh_to(&folder, "'/a/{y}': {get: {operationId: a}}, '/b/{y}': {put: {}}").await;
    assert_eq!(tools(&folder, POLICY).await, ["get_health", "a"]);
    assert_holds(&folder.read(POLICY), &["y = {name = 'z'}"]);
}

#[tokio::test]
async fn an_entry_follows_its_operation_id_unless_that_is_riskier() {
    let paths = "/a: {get: {operationId: a}}, /b: {get: {operationId: b}}, /c: {get: {operationId: c}}";
    let folder =
        recorded(paths, "[operations.'GET /a']\nname = 'ours'\n[operations.'GET /b']\nenabled = false").await;
    let moved =
        "/v2/a: {get: {operationId: a}}, /v2/b: {get: {operationId: b}}, /c: {post: {operationId: c}}";
    let out = refresh_to(&folder, moved).await;
    assert_holds(&out, &["moved    GET /c -> POST /c: risk read -> write; so it is turned off"]);
    assert_eq!(tools(&folder, POLICY).await, ["get_health", "ours"]);
}

#[tokio::test]
async fn a_restriction_that_loses_its_operation_turns_the_unlisted_ones_off() {
    let restrictions = [
        "enabled = false",
        "pick = ['a']",
        "risk = 'write'",
        "arguments.id.value = 1",
        "arguments.q.hidden = true",
    ];
    // The first has moved out of sight, and the second has two candidates.
    for paths in ["'/people/{id}': {post: {}}", "'/users/{a}': {get: {}}, '/users/{b}': {get: {}}"] {
        for restriction in restrictions {
            let kept = "[operations.'GET /health']";
            let folder = with_policy("", &format!("{kept}\n[operations.'GET /users/{{id}}']\n{restriction}"));
            assert_holds(
                &refresh_to(&folder, paths).await,
                &["off, since it may be what `GET /users/{id}` was"],
            );
            assert_eq!(tools(&folder, POLICY).await, ["get_health"]);
        }
    }
    let folder = with_policy("", "[operations.'GET /gone']\ntitle = 'No restriction'");
    refresh_to(&folder, "/new: {get: {}}").await;
    assert_eq!(tools(&folder, POLICY).await, ["get_health", "get_new"]);
}

#[tokio::test]
async fn operations_and_placeholders_that_change_places_are_turned_off() {
    let paths = "/a: {get: {operationId: a}}, /b: {get: {operationId: b}}, '/c/{x}/{y}': {get: {}}";
    let policy =
        "[operations.'GET /a']\nenabled = false\n[operations.'GET /c/{x}/{y}']\narguments.x.value = 1";
    let folder = recorded(paths, policy).await;
    let swapped = "/a: {get: {operationId: b}}, /b: {get: {operationId: a}}, '/c/{y}/{x}': {get: {}}";
    let out = refresh_to(&folder, swapped).await;
    assert_holds(&out, &["GET /b: another operation may have taken its place; so it is turned off"]);
    assert_eq!(tools(&folder, POLICY).await, ["get_health"]);
}

#[tokio::test]
async fn placeholders_that_change_places_while_their_path_moves_are_turned_off() {
    let paths = |path: &str| format!("'{path}': {{get: {{operationId: getTicket}}}}");
    for (path, is_on) in [("/v2/orgs/{org}/tickets/{id}", true), ("/v2/orgs/{id}/tickets/{org}", false)] {
        let folder = recorded(&paths("/orgs/{org}/tickets/{id}"), "arguments.org.value = 'acme'").await;
        refresh_to(&folder, &paths(path)).await;
        assert_eq!(tools(&folder, POLICY).await.contains(&"getTicket".to_owned()), is_on, "{path}");
    }
}

#[tokio::test]
async fn an_operation_does_not_move_past_a_pattern() {
    let paths = |path: &str| {
        format!("/in/1: {{get: {{}}}}, /out/1: {{get: {{}}}}, {path}: {{get: {{operationId: it}}}}")
    };
    for (patterns, doubt) in [
        ("exclude = ['/out/*']", "`exclude` no longer matches it"),
        ("include = ['/in/*']", "`include` now matches it"),
        ("reads = ['/in/*']", "`reads` now matches it"),
        ("access = [{role = 'guest', tools = ['/in/*']}]", "an access rule now matches it"),
    ] {
        let folder = recorded(&paths("/out/it"), "# patterns\ntypes = true").await;
        edit(&folder, "# patterns", patterns);
        assert_holds(&refresh_to(&folder, &paths("/in/it")).await, &[doubt, "so it is turned off"]);
        assert!(!tools(&folder, POLICY).await.contains(&"it".to_owned()));
    }

    let folder = with_policy("", "exclude = ['/users/{id}*']");
    refresh_to(&folder, "'/users/{id}': {get: {}}, '/users/{userId}/notes': {get: {}}").await;
    assert_eq!(tools(&folder, POLICY).await, ["get_health"]);
}

#[tokio::test]
async fn an_argument_does_not_slip_from_under_a_top_level_rule() {
    let paths = |name: &str| {
        let query = format!("/q: {{get: {{operationId: q, parameters: [{{name: {name}, in: query}}]}}}}");
        format!(
            "'/stays/{{org}}': {{get: {{operationId: stays}}}}, '/p/{{{name}}}': {{get: {{operationId: p}}}}, {query}"
        )
    };
    let folder = recorded(&paths("org"), "[arguments.org]\nvalue = 'acme' # ours").await;
    let out = refresh_to(&folder, &paths("team")).await;
    assert_holds(
        &out,
        &["GET /q: the rule for `org` may no longer reach the same argument; so it is turned off"],
    );
    assert_eq!(tools(&folder, POLICY).await, ["get_health", "stays", "p"]);
    let run = folder.run(&format!("call {POLICY} p --dry-run --base-url http://127.0.0.1:9"), &[]).await;
    assert_holds(&run.out, &["/p/acme"]);
}

#[tokio::test]
async fn the_first_refresh_does_not_vouch_for_what_may_have_left_an_exclusion() {
    let folder = with_policy("", "exclude = ['/admin/*']");
    let paths = "/admin/a: {get: {}}, /v2/admin/b: {delete: {}}, /v2/admin/c: {get: {}}, /staff/d: {post: {}}, \
                 /staff/e: {get: {tags: [Administration]}}";
    let expected = [
        "DELETE /v2/admin/b (destructive, off, since it resembles the `exclude` pattern `/admin/*`)",
        "POST /staff/d (write, off, since nothing records whether `exclude` matched it before)",
        "GET /health (read, on, as it is now; check that no restriction was meant for it)",
    ];
    assert_holds(&refresh_to(&folder, paths).await, &expected);
    assert_eq!(tools(&folder, POLICY).await, ["get_health"]);
}

#[tokio::test]
async fn an_exclusion_that_matches_nothing_frees_nothing() {
    let folder = with_policy("/staff/a: {get: {}}", "exclude = ['/admin/*']");
    let before = folder.read(POLICY);
    for command in ["refresh --check", "refresh"] {
        let run = folder.run(command, &[]).await;
        assert_holds(&run.err, &["`/admin/*` matches no operation"]);
        assert_eq!((run.code, folder.read(POLICY)), (1, before.clone()));
    }
    // With raw requests it is no error, since it may be for paths that the document lacks.
    let folder = with_policy("", "raw_requests = true\nexclude = ['/admin/*']\n[operations.'GET /health']");
    assert_holds(&refresh_to(&folder, "/staff/a: {get: {}}").await, &["`/admin/*` matches nothing"]);
    assert!(!tools(&folder, POLICY).await.contains(&"get_staff_a".to_owned()));
}

#[tokio::test]
async fn the_first_refresh_does_not_vouch_for_what_may_have_left_a_top_level_rule() {
    let folder = with_policy("", "arguments.org.value = 'acme'\n[operations.'GET /listed']");
    let query = |name: &str| format!("{{get: {{parameters: [{{name: {name}, in: query}}]}}}}");
    let paths = format!(
        "'/a/{{org}}/x': {{put: {{operationId: kept}}}}, '/b/{{orgId}}': {{get: {{}}}}, '/a/{{team}}/y': {{get: {{}}}}, \
         '/orgs/{{slug}}': {{get: {{}}}}, /c: {}, /listed: {}, '/d/{{team}}': {{put: {{}}}}, \
         '/pets/{{id}}': {{get: {{operationId: pet}}}}",
        query("organization"),
        query("org_id"),
    );
    let expected = [
        "GET /b/{orgId} (read, off, since its `orgId` may be the `org` that a top-level rule withholds)",
        "PUT /d/{team} (write, off, since nothing records whether it had the `org`",
    ];
    assert_holds(&refresh_to(&folder, &paths).await, &expected);
    assert_eq!(tools(&folder, POLICY).await, ["get_health", "kept", "pet"]);
}

#[tokio::test]
async fn a_field_does_not_slip_from_under_a_top_level_rule() {
    const FORM: &str = "application/x-www-form-urlencoded";
    let post = |media: &str, fields: &str| {
        format!(
            "{{post: {{requestBody: {{content: {{{media}: {{schema: {{properties: {{{fields}}}}}}}}}}}}}}}"
        )
    };
    let nested = |name: &str| post("application/json", &format!("owner: {{properties: {{{name}: {{}}}}}}"));
    let in_query = "{post: {parameters: [{name: org, in: query}]}}".to_owned();
    for (rule, before, after) in [
        ("org", post(FORM, "org: {}"), post("application/json", "org: {}")),
        ("org", in_query, post("application/json", "org: {}")),
        ("'body.org'", post("application/json", "org: {}, owner: {}"), nested("org")),
        ("'body.owner.org'", nested("org"), nested("team")),
    ] {
        let policy = format!("arguments.{rule}.value = 'acme'");
        let folder = recorded(&format!("/a: {before}, /b: {before}"), &policy).await;
        let out = refresh_to(&folder, &format!("/a: {before}, /b: {after}")).await;
        assert_holds(&out, &["POST /b: the rule for", "so it is turned off"]);
        assert_eq!(tools(&folder, POLICY).await, ["get_health", "post_a"]);
    }
}

fn tagged(tag: &str) -> String {
    format!("/a: {{get: {{tags: [admin, open]}}}}, /b: {{get: {{tags: [{tag}]}}}}")
}

#[tokio::test]
async fn a_retagged_operation_stays_off_until_it_is_enabled() {
    let folder = recorded(&tagged("admin"), "# patterns\ntypes = true").await;
    edit(&folder, "# patterns", "exclude = ['tag:admin']");
    set_paths(&folder, &tagged("staff"));
    assert_eq!(tools(&folder, POLICY).await, ["get_health"]);
    assert_eq!(
        refresh_to(&folder, &tagged("staff")).await,
        "changed  GET /b: `exclude` no longer matches it; so it is turned off; tags +staff -admin\n"
    );
    assert_eq!(tools(&folder, POLICY).await, ["get_health"]);
    edit(&folder, "enabled = false", "enabled = true");
    assert_eq!(tools(&folder, POLICY).await, ["get_health", "get_b"]);

    // An operation that was excluded from the start has no entry.
    for unlisted in ["on", "off"] {
        let folder = recorded(
            &tagged("admin"),
            &format!("unlisted = '{unlisted}'\nexclude = ['tag:admin']\n[operations.'GET /health']"),
        )
        .await;
        assert_holds(&refresh_to(&folder, &tagged("staff")).await, &["added    GET /b (read, off"]);
        assert_eq!(tools(&folder, POLICY).await, ["get_health"]);
    }
}

#[tokio::test]
async fn a_new_tag_or_name_grants_nothing() {
    let named =
        |name: &str| format!("/a: {{get: {{operationId: guestA}}}}, /b: {{get: {{operationId: {name}}}}}");
    for (pattern, before, after) in
        [("tag:open", tagged(""), tagged("open")), ("guest*", named("b"), named("guestB"))]
    {
        let folder = recorded(&before, "# patterns\ntypes = true").await;
        edit(&folder, "# patterns", &format!("include = ['{pattern}']"));
        assert_holds(
            &refresh_to(&folder, &after).await,
            &["GET /b: `include` now matches it; so it is turned off"],
        );
        assert_eq!(tools(&folder, POLICY).await.len(), 1);
    }
}

#[tokio::test]
async fn tags_that_were_never_recorded_are_no_change_and_refresh_records_them() {
    let folder = recorded(&tagged("admin"), "# patterns\ntypes = true").await;
    edit(&folder, "# patterns", "exclude = ['tag:admin']");
    for tags in [r#", tags = ["admin", "open"]"#, r#", tags = ["admin"]"#, ", tags = []"] {
        edit(&folder, tags, "");
    }
    let before = folder.read(POLICY);
    let check = folder.run("refresh --check", &[]).await;
    assert_eq!((check.code, &*check.out, folder.read(POLICY)), (0, "oas-mcp.toml is up to date\n", before));
    assert_holds(&folder.run("refresh", &[]).await.out, &["recorded each operation's tags"]);
    assert_holds(&refresh_to(&folder, &tagged("staff")).await, &["`exclude` no longer matches it"]);
}

#[tokio::test]
async fn a_raw_request_does_not_reach_what_a_removed_entry_disabled() {
    let folder = with_policy("", "raw_requests = true\n[operations.'GET /old/{id}']\nenabled = false");
    refresh_to(&folder, "").await;
    let call =
        format!(r#"call {POLICY} raw_read {{"method":"GET","path":"/old/1"}} --base-url http://127.0.0.1:9"#);
    let run = folder.run(&call, &[]).await;
    assert_holds(&(run.out + &run.err), &["an `exclude` pattern matches"]);
}

#[tokio::test]
async fn a_raw_request_does_not_reach_the_old_path_of_what_a_top_level_rule_filled() {
    let paths = |base: &str| format!("'{base}/orgs/{{org}}': {{get: {{operationId: getOrg}}}}");
    let folder = recorded(&paths(""), "raw_requests = true\narguments.org.value = 'acme'").await;
    assert_holds(&refresh_to(&folder, &paths("/v2")).await, &["exclude has `GET /orgs/{org}`"]);
}

/// Two operations, of which `admin.keep` keeps a pattern from matching nothing.
fn admin_paths(id: &str) -> String {
    format!("/a: {{get: {{operationId: admin.keep}}}}, /b: {{get: {{operationId: '{id}'}}}}")
}

async fn assert_rename_frees_nothing(folder: &Folder, pattern: &str, new_id: &str) {
    edit(folder, "# patterns", &format!("exclude = ['{pattern}']"));
    set_paths(folder, &admin_paths(new_id));
    assert_eq!(tools(folder, POLICY).await.len(), 1, "{pattern}");
    assert_holds(&refresh_to(folder, &admin_paths(new_id)).await, &["`exclude` no longer matches it"]);
    assert_eq!(tools(folder, POLICY).await.len(), 1, "{pattern}");
}

#[tokio::test]
async fn a_renamed_operation_stays_excluded_by_what_its_tool_name_has_lost() {
    let long_id = "adminListEveryRunnerOfAnOrganisationAndShowItsRegistration";
    for (pattern, old_id, new_id) in [
        ("re:keep|^admin/list-all", "admin/list-all", "listUsers"),
        ("re:keep|Registration$", long_id, "listUsers"),
        ("admin.*", "admin.users", "admin_users"),
    ] {
        let folder = recorded(&admin_paths(old_id), "# patterns\ntypes = true").await;
        assert_rename_frees_nothing(&folder, pattern, new_id).await;
    }
}

#[tokio::test]
async fn a_renamed_operation_stays_excluded_if_only_its_tool_name_was_recorded() {
    for (settings, pattern, old_id) in [
        ("prefix = 'shop'", "admin*", "adminUsers"),
        ("", "admin.*", "admin.users"),
        ("", r"re:^admin\.", "admin.users"),
        ("", r"re:^admin\.(keep|list_)", "admin.list_all"),
    ] {
        let folder = recorded(&admin_paths(old_id), &format!("# patterns\n{settings}\ntypes = true")).await;
        // The first release recorded no aliases.
        edit(&folder, &format!(r#" aliases = ["{old_id}"],"#), "");
        assert_eq!(folder.run("refresh --check", &[]).await.code, 0);
        assert_rename_frees_nothing(&folder, pattern, "listUsers").await;
    }
}

#[tokio::test]
async fn an_operation_that_is_listed_twice_is_left_to_the_author() {
    let folder = with_policy("", "[operations.'GET /health']\n[operations.'get /health']\nenabled = false");
    let before = folder.read(POLICY);
    assert_holds(&folder.run("refresh", &[]).await.err, &["listed twice"]);
    assert_eq!(folder.read(POLICY), before);
}

/// What the `init` of 0.1.0 wrote, when a login and a step's report still counted as reads.
fn stored() -> Folder {
    let folder = Folder::new();
    folder.write("api.yaml", include_str!("../../../tests/fixtures/init-0.1.0.yaml"));
    folder.write(POLICY, include_str!("../../../tests/fixtures/init-0.1.0.toml"));
    folder
}

async fn listing(folder: &Folder) -> Value {
    let run = folder.run("list --json", &[]).await;
    serde_json::from_str(&run.out).expect(&run.err)
}

#[tokio::test]
async fn a_policy_of_the_first_release_is_up_to_date_and_keeps_its_tools() {
    let folder = stored();
    assert_eq!(folder.run("refresh --check", &[]).await.out, "oas-mcp.toml is up to date\n");
    let all = ["listNotes", "loginUser", "jobs_stepFailed"];
    assert_eq!(tools(&folder, POLICY).await, all);
    assert_eq!(listing(&folder).await["tools"][1]["risk"], "write");

    // The first real change also records the new rules, and reports nothing about them.
    folder.write("api.yaml", &folder.read("api.yaml").replace("paths:\n", "paths:\n  /new: {get: {}}\n"));
    assert_eq!(folder.run("refresh", &[]).await.out, "added    GET /new (read, off)\n");
    assert_holds(&folder.read(POLICY), &["rules = 2", r#"name = "loginUser", risk = "write""#]);
    assert_eq!(tools(&folder, POLICY).await, all);
    assert_eq!(folder.run("refresh --check", &[]).await.code, 0);
}

#[tokio::test]
async fn a_policy_of_the_first_release_opens_when_it_allows_only_reads() {
    let folder = stored();
    let login = "[operations.\"GET /user/login\"]\n";
    edit(&folder, login, &format!("{login}retries = 2\nannotations.read_only = true\n"));
    assert_eq!(listing(&folder).await["tools"][1]["name"], "loginUser");

    edit(&folder, "allow = \"destructive\"", "allow = \"read\"");
    assert_eq!(tools(&folder, POLICY).await, ["listNotes"]);
    assert_holds(&folder.run("list", &[]).await.out, &["GET /user/login: hands out a credential"]);
    assert_eq!(folder.run("refresh --check", &[]).await.code, 0);

    edit(&folder, "unlisted =", "include = ['loginUser']\nunlisted =");
    assert_eq!(listing(&folder).await["tools"], json!([]));
}

#[tokio::test]
async fn a_read_that_begins_to_hand_out_a_credential_is_turned_off() {
    let keys = |field: &str| {
        let reply =
            format!("{{content: {{application/json: {{schema: {{properties: {{{field}: {{}}}}}}}}}}}}");
        format!("/api-keys: {{get: {{responses: {{'200': {reply}}}}}}}")
    };
    let folder = Folder::new();
    set_paths(&folder, &keys("name"));
    folder.run("init api.yaml", &[]).await;
    assert_eq!(tools(&folder, POLICY).await, ["get_health", "get_api_keys"]);
    set_paths(&folder, &keys("value"));
    assert_eq!(tools(&folder, POLICY).await, ["get_health"]);
    assert_holds(&refresh_to(&folder, &keys("value")).await, &["risk read -> write; so it is turned off"]);
}

fn replying(fields: &str) -> String {
    format!(
        "/a: {{get: {{responses: {{200: {{content: {{application/json: {{schema: {{properties: {fields}}}}}}}}}}}}}}}"
    )
}

#[tokio::test]
async fn a_reply_field_that_the_document_has_lost_is_reported() {
    let folder = recorded(
        &replying("{name: {}, cost: {}}"),
        "[operations.'GET /a']\npick = ['name']\nomit = ['cost']",
    )
    .await;
    let out = refresh_to(&folder, &replying("{title: {}, cost: {}}")).await;
    assert_eq!(out, "changed  GET /a: the reply has no `name`, which `pick` names\n");

    set_paths(&folder, &replying("{title: {}, price: {}}"));
    let check = folder.run("refresh --check", &[]).await;
    assert_eq!(
        (check.code, &*check.out),
        (1, "changed  GET /a: the reply has no `cost`, which `omit` names; correct that by hand\n")
    );
}

#[tokio::test]
async fn an_undocumented_pick_that_was_stored_is_no_change() {
    let folder = recorded(&replying("{name: {}}"), "[operations.'GET /a']\npick = ['name']").await;
    // The first release recorded no tags.
    edit(&folder, " tags = [],", "");
    edit(&folder, "['name']", "['name', 'extra']");
    let check = folder.run("refresh --check", &[]).await;
    assert_eq!(check.code, 0);
    assert_holds(&check.out, &["note     GET /a: the reply has no `extra`", "is up to date"]);
}

#[tokio::test]
async fn marking_a_field_as_text_changes_nothing_that_is_seen() {
    let content =
        "{content: {application/json: {schema: {properties: {data: {type: string, format: byte}}}}}}";
    let paths = format!("/a: {{put: {{requestBody: {content}, responses: {{200: {content}}}}}}}");
    let folder = recorded(&paths, "[operations.'PUT /a']\ntitle = 'A'").await;
    let marked =
        folder.read(POLICY).replace("title = 'A'", "base64_text = { body = ['data'], reply = ['data'] }");
    folder.write(POLICY, &marked);
    assert_eq!(folder.run("refresh --check", &[]).await.code, 0);
    let call = r#"call oas-mcp.toml --base-url http://127.0.0.1 --dry-run put_a {"body":{"data":"a"}}"#;
    assert_holds(&folder.run(call, &[]).await.out, &[r#"{"data":"YQ=="}"#]);

    set_paths(&folder, &paths.replace("data", "blob"));
    assert_holds(
        &folder.run("refresh", &[]).await.out,
        &["the reply has no `data`, which `base64_text` names"],
    );
}

#[tokio::test]
async fn a_first_refresh_reports_no_change_of_server_if_the_document_has_none() {
    let paths = "/a: {get: {}}";
    let report = refresh_to(&with_policy(paths, ""), paths).await;
    assert!(report.contains("GET /a") && !report.contains("server"), "{report}");
}
