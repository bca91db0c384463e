//! A copy of a filter in local memory, which a thread keeps up to date.
//!
//! The thread polls the server's log of changes. A poll that leaves nothing unread proves that the
//! copy has every add that was acknowledged before the poll was *sent*. So the copy may answer until
//! `max_lag` after that moment: this is its lease. docs/mirrors.md describes the protocol.
//!
//! | Module     | Job |
//! |------------|-----|
//! | `handle`   | The thread, and a new one in a forked child |
//! | `follower` | What the thread does: polls and downloads |
//! | `poll`     | One `BF.FOLLOW` and its reply |
//! | `state`    | The copies and the lease, which lookups read |

mod follower;
mod handle;
mod poll;
mod state;

pub use follower::Terms;
pub use handle::Mirror;
