//! A client's body, under its deadline and the budget for held bodies.

use std::pin::Pin;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, OnceLock};
use std::task::{Context, Poll, ready};

use bytes::Bytes;
use http_body_util::BodyExt;
use hyper::body::{Body, Frame, Incoming, SizeHint};
use tokio::runtime::Handle;
use tokio::time::{Instant, Sleep, sleep_until, timeout_at};

use super::proxy::Proxy;
use super::trouble::Trouble;
use crate::remote::connector::BoxError;

/// A frame pins the whole buffer that it was read into. Smaller ones are copied out, or a body
/// sent in drops would take many times the bytes that the budget counts.
const SMALL_FRAME: usize = 16 << 10;

/// The bytes that held bodies may take, all together.
pub struct Budget {
    limit: u64,
    body_limit: u64,
    used: AtomicU64,
}

impl Budget {
    pub fn new(limit: u64, body_limit: u64) -> Self {
        Self { limit, body_limit, used: AtomicU64::new(0) }
    }

    pub fn used(&self) -> u64 {
        self.used.load(Relaxed)
    }
}

/// One body's share of the budget, which it returns when dropped.
///
/// Bytes count as they arrive. If a declared length counted, a few silent clients could take it all.
pub struct Hold {
    budget: &'static Budget,
    len: AtomicU64,
    has_ended: AtomicBool,
    trouble: OnceLock<Trouble>,
}

impl Hold {
    /// Says that the guard has read all that it will, and whether the body let it down.
    pub fn end(&self) -> Result<(), Trouble> {
        self.has_ended.store(true, Relaxed);
        self.trouble.get().cloned().map_or(Ok(()), Err)
    }

    /// What is past the body limit does not count, so that the guard gets to refuse it for good.
    fn grow(&self, len: u64) -> Result<(), Trouble> {
        let len = len.min(self.budget.body_limit - self.len.load(Relaxed));
        let grown = |used: u64| used.checked_add(len).filter(|&used| used <= self.budget.limit);
        self.budget.used.fetch_update(Relaxed, Relaxed, grown).or(Err(Trouble::OverBudget))?;
        self.len.fetch_add(len, Relaxed);
        Ok(())
    }

    /// Whether a body that has not begun would fit, as things stand.
    fn has_room_for(&self, declared: u64) -> bool {
        let Budget { limit, body_limit, used } = self.budget;
        self.len.load(Relaxed) > 0 || declared.min(*body_limit) <= limit - used.load(Relaxed)
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        self.budget.used.fetch_sub(*self.len.get_mut(), Relaxed);
    }
}

pub struct Upload {
    /// `None` once it has ended or failed.
    body: Option<Incoming>,
    budget: &'static Budget,
    hold: Option<Arc<Hold>>,
    deadline: Instant,
    /// Made at the first wait, which most bodies never cause.
    timer: Option<Pin<Box<Sleep>>>,
}

impl Upload {
    pub fn new(body: Incoming, proxy: &'static Proxy, began: Instant) -> Self {
        let deadline = began + proxy.limits.body_timeout;
        Self { body: Some(body), budget: &proxy.budget, hold: None, deadline, timer: None }
    }

    /// Counts what is read from now until [`Hold::end`] against the budget.
    pub fn hold(&mut self) -> Arc<Hold> {
        let (len, has_ended, trouble) = Default::default();
        self.hold.insert(Arc::new(Hold { budget: self.budget, len, has_ended, trouble })).clone()
    }

    fn poll_next(
        &mut self,
        context: &mut Context<'_>,
    ) -> Poll<Result<Option<Frame<Bytes>>, Trouble>> {
        let Some(body) = self.body.as_mut().filter(|body| !body.is_end_stream()) else {
            return Poll::Ready(Ok(None));
        };
        let hold = self.hold.as_deref().filter(|hold| !hold.has_ended.load(Relaxed));
        if hold.is_some_and(|hold| !hold.has_room_for(body.size_hint().lower())) {
            return Poll::Ready(Err(Trouble::OverBudget));
        }
        let Poll::Ready(frame) = Pin::new(&mut *body).poll_frame(context) else {
            let timer = self.timer.get_or_insert_with(|| Box::pin(sleep_until(self.deadline)));
            return timer.as_mut().poll(context).map(|()| Err(Trouble::SlowBody));
        };
        let is_last = body.is_end_stream();
        let Some(Ok(mut frame)) = frame else {
            self.body = None;
            return Poll::Ready(frame.transpose().or(Err(Trouble::BrokenBody)));
        };
        if let (Some(hold), Some(data)) = (hold, frame.data_mut()) {
            hold.grow(data.len() as u64)?;
            if data.len() < SMALL_FRAME && !is_last {
                *data = Bytes::copy_from_slice(data);
            }
        }
        Poll::Ready(Ok(Some(frame)))
    }
}

impl Body for Upload {
    type Data = Bytes;
    type Error = BoxError;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, BoxError>>> {
        let next = ready!(self.poll_next(context)).map_err(|trouble| {
            self.hold.iter().for_each(|hold| _ = hold.trouble.set(trouble.clone()));
            trouble.into()
        });
        Poll::Ready(next.transpose())
    }

    fn is_end_stream(&self) -> bool {
        self.body.as_ref().is_none_or(Body::is_end_stream)
    }

    fn size_hint(&self) -> SizeHint {
        self.body.as_ref().map_or(SizeHint::with_exact(0), Body::size_hint)
    }
}

impl Drop for Upload {
    /// Discards the rest of a body that was answered early. Many clients read no answer until they
    /// have sent it all, and closing the connection on them would lose the answer.
    fn drop(&mut self) {
        if let Some(mut body) = self.body.take().filter(|body| !body.is_end_stream())
            && let Ok(runtime) = Handle::try_current()
        {
            let discard = async move { while let Some(Ok(_)) = body.frame().await {} };
            runtime.spawn(timeout_at(self.deadline, discard));
        }
    }
}
