//! Serves a REST API under `/api` and the same API as MCP tools at `/mcp`, on one port.

use std::error::Error;

use axum::extract::{Path, Request};
use axum::http::StatusCode;
use axum::middleware::map_request;
use axum::routing::get;
use axum::{Extension, Json, Router};
use serde_json::{Value, json};

mod api {
    oas_mcp_runtime::include_openapi!("openapi.yaml");
}

#[derive(Clone)]
struct User(String);

/// Stands for the app's own sign-in. It takes a token such as `demo-ann` to be that user's.
async fn sign_in(mut request: Request) -> Result<Request, StatusCode> {
    let token = request.headers().get("authorization").and_then(|value| value.to_str().ok());
    let user = token.and_then(|token| token.strip_prefix("Bearer demo-")).ok_or(StatusCode::UNAUTHORIZED)?;
    let user = User(user.to_owned());
    request.extensions_mut().insert(user);
    Ok(request)
}

async fn greet(Extension(User(user)): Extension<User>, Path(number): Path<i64>) -> Json<Value> {
    Json(json!({"number": number, "user": user}))
}

fn app() -> Result<Router, oas_mcp_runtime::Error> {
    let rest = Router::new().route("/api/greetings/{number}", get(greet)).layer(map_request(sign_in));
    // Each tool call goes straight into `rest`, through `sign_in`, with its own caller's token.
    let mcp = api::server().service(rest.clone()).forward_header("authorization").build()?;
    Ok(rest.route_service("/mcp", mcp.http_service()?))
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let address = std::env::args().nth(1).unwrap_or_else(|| "127.0.0.1:3000".to_owned());
    let listener = tokio::net::TcpListener::bind(address).await?;
    println!("REST at http://{0}/api, MCP at http://{0}/mcp", listener.local_addr()?);
    Ok(axum::serve(listener, app()?).await?)
}

#[tokio::test(flavor = "multi_thread")]
async fn sixty_four_clients_each_act_as_themselves() {
    use rmcp::ServiceExt;
    use rmcp::model::CallToolRequestParams;
    use rmcp::transport::StreamableHttpClientTransport;
    use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;

    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/mcp", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, app().unwrap()).into_future());
    let http = oas_mcp_runtime::reqwest::Client::new();
    let clients = (0..64).map(|user| {
        let config =
            StreamableHttpClientTransportConfig::with_uri(url.clone()).auth_header(format!("demo-{user}"));
        let transport = StreamableHttpClientTransport::with_client(http.clone(), config);
        async move {
            let client = ().serve(transport).await.unwrap();
            for number in 0..10 {
                let arguments = serde_json::from_value(json!({"number": number})).unwrap();
                let result = client
                    .call_tool(CallToolRequestParams::new("getGreeting").with_arguments(arguments))
                    .await;
                let expected = json!({"number": number, "user": user.to_string()}).to_string();
                assert_eq!(result.unwrap().content[0].as_text().unwrap().text, expected);
            }
        }
    });
    assert_eq!(clients.collect::<tokio::task::JoinSet<()>>().join_all().await.len(), 64);
}
