//! What a check yields: a [`Pass`] or a [`Refusal`].

mod pass;
mod reason;
mod refusal;
mod reply;
mod writer;

pub use pass::{Edit, Pass};
pub use reason::Reason;
pub use refusal::Refusal;
pub(crate) use reply::{Identity, MAX_REFUSAL_LEN, Message};
pub(crate) use writer::write_printable;
