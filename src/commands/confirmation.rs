//! `CONFIRM`, and what a confirmed filter may rely on, for both kinds of filter.

use crate::error::{Error, NOT_FOUND, Result};
use crate::host::{Call, Identity, Ref, Server, Stored};
use crate::requests::argument::Argument;

/// It changes nothing that is saved, so it is not replicated and notifies nobody.
pub fn confirm<T: Stored>(Call { key, args, keys, reply, server }: Call) -> Result {
    server.check_primary()?;
    let filter = keys.read::<T>(key)?.ok_or(NOT_FOUND)?;
    if args[0].bytes() != filter.identity().epoch().to_string().as_bytes() {
        return Err("STALE the filter is in another epoch, and may have lost items".into());
    }
    filter.identity().confirm();
    reply.ok()
}

/// Passes on what a key held, if that is a confirmed filter.
#[inline(always)]
pub fn confirmed<'k, T: Stored>(
    found: Result<Option<Ref<'k, T>>>,
    server: Server,
) -> Result<Ref<'k, T>> {
    match found {
        Ok(Some(filter)) if filter.identity().is_confirmed() => {
            server.check_not_deposed().map(|()| filter)
        }
        Err(Error::WrongType) => Err(Error::WrongType),
        _ if server.is_replica() => Err("UNCONFIRMED a replica's filter may lack items".into()),
        Ok(None) => Err("UNCONFIRMED the filter does not exist".into()),
        _ => Err("UNCONFIRMED the filter has not been confirmed in its present epoch".into()),
    }
}

/// A primary that has been replaced must not acknowledge an add, or its successor could be
/// confirmed without the item.
#[inline(always)]
pub fn check_add(filter: Option<Identity>, server: Server) -> Result {
    if filter.is_some_and(Identity::is_confirmed) { server.check_not_deposed() } else { Ok(()) }
}
