//! An rmcp server behind the guard. `src/bin/server.rs` runs it.

use std::error::Error;

use axum::Router;
use axum::http::request::Parts;
use mcp_header_guard::tower::{GuardLayer, Verified};
use mcp_header_guard::{Settings, ToolList};
use rmcp::handler::server::tool::Extension;
use rmcp::handler::server::wrapper::Parameters;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use rmcp::{ServerHandler, schemars, tool, tool_handler, tool_router};

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Query {
    #[schemars(extend("x-mcp-header" = "Region"))]
    region: String,
    sql: String,
}

#[derive(Clone)]
struct Database;

#[tool_router]
impl Database {
    /// Runs a query in a region.
    #[tool]
    fn run_query(
        &self,
        Parameters(Query { region, sql }): Parameters<Query>,
        Extension(request): Extension<Parts>,
    ) -> String {
        let verified = request.extensions.get::<Verified>();
        let header = verified.and_then(|verified| verified.param("Region"));
        format!("ran {sql} in {region}, verified as {}", header.unwrap_or("nothing"))
    }
}

#[tool_handler]
impl ServerHandler for Database {}

/// The server's routes, guarded by a catalog of its own tools.
pub fn app() -> Result<Router, Box<dyn Error>> {
    let tools = ToolList::parse(&serde_json::to_vec(&Database::tool_router().list_all())?)?;
    let service = StreamableHttpService::<_, LocalSessionManager>::new(
        || Ok(Database),
        Default::default(),
        StreamableHttpServerConfig::default(),
    );
    Ok(Router::new()
        .route_service("/mcp", service)
        .layer(GuardLayer::new(Settings::default(), tools.catalog())))
}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/tower.md")]
#[doc = include_str!("../../../docs/clients.md")]
struct ManualPages;
