//! The server as rmcp sees it. Only this module and the transports know the protocol.

mod handwritten;
mod listing;
mod result;

use std::time::Duration;

pub(crate) use handwritten::Handwritten;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, Implementation, ListToolsResult, PaginatedRequestParams,
    ProgressNotificationParam, ServerCapabilities, ServerConfig, Tool,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use tokio::sync::watch;

use crate::{Caller, Server, call};

const PROGRESS_INTERVAL: Duration = Duration::from_millis(250);

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        let (settings, table) = (&self.0.settings, self.0.apis[0].table);
        let or = |text: &'static str, default: &'static str| if text.is_empty() { default } else { text };
        let name = settings.name.as_deref().unwrap_or(or(table.title, "oas-mcp"));
        let mut info = ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new(name, or(table.version, env!("CARGO_PKG_VERSION"))));
        // One API's description would mislead about the others.
        let own = Some(table.instructions).filter(|text| !text.is_empty() && self.0.apis.len() == 1);
        info.instructions = settings.instructions.as_deref().or(own).map(String::from);
        info
    }

    async fn list_tools(
        &self,
        request: Option<PaginatedRequestParams>,
        _context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        listing::page(self, request.and_then(|request| request.cursor).as_deref())
    }

    fn get_tool(&self, name: &str) -> Option<Tool> {
        let handwritten = || self.0.handwritten.iter().find_map(|set| set.find(name)).cloned();
        self.find(name).map(|entry| listing::tool(self, entry).0).or_else(handwritten)
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        mut context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        if let Some(set) = self.0.handwritten.iter().find(|set| set.find(&request.name).is_some()) {
            return set.call(request, context).await;
        }
        let entry =
            self.entry(&request.name).map_err(|failure| ErrorData::invalid_params(failure.message, None))?;
        let mut caller =
            context.extensions.remove::<http::request::Parts>().map(Caller::from).unwrap_or_default();
        let progress = context.meta.get_progress_token().map(|token| {
            let (sender, receiver) = watch::channel(0);
            caller.progress = Some(sender);
            (token, receiver)
        });
        let report = async {
            if let Some((token, mut received)) = progress {
                // Sleeping first keeps a quick call from being reported on at all.
                while tokio::join!(tokio::time::sleep(PROGRESS_INTERVAL), received.changed()).1.is_ok() {
                    let bytes = u32::try_from(*received.borrow_and_update()).unwrap_or(u32::MAX);
                    let news = ProgressNotificationParam::new(token.clone(), bytes.into());
                    _ = context
                        .peer
                        .notify_progress(news.with_message(format!("{bytes} bytes received")))
                        .await;
                }
            }
            std::future::pending::<std::convert::Infallible>().await
        };
        // rmcp only signals a cancellation. Dropping the call is what drops its request.
        tokio::select! {
            biased;
            () = context.ct.cancelled() => Err(ErrorData::internal_error("the call was cancelled", None)),
            outcome = call::call(&self.0, entry, request.arguments.unwrap_or_default(), caller) => {
                Ok(result::result(outcome, entry.tool.name).into())
            }
            never = report => match never {},
        }
    }
}
