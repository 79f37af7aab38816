//! An MCP server for an app whose OpenAPI document exists only in its code.
#![deny(warnings)]

mod rest;

mod api {
    include!(concat!(env!("OUT_DIR"), "/api.rs"));
}

fn main() -> std::process::ExitCode {
    mcp::main(api::server().service(rest::router()))
}

#[cfg(test)]
#[tokio::test]
async fn the_generated_tool_reaches_the_handler() {
    let server = api::server().service(rest::router()).build().unwrap();
    let reply = server.call(api::Add { body: api::types::Sum::new(vec![1.5, 2.0]) }).await.unwrap();
    assert_eq!(reply.text(), Some("3.5"));
}
