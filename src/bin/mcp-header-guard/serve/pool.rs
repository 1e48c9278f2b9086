//! Connections to the upstream, kept for the next request.
//!
//! hyper-util's pool serves any number of hosts, and each request would pay for that.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use http::{Request, Response, Uri};
use hyper::body::Incoming;
use hyper::client::conn::http1::{Builder, SendRequest};
use tokio::time::{sleep, timeout};
use tower_service::Service;

use super::protocol::BUFFER_LEN;
use crate::remote::connector::{Body, BoxError, Connector};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// Node.js and uvicorn close a connection after five idle seconds. A request that met that close
/// could not be sent again, since it may have run.
const IDLE_TIMEOUT: Duration = Duration::from_secs(3);
const SWEEP_INTERVAL: Duration = Duration::from_secs(1);

pub struct Pool {
    connector: Connector,
    url: Uri,
    /// Each with the time since when, the latest last.
    idle: Mutex<Vec<(SendRequest<Body>, Instant)>>,
}

impl Pool {
    pub fn new(connector: Connector, url: Uri) -> Self {
        Self { connector, url, idle: Mutex::default() }
    }

    /// Keep the lease for as long as the response's body.
    pub async fn send(
        &'static self,
        mut request: Request<Body>,
    ) -> Result<(Response<Incoming>, Lease), BoxError> {
        loop {
            let kept = self.idle().pop();
            let is_kept = kept.is_some();
            let mut sender = match kept {
                Some((sender, _)) => sender,
                // Boxed, or every request's future would have room for a TLS handshake.
                None => Box::pin(self.connect()).await?,
            };
            match sender.try_send_request(request).await {
                Ok(response) => return Ok((response, Lease { pool: self, sender: Some(sender) })),
                // hyper gives a request back only if it has sent none of it.
                Err(mut error) => match error.take_message().filter(|_| is_kept) {
                    Some(unsent) => request = unsent,
                    None => return Err(error.into_error().into()),
                },
            }
        }
    }

    /// Closes the connections that have been idle for too long, until it is dropped.
    pub async fn sweep(&self) {
        loop {
            sleep(SWEEP_INTERVAL).await;
            self.idle().retain(|(_, since)| since.elapsed() < IDLE_TIMEOUT);
        }
    }

    async fn connect(&self) -> Result<SendRequest<Body>, BoxError> {
        let connecting = timeout(CONNECT_TIMEOUT, self.connector.clone().call(self.url.clone()));
        let stream = connecting.await.or(Err("no connection within 10 seconds"))??;
        let mut builder = Builder::new();
        builder.max_buf_size(BUFFER_LEN).writev(false);
        let (sender, connection) = builder.handshake(stream).await?;
        // Its errors reach the request or the response's body too.
        tokio::spawn(connection);
        Ok(sender)
    }

    fn keep(&self, sender: SendRequest<Body>) {
        self.idle().push((sender, Instant::now()));
    }

    fn idle(&self) -> MutexGuard<'_, Vec<(SendRequest<Body>, Instant)>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Returns its connection to the pool, if hyper finds that fit for another request.
pub struct Lease {
    pool: &'static Pool,
    sender: Option<SendRequest<Body>>,
}

impl Drop for Lease {
    fn drop(&mut self) {
        let (pool, Some(mut sender)) = (self.pool, self.sender.take()) else { return };
        if sender.is_ready() {
            pool.keep(sender);
        } else if let Ok(runtime) = tokio::runtime::Handle::try_current() {
            runtime.spawn(async move {
                if sender.ready().await.is_ok() {
                    pool.keep(sender);
                }
            });
        }
    }
}
