//! The arguments of `TDIGEST.*`.

use std::ffi::CStr;
use std::fmt::Display;

use ironbloom_core::embedding::PerItem;
use ironbloom_core::t_digest::DEFAULT_COMPRESSION;

use super::argument::Argument;
use super::lifetime::{HasLifetime, Lifetime};
use super::options::{Options, Rule, Unknown, Value, set, turn_on};
use super::replicated::{CommandWriter, Creation};
use super::sender::Sender;
use super::sources::{self, BadCount, NUMKEYS, SOURCES};
use super::syntax::Param;
use crate::error::{Error, Result};

pub const MISSING: &str = "ERR T-Digest: key does not exist";

const COMPRESSION: Param = Param::integer("compression").option("COMPRESSION");
const OVERRIDE: Param = Param::flag("OVERRIDE").optional();
const WRONG_KEYWORD: Unknown = Unknown::Refused("ERR T-Digest: wrong keyword", &[]);

pub const CREATE_HELP: &[Param] = &[Param::listed(|| TDigestCreation::OPTIONS.help())];
pub const MERGE_HELP: &[Param] =
    &[NUMKEYS, SOURCES, Param::listed(|| MergeOptions::OPTIONS.help())];

#[cold]
pub fn fault(what: impl Display) -> Error {
    format!("ERR T-Digest: {what}").into()
}

pub struct TDigestCreation {
    pub compression: u32,
    pub lifetime: Lifetime,
    /// Whether it has more than the one option that RedisBloom takes.
    has_more_options: bool,
}

impl HasLifetime for TDigestCreation {
    fn lifetime(&mut self) -> &mut Lifetime {
        &mut self.lifetime
    }
}

impl<'a> TDigestCreation {
    const OPTIONS: Options<'a, Self> = Options {
        groups: &[
            &[Rule::new(COMPRESSION, |creation, value| {
                creation.compression = compression(value)?;
                Ok(())
            })],
            &Lifetime::rules(),
        ],
        unknown: WRONG_KEYWORD,
    };

    /// This is reported before a key that exists, and the other faults after it.
    #[inline]
    pub fn check_arity(arguments: &[impl Argument]) -> Result {
        if arguments.len().is_multiple_of(2) { Ok(()) } else { Err(Error::Arity) }
    }

    #[inline]
    pub fn parse(arguments: &'a [impl Argument], sender: &dyn Sender) -> Result<Self> {
        let mut creation = Self {
            compression: DEFAULT_COMPRESSION,
            lifetime: Lifetime::default(),
            has_more_options: arguments.len() > 2,
        };
        Self::OPTIONS.read(arguments, &mut creation, sender)?;
        creation.lifetime.check().map(|()| creation)
    }
}

impl Creation for TDigestCreation {
    const COMMAND: &'static CStr = c"TDIGEST.CREATE";

    fn write(&self, command: &mut impl CommandWriter) {
        command.option(COMPRESSION, Some(self.compression));
        self.lifetime.write(command);
    }

    fn ttl_seconds(&self) -> Option<u64> {
        self.lifetime.ttl_seconds
    }

    /// The default compression is the same everywhere.
    fn is_spelled_out(&self) -> bool {
        self.lifetime == Lifetime::default() && !self.has_more_options
    }
}

#[derive(Debug, Default, PartialEq)]
pub struct MergeOptions {
    pub compression: Option<u32>,
    /// Whether the destination's own values are dropped.
    pub overrides: bool,
}

impl<'a> MergeOptions {
    const OPTIONS: Options<'a, Self> = Options {
        groups: &[&[
            Rule::new(COMPRESSION, |merge, value| set(&mut merge.compression, compression(value)?)),
            Rule::new(OVERRIDE, |merge, _| turn_on(&mut merge.overrides)),
        ]],
        unknown: WRONG_KEYWORD,
    };

    /// Also gives the sources.
    pub fn parse<A: Argument>(arguments: &'a [A], sender: &dyn Sender) -> Result<(Self, &'a [A])> {
        let sources = sources::parse(arguments).map_err(|bad_count| match bad_count {
            BadCount::NotANumber => fault("error parsing numkeys"),
            BadCount::NotPositive => fault("numkeys needs to be a positive integer"),
            BadCount::TooFewKeys => Error::Arity,
        })?;
        let mut options = Self::default();
        Self::OPTIONS.read(sources.rest, &mut options, sender)?;
        Ok((options, sources.keys))
    }
}

/// One that is too large is left for the core to refuse.
fn compression(value: Value) -> Result<u32> {
    match value.required()?.integer() {
        None => Err(fault("error parsing compression parameter")),
        Some(..=0) => Err(fault("compression parameter needs to be a positive integer")),
        Some(compression) => Ok(compression.try_into().unwrap_or(u32::MAX)),
    }
}

/// `name` is what the error calls it.
#[inline]
pub fn number(argument: &impl Argument, name: &str) -> Result<f64> {
    argument.double().ok_or_else(|| fault(format_args!("error parsing {name}")))
}

#[inline]
pub fn quantile(argument: &impl Argument) -> Result<f64> {
    match number(argument, "quantile")? {
        quantile @ 0.0..=1.0 => Ok(quantile),
        _ => Err(fault("quantile should be in [0,1]")),
    }
}

#[inline]
pub fn rank(argument: &impl Argument) -> Result<u64> {
    let rank = argument.integer().ok_or_else(|| fault("error parsing rank"))?;
    rank.try_into().map_err(|_| fault("rank needs to be non negative"))
}

/// The low and the high quantile of `TDIGEST.TRIMMED_MEAN`.
pub fn cuts(arguments: &[impl Argument]) -> Result<(f64, f64)> {
    let [low, high] = arguments else { return Err(Error::Arity) };
    let low = number(low, "low_cut_percentile")?;
    let high = number(high, "high_cut_percentile")?;
    if !(0.0..=1.0).contains(&low) || !(0.0..=1.0).contains(&high) {
        return Err(fault("low_cut_percentile and high_cut_percentile should be in [0,1]"));
    }
    if low >= high {
        return Err(fault("low_cut_percentile should be lower than high_cut_percentile"));
    }
    Ok((low, high))
}

/// Fills the caller's list, which is too large to return cheaply.
#[inline(always)]
pub fn read_all<A, T>(
    arguments: &[A],
    parse: impl Fn(&A) -> Result<T>,
    parsed: &mut PerItem<T>,
) -> Result {
    parsed.reserve(arguments.len());
    for argument in arguments {
        parsed.push(parse(argument)?);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::requests::plain::Origin::{Client, Primary};
    use crate::requests::plain::{refusal, words};

    #[test]
    fn a_merges_options_follow_its_sources_in_any_order() {
        let arguments = words("1 OVERRIDE override compression 5");
        let (options, sources) = MergeOptions::parse(&arguments, &Client).unwrap();
        assert_eq!(options, MergeOptions { compression: Some(5), overrides: true });
        assert_eq!(sources, words("OVERRIDE"));
        assert!(refusal(MergeOptions::parse(&words("1 a o"), &Primary)).ends_with("wrong keyword"));
        assert!(matches!(MergeOptions::parse(&words("2 a"), &Client), Err(Error::Arity)));
    }

    #[test]
    fn cuts_are_quantiles_in_order() {
        assert_eq!(cuts(&words("0 1")).unwrap(), (0.0, 1.0));
        assert!(refusal(cuts(&words("2 x"))).ends_with("parsing high_cut_percentile"));
        assert!(refusal(cuts(&words("2 1"))).ends_with("in [0,1]"));
        assert!(refusal(cuts(&words("0.5 0.5"))).contains("lower than"));
    }
}
