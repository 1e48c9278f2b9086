//! Makes requests from a seed.

mod json;
mod message;
pub mod neighbours;
mod single;
mod values;
mod varied;

use fastrand::Rng;

use self::json::{Layout, token};
use self::message::Message;
use crate::corpus::Shape;
use crate::request::Request;

/// Every shape. Those that vary have `count` calls each.
pub fn shapes(seed: u64, count: usize) -> Vec<Shape> {
    let rng = &mut Rng::with_seed(seed);
    let mut shapes = single::shapes(rng);
    shapes.extend(varied::shapes(rng, count));
    shapes
}

/// A call of `tool` with true headers. `argument` is the raw text of one argument's value, and
/// may go on with more members.
pub fn call(tool: &'static str, argument: &str) -> Request {
    Message::call(tool, vec![("input", token(argument))]).request(Layout::Compact)
}
