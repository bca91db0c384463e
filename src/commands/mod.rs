//! The commands: each parses, calls the core and replies.
//!
//! A command checks all of its arguments before it changes anything, and replicates only what it
//! applied, with every parameter that a setting or the clock supplied spelled out.

pub mod bloom;
pub mod count_min;
pub mod cuckoo;
pub mod t_digest;
pub mod top_k;

mod dumps;
mod options;
mod transfer;

use crate::host::{Arg, Param};

const ITEM: Param = Param::string("item");
const INCREMENTS: Param = Param::group("pairs", &[ITEM, Param::integer("increment")]).many();
const NUMKEYS: Param = Param::integer("numkeys");
const SOURCES: Param = Param::key("source").many();
const LAYOUT: Param =
    Param::one_of("layout", &[Param::keyword("NATIVE"), Param::keyword("REDISBLOOM")])
        .option("LAYOUT");

const NOT_FOUND: &str = "ERR not found";
const EXISTS: &str = "ERR item exists";

fn items(args: &[Arg]) -> impl Iterator<Item = &[u8]> {
    args.iter().map(Arg::bytes)
}

/// Implements [`Stored`](crate::host::Stored) for a type of the `FAMILY` in scope.
macro_rules! stored {
    ($type:ty $(, $more:item)* $(,)?) => {
        impl $crate::host::Stored for $type {
            fn family() -> &'static $crate::host::Family {
                &FAMILY
            }

            fn slots() -> &'static $crate::host::TypeSlots {
                static SLOTS: $crate::host::TypeSlots = $crate::host::TypeSlots::new();
                &SLOTS
            }

            $($more)*
        }
    };
}
use stored;
