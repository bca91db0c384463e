//! One server, and the idle connections to it.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, MutexGuard, PoisonError};

use redis::{Cmd, RedisError, Value};

use super::connection::Connection;
use super::dialer::Dialer;
use crate::error::{Error, Result, checked};

/// A burst of threads leaves no more than this many connections open.
const MOST_IDLE: usize = 64;

pub struct Node {
    pub dialer: Dialer,
    pub address: String,
    idle: Mutex<Vec<Connection>>,
    has_failed: AtomicBool,
}

impl Node {
    pub fn new(dialer: Dialer) -> Self {
        Self { address: dialer.address(), dialer, idle: Mutex::default(), has_failed: false.into() }
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Connection>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether the latest attempt to talk to it failed.
    pub fn has_failed(&self) -> bool {
        self.has_failed.load(Relaxed)
    }

    pub fn take_connection(&self) -> Result<Connection> {
        let idle = self.idle().pop();
        idle.map_or_else(|| self.dialer.connect().inspect_err(|_| self.hang_up()), Ok)
    }

    /// Takes back a connection whose replies have all been read.
    pub fn give_back(&self, connection: Connection) {
        self.has_failed.store(false, Relaxed);
        let mut idle = self.idle();
        if idle.len() < MOST_IDLE {
            idle.push(connection);
        }
    }

    /// What broke one connection has most likely broken the idle ones too.
    pub fn hang_up(&self) {
        self.has_failed.store(true, Relaxed);
        self.idle().clear();
    }

    pub fn failure(&self, error: &RedisError) -> Error {
        self.hang_up();
        self.dialer.failure(error)
    }

    /// One attempt, with no redirection.
    pub fn ask(&self, command: &Cmd) -> Result<Value> {
        let mut connection = self.take_connection()?;
        let reply = connection.ask(command).map_err(|error| self.failure(&error))?;
        self.give_back(connection);
        checked(reply)
    }
}
