//! rmcp's own client, in both eras, through the layer to the example server.

use rmcp::model::{CallToolRequestParams, ClientConfig, ProtocolVersion};
use rmcp::service::{RoleClient, RunningService};
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::{ClientLifecycleMode, ClientServiceExt};
use serde_json::json;
use tokio::net::TcpListener;

type Client = RunningService<RoleClient, ClientConfig>;

async fn connect(mode: ClientLifecycleMode) -> Client {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/mcp", listener.local_addr().unwrap());
    let app = mcp_header_guard_examples::app().unwrap();
    tokio::spawn(axum::serve(listener, app).into_future());
    let transport = StreamableHttpClientTransport::from_uri(url);
    ClientConfig::default().serve_with_lifecycle(transport, mode).await.unwrap()
}

async fn query(client: &Client, region: &str) -> String {
    let arguments = json!({"region": region, "sql": "SELECT 1"}).as_object().unwrap().clone();
    let call = CallToolRequestParams::new("run_query").with_arguments(arguments);
    let result = client.call_tool(call).await.unwrap();
    result.content[0].as_text().unwrap().text.clone()
}

async fn works_and_is_verified(mode: ClientLifecycleMode) {
    let client = connect(mode).await;
    assert_eq!(client.list_all_tools().await.unwrap()[0].name, "run_query");
    assert_eq!(query(&client, "eu").await, "ran SELECT 1 in eu, verified as eu");
    assert_eq!(query(&client, "é").await, "ran SELECT 1 in é, verified as =?base64?w6k=?=");
    client.cancel().await.unwrap();
}

#[tokio::test]
async fn a_modern_client_works() {
    let preferred_versions = vec![ProtocolVersion::V_2026_07_28];
    works_and_is_verified(ClientLifecycleMode::Discover { preferred_versions }).await;
}

#[tokio::test]
async fn a_legacy_client_works_with_a_session_and_derived_headers() {
    works_and_is_verified(ClientLifecycleMode::Initialize).await;
}
