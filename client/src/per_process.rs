//! State that a forked child must not share with its parent.
//!
//! A child has none of its parent's other threads, so their locks stay locked and their work stays
//! half done. Its sockets are still the parent's. So it makes a value of its own at first use.

use once_cell::race::OnceBox;

use crate::system::{count_forks, forks};

pub struct PerProcess<T> {
    forks: u64,
    /// Nothing only while it is being dropped.
    value: Option<T>,
    child: OnceBox<Self>,
}

impl<T> PerProcess<T> {
    pub fn new(value: T) -> Self {
        count_forks();
        Self { forks: forks(), value: Some(value), child: OnceBox::new() }
    }

    /// This process's value. `inherit` makes it from an ancestor's, whose locks it may only try.
    #[inline]
    pub fn get(&self, inherit: impl Fn(&T) -> T) -> &T {
        let mut owner = self;
        while owner.forks != forks() {
            owner = owner.child.get_or_init(|| Box::new(Self::new(inherit(owner.value()))));
        }
        owner.value()
    }

    #[inline]
    fn value(&self) -> &T {
        self.value.as_ref().expect("it has not been dropped")
    }
}

impl<T> Drop for PerProcess<T> {
    fn drop(&mut self) {
        if self.forks != forks() {
            // The fork may have caught it in the middle of a change.
            std::mem::forget(self.value.take());
        }
    }
}
