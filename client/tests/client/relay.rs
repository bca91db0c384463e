//! A relay in front of a server, through which a test acts at a chosen moment.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::Arc;
use std::thread;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Way {
    ToServer,
    ToClient,
}

/// Gives its URL. `may_pass` sees all bytes before they go on, and may break the connection.
pub fn relay(port: u16, may_pass: impl Fn(Way, &[u8]) -> bool + Send + Sync + 'static) -> String {
    let (listener, may_pass) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(may_pass));
    let url = format!("redis://{}", listener.local_addr().unwrap());
    thread::spawn(move || {
        for near in listener.incoming().flatten() {
            let Ok(far) = TcpStream::connect(("127.0.0.1", port)) else { return };
            for (way, from, to) in [(Way::ToServer, &near, &far), (Way::ToClient, &far, &near)] {
                let (mut from, mut to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
                let may_pass = may_pass.clone();
                to.set_nodelay(true).unwrap();
                thread::spawn(move || {
                    let mut buffer = [0; 1 << 16];
                    while let Ok(length @ 1..) = from.read(&mut buffer)
                        && may_pass(way, &buffer[..length])
                    {
                        _ = to.write_all(&buffer[..length]);
                    }
                    _ = to.shutdown(Shutdown::Both);
                });
            }
        }
    });
    url
}
