//! What is known of one request: for its log line, its error reply and, once it ends, the metrics.

use std::net::IpAddr;

use http::Response;
use mcp_header_guard::host::{Verdict, method_label};
use mcp_header_guard::{Guard, Refusal};
use tokio::sync::SemaphorePermit;
use tokio::time::Instant;

use super::metrics::{Labels, OTHER};
use super::proxy::Proxy;
use super::trouble::Trouble;

pub struct Exchange {
    pub proxy: &'static Proxy,
    pub client: IpAddr,
    pub labels: Labels,
    pub began: Instant,
    /// The request's `id` as a JSON token, once the guard has found one.
    id: Option<String>,
    place: Option<SemaphorePermit<'static>>,
}

impl Exchange {
    pub fn new(proxy: &'static Proxy, client: IpAddr) -> Self {
        let labels = Labels { verdict: "unchecked", ..Labels::default() };
        Self { proxy, client, labels, began: Instant::now(), id: None, place: None }
    }

    pub fn take_a_place(&mut self) -> Result<(), Trouble> {
        self.place = Some(self.proxy.requests.try_acquire().or(Err(Trouble::TooManyRequests))?);
        Ok(())
    }

    /// Takes the guard's verdict, which says nothing if it `lacks_list`.
    pub fn note(&mut self, guard: &Guard<'_>, verdict: &Verdict<'_>, lacks_list: bool) {
        let (id, method, tool, is_listed) = match verdict {
            Ok(pass) => (pass.id(), pass.method(), pass.tool(), pass.is_listed()),
            Err(refusal) => {
                let is_listed =
                    refusal.tool().is_some_and(|tool| guard.catalog().headers(tool).is_some());
                (whole_id(refusal), refusal.method(), refusal.tool(), is_listed)
            }
        };
        self.id = id.map(String::from);
        self.labels.method = method.map_or("", |method| method_label(method.as_bytes()));
        if let Some(tool) = tool.filter(|_| self.proxy.metrics.is_some()) {
            self.labels.tool = if is_listed { tool } else { OTHER }.into();
        }
        if tool.is_some() && !is_listed {
            self.proxy.catalog.look_again();
        }
        match verdict {
            _ if lacks_list => {}
            Ok(_) => self.labels.verdict = "pass",
            Err(refusal) => {
                (self.labels.verdict, self.labels.reason) = ("refuse", refusal.reason().name());
                self.proxy.log.refusal(refusal, self.proxy.policy, self.client);
            }
        }
    }

    /// Logs the trouble, and makes its answer.
    pub fn fail(&mut self, trouble: &Trouble) -> Response<String> {
        self.labels.reason = trouble.name();
        // A client is free to leave.
        if !matches!(trouble, Trouble::BrokenBody) {
            self.proxy.log.trouble(trouble, self.client);
        }
        trouble.answer(self.id.as_deref().unwrap_or("null"))
    }
}

impl Drop for Exchange {
    fn drop(&mut self) {
        if let Some(metrics) = &self.proxy.metrics {
            metrics.count(std::mem::take(&mut self.labels), self.began.elapsed());
        }
    }
}

/// [`Refusal::id`] is cut to fit a log line, but the reply has all of it.
fn whole_id<'a>(refusal: &Refusal<'a>) -> Option<&'a str> {
    let rest = refusal.reply().strip_prefix(r#"{"jsonrpc":"2.0","id":"#)?;
    Some(rest.rsplit_once(r#","error":{"code":"#)?.0)
}
