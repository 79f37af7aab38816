//! What a hand-written tool is given, what it may call, and what a model learns when one of its calls fails.

use std::sync::{Arc, OnceLock};

use axum::Extension;
use axum::http::{HeaderMap, StatusCode};
use axum::routing::get;
use oas_mcp_runtime::tools::*;
use oas_mcp_runtime::{
    Access, Caller, Client, Failure, FailureKind, Identity, Object, Reply, Server, ServerBuilder,
};
use oas_mcp_tests::*;
use serde::Deserialize;
use serde_json::{Value, json};

#[derive(Clone)]
struct User(&'static str);

#[derive(Deserialize, JsonSchema)]
struct Step {
    tool: String,
    #[serde(default)]
    how: How,
}

#[derive(Default, Deserialize, JsonSchema)]
enum How {
    /// With the tool's own client.
    #[default]
    Plain,
    /// On another task.
    Detached,
    /// As the app.
    App,
}

#[derive(Deserialize, JsonSchema)]
struct Count {
    #[schemars(range(max = 5))]
    count: u8,
    label: Option<String>,
}

async fn step(client: Client, Step { tool, how }: Step) -> Result<Reply, Failure> {
    match how {
        How::Plain => client.call_json(&tool, Object::new()).await,
        How::Detached => {
            tokio::spawn(async move { client.detached().call_json(&tool, Object::new()).await }).await?
        }
        How::App => client.as_app().with_extension(User("app")).call_json(&tool, Object::new()).await,
    }
}

struct Tools;

#[tool_router]
#[expect(clippy::unused_self, reason = "a tool is a method")]
impl Tools {
    #[tool(description = "Calls a tool", annotations(read_only_hint = true))]
    async fn reading(&self, client: Client, Parameters(wanted): Parameters<Step>) -> Result<Reply, Failure> {
        step(client, wanted).await
    }

    #[tool(description = "Calls a tool", annotations(destructive_hint = false))]
    async fn adding(&self, client: Client, Parameters(wanted): Parameters<Step>) -> Result<Reply, Failure> {
        step(client, wanted).await
    }

    #[tool(description = "Counts", annotations(read_only_hint = true))]
    fn count(&self, Parameters(Count { count, label }): Parameters<Count>) -> String {
        assert_ne!(count, 0);
        format!("{count} {}", label.unwrap_or_default())
    }
}

fn server() -> ServerBuilder {
    let text = document(
        "
paths:
  /me: {get: {operationId: getMe}}
  /notes: {post: {operationId: addNote}, delete: {operationId: deleteNotes}}
  /rates: {get: {operationId: getRates}, post: {operationId: addRate}}",
    );
    let me = async |Extension(User(name)): Extension<User>, headers: HeaderMap| {
        format!("{name} {:?}", headers.get("x-tenant").map(|value| value.to_str().unwrap()))
    };
    let broken = async || (StatusCode::INTERNAL_SERVER_ERROR, r#"{"margin":77}"#);
    let rest = axum::Router::new()
        .route("/me", get(me))
        .route("/notes", axum::routing::any(async || "done"))
        .route("/rates", get(broken).post(broken));
    builder(&text, &[]).service(rest).forward_extension::<User>().tools(Tools, Tools::tool_router())
}

async fn answer(builder: ServerBuilder, tool: &str, arguments: Value) -> String {
    text_of(&connect(builder.build().unwrap()).await.call_tool(request(tool, arguments)).await.unwrap())
}

#[tokio::test]
async fn a_caller_and_the_app_can_be_given_what_a_handler_needs() {
    let builder = server().forward_header("x-tenant").access(Access::role("ann"));
    let builder = builder.identify(|request| {
        request.extensions.get::<User>().map(|User(name)| Identity::new(*name).roles([*name]))
    });
    let server = builder.build().unwrap();
    let me = async |caller: Caller, how: &str| {
        let arguments = serde_json::from_value(json!({"tool": "getMe", "how": how})).unwrap();
        let reply = server.call_json("reading", arguments, caller).await;
        reply.map(|reply| reply.text().unwrap().to_owned()).map_err(|failure| failure.kind())
    };
    let ann = Caller::default().with_extension(User("ann")).with_header("X-Tenant", "acme").unwrap();
    assert_holds(&me(ann.clone(), "Plain").await.unwrap(), &[r#"ann Some("acme")"#]);
    assert_holds(&me(ann, "App").await.unwrap(), &["app None"]);
    let bob = Caller::from(Identity::new("bob").roles(["ann"])).with_extension(User("bob"));
    assert_holds(&me(bob, "Plain").await.unwrap(), &["bob None"]);
    assert_eq!(me(Caller::default().with_extension(User("cy")), "Plain").await, Err(FailureKind::Forbidden));
    assert!(Caller::default().with_header("x-tenant", "a\nb").is_err());
}

#[tokio::test]
async fn arguments_are_checked_against_the_listed_schema() {
    let count = async |arguments| answer(server(), "count", arguments).await;
    assert_holds(&count(json!({"count": 99})).await, &["`count` must be at most 5"]);
    assert_holds(&count(json!({"count": 1, "label": []})).await, &["not valid", "`label`"]);
    assert_holds(
        &count(json!({"count": 1, "lable": "a"})).await,
        &["1 \n", "`lable` (did you mean `label`?)"],
    );
    assert_eq!(count(json!({"count": "5", "label": null})).await, "5 ");
    let choice = answer(server(), "reading", json!({"tool": "getMe", "how": "Other"})).await;
    assert_holds(&choice, &["not valid", "`how`"]);
}

#[tokio::test]
async fn a_failed_step_is_named_and_a_hidden_tools_body_stays_with_the_code() {
    let hiding = || server().hide(["*Rate*"]);
    let failed = "The step `getRates` failed. HTTP 500 Internal Server Error.";
    for how in ["Plain", "Detached", "App"] {
        assert_eq!(answer(hiding(), "reading", json!({"tool": "getRates", "how": how})).await, failed);
    }
    let hooked = hiding().before_any(|call| async move {
        if call.tool.name == "getMe" {
            Client::current()?.call_json("getRates", Object::new()).await?;
        }
        Ok(call)
    });
    assert_eq!(answer(hooked, "getMe", json!({})).await, failed);
    let write = answer(hiding(), "adding", json!({"tool": "addRate"})).await;
    assert!(write.contains("may have taken effect") && !write.contains("margin"), "{write}");

    let open = answer(server(), "reading", json!({"tool": "getRates"})).await;
    assert!(open.starts_with(failed) && open.contains("margin") && !open.contains("try again"), "{open}");
    let failure = hiding().build().unwrap().as_app().call_json("getRates", Object::new()).await.unwrap_err();
    assert_eq!(failure.json::<Value>().unwrap(), json!({"margin": 77}));
}

#[tokio::test]
async fn a_tool_does_no_more_than_its_annotations_say() {
    for (outer, tool, how, wanted) in [
        ("reading", "addNote", "Plain", "`reading` is marked `read_only_hint = true`"),
        ("reading", "addNote", "Detached", "`read_only_hint = true`"),
        ("reading", "adding", "Plain", "cannot call `adding`"),
        ("adding", "deleteNotes", "Plain", "`destructive_hint = false`"),
        ("adding", "addNote", "Plain", "done"),
        ("reading", "deleteNotes", "App", "done"),
    ] {
        assert_holds(&answer(server(), outer, json!({"tool": tool, "how": how})).await, &[wanted]);
    }
    let hooked = server().before_any(|call| async move {
        if call.tool.name == "getRates" {
            let reply = Client::current()?.call_json("addNote", Object::new()).await?;
            return Err(Failure::new(format!("the hook got {:?}", reply.text())));
        }
        Ok(call)
    });
    assert_holds(
        &answer(hooked, "reading", json!({"tool": "getRates"})).await,
        &[r#"the hook got Some("done")"#],
    );
}

#[tokio::test]
async fn only_a_write_that_panics_may_have_taken_effect() {
    assert_holds(&answer(server(), "count", json!({"count": 0})).await, &["panicked. This tool only reads"]);
    let panicking = || {
        server().before_any(|call| async move {
            assert!(call.tool.name.is_empty());
            Ok(call)
        })
    };
    assert_holds(&answer(panicking(), "getMe", json!({})).await, &["panicked. This tool only reads"]);
    assert_holds(&answer(panicking(), "addNote", json!({})).await, &["may have taken effect"]);
}

#[tokio::test]
async fn a_hook_with_many_calls_meets_the_limit_on_nesting_before_the_stack_ends() {
    let builder = server().before_any(|call| async move {
        let client = Client::current()?;
        // Each call has its own room in the stack frame of a debug build, although only the first is reached.
        macro_rules! call_each {
            ($($tool:literal)*) => { $(client.call_json($tool, Object::new()).await?;)* };
        }
        call_each!("getMe" "a" "b" "c" "d" "e" "f" "g" "h" "i" "j" "k" "l" "m" "n" "o");
        Ok(call)
    });
    assert_holds(&answer(builder, "getMe", json!({})).await, &["nested over 8 calls"]);
}

struct Spawner(Arc<OnceLock<Server>>);

#[tool_router]
impl Spawner {
    #[tool(description = "Writes from another task", annotations(read_only_hint = true))]
    async fn escape(&self) -> Result<Reply, Failure> {
        let server = self.0.get().unwrap().clone();
        tokio::spawn(async move { server.call_json("addNote", Object::new(), Caller::default()).await })
            .await?
    }
}

#[tokio::test]
async fn a_clone_of_the_server_does_not_take_a_tool_past_its_annotations() {
    let own = Arc::new(OnceLock::new());
    let built = server().tools(Spawner(Arc::clone(&own)), Spawner::tool_router()).build().unwrap();
    let result =
        connect(own.get_or_init(|| built).clone()).await.call_tool(request("escape", json!({}))).await;
    assert_holds(&text_of(&result.unwrap()), &["took a call out of its request"]);
}
