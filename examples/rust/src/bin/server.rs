//! Serves the guarded rmcp server of `lib.rs` at `http://127.0.0.1:3000/mcp`, or on the port given.

use std::error::Error;

use tokio::net::TcpListener;

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    tracing_subscriber::fmt::init();
    let port = std::env::args().nth(1).map_or(Ok(3000), |port| port.parse())?;
    let listener = TcpListener::bind(("127.0.0.1", port)).await?;
    Ok(axum::serve(listener, mcp_header_guard_examples::app()?).await?)
}
