//! The connection to a server or a cluster, and any command on it.

use std::fmt;
use std::sync::Arc;

use redis::{Cmd, FromRedisValue};

use crate::error::{Result, parse};
use crate::routing::{ConnectOptions, Request, Router};

/// A server or a cluster. Clones share its connections, of which each busy thread gets its own.
///
/// It follows a cluster's redirections and reconnects by itself, until its
/// [time-out](ConnectOptions::timeout) has passed.
#[derive(Clone)]
pub struct Client {
    pub(crate) router: Arc<Router>,
}

impl Client {
    /// Connects to a server, or to a cluster through any of its nodes.
    ///
    /// | URL | For |
    /// |---|---|
    /// | `redis://user:password@host:6379/0` | TCP. All but the host is optional |
    /// | `rediss://user:password@host:6379/0` | TLS |
    /// | `unix:///path/to/socket?user=name&pass=password&db=0` | A Unix socket |
    ///
    /// # Errors
    ///
    /// At once, if the URL is not valid, nothing listens there, or the login is refused.
    pub fn connect(url: &str) -> Result<Self> {
        Self::connect_with(url, &ConnectOptions::default())
    }

    /// The same with another time-out, or with certificates.
    pub fn connect_with(url: &str, options: &ConnectOptions) -> Result<Self> {
        Ok(Self { router: Arc::new(Router::connect(url, options)?) })
    }

    /// A client of the same servers, with connections of its own. A dump in RedisBloom's layout
    /// needs one, since the server knows it by its connection.
    pub(crate) fn detached(&self) -> Self {
        Self { router: Arc::new(self.router.detached()) }
    }

    /// The host and the port of the URL, or its socket's path.
    pub fn address(&self) -> &str {
        self.router.address()
    }

    /// Whether the server is a node of a cluster.
    pub fn is_cluster(&self) -> bool {
        self.router.is_cluster()
    }

    /// Runs any command on the server that has `key`. It is not sent again if the connection breaks.
    ///
    /// ```
    /// use ironbloom_client::redis::cmd;
    ///
    /// # let server = ironbloom_tests::Server::start();
    /// # let client = ironbloom_client::Client::connect(&server.url())?;
    /// client.run::<()>("sessions", cmd("CF.ADD").arg("sessions").arg("a1"))?;
    /// let copies: u64 = client.read("sessions", cmd("CF.COUNT").arg("sessions").arg("a1"))?;
    /// assert_eq!(copies, 1);
    /// # Ok::<(), ironbloom_client::Error>(())
    /// ```
    pub fn run<T: FromRedisValue>(&self, key: impl AsRef<[u8]>, command: &Cmd) -> Result<T> {
        parse(self.router.send(Request::new(key.as_ref(), command).at_most_once())?)
    }

    /// As [`run`](Self::run), for a command that may safely be sent again.
    pub fn read<T: FromRedisValue>(&self, key: impl AsRef<[u8]>, command: &Cmd) -> Result<T> {
        parse(self.router.send(Request::new(key.as_ref(), command))?)
    }

    /// As [`read`](Self::read) for each key and its command, in one round trip to all nodes at once.
    pub fn read_many<T: FromRedisValue>(
        &self,
        commands: impl IntoIterator<Item = (impl AsRef<[u8]>, Cmd)>,
    ) -> Vec<Result<T>> {
        let requests =
            commands.into_iter().map(|(key, command)| Request::new(key.as_ref(), &command));
        let replies = self.router.exchange(&requests.collect::<Vec<_>>());
        replies.into_iter().map(|reply| parse(reply?)).collect()
    }

    /// The address of each primary that has slots, or that of the one server.
    pub fn primaries(&self) -> Result<Vec<String>> {
        self.router.primaries()
    }

    /// Runs a command without a key, such as `SCAN`, on one of the [`primaries`](Self::primaries).
    pub fn run_on<T: FromRedisValue>(&self, primary: &str, command: &Cmd) -> Result<T> {
        parse(self.router.ask_primary(primary, command)?)
    }

    /// Runs it on every primary, and gives each one's address and reply.
    pub fn run_on_primaries<T: FromRedisValue>(&self, command: &Cmd) -> Result<Vec<(String, T)>> {
        let ask = |primary: String| self.run_on(&primary, command).map(|reply| (primary, reply));
        self.primaries()?.into_iter().map(ask).collect()
    }

    /// Runs a repeatable command on each key. `rest` follows the key.
    pub(crate) fn on_each<T: FromRedisValue>(
        &self,
        name: &str,
        keys: &[Vec<u8>],
        rest: impl redis::ToRedisArgs,
    ) -> Vec<Result<T>> {
        self.read_many(keys.iter().map(|key| (key, redis::cmd(name).arg(key).arg(&rest).take())))
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.debug_struct("Client").field("address", &self.address()).finish_non_exhaustive()
    }
}
