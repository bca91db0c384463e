//! `ironbloom._native`: Python's objects in, the client's and the core's calls out.
//!
//! | Module    | Job |
//! |-----------|-----|
//! | `connect` | `open`, `create` and `delete` |
//! | `design`  | The keywords that describe a new filter |
//! | `filter`  | A filter on the server |
//! | `fill`    | A fill that has begun, and its source |
//! | `bloom`   | A filter in local memory |
//! | `item`    | The bytes that an object stands for |
//! | `batch`   | An iterable, a batch at a time |
//! | `waiting` | Waiting without the GIL |
//! | `error`   | Errors as exceptions |
//!
//! Comments on what Python sees become its docstrings. `_native.pyi` has the types.

mod batch;
mod bloom;
mod connect;
mod design;
mod error;
mod fill;
mod filter;
mod item;
mod waiting;

// A local filter relies on the GIL to be whole at a fork.
#[pyo3::pymodule(gil_used = true)]
mod _native {
    #[pymodule_export]
    use crate::{
        bloom::Bloom,
        connect::{Tls, create, delete, open},
        fill::Fill,
        filter::Filter,
    };
}
