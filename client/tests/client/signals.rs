//! Signals that arrive while a reply is awaited.

#![allow(unsafe_code)]

use std::os::unix::thread::JoinHandleExt;
use std::thread;

use ironbloom_client::redis::cmd;
use ironbloom_client::{Error, Result};

use crate::*;

/// Increments a counter on another thread, which gets a signal each time that `between` has run.
fn increment_under_signals(client: Client, mut between: impl FnMut()) -> Result<u64> {
    extern "C" fn ignore(_: libc::c_int) {}
    // SAFETY: the handler does nothing.
    unsafe { libc::signal(libc::SIGUSR1, ignore as *const () as libc::sighandler_t) };
    let waiter = thread::spawn(move || client.run("count", cmd("INCR").arg("count")));
    wait_until("the command ends", || {
        between();
        // SAFETY: the thread has not been joined.
        unsafe { libc::pthread_kill(waiter.as_pthread_t(), libc::SIGUSR1) };
        waiter.is_finished()
    });
    waiter.join().unwrap()
}

#[test]
fn a_signal_neither_loses_a_reply_nor_puts_off_a_time_out() {
    let (server, patient, _) = with_filter(blueprint(1));
    let (hasty, mut signals) = (impatient(&server.url()), 0);
    server.signal("STOP");
    let wake_later = || {
        signals += 1;
        if signals == 20 {
            server.signal("CONT");
        }
    };
    assert_eq!(increment_under_signals(patient, wake_later), Ok(1));
    server.signal("STOP");
    assert!(matches!(increment_under_signals(hasty, || {}), Err(Error::Timeout(_))));
}
