//! From a URL to a connection that is logged in.

use std::fmt;
use std::time::Duration;

use redis::io::tcp::TcpSettings;
use redis::{
    ClientTlsConfig, Connection, ConnectionAddr, ConnectionInfo, ErrorKind, IntoConnectionInfo,
    ProtocolVersion, RedisError, TlsCertificates,
};
use rustls::crypto::{CryptoProvider, ring};

use crate::error::{Error, Result};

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

/// What a client shows to a TLS server.
#[derive(Clone)]
pub struct Identity {
    /// The client's certificate, in PEM.
    pub certificate: Vec<u8>,
    /// Its private key, in PEM.
    pub key: Vec<u8>,
}

impl fmt::Debug for Identity {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.debug_struct("Identity").finish_non_exhaustive()
    }
}

/// One server's address, with the login and the time-out.
#[derive(Clone)]
pub struct Dialer {
    info: ConnectionInfo,
    pub timeout: Duration,
}

impl Dialer {
    pub fn new(url: &str, options: &ConnectOptions) -> Result<Self> {
        if options.timeout.is_zero() {
            return Err(Error::Invalid("the time-out must be above zero".into()));
        }
        let info = parse_url(url)?;
        let login = info.redis_settings().clone();
        let info = info
            .set_redis_settings(login.set_protocol(ProtocolVersion::RESP2).set_skip_set_lib_name())
            .set_tcp_settings(TcpSettings::default().set_nodelay(true));
        Ok(Self { info: with_certificates(info, options)?, timeout: options.timeout })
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
        Self { info: self.info.clone().set_addr(address), timeout: self.timeout }
    }

    pub fn address(&self) -> String {
        self.info.addr().to_string()
    }

    pub fn connect(&self) -> Result<Connection> {
        let connect = || {
            let client = redis::Client::open(self.info.clone())?;
            let connection = client.get_connection_with_timeout(self.timeout)?;
            connection.set_read_timeout(Some(self.timeout))?;
            connection.set_write_timeout(Some(self.timeout))?;
            Ok(connection)
        };
        connect().map_err(|error| self.failure(&error))
    }

    pub fn failure(&self, error: &RedisError) -> Error {
        match error.kind() {
            _ if error.is_timeout() => Error::Timeout(self.address()),
            // The server's own words might repeat the password.
            ErrorKind::AuthenticationFailed => Error::Login(self.address()),
            _ => Error::Connection { address: self.address(), reason: error.to_string() },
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

fn with_certificates(info: ConnectionInfo, options: &ConnectOptions) -> Result<ConnectionInfo> {
    let has_certificates = options.authorities.is_some() || options.identity.is_some();
    if !matches!(info.addr(), ConnectionAddr::TcpTls { .. }) {
        return match has_certificates {
            true => Err(Error::Invalid("certificates need a rediss:// URL".into())),
            false => Ok(info),
        };
    }
    // Without a default, rustls panics in a program that is built with a second provider.
    // Ring is deprecated for lacking post-quantum key exchange, but builds without CMake. A program
    // that wants another provider installs it first.
    #[allow(deprecated)]
    if CryptoProvider::get_default().is_none() {
        _ = ring::default_provider().install_default();
    }
    if !has_certificates {
        return Ok(info);
    }
    let client_tls = options.identity.clone().map(|Identity { certificate, key }| {
        ClientTlsConfig { client_cert: certificate, client_key: key }
    });
    let certificates = TlsCertificates { client_tls, root_cert: options.authorities.clone() };
    let client = redis::Client::build_with_tls(info, certificates)
        .map_err(|_| Error::Invalid("a certificate or its key is not valid PEM".into()))?;
    Ok(client.get_connection_info().clone())
}
