//! `BF.RESERVE` and `BF.INSERT`.

use std::ffi::CStr;
use std::ops::RangeInclusive;

use ironbloom_core::Layout;
use ironbloom_core::bloom::BloomOptions;
use ironbloom_core::limits::{MAX_CAPACITY, MAX_EXPANSION};

use super::argument::{Argument, integer_in, within};
use super::dialect;
use super::layout::{self, LAYOUT};
use super::lifetime::{self, Expiring, WINDOW};
use super::options::{ITEMS, NOCREATE, Options, Rule, Unknown, Value, set, turn_on};
use super::replicated::{CommandWriter, Creation};
use super::sender::Sender;
use super::syntax::Param;
use crate::error::{Error, Result};

pub const CAPACITIES: RangeInclusive<u64> = 1..=MAX_CAPACITY;
pub const EXPANSIONS: RangeInclusive<u16> = 0..=MAX_EXPANSION;
/// What RedisBloom stores for a filter that was only told not to scale.
const NONSCALING_EXPANSION: u16 = 2;

const CAPACITY: Param = Param::integer("capacity").option("CAPACITY");
const ERROR: Param = Param::double("error").option("ERROR");
const EXPANSION: Param = Param::integer("expansion").option("EXPANSION");
const NONSCALING: Param = Param::flag("NONSCALING").optional();
const NORENEW: Param = Param::flag("NORENEW").optional();
const SEED: Param = Param::string("seed").option("SEED");
const TIGHTENING: Param = Param::double("ratio").option("TIGHTENING");
const VALIDATESCALETO: Param = Param::integer("items").option("VALIDATESCALETO");

pub const RESERVE_HELP: &[Param] = &[
    Param::double("error_rate"),
    Param::integer("capacity"),
    Param::listed(|| BloomRequest::RESERVE.help()),
];
pub const INSERT_HELP: &[Param] = &[Param::listed(|| BloomRequest::INSERT.help())];

/// What the settings supply.
#[derive(Clone, Copy)]
pub struct BloomDefaults {
    pub error: f64,
    pub capacity: u64,
    pub expansion: u16,
    pub layout: Layout,
}

/// What a client asked of a new filter.
#[derive(Default)]
pub struct BloomRequest<'a> {
    error: Option<f64>,
    capacity: Option<u64>,
    expansion: Option<u16>,
    nonscaling: bool,
    layout: Option<Layout>,
    window_seconds: Option<u32>,
    norenew: bool,
    ttl_seconds: Option<u64>,
    seed: Option<&'a [u8]>,
    tightening: Option<f64>,
    /// The items that the filter must be able to grow to.
    pub scale_to: Option<u64>,
    pub nocreate: bool,
}

impl Expiring for BloomRequest<'_> {
    fn expire_after(&mut self, seconds: u64) {
        self.ttl_seconds = Some(seconds);
    }
}

