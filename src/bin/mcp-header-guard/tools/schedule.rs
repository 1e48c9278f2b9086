//! When `--watch` lists again. The specification demands jitter and back-off of a client that
//! polls.

use std::time::Duration;

/// A server's `ttlMs` is only a hint, and an outage should not be outlasted by much.
const LONGEST_TTL: Duration = Duration::from_secs(3600);
const LONGEST_BACK_OFF: Duration = Duration::from_secs(300);
const JITTER: f64 = 0.2;

pub struct Schedule {
    floor: Duration,
    back_off: Duration,
    random: fastrand::Rng,
}

impl Schedule {
    pub fn new(floor: Duration, random: fastrand::Rng) -> Self {
        Self { floor, back_off: floor, random }
    }

    pub fn after_success(&mut self, ttl: Duration) -> Duration {
        self.back_off = self.floor;
        self.wait(ttl.min(LONGEST_TTL))
    }

    pub fn after_failure(&mut self) -> Duration {
        self.back_off = (self.back_off * 2).min(LONGEST_BACK_OFF);
        self.wait(self.back_off)
    }

    /// Jitter only adds, so the list is never fetched while it is fresh.
    fn wait(&mut self, time: Duration) -> Duration {
        time.max(self.floor).mul_f64(1.0 + JITTER * self.random.f64())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn schedule() -> Schedule {
        Schedule::new(Duration::from_secs(5), fastrand::Rng::with_seed(1))
    }

    #[track_caller]
    fn assert_about(wait: Duration, seconds: f64) {
        assert!((seconds..=seconds * 1.2).contains(&wait.as_secs_f64()), "{wait:?}");
    }

    #[test]
    fn follows_the_ttl_between_the_floor_and_an_hour() {
        for (ttl, seconds) in [(0, 5.0), (4, 5.0), (60, 60.0), (u64::MAX, 3600.0)] {
            assert_about(schedule().after_success(Duration::from_secs(ttl)), seconds);
        }
    }

    #[test]
    fn backs_off_until_a_success() {
        let mut schedule = schedule();
        for seconds in [10.0, 20.0, 40.0, 80.0, 160.0, 300.0, 300.0] {
            assert_about(schedule.after_failure(), seconds);
        }
        assert_about(schedule.after_success(Duration::ZERO), 5.0);
        assert_about(schedule.after_failure(), 10.0);
    }

    #[test]
    fn no_two_waits_are_alike() {
        let mut schedule = schedule();
        assert_ne!(schedule.after_success(Duration::ZERO), schedule.after_success(Duration::ZERO));
    }
}
