//! Takes one request through the guard to the upstream.

use std::net::IpAddr;

use anyhow::{Result, ensure};
use http::header::{CONNECTION, EXPECT};
use http::{HeaderValue, Method, Request, Response};
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use mcp_header_guard::host::{Mode, Policy};
use tokio::sync::Semaphore;

use super::catalog::Catalog;
use super::drain::Drain;
use super::exchange::Exchange;
use super::log::Log;
use super::metrics::Metrics;
use super::options::{Args, Limits};
use super::pool::Lease;
use super::reply::Reply;
use super::trouble::Trouble;
use super::upload::{Budget, Upload};
use super::upstream::{self, Upstream};
use crate::remote::connector::Body;

/// All that connections share.
pub struct Proxy {
    pub catalog: Catalog,
    pub policy: Policy,
    pub limits: Limits,
    pub connections: Semaphore,
    /// Each takes a connection to the upstream, and an HTTP/2 client can make many.
    pub requests: Semaphore,
    pub budget: Budget,
    pub drain: Drain,
    pub log: Log,
    /// Nothing is counted where nothing can ask.
    pub metrics: Option<Metrics>,
    exempt: Vec<String>,
    pub upstream: Upstream,
}

/// Why a request ends here.
enum Stop {
    Refused(Response<Full<bytes::Bytes>>),
    Failed(Trouble),
}

impl From<Trouble> for Stop {
    fn from(trouble: Trouble) -> Self {
        Self::Failed(trouble)
    }
}

impl Proxy {
    pub fn new(args: &Args) -> Result<Self> {
        let settings = args.settings()?;
        let endpoint = upstream::endpoint(&args.upstream)?;
        ensure!(
            !args.exempt.iter().any(|path| path == endpoint.path()),
            "--exempt {} is the MCP endpoint itself; to try the guard out, use --mode report",
            endpoint.path()
        );
        let (limits, log) = (args.limits, Log::new(args.log_format));
        Ok(Self {
            upstream: Upstream::new(&endpoint, args)?,
            budget: Budget::new(limits.body_budget, settings.max_body_len()),
            catalog: Catalog::new(settings, endpoint, args, log)?,
            policy: args.policy(),
            limits,
            connections: Semaphore::new(limits.max_connections as usize),
            requests: Semaphore::new(limits.max_connections as usize),
            drain: Drain::default(),
            log,
            metrics: args.admin.map(|_| Metrics::default()),
            exempt: args.exempt.clone(),
        })
    }

    /// hyper drops this future, or the reply, when the client leaves. That closes the connection
    /// to the upstream, which is how MCP cancels a request.
    pub async fn handle(
        &'static self,
        request: Request<Incoming>,
        client: IpAddr,
    ) -> Response<Reply> {
        let mut exchange = Exchange::new(self, client);
        let method = request.method().clone();
        // Such a client may send its body after an early answer or not, so what follows is unclear.
        let mut must_close = request.headers().contains_key(EXPECT);
        let request = request.map(|body| Upload::new(body, self, exchange.began));
        let mut response = match self.forward(request, &mut exchange).await {
            Ok((response, lease)) => return Reply::relayed(response, lease, &method, exchange),
            Err(Stop::Refused(response)) => response,
            Err(Stop::Failed(trouble)) => {
                must_close |= trouble.breaks_connection();
                exchange.fail(&trouble).map(Full::from)
            }
        };
        if must_close {
            response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
        }
        response.map(|body| Reply::own(if method == Method::HEAD { Full::default() } else { body }))
    }

    async fn forward(
        &'static self,
        request: Request<Upload>,
        exchange: &mut Exchange,
    ) -> Result<(Response<Incoming>, Lease), Stop> {
        exchange.take_a_place()?;
        upstream::require_forwardable(&request)?;
        let is_exempt = self.exempt.iter().any(|path| path == request.uri().path());
        let mut request = match is_exempt || self.policy.mode == Mode::Off {
            true => request.map(BodyExt::boxed_unsync),
            false => self.check(request, exchange).await?,
        };
        self.upstream.prepare(&mut request, exchange.client)?;
        let (mut response, lease) =
            self.upstream.pool.send(request).await.map_err(upstream::blame)?;
        upstream::relay(&mut response)?;
        Ok((response, lease))
    }

    async fn check(
        &'static self,
        mut request: Request<Upload>,
        exchange: &mut Exchange,
    ) -> Result<Request<Body>, Stop> {
        let hold = request.body_mut().hold();
        // Read before the layer picks its catalog, which is then at least as new.
        let has_list = self.catalog.has_list();
        let mut lacks_list = false;
        let admitted = self.catalog.layer.admit(request, |guard, verdict| {
            lacks_list = !has_list && Catalog::decides(verdict);
            exchange.note(guard, verdict, lacks_list);
        });
        let admitted = admitted.await;
        hold.end()?;
        if lacks_list && self.policy.enforces() {
            return Err(self.catalog.no_list().into());
        }
        let request = admitted.map_err(Stop::Refused)?;
        // The bytes count against the budget until the upstream has taken them.
        Ok(request.map(|body| {
            let keeping_hold = move |error| {
                let _ = &hold;
                error
            };
            body.map_err(keeping_hold).boxed_unsync()
        }))
    }
}
