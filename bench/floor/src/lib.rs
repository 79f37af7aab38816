//! One tool that forwards to the URL in the first argument, returns the reply as text, and checks nothing.

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, JsonObject, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};

/// The server.
#[derive(Debug, Clone)]
pub struct Floor(reqwest::Client, String);

impl Default for Floor {
    fn default() -> Self {
        // Reading root certificates would be most of its start-up, and would flatter what is compared with it.
        let client = reqwest::Client::builder().tls_certs_only([]).build().expect("a client");
        Self(client, std::env::args().nth(1).expect("the API's URL"))
    }
}

impl ServerHandler for Floor {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let schema = JsonObject::from_iter([("type".to_owned(), "object".into())]);
        Ok(ListToolsResult::with_all_items(vec![Tool::new("getPetById", "Finds a pet", schema)]))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let url = format!("{}/pet/{}", self.1, request.arguments.unwrap_or_default()["petId"]);
        let text = async { self.0.get(url).send().await?.text().await }.await;
        let text = text.map_err(|error| ErrorData::internal_error(error.to_string(), None))?;
        Ok(CallToolResult::success(vec![ContentBlock::text(text)]).into())
    }
}
