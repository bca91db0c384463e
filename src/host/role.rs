//! Whether this server is the one that takes a key's writes.

use redis_module::raw;

use super::server::Server;
use super::stalls;
use crate::error::Result;
use crate::requests::sender::Sender;

impl Server<'_> {
    pub fn is_replica(self) -> bool {
        self.has_flag(raw::REDISMODULE_CTX_FLAGS_SLAVE)
    }

    /// Fails for a moment after a stall, in which a cluster may have replaced this primary.
    #[inline]
    pub fn check_not_deposed(self) -> Result {
        match stalls::may_be_deposed() && !self.must_be_obeyed() {
            true => Err("TRYAGAIN this node has stalled, and may have been replaced".into()),
            false => Ok(()),
        }
    }

    /// Fails on a replica too, which may lag or be cut off.
    pub fn check_primary(self) -> Result {
        if self.is_replica() && !self.must_be_obeyed() {
            return Err("NOTPRIMARY this server is a replica, and may lack items".into());
        }
        self.check_not_deposed()
    }
}
