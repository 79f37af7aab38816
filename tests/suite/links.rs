//! Links on the API's origin, and redirects to a storage host.

use oas_mcp_runtime::{Access, Credentials, Identity, ServerBuilder};
use oas_mcp_tests::*;
use serde_json::json;

use crate::http::{mounted, post_for_text};
use crate::policy::curated;

const API: &str = "
security: [{key: []}]
components: {securitySchemes: {key: {type: apiKey, in: query, name: k}}}
paths:
  /notes/{id}: {get: {operationId: note}}
  /vault/{name}: {get: {operationId: vault}}
  /session: {get: {operationId: logout}}
  /tarball:
    get:
      operationId: tarball
      parameters: [{name: X-Trace, in: header}, {name: Range, in: header}, {name: sid, in: cookie}]
      responses: {200: {description: It}, 302: {description: Where it is}}
    post: {operationId: pack, responses: {302: {description: Where it is}}}";

const KEY: &str = "k-9f8e7d6c5b4a3928";

fn at(api: &Upstream, options: &[(&str, &str)]) -> ServerBuilder {
    let credentials = Credentials::new().scheme("key", KEY);
    builder(&document(API), options).base_url(format!("{}/api/v1", api.url)).credentials(credentials)
}

fn host(upstream: &Upstream) -> &str {
    upstream.url.trim_start_matches("http://")
}

fn redirect(location: &str) -> Answer {
    Answer::status(302).header("location", location)
}

#[tokio::test]
async fn a_link_is_fetched_only_where_the_user_allows_it() {
    let api = Upstream::start(|seen| {
        let origin = format!("http://{}", seen.header("host").unwrap());
        Answer::json(
            json!({"downloads_url": format!("{origin}/downloads"), "avatar_url": format!("{origin}/avatars/1"), "download_url": format!("{origin}/files/7")}),
        )
    })
    .await;
    let closed = at(&api, &[]).build().unwrap();
    let reply = call(&closed, "note", json!({"id": "1"})).await.unwrap();
    assert_holds(&reply.notes.concat(), &["`download_url`", "--links '/files/*'"]);
    assert!(
        call(&closed, "note", json!({"id": "1", "_pick": ["avatar_url", "downloads_url"]}))
            .await
            .unwrap()
            .notes
            .is_empty()
    );
    assert!(call(&closed, "fetch_link", json!({"url": "/files/7"})).await.is_err());

    let open = at(&api, &[("links", "/files/*")]).build().unwrap();
    assert!(call(&open, "note", json!({"id": "1"})).await.unwrap().notes.is_empty());
    for link in [format!("{}/files/a%20b?v=2#top", api.url), "/files/a b?v=2".to_owned()] {
        call(&open, "fetch_link", json!({"url": link})).await.unwrap();
        assert_eq!((&*api.last().method, api.last().target), ("GET", format!("/files/a%20b?v=2&k={KEY}")));
    }
    assert_holds(
        &refusal(&open, "fetch_link", json!({"url": "/avatars/1"})).await,
        &["--links '/avatars/*'"],
    );
}

#[tokio::test]
async fn a_link_stays_within_its_globs_and_its_origin() {
    let (api, other) = (Upstream::ok().await, Upstream::ok().await);
    let server = at(&api, &[("links", "/files/*")]).allow_host(host(&other)).build().unwrap();
    for link in [
        "/files/../admin",
        "/files/%2e%2E/admin",
        "/files/..%2Fadmin",
        "/files/%252e%252e/admin",
        "/files/..;/admin",
        "/files\\..\\admin",
        "/files/.\t./admin",
        "/filesystem",
        "/FILES/a",
        "/files/a?_method=DELETE",
        "/files/logout",
        "files/a",
        &format!("//{}/files/a", host(&other)),
        &format!("/\\{}/files/a", host(&other)),
        &format!("{}/files/a", other.url),
        &format!("http://me:pw@{}/files/a", host(&api)),
        &format!("https://{}/files/a", host(&api)),
        &format!("blob:{}/files/a", api.url),
    ] {
        assert_holds(&refusal(&server, "fetch_link", json!({"url": link})).await, &["Nothing was sent"]);
    }
    assert_eq!((api.seen().len(), other.seen().len()), (0, 0));
    for glob in ["files/*", "https://api.example/files/*", "/files/{id}"] {
        assert_holds(&compile(&document(API), &[("links", glob)]).unwrap_err().to_string(), &["not a glob"]);
    }
}

