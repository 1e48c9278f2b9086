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
mod events;
mod storage;
mod verified;

use std::boxed::Box;
use std::io;
use std::path::Path;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use bytes::Bytes;
use http::{Request, Response};
use http_body::Body;
use http_body_util::{Either, Full};
use tower_layer::Layer;
use tower_service::Service;

pub use self::body::CheckedBody;
pub use self::verified::Verified;
use crate::host::{Mode, Policy, Source, Verdict};
use crate::{Catalog, Guard, Settings};

/// Guards the services that it wraps. Clones share one catalog.
#[derive(Clone, Debug)]
pub struct GuardLayer {
    source: Arc<Source>,
    policy: Policy,
}

impl GuardLayer {
    /// A layer that answers refused requests itself.
    pub fn new(settings: Settings, catalog: Catalog<'static>) -> Self {
        let source = Source::new(settings, catalog);
        source.deliver_news(&events::catalog);
        source.into()
    }

    /// A layer whose catalog follows a file, on a thread that ends with the layer's last clone.
    /// If the file breaks later, that is logged and the last good catalog stays.
    ///
    /// # Errors
    ///
    /// The file is missing or broken, or the thread could not be started.
    pub fn following(settings: Settings, tools: impl AsRef<Path>) -> io::Result<Self> {
        let source = Source::new(settings, Catalog::default());
        let source = source.with_file(tools.as_ref(), &events::catalog)?;
        source.follow(Some(Box::new(events::catalog)))?;
        Ok(source.into())
    }

    /// In report mode the layer makes the same decision and records it, but forwards every
    /// request untouched. Only those that pass get the [`Verified`] extension.
    #[must_use]
    pub fn report(mut self, report: bool) -> Self {
        self.policy.mode = if report { Mode::Report } else { Mode::On };
        self
    }

    /// Checks one request without a service around it. `observe` sees the verdict, as for metrics,
    /// unless the body broke off.
    ///
    /// # Errors
    ///
    /// The answer to give instead of forwarding the request.
    pub async fn admit<B: Body<Data = Bytes> + Unpin>(
        &self,
        request: Request<B>,
        observe: impl FnOnce(&Guard<'static>, &Verdict<'_>),
    ) -> Result<Request<CheckedBody<B>>, Response<Full<Bytes>>> {
        admit::admit(self.source.current(), self.policy, request, observe).await
    }

    /// Replaces the catalog of this layer, its clones and their services. Requests under way keep
    /// the catalog that they began with.
    pub fn set_catalog(&self, catalog: Catalog<'static>) {
        self.source.set_catalog(catalog);
        self.source.deliver_news(&events::catalog);
    }
}

/// The default settings and no catalog, so any tool may be called and no `Mcp-Param-*` is checked.
impl Default for GuardLayer {
    fn default() -> Self {
        Self::new(Settings::default(), Catalog::default())
    }
}

impl From<Source> for GuardLayer {
    fn from(source: Source) -> Self {
        Arc::new(source).into()
    }
}

/// For a host that goes on using the source, say to take its news into a log of its own.
impl From<Arc<Source>> for GuardLayer {
    fn from(source: Arc<Source>) -> Self {
        Self { source, policy: Policy::default() }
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
        let (guard, policy) = (self.layer.source.current(), self.layer.policy);
        Box::pin(async move {
            let request = match admit::admit(guard, policy, request, |_, _| {}).await {
                Ok(request) => request,
                Err(refusal) => return Ok(refusal.map(Either::Right)),
            };
            Ok(inner.call(request).await?.map(Either::Left))
        })
    }
}
