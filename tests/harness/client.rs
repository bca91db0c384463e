use std::borrow::Borrow;
use std::fmt;
use std::io::{self, BufReader, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::time::Duration;

use crate::{Reply, wait_until};

/// One argument of a command.
pub trait Word {
    fn bytes(&self) -> Vec<u8>;
}

macro_rules! words {
    ($convert:expr => $($type:ty),*) => {$(
        impl Word for $type {
            fn bytes(&self) -> Vec<u8> {
                $convert(self)
            }
        }
    )*};
}
words!(|bytes: &Self| bytes.to_vec() => [u8], Vec<u8>);
words!(|text: &Self| text.to_string().into_bytes() => str, String, i32, i64, u16, u32, u64, usize, f64);

impl<T: Word + ?Sized> Word for &T {
    fn bytes(&self) -> Vec<u8> {
        T::bytes(self)
    }
}

/// Text converts to one by splitting at spaces.
#[derive(Clone, Default, PartialEq)]
pub struct Command(pub Vec<Vec<u8>>);

impl Command {
    pub fn new(words: impl AsRef<str>) -> Self {
        Self::default().args(words.as_ref().split_whitespace())
    }

    pub fn arg(self, word: impl Word) -> Self {
        self.args([word])
    }

    pub fn args(mut self, words: impl IntoIterator<Item: Word>) -> Self {
        self.0.extend(words.into_iter().map(|word| word.bytes()));
        self
    }

    fn encode(&self, out: &mut Vec<u8>) {
        write!(out, "*{}\r\n", self.0.len()).unwrap();
        for word in &self.0 {
            write!(out, "${}\r\n", word.len()).unwrap();
            out.extend_from_slice(word);
            out.extend_from_slice(b"\r\n");
        }
    }
}

impl<T: AsRef<str>> From<T> for Command {
    fn from(words: T) -> Self {
        Self::new(words)
    }
}

impl From<&Command> for Command {
    fn from(command: &Command) -> Self {
        command.clone()
    }
}

impl fmt::Debug for Command {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let words: Vec<_> = self.0.iter().map(|word| word.escape_ascii().to_string()).collect();
        write!(out, "{:.400}", words.join(" "))
    }
}

/// The commands as a client sends them, and as an AOF holds them.
pub fn encode(commands: impl IntoIterator<Item: Borrow<Command>>) -> Vec<u8> {
    let mut bytes = Vec::new();
    commands.into_iter().for_each(|command| command.borrow().encode(&mut bytes));
    bytes
}

pub struct Client(pub BufReader<TcpStream>);

impl Client {
    pub fn connect(port: u16) -> io::Result<Self> {
        let stream = TcpStream::connect((Ipv4Addr::LOCALHOST, port))?;
        stream.set_nodelay(true)?;
        stream.set_read_timeout(Some(Duration::from_secs(300)))?;
        Ok(Self(BufReader::with_capacity(1 << 16, stream)))
    }

    pub fn send(&mut self, commands: &[Command]) -> io::Result<()> {
        self.0.get_mut().write_all(&encode(commands))
    }

    #[track_caller]
    pub fn receive(&mut self) -> Reply {
        Reply::read(&mut self.0).expect("a reply")
    }

    pub fn try_run(&mut self, command: impl Into<Command>) -> io::Result<Reply> {
        self.send(&[command.into()])?;
        Reply::read(&mut self.0)
    }

    #[track_caller]
    pub fn run(&mut self, command: impl Into<Command>) -> Reply {
        let command = command.into();
        self.try_run(&command).unwrap_or_else(|error| panic!("{command:?}: {error}"))
    }

    /// Runs a command that must not fail.
    #[track_caller]
    pub fn ok(&mut self, command: impl Into<Command>) -> Reply {
        let command = command.into();
        let reply = self.run(&command);
        assert!(!reply.is_error(), "{command:?}: {reply}");
        reply
    }

    #[track_caller]
    pub fn pipeline(&mut self, commands: impl IntoIterator<Item: Into<Command>>) -> Vec<Reply> {
        let (mut commands, mut replies) =
            (commands.into_iter().map(Into::into).peekable(), Vec::new());
        while commands.peek().is_some() {
            let batch: Vec<_> = commands.by_ref().take(1000).collect();
            self.send(&batch).expect("a connection");
            replies.extend(batch.iter().map(|_| self.receive()));
        }
        replies
    }

    /// Sends `items` in batches after `command`, and counts the ones in the replies.
    #[track_caller]
    pub fn ones(&mut self, command: &str, items: impl IntoIterator<Item: Word>) -> usize {
        let (mut items, mut ones) = (items.into_iter().peekable(), 0);
        while items.peek().is_some() {
            ones += self.run(Command::new(command).args(items.by_ref().take(1000))).ones();
        }
        ones
    }

    /// One field of `INFO`, from the named section.
    pub fn info(&mut self, section: &str, field: &str) -> String {
        let info = self.run(Command::new("INFO").arg(section)).to_string();
        let value = info.lines().find_map(|line| line.strip_prefix(field)?.strip_prefix(':'));
        value.unwrap_or_default().into()
    }

    #[track_caller]
    pub fn stat(&mut self, section: &str, field: &str) -> i64 {
        self.info(section, field).parse().unwrap_or_else(|_| panic!("no {field} in INFO"))
    }

    /// Without clients' buffers, which come and go.
    pub fn used_memory(&mut self) -> i64 {
        self.stat("memory", "used_memory") - self.stat("memory", "mem_clients_normal")
    }

    /// Of every key's contents, and of whether it has a TTL.
    #[track_caller]
    pub fn digest(&mut self) -> String {
        self.ok("DEBUG DIGEST").to_string()
    }

    #[track_caller]
    pub fn digest_of(&mut self, key: &str) -> String {
        self.ok(Command::new("DEBUG DIGEST-VALUE").arg(key)).to_string()
    }

    /// The `LOADCHUNK` commands that copy a filter to the key `to`. `family` is `BF` or `CF`.
    #[track_caller]
    pub fn scandump(&mut self, family: &str, key: &str, to: &str) -> Vec<Command> {
        let (mut cursor, mut loads) = (0, Vec::new());
        loop {
            let reply = self.ok(format!("{family}.SCANDUMP {key} {cursor}"));
            cursor = reply.list()[0].int();
            if cursor == 0 {
                return loads;
            }
            loads.push(
                Command::new(format!("{family}.LOADCHUNK {to} {cursor}"))
                    .arg(reply.list()[1].bytes()),
            );
        }
    }

    /// A filter's epoch. `family` is `BF` or `CF`.
    #[track_caller]
    pub fn epoch(&mut self, family: &str, key: &str) -> String {
        self.ok(format!("{family}.INFO {key} EPOCH")).list()[0].to_string()
    }

    #[track_caller]
    pub fn confirm(&mut self, family: &str, key: &str) {
        let epoch = self.epoch(family, key);
        self.ok(format!("{family}.CONFIRM {key} {epoch}"));
    }

    pub fn rewrite_aof(&mut self) {
        let wait = |client: &mut Self| {
            wait_until("the AOF is rewritten", || {
                ["in_progress", "scheduled"]
                    .iter()
                    .all(|state| client.stat("persistence", &format!("aof_rewrite_{state}")) == 0)
            });
        };
        wait(self);
        self.ok("BGREWRITEAOF");
        wait(self);
        assert_eq!(self.info("persistence", "aof_last_bgrewrite_status"), "ok");
    }
}
