//! One digest from several.

use std::borrow::Cow;

use super::exact::Exact;
use super::node::{self, Node};
use super::raw::{Contents, MAX_OBSERVATIONS, RawTDigest};
use super::sizing::most_loadable;
use super::summary::Summary;
use crate::memory::{Budget, Ceiling};
use crate::{Error, Result};

/// Very many sources are joined to this many nodes on the way, which bounds the memory.
const MOST_GATHERED: usize = 1 << 16;
/// With this, one or two passes of joining are usually enough.
const HASTE: f64 = 1.6;

/// The nodes of all the sources as one list, of at most `most`.
fn gather<'a>(sources: &[&'a RawTDigest], most: usize) -> Cow<'a, [Node]> {
    if let [source] = sources {
        return source.node_list();
    }
    let (left, right) = sources.split_at(sources.len() / 2);
    let nodes = node::interleave(&gather(left, most), &gather(right, most));
    if nodes.len() <= most {
        return nodes.into();
    }
    let mut summary = Summary::new(nodes, sources.iter().map(|it| it.observations()).sum());
    summary.shrink_to(most / 2, HASTE);
    summary.into_nodes().into()
}

fn exact_values(digest: &RawTDigest) -> Option<&[f64]> {
    match &digest.contents {
        Contents::Exact(exact) => Some(exact.values()),
        Contents::Summary(_) => None,
    }
}

impl RawTDigest {
    /// Adds the values of `other`. It fails, and adds none, if that would make more than 2^53.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        *self = Self::merged(self.compression, &[self, other], &Ceiling::FORMAT)?;
        Ok(())
    }

    /// A new digest of all the values of `sources`, which errs less than merging them in turn.
    ///
    /// It fails as [`Self::new`] and [`Self::merge`] do.
    pub fn merged(compression: u32, sources: &[&Self], budget: &dyn Budget) -> Result<Self> {
        let mut merged = Self::new(compression, budget)?;
        let mut observations = 0;
        for source in sources {
            observations += source.observations();
            if observations > MAX_OBSERVATIONS {
                return Err(Error::Overflow);
            }
            (merged.min, merged.max) = (merged.min.min(source.min), merged.max.max(source.max));
        }
        let most_exact = most_loadable(compression);
        if observations <= most_exact as u64
            && let Some(parts) =
                sources.iter().copied().map(exact_values).collect::<Option<Vec<_>>>()
        {
            merged.contents = Contents::Exact(Exact::new(parts.concat()));
        } else {
            merged.set_nodes(gather(sources, most_exact.max(MOST_GATHERED)).into(), observations);
            merged.shrink(HASTE);
        }
        Ok(merged)
    }
}