#[tokio::test]
async fn a_link_reaches_no_operation_that_its_caller_could_not_call() {
    let api = Upstream::ok().await;
    let paths = format!("{API}\n  /keys: {{servers: [{{url: /v2}}], get: {{operationId: own}}}}");
    let policy = "links = ['/*']\nexclude = ['vault', 'own', 'GET /admin/*']\n[operations.'GET /notes/{id}']\npick = ['ok']";
    let paths = format!("servers: [{{url: '{}/api/v1'}}]{paths}", api.url);
    let server = curated(&paths, policy).build().unwrap();
    for link in [
        "/api/v1/vault/a",
        "/api/v1/vault/a/b",
        "/API/V1/vault/a",
        "/api//v1/%76ault/a",
        "/api%2Fv1%2Fvault%2Fa",
        "/api/v1/notes/1",
        "/api/v1/session.json",
        "/api/v1/admin/x",
        "/admin/x",
        "/v2/keys",
        "/oauth/token",
    ] {
        assert_holds(&refusal(&server, "fetch_link", json!({"url": link})).await, &["Nothing was sent"]);
    }
    assert_eq!(api.seen().len(), 0);
    call(&server, "fetch_link", json!({"url": "/api/v1/tarball"})).await.unwrap();

    let hidden = curated(&paths, policy).hide(["tarball"]).build().unwrap();
    assert_holds(&refusal(&hidden, "fetch_link", json!({"url": "/api/v1/tarball"})).await, &["GET /tarball"]);
}

#[tokio::test]
async fn a_redirect_is_held_to_the_rules_of_a_link() {
    let api = Upstream::start(|seen| match seen.target.split('?').next().unwrap() {
        "/files/moved" | "/api/v1/notes/file" => redirect("/files/new"),
        "/files/out" | "/api/v1/notes/out" => Answer::status(303).header("location", "/private/x"),
        "/files/api" => redirect("/api/v1/notes/1"),
        _ => Answer::json(json!(1)),
    })
    .await;
    let server = at(&api, &[("links", "/files/*")]).allow_host("127.0.0.1").build().unwrap();
    for (tool, arguments) in [("fetch_link", json!({"url": "/files/moved"})), ("note", json!({"id": "file"}))]
    {
        assert_eq!(call(&server, tool, arguments).await.unwrap().text(), Some("1"));
    }
    for link in ["/files/out", "/files/api"] {
        assert_holds(&refusal(&server, "fetch_link", json!({"url": link})).await, &["is not allowed"]);
        assert!(api.last().target.starts_with(link));
    }
    let reply = call(&server, "note", json!({"id": "out"})).await.unwrap();
    assert_holds(&reply.notes.concat(), &["--links '/private/*'"]);
    assert!(api.last().target.starts_with("/api/v1/notes/out"));
}

#[tokio::test]
async fn a_storage_host_gets_nothing_but_the_link_and_the_range() {
    let storage = Upstream::start(|seen| match seen.number {
        0 => Answer::status(503),
        1 => redirect("/second?sig=2"),
        _ => Answer::status(200).body("text/plain", "the file"),
    })
    .await;
    let api = Upstream::always(redirect(&format!("{}/first?sig=1", storage.url))).await;
    let own_headers = [("x-client".parse().unwrap(), "own".parse().unwrap())].into_iter().collect();
    let server = at(&api, &[("links", "/files/*")])
        .allow_host(host(&storage))
        .header("X-Tenant", "acme")
        .header("Authorization", "Bearer 0a1b2c3d4e5f6a7b")
        .http_client(oas_mcp_runtime::reqwest::Client::builder().default_headers(own_headers))
        .build()
        .unwrap();
    let arguments = json!({"X-Trace": "t", "Range": "bytes=0-7", "sid": "s"});
    assert_eq!(call(&server, "tarball", arguments).await.unwrap().text(), Some("the file"));
    assert_eq!(["x-client", "x-tenant", "cookie"].map(|name| api.last().header(name).is_some()), [true; 3]);
    assert_eq!(storage.targets(), ["/first?sig=1", "/first?sig=1", "/second?sig=2"]);
    for seen in storage.seen() {
        let mut names: Vec<&str> = seen.headers.iter().map(|(name, _)| &**name).collect();
        names.sort_unstable();
        assert_eq!(names, ["accept", "host", "range", "user-agent"]);
    }
    assert_eq!(
        call(&server, "fetch_link", json!({"url": "/files/a"})).await.unwrap().text(),
        Some("the file")
    );

    // An undocumented redirect is not followed, nor is that of a write.
    assert_holds(&refusal(&server, "note", json!({"id": "1"})).await, &["leaves the API's base URL"]);
    assert_eq!(call(&server, "pack", json!({})).await.unwrap().status, 302);
    assert_eq!(storage.seen().len(), 4);
}

