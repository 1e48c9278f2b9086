//! The layer on plain hyper, as a small reverse proxy for a server in any language.

use std::error::Error;
use std::path::PathBuf;

use clap::Parser;
use hyper::body::Incoming;
use hyper::http::uri::{Authority, Scheme};
use hyper::{Request, Uri, Version};
use hyper_util::client::legacy::Client;
use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::server::conn::auto;
use hyper_util::service::TowerToHyperService;
use mcp_header_guard::tower::{CheckedBody, GuardLayer};
use mcp_header_guard::{Settings, ToolList};
use tokio::net::TcpListener;
use tower::ServiceBuilder;

#[derive(Parser)]
struct Args {
    /// The port to listen on, at 127.0.0.1
    #[arg(long)]
    listen: u16,
    /// The server, as HOST:PORT
    #[arg(long)]
    upstream: Authority,
    /// The catalog
    #[arg(long)]
    tools: PathBuf,
    /// Which requests get their missing headers from the body
    #[arg(long, default_value = "legacy")]
    derive: String,
    /// Log refusals, but forward every request
    #[arg(long)]
    report: bool,
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    tracing_subscriber::fmt::init();
    let args = Args::parse();
    let mut settings = Settings::default();
    settings.set("derive", &args.derive)?;
    let catalog = ToolList::parse(&std::fs::read(&args.tools)?)?.catalog();

    let service = ServiceBuilder::new()
        .layer(GuardLayer::new(settings, catalog).report(args.report))
        .map_request(move |request| address_to(&args.upstream, request))
        .service(Client::builder(TokioExecutor::new()).build_http());

    let listener = TcpListener::bind(("127.0.0.1", args.listen)).await?;
    loop {
        let connection = TokioIo::new(listener.accept().await?.0);
        let service = TowerToHyperService::new(service.clone());
        tokio::spawn(async move {
            auto::Builder::new(TokioExecutor::new()).serve_connection(connection, service).await
        });
    }
}

type Checked = Request<CheckedBody<Incoming>>;

fn address_to(upstream: &Authority, mut request: Checked) -> Checked {
    let mut uri = request.uri().clone().into_parts();
    (uri.scheme, uri.authority) = (Some(Scheme::HTTP), Some(upstream.clone()));
    uri.path_and_query.get_or_insert_with(|| "/".parse().expect("a valid path"));
    *request.uri_mut() = Uri::from_parts(uri).expect("every part is present");
    *request.version_mut() = Version::HTTP_11;
    request
}
