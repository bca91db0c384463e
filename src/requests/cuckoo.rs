//! `CF.RESERVE`, `CF.INSERT` and `CF.INSERTNX`.

use std::ffi::CStr;
use std::fmt::Display;
use std::ops::RangeInclusive;

use ironbloom_core::Layout;
use ironbloom_core::cuckoo::{CuckooInfo, CuckooOptions, MIN_ERROR};
use ironbloom_core::limits::{MAX_CAPACITY, MAX_EXPANSION};

use super::argument::{Argument, within};
use super::dialect;
use super::layout::{self, LAYOUT};
use super::lifetime::{self, Expiring};
use super::options::{NOCREATE, Options, Rule, Unknown, Value, set, turn_on};
use super::replicated::{CommandWriter, Creation};
use super::sender::Sender;
use super::syntax::Param;
use crate::error::{Error, Result};

pub const BUCKET_SIZES: RangeInclusive<u8> = 1..=u8::MAX;
pub const ITERATIONS: RangeInclusive<u16> = 1..=u16::MAX;
pub const EXPANSIONS: RangeInclusive<u16> = 0..=MAX_EXPANSION;
/// RedisBloom's default, which the least capacity goes by until a layout has chosen.
const ASSUMED_BUCKET_SIZE: u8 = 2;

const CAPACITY: Param = Param::integer("capacity").option("CAPACITY");
const ERROR: Param = Param::double("rate").option("ERROR");
const BUCKETSIZE: Param = Param::integer("slots").option("BUCKETSIZE");
const MAXITERATIONS: Param = Param::integer("evictions").option("MAXITERATIONS");
const EXPANSION: Param = Param::integer("expansion").option("EXPANSION");

pub const RESERVE_HELP: &[Param] =
    &[Param::integer("capacity"), Param::listed(|| CuckooRequest::RESERVE.help())];
pub const INSERT_HELP: &[Param] = &[Param::listed(|| CuckooRequest::INSERT.help())];

/// What a client asked of a new filter, laid over what the settings supply.
pub struct CuckooRequest<'a> {
    options: CuckooOptions,
    named_layout: Option<Layout>,
    sender: &'a dyn Sender,
    pub ttl_seconds: Option<u64>,
    pub nocreate: bool,
}

impl Expiring for CuckooRequest<'_> {
    fn expire_after(&mut self, seconds: u64) {
        self.ttl_seconds = Some(seconds);
    }
}

impl<'a> CuckooRequest<'a> {
    const RESERVE: Options<'a, Self> = Options {
        groups: &[&[
            Rule::new(ERROR, |request, value| set(&mut request.options.error, error_rate(value)?)),
            Rule::new(BUCKETSIZE, |request, value| {
                set(&mut request.options.bucket_size, number(value, BUCKET_SIZES)?)
            }),
            Rule::new(MAXITERATIONS, |request, value| {
                set(&mut request.options.max_iterations, number(value, ITERATIONS)?)
            }),
            Rule::new(EXPANSION, |request, value| {
                set(&mut request.options.expansion, number(value, EXPANSIONS)?)
            }),
            Rule::new(LAYOUT, |request, value| {
                set(&mut request.named_layout, layout::parse(value)?)
            }),
            lifetime::ex(),
        ]],
        unknown: Unknown::Quoted,
    };

    const INSERT: Options<'a, Self> = Options {
        groups: &[&[
            Rule::new(CAPACITY, |request, value| {
                let asked = value.required()?.integer().ok_or("Bad capacity")?;
                request.set_capacity(asked, "cf-bucket-size * 2")
            }),
            Rule::new(NOCREATE, |request, _| turn_on(&mut request.nocreate)),
            Rule::items(),
        ]],
        unknown: Unknown::Refused("Unknown argument received", dialect::CUCKOO_INSERT),
    };

    /// A request that asks for nothing, as `CF.ADD` does.
    #[inline]
    pub fn new(defaults: CuckooOptions, sender: &'a dyn Sender) -> Self {
        let mut request = Self {
            options: defaults,
            named_layout: None,
            sender,
            ttl_seconds: None,
            nocreate: false,
        };
        request.options.capacity = defaults.capacity.max(request.least_capacity());
        request
    }

    #[inline]
    pub fn read_reserve(&mut self, arguments: &'a [impl Argument]) -> Result {
        let (capacity, options) = arguments.split_first().ok_or(Error::Arity)?;
        if !options.len().is_multiple_of(2) {
            return Err(Error::Arity);
        }
        let asked = capacity.integer().ok_or("Bad capacity")?;
        Self::RESERVE.read(options, self, self.sender)?;
        self.set_capacity(asked, "2 * BUCKETSIZE")
    }

    /// Gives the items.
    pub fn read_insert<A: Argument>(&mut self, arguments: &'a [A]) -> Result<&'a [A]> {
        Self::INSERT.read_to_items(arguments, self, self.sender)
    }

    /// What to build the filter with.
    #[inline]
    pub fn settle(&self) -> CuckooOptions {
        let default = || dialect::default_layout(self.options.layout, self.sender);
        CuckooOptions { layout: self.named_layout.unwrap_or_else(default), ..self.options }
    }

    fn least_capacity(&self) -> u64 {
        2 * u64::from(self.options.bucket_size.unwrap_or(ASSUMED_BUCKET_SIZE))
    }

    /// `least` is what the error calls the least capacity.
    fn set_capacity(&mut self, asked: i64, least: &str) -> Result {
        // A primary names the bucket size that the layout chose, which may be above the one assumed.
        let is_enough =
            |&capacity: &u64| capacity >= self.least_capacity() || self.sender.must_be_obeyed();
        self.options.capacity = within(asked, ..=MAX_CAPACITY)
            .filter(is_enough)
            .ok_or_else(|| format!("Capacity must be in the range [{least}, {MAX_CAPACITY}]"))?;
        Ok(())
    }
}

