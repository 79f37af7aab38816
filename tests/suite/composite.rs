//! Tools and hooks that call other tools through a `Client`.

use std::error::Error;
use std::time::Duration;

use oas_mcp_runtime::tools::*;
use oas_mcp_runtime::{
    Access, Caller, Client, Credentials, Failure, FailureKind, Identity, Object, Reply, Risk, ServerBuilder,
};
use oas_mcp_tests::*;
use serde_json::{Value, json};
use tokio::sync::mpsc;

use crate::http::{listed, mounted, post_for_text};
use crate::identity::by_header;
use crate::typed::shop;

#[derive(serde::Deserialize, JsonSchema)]
struct Wanted {
    id: i64,
}

/// It hands each client that `keep` gets to the test.
struct Tools(mpsc::UnboundedSender<Client>);

fn get(item_id: i64) -> shop::GetItem {
    shop::GetItem { item_id }
}

fn update() -> shop::UpdateItem {
    shop::UpdateItem::new(1, "acme", shop::types::Item::default())
}

#[tool_router]
#[expect(clippy::unused_self, reason = "a tool is a method")]
impl Tools {
    #[tool(description = "Gets an item", annotations(read_only_hint = true))]
    async fn look(
        &self,
        client: Client,
        Parameters(Wanted { id }): Parameters<Wanted>,
    ) -> Result<Reply, Failure> {
        Ok(client.call(get(id)).await?.retyped())
    }

    #[tool(description = "Changes an item, and gets another", annotations(destructive_hint = false))]
    async fn change_and_look(&self, client: Client) -> Result<String, Failure> {
        client.call(update()).await?;
        client.as_app().call(get(404)).await?;
        Ok("done".to_owned())
    }

    #[tool(description = "Keeps its client")]
    fn keep(&self, client: Client) {
        self.0.send(client).unwrap();
    }

    #[tool(description = "Fails inside")]
    fn parse(&self) -> Result<String, Failure> {
        Ok("private".parse::<u8>()?.to_string())
    }

    #[tool(description = "Asks its client")]
    async fn ask(&self, peer: rmcp::Peer<rmcp::RoleServer>) -> String {
        peer.notify_tool_list_changed().await.is_err().to_string()
    }
}

async fn api() -> Upstream {
    Upstream::start(|seen| match &*seen.target {
        "/items/404" => Answer::status(404),
        "/items/0" => Answer::never(),
        _ => Answer::json(json!({"text": "x".repeat(60_000)})),
    })
    .await
}

fn server(api: &Upstream) -> (ServerBuilder, mpsc::UnboundedReceiver<Client>) {
    let (sender, kept) = mpsc::unbounded_channel();
    let builder =
        shop::server().base_url(&api.url).tools(Tools(sender), Tools::tool_router()).identify(by_header);
    let builder = builder.credential_provider(|_, caller| async move {
        Ok(Credentials::new().bearer(caller.subject().unwrap_or("app")))
    });
    (builder, kept)
}

fn object(value: Value) -> Object {
    serde_json::from_value(value).unwrap()
}

#[tokio::test]
async fn a_tool_calls_hidden_tools_as_its_caller_and_under_the_callers_rules() {
    let api = api().await;
    let builder = server(&api).0.hide(["*"]).access(Access::role("reader"));
    let builder = builder.access(Access::role("reader").allow(Risk::Write).tools(["change_and_look"]));
    let url = mounted(builder.access(Access::role("editor").allow(Risk::Write))).await;
    let (ann, bob) = ([("x-user", "ann/editor")], [("x-user", "bob/reader")]);
    assert_eq!(listed(&url, &ann).await, "change_and_look look");
    assert_holds(&post_for_text(&url, &bob, "look", json!({"id": 1})).await, &["xxx", "The result is cut"]);

    let refused = post_for_text(&url, &bob, "change_and_look", json!({})).await;
    assert_eq!(
        refused,
        "The step `updateItem` failed. Nothing was sent, because the caller's scopes and roles do not cover `updateItem`."
    );
    let half_done = post_for_text(&url, &ann, "change_and_look", json!({})).await;
    assert_holds(&half_done, &["HTTP 404", "had already made a change"]);
    let describe = |seen: &Seen| format!("{} {}", seen.method, seen.header("authorization").unwrap());
    let requests: Vec<String> = api.seen().iter().map(describe).collect();
    assert_eq!(requests, ["GET Bearer bob", "PATCH Bearer ann", "GET Bearer app"]);
}

