//! What the five plain types share.

use std::iter::Fuse;
use std::time::SystemTime;

use arrayvec::ArrayVec;

use crate::kernel::batch::BLOCK;

/// One block's worth of items, or of answers.
pub(crate) type Block<T> = ArrayVec<T, BLOCK>;

/// Milliseconds since 1970.
pub(crate) fn now() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |time| time.as_millis() as u64)
}

/// Holds items a block at a time, so that a stream of any length takes constant memory.
///
/// It lends each block. An iterator would have to move it, which costs a short batch more than its
/// lookups do.
pub(crate) struct Blocks<I: Iterator> {
    items: Fuse<I>,
    block: Block<I::Item>,
}

impl<I: Iterator> Blocks<I> {
    #[inline(always)]
    pub fn of(items: impl IntoIterator<IntoIter = I>) -> Self {
        Self { items: items.into_iter().fuse(), block: Block::new() }
    }

    #[inline]
    pub fn next(&mut self) -> Option<&[I::Item]> {
        self.block.clear();
        self.block.extend(self.items.by_ref().take(BLOCK));
        (!self.block.is_empty()).then_some(&self.block)
    }
}

pub(crate) fn bytes_of<T: AsRef<[u8]>>(block: &[T]) -> impl Iterator<Item = &[u8]> {
    block.iter().map(AsRef::as_ref)
}

/// Answers a stream lazily. `ask` puts the answers to each block in the room that it is given.
pub(crate) fn answering<T, A>(
    items: impl IntoIterator<Item = T>,
    ask: impl Fn(&[T], &mut Block<A>),
) -> impl Iterator<Item = A> {
    let mut blocks = Blocks::of(items);
    let answer_next_block = move || {
        let mut answers = Block::new();
        ask(blocks.next()?, &mut answers);
        Some(answers)
    };
    std::iter::from_fn(answer_next_block).flatten()
}

/// Gives a plain type, which wraps a raw one, its files, its size and its copies. They are
/// inherent methods, so that nobody has to import a trait to call them.
macro_rules! plain_type {
    ($plain:ident wraps $raw:ident) => {
        impl $plain {
            /// The structure as a file, which is versioned and checksummed.
            pub fn to_bytes(&self) -> Vec<u8> {
                let mut bytes = Vec::with_capacity(self.memory());
                self.write_to(&mut bytes).expect("a vector takes any bytes");
                bytes
            }

            /// Opens what [`to_bytes`](Self::to_bytes) or [`write_to`](Self::write_to) gave.
            ///
            /// # Errors
            ///
            /// If the bytes are cut short or damaged, or hold another kind of structure.
            pub fn from_bytes(bytes: &[u8]) -> $crate::Result<Self> {
                Self::read_from(bytes)
            }

            /// Writes the same file without a second copy in memory.
            ///
            /// # Errors
            ///
            /// If `output` fails.
            pub fn write_to(&self, output: impl std::io::Write) -> $crate::Result<()> {
                $crate::persist::file::write_file(&self.0, output)
            }

            /// Reads a file to its end, without a second copy in memory.
            ///
            /// # Errors
            ///
            /// As [`from_bytes`](Self::from_bytes), or if `input` fails.
            pub fn read_from(input: impl std::io::Read) -> $crate::Result<Self> {
                $crate::persist::file::read_file(input, &$crate::memory::SystemMemory).map(Self)
            }

            /// The bytes of memory that it takes.
            pub fn memory(&self) -> usize {
                $crate::persist::Value::memory(&self.0)
            }
        }

        impl Clone for $plain {
            fn clone(&self) -> Self {
                let copy =
                    $crate::persist::Value::try_clone(&self.0, &$crate::memory::SystemMemory);
                Self(copy.expect("the memory for a copy"))
            }
        }

        impl std::fmt::Debug for $plain {
            fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
                let mut out = out.debug_struct(stringify!($plain));
                out.field("memory", &self.memory()).finish_non_exhaustive()
            }
        }

        impl $crate::plain::Plain for $plain {
            type Raw = $raw;

            fn from_raw(raw: $raw) -> Self {
                Self(raw)
            }

            fn into_raw(self) -> $raw {
                self.0
            }

            fn as_raw(&self) -> &$raw {
                &self.0
            }
        }
    };
}
pub(crate) use plain_type;

/// Gives a plain sketch its window.
macro_rules! plain_sketch {
    ($plain:ident) => {
        impl $plain {
            /// Makes a new sketch answer for recent data only, by the system's clock.
            ///
            /// # Errors
            ///
            /// If the window is out of range, the sketch is in use, or the memory cannot be had.
            pub fn with_window(self, window: $crate::Window) -> $crate::Result<Self> {
                self.0.with_window(Some(window), &$crate::memory::SystemMemory).map(Self)
            }

            /// Its window, if it has one.
            pub fn window(&self) -> Option<$crate::Window> {
                self.0.window()
            }

            /// Precedes every write.
            fn rotate(&mut self) -> $crate::Result<()> {
                if self.0.window().is_some() {
                    self.0.rotate($crate::plain::now(), &$crate::memory::SystemMemory)?;
                }
                Ok(())
            }
        }
    };
}
pub(crate) use plain_sketch;

/// A type that applications use, and the raw structure inside it.
pub trait Plain: Send + Sync {
    /// The raw structure.
    type Raw: crate::persist::Value;

    /// Wraps it.
    fn from_raw(raw: Self::Raw) -> Self;

    /// Unwraps it.
    fn into_raw(self) -> Self::Raw;

    /// Lends it.
    fn as_raw(&self) -> &Self::Raw;
}
