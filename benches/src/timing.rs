//! Times checkers against each other. They take turns, so that drift touches all alike.

use std::time::{Duration, Instant};

use crate::Checker;
use crate::request::Request;

/// Long enough for the clock, and short enough that some turns escape every interruption.
const TURN: Duration = Duration::from_micros(300);
const LEAST_ROUNDS: usize = 3;

/// The least nanoseconds a request that each checker took for its requests in any turn.
pub fn race<'a>(
    entries: impl IntoIterator<Item = (&'a mut Checker, &'a [Request])>,
    time: Duration,
) -> Vec<f64> {
    let runner = |(checker, requests)| Runner { checker, requests, repeats: 1, best: f64::MAX };
    let mut runners: Vec<_> = entries.into_iter().map(runner).collect();
    let end = Instant::now() + time;
    for _ in (0..).take_while(|&round| round < LEAST_ROUNDS || Instant::now() < end) {
        runners.iter_mut().for_each(Runner::take_turn);
    }
    runners.iter().map(|runner| runner.best).collect()
}

struct Runner<'a> {
    checker: &'a mut Checker,
    requests: &'a [Request],
    repeats: usize,
    best: f64,
}

impl Runner<'_> {
    fn take_turn(&mut self) {
        // An untimed run brings the bodies and the code into the cache. A long turn needs none.
        if self.best * (self.requests.len() as f64) < 10.0 * TURN.as_nanos() as f64 {
            (self.checker)(self.requests);
        }
        let start = Instant::now();
        (0..self.repeats).for_each(|_| _ = (self.checker)(self.requests));
        let elapsed = start.elapsed();
        let checks = self.repeats * self.requests.len();
        self.best = self.best.min(elapsed.as_nanos() as f64 / checks as f64);
        self.repeats *= if elapsed < TURN { 2 } else { 1 };
    }
}

/// Stops the program unless every request passes, since a refusal may take less time.
#[track_caller]
pub fn assert_passes(checker: &mut Checker, requests: &[Request], what: &str) {
    assert_eq!(checker(requests), requests.len(), "a request is refused: {what}");
}
