//! Cases for each rule that tests/cases/ leaves out, one module a step. They are model-labelled
//! from the rules. Each runs on every back end, in many chunkings, and through the reference.

mod arguments;
mod envelope;
mod http;
mod json;
mod labels;
mod messages;
mod names;
mod placement;
mod version;
mod yields;
