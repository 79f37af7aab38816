//! Starts a small HTTP API on loopback, serves it as MCP tools, and calls those with an MCP client.

use std::error::Error;
use std::io::Write;
use std::sync::Arc;

use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::routing::{get, post};
use axum::{Json, Router};
use rmcp::ServiceExt;
use rmcp::model::CallToolRequestParams;
use serde_json::{Value, json};
use tokio::sync::Mutex;

mod api {
    // `deleteNote` is destructive, so it is not compiled in.
    oas_mcp_runtime::include_openapi!("openapi.yaml", allow = write);
}

type Notes = State<Arc<Mutex<Vec<Value>>>>;

async fn add_note(notes: Notes, Json(note): Json<Value>) -> Json<Value> {
    let mut notes = notes.lock().await;
    let note = json!({"id": notes.len(), "text": note["text"]});
    notes.push(note.clone());
    Json(note)
}

async fn get_note(notes: Notes, Path(id): Path<usize>) -> Result<Json<Value>, StatusCode> {
    notes.lock().await.get(id).cloned().map(Json).ok_or(StatusCode::NOT_FOUND)
}

async fn tour(out: &mut impl Write) -> Result<(), Box<dyn Error>> {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
    let server = api::server().base_url(format!("http://{}", listener.local_addr()?)).build()?;
    let routes = Router::new().route("/notes", post(add_note)).route("/notes/{id}", get(get_note));
    tokio::spawn(axum::serve(listener, routes.with_state(Arc::default())).into_future());

    let (near, far) = tokio::io::duplex(4096);
    let (client, serving) = tokio::join!(().serve(near), Box::pin(server.clone().serve(far)));
    let (client, _serving) = (client?, serving?);
    for tool in client.list_all_tools().await? {
        writeln!(out, "tool {}: {}", tool.name, tool.description.unwrap_or_default())?;
    }
    for (tool, arguments) in [
        ("addNote", json!({"body": {"text": "Feed the cat"}})),
        ("getNote", json!({"id": 0})),
        ("getNote", json!({"ID": 0})),
    ] {
        writeln!(out, "\n> {tool} {arguments}")?;
        let request = CallToolRequestParams::new(tool).with_arguments(serde_json::from_value(arguments)?);
        for block in client.call_tool(request).await?.content.iter().filter_map(|block| block.as_text()) {
            writeln!(out, "{}", block.text)?;
        }
    }

    let reply = server.call(api::GetNote { id: 0 }).await?;
    Ok(writeln!(out, "\n> from Rust: api::GetNote {{ id: 0 }}\n{}", reply.text().unwrap_or_default())?)
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    tour(&mut std::io::stdout()).await
}

#[tokio::test]
async fn the_tour_lists_and_calls_the_tools() {
    let mut out = Vec::new();
    tour(&mut out).await.unwrap();
    let out = String::from_utf8(out).unwrap();
    assert!(out.starts_with("tool addNote: Add a note\ntool getNote: Read a note\n\n"), "{out}");
    assert_eq!(out.matches(r#""text":"Feed the cat""#).count(), 4, "{out}");
    assert!(out.contains("did you mean `id`?"), "{out}");
}
