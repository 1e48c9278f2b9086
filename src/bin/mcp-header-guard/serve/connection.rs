//! Serves one connection until it ends, idles for too long or is drained.
//!
//! One clock covers a silent client, a slow head and an idle connection, in either protocol: it
//! runs whenever no request is under way. hyper's own timeout knows only HTTP/1, and cannot tell a
//! first head from a later one, for which a load balancer's pool needs far more time.

use std::convert::Infallible;
use std::net::IpAddr;
use std::pin::{Pin, pin};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use http::{Request, Response};
use hyper::body::Incoming;
use tokio::net::TcpStream;
use tokio::sync::SemaphorePermit;
use tokio::time::{Instant, sleep_until};

use super::admin;
use super::protocol::{self, Protocol};
use super::proxy::Proxy;
use super::reply::Reply;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Mcp,
    Admin,
}

pub async fn serve(
    stream: TcpStream,
    client: IpAddr,
    role: Role,
    proxy: &'static Proxy,
    _place: SemaphorePermit<'static>,
) {
    let activity = Arc::new(Activity::new());
    let service = Service { proxy, role, client, activity: activity.clone() };
    let (head, idle) = (proxy.limits.head_timeout, proxy.limits.idle_timeout);
    let mut should_close = pin!(async {
        tokio::select! {
            biased;
            () = activity.idle_for(head.min(idle), idle) => {}
            () = proxy.drain.begun(), if role == Role::Mcp => {}
        }
    });
    let mut connection = tokio::select! {
        biased;
        is_http2 = protocol::is_http2(&stream) => Protocol::new(stream, is_http2, service),
        () = &mut should_close => return,
    };
    tokio::select! {
        biased;
        () = &mut connection => return,
        () = should_close => connection.close_gracefully(),
    }
    // Half a head, or a GOAWAY that is ignored, would keep the connection open for good.
    activity.state().idle_since = Instant::now();
    tokio::select! {
        () = connection => {}
        () = activity.idle_for(Duration::from_secs(1), head) => {}
    }
}

/// Both listeners use this one type, so that hyper's server is compiled once.
pub struct Service {
    proxy: &'static Proxy,
    role: Role,
    client: IpAddr,
    activity: Arc<Activity>,
}

impl hyper::service::Service<Request<Incoming>> for Service {
    type Response = Response<Reply>;
    type Error = Infallible;
    // hyper keeps room for this in each connection, even while a response streams for hours.
    type Future = Pin<Box<dyn Future<Output = Result<Response<Reply>, Infallible>> + Send>>;

    fn call(&self, request: Request<Incoming>) -> Self::Future {
        let Self { proxy, role, client, .. } = *self;
        let under_way = UnderWay::begin(&self.activity);
        Box::pin(async move {
            let response = match role {
                Role::Mcp => proxy.handle(request, client).await,
                Role::Admin => admin::handle(proxy, &request),
            };
            Ok(response.map(|reply| reply.ending(under_way)))
        })
    }
}

struct Activity(Mutex<State>);

#[derive(Clone, Copy)]
struct State {
    under_way: usize,
    has_served: bool,
    idle_since: Instant,
}

impl Activity {
    fn new() -> Self {
        Self(Mutex::new(State { under_way: 0, has_served: false, idle_since: Instant::now() }))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Ends once no request has been under way for `at_first`, or after a first one for `later`.
    /// It sleeps and looks again, so that a request need not touch a timer.
    async fn idle_for(&self, at_first: Duration, later: Duration) {
        loop {
            let (state, now) = (*self.state(), Instant::now());
            let since = if state.under_way == 0 { state.idle_since } else { now };
            let deadline = since + if state.has_served { later } else { at_first };
            if deadline <= now {
                return;
            }
            sleep_until(deadline).await;
        }
    }
}

/// Keeps a connection from counting as idle.
pub struct UnderWay(Arc<Activity>);

impl UnderWay {
    fn begin(activity: &Arc<Activity>) -> Self {
        let mut state = activity.state();
        state.under_way += 1;
        state.has_served = true;
        Self(activity.clone())
    }
}

impl Drop for UnderWay {
    fn drop(&mut self) {
        let mut state = self.0.state();
        state.under_way -= 1;
        state.idle_since = Instant::now();
    }
}
