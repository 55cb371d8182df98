//! The model's tools over MCP on stdio, for clients without mods.

use std::sync::Arc;

use anyhow::{Context, Result};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::Value;

use super::tools::{self, Caller, Reply};
use crate::app::{App, Setup};
use crate::index::ingest;
use crate::model::process::Process;
use crate::session::{self, Clients};
use crate::store;
use crate::transcript::Checkout;

#[derive(Clone)]
struct Server {
    setup: Arc<Setup>,
    project: String,
}

/// Serves the memory of `project` until the client closes the connection.
pub fn serve(setup: Arc<Setup>, project: String) -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let outcome = runtime.block_on(async {
        let service = Server { setup, project }.serve(rmcp::transport::stdio()).await;
        service.context("`mcp` is started by an MCP client, and none spoke")?.waiting().await?;
        Ok(())
    });
    // A read of stdin cannot be cancelled, so it is not waited for.
    runtime.shutdown_background();
    outcome
}

impl Server {
    fn call(&self, name: &str, input: &Value) -> Result<Reply> {
        let app = App::open_to_read(self.setup.clone())?;
        let session = self.calling_session(&app)?;
        tools::call(&app, Caller { session: session.as_deref(), project: &self.project }, name, input)
    }

    /// MCP does not say, and `/clear` changes it under a running server. The client that started us says
    /// it in its register. Failing that, it is the session that has just written the call.
    fn calling_session(&self, app: &App) -> Result<Option<String>> {
        let parent = Process::find(std::process::id()).and_then(|server| server.parent);
        let mut clients = Clients::read(&app.paths.claude_dirs).running.into_iter();
        if let Some(client) =
            clients.find(|client| Some(client.pid) == parent && Checkout::of(&client.project).project == self.project)
        {
            return Ok(Some(client.session));
        }
        match ingest::refresh(app, |_| std::ops::ControlFlow::Continue(())) {
            Err(error) if !store::is_out_of_space(&error) => return Err(error),
            _ => {}
        }
        session::newest_in(app, &self.project)
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new(env!("CARGO_PKG_NAME"), env!("CARGO_PKG_VERSION")))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let tool =
            |tool: tools::Definition| Tool::new(tool.name, tool.description, rmcp::model::object(tool.input_schema));
        Ok(ListToolsResult::with_all_items(tools::definitions().into_iter().map(tool).collect()))
    }

    /// A failure is the tool's result, so that the model can read it.
    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let (server, input) = (self.clone(), Value::Object(request.arguments.unwrap_or_default()));
        let reply = tokio::task::spawn_blocking(move || server.call(&request.name, &input)).await;
        let result = match reply.map_err(|error| ErrorData::internal_error(error.to_string(), None))? {
            Ok(Reply { text, images }) => {
                let images = images.into_iter().map(|image| ContentBlock::image(image.base64, image.media_type));
                CallToolResult::success([ContentBlock::text(text)].into_iter().chain(images).collect())
            }
            Err(error) => CallToolResult::error(vec![ContentBlock::text(format!("{error:#}"))]),
        };
        Ok(result.into())
    }
}
