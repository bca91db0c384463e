//! The arguments of `CMS.*`.

use std::ffi::CStr;

use ironbloom_core::count_min::{CellSize, dimensions};
use ironbloom_core::embedding::PerItem;

use super::argument::{Argument, integer_in};
use super::lifetime::{HasLifetime, Lifetime};
use super::options::{Options, Rule, Unknown};
use super::replicated::{CommandWriter, Creation};
use super::sender::Sender;
use super::sources::{self, BadCount, NUMKEYS, SOURCES, Sources};
use super::syntax::Param;
use crate::error::{Error, Result};

const WEIGHTS: Param = Param::integer("weight").many().option("WEIGHTS");
const CELL_SIZE: Param = Param::integer("bytes").option("CELL_SIZE");
const OPTIONS_HELP: Param = Param::listed(|| CountMinCreation::OPTIONS.help());

pub const DIMENSIONS_HELP: &[Param] =
    &[Param::integer("width"), Param::integer("depth"), OPTIONS_HELP];
pub const PROBABILITY_HELP: &[Param] =
    &[Param::double("error"), Param::double("probability"), OPTIONS_HELP];
pub const MERGE_HELP: &[Param] = &[NUMKEYS, SOURCES, WEIGHTS];

#[derive(Default)]
pub struct CountMinCreation {
    pub width: u64,
    pub depth: u64,
    pub cell_size: CellSize,
    pub lifetime: Lifetime,
    is_spelled_out: bool,
}

impl HasLifetime for CountMinCreation {
    fn lifetime(&mut self) -> &mut Lifetime {
        &mut self.lifetime
    }
}

impl<'a> CountMinCreation {
    const OPTIONS: Options<'a, Self> = Options {
        groups: &[
            &[Rule::new(CELL_SIZE, |creation, value| {
                let size = integer_in(value.required()?, ..).and_then(CellSize::from_bytes);
                creation.cell_size = size.ok_or("CMS: CELL_SIZE must be 1, 2, 4 or 8")?;
                Ok(())
            })],
            &Lifetime::rules(),
        ],
        unknown: Unknown::Refused("CMS: unknown argument", &[]),
    };

    #[inline]
    pub fn from_dimensions(arguments: &'a [impl Argument], sender: &dyn Sender) -> Result<Self> {
        let [width, depth, options @ ..] = arguments else { return Err(Error::Arity) };
        let width = integer_in(width, 1..).ok_or("CMS: invalid width")?;
        let depth = integer_in(depth, 1..).ok_or("CMS: invalid depth")?;
        // Most versions of RedisBloom take no option, not even one that changes nothing.
        let is_spelled_out = options.is_empty();
        Self { width, depth, is_spelled_out, ..Self::default() }.with_options(options, sender)
    }

    #[inline]
    pub fn from_probability(arguments: &'a [impl Argument], sender: &dyn Sender) -> Result<Self> {
        let [error, probability, options @ ..] = arguments else { return Err(Error::Arity) };
        let error = error.ratio().ok_or("CMS: invalid overestimation value")?;
        let probability = probability.ratio().ok_or("CMS: invalid prob value")?;
        let (width, depth) = dimensions(error, probability);
        // Another reader might round differently.
        Self { width, depth, is_spelled_out: false, ..Self::default() }
            .with_options(options, sender)
    }

    #[inline]
    fn with_options(mut self, options: &'a [impl Argument], sender: &dyn Sender) -> Result<Self> {
        Self::OPTIONS.read(options, &mut self, sender)?;
        self.lifetime.check().map(|()| self)
    }
}

impl Creation for CountMinCreation {
    const COMMAND: &'static CStr = c"CMS.INITBYDIM";

    fn write(&self, command: &mut impl CommandWriter) {
        command.word(self.width).word(self.depth);
        command
            .option(CELL_SIZE, (self.cell_size != CellSize::Four).then(|| self.cell_size.bytes()));
        self.lifetime.write(command);
    }

    fn ttl_seconds(&self) -> Option<u64> {
        self.lifetime.ttl_seconds
    }

    fn is_spelled_out(&self) -> bool {
        self.is_spelled_out
    }
}

/// Fills the caller's list, which is too large to return cheaply.
#[inline(always)]
pub fn read_increments<'a>(
    pairs: &'a [[impl Argument; 2]],
    increments: &mut PerItem<(&'a [u8], i64)>,
) -> Result {
    for [item, increment] in pairs {
        increments.push((item.bytes(), increment.integer().ok_or("CMS: Cannot parse number")?));
    }
    Ok(())
}

pub struct CountMinMerge<'a, A> {
    pub sources: &'a [A],
    /// One for each source.
    pub weights: Vec<i64>,
}

impl<'a, A: Argument> CountMinMerge<'a, A> {
    pub fn parse(arguments: &'a [A]) -> Result<Self> {
        let is_keyword = |argument: &A| argument.is(WEIGHTS.keyword);
        match sources::parse(arguments) {
            Ok(Sources { keys, rest: [] }) => {
                Ok(Self { sources: keys, weights: vec![1; keys.len()] })
            }
            Ok(Sources { keys, rest: [keyword, weights @ ..] })
                if is_keyword(keyword) && weights.len() == keys.len() =>
            {
                let weights: Option<_> = weights.iter().map(A::integer).collect();
                Ok(Self { sources: keys, weights: weights.ok_or("CMS: invalid weight value")? })
            }
            Err(BadCount::NotANumber) => Err("CMS: invalid numkeys".into()),
            Err(BadCount::NotPositive) => Err("CMS: Number of keys must be positive".into()),
            _ if arguments.iter().any(is_keyword) => {
                Err("CMS: wrong number of keys/weights".into())
            }
            _ => Err("CMS: wrong number of keys".into()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::requests::plain::Origin::Client;
    use crate::requests::plain::{refusal, words, written};

    #[test]
    fn a_probability_is_replicated_as_dimensions() {
        let creation = CountMinCreation::from_probability(&words("0.01 0.05"), &Client).unwrap();
        assert!(!creation.is_spelled_out());
        assert_eq!(written(&creation), words("200 5"));
        assert!(
            CountMinCreation::from_dimensions(&words("200 5"), &Client).unwrap().is_spelled_out()
        );
    }

    #[test]
    fn only_options_that_change_the_value_are_replicated() {
        for (text, replicated) in [
            ("9 2 cell_size 4 ex 5", "9 2"),
            ("9 2 window 60 cell_size 1", "9 2 CELL_SIZE 1 WINDOW 60 SLICES 10"),
        ] {
            let creation = CountMinCreation::from_dimensions(&words(text), &Client).unwrap();
            assert!(!creation.is_spelled_out());
            assert_eq!(written(&creation), words(replicated));
        }
    }

    #[test]
    fn a_merge_has_a_weight_for_each_source() {
        assert_eq!(CountMinMerge::parse(&words("2 a b")).unwrap().weights, [1, 1]);
        assert_eq!(CountMinMerge::parse(&words("2 a b weights 3 -4")).unwrap().weights, [3, -4]);
        for (text, error) in [
            ("2 a b WEIGHTS 3", "CMS: wrong number of keys/weights"),
            ("9 a WEIGHTS 3", "CMS: wrong number of keys/weights"),
            ("1 a b", "CMS: wrong number of keys"),
            ("1 a WEIGHTS x", "CMS: invalid weight value"),
        ] {
            assert_eq!(refusal(CountMinMerge::parse(&words(text))), error);
        }
    }
}
