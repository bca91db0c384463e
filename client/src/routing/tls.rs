//! Whom to trust, and what to show, over TLS.

use std::sync::Arc;
use std::{fmt, io};

use rustls::crypto::{CryptoProvider, ring};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName};
use rustls::{ClientConfig, ClientConnection, RootCertStore, StreamOwned};

use super::socket::{Socket, Stream};
use crate::error::{Error, Result};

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

#[derive(Clone)]
pub struct Tls(Arc<ClientConfig>);

impl Tls {
    /// Without `authorities`, it trusts the system's.
    pub fn new(authorities: Option<&[u8]>, identity: Option<&Identity>) -> Result<Self> {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(match authorities {
            Some(pem) => certificates(pem)?,
            None => rustls_native_certs::load_native_certs().certs,
        });
        let unusable = |error| Error::Invalid(format!("TLS cannot be set up: {error}"));
        let builder =
            ClientConfig::builder_with_provider(provider()).with_safe_default_protocol_versions();
        let builder = builder.map_err(unusable)?.with_root_certificates(roots);
        let config = match identity {
            None => builder.with_no_client_auth(),
            Some(Identity { certificate, key }) => {
                let key = PrivateKeyDer::from_pem_slice(key)
                    .map_err(|_| Error::Invalid("the private key is not valid PEM".into()))?;
                builder.with_client_auth_cert(certificates(certificate)?, key).map_err(unusable)?
            }
        };
        Ok(Self(config.into()))
    }

    /// The handshake comes with the first command.
    pub fn wrap(&self, host: &str, socket: Socket) -> io::Result<Box<dyn Stream>> {
        let name = ServerName::try_from(host.to_string()).map_err(io::Error::other)?;
        let session = ClientConnection::new(self.0.clone(), name).map_err(io::Error::other)?;
        Ok(Box::new(StreamOwned::new(session, socket)))
    }
}

/// The program's own, if it has installed one. Ring is deprecated for lacking post-quantum key
/// exchange, but it is the lighter one to build.
#[allow(deprecated)]
fn provider() -> Arc<CryptoProvider> {
    CryptoProvider::get_default().cloned().unwrap_or_else(|| ring::default_provider().into())
}

fn certificates(pem: &[u8]) -> Result<Vec<CertificateDer<'static>>> {
    let parsed = CertificateDer::pem_slice_iter(pem).collect::<Result<Vec<_>, _>>().ok();
    parsed
        .filter(|all| !all.is_empty())
        .ok_or_else(|| Error::Invalid("a certificate is not valid PEM".into()))
}
