//! What every structure offers, so that it can be stored, copied and measured.

use crate::Result;
use crate::memory::{Budget, Defragmenter};
use crate::persist::{Digest, Fields, Sink, Source};

/// A snapshot encoding: the server's name for the type, nine characters long, and its version.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    /// Nine characters.
    pub name: &'static str,
    /// The one that is written.
    pub version: u16,
}

/// What a key holds. Everything that a server does with a value follows from these.
///
/// Invariant: what `save` writes decides every later answer and change, so a loaded copy never
/// drifts from the original.
pub trait Value: Sized + Send + Sync + 'static {
    /// Every format in which a value of this type may be saved.
    const FORMATS: &'static [Format];

    /// This value's place in `FORMATS`.
    fn format(&self) -> usize {
        0
    }

    /// Writes its fields.
    fn save(&self, sink: &mut dyn Sink);

    /// Writes its fields for a server that knows it by `format`, the one that it was loaded from.
    fn save_as(&self, _format: usize, sink: &mut dyn Sink) {
        self.save(sink);
    }

    /// The format to load as, for data that has the name of `format` and this version.
    fn format_with_fields_of(format: usize, version: u16) -> Option<usize> {
        (version == Self::FORMATS[format].version).then_some(format)
    }

    /// Checks all that it reads: a value that loads is safe to use.
    fn load(format: usize, source: &mut dyn Source, budget: &dyn Budget) -> Result<Self>;

    /// The bytes that the value is charged, in a box of its own.
    fn memory(&self) -> usize;

    /// The bytes that reads keep for the next read. They are not in `memory`, which no read changes.
    fn cached_memory(&self) -> usize {
        0
    }

    /// Offers each of its allocations to be moved.
    fn relocate(&mut self, defragmenter: &mut Defragmenter);

    /// Its fields, in memory.
    fn fields(&self) -> Fields {
        let mut fields = Fields::default();
        self.save(&mut fields);
        fields
    }

    /// A copy, if the budget allows one.
    fn try_clone(&self, budget: &dyn Budget) -> Result<Self> {
        budget.admit(0, self.memory())?;
        Self::load(self.format(), &mut self.fields(), &crate::memory::Ceiling::FORMAT)
    }

    /// A hash of all that it saves.
    fn digest(&self) -> u128 {
        let mut digest = Digest::default();
        self.save(&mut digest);
        digest.0.digest128()
    }
}
