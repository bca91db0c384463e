//! Commands out and replies in, over any stream.

use std::io::{BufReader, Write};

use redis::{Cmd, Parser, RedisResult, Value};

use super::socket::Stream;

/// The parser asks for 8 KiB at a time, which would be too many system calls for a download.
const BUFFER_BYTES: usize = 64 << 10;

pub struct Connection {
    stream: BufReader<Box<dyn Stream>>,
    parser: Parser,
}

impl Connection {
    pub fn new(stream: Box<dyn Stream>) -> Self {
        Self { stream: BufReader::with_capacity(BUFFER_BYTES, stream), parser: Parser::new() }
    }

    pub fn send(&mut self, commands: &[u8]) -> RedisResult<()> {
        let stream = self.stream.get_mut();
        Ok(stream.write_all(commands).and_then(|()| stream.flush())?)
    }

    /// An error reply is a value. After a failure, the connection is of no more use.
    pub fn receive(&mut self) -> RedisResult<Value> {
        self.parser.parse_value(&mut self.stream)
    }

    pub fn ask(&mut self, command: &Cmd) -> RedisResult<Value> {
        self.send(&command.get_packed_command())?;
        self.receive()
    }
}
