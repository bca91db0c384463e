//! One line of the results: each contender's figure, and whether ours meet the target.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Contender {
    /// Our module, on the best vector path or the one asked for.
    Ours,
    /// Our module on the AVX2 path, where the processor has a better one.
    Avx2,
    Baseline,
    RedisBloom,
    /// A command that takes the same arguments, opens the key and answers zeros.
    Floor,
}

impl Contender {
    pub const ALL: [Self; 5] =
        [Self::Ours, Self::Avx2, Self::Baseline, Self::RedisBloom, Self::Floor];

    pub fn name(self) -> &'static str {
        ["Ours", "AVX2", "Baseline", "RedisBloom", "Floor"][self as usize]
    }
}

/// The `bf-layout` of our servers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Layout {
    Native,
    RedisBloom,
}

impl Layout {
    pub fn name(self) -> &'static str {
        ["native", "redisbloom"][self as usize]
    }
}

#[derive(Clone, Copy)]
pub enum Target {
    /// The row only informs.
    None,
    /// RedisBloom's figure is at least this many times ours, or ours is near the floor.
    Ratio(f64),
    AtMost(f64),
    AtLeast(f64),
}

impl Target {
    pub const LEVEL: Self = Self::Ratio(1.0);

    pub fn describe(self) -> String {
        match self {
            Self::None => String::new(),
            Self::Ratio(ratio) => format!("{ratio}×"),
            Self::AtMost(most) => format!("at most {most}"),
            Self::AtLeast(least) => format!("at least {least}"),
        }
    }
}

/// A contender's rounds.
#[derive(Clone, Copy)]
pub struct Figure {
    pub median: f64,
    pub lowest: f64,
    pub highest: f64,
}

impl Figure {
    pub fn of(mut samples: Vec<f64>) -> Option<Self> {
        samples.sort_by(f64::total_cmp);
        let (lowest, highest) = (*samples.first()?, *samples.last()?);
        let median = samples[samples.len() / 2].midpoint(samples[(samples.len() - 1) / 2]);
        Some(Self { median, lowest, highest })
    }
}

/// From worst to best.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Missed,
    /// There is no target, or no RedisBloom to hold it against.
    Open,
    NearFloor,
    Met,
}

impl Verdict {
    pub fn name(self) -> &'static str {
        ["MISSED", "", "met (floor)", "met"][self as usize]
    }
}

pub struct Row {
    pub group: &'static str,
    pub table: String,
    pub name: String,
    pub layout: Layout,
    pub unit: &'static str,
    pub target: Target,
    /// Whether a command carries one item, which leaves less room above the floor.
    pub is_single: bool,
    /// In the order of [`Contender::ALL`].
    pub figures: [Option<Figure>; 5],
}

impl Row {
    pub fn median(&self, contender: Contender) -> Option<f64> {
        self.figures[contender as usize].map(|figure| figure.median)
    }

    pub fn ratio(&self, above: Contender, below: Contender) -> Option<f64> {
        Some(self.median(above)? / self.median(below)?).filter(|ratio| ratio.is_finite())
    }

    /// The ratios that are reported, by name.
    pub const RATIOS: [(&str, Contender, Contender); 4] = [
        ("Speed-up", Contender::RedisBloom, Contender::Ours),
        ("On AVX2", Contender::RedisBloom, Contender::Avx2),
        ("Over baseline", Contender::Baseline, Contender::Ours),
        ("Of floor", Contender::Ours, Contender::Floor),
    ];

    /// The worse of the verdicts on our two vector paths.
    pub fn verdict(&self) -> Verdict {
        let ours = [Contender::Ours, Contender::Avx2].map(|contender| self.median(contender));
        ours.into_iter().flatten().map(|ours| self.judge(ours)).min().unwrap_or(Verdict::Open)
    }

    /// How much of the target the worse of our two vector paths reaches.
    pub fn share_of_target(&self) -> f64 {
        let share = |contender| match self.target {
            Target::None => None,
            Target::Ratio(ratio) => Some(self.ratio(Contender::RedisBloom, contender)? / ratio),
            Target::AtMost(most) => Some(most / self.median(contender)?),
            Target::AtLeast(least) => Some(self.median(contender)? / least),
        };
        [Contender::Ours, Contender::Avx2].into_iter().filter_map(share).fold(1.0, f64::min)
    }

    fn judge(&self, ours: f64) -> Verdict {
        let allowance = if self.is_single { 1.1 } else { 1.25 };
        let is_near_floor =
            self.median(Contender::Floor).is_some_and(|floor| ours <= allowance * floor);
        match (self.target, self.median(Contender::RedisBloom)) {
            (Target::AtMost(most), _) if ours <= most => Verdict::Met,
            (Target::AtLeast(least), _) if ours >= least => Verdict::Met,
            (Target::Ratio(ratio), Some(theirs)) if ours * ratio <= theirs => Verdict::Met,
            (Target::Ratio(_), Some(_)) if is_near_floor => Verdict::NearFloor,
            (Target::None, _) | (Target::Ratio(_), None) => Verdict::Open,
            _ => Verdict::Missed,
        }
    }
}
