//! With `confirm`, the user is asked before a destructive call.

use oas_mcp_runtime::tools::*;
use oas_mcp_runtime::{Client, Failure, Reply, ServerBuilder};
use oas_mcp_tests::*;
use rmcp::handler::server::tool::RequestState;
use rmcp::model::{
    CallToolResponse, CallToolResult, ClientCapabilities, ClientConfig, ContentBlock, ElicitRequestParams,
    ElicitResult, ElicitationAction, InputRequiredResult, ProtocolVersion, object,
};
use rmcp::service::RequestContext;
use rmcp::{ClientHandler, ErrorData, RoleClient, ServiceExt};
use serde_json::{Value, json};

use crate::http::{mounted, post_for_text, post_modern};

fn confirming(api: &Upstream) -> ServerBuilder {
    let text = document("paths: {'/files/{name}': {delete: {operationId: delete}}}");
    builder(&text, &[]).base_url(format!("{}/v1", api.url)).confirm(true)
}

struct User(ElicitationAction);

impl ClientHandler for User {
    fn get_info(&self) -> ClientConfig {
        let mut info = ClientConfig::default();
        (info.capabilities, info.protocol_version) =
            (ClientCapabilities::builder().enable_elicitation().build(), ProtocolVersion::V_2025_11_25);
        info
    }

    async fn create_elicitation(
        &self,
        question: ElicitRequestParams,
        _: RequestContext<RoleClient>,
    ) -> Result<ElicitResult, ErrorData> {
        assert_holds(json!(question)["message"].as_str().unwrap(), &["DELETE /files/{name}", "name: \"a\""]);
        Ok(ElicitResult::new(self.0.clone()))
    }
}

#[tokio::test]
async fn an_older_client_is_asked_or_refused() {
    let api = Upstream::ok().await;
    let server = confirming(&api).build().unwrap();
    let delete = || request("delete", json!({"name": "a"}));
    assert_holds(
        &text_of(&connect(server.clone()).await.call_tool(delete()).await.unwrap()),
        &["cannot be asked"],
    );
    for (action, wanted) in
        [(ElicitationAction::Decline, "did not give it"), (ElicitationAction::Accept, "ok")]
    {
        let ((near, far), server) = (tokio::io::duplex(1 << 16), server.clone());
        tokio::spawn(async move { server.serve(far).await.unwrap().waiting().await });
        assert_holds(
            &text_of(&User(action).serve(near).await.unwrap().call_tool(delete()).await.unwrap()),
            &[wanted],
        );
    }
    assert_eq!(api.seen().len(), 1);
}

#[tokio::test]
async fn a_confirmation_is_for_one_call_once_on_any_replica_with_the_key() {
    let api = Upstream::ok().await;
    let replica = |key: &str| mounted(confirming(&api).confirm_key(key.repeat(32)).max_tools(0));
    let (first, second, stranger) = (replica("k").await, replica("k").await, replica("x").await);
    let delete = |name: &str| json!({"name": "call_destructive_tool", "arguments": {"name": "delete", "arguments": {"name": name}}});
    let asked = post_modern(&first, delete("a")).await;
    assert_eq!(asked["resultType"], "input_required");
    let answered = |name: &str, state: &Value| with_answer(&delete(name), state, "accept");
    let state = &asked["requestState"];
    for (url, call, wanted) in [
        (&second, answered("b", state), "for another call"),
        (&second, answered("a", &json!("forged")), "for another call"),
        (&stranger, answered("a", state), "for another call"),
        (&second, answered("a", state), "ok"),
        (&second, answered("a", state), "used before"),
    ] {
        assert_holds(&text_of_modern(url, call).await, &[wanted]);
    }
    assert_eq!(api.targets(), ["/v1/files/a"]);
}

struct Cleaner;

#[tool_router]
#[expect(clippy::unused_self, reason = "a tool is a method")]
impl Cleaner {
    #[tool(title = "Tidy up", description = "Deletes a file")]
    async fn tidy(&self, client: Client, Parameters(file): Parameters<File>) -> Result<Reply, Failure> {
        client.call_json("delete", object(json!({"name": file.name}))).await
    }

    #[tool(description = "Only adds", annotations(destructive_hint = false))]
    fn add(&self) -> String {
        "added".into()
    }

    #[tool(description = "Ends its first call with a state of its own")]
    fn ask_back(&self, RequestState(state): RequestState) -> CallToolResponse {
        match state {
            None => InputRequiredResult::new(None, Some("mine".into())).into(),
            Some(state) => {
                CallToolResult::success(vec![ContentBlock::text(format!("went on from {state}"))]).into()
            }
        }
    }
}

#[derive(serde::Deserialize, JsonSchema)]
struct File {
    name: String,
}

async fn cleaner(api: &Upstream) -> String {
    mounted(confirming(api).tools(Cleaner, Cleaner::tool_router())).await
}

