//! Making a Bloom filter that fits its input, on all cores.

use anyhow::{Result, bail, ensure};
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use ironbloom_client::{Blueprint, Facts, Layout, Shards};

use crate::input::Input;
use crate::messages::note;

const DEFAULT_ERROR: f64 = 0.001;
/// As on a server. A smaller filter would save nothing, and soon be a long chain.
const LEAST_CAPACITY: u64 = 100;

#[derive(Args)]
#[command(next_help_heading = "A new filter")]
pub struct Sizing {
    /// The chance that an absent item is reported present [default: 0.001]
    #[arg(long, value_name = "P")]
    error: Option<f64>,
    /// The items to make room for [default: those of the input]
    #[arg(long, value_name = "N")]
    capacity: Option<u64>,
    /// Spread it over this many keys, and so over a cluster's nodes [default: 1]
    #[arg(long, value_name = "N")]
    shards: Option<usize>,
    /// RedisBloom can read only its own [default: the server's bf-layout, or native]
    #[arg(long, value_parser = layouts())]
    pub layout: Option<Layout>,
}

fn layouts() -> impl TypedValueParser<Value = Layout> {
    PossibleValuesParser::new(Layout::ALL.map(Layout::name))
        .map(|name| Layout::named(&name).expect("it is one of the names"))
}

pub struct Built {
    pub filter: Shards,
    /// Those of the input, repeats too.
    pub items: u64,
}

impl Sizing {
    pub fn is_given(&self) -> bool {
        self.error.is_some()
            || self.capacity.is_some()
            || self.shards.is_some()
            || self.layout.is_some()
    }

    /// Takes from the filter that is replaced what the user did not give.
    pub fn or_as(self, old: &Facts) -> Self {
        let (error, shards) = (self.error.or(old.error), self.shards.or(Some(old.shards)));
        Self { error, shards, ..self }
    }

    fn blueprint(&self, capacity: u64) -> Blueprint<'static> {
        let mut whole = Blueprint::new(capacity, self.error.unwrap_or(DEFAULT_ERROR));
        whole.options.layout = self.layout.unwrap_or(Layout::Native);
        Blueprint { shards: self.shards.unwrap_or(1), ..whole }
    }

    /// Reads the input once to count it, unless a capacity is given, and once to fill the filter.
    /// If the size then proves wrong, it fills another.
    pub fn build(&self, input: &mut Input, may_be_empty: bool) -> Result<Built> {
        // A bad option is refused before anything is read.
        self.blueprint(self.capacity.unwrap_or(LEAST_CAPACITY)).memory()?;
        let mut capacity = match self.capacity {
            Some(capacity) => capacity,
            None => input.count()?.max(LEAST_CAPACITY),
        };
        let mut may_shrink = self.capacity.is_none();
        loop {
            let mut items = Ok(0);
            let filter = self.blueprint(capacity).build_together(|filter| {
                items = input.each_batch("Building", usize::MAX, |batch| {
                    filter.insert_many(batch);
                    Ok(())
                });
            });
            let items = items?;
            ensure!(items > 0 || may_be_empty, "the input has no items, so nothing was replaced");
            let filter = match filter {
                Err(error) if error.is_full() => {
                    capacity = self.larger(capacity, items, input)?;
                    may_shrink = false;
                    continue;
                }
                filter => filter?,
            };
            // Where most lines are repeats, the first filter shows how many are not.
            let distinct: u64 = filter.iter().map(|shard| shard.len()).sum();
            let needed = (distinct + distinct / 50).max(LEAST_CAPACITY);
            if !may_shrink || needed > capacity / 2 {
                return Ok(Built { filter, items });
            }
            (capacity, may_shrink) = (needed, false);
        }
    }

    /// The capacity to try after one that was too small.
    fn larger(&self, capacity: u64, items: u64, input: &Input) -> Result<u64> {
        if self.capacity == Some(capacity) {
            let cause = format!("the input's {items} items do not fit in --capacity {capacity}");
            if !input.can_be_read_again() {
                bail!("{cause}; raise it, or leave it out to size the filter from the input");
            }
            note(format_args!("{cause}, so the filter is sized from the input"));
        }
        // With room for all of the items, it was one shard that got more than its share.
        Ok(if capacity < items { items } else { capacity + capacity / 8 + 1 })
    }
}

impl Built {
    pub fn summary(&self) -> String {
        let memory: usize = self.filter.iter().map(|shard| shard.memory()).sum();
        let (memory, error) = (indicatif::HumanBytes(memory as u64), self.filter[0].error_rate());
        format!("{} items, in {memory} at an error rate of {error:?}", self.items)
    }
}
