use std::ops::{Deref, DerefMut};

use super::{Mover, charged};

/// A slice that holds a lone element in place, which spares most keys an allocation and a cache
/// miss. Unlike a `SmallVec` it is no larger than the element, and it can be defragmented.
pub(crate) enum Few<T> {
    One(T),
    Many(Box<[T]>),
}

impl<T> Few<T> {
    pub fn push(&mut self, element: T) {
        self.edit(|elements| {
            elements.reserve_exact(1);
            elements.push(element);
        });
    }

    pub fn edit(&mut self, change: impl FnOnce(&mut Vec<T>)) {
        let mut elements = match std::mem::replace(self, Self::Many(Box::default())) {
            Self::One(element) => vec![element],
            Self::Many(elements) => elements.into_vec(),
        };
        change(&mut elements);
        *self = elements.into();
    }

    /// The bytes of the slice itself, without what its elements own.
    #[inline]
    pub fn memory(&self) -> usize {
        match self {
            Self::One(_) => 0,
            Self::Many(elements) => charged(size_of_val(&**elements)),
        }
    }

    pub fn relocate(&mut self, mover: &mut Mover, mut each: impl FnMut(&mut T, &mut Mover)) {
        if let Self::Many(elements) = self {
            mover.slice(elements);
        }
        self.iter_mut().for_each(|element| each(element, mover));
    }
}

impl<T> From<Vec<T>> for Few<T> {
    fn from(elements: Vec<T>) -> Self {
        match <[T; 1]>::try_from(elements) {
            Ok([element]) => Self::One(element),
            Err(elements) => Self::Many(elements.into_boxed_slice()),
        }
    }
}

impl<T> Deref for Few<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        match self {
            Self::One(element) => std::slice::from_ref(element),
            Self::Many(elements) => elements,
        }
    }
}

impl<T> DerefMut for Few<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        match self {
            Self::One(element) => std::slice::from_mut(element),
            Self::Many(elements) => elements,
        }
    }
}
