//! Ctrl-C. It ends the process at once, except while there is something to clean up.

use std::io;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, LazyLock};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::{flag, low_level};

static ENDS_AT_ONCE: LazyLock<Arc<AtomicBool>> = LazyLock::new(|| AtomicBool::new(true).into());
/// The signal that has come, or 0.
static SIGNAL: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);

pub fn listen() -> io::Result<()> {
    for signal in [SIGINT, SIGTERM] {
        flag::register_conditional_default(signal, ENDS_AT_ONCE.clone())?;
        flag::register_usize(signal, SIGNAL.clone(), signal as usize)?;
        // A second one does not wait.
        flag::register(signal, ENDS_AT_ONCE.clone())?;
    }
    Ok(())
}

/// Runs work that has temporary keys or files. It must stop by itself once `is_interrupted`.
pub fn postponed<T>(work: impl FnOnce() -> T) -> T {
    ENDS_AT_ONCE.store(false, SeqCst);
    let outcome = work();
    ENDS_AT_ONCE.store(true, SeqCst);
    outcome
}

pub fn is_interrupted() -> bool {
    SIGNAL.load(SeqCst) != 0
}

/// Dying of the signal tells a shell to stop its script too.
pub fn end_if_interrupted() {
    if is_interrupted() {
        _ = low_level::emulate_default_handler(SIGNAL.load(SeqCst) as i32);
    }
}
