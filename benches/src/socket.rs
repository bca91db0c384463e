//! A client that pipelines its commands, and sleeps whenever its socket has nothing for it.

use std::io::{self, Read, Write};
use std::net::TcpStream;
use std::os::fd::AsRawFd;
use std::time::Instant;

use ironbloom_tests::{Client, Reply};

const LAST_COMMAND: &[u8] = b"*2\r\n$4\r\nECHO\r\n$11\r\nend-of-turn\r\n";
const LAST_REPLY: &[u8] = b"$11\r\nend-of-turn\r\n";
const PATIENCE_MILLISECONDS: i32 = 300_000;

pub struct Exchange {
    pub nanoseconds: f64,
    /// The replies, which are only parsed once the clock has stopped.
    pub received: Vec<u8>,
}

impl Exchange {
    pub fn replies(&self) -> Vec<Reply> {
        let mut unread = &self.received[..];
        let next = || (!unread.is_empty()).then(|| Reply::read(&mut unread).expect("a reply"));
        std::iter::from_fn(next).collect()
    }
}

/// Gives whether the socket can be read, and whether it can be written.
#[allow(unsafe_code)]
fn sleep_on(socket: &TcpStream, has_more_to_send: bool) -> (bool, bool) {
    let events = libc::POLLIN | if has_more_to_send { libc::POLLOUT } else { 0 };
    let mut watched = libc::pollfd { fd: socket.as_raw_fd(), events, revents: 0 };
    // SAFETY: the pointer is to one record, which outlives the call.
    let ready = unsafe { libc::poll(&mut watched, 1, PATIENCE_MILLISECONDS) };
    assert!(ready != 0, "the server does not answer");
    (watched.revents & !libc::POLLOUT != 0, watched.revents & libc::POLLOUT != 0)
}

fn bytes_moved(result: io::Result<usize>) -> usize {
    match result {
        Ok(0) => panic!("the server closed the connection"),
        Err(error) if error.kind() == io::ErrorKind::WouldBlock => 0,
        other => other.unwrap(),
    }
}

/// Sends encoded commands, and times them from the first byte sent to the last received.
pub fn exchange(client: &mut Client, commands: &[u8]) -> Exchange {
    let (mut socket, mut unsent) = (client.0.get_ref(), [commands, LAST_COMMAND]);
    let (mut buffer, mut received) = (vec![0; 1 << 16], Vec::with_capacity(1 << 22));
    socket.set_nonblocking(true).unwrap();
    let start = Instant::now();
    while !received.ends_with(LAST_REPLY) {
        let next = unsent.iter_mut().find(|bytes| !bytes.is_empty());
        let (can_read, can_write) = sleep_on(socket, next.is_some());
        if let Some(bytes) = next.filter(|_| can_write) {
            *bytes = &bytes[bytes_moved(socket.write(bytes))..];
        }
        if can_read {
            let count = bytes_moved(socket.read(&mut buffer));
            received.extend_from_slice(&buffer[..count]);
        }
    }
    let nanoseconds = start.elapsed().as_nanos() as f64;
    socket.set_nonblocking(false).unwrap();
    received.truncate(received.len() - LAST_REPLY.len());
    Exchange { nanoseconds, received }
}
