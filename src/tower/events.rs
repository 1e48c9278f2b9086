//! What the layer tells `tracing`. No event holds an argument's value.

use crate::host::{Level, Policy, Verdict};

const TARGET: &str = "mcp_header_guard::tower";

pub(super) fn verdict(verdict: &Verdict<'_>, policy: Policy) {
    match verdict {
        Ok(pass) => {
            tracing::debug!(target: TARGET, method = pass.method(), tool = pass.tool(), era = ?pass.era(), "passed");
        }
        Err(refusal) => tracing::warn!(
            target: TARGET,
            reason = refusal.reason().name(),
            status = refusal.status(),
            method = refusal.method(),
            tool = refusal.tool(),
            id = refusal.id(),
            subject = refusal.subject(),
            offset = refusal.offset(),
            "{}",
            if policy.enforces() { "refused" } else { "would be refused" }
        ),
    }
}

pub(super) fn interruption() {
    tracing::debug!(target: TARGET, "the request's body broke off");
}

pub(super) fn catalog(level: Level, line: &str) {
    match level {
        Level::Error => tracing::error!(target: TARGET, "{line}"),
        Level::Warning => tracing::warn!(target: TARGET, "{line}"),
        Level::Info => tracing::info!(target: TARGET, "{line}"),
    }
}