impl<'a> BloomRequest<'a> {
    /// The options that both commands word alike.
    const SHARED: &'a [Rule<'a, Self>] = &[
        Rule::new(NONSCALING, |request, _| turn_on(&mut request.nonscaling)),
        Rule::new(WINDOW, |request, value| {
            set(&mut request.window_seconds, lifetime::window_seconds(value)?)
        }),
        Rule::new(NORENEW, |request, _| turn_on(&mut request.norenew)),
        lifetime::ex(),
        Rule::<Self>::new(SEED, |request, value| set(&mut request.seed, seed(value)?)).secret(),
        Rule::new(TIGHTENING, |request, value| {
            let ratio = value.required()?.ratio();
            set(&mut request.tightening, ratio.ok_or("ERR TIGHTENING must be above 0 and below 1")?)
        }),
        Rule::new(VALIDATESCALETO, |request, value| {
            set(&mut request.scale_to, value.count(i64::MAX as u64)?)
        }),
        Rule::new(LAYOUT, |request, value| set(&mut request.layout, layout::parse(value)?)),
    ];

    const RESERVE: Options<'a, Self> = Options {
        groups: &[
            &[Rule::new(EXPANSION, |request, value| {
                set(&mut request.expansion, reserved_expansion(value)?)
            })],
            Self::SHARED,
        ],
        unknown: Unknown::Quoted,
    };

    const INSERT: Options<'a, Self> = Options {
        groups: &[
            &[
                Rule::new(CAPACITY, |request, value| {
                    let capacity = integer_in(value.required()?, CAPACITIES);
                    set(&mut request.capacity, capacity.ok_or("Bad capacity")?)
                }),
                Rule::new(ERROR, |request, value| {
                    set(&mut request.error, value.required()?.ratio().ok_or("Bad error rate")?)
                }),
                Rule::new(EXPANSION, |request, value| {
                    let expansion = integer_in(value.required()?, EXPANSIONS);
                    set(&mut request.expansion, expansion.ok_or("Bad expansion")?)
                }),
            ],
            Self::SHARED,
            &[Rule::new(NOCREATE, |request, _| turn_on(&mut request.nocreate)), Rule::items()],
        ],
        unknown: Unknown::Refused("Unknown argument received", dialect::BLOOM_INSERT),
    };

    #[inline]
    pub fn from_reserve(arguments: &'a [impl Argument], sender: &dyn Sender) -> Result<Self> {
        let [error, capacity, options @ ..] = arguments else { return Err(Error::Arity) };
        let error = error.double().ok_or("ERR bad error rate")?;
        if error <= 0.0 || error >= 1.0 {
            return Err("ERR error rate must be in the range (0.000000, 1.000000)".into());
        }
        let capacity = within(capacity.integer().ok_or("ERR bad capacity")?, CAPACITIES)
            .ok_or_else(|| format!("ERR capacity must be in the range [1, {MAX_CAPACITY}]"))?;

        let mut request = Self { error: Some(error), capacity: Some(capacity), ..Self::default() };
        Self::RESERVE.read(options, &mut request, sender)?;
        // `BF.INSERT` takes the pair, and a window that it creates is replicated as `BF.RESERVE`.
        let expands = request.expansion.is_some_and(|expansion| expansion > 0);
        if request.nonscaling && expands && !sender.must_be_obeyed() {
            return Err("Nonscaling filters cannot expand".into());
        }
        Ok(request)
    }

    /// Also gives the items.
    pub fn from_insert<A: Argument>(
        arguments: &'a [A],
        sender: &dyn Sender,
    ) -> Result<(Self, &'a [A])> {
        let mut request = Self::default();
        let items = Self::INSERT.read_to_items(arguments, &mut request, sender)?;
        Ok((request, items))
    }

    /// Fills in what was not asked for.
    #[inline]
    pub fn settle(&self, defaults: BloomDefaults, sender: &dyn Sender) -> BloomCreation<'a> {
        let expansion = if self.nonscaling { NONSCALING_EXPANSION } else { defaults.expansion };
        let options = BloomOptions {
            layout: self.layout.unwrap_or_else(|| dialect::default_layout(defaults.layout, sender)),
            error: self.error.unwrap_or(defaults.error),
            capacity: self.capacity.unwrap_or(defaults.capacity),
            expansion: self.expansion.unwrap_or(expansion),
            nonscaling: self.nonscaling,
            window_seconds: self.window_seconds,
            norenew: self.norenew,
            seed: self.seed,
            tightening: self.tightening,
        };
        BloomCreation { options, ttl_seconds: self.ttl_seconds }
    }
}

fn reserved_expansion(value: Value) -> Result<u16> {
    let expansion = value.required().or(Err("ERR no expansion"))?;
    let expansion = expansion.integer().ok_or("ERR bad expansion")?;
    let out_of_range = || format!("ERR expansion must be in the range [0, {MAX_EXPANSION}]");
    Ok(within(expansion, EXPANSIONS).ok_or_else(out_of_range)?)
}

fn seed(value: Value<'_>) -> Result<&[u8]> {
    match value.required()?.bytes() {
        [] => Err("ERR SEED must not be empty".into()),
        seed => Ok(seed),
    }
}

pub struct BloomCreation<'a> {
    pub options: BloomOptions<'a>,
    ttl_seconds: Option<u64>,
}

