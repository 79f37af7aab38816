//! An app's own sign-in, and whose credential a caller's request gets.

use std::time::Duration;

use oas_mcp_runtime::http::request::Parts;
use oas_mcp_runtime::{
    Access, Caller, Credentials, Failure, FailureKind, Identity, Object, Risk, ServerBuilder,
};
use oas_mcp_tests::*;
use serde_json::json;

use crate::http::{listed, mounted, post, post_for_text};
use crate::policy::curated;

fn at(api: &Upstream) -> ServerBuilder {
    builder(&document("paths: {/x: {get: {operationId: read}, post: {operationId: write}}}"), &[])
        .base_url(&api.url)
}

/// Takes `x-user: ann/editor` for Ann with that role.
pub fn by_header(request: &Parts) -> Option<Identity> {
    let (subject, role) = request.headers.get("x-user")?.to_str().ok()?.split_once('/')?;
    assert_ne!(subject, "panic");
    Some(Identity::new(subject).roles([role]).scopes(role.strip_prefix("scope:")))
}

fn with_rules(api: &Upstream) -> ServerBuilder {
    at(api)
        .identify(by_header)
        .access(Access::scope("read"))
        .access(Access::role("editor").allow(Risk::Write))
}

#[tokio::test]
async fn the_apps_roles_and_scopes_decide_the_tools_without_an_issuer() {
    let api = Upstream::ok().await;
    let url = mounted(with_rules(&api)).await;
    for (user, tools) in [
        ("ann/editor", "read write"),
        ("bob/scope:read", "read"),
        ("cy/guest", ""),
        ("nobody", ""),
        ("panic/editor", ""),
    ] {
        let headers = [("x-user", user)];
        assert_eq!(listed(&url, &headers).await, tools, "{user}");
        let text = post_for_text(&url, &headers, "write", json!({})).await;
        let is_anonymous = matches!(user, "nobody" | "panic/editor");
        let refusal = if is_anonymous { "the user must sign in" } else { "do not cover `write`" };
        assert_eq!(text.contains(refusal), !tools.contains("write"), "{user}: {text}");
    }
    assert_eq!(api.seen().len(), 1);
}

