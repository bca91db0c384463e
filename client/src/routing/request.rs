//! A command that is ready to be sent.

use redis::{Cmd, RedisResult, Value, cmd};

use super::connection::Connection;
use super::slots::slot_of;

pub struct Request {
    pub(super) slot: usize,
    pub(super) bytes: Vec<u8>,
    replies: usize,
    /// Whether it may be sent again when nobody knows if it arrived.
    pub(super) is_repeatable: bool,
}

impl Request {
    /// A command that does no harm if it runs twice.
    pub fn new(key: &[u8], command: &Cmd) -> Self {
        let bytes = command.get_packed_command();
        Self { slot: slot_of(key), bytes, replies: 1, is_repeatable: true }
    }

    /// Commands on keys of one slot, which run together or not at all. Its reply has all of theirs.
    pub fn transaction(key: &[u8], commands: &[&Cmd]) -> Self {
        let mut request = Self::new(key, &cmd("MULTI"));
        for command in commands.iter().copied().chain([&cmd("EXEC")]) {
            command.write_packed_command(&mut request.bytes);
            request.replies += 1;
        }
        request.at_most_once()
    }

    pub fn at_most_once(self) -> Self {
        Self { is_repeatable: false, ..self }
    }

    /// Reads its replies, and gives the first error among them, or else the last.
    pub(super) fn receive(&self, connection: &mut Connection) -> RedisResult<Value> {
        let mut kept = connection.receive()?;
        for _ in 1..self.replies {
            let next = connection.receive()?;
            if !matches!(kept, Value::ServerError(_)) {
                kept = next;
            }
        }
        Ok(kept)
    }
}
