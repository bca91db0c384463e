//! The options that create a Bloom filter, and how a creation is replicated.

use ironbloom_core::Layout;
use ironbloom_core::bloom::{BloomOptions, MAX_WINDOW_SECONDS};
use ironbloom_core::embedding::bloom::RawBloom;
use ironbloom_core::limits::{MAX_CAPACITY, MAX_EXPANSION};

use crate::commands::options::{Keyword, Options, layout_or_default, replicated_layout};
use crate::error::{Error, Result};
use crate::host::{Arg, Line, Replay, Server};
use crate::settings::{BF_ERROR_RATE, BF_EXPANSION, BF_INITIAL_SIZE};

/// A century. The deadline stays far from overflowing.
const MAX_TTL_SECONDS: u64 = 3_155_760_000;

/// `BF.RESERVE` has all but the first four.
const KEYWORDS: [Keyword; 12] = [
    ("ITEMS", Some("i")),
    ("CAPACITY", Some("c")),
    ("ERROR", Some("er")),
    ("NOCREATE", Some("noc")),
    ("EXPANSION", Some("e")),
    ("NONSCALING", Some("n")),
    ("WINDOW", None),
    ("EX", None),
    ("SEED", None),
    ("TIGHTENING", None),
    ("VALIDATESCALETO", None),
    ("LAYOUT", None),
];

/// What a client asked for. The settings supply the rest.
#[derive(Default)]
pub struct Request<'a> {
    error: Option<f64>,
    capacity: Option<u64>,
    expansion: Option<u16>,
    nonscaling: bool,
    layout: Option<Layout>,
    window_seconds: Option<u32>,
    ttl_seconds: Option<u64>,
    seed: Option<&'a [u8]>,
    tightening: Option<f64>,
    scale_to: Option<u64>,
    pub nocreate: bool,
}

impl<'a> Request<'a> {
    pub fn from_reserve(args: &'a [Arg], server: Server<'a>) -> Result<Self> {
        args[0].double().ok_or("ERR bad error rate")?;
        let error =
            args[0].ratio().ok_or("ERR error rate must be in the range (0.000000, 1.000000)")?;
        args[1].integer().ok_or("ERR bad capacity")?;
        let capacity = args[1].integer_in(1..=MAX_CAPACITY);
        let capacity = capacity
            .ok_or_else(|| format!("ERR capacity must be in the range [1, {MAX_CAPACITY}]"))?;

        let mut request = Self { error: Some(error), capacity: Some(capacity), ..Self::default() };
        let mut options = Options { rest: &args[2..], server };
        let whole_words = KEYWORDS.map(|(whole, _)| (whole, None));
        while let Some(keyword) = options.keyword(&whole_words[4..]) {
            match keyword {
                Ok("EXPANSION") => {
                    let value = options.value().or(Err("ERR no expansion"))?;
                    value.integer().ok_or("ERR bad expansion")?;
                    let expansion = value.integer_in(..=MAX_EXPANSION);
                    request.expansion =
                        Some(expansion.ok_or("ERR expansion must be in the range [0, 32768]")?);
                }
                // We never replicate `EX`, so this is a word that RedisBloom skipped.
                Ok("EX") if server.is_replaying() => {}
                Ok(shared) => request.take(shared, &mut options, args)?,
                Err(unknown) => options.refuse(unknown)?,
            }
        }
        // `BF.INSERT` takes the pair, and a window that it creates is replicated as `BF.RESERVE`.
        if request.nonscaling
            && request.expansion.is_some_and(|expansion| expansion > 0)
            && !server.is_replaying()
        {
            return Err("Nonscaling filters cannot expand".into());
        }
        Ok(request)
    }

    /// Also gives the items.
    pub fn from_insert(args: &'a [Arg], server: Server<'a>) -> Result<(Self, &'a [Arg])> {
        let (mut request, mut options) = (Self::default(), Options { rest: args, server });
        loop {
            match options
                .keyword(&KEYWORDS)
                .ok_or(Error::Arity)?
                .or(Err("Unknown argument received"))?
            {
                "ITEMS" => return Ok((request, options.items()?)),
                "CAPACITY" => {
                    request.capacity =
                        Some(options.value()?.integer_in(1..=MAX_CAPACITY).ok_or("Bad capacity")?);
                }
                "ERROR" => request.error = Some(options.value()?.ratio().ok_or("Bad error rate")?),
                "NOCREATE" => request.nocreate = true,
                // We never replicate `EX`, so in a replay it is RedisBloom's abbreviation.
                word @ ("EXPANSION" | "EX") if word != "EX" || server.is_replaying() => {
                    request.expansion =
                        Some(options.value()?.integer_in(..=MAX_EXPANSION).ok_or("Bad expansion")?);
                }
                shared => request.take(shared, &mut options, args)?,
            }
        }
    }

