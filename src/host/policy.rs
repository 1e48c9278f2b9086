//! What a host does with a verdict: enforce it or only report it, and what it logs.

use super::Verdict;
use crate::{Edit, Refusal};

/// Whether verdicts are enforced.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    /// The host skips the check. One that checks anyway enforces the verdict.
    Off,
    /// A refusal is only logged, and every request is forwarded untouched.
    Report,
    /// Verdicts are enforced.
    #[default]
    On,
}

/// The settings `mode` and `log_values`.
///
/// ```
/// use mcp_header_guard::host::{Mode, Policy};
/// use mcp_header_guard::Reason;
///
/// let policy = Policy { mode: Mode::Report, ..Policy::default() };
/// let refusal = Reason::BodyTooLarge.into();
/// assert!(policy.forwards(&Err(refusal)));
///
/// let mut line = String::new();
/// policy.write_log_line(&refusal, |part| line += part);
/// assert_eq!(line, "would refuse: reason=body_too_large status=413");
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Policy {
    /// Whether verdicts are enforced.
    pub mode: Mode,
    /// Whether a refusal's log line has its message, which quotes the request's values.
    pub log_values: bool,
}

impl Policy {
    /// Whether refused requests are answered, and passed ones edited.
    #[inline]
    pub fn enforces(self) -> bool {
        self.mode != Mode::Report
    }

    /// Whether the request goes upstream.
    #[inline]
    pub fn forwards(self, verdict: &Verdict<'_>) -> bool {
        verdict.is_ok() || !self.enforces()
    }

    /// What must change in the headers of a request that goes upstream, if anything must.
    #[inline]
    pub fn edits<'a>(self, verdict: &Verdict<'a>) -> Option<impl Iterator<Item = Edit<'a>>> {
        let pass = verdict.as_ref().ok().filter(|pass| pass.edits != 0 || pass.removals != 0)?;
        self.enforces().then(|| pass.edits())
    }

    /// Writes a refusal's log line in parts, all of them printable ASCII. Unless `log_values` is on,
    /// it has neither a URI nor an argument.
    pub fn write_log_line(self, refusal: &Refusal<'_>, mut write: impl FnMut(&str)) {
        write(if self.enforces() { "refused:" } else { "would refuse:" });
        let (mut status, mut offset) = (itoa::Buffer::new(), itoa::Buffer::new());
        let fields = [
            (" reason=", Some(refusal.reason().name()), ""),
            (" status=", Some(status.format(refusal.status())), ""),
            (" method=\"", refusal.method(), "\""),
            (" tool=\"", refusal.tool(), "\""),
            (" id=", refusal.id(), ""),
            (" subject=\"", refusal.subject(), "\""),
            (" offset=", refusal.offset().map(|at| offset.format(at)), ""),
            (" message=\"", self.log_values.then(|| refusal.message()), "\""),
        ];
        for (before, value, after) in fields {
            if let Some(value) = value {
                [before, value, after].into_iter().for_each(&mut write);
            }
        }
    }
}
