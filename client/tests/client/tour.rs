use std::time::Duration;

use ironbloom_client::{Blueprint, Client, OpenOptions, Result};

/// The URL is such as "redis://127.0.0.1:6379".
pub fn tour(url: &str) -> Result<()> {
    let client = Client::connect(url)?;
    client.create_if_missing("users", Blueprint::new(1_000_000, 0.001))?;

    let users = client.open("users")?;
    users.add("ada")?;
    assert_eq!(users.contains_many(["ada", "grace"])?, [true, false]);

    let max_lag = Some(Duration::from_secs(1));
    let mirror = client.open_with("users", OpenOptions { max_lag, confirmed: false })?;
    assert!(mirror.contains("ada")?);
    Ok(())
}