#[tokio::test]
async fn a_storage_host_must_be_allowed_and_cannot_lead_back() {
    let storage = Upstream::start(|seen| match seen.target.split_once("?back=") {
        Some((_, back)) => redirect(back),
        None => Answer::status(403),
    })
    .await;
    let url = storage.url.clone();
    let api = Upstream::start(move |seen| match seen.header("x-trace") {
        Some("echo") => redirect(&format!("{url}{}", seen.target)),
        Some("back") => {
            redirect(&format!("{url}/?back=http://{}/api/v1/notes/1", seen.header("host").unwrap()))
        }
        _ => redirect(&url),
    })
    .await;
    let notes = async |server, trace| {
        call(server, "tarball", json!({"X-Trace": trace})).await.unwrap().notes.concat()
    };

    let closed = at(&api, &[]).build().unwrap();
    assert_holds(&notes(&closed, "plain").await, &[&format!(".allow_host({:?})", host(&storage))]);
    let open = at(&api, &[]).allow_host("127.0.0.1").build().unwrap();
    assert_holds(&notes(&open, "echo").await, &["would take a credential"]);
    assert_eq!(storage.seen().len(), 0);
    assert_holds(&notes(&open, "back").await, &["back to the API"]);
    assert_eq!(api.seen().len(), 3);
    assert_holds(
        &refusal(&open, "tarball", json!({})).await,
        &["HTTP 403", &storage.url, "got no credential"],
    );
}

#[tokio::test]
async fn a_storage_host_learns_nothing_of_the_caller() {
    let storage = Upstream::always(Answer::status(200).body("text/plain", "the file")).await;
    let api = Upstream::always(redirect(&storage.url)).await;
    let builder = at(&api, &[]).allow_host(host(&storage)).forward_header("X-User").before_send(
        |mut request, _| async {
            request.headers_mut().insert("x-signature", "signed".parse().unwrap());
            Ok(request)
        },
    );
    let trace = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01";
    let headers = [("x-user", "ann"), ("traceparent", trace)];
    assert_holds(
        &post_for_text(&mounted(builder).await, &headers, "tarball", json!({})).await,
        &["the file"],
    );
    let got = |upstream: &Upstream| {
        ["x-user", "traceparent", "x-signature"].map(|name| upstream.last().header(name).is_some())
    };
    assert_eq!((got(&api), got(&storage)), ([true; 3], [false; 3]));
}

#[tokio::test]
async fn access_rules_hold_for_links() {
    let api = Upstream::start(|seen| {
        if seen.target.starts_with("/files") { Answer::json(json!(1)) } else { redirect("/files/a") }
    })
    .await;
    let server = at(&api, &[("links", "/*")])
        .access(Access::role("fetcher").tools(["fetch_link"]))
        .access(Access::role("reader").tools(["note"]))
        .build()
        .unwrap();
    let call_as = async |role: &str, tool, arguments: serde_json::Value| {
        let client = server.as_caller(Identity::new("ann").roles([role]));
        client
            .call_json(tool, arguments.as_object().unwrap().clone())
            .await
            .map_err(|failure| failure.to_string())
    };
    let forbidden = call_as("fetcher", "fetch_link", json!({"url": "/api/v1/notes/1"})).await;
    assert_holds(&forbidden.unwrap_err(), &["may not call `GET /notes/{id}`"]);
    assert_holds(&call_as("reader", "note", json!({"id": "1"})).await.unwrap_err(), &["may not fetch links"]);
    assert_eq!(api.seen().len(), 1);
    call_as("fetcher", "fetch_link", json!({"url": "/files/a"})).await.unwrap();
}
