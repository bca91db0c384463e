//! Working on batches on all cores, and taking their results in order.
//!
//! Each thread reads a batch, works on it, and waits for its turn to hand in the result. So no more
//! batches are in memory than there are threads, and the error that is reported is the first.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Condvar, Mutex};
use std::thread;

use anyhow::Result;

use super::batch::Batch;

/// A batch this small shows that the input is trickling.
const TRICKLE_BYTES: usize = 4 << 10;
const NO_PANIC: &str = "no worker panics";

struct Results<Take> {
    turn: u64,
    take: Take,
    outcome: Result<()>,
}

/// glibc would give each batch's buffers back to the system, and fault them in for the next. Once it
/// has seen a block of some size freed, it keeps twice as much.
fn keep_freed_memory() {
    drop(std::hint::black_box(Vec::<u8>::with_capacity(8 << 20)));
}

pub fn in_order<T>(
    most_threads: usize,
    next: impl FnMut() -> Result<Option<Batch>> + Send,
    work: impl Fn(&Batch) -> Result<T> + Sync,
    take: impl FnMut(T) -> Result<()> + Send,
) -> Result<()> {
    keep_freed_memory();
    let (reader, is_over) = (Mutex::new((0, next)), AtomicBool::new(false));
    let (results, next_turn) =
        (Mutex::new(Results { turn: 0, take, outcome: Ok(()) }), Condvar::new());
    let hand_in = |turn, result: Result<T>| {
        let results = results.lock().expect(NO_PANIC);
        let mut results = next_turn.wait_while(results, |now| now.turn != turn).expect(NO_PANIC);
        if results.outcome.is_ok() {
            results.outcome = result.and_then(&mut results.take);
            is_over.fetch_or(results.outcome.is_err(), Relaxed);
        }
        results.turn += 1;
        next_turn.notify_all();
    };
    let worker = || {
        loop {
            let mut reading = reader.lock().expect(NO_PANIC);
            let (turn, next) = (reading.0, &mut reading.1);
            let batch = if is_over.load(Relaxed) { None } else { next().transpose() };
            is_over.fetch_or(!matches!(batch, Some(Ok(_))), Relaxed);
            let Some(batch) = batch else { return };
            reading.0 += 1;
            // A thread that waited on a quiet pipe meanwhile would hold back this batch's error.
            if batch.as_ref().is_ok_and(|batch| batch.text.len() > TRICKLE_BYTES) {
                drop(reading);
            }
            hand_in(turn, batch.and_then(|batch| work(&batch)));
        }
    };
    let threads = thread::available_parallelism().map_or(1, usize::from).min(most_threads);
    thread::scope(|scope| {
        for _ in 1..threads {
            // If the system has no thread to give, the others do its part.
            _ = thread::Builder::new().spawn_scoped(scope, worker);
        }
        worker();
    });
    results.into_inner().expect(NO_PANIC).outcome
}
