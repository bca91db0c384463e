//! Staying awake for a reply that is about to come.
//!
//! Waking a core that has gone to sleep can take longer than a nearby server needs to answer. So a
//! reader watches its socket for a moment first. If that is in vain, as with a distant server or one
//! that needs this very core, it does so ever more rarely.

use std::time::{Duration, Instant};

/// About two wake-ups on a virtual machine, since the server may be asleep too.
const LONGEST_WATCH: Duration = Duration::from_micros(50);
/// With this, watching in vain adds 50 ns to the average read.
const MOST_SKIPS: u32 = 1024;

#[derive(Default)]
pub struct BusyWait {
    /// The reads to skip after the next watch, should it be in vain.
    penalty: u32,
    skips_left: u32,
}

impl BusyWait {
    /// Returns when there is something to read, or when it is better to sleep.
    pub fn watch(&mut self, mut is_readable: impl FnMut() -> bool) {
        if self.skips_left > 0 {
            self.skips_left -= 1;
            return;
        }
        // This is no sign that watching pays: the server may have run on our core meanwhile.
        if is_readable() {
            return;
        }
        let started = Instant::now();
        while started.elapsed() < LONGEST_WATCH {
            if is_readable() {
                self.penalty /= 2;
                return;
            }
            std::hint::spin_loop();
        }
        self.skips_left = self.penalty;
        self.penalty = (2 * self.penalty + 1).min(MOST_SKIPS);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slow_server_is_rarely_watched_but_never_forgotten() {
        let mut wait = BusyWait::default();
        let mut is_watched = || {
            let mut was_asked = false;
            wait.watch(|| {
                was_asked = true;
                false
            });
            was_asked
        };
        let watches = (0..10 * MOST_SKIPS).filter(|_| is_watched()).count();
        assert!((15..25).contains(&watches), "{watches}");
    }
}
