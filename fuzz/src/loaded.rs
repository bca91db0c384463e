//! What must hold of any value that a decoder accepts.

use crate::common::FREE;
use crate::common::samples::Exercise;

/// It can be used, and what it then saves loads as the same value.
pub fn check(mut value: impl Exercise) {
    value.exercise();
    let copy = value.try_clone(FREE).expect("what is saved can be loaded");
    assert_eq!(copy.digest(), value.digest());
}
