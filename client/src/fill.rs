//! Filling a filter from the source of truth, and confirming it.

use redis::cmd;

use crate::blueprint::Blueprint;
use crate::client::Client;
use crate::error::{Error, Result, text};
use crate::filter::Filter;
use crate::placement::Placement;

/// A fill that has begun. Dropping it confirms nothing.
#[derive(Clone, Debug)]
#[must_use = "the filter is not confirmed until `confirm` is called"]
pub struct Fill {
    client: Client,
    name: Vec<u8>,
    placement: Placement,
    epochs: Vec<String>,
}

impl Filter {
    /// Adds every item of the source of truth and confirms the filter, while writers go on. Tells how
    /// many items were new. With a blueprint, it first creates the filter or the shards that are lost.
    ///
    /// A writer must add its item after storing it in the source, and `source` must read what is
    /// stored when it is called. Then an item is either read or added to this very filter. If reading
    /// can fail halfway, use [`begin_fill`](Self::begin_fill), so as not to confirm a part.
    ///
    /// ```
    /// use ironbloom_client::{Blueprint, Error, OpenOptions};
    ///
    /// # let server = ironbloom_tests::Server::start();
    /// # let client = ironbloom_client::Client::connect(&server.url())?;
    /// let users = client.open_with("users", OpenOptions { confirmed: true, max_lag: None })?;
    /// assert!(matches!(users.contains("ada"), Err(Error::Unconfirmed(_))));
    ///
    /// users.fill(Some(Blueprint::new(1_000_000, 0.001)), || ["ada", "grace"])?;
    /// assert!(users.contains("ada")? && !users.contains("alan")?);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::Changed`] if the filter may have lost an item meanwhile.
    pub fn fill<Items: IntoIterator<Item: AsRef<[u8]>>>(
        &self,
        if_missing: Option<Blueprint>,
        source: impl FnOnce() -> Items,
    ) -> Result<u64> {
        let fill = self.begin_fill(if_missing)?;
        let new = self.add_all(source())?;
        fill.confirm().map(|()| new)
    }

    /// The first step of [`fill`](Self::fill). After it, start reading the source, add all of its
    /// items through this filter, and [`confirm`](Fill::confirm) if none of that failed.
    pub fn begin_fill(&self, if_missing: Option<Blueprint>) -> Result<Fill> {
        let (client, name) = (self.client().clone(), self.key().to_vec());
        let placement = match (client.placement(&name), if_missing) {
            (Err(Error::Missing(_)), Some(blueprint)) => {
                client.create_if_missing(&name, blueprint)?;
                client.placement(&name)?
            }
            (found, _) => found?,
        };
        let epochs = match (client.info(&placement, "EPOCH"), if_missing) {
            (Err(Error::LostShard(_)), Some(blueprint)) => {
                let blueprint = Blueprint { shards: placement.keys().len(), ..blueprint };
                for key in placement.keys() {
                    match client.reserve(key, blueprint) {
                        Ok(()) | Err(Error::Exists(_)) => {}
                        Err(error) => return Err(error),
                    }
                }
                client.info(&placement, "EPOCH")?
            }
            (epochs, _) => epochs?,
        };
        Ok(Fill { client, name, placement, epochs })
    }
}

impl Fill {
    /// A token for the filter's epoch, or for those of all its shards. A later fill that gets the
    /// same one need only add what is new since this one was confirmed.
    pub fn epoch(&self) -> String {
        self.epochs.join(",")
    }

    /// Gives the application's word that the filter has every item.
    ///
    /// # Errors
    ///
    /// [`Error::Changed`] if it may have lost one since the fill began.
    pub fn confirm(self) -> Result<()> {
        // If the manifest is another by now, the adds have gone to other keys.
        if let Some(check) = self.placement.check() {
            self.placement.verify(self.client.router.send(check))?;
        }
        let shards = self.placement.keys().iter().zip(&self.epochs);
        let commands =
            shards.map(|(key, epoch)| (key, cmd("BF.CONFIRM").arg(key).arg(epoch).take()));
        self.client.read_many::<()>(commands).into_iter().collect::<Result<()>>().map_err(|error| {
            let is_other =
                error.is_not_found() || error.is_wrong_type() || error.code() == Some("STALE");
            if is_other { Error::Changed(text(&self.name)) } else { error }
        })
    }
}