    /// The options that both commands word alike.
    fn take(&mut self, keyword: &str, options: &mut Options<'a>, all: &[Arg]) -> Result {
        let mut count = |most: u64| -> Result<u64> {
            let count = options.value()?.integer_in(1..=most);
            Ok(count.ok_or_else(|| {
                format!("ERR {keyword} must be an integer in the range [1, {most}]")
            })?)
        };
        match keyword {
            "NONSCALING" => self.nonscaling = true,
            "WINDOW" => self.window_seconds = Some(count(MAX_WINDOW_SECONDS.into())? as u32),
            "EX" => self.ttl_seconds = Some(count(MAX_TTL_SECONDS)?),
            "VALIDATESCALETO" => self.scale_to = Some(count(i64::MAX as u64)?),
            "TIGHTENING" => {
                self.tightening = Some(
                    options.value()?.ratio().ok_or("ERR TIGHTENING must be above 0 and below 1")?,
                );
            }
            "SEED" => {
                let seed = Some(options.value()?.bytes()).filter(|seed| !seed.is_empty());
                self.seed = Some(seed.ok_or("ERR SEED must not be empty")?);
                options.server.redact(1 + all.len() - options.rest.len());
            }
            _ => self.layout = Some(options.layout()?),
        }
        Ok(())
    }

    pub fn create(&self, server: Server) -> Result<(RawBloom, Creation<'a>)> {
        // RedisBloom stores 2 for a filter that was only told not to scale.
        let default_expansion = if self.nonscaling { 2 } else { BF_EXPANSION.get() as u16 };
        let params = BloomOptions {
            layout: layout_or_default(self.layout, server),
            error: self.error.unwrap_or_else(|| BF_ERROR_RATE.rate()),
            capacity: self.capacity.unwrap_or_else(|| BF_INITIAL_SIZE.get()),
            expansion: self.expansion.unwrap_or(default_expansion),
            nonscaling: self.nonscaling,
            window_seconds: self.window_seconds,
            seed: self.seed,
            tightening: self.tightening,
        };
        let filter = RawBloom::new(params, &server)?;
        if let Some(wanted) = self.scale_to
            && let most = filter.scaled_capacity(&server)
            && most < wanted
        {
            return Err(
                format!("ERR VALIDATESCALETO: the filter could only grow to {most} items").into()
            );
        }
        let deadline = self.ttl_seconds.map(|seconds| server.now() + seconds * 1000);
        Ok((filter, Creation { params, deadline }))
    }
}

/// A creation that happened, with nothing left to the settings or the clock.
pub struct Creation<'a> {
    pub params: BloomOptions<'a>,
    pub deadline: Option<u64>,
}

impl<'a> Creation<'a> {
    /// As `BF.RESERVE`, or as `BF.INSERT` with the first items.
    pub fn replicate(&self, replay: Replay<'a>, items: Option<&'a [Arg]>) {
        let BloomOptions { error, capacity, .. } = self.params;
        match items {
            None => self.options(replay.command(c"BF.RESERVE").word(error).word(capacity)).send(),
            Some(items) => {
                let mut line = replay.command(c"BF.INSERT");
                line.option("ERROR", Some(error)).option("CAPACITY", Some(capacity));
                self.options(&mut line).word("ITEMS").args(items).send();
            }
        }
        if let Some(deadline) = self.deadline {
            replay.command(c"PEXPIREAT").word(deadline).send();
        }
    }

    fn options<'l>(&self, line: &'l mut Line<'a>) -> &'l mut Line<'a> {
        let BloomOptions {
            expansion, nonscaling, layout, window_seconds, tightening, seed, ..
        } = self.params;
        line.option("EXPANSION", Some(expansion).filter(|&given| !nonscaling || given != 2));
        if nonscaling {
            line.word("NONSCALING");
        }
        if let Some(seed) = seed {
            line.word("SEED").bytes(seed);
        }
        line.option("WINDOW", window_seconds).option("TIGHTENING", tightening);
        line.option("LAYOUT", replicated_layout(layout))
    }
}
