//! A response's body. Each frame goes out as it comes, and the request ends with the last.

use std::pin::Pin;
use std::task::{Context, Poll, ready};

use bytes::Bytes;
use http::header::CONTENT_TYPE;
use http::{Method, Response};
use http_body_util::{Either, Full};
use hyper::body::{Body, Frame, Incoming, SizeHint};

use super::connection::UnderWay;
use super::exchange::Exchange;
use super::pool::Lease;
use super::trouble::Trouble;
use crate::remote::connector::BoxError;

pub struct Reply {
    body: Either<Incoming, Full<Bytes>>,
    /// For a stream that has no end of its own. Its client will open another elsewhere.
    drain: Option<Pin<Box<dyn Future<Output = ()> + Send>>>,
    exchange: Option<Exchange>,
    _lease: Option<Lease>,
    _under_way: Option<UnderWay>,
}

impl Reply {
    pub fn own(body: Full<Bytes>) -> Self {
        Self {
            body: Either::Right(body),
            drain: None,
            exchange: None,
            _lease: None,
            _under_way: None,
        }
    }

    pub fn relayed(
        response: Response<Incoming>,
        lease: Lease,
        method: &Method,
        exchange: Exchange,
    ) -> Response<Self> {
        let only_listens =
            method == Method::GET || exchange.labels.method == "subscriptions/listen";
        let is_endless = only_listens && is_event_stream(&response);
        let drain = is_endless.then(|| Box::pin(exchange.proxy.drain.begun()) as _);
        response.map(|body| Self {
            body: Either::Left(body),
            drain,
            exchange: Some(exchange),
            _lease: Some(lease),
            _under_way: None,
        })
    }

    pub fn ending(self, under_way: UnderWay) -> Self {
        Self { _under_way: Some(under_way), ..self }
    }
}

fn is_event_stream(response: &Response<Incoming>) -> bool {
    const EVENTS: &[u8] = b"text/event-stream";
    let start =
        response.headers().get(CONTENT_TYPE).and_then(|kind| kind.as_bytes().get(..EVENTS.len()));
    start.is_some_and(|start| start.eq_ignore_ascii_case(EVENTS))
}

impl Body for Reply {
    type Data = Bytes;
    type Error = BoxError;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, BoxError>>> {
        if self.drain.as_mut().is_some_and(|drain| drain.as_mut().poll(context).is_ready()) {
            (self.body, self.drain) = (Either::Right(Full::default()), None);
        }
        let frame = ready!(Pin::new(&mut self.body).poll_frame(context));
        // hyper then breaks the client's response off too, so that it cannot pass for whole.
        if let (Some(Err(error)), Some(exchange)) = (&frame, &mut self.exchange) {
            exchange.fail(&Trouble::Upstream(format!("its response broke off: {error}")));
        }
        Poll::Ready(frame)
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}
