//! Accepts connections, up to a cap.

use std::convert::Infallible;
use std::io::{self, Write};
use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use anyhow::{Context, Result};
use mcp_header_guard::host::Level;
use socket2::{SockRef, TcpKeepalive};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::sync::Semaphore;

use super::connection::{self, Role};
use super::exchange::Exchange;
use super::proxy::Proxy;
use super::trouble::Trouble;

const BACKLOG: u32 = 4096;
/// Notices a client that has vanished from under a silent event stream.
const KEEPALIVE: Duration = Duration::from_secs(60);
/// Without a pause, a process that has run out of files would spin.
const PAUSE_AFTER_ERROR: Duration = Duration::from_millis(250);

pub struct Listener {
    socket: TcpListener,
    address: SocketAddr,
    role: Role,
}

impl Listener {
    pub fn bind(address: SocketAddr, role: Role) -> Result<Self> {
        let bind = || {
            let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
            // On Windows this option would let another process take the port.
            socket.set_reuseaddr(cfg!(unix))?;
            socket.bind(address)?;
            io::Result::Ok(Self {
                address: socket.local_addr()?,
                socket: socket.listen(BACKLOG)?,
                role,
            })
        };
        bind().with_context(|| format!("cannot listen on {address}"))
    }

    /// Runs until it is dropped. Each connection holds one of `places`.
    pub async fn accept(self, proxy: &'static Proxy, places: &'static Semaphore) -> Infallible {
        let purpose = if self.role == Role::Admin { "health and metrics" } else { "MCP" };
        let version = env!("CARGO_PKG_VERSION");
        let line = format!("mcp-header-guard {version} listens on {} for {purpose}", self.address);
        proxy.log.line(Level::Info, &line);
        loop {
            let (stream, client) = match self.socket.accept().await {
                Ok((stream, address)) => (stream, address.ip().to_canonical()),
                Err(error) if error.kind() == io::ErrorKind::ConnectionAborted => continue,
                Err(error) => {
                    proxy.log.line(Level::Error, &format!("cannot accept a connection: {error}"));
                    tokio::time::sleep(PAUSE_AFTER_ERROR).await;
                    continue;
                }
            };
            let Ok(place) = places.try_acquire() else {
                let _ = turn_away(stream, client, proxy);
                continue;
            };
            // This fails only for a connection that is already broken.
            if tune(&stream, proxy.limits.idle_timeout).is_ok() {
                tokio::spawn(connection::serve(stream, client, self.role, proxy, place));
            }
        }
    }
}

fn tune(stream: &TcpStream, _idle_timeout: Duration) -> io::Result<()> {
    let socket = SockRef::from(stream);
    // The kernel then drops a client that has stopped reading its response.
    #[cfg(target_os = "linux")]
    socket.set_tcp_user_timeout(Some(_idle_timeout.min(Duration::from_millis(i32::MAX as u64))))?;
    socket.set_tcp_keepalive(&TcpKeepalive::new().with_time(KEEPALIVE))?;
    stream.set_nodelay(true)
}

/// Answers without reading, since waiting for a request would take the place that is lacking.
fn turn_away(stream: TcpStream, client: IpAddr, proxy: &'static Proxy) -> io::Result<()> {
    let body = Exchange::new(proxy, client).fail(&Trouble::TooManyConnections).into_body();
    let answer = format!(
        "HTTP/1.1 503 Service Unavailable\r\ncontent-type: application/json\r\n\
         content-length: {}\r\nretry-after: 1\r\nconnection: close\r\n\r\n{body}",
        body.len()
    );
    stream.into_std()?.write_all(answer.as_bytes())
}
