//! One setting: its kind, its value, and its text.

use std::ops::RangeInclusive;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use ironbloom_core::embedding::VectorPath;
use ironbloom_core::{Layout, bloom};

use crate::error::quoted;
use crate::requests::layout;

/// Leaves the choice to the layout, or to the processor.
pub(super) const AUTO: u64 = u64::MAX;

pub(super) enum Kind {
    Number { least: u64, most: u64, may_be_auto: bool },
    Rate,
    Bytes,
    Switch,
    Layout,
    VectorPath,
}

pub struct Setting {
    pub name: &'static str,
    kind: Kind,
    value: AtomicU64,
}

impl Setting {
    pub(super) const fn new(name: &'static str, kind: Kind, default: u64) -> Self {
        Self { name, kind, value: AtomicU64::new(default) }
    }

    pub(super) const fn number(
        name: &'static str,
        range: RangeInclusive<u64>,
        default: u64,
    ) -> Self {
        let (least, most) = (*range.start(), *range.end());
        Self::new(name, Kind::Number { least, most, may_be_auto: default == AUTO }, default)
    }

    #[inline]
    pub fn get(&self) -> u64 {
        self.value.load(Relaxed)
    }

    pub fn is_on(&self) -> bool {
        self.get() != 0
    }

    /// The value, unless it is `auto`.
    pub fn given<T: TryFrom<u64>>(&self) -> Option<T> {
        Some(self.get()).filter(|&value| value != AUTO)?.try_into().ok()
    }

    pub fn text(&self) -> String {
        match (&self.kind, self.get()) {
            (_, AUTO) => "auto".into(),
            (Kind::Rate, bits) => f64::from_bits(bits).to_string(),
            (Kind::Switch, _) => if self.is_on() { "yes" } else { "no" }.into(),
            (Kind::Layout, index) => Layout::ALL[index as usize].name().into(),
            (Kind::VectorPath, _) => VectorPath::active().name().into(),
            (_, number) => number.to_string(),
        }
    }

    pub fn set(&self, text: &[u8]) -> Result<(), String> {
        let value =
            str::from_utf8(text).ok().and_then(|text| self.parse(&text.to_ascii_lowercase()));
        let refusal = || format!("{} must be {}, not {}", self.name, self.expected(), quoted(text));
        self.value.store(value.ok_or_else(refusal)?, Relaxed);
        Ok(())
    }

    fn parse(&self, text: &str) -> Option<u64> {
        match self.kind {
            Kind::Number { may_be_auto: true, .. } if text == "auto" => Some(AUTO),
            Kind::Number { least, most, .. } => {
                text.parse().ok().filter(|n| (least..=most).contains(n))
            }
            Kind::Rate => {
                let rate = text.parse().ok().filter(|&rate| rate > 0.0 && rate < 1.0);
                rate.map(|rate| bloom::MAX_ERROR.min(rate).to_bits())
            }
            Kind::Bytes => bytes(text).filter(|&bytes| bytes != AUTO),
            Kind::Switch => matches!(text, "yes" | "no").then_some((text == "yes").into()),
            Kind::Layout => layout::named(text.as_bytes()).map(|layout| layout as u64),
            Kind::VectorPath if text == "auto" => VectorPath::best().activate().then_some(AUTO),
            Kind::VectorPath => {
                let path = VectorPath::ALL.into_iter().find(|path| path.name() == text)?;
                path.activate().then_some(path as u64)
            }
        }
    }

    fn expected(&self) -> String {
        match self.kind {
            Kind::Number { least, most, may_be_auto } => {
                format!(
                    "{}in the range [{least}, {most}]",
                    if may_be_auto { "auto or " } else { "" }
                )
            }
            Kind::Rate => "above 0 and below 1".into(),
            Kind::Bytes => "a number of bytes, such as 512mb, or 0 for no limit".into(),
            Kind::Switch => "yes or no".into(),
            Kind::Layout => "native or redisbloom".into(),
            Kind::VectorPath => {
                let supported = VectorPath::ALL.into_iter().filter(|path| path.is_supported());
                let names: Vec<_> = supported.map(VectorPath::name).collect();
                format!("auto or, on this processor, one of {}", names.join(", "))
            }
        }
    }
}

/// With the units of redis.conf.
fn bytes(text: &str) -> Option<u64> {
    let digits = text.trim_end_matches(char::is_alphabetic);
    let unit = match &text[digits.len()..] {
        "" | "b" => 1,
        "k" => 1000,
        "kb" => 1 << 10,
        "m" => 1_000_000,
        "mb" => 1 << 20,
        "g" => 1_000_000_000,
        "gb" => 1 << 30,
        _ => return None,
    };
    digits.parse::<u64>().ok()?.checked_mul(unit)
}
