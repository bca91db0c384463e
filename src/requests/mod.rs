//! Arguments to typed requests, and back to the commands that replicas are sent.
//!
//! Nothing here touches a server, a key or a setting, so it is tested and fuzzed on plain bytes.
//! Every parser takes the arguments that follow the key. Clients match on errors, so their wording,
//! and which one wins, are RedisBloom's wherever it has one.

pub mod argument;
pub mod bloom;
pub mod bulk;
pub mod chunks;
pub mod count_min;
pub mod cuckoo;
pub mod dialect;
pub mod follow;
pub mod layout;
pub mod lifetime;
pub mod options;
pub mod replicated;
pub mod sender;
pub mod sources;
pub mod syntax;
pub mod t_digest;
pub mod top_k;

#[cfg(test)]
mod plain;
