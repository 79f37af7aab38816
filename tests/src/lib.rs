//! What the tests share: a scripted API on loopback, and short ways from a document to a call.

mod upstream;

use oas_mcp_build::front::{self, Compiled, Options, Source};
use oas_mcp_runtime::{Failure, Reply, Risk, Server, ServerBuilder};
use rmcp::model::{CallToolRequestParams, CallToolResult};
use rmcp::service::RunningService;
use rmcp::{RoleClient, ServerHandler, ServiceExt};
use serde_json::Value;
pub use upstream::{Answer, Seen, Upstream};

/// The manual's Rust snippets run as doctests.
#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../../README.md")]
    struct Readme;
    #[doc = include_str!("../../docs/options.md")]
    struct Options;
    #[doc = include_str!("../../docs/embedding.md")]
    struct Embedding;
    #[doc = include_str!("../../docs/calls-from-rust.md")]
    struct CallsFromRust;
    #[doc = include_str!("../../docs/reaching-the-api.md")]
    struct ReachingTheApi;
    #[doc = include_str!("../../docs/hooks.md")]
    struct Hooks;
    #[doc = include_str!("../../docs/handwritten-tools.md")]
    struct HandwrittenTools;
    #[doc = include_str!("../../docs/documents-from-code.md")]
    struct DocumentsFromCode;
    #[doc = include_str!("../../docs/scripts.md")]
    struct Scripts;
    #[doc = include_str!("../../docs/types.md")]
    struct Types;
    #[doc = include_str!("../../docs/paging.md")]
    struct Paging;
}

/// An OpenAPI 3.2 document in YAML. `rest` is everything after its `info`.
pub fn document(rest: &str) -> String {
    format!("openapi: 3.2.0\ninfo: {{title: Test, version: '1'}}\n{}\n", rest.trim_start_matches('\n'))
}

/// Compiles text with `allow = destructive`, unless `options` say otherwise.
pub fn compile(text: &str, options: &[(&str, &str)]) -> Result<Compiled, oas_mcp_build::Error> {
    compile_source(Source::Memory("api.yaml".into(), text.into()), Options::default(), options)
}

pub fn compile_source(
    source: Source,
    mut base: Options,
    options: &[(&str, &str)],
) -> Result<Compiled, oas_mcp_build::Error> {
    base.allow = Some(Risk::Destructive);
    for (name, value) in options {
        base.set(name, &[(*value).to_owned()])?;
    }
    front::compile(&source, &base)
}

pub fn builder(text: &str, options: &[(&str, &str)]) -> ServerBuilder {
    ServerBuilder::new(Box::leak(Box::new(compile(text, options).unwrap().table())))
}

/// Returns a call's reply as a model gets it.
pub async fn call(server: &Server, tool: &str, arguments: Value) -> Result<Reply, Failure> {
    oas_mcp_runtime::__private::call_as_model(server, tool, arguments.as_object().unwrap().clone()).await
}

/// The text of the failure that a call must end in.
pub async fn refusal(server: &Server, tool: &str, arguments: Value) -> String {
    call(server, tool, arguments).await.unwrap_err().to_string()
}

/// rmcp's client, connected to a server in this process.
pub async fn connect(server: impl ServerHandler) -> RunningService<RoleClient, ()> {
    let (near, far) = tokio::io::duplex(1 << 16);
    tokio::spawn(async move { server.serve(far).await.unwrap().waiting().await });
    ().serve(near).await.unwrap()
}

pub fn request(tool: &str, arguments: Value) -> CallToolRequestParams {
    CallToolRequestParams::new(tool.to_owned()).with_arguments(arguments.as_object().unwrap().clone())
}

pub fn text_of(result: &CallToolResult) -> String {
    result.content.iter().filter_map(|block| Some(&*block.as_text()?.text)).collect::<Vec<_>>().join("\n")
}

#[track_caller]
pub fn assert_holds(text: &str, wanted: &[&str]) {
    for part in wanted {
        assert!(text.contains(part), "no {part:?} in:\n{text}");
    }
}