fn with_answer(call: &Value, state: &Value, action: &str) -> Value {
    let mut call = call.clone();
    (call["requestState"], call["inputResponses"]) = (state.clone(), json!({"confirm": {"action": action}}));
    call
}

async fn text_of_modern(url: &str, call: Value) -> String {
    let result = post_modern(url, call).await;
    result["content"][0]["text"].as_str().unwrap_or_else(|| panic!("{result}")).to_owned()
}

#[tokio::test]
async fn a_destructive_handwritten_tool_is_confirmed_once_for_all_its_calls() {
    let api = Upstream::ok().await;
    let url = cleaner(&api).await;
    let tidy = |name: Value| json!({"name": "tidy", "arguments": {"name": name}});
    assert_eq!(text_of_modern(&url, json!({"name": "add"})).await, "added");
    assert_holds(&text_of_modern(&url, tidy(json!([]))).await, &["`name` must be a string"]);
    assert_holds(&post_for_text(&url, &[], "tidy", json!({"name": "a"})).await, &["cannot be asked"]);

    for (name, action, wanted) in
        [("a", "decline", "did not give it"), ("b", "accept", "for another call"), ("a", "accept", "ok")]
    {
        assert!(api.seen().is_empty());
        let asked = post_modern(&url, tidy(json!("a"))).await;
        let question = &asked["inputRequests"]["confirm"]["params"]["message"];
        assert_eq!(question, "Allow tidy (Tidy up)? It may not be possible to undo.\nname: \"a\"");
        let answered = with_answer(&tidy(json!(name)), &asked["requestState"], action);
        assert_holds(&text_of_modern(&url, answered).await, &[wanted]);
    }
    assert_eq!(api.targets(), ["/v1/files/a"]);
}

#[tokio::test]
async fn a_handwritten_tools_confirmation_does_not_hold_for_another_api_address() {
    let (staging, production) = (Upstream::ok().await, Upstream::ok().await);
    let server_for =
        |api| mounted(confirming(api).confirm_key("k".repeat(32)).tools(Cleaner, Cleaner::tool_router()));
    let tidy = json!({"name": "tidy", "arguments": {"name": "a"}});
    let asked = post_modern(&server_for(&staging).await, tidy.clone()).await;
    let answered = with_answer(&tidy, &asked["requestState"], "accept");
    assert_holds(
        &text_of_modern(&server_for(&production).await, answered.clone()).await,
        &["for another call"],
    );
    assert_holds(&text_of_modern(&server_for(&staging).await, answered).await, &["ok"]);
    assert_eq!((staging.seen().len(), production.seen().len()), (1, 0));
}

#[tokio::test]
async fn the_user_is_not_shown_an_argument_that_the_tool_would_ignore() {
    let url = cleaner(&Upstream::ok().await).await;
    let call = json!({"name": "tidy", "arguments": {"name": "a", "dryRun": true}});
    assert_eq!(
        text_of_modern(&url, call).await,
        "Nothing was sent, because the tool's schema does not list `dryRun`."
    );
}

#[tokio::test]
async fn the_search_tools_say_that_a_handwritten_tool_is_called_directly() {
    let api = Upstream::ok().await;
    let url = mounted(confirming(&api).tools(Cleaner, Cleaner::tool_router()).max_tools(0)).await;
    for tool in ["describe_tool", "call_destructive_tool"] {
        assert_eq!(
            post_for_text(&url, &[], tool, json!({"name": "tidy"})).await,
            "`tidy` is not the API's own; call it directly, outside any script or search tool."
        );
    }
}

#[tokio::test]
async fn a_handwritten_tool_is_not_taken_for_the_left_out_operation_of_its_name() {
    let text = document("paths: {/files: {get: {operationId: list}, delete: {operationId: tidy}}}");
    let builder = builder(&text, &[("allow", "read")]).base_url("http://127.0.0.1:9").max_tools(0);
    let url = mounted(builder.tools(Cleaner, Cleaner::tool_router())).await;
    assert_holds(
        &post_for_text(&url, &[], "describe_tool", json!({"name": "tidy"})).await,
        &["call it directly"],
    );
}

#[tokio::test]
async fn a_confirmed_tool_can_ask_a_question_of_its_own() {
    let url = cleaner(&Upstream::ok().await).await;
    let call = json!({"name": "ask_back"});
    let asked = post_modern(&url, call.clone()).await["requestState"].take();
    let forged = json!(format!("confirmed:{}", asked.as_str().unwrap()));
    assert_holds(&text_of_modern(&url, with_answer(&call, &forged, "decline")).await, &["for another call"]);

    let follow_up = post_modern(&url, with_answer(&call, &asked, "accept")).await;
    let repeated = json!({"name": "ask_back", "requestState": follow_up["requestState"]});
    assert_eq!(text_of_modern(&url, repeated.clone()).await, "went on from mine");
    assert_holds(&text_of_modern(&url, repeated).await, &["used before"]);
}
