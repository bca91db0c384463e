//! Giving up on a server before the time-out, as after Ctrl-C.

use std::cell::Cell;

type ShouldStop = fn() -> bool;

thread_local! {
    static SHOULD_STOP: Cell<ShouldStop> = const { Cell::new(|| false) };
}

/// Runs `work`, whose calls on this thread ask `should_stop` when a signal arrives while they wait,
/// and before they try a request again. If it says so they fail, and it must then keep saying so.
/// A write may have been applied.
pub fn interruptible<T>(should_stop: fn() -> bool, work: impl FnOnce() -> T) -> T {
    struct Restore(ShouldStop);

    impl Drop for Restore {
        fn drop(&mut self) {
            SHOULD_STOP.set(self.0);
        }
    }

    let _restore = Restore(SHOULD_STOP.replace(should_stop));
    work()
}

pub(crate) fn should_stop() -> bool {
    SHOULD_STOP.get()()
}
