//! HTTP/1 or HTTP/2, as the client's first bytes say.
//!
//! hyper-util can choose too, but its HTTP/2 feature adds a whole HTTP/2 client to the build.

use std::pin::Pin;
use std::task::{Context, Poll};

use hyper::server::conn::{http1, http2};
use hyper_util::rt::{TokioExecutor, TokioIo};
use tokio::net::TcpStream;

use super::connection::Service;

/// Bounds a head, and each buffer of a connection or a stream.
pub const BUFFER_LEN: usize = 64 << 10;
const MAX_STREAMS: u32 = 100;

pub enum Protocol {
    Http1(Box<http1::Connection<TokioIo<TcpStream>, Service>>),
    Http2(Box<http2::Connection<TokioIo<TcpStream>, Service, TokioExecutor>>),
}

/// Waits for the first bytes. HTTP/2 opens with a method that is reserved for this purpose.
pub async fn is_http2(stream: &TcpStream) -> bool {
    let mut start = [0; 4];
    stream.peek(&mut start).await.is_ok() && start == *b"PRI "
}

impl Protocol {
    pub fn new(stream: TcpStream, is_http2: bool, service: Service) -> Self {
        let stream = TokioIo::new(stream);
        if is_http2 {
            let connection = http2::Builder::new(TokioExecutor::new())
                .max_concurrent_streams(MAX_STREAMS)
                .max_header_list_size(BUFFER_LEN as u32)
                .max_send_buf_size(BUFFER_LEN)
                .serve_connection(stream, service);
            return Self::Http2(Box::new(connection));
        }
        let connection = http1::Builder::new()
            .header_read_timeout(None)
            .max_header_size(BUFFER_LEN)
            .max_buf_size(BUFFER_LEN)
            .writev(false)
            .serve_connection(stream, service);
        Self::Http1(Box::new(connection))
    }

    /// Lets the requests under way finish, and takes no more.
    pub fn close_gracefully(&mut self) {
        match self {
            Self::Http1(connection) => Pin::new(&mut **connection).graceful_shutdown(),
            Self::Http2(connection) => Pin::new(&mut **connection).graceful_shutdown(),
        }
    }
}

impl Future for Protocol {
    /// An error here is the client's own, and any stranger could fill a log with them.
    type Output = ();

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<()> {
        match self.get_mut() {
            Self::Http1(connection) => Pin::new(connection).poll(context).map(drop),
            Self::Http2(connection) => Pin::new(connection).poll(context).map(drop),
        }
    }
}
