use std::ops::Range;

/// Items such as `user-17`.
pub fn items(prefix: &str, numbers: Range<usize>) -> impl Iterator<Item = String> + Clone {
    numbers.map(move |number| format!("{prefix}-{number}"))
}

/// Ranks from 0, with rank r drawn in proportion to (r + 1)^-1.1.
pub struct Zipf {
    cumulative: Vec<f64>,
    random: fastrand::Rng,
}

impl Zipf {
    pub fn new(ranks: usize, seed: u64) -> Self {
        let mut total = 0.0;
        let weigh = |rank| {
            total += (rank as f64).powf(-1.1);
            total
        };
        Self {
            cumulative: (1..=ranks).map(weigh).collect(),
            random: fastrand::Rng::with_seed(seed),
        }
    }

    pub fn draw(&mut self) -> usize {
        let point = self.random.f64() * self.cumulative[self.cumulative.len() - 1];
        self.cumulative.partition_point(|&sum| sum < point)
    }
}
