//! A [tower](https://docs.rs/tower) layer that guards an axum, hyper or rmcp service.
//!
//! The layer scans each frame of a request as it arrives and holds it. Only after the last frame
//! has passed is the inner service called, with those same frames, canonical headers and a
//! [`Verified`] extension. Responses stream through untouched.
//!
//! ```
//! use mcp_header_guard::tower::GuardLayer;
//! use mcp_header_guard::{Settings, ToolList};
//!
//! let tools = ToolList::parse(br#"[{"name": "ping", "inputSchema": {"type": "object"}}]"#)?;
//! let guard = GuardLayer::new(Settings::default(), tools.catalog());
//! // Router::new().route_service("/mcp", service).layer(guard.clone())
//! # Ok::<(), mcp_header_guard::LoadError>(())
//! ```

mod admit;
mod body;
mod storage;
mod verified;

use std::boxed::Box;
use std::fmt;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use arc_swap::ArcSwap;
use bytes::Bytes;
use http::{Request, Response};
use http_body::Body;
use http_body_util::{Either, Full};
use tower_layer::Layer;
use tower_service::Service;

pub use self::body::CheckedBody;
pub use self::verified::Verified;
use crate::{Catalog, Guard, Settings};

/// Guards the services that it wraps. Clones share one catalog.
#[derive(Clone)]
pub struct GuardLayer {
    guard: Arc<ArcSwap<Guard<'static>>>,
    report: bool,
}

impl GuardLayer {
    /// A layer that answers refused requests itself.
    pub fn new(settings: Settings, catalog: Catalog<'static>) -> Self {
        let guard = Arc::new(ArcSwap::from_pointee(Guard::new(settings, catalog)));
        Self { guard, report: false }
    }

    /// In report mode the layer makes the same decision and records it, but forwards every
    /// request untouched. Only those that pass get the [`Verified`] extension.
    #[must_use]
    pub fn report(mut self, report: bool) -> Self {
        self.report = report;
        self
    }

    /// Replaces the catalog of this layer, its clones and their services. Requests under way keep
    /// the catalog that they began with.
    pub fn set_catalog(&self, catalog: Catalog<'static>) {
        let settings = self.guard.load().settings().clone();
        self.guard.store(Arc::new(Guard::new(settings, catalog)));
    }
}

/// The default settings and an empty catalog, so no `Mcp-Param-*` header is checked.
impl Default for GuardLayer {
    fn default() -> Self {
        Self::new(Settings::default(), Catalog::default())
    }
}

impl fmt::Debug for GuardLayer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("GuardLayer").field("report", &self.report).finish_non_exhaustive()
    }
}

impl<S> Layer<S> for GuardLayer {
    type Service = GuardService<S>;

    fn layer(&self, inner: S) -> GuardService<S> {
        GuardService { inner, layer: self.clone() }
    }
}

/// A service behind a [`GuardLayer`].
#[derive(Clone, Debug)]
pub struct GuardService<S> {
    inner: S,
    layer: GuardLayer,
}

/// The inner service's response body, or a refusal's.
pub type ResponseBody<B> = Either<B, Full<Bytes>>;

impl<S, B, R> Service<Request<B>> for GuardService<S>
where
    S: Service<Request<CheckedBody<B>>, Response = Response<R>> + Clone + Send + 'static,
    S::Future: Send,
    B: Body<Data = Bytes, Error: Send> + Unpin + Send + 'static,
{
    type Response = Response<ResponseBody<R>>;
    type Error = S::Error;
    // A check borrows the headers while it waits for frames, which only an async block can hold.
    type Future = Pin<Box<dyn Future<Output = Result<Self::Response, S::Error>> + Send>>;

    fn poll_ready(&mut self, cx: &mut Context<'_>) -> Poll<Result<(), S::Error>> {
        self.inner.poll_ready(cx)
    }

    fn call(&mut self, request: Request<B>) -> Self::Future {
        // It is the original that is ready, not its clone.
        let clone = self.inner.clone();
        let mut inner = std::mem::replace(&mut self.inner, clone);
        let (guard, report) = (self.layer.guard.load_full(), self.layer.report);
        Box::pin(async move {
            let request = match admit::admit(guard, report, request).await {
                Ok(request) => request,
                Err(refusal) => return Ok(refusal.map(Either::Right)),
            };
            Ok(inner.call(request).await?.map(Either::Left))
        })
    }
}
