//! A mirror's thread, and a new one in a forked child.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, RwLockReadGuard, RwLockWriteGuard};
use std::thread::{self, Thread};

use super::follower::{Follower, Standing, Terms};
use super::state::{SharedState, State};
use crate::client::Client;
use crate::error::{Error, Result};
use crate::per_process::PerProcess;
use crate::placement::Placement;

pub struct Mirror {
    client: Client,
    terms: Terms,
    running: PerProcess<Running>,
}

struct Running {
    state: Arc<SharedState>,
    is_stopped: Arc<AtomicBool>,
    /// If the system has no thread to give, the lease runs out and lookups ask the server.
    thread: Option<Thread>,
}

impl Running {
    fn start(state: Arc<SharedState>, mut follower: Follower) -> Self {
        let is_stopped = Arc::new(AtomicBool::new(false));
        let stop = is_stopped.clone();
        let spawned = thread::Builder::new().name("ironbloom-mirror".into()).spawn(move || {
            while !stop.load(Relaxed) {
                thread::park_timeout(follower.step_and_pace());
            }
        });
        Self { state, is_stopped, thread: spawned.ok().map(|handle| handle.thread().clone()) }
    }
}

impl Drop for Running {
    /// It does not wait for the thread, which may be waiting for a stalled server.
    fn drop(&mut self) {
        self.is_stopped.store(true, Relaxed);
        self.thread.iter().for_each(Thread::unpark);
    }
}

impl Mirror {
    /// The first download is in the caller's thread, so that a lasting failure is not kept quiet.
    pub fn open(client: &Client, terms: Terms, placement: Arc<Placement>) -> Result<Self> {
        if terms.max_lag.is_zero() {
            return Err(Error::Invalid("max_lag must be above zero".into()));
        }
        let state = SharedState::new(State::new(placement));
        let mut follower = Follower::new(client, terms.clone(), state.clone());
        loop {
            match follower.step() {
                Ok(Standing::Busy) => {}
                Ok(Standing::Current | Standing::SetBack) | Err(Error::Changed(_)) => break,
                Err(Error::Missing(_) | Error::LostShard(_)) if terms.needs_confirmation => break,
                Err(error) => return Err(error),
            }
        }
        let running = PerProcess::new(Running::start(state, follower));
        Ok(Self { client: client.clone(), terms, running })
    }

    #[inline]
    fn state(&self) -> &SharedState {
        &self.running.get(|parent| self.inherit(parent)).state
    }

    /// A child goes on with its parent's copies, unless the fork caught them in use.
    #[cold]
    fn inherit(&self, parent: &Running) -> Running {
        let empty = State::new(Placement::plain(&self.terms.name).into());
        let state = SharedState::new(parent.state.take_or(empty));
        Running::start(state.clone(), Follower::new(&self.client, self.terms.clone(), state))
    }

    #[inline]
    pub fn try_read(&self) -> Option<RwLockReadGuard<'_, State>> {
        self.state().try_read()
    }

    pub fn read(&self) -> RwLockReadGuard<'_, State> {
        self.state().read()
    }

    pub fn write(&self) -> RwLockWriteGuard<'_, State> {
        self.state().write()
    }
}
