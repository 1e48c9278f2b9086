//! What a check yields: a [`Pass`] or a [`Refusal`].

mod pass;
mod reason;
mod refusal;
mod reply;

pub use pass::{Edit, Pass};
pub use reason::Reason;
pub use refusal::Refusal;
pub(crate) use reply::{Fault, Id, Path};