#[tokio::test]
async fn hooks_and_rate_limits_know_the_subject() {
    let api = Upstream::ok().await;
    let builder =
        at(&api).identify(by_header).rate_limit(1, Duration::from_secs(600)).rate_limit_per_caller(true);
    let url = mounted(builder.after_any(|call, outcome| async move {
        outcome?;
        let subject = call.caller.subject().ok_or(Failure::new("Sign in first."))?;
        Ok(format!("{subject} {:?} {:?}", call.caller.roles(), call.caller.claims()).into())
    }))
    .await;
    for (user, text) in [
        ("ann/editor", r#"ann ["editor"] None"#),
        ("bob/guest", "bob"),
        ("ann/editor", "rate limit"),
        ("nobody", "Sign in first."),
    ] {
        assert_holds(&post_for_text(&url, &[("x-user", user)], "read", json!({})).await, &[text]);
    }
}

#[tokio::test]
async fn an_identity_alone_is_a_caller_under_the_rules() {
    let api = Upstream::ok().await;
    let server = with_rules(&api).build().unwrap();
    let bob = server.as_caller(Identity::new("bob").scopes(["read"]));
    bob.call_json("read", Object::new()).await.unwrap();
    assert_eq!(bob.call_json("write", Object::new()).await.unwrap_err().kind(), FailureKind::Forbidden);

    let nobody = server.as_caller(Caller::default());
    assert_eq!(nobody.call_json("read", Object::new()).await.unwrap_err().kind(), FailureKind::Forbidden);
    server.as_caller(server.as_app().caller().clone()).call_json("write", Object::new()).await.unwrap();
}

#[tokio::test]
async fn rules_need_exactly_one_way_to_tell_who_calls() {
    let api = Upstream::ok().await;
    let error = at(&api).access(Access::role("a")).build().unwrap().http_service().unwrap_err();
    assert_holds(&error.to_string(), &["`identify` or `oauth`"]);
    let error = with_rules(&api).oauth(&api.url, "http://127.0.0.1/mcp").build().unwrap_err();
    assert_holds(&error.to_string(), &["`identify`", "keep one"]);
}

#[tokio::test]
async fn a_caller_who_can_bring_a_credential_never_gets_the_servers() {
    let text = document(
        "
security: [{key: []}, {bearer: []}]
components: {securitySchemes: {bearer: {type: http, scheme: bearer}, key: {type: apiKey, in: query, name: key}}}
paths: {/x: {get: {operationId: op}}}",
    );
    for (own, as_app) in [
        (Credentials::new().bearer("own"), "/x Bearer own"),
        (Credentials::new().header("Authorization", "Token own"), "/x Token own"),
        (Credentials::new().scheme("bearer", "own"), "/x Bearer own"),
        (Credentials::new().scheme("key", "own"), "/x?key=own -"),
    ] {
        let api = Upstream::ok().await;
        let server = || {
            builder(&text, &[]).base_url(&api.url).credentials(own.clone()).forward_header("authorization")
        };
        let url = mounted(server()).await;
        post(&url, &[("authorization", "Bearer ann")], "op", json!({})).await;
        post(&url, &[], "op", json!({})).await;
        call(&server().build().unwrap(), "op", json!({})).await.unwrap();
        let describe =
            |seen: &Seen| format!("{} {}", seen.target, seen.header("authorization").unwrap_or("-"));
        assert_eq!(api.seen().iter().map(describe).collect::<Vec<_>>(), ["/x Bearer ann", "/x -", as_app]);
    }
}

#[tokio::test]
async fn a_header_for_every_request_does_not_stand_in_for_the_callers_credential() {
    let text = document(
        "
components:
  securitySchemes:
    bearer: {type: http, scheme: bearer}
    key: {type: apiKey, in: header, name: X-Key}
    session: {type: apiKey, in: cookie, name: session}
paths:
  /either: {get: {operationId: either, security: [{bearer: []}, {key: []}]}}
  /both: {get: {operationId: both, security: [{bearer: [], key: []}, {session: [], key: []}, {key: []}]}}
  /key: {get: {operationId: key, security: [{key: []}]}}
  /parameter: {get: {operationId: parameter, security: [{bearer: []}, {key: []}], parameters: [{name: X-Key, in: header}]}}",
    );
    let bearer = || Credentials::new().bearer("own");
    let key = || Credentials::new().header("X-Key", "own");
    let key_of_scheme = || Credentials::new().scheme("key", "own");
    for (own, forwarded, tool, brought, expected) in [
        (key(), "authorization", "either", None, ["-", "-"]),
        (key(), "authorization", "either", Some("Bearer ann"), ["Bearer ann", "-"]),
        (bearer(), "x-key", "either", None, ["-", "-"]),
        (bearer(), "x-key", "either", Some("ann"), ["-", "ann"]),
        (key(), "authorization", "both", None, ["-", "-"]),
        (key(), "authorization", "both", Some("Bearer ann"), ["Bearer ann", "own"]),
        (key(), "cookie", "both", Some("session=ann"), ["-", "own"]),
        (key_of_scheme(), "authorization", "parameter", None, ["-", "-"]),
        (key_of_scheme(), "authorization", "parameter", Some("Bearer ann"), ["Bearer ann", "-"]),
        (key(), "authorization", "both", Some(""), ["-", "-"]),
        (key_of_scheme(), "cookie", "both", Some("session=ann"), ["-", "own"]),
        (key(), "authorization", "key", None, ["-", "own"]),
    ] {
        let api = Upstream::ok().await;
        let credentials = own.header("X-Gateway-Key", "gate");
        let server =
            builder(&text, &[]).base_url(&api.url).credentials(credentials).forward_header(forwarded);
        let headers = brought.map(|value| (forwarded, value));
        post(&mounted(server).await, headers.as_slice(), tool, json!({})).await;
        let seen = api.last();
        let sent = ["authorization", "x-key"].map(|name| seen.header(name).unwrap_or("-"));
        assert_eq!(sent, expected, "{tool}, with {brought:?} in {forwarded}");
        assert_eq!(seen.header("x-gateway-key"), Some("gate"));
    }
}

const WITH_COOKIE: &str = "
components: {securitySchemes: {bearer: {type: http, scheme: bearer}, session: {type: apiKey, in: cookie, name: sid}}}
paths:
  /x: {get: {operationId: op, security: [{bearer: []}, {session: []}]}}
  /org: {get: {operationId: org, security: [], parameters: [{name: X-Org, in: header}, {name: org, in: cookie}]}}";

#[tokio::test]
async fn a_cookie_or_an_oddly_named_token_does_not_stand_in_for_the_callers_credential() {
    let api = Upstream::ok().await;
    let server = |own| builder(&document(WITH_COOKIE), &[]).base_url(&api.url).credentials(own);

    let url =
        mounted(server(Credentials::new().header("Cookie", "sid=own")).forward_header("authorization")).await;
    post(&url, &[], "op", json!({})).await;
    assert_eq!(api.last().header("cookie"), None);

    let url = mounted(server(Credentials::new().header("X-Up", "Bearer own")).forward_header("x-up")).await;
    for brought in [None, Some("Bearer ann")] {
        post(&url, brought.map(|value| ("x-up", value)).as_slice(), "op", json!({})).await;
        assert_eq!(api.last().header("x-up"), brought);
    }

    let server = server(Credentials::new().scheme("session", "own")).call_header("Cookie").build().unwrap();
    call(&server, "op", json!({"_headers": {"Cookie": "sid=ann"}})).await.unwrap();
    assert_eq!(api.last().header("cookie"), Some("sid=ann"));
}

#[tokio::test]
async fn a_secret_that_a_policy_fills_in_counts_as_a_configured_one() {
    let paths = "
paths:
  /x:
    get:
      operationId: op
      parameters: [{name: X-Api-Key, in: header}, {name: X-Org, in: header}, {name: sid, in: cookie}]";
    // Cargo sets this variable for every test.
    let rules = "arguments = {X-Api-Key.env = 'CARGO_PKG_NAME', X-Org.env = 'CARGO_PKG_NAME', sid.env = 'CARGO_PKG_NAME'}";
    let (api, own) = (Upstream::ok().await, env!("CARGO_PKG_NAME"));
    let names = ["x-api-key", "x-org", "cookie"];
    let server =
        || names.into_iter().fold(curated(paths, rules).base_url(&api.url), ServerBuilder::forward_header);
    let sent = || names.map(|name| api.last().header(name).unwrap_or("-").to_owned());

    let url = mounted(server()).await;
    post(&url, &[], "op", json!({})).await;
    assert_eq!(sent(), ["-", own, "-"]);
    post(&url, &[("x-api-key", "ann"), ("x-org", "other"), ("cookie", "sid=ann")], "op", json!({})).await;
    assert_eq!(sent(), ["ann", own, "sid=ann"]);
    call(&server().build().unwrap(), "op", json!({})).await.unwrap();
    assert_eq!(sent(), [own, own, &format!("sid={own}")]);
}

#[tokio::test]
async fn a_callers_header_does_not_replace_a_constant_of_the_policy() {
    let api = Upstream::ok().await;
    let server =
        || curated(WITH_COOKIE, "arguments = {X-Org.value = 'mine', org.value = 'mine'}").base_url(&api.url);

    let url = mounted(server().forward_header("x-org").forward_header("cookie")).await;
    post(&url, &[("x-org", "other"), ("cookie", "org=other; theme=dark")], "org", json!({})).await;
    let seen = api.last();
    assert_eq!((seen.header("x-org"), seen.header("cookie")), (Some("mine"), Some("org=mine; theme=dark")));

    let server = server().call_header("X-Org").call_header("Cookie").build().unwrap();
    for headers in [json!({"X-Org": "other"}), json!({"Cookie": "a=1; org=other"})] {
        assert_holds(
            &refusal(&server, "org", json!({"_headers": headers})).await,
            &["`_headers` has", "would replace"],
        );
    }
}

#[tokio::test]
async fn a_configured_key_that_must_go_with_the_callers_token_is_still_sent() {
    let text = document(
        "
security: [{key: [], bearer: []}]
components: {securitySchemes: {bearer: {type: http, scheme: bearer}, key: {type: apiKey, in: query, name: key}}}
paths: {/x: {get: {operationId: op}}}",
    );
    let api = Upstream::ok().await;
    let server = builder(&text, &[]).base_url(&api.url).credentials(Credentials::new().scheme("key", "app"));
    post(
        &mounted(server.forward_header("authorization")).await,
        &[("authorization", "Bearer ann")],
        "op",
        json!({}),
    )
    .await;
    assert_eq!((&*api.last().target, api.last().header("authorization")), ("/x?key=app", Some("Bearer ann")));
}

#[tokio::test]
async fn a_merged_api_keeps_its_token_and_its_access_rules() {
    let api = Upstream::ok().await;
    let guest = || builder(&document("paths: {/y: {get: {operationId: guest}}}"), &[]).base_url(&api.url);

    let url = mounted(at(&api).merge(guest().caller_token("the-guests-token"))).await;
    assert_eq!(post(&url, &[], "guest", json!({})).await.status(), 401);
    assert_eq!(listed(&url, &[("authorization", "Bearer the-guests-token")]).await, "read write guest");

    let guarded = guest().identify(by_header).access(Access::role("admin"));
    let url = mounted(at(&api).access(Access::role("member")).merge(guarded)).await;
    assert_eq!(listed(&url, &[("x-user", "ann/member")]).await, "read");
    assert_eq!(listed(&url, &[("x-user", "bo/admin")]).await, "guest");
}
