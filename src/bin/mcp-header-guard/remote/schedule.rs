//! When a watch looks again. The specification demands jitter and back-off of a client that polls.

use std::time::Duration;

const JITTER: f64 = 0.2;
/// Five minutes, with the jitter. A `ttlMs` is only a hint, and a notification can be lost.
const LONGEST_WAIT: Duration = Duration::from_secs(250);

pub struct Schedule {
    floor: Duration,
    back_off: Duration,
    /// The longest wait after a success. A loss lowers it, and each later success doubles it.
    ceiling: Duration,
    random: fastrand::Rng,
}

impl Schedule {
    pub fn new(floor: Duration, random: fastrand::Rng) -> Self {
        Self { floor, back_off: floor, ceiling: LONGEST_WAIT, random }
    }

    pub fn after_success(&mut self, ttl: Duration) -> Duration {
        let wait = self.wait(ttl.min(self.ceiling));
        self.back_off = self.floor;
        self.ceiling = (self.ceiling * 2).min(LONGEST_WAIT);
        wait
    }

    /// After a list that lacks what the last one had, as from a server that is still starting.
    pub fn after_loss(&mut self) -> Duration {
        self.ceiling = self.floor;
        self.after_success(Duration::ZERO)
    }

    pub fn after_failure(&mut self) -> Duration {
        self.back_off = (self.back_off * 2).min(LONGEST_WAIT);
        self.wait(self.back_off)
    }

    /// Jitter only adds, so no wait is under the floor.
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
    fn follows_the_ttl_between_the_floor_and_five_minutes() {
        for (ttl, seconds) in [(0, 5.0), (4, 5.0), (60, 60.0), (u64::MAX, 250.0)] {
            assert_about(schedule().after_success(Duration::from_secs(ttl)), seconds);
        }
    }

    #[test]
    fn backs_off_until_a_success() {
        let mut schedule = schedule();
        for seconds in [10.0, 20.0, 40.0, 80.0, 160.0, 250.0, 250.0] {
            assert_about(schedule.after_failure(), seconds);
        }
        assert_about(schedule.after_success(Duration::ZERO), 5.0);
        assert_about(schedule.after_failure(), 10.0);
    }

    #[test]
    fn looks_soon_after_a_loss_and_then_ever_less_often() {
        let mut schedule = schedule();
        assert_about(schedule.after_loss(), 5.0);
        for seconds in [10.0, 20.0, 40.0, 80.0, 160.0, 250.0, 250.0] {
            assert_about(schedule.after_success(Duration::MAX), seconds);
        }
    }

    #[test]
    fn no_two_waits_are_alike() {
        let mut schedule = schedule();
        assert_ne!(schedule.after_success(Duration::ZERO), schedule.after_success(Duration::ZERO));
    }
}