impl BloomCreation<'_> {
    pub const INSERT_COMMAND: &'static CStr = c"BF.INSERT";

    /// One command for the creation and the first items, which must follow.
    pub fn write_insert(&self, command: &mut impl CommandWriter) {
        command.option(ERROR, Some(self.options.error));
        command.option(CAPACITY, Some(self.options.capacity));
        self.write_options(command);
        command.word(ITEMS.keyword);
    }

    fn write_options(&self, command: &mut impl CommandWriter) {
        let options = &self.options;
        // RedisBloom refuses the two together, so an expansion that goes without saying is left out.
        if !options.nonscaling || options.expansion != NONSCALING_EXPANSION {
            command.option(EXPANSION, Some(options.expansion));
        }
        if options.nonscaling {
            command.word(NONSCALING.keyword);
        }
        if let Some(seed) = options.seed {
            command.word(SEED.keyword).bytes(seed);
        }
        command.option(WINDOW, options.window_seconds);
        if options.norenew {
            command.word(NORENEW.keyword);
        }
        command.option(TIGHTENING, options.tightening);
        command.option(LAYOUT, dialect::replicated_layout(options.layout));
    }
}

impl Creation for BloomCreation<'_> {
    const COMMAND: &'static CStr = c"BF.RESERVE";

    fn write(&self, command: &mut impl CommandWriter) {
        command.word(self.options.error).word(self.options.capacity);
        self.write_options(command);
    }

    fn ttl_seconds(&self) -> Option<u64> {
        self.ttl_seconds
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::requests::plain::Origin::{self, Client, Primary};
    use crate::requests::plain::{Words, refusal, words, written};

    const DEFAULTS: BloomDefaults =
        BloomDefaults { error: 0.01, capacity: 100, expansion: 3, layout: Layout::Native };

    fn reserve(text: &str, origin: Origin) -> Result<Words> {
        Ok(written(&BloomRequest::from_reserve(&words(text), &origin)?.settle(DEFAULTS, &origin)))
    }

    fn insert(text: &str, origin: Origin) -> Result<Words> {
        let (arguments, mut replicated) = (words(text), Words::new());
        let (request, items) = BloomRequest::from_insert(&arguments, &origin)?;
        request.settle(DEFAULTS, &origin).write_insert(&mut replicated);
        Ok([&replicated, items].concat())
    }

    #[test]
    fn a_creation_is_replicated_with_its_defaults_and_without_its_ttl() {
        assert_eq!(
            reserve("1e-3 5 ex 9", Client).unwrap(),
            words("0.001 5 EXPANSION 3 LAYOUT native")
        );
        assert_eq!(
            reserve("0.1 5 nonscaling layout RedisBloom", Client).unwrap(),
            words("0.1 5 NONSCALING")
        );
        assert_eq!(
            insert("window 60 seed s items ITEMS", Client).unwrap(),
            words("ERROR 0.01 CAPACITY 100 EXPANSION 3 SEED s WINDOW 60 LAYOUT native ITEMS ITEMS")
        );
    }

    #[test]
    fn the_first_fault_is_reported() {
        for (text, error) in [
            ("x 0", "ERR bad error rate"),
            ("1 x", "ERR error rate must be in"),
            ("0.1 0 what", "ERR capacity must be in"),
            ("0.1 1 EXPANSION", "ERR no expansion"),
            ("0.1 1 EXPANSION 32769", "ERR expansion must be in the range [0, 32768]"),
            ("0.1 1 WINDOW", "ERR wrong number of arguments"),
            ("0.1 1 EX 0 what", "ERR EX must be an integer in the range [1, 3155760000]"),
            ("0.1 1 NOCREATE", "ERR unknown option 'NOCREATE'"),
            ("0.1 1 EXPANSION 2 NONSCALING", "Nonscaling filters cannot expand"),
        ] {
            assert!(refusal(reserve(text, Client)).starts_with(error), "{text}");
        }
        for text in ["NOCREATE", "NOCREATE ITEMS", "CAPACITY"] {
            assert!(matches!(insert(text, Client), Err(Error::Arity)), "{text}");
        }
    }

    #[test]
    fn only_a_primary_may_speak_redisblooms_dialect() {
        assert_eq!(reserve("0.1 5 what EX 9", Primary).unwrap(), words("0.1 5 EXPANSION 3"));
        assert_eq!(
            insert("cap 7 err 0.2 EX 9 it a", Primary).unwrap(),
            words("ERROR 0.2 CAPACITY 7 EXPANSION 9 ITEMS a")
        );
        assert_eq!(refusal(insert("cap 7 ITEMS a", Client)), "Unknown argument received");
    }
}