fn number<T>(value: Value, range: RangeInclusive<T>) -> Result<T>
where
    T: Copy + PartialOrd + TryFrom<i64> + Display,
{
    let (name, least, most) = (value.keyword, *range.start(), *range.end());
    let number = value.required()?.integer().ok_or_else(|| format!("Couldn't parse {name}"))?;
    let out_of_range = || format!("{name}: value must be in the range [{least}, {most}]");
    Ok(within(number, range).ok_or_else(out_of_range)?)
}

fn error_rate(value: Value) -> Result<f64> {
    let rate = value.required()?.ratio().filter(|&rate| rate >= MIN_ERROR);
    Ok(rate.ok_or_else(|| format!("ERR ERROR must be at least {MIN_ERROR:e} and below 1"))?)
}

pub struct CuckooCreation {
    options: CuckooOptions,
    pub ttl_seconds: Option<u64>,
}

impl CuckooCreation {
    /// `built` tells what the layout chose where `options` left it free.
    pub fn new(options: CuckooOptions, built: &CuckooInfo) -> Self {
        let options = CuckooOptions {
            bucket_size: Some(built.bucket_size),
            max_iterations: Some(built.max_iterations),
            expansion: Some(built.expansion),
            ..options
        };
        Self { options, ttl_seconds: None }
    }
}

impl Creation for CuckooCreation {
    const COMMAND: &'static CStr = c"CF.RESERVE";

    fn write(&self, command: &mut impl CommandWriter) {
        let options = &self.options;
        command.word(options.capacity);
        command.option(BUCKETSIZE, options.bucket_size);
        command.option(MAXITERATIONS, options.max_iterations);
        command.option(EXPANSION, options.expansion);
        command.option(ERROR, options.error);
        command.option(LAYOUT, dialect::replicated_layout(options.layout));
    }

    fn ttl_seconds(&self) -> Option<u64> {
        self.ttl_seconds
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::requests::plain::Origin::{self, Client, Primary};
    use crate::requests::plain::{refusal, words, written};

    fn reserve(text: &str, origin: Origin) -> Result<CuckooOptions> {
        let arguments = words(text);
        let mut request = CuckooRequest::new(CuckooOptions::new(Layout::Native, 1024), &origin);
        request.read_reserve(&arguments)?;
        Ok(request.settle())
    }

    #[test]
    fn a_creation_is_written_as_it_is_read() {
        let text = "100 BUCKETSIZE 4 MAXITERATIONS 9 EXPANSION 0 ERROR 0.001 LAYOUT native";
        let creation =
            CuckooCreation { options: reserve(text, Primary).unwrap(), ttl_seconds: None };
        assert_eq!(written(&creation), words(text));
    }

    #[test]
    fn the_least_capacity_is_checked_last_and_only_for_clients() {
        assert_eq!(
            refusal(reserve("1 BUCKETSIZE 256", Client)),
            "BUCKETSIZE: value must be in the range [1, 255]"
        );
        assert!(refusal(reserve("7 BUCKETSIZE 4", Client)).contains("[2 * BUCKETSIZE, "));
        assert_eq!(reserve("7 BUCKETSIZE 4", Primary).unwrap().capacity, 7);
        assert!(matches!(reserve("x BUCKETSIZE", Client), Err(Error::Arity)));
    }

    #[test]
    fn a_primary_may_abbreviate_and_means_redisblooms_layout() {
        let arguments = words("c 50 n i a");
        let mut request = CuckooRequest::new(CuckooOptions::new(Layout::Native, 1024), &Primary);
        assert_eq!(request.read_insert(&arguments).unwrap(), words("a"));
        assert!(request.nocreate);
        assert_eq!(request.settle(), CuckooOptions::new(Layout::RedisBloom, 50));
    }
}
