//! What every host of a guard does around a check, be it a proxy's plug-in or the tower layer.
//!
//! | Duty | Where |
//! |---|---|
//! | Act on a verdict, or only report it, and log a refusal | [`Policy`] |
//! | Offer verified values to rules and logs | [`variable`], [`Selection`] |
//! | Keep the catalog in step with a file | `Source`, with the feature `follow` |
//!
//! All but the last need neither `std` nor a heap.

mod labels;
mod policy;
mod selection;
#[cfg(feature = "follow")]
mod source;
mod variables;

#[cfg(feature = "tower")]
pub(crate) use labels::OTHER;
pub use labels::method_label;
pub use policy::{Mode, Policy};
pub use selection::Selection;
#[cfg(feature = "follow")]
pub use source::{Level, Listener, REFRESH_INTERVAL, Source};
pub use variables::{ParamName, Variable, VariableName, variable};

/// What a finished check yields.
pub type Verdict<'a> = Result<crate::Pass<'a>, crate::Refusal<'a>>;
