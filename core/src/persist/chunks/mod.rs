//! Moving a filter in chunks, as `SCANDUMP` and `LOADCHUNK` do: a header, then its arrays' bytes.
//!
//! A dump either fails while it is being taken, or loads into a filter that has every item that
//! was there at its start, at the same error rate. docs/formats.md describes the chunks.

mod chunked;
mod dump;
mod partial;
mod position;

pub use chunked::{ArrayId, ArrayInfo, Chunked};
pub use dump::{Dump, Step, dump_all};
pub use partial::{Partial, is_surplus, overwrite};
pub use position::{TICKETS, changed, is_header};
