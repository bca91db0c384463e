//! The sub-filters or tables of a filter, of which most have one.

use std::ops::{Deref, DerefMut};

use super::{Defragmenter, Segments, allocated_size};

/// A slice that holds a lone element in place, which spares most keys an allocation and a cache
/// miss. Unlike a `SmallVec` it is no larger than the element, and it can be defragmented.
pub(crate) enum OneOrMany<T> {
    One(T),
    /// With its `memory`, which every write asks for.
    Many(Box<[T]>, usize),
}

/// Something with an array, whose size never changes.
pub(crate) trait HasArray {
    fn array(&self) -> &Segments;
    fn array_mut(&mut self) -> &mut Segments;
}

impl<T: HasArray> OneOrMany<T> {
    pub fn push(&mut self, element: T) {
        self.edit(|elements| {
            elements.reserve_exact(1);
            elements.push(element);
        });
    }

    pub fn edit(&mut self, change: impl FnOnce(&mut Vec<T>)) {
        let mut elements = match std::mem::replace(self, Self::Many(Box::default(), 0)) {
            Self::One(element) => vec![element],
            Self::Many(elements, _) => elements.into_vec(),
        };
        change(&mut elements);
        *self = elements.into();
    }

    /// The bytes of the slice and of its elements' arrays.
    #[inline(always)]
    pub fn memory(&self) -> usize {
        match self {
            Self::One(element) => element.array().memory(),
            Self::Many(_, memory) => *memory,
        }
    }

    /// What the slice itself would add to that, if it had `more` elements.
    pub fn overhead(&self, more: usize) -> usize {
        let slice = |len: usize| if len > 1 { allocated_size(len * size_of::<T>()) } else { 0 };
        slice(self.len() + more) - slice(self.len())
    }

    pub fn parts(&self) -> impl Iterator<Item = &[u8]> {
        self.iter().flat_map(|element| element.array().parts())
    }

    pub fn relocate(&mut self, defragmenter: &mut Defragmenter) {
        if let Self::Many(elements, _) = self {
            defragmenter.slice(elements);
        }
        self.iter_mut().for_each(|element| element.array_mut().relocate(defragmenter));
    }
}

impl<T: HasArray> From<Vec<T>> for OneOrMany<T> {
    fn from(elements: Vec<T>) -> Self {
        match <[T; 1]>::try_from(elements) {
            Ok([element]) => Self::One(element),
            Err(elements) => {
                let arrays: usize = elements.iter().map(|element| element.array().memory()).sum();
                let memory = arrays + allocated_size(size_of_val(&*elements));
                Self::Many(elements.into(), memory)
            }
        }
    }
}

impl<T> Deref for OneOrMany<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        match self {
            Self::One(element) => std::slice::from_ref(element),
            Self::Many(elements, _) => elements,
        }
    }
}

impl<T> DerefMut for OneOrMany<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        match self {
            Self::One(element) => std::slice::from_mut(element),
            Self::Many(elements, _) => elements,
        }
    }
}
