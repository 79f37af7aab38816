//! Advice fits the way in which the server was set up.

use oas_mcp_runtime::{Credentials, ServerBuilder};
use oas_mcp_tests::*;
use serde_json::json;

use crate::http::{mounted, post, post_for_text};

fn at(api: &Upstream) -> ServerBuilder {
    let text = document(
        "
security: [{bearer: []}]
components: {securitySchemes: {bearer: {type: http, scheme: bearer}}}
paths: {/x: {get: {operationId: op, parameters: [{name: n, in: query}]}}}",
    );
    builder(&text, &[]).base_url(&api.url)
}

#[tokio::test]
async fn a_401_names_the_place_that_this_server_takes_credentials_from() {
    let api = Upstream::always(Answer::status(401)).await;
    let fixed = || Credentials::new().scheme("bearer", "fixed-token");
    let token: &[_] = &[("authorization", "Bearer of-ann")];
    let table: [(ServerBuilder, &[_], &str); 9] = [
        (at(&api), &[], "No credential was sent; whoever runs the server must give it one."),
        (
            at(&api).credentials(fixed()),
            &[],
            "from the server's configuration; whoever runs the server must replace it.",
        ),
        (
            at(&api).forward_header("Authorization").env(),
            &[],
            "MCP client must send one in the header authorization.",
        ),
        (
            at(&api).forward_header("Authorization").env(),
            token,
            "the caller's authorization header; the user must give their MCP client",
        ),
        (at(&api).forward_header("Authorization").credentials(fixed()), &[], "MCP client must send one"),
        (at(&api).call_credential("bearer").env(), &[], "give one in the argument `_credentials`."),
        (
            at(&api).credential_provider(move |_, _| async move { Ok(fixed()) }),
            &[],
            "from the app; the user may have to sign in again.",
        ),
        (
            at(&api).credential_provider(|_, _| async { Ok(Credentials::new()) }),
            &[],
            "the user may have to sign in.",
        ),
        (at(&api).before_send(|request, _| async { Ok(request) }), &[], "the user may have to sign in."),
    ];
    for (builder, headers, advice) in table {
        let text = post_for_text(&mounted(builder).await, headers, "op", json!({})).await;
        assert_holds(&text, &[advice]);
        assert!(!["OAS_MCP", "--", "restart"].iter().any(|word| text.contains(word)), "{text}");
    }
    let text = refusal(&at(&api).env().build().unwrap(), "op", json!({})).await;
    assert_holds(&text, &["set OAS_MCP_AUTH_BEARER and restart"]);
}

#[tokio::test]
async fn a_refused_request_names_the_builders_method_and_no_flag() {
    let url = mounted(at(&Upstream::ok().await).max_request_bytes(300)).await;
    for (header, padding, reason) in [
        (("host", "other.example"), 0, "this Host is not allowed; see `public_host`"),
        (("origin", "https://other.example"), 0, "this Origin is not allowed; see `allow_origin`"),
        (("x-any", "1"), 300, "the request is over 300 bytes, the limit of `max_request_bytes`"),
    ] {
        let answer = post(&url, &[header], "op", json!({"n": "x".repeat(padding)})).await;
        assert_holds(&answer.text().await.unwrap(), &[reason]);
    }
}

#[tokio::test]
async fn a_call_without_a_credential_is_told_the_most_usual_of_many_ways_to_send_one() {
    let text = document(
        "
security: [{sudo: []}, {otp: []}, {basic: []}, {token: []}]
components:
  securitySchemes:
    sudo: {type: apiKey, in: query, name: sudo}
    otp: {type: apiKey, in: header, name: X-Otp}
    basic: {type: http, scheme: basic}
    token: {type: apiKey, in: header, name: Authorization}
paths: {/x: {get: {operationId: op}}}",
    );
    for status in [401, 404] {
        let api = Upstream::always(Answer::status(status)).await;
        let server = builder(&text, &[]).base_url(&api.url).env().build().unwrap();
        assert_holds(
            &refusal(&server, "op", json!({})).await,
            &["must set OAS_MCP_AUTH_BASIC, or OAS_MCP_AUTH_TOKEN, or the variable of another"],
        );
    }
}
