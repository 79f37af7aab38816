//! Documents from a URL: what is cached, and what stands in for a bad answer.

use oas_mcp_tests::*;

use crate::{Folder, PETS};

const WITH_REFERENCE: &str = "
paths:
  /pets: {get: {operationId: getPet, parameters: [{$ref: '#/components/parameters/id'}]}}
components: {parameters: {id: {name: id, in: query}}}";

fn answer(body: &str, etag: &str) -> Answer {
    Answer::status(200).body("application/octet-stream", body).header("etag", etag)
}

async fn site(answers: Vec<Answer>) -> Upstream {
    Upstream::start(move |seen| answers[seen.number].clone()).await
}

/// Each bad answer, and a part of the cause that is given for it.
fn bad_answers() -> Vec<(String, &'static str)> {
    let whole = document(WITH_REFERENCE);
    vec![
        (r#"{"status": "maintenance"}"#.into(), "no `openapi` or `swagger` key"),
        ("status: maintenance".into(), "no `openapi` or `swagger` key"),
        ("Back soon".into(), "plain text"),
        ("[]".into(), "a list"),
        (String::new(), "empty"),
        ("\u{FEFF}<!doctype html><html>".into(), "an HTML page"),
        (r#"{"openapi": "3.1.0", "paths": {"/pets": {"#.into(), "JSON"),
        (whole.split("paths:").next().unwrap().into(), "operation"),
        (
            whole.replace("{operationId: getPet, parameters:", "{operationId: getPet, paramaters:"),
            "paramaters",
        ),
        (whole.replace("'#/components", "'https://x.example/a#/components"), "x.example"),
        (whole.split("components:").next().unwrap().into(), "components"),
    ]
}

#[tokio::test]
async fn a_bad_answer_leaves_the_good_copy_in_use() {
    for (bad, cause) in bad_answers() {
        let good = answer(&document(WITH_REFERENCE), "good");
        let bad = answer(&bad, "bad");
        let site = site(vec![good, bad.clone(), bad.clone(), bad, Answer::status(304)]).await;
        let (folder, list) = (Folder::new(), format!("list {}/api", site.url));
        assert_eq!(folder.run(&list, &[]).await.err, "");

        let run = folder.run(&list, &[]).await;
        assert_holds(&run.out, &["getPet"]);
        assert_holds(&run.err, &["warning: ", cause, "using the cached copy"]);

        assert_eq!(folder.run(&format!("check {}/api", site.url), &[]).await.code, 1, "{cause}");
        let policy = format!("version = 1\ndocument = '{}/api'", site.url);
        folder.write("oas-mcp.toml", &policy);
        assert_holds(&folder.run("refresh", &[]).await.err, &["error: cannot fetch", cause]);
        assert_eq!(folder.read("oas-mcp.toml"), policy);

        assert_holds(&folder.run(&list, &[]).await.out, &["getPet"]);
        assert_eq!(site.last().header("if-none-match"), Some("good"));
    }
}

#[tokio::test]
async fn a_bad_first_answer_is_an_error_and_is_not_cached() {
    for (bad, cause) in bad_answers() {
        let (folder, site) = (Folder::new(), Upstream::always(answer(&bad, "bad")).await);
        let run = folder.run(&format!("list {}/api", site.url), &[]).await;
        assert_eq!(run.code, 1);
        assert_holds(&run.err, &[cause]);
        assert!(!folder.0.path().join("cache").exists(), "{cause}");
    }
}

#[tokio::test]
async fn a_fault_in_the_options_neither_condemns_nor_excuses_an_answer() {
    let answers = vec![answer(&document(PETS), "good"), answer("{}", "bad"), Answer::status(503)];
    let (folder, site) = (Folder::new(), site(answers).await);
    folder.write("broken.toml", "=");
    for flags in ["--include nothing", "--policy broken.toml"] {
        assert_eq!(folder.run(&format!("list {}/api {flags}", site.url), &[]).await.code, 1);
    }
    assert_holds(&folder.run(&format!("list {}/api", site.url), &[]).await.out, &["getPet"]);
}

#[tokio::test]
async fn a_copy_from_the_first_release_is_used_only_if_it_is_good() {
    let good = answer(&document(PETS), "good");
    let (folder, site) = (Folder::new(), site(vec![good.clone(), good, Answer::status(503)]).await);
    let list = format!("list {}/api", site.url);
    folder.run(&list, &[]).await;
    let file = folder
        .0
        .path()
        .join("cache")
        .read_dir()
        .unwrap()
        .flatten()
        .map(|entry| entry.path())
        .find(|path| path.is_file())
        .unwrap();

    std::fs::write(&file, format!("{}/api\nbad\n{{\"status\": \"maintenance\"}}", site.url)).unwrap();
    assert_holds(&folder.run(&list, &[]).await.out, &["getPet"]);
    assert_eq!(site.last().header("if-none-match"), None);

    std::fs::write(&file, format!("{}/api\nold\n{}", site.url, document(PETS))).unwrap();
    assert_holds(&folder.run(&list, &[]).await.out, &["getPet"]);
    assert_eq!(site.last().header("if-none-match"), Some("old"));
}

#[tokio::test]
async fn only_a_hop_beyond_loopback_goes_through_the_proxy() {
    let redirect = |to: &str| Upstream::always(Answer::status(302).header("location", to));
    let last = Upstream::always(answer(&document(PETS), "good")).await;
    let proxy = redirect(&last.url.replace("127.0.0.1", "localhost")).await;
    // Only the proxy is told this name, so nothing looks it up.
    let first = redirect("http://docs.invalid/api").await;
    for variable in ["HTTP_PROXY", "ALL_PROXY"] {
        let variables = [("HTTP_PROXY", ""), ("NO_PROXY", ""), (variable, &*proxy.url)];
        assert_holds(&Folder::new().run(&format!("list {}", first.url), &variables).await.out, &["getPet"]);
    }
    assert_eq!(proxy.targets(), ["http://docs.invalid/api"; 2]);
}

#[tokio::test]
async fn an_unexpanded_variable_is_not_sent_as_a_header() {
    let site = Upstream::always(answer(&document(PETS), "good")).await;
    let line = format!("list {} --source-header-env X-Key=K", site.url);
    for reference in ["${TOKEN}", "${env:TOKEN}", "Bearer ${input:token}"] {
        assert_holds(
            &Folder::new().run(&line, &[("K", reference)]).await.err,
            &["variable K", "not expanded"],
        );
    }
    assert!(site.seen().is_empty());
}

#[tokio::test]
async fn a_secret_in_the_documents_url_stays_out_of_a_clients_settings() {
    let (folder, site) = (Folder::new(), Upstream::always(answer(&document(PETS), "a")).await);
    let config = async |url: String| {
        folder.run(&format!("config {url} --client cursor --base-url {}", site.url), &[]).await
    };
    let with_query = ["api_key", "Sig", "code"].map(|name| format!("{}/api?{name}=hunter2", site.url));
    for url in with_query.into_iter().chain([site.url.replace("://", "://ann:hunter2@")]) {
        let run = config(url).await;
        assert_eq!((run.code, &*run.out), (1, ""));
        assert!(run.err.contains("--source-header-env") && !run.err.contains("hunter2"), "{}", run.err);
    }
    assert_holds(&config(format!("{}/api?format=yaml", site.url)).await.out, &["/api?format=yaml"]);
}

#[tokio::test]
async fn a_dash_is_not_taken_for_a_file() {
    assert_holds(&Folder::new().run("list -", &[]).await.err, &["/dev/stdin"]);
}
