//! OAuth for callers, against a scripted issuer. `checks/production.py` uses a real one.

use std::sync::atomic::{AtomicU8, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use aws_lc_rs::signature::{Ed25519KeyPair, KeyPair};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use oas_mcp_runtime::{Access, Expose, Risk, ServerBuilder, Transport};
use oas_mcp_tests::*;
use serde_json::{Value, json};

use crate::http::{client, mounted, post, send};
use crate::policy::curated;

const AUDIENCE: &str = "https://mcp.example/mcp";
const API: &str = "
paths:
  /pets/{id}: {get: {operationId: get, tags: [pet]}, put: {operationId: put, tags: [pet]}}
  /pets/sold: {get: {operationId: sold, summary: Sold pets}}";

fn key(seed: u8) -> Ed25519KeyPair {
    Ed25519KeyPair::from_seed_unchecked(&[seed; 32]).unwrap()
}

struct Issuer(Upstream);

impl Issuer {
    async fn start() -> Self {
        Self::with_key(|| 1).await
    }

    async fn with_key(seed: impl Fn() -> u8 + Send + Sync + 'static) -> Self {
        let url = Arc::new(OnceLock::<String>::new());
        let own = url.clone();
        let server = Upstream::start(move |seen| match (&*seen.target, own.get().unwrap()) {
            ("/.well-known/openid-configuration", url) => Answer::json(json!({"issuer": url, "jwks_uri": format!("{url}/keys"), "token_endpoint": format!("{url}/token")})),
            ("/keys", _) => Answer::json(json!({"keys": [{"kty": "odd"}, {"kty": "OKP", "crv": "Ed25519", "kid": "1", "x": BASE64_URL_SAFE_NO_PAD.encode(key(seed()).public_key())}]})),
            ("/token", _) => Answer::json(json!({"access_token": format!("for-api-{}", seen.number), "expires_in": 60})),
            _ => Answer::status(404),
        })
        .await;
        url.set(server.url.clone()).unwrap();
        Self(server)
    }

    /// `changes` go into the claims, or with `alg` or `kid` into the header.
    fn bearer(&self, seed: u8, changes: Value) -> String {
        let mut header = json!({"alg": "EdDSA", "kid": "1"});
        let mut claims = json!({"iss": self.0.url, "aud": AUDIENCE, "exp": 9_000_000_000_u64, "sub": "ann"});
        for (name, value) in changes.as_object().unwrap() {
            (if header.get(name).is_some() { &mut header } else { &mut claims })[name] = value.clone();
        }
        let text = [header, claims].map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string())).join(".");
        format!("Bearer {text}.{}", BASE64_URL_SAFE_NO_PAD.encode(key(seed).sign(text.as_bytes())))
    }

    fn guarding(&self, api: &Upstream, policy: &str) -> ServerBuilder {
        curated(API, &format!("allow = 'write'\n{policy}")).base_url(&api.url).oauth(&self.0.url, AUDIENCE)
    }
}

async fn text(url: &str, bearer: &str, tool: &str, arguments: Value) -> String {
    post(url, &[("authorization", bearer)], tool, arguments).await.text().await.unwrap()
}

#[tokio::test]
async fn only_a_good_token_gets_in_and_hooks_see_its_claims() {
    let (issuer, api) = (Issuer::start().await, Upstream::ok().await);
    let builder = issuer
        .guarding(&api, "")
        .after_any(|call, _| async move { Ok(call.caller.claims().unwrap()["team"].clone().into()) });
    let url = mounted(builder).await;
    let just_now = std::time::UNIX_EPOCH.elapsed().unwrap().as_secs() - 2;
    for (seed, changes) in [
        (2, json!({})),
        (1, json!({"exp": just_now})),
        (1, json!({"exp": null})),
        (1, json!({"nbf": 8_000_000_000_u64})),
        (1, json!({"iss": "https://other.example"})),
        (1, json!({"aud": "https://api.example"})),
        (1, json!({"aud": null})),
        (1, json!({"alg": "none"})),
        (1, json!({"alg": "HS256"})),
        (1, json!({"cnf": {"jkt": "x"}})),
    ] {
        let response =
            post(&url, &[("authorization", &issuer.bearer(seed, changes.clone()))], "sold", json!({})).await;
        assert_eq!(response.status(), 401, "{changes}");
        let metadata = "resource_metadata=\"https://mcp.example/.well-known/oauth-protected-resource/mcp\"";
        assert_holds(response.headers()["www-authenticate"].to_str().unwrap(), &[metadata, "invalid_token"]);
    }
    assert!(api.seen().is_empty());
    assert_holds(&text(&url, &issuer.bearer(1, json!({"team": 4711})), "sold", json!({})).await, &["4711"]);
    assert_eq!(api.last().header("authorization"), None);

    // Many unknown keys at once share a fetch, or two if some come after it has begun.
    let strangers = (0..20).map(|n| issuer.bearer(2, json!({"kid": format!("k{n}")})));
    futures_util::future::join_all(
        strangers.map(async |bearer| text(&url, &bearer, "sold", json!({})).await),
    )
    .await;
    assert!((2..=3).contains(&issuer.0.targets().iter().filter(|target| *target == "/keys").count()));
}

