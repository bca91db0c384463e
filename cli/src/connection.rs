//! Which server to talk to.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::Args;
use ironbloom_client::{Client, ConnectOptions, Identity};

use crate::messages::shown_path;

#[derive(Args)]
#[command(next_help_heading = "Server")]
pub struct Server {
    /// A server, or any node of a cluster: redis://user:password@host:port/db, rediss:// or unix://
    #[arg(long, global = true, env = "REDIS_URL", hide_env_values = true)]
    #[arg(default_value = "redis://127.0.0.1:6379")]
    url: String,
    /// How long to wait for a server that is silent or away
    #[arg(long, global = true, value_name = "SECONDS", default_value_t = 15)]
    timeout: u32,
    /// The certificate authorities to trust in place of the system's, in PEM
    #[arg(long, global = true, value_name = "FILE")]
    tls_authorities: Option<PathBuf>,
    /// A certificate to show to the server, in PEM
    #[arg(long, global = true, value_name = "FILE", requires = "tls_key")]
    tls_certificate: Option<PathBuf>,
    /// That certificate's private key, in PEM
    #[arg(long, global = true, value_name = "FILE", requires = "tls_certificate")]
    tls_key: Option<PathBuf>,
}

impl Server {
    pub fn connect(&self) -> Result<Client> {
        let read = |path: &Option<PathBuf>| {
            let contents = |path: &PathBuf| std::fs::read(path).with_context(|| shown_path(path));
            path.as_ref().map(contents).transpose()
        };
        let identity = read(&self.tls_certificate)?.zip(read(&self.tls_key)?);
        let options = ConnectOptions {
            timeout: Duration::from_secs(self.timeout.into()),
            authorities: read(&self.tls_authorities)?,
            identity: identity.map(|(certificate, key)| Identity { certificate, key }),
        };
        Ok(Client::connect_with(&self.url, &options)?)
    }
}
