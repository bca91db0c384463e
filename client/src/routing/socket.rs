//! A socket with time-outs, which signals do not disturb.
//!
//! With a time-out set, the system fails a read whenever a signal arrives, such as that of a child
//! that has ended. The `redis` crate's own connections then lose the reply, and an add would have to
//! be sent again.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{TcpStream, ToSocketAddrs};
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::time::{Duration, Instant};

use super::busy_wait::BusyWait;
use crate::interruption::should_stop;
use crate::system::is_readable;

pub trait Stream: Read + Write + Send {}

impl<T: Read + Write + Send> Stream for T {}

pub struct Socket {
    stream: Box<dyn Stream>,
    /// The stream's own.
    descriptor: RawFd,
    timeout: Duration,
    busy_wait: BusyWait,
}

impl Socket {
    fn new(stream: impl Stream + AsRawFd + 'static, timeout: Duration) -> Self {
        let descriptor = stream.as_raw_fd();
        Self { stream: Box::new(stream), descriptor, timeout, busy_wait: BusyWait::default() }
    }

    /// Tries each of the host's addresses.
    pub fn tcp(host: &str, port: u16, timeout: Duration) -> io::Result<Self> {
        let mut outcome = Err(io::Error::other("the host has no address"));
        for address in (host, port).to_socket_addrs()? {
            outcome = outcome.or_else(|_| TcpStream::connect_timeout(&address, timeout));
        }
        let stream = outcome?;
        stream.set_nodelay(true)?;
        stream.set_read_timeout(Some(timeout))?;
        stream.set_write_timeout(Some(timeout))?;
        Ok(Self::new(stream, timeout))
    }

    pub fn unix(path: &Path, timeout: Duration) -> io::Result<Self> {
        let stream = UnixStream::connect(path)?;
        stream.set_read_timeout(Some(timeout))?;
        stream.set_write_timeout(Some(timeout))?;
        Ok(Self::new(stream, timeout))
    }

    /// Each retry restarts the system's timer, so a stream of signals must not put the time-out off.
    fn persist(
        &mut self,
        mut call: impl FnMut(&mut dyn Stream) -> io::Result<usize>,
    ) -> io::Result<usize> {
        let started = Instant::now();
        loop {
            match call(&mut self.stream) {
                Err(error) if error.kind() == ErrorKind::Interrupted && should_stop() => {
                    return Err(io::Error::other("the caller gave up"));
                }
                Err(error)
                    if error.kind() == ErrorKind::Interrupted
                        && started.elapsed() < self.timeout => {}
                Err(error)
                    if matches!(error.kind(), ErrorKind::Interrupted | ErrorKind::WouldBlock) =>
                {
                    return Err(ErrorKind::TimedOut.into());
                }
                outcome => return outcome,
            }
        }
    }
}

impl Read for Socket {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.busy_wait.watch(|| is_readable(self.descriptor));
        self.persist(|stream| stream.read(buffer))
    }
}

impl Write for Socket {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.persist(|stream| stream.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.stream.flush()
    }
}
