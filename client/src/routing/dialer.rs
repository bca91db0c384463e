//! From a URL to a connection that is logged in.

use std::io;
use std::time::Duration;

use redis::{ConnectionAddr, ConnectionInfo, IntoConnectionInfo, RedisError, cmd};

use super::connection::Connection;
use super::socket::{Socket, Stream};
use super::tls::{Identity, Tls};
use crate::error::{Error, Result, checked};

/// What a URL does not say. Start from the default, and change what differs.
#[derive(Clone, Debug)]
pub struct ConnectOptions {
    /// How long to wait for a silent server, and to keep trying one that is away. The default is
    /// five seconds. A call of many round trips has this long for each.
    pub timeout: Duration,
    /// The certificate authorities to trust in place of the system's, in PEM.
    pub authorities: Option<Vec<u8>>,
    /// For a server that asks its clients for a certificate.
    pub identity: Option<Identity>,
}

impl Default for ConnectOptions {
    fn default() -> Self {
        Self { timeout: Duration::from_secs(5), authorities: None, identity: None }
    }
}

/// One server's address, with the login and the time-out.
#[derive(Clone)]
pub struct Dialer {
    info: ConnectionInfo,
    tls: Option<Tls>,
    pub timeout: Duration,
}

impl Dialer {
    pub fn new(url: &str, options: &ConnectOptions) -> Result<Self> {
        if options.timeout.is_zero() {
            return Err(Error::Invalid("the time-out must be above zero".into()));
        }
        let info = parse_url(url)?;
        let ConnectOptions { timeout, authorities, identity } = options;
        let tls = match info.addr() {
            ConnectionAddr::TcpTls { insecure: true, .. } => {
                return Err(Error::Invalid(
                    "TLS always checks the server; name its authority instead".into(),
                ));
            }
            ConnectionAddr::TcpTls { .. } => {
                Some(Tls::new(authorities.as_deref(), identity.as_ref())?)
            }
            _ if authorities.is_none() && identity.is_none() => None,
            _ => return Err(Error::Invalid("certificates need a rediss:// URL".into())),
        };
        Ok(Self { info, tls, timeout: *timeout })
    }

    /// The same for another node of the cluster. An empty host stands for this node's.
    pub fn to(&self, host: &str, port: u16) -> Self {
        let or_own = |own: &str| if matches!(host, "" | "?") { own } else { host }.to_string();
        let mut address = self.info.addr().clone();
        match &mut address {
            ConnectionAddr::Tcp(own_host, own_port)
            | ConnectionAddr::TcpTls { host: own_host, port: own_port, .. } => {
                (*own_host, *own_port) = (or_own(own_host), port);
            }
            _ => address = ConnectionAddr::Tcp(or_own("localhost"), port),
        }
        Self { info: self.info.clone().set_addr(address), ..self.clone() }
    }

    pub fn address(&self) -> String {
        self.info.addr().to_string()
    }

    pub fn connect(&self) -> Result<Connection> {
        let mut connection =
            Connection::new(self.open().map_err(|error| self.failure(&error.into()))?);
        let mut ask =
            |command: &_| checked(connection.ask(command).map_err(|error| self.failure(&error))?);
        let login = self.info.redis_settings();
        if login.username().is_some() || login.password().is_some() {
            let password = login.password().unwrap_or_default();
            // The server's own words might repeat the password.
            ask(cmd("AUTH").arg(login.username()).arg(password)).map_err(|error| match error {
                Error::Server(message) if !message.starts_with("ERR max number") => {
                    Error::Login(self.address())
                }
                other => other,
            })?;
        }
        if login.db() != 0 {
            ask(cmd("SELECT").arg(login.db()))?;
        }
        Ok(connection)
    }

    fn open(&self) -> io::Result<Box<dyn Stream>> {
        match self.info.addr() {
            ConnectionAddr::Tcp(host, port) | ConnectionAddr::TcpTls { host, port, .. } => {
                let socket = Socket::tcp(host, *port, self.timeout)?;
                match &self.tls {
                    Some(tls) => tls.wrap(host, socket),
                    None => Ok(Box::new(socket)),
                }
            }
            ConnectionAddr::Unix(path) => Ok(Box::new(Socket::unix(path, self.timeout)?)),
            _ => Err(io::ErrorKind::Unsupported.into()),
        }
    }

    pub fn failure(&self, error: &RedisError) -> Error {
        match error.is_timeout() {
            true => Error::Timeout(self.address()),
            false => Error::Connection { address: self.address(), reason: error.to_string() },
        }
    }
}

fn parse_url(url: &str) -> Result<ConnectionInfo> {
    let invalid = || {
        Error::Invalid(
            "the URL must be like redis://user:password@host:6379/0, rediss://host or \
             unix:///path/to/socket, with any / ? # or @ in a password percent-encoded"
                .into(),
        )
    };
    // Such a character ends the host early, and a part of the password would be taken for it.
    let parsed = redis::parse_redis_url(url).ok_or_else(invalid)?;
    let after_host = [Some(parsed.path()), parsed.query(), parsed.fragment()];
    if parsed.has_host() && after_host.into_iter().flatten().any(|part| part.contains('@')) {
        return Err(invalid());
    }
    parsed.into_connection_info().map_err(|_| invalid())
}