#[tokio::test]
async fn a_test_calls_a_hand_written_tool_by_name() {
    let api = api().await;
    let server = server(&api).0.access(Access::role("reader")).build().unwrap();
    let bob = server.as_caller(Identity::new("bob").roles(["reader"]));
    let whole: Value = bob.call_json("look", object(json!({"id": 1}))).await.unwrap().json().unwrap();
    assert_eq!(
        (whole["text"].as_str().unwrap().len(), api.last().header("authorization")),
        (60_000, Some("Bearer bob"))
    );

    let failure = async |tool, arguments| bob.call_json(tool, object(arguments)).await.unwrap_err();
    assert_eq!(failure("look", json!({"id": 404})).await.status(), Some(404));
    assert_holds(&failure("look", json!({})).await.to_string(), &["not valid", "`id`"]);
    assert_holds(&failure("lok", json!({})).await.to_string(), &["Did you mean `look`?"]);
    assert_eq!(failure("parse", json!({})).await.kind(), FailureKind::Forbidden);

    let inside = server.call_json("parse", Object::new(), Caller::default()).await.unwrap_err();
    assert!(
        inside.source().unwrap().is::<std::num::ParseIntError>() && !inside.to_string().contains("digit")
    );
    assert_eq!(server.as_app().call_json("ask", Object::new()).await.unwrap().text(), Some("true"));
}

#[tokio::test]
async fn a_client_keeps_its_calls_deadline_on_any_task_until_it_is_detached() {
    let api = api().await;
    let (builder, mut kept) = server(&api);
    let server = builder.timeout(Duration::from_millis(1500)).build().unwrap();
    server.as_app().call_json("keep", Object::new()).await.unwrap();
    let client = kept.recv().await.unwrap();
    tokio::time::sleep(Duration::from_millis(1500)).await;
    assert_holds(
        &client.call(update()).await.unwrap_err().to_string(),
        &["Nothing was sent", "used up its 1.5s"],
    );
    assert!(api.seen().is_empty());
    client.detached().call(update()).await.unwrap();
}

#[tokio::test]
async fn a_call_to_a_patient_server_ends_with_the_call_that_made_it() {
    let api = api().await;
    let patient = server(&api).0.timeout(Duration::from_secs(3600)).build().unwrap();
    let hasty = server(&api).0.timeout(Duration::from_millis(50)).handle(move |get: shop::GetItem, _| {
        let patient = patient.clone();
        async move { patient.call(get).await }
    });
    let failure = hasty.build().unwrap().call(get(0)).await.unwrap_err();
    assert_holds(&failure.to_string(), &["the API gave no whole reply within 50ms"]);
}

#[tokio::test]
async fn a_hook_asks_for_the_current_client_and_cannot_recurse_for_ever() {
    let api = api().await;
    let checked = server(&api).0.before(|update: shop::UpdateItem, _| async {
        Client::current()?.call(get(update.item_id)).await?;
        Ok(update)
    });
    checked.build().unwrap().as_caller(Identity::new("ann")).call(update()).await.unwrap();
    assert_eq!((api.seen().len(), api.seen()[0].header("authorization")), (2, Some("Bearer ann")));

    let endless = server(&api).0.handle(|get: shop::GetItem, _| async { Client::current()?.call(get).await });
    assert_holds(
        &endless.build().unwrap().call(get(1)).await.unwrap_err().to_string(),
        &["nested over 8 calls"],
    );
    assert_holds(&Client::current().unwrap_err().to_string(), &["outside any call"]);
}

#[tokio::test]
async fn cancelling_a_tool_drops_the_request_that_it_has_made() {
    let api = api().await;
    let url = mounted(server(&api).0.timeout(Duration::from_secs(3600))).await;
    tokio::select! {
        text = post_for_text(&url, &[], "look", json!({"id": 0})) => panic!("{text}"),
        () = api.until(|api| api.seen().len() == 1) => {}
    }
    api.until(|api| api.abandoned() == 1).await;
}
