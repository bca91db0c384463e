//! `ironbloom delete`.

use std::ffi::OsString;

use anyhow::{Result, ensure};
use clap::Args;

use crate::connection::Server;
use crate::messages::shown;

#[derive(Args)]
pub struct Delete {
    key: OsString,
}

pub fn run(server: &Server, Delete { key }: Delete) -> Result<()> {
    let (client, key) = (server.connect()?, key.as_encoded_bytes());
    // This refuses other types, so that a mistyped key cannot cost its owner one of those.
    client.kind(key)?;
    ensure!(client.delete(key)?, "there is no key {:?}", shown(key));
    Ok(())
}
