//! Tells every part of the proxy that it is about to stop.

use tokio::sync::watch;

#[derive(Default)]
pub struct Drain(watch::Sender<bool>);

impl Drain {
    pub fn begin(&self) {
        self.0.send_replace(true);
    }

    pub fn has_begun(&self) -> bool {
        *self.0.borrow()
    }

    /// Ends once the drain has begun.
    pub async fn begun(&self) {
        let _ = self.0.subscribe().wait_for(|&has_begun| has_begun).await;
    }
}