#[tokio::test]
async fn a_merged_server_demands_the_tokens_that_its_second_api_did() {
    let (issuer, api) = (Issuer::start().await, Upstream::ok().await);
    let open =
        builder(&document("paths: {/x: {get: {operationId: op}}}"), &[("prefix", "open")]).base_url(&api.url);
    let url = mounted(open.merge(issuer.guarding(&api, ""))).await;
    for tool in ["open_op", "sold"] {
        assert_eq!(post(&url, &[], tool, json!({})).await.status(), 401);
        assert_holds(
            &text(&url, &issuer.bearer(1, json!({})), tool, json!({})).await,
            &[r#""isError":false"#],
        );
    }
}

#[tokio::test]
async fn a_withdrawn_key_does_not_work_once_more_on_a_quiet_server() {
    static SEED: AtomicU8 = AtomicU8::new(1);
    let (issuer, api) = (Issuer::with_key(|| SEED.load(Ordering::Relaxed)).await, Upstream::ok().await);
    let (url, bearer) = (mounted(issuer.guarding(&api, "")).await, issuer.bearer(1, json!({})));
    let status = async || post(&url, &[("authorization", &bearer)], "sold", json!({})).await.status();
    assert_eq!(status().await, 200);

    SEED.store(2, Ordering::Relaxed);
    tokio::time::pause();
    tokio::time::advance(Duration::from_secs(301)).await;
    tokio::time::resume();
    assert_eq!(futures_util::future::join_all((0..4).map(|_| status())).await, [401; 4]);
}

#[tokio::test]
async fn nobody_gets_in_while_the_keys_cannot_be_had() {
    let (issuer, api) = (Issuer(Upstream::always(Answer::status(500)).await), Upstream::ok().await);
    let url = mounted(issuer.guarding(&api, "")).await;
    assert_eq!(
        post(&url, &[("authorization", &issuer.bearer(1, json!({})))], "sold", json!({})).await.status(),
        503
    );
    assert!(api.seen().is_empty());
}

#[tokio::test]
async fn rules_decide_what_is_listed_found_and_called() {
    let (issuer, api) = (Issuer::start().await, Upstream::ok().await);
    let policy = "[[access]]\nscope = 'r'\ntools = ['tag:pet']\n[[access]]\nscope = 'w'\nallow = 'write'\ntools = ['put']";
    let builder = || {
        issuer
            .guarding(&api, policy)
            .access(Access::role("boss").allow(Risk::Write))
            .oauth_roles_claim("realm.roles")
    };
    let (url, searched) = (mounted(builder()).await, mounted(builder().expose(Expose::Search)).await);
    let [reader, boss, nobody] =
        [json!({"scope": "openid r"}), json!({"realm": {"roles": ["boss"]}}), json!({})]
            .map(|claims| issuer.bearer(1, claims));
    for (bearer, count) in [(&reader, 1), (&boss, 3), (&nobody, 0)] {
        let listed =
            send(&url, &[("authorization", bearer)], "tools/list", json!({})).await.text().await.unwrap();
        assert_eq!(listed.matches("inputSchema").count(), count);
        assert_eq!(
            text(&searched, bearer, "search_tools", json!({"query": "pets"}))
                .await
                .matches("call_with")
                .count(),
            count
        );
    }
    for (url, tool, arguments) in
        [(&url, "put", json!({"id": 1})), (&searched, "call_write_tool", json!({"name": "put"}))]
    {
        let response = post(url, &[("authorization", &reader)], tool, arguments).await;
        assert_eq!(response.status(), 403);
        assert_holds(
            response.headers()["www-authenticate"].to_str().unwrap(),
            &["insufficient_scope", "scope=\"r w\""],
        );
    }
    assert_holds(&text(&url, &reader, "sold", json!({})).await, &["do not cover `sold`"]);
    assert_holds(
        &text(&searched, &reader, "describe_tool", json!({"name": "sold"})).await,
        &["do not cover"],
    );
    assert_holds(&text(&url, &reader, "get", json!({"id": "sold"})).await, &["may not call"]);
    text(&url, &boss, "put", json!({"id": 1})).await;
    assert_eq!(api.targets(), ["/pets/1"]);
    let unguarded = curated(API, "[[access]]\nrole = 'a'").base_url(&api.url).build().unwrap();
    assert_holds(&unguarded.http_service().unwrap_err().to_string(), &["`identify` or `oauth`"]);
}

#[tokio::test]
async fn a_caller_hears_of_a_switched_off_operation_only_if_their_rule_would_cover_it() {
    let issuer = Issuer::start().await;
    let policy = "[[access]]\nscope = 'r'\n[[access]]\nscope = 'w'\nallow = 'write'\n\
                  [[access]]\nscope = 'sold'\nallow = 'write'\ntools = ['sold']";
    let builder = curated(API, policy).base_url("http://127.0.0.1:9").oauth(&issuer.0.url, AUDIENCE);
    let url = mounted(builder.expose(Expose::Search)).await;
    for (scope, is_told) in [("w", true), ("r", false), ("sold", false)] {
        let bearer = issuer.bearer(1, json!({"scope": scope}));
        let found = text(&url, &bearer, "search_tools", json!({"query": "put a pet"})).await;
        let described = text(&url, &bearer, "describe_tool", json!({"name": "put"})).await;
        assert_eq!(
            [found.contains("switched_off"), described.contains("switched off")],
            [is_told; 2],
            "{scope}"
        );
    }
}

#[tokio::test]
async fn each_caller_has_their_own_exchanged_token_and_rate_limit() {
    let (issuer, api) = (Issuer::start().await, Upstream::ok().await);
    let builder = issuer.guarding(&api, "").exchange_audience("the-api").exchange_client("us", "secret");
    let url = mounted(builder.rate_limit(2, Duration::from_secs(3600)).rate_limit_per_caller(true)).await;
    let [ann, bob] = ["ann", "bob"].map(|name| issuer.bearer(1, json!({"sub": name})));
    for (bearer, wanted) in [(&ann, "ok"), (&ann, "ok"), (&ann, "rate limit"), (&bob, "ok")] {
        assert_holds(&text(&url, bearer, "sold", json!({})).await, &[wanted]);
    }
    let sent: Vec<String> =
        api.seen().iter().map(|seen| seen.header("authorization").unwrap().to_owned()).collect();
    assert_eq!(sent, ["Bearer for-api-3", "Bearer for-api-3", "Bearer for-api-4"]);
    assert_holds(
        issuer.0.last().text(),
        &["token-exchange", &format!("subject_token={}", &bob[7..]), "audience=the-api"],
    );
}

#[tokio::test]
async fn an_sse_session_is_its_owners_and_sessions_are_bounded() {
    let (issuer, api) = (Issuer::start().await, Upstream::ok().await);
    let address = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    tokio::spawn(issuer.guarding(&api, "").transport(Transport::Sse).bind(address).build().unwrap().run());
    tokio::task::yield_now().await;
    let [ann, bob] = ["ann", "bob"].map(|name| issuer.bearer(1, json!({"sub": name})));
    let open = async |bearer: &str| {
        client().get(format!("http://{address}/sse")).header("authorization", bearer).send().await.unwrap()
    };
    assert_eq!(open("").await.status(), 401);
    let mut stream = open(&ann).await;
    let first = String::from_utf8(stream.chunk().await.unwrap().unwrap().into()).unwrap();
    let endpoint = format!("http://{address}/{}", first.trim().rsplit(' ').next().unwrap());
    for (bearer, status) in [(&bob, 404), (&ann, 202)] {
        assert_eq!(send(&endpoint, &[("authorization", bearer)], "ping", json!({})).await.status(), status);
    }
    assert_holds(
        std::str::from_utf8(&stream.chunk().await.unwrap().unwrap()).unwrap(),
        &["event: message", "\"id\":1"],
    );
    let mut others = Vec::new();
    while others.last().is_none_or(|last: &reqwest::Response| last.status() == 200) && others.len() < 100 {
        others.push(open(&bob).await);
    }
    assert_eq!((others.len(), others[others.len() - 1].status().as_u16()), (33, 503));
}

#[tokio::test]
async fn a_hand_written_tool_cannot_call_what_its_caller_may_not() {
    use crate::callers::Composite;

    let (issuer, api, tools) = (Issuer::start().await, Upstream::ok().await, Composite::default());
    let builder = || {
        let builder = crate::typed::shop::server().base_url(&api.url).oauth(&issuer.0.url, AUDIENCE);
        builder
            .tools(tools.clone(), Composite::tool_router())
            .access(Access::scope("own").tools(["each_way"]))
    };
    tools.server.set(builder().build().unwrap()).unwrap();
    let answer =
        text(&mounted(builder()).await, &issuer.bearer(1, json!({"scope": "own"})), "each_way", json!({}))
            .await;
    assert_holds(&answer, &["Forbidden Forbidden Forbidden ok"]);
    assert_eq!(api.seen().len(), 1);
}

async fn metadata(builder: ServerBuilder) -> Value {
    let app = axum::Router::new().fallback_service(builder.build().unwrap().http_service().unwrap());
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/.well-known/oauth-protected-resource/mcp", listener.local_addr().unwrap());
    tokio::spawn(async { axum::serve(listener, app).await });
    serde_json::from_str(&client().get(url).send().await.unwrap().text().await.unwrap()).unwrap()
}

#[tokio::test]
async fn audiences_and_scopes_may_differ_from_our_address_and_our_rules() {
    let (issuer, api) = (Issuer::start().await, Upstream::ok().await);
    let policy = "access = [{ scope = 'pets.read' }, { scope = 'pets.write', allow = 'write' }]";
    let builder =
        || issuer.guarding(&api, policy).oauth_accept_audience("0f8c-41").oauth_scope_prefix("api://app/");
    let url = mounted(builder()).await;
    assert_eq!(metadata(builder()).await["scopes_supported"], json!(["api://app/pets.read"]));
    for (audience, tool, status, challenge) in [
        ("0f8c-41", "get", 200, ""),
        (AUDIENCE, "get", 200, ""),
        ("0f8c-42", "get", 401, r#"scope="api://app/pets.read""#),
        ("0f8c-41", "put", 403, r#"scope="api://app/pets.read api://app/pets.write""#),
    ] {
        let bearer = issuer.bearer(1, json!({"aud": audience, "scp": "pets.read"}));
        let response = post(&url, &[("authorization", &bearer)], tool, json!({"id": 1})).await;
        assert_eq!(response.status(), status);
        let sent = response.headers().get("www-authenticate").map_or("", |value| value.to_str().unwrap());
        assert_holds(sent, &[challenge]);
    }
    assert_eq!(api.seen().len(), 2);

    assert_eq!(
        metadata(builder().oauth_scope("api://app/.default")).await["scopes_supported"],
        json!(["api://app/.default"])
    );
    assert_holds(
        &builder().oauth_scope("a\"b").build().unwrap_err().to_string(),
        &["`oauth_scope` takes one word"],
    );
}

#[tokio::test]
async fn the_issuer_is_advertised_as_it_spells_itself() {
    let (issuer, api) = (Issuer::start().await, Upstream::ok().await);
    let builder = issuer.guarding(&api, "").oauth(format!("{}/", issuer.0.url), AUDIENCE);
    assert_eq!(metadata(builder).await["authorization_servers"], json!([issuer.0.url]));
}
