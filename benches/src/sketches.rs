//! Count-min, Top-K and t-digest.

use ironbloom_tests::{Command, Zipf};

use crate::race::Race;
use crate::workload::{batches, item, present};

const TOTAL: usize = 200_000;

fn skewed() -> impl Iterator<Item = Vec<u8>> {
    let mut zipf = Zipf::new(1_000_000, 1);
    std::iter::repeat_with(move || item(zipf.draw() as u64))
}

fn with_weight(
    items: impl Iterator<Item = Vec<u8>>,
    weight: &str,
) -> impl Iterator<Item = Vec<u8>> {
    items.flat_map(move |item| [item, weight.into()])
}

/// Lognormal, to the microsecond, as latencies in milliseconds are.
pub fn latencies() -> impl Iterator<Item = Vec<u8>> {
    let mut random = fastrand::Rng::with_seed(2);
    std::iter::repeat_with(move || {
        let normal = (0..12).map(|_| random.f64()).sum::<f64>() - 6.0;
        format!("{:.3}", 20.0 * normal.exp()).into_bytes()
    })
}

fn count_min(race: &mut Race) {
    for (name, width) in [("56 kB", 2000), ("56 MB", 2_000_000)] {
        race.all("DEL k");
        race.all(&format!("CMS.INITBYDIM k {width} 7"));
        let increments = |size: usize| {
            batches("CMS.INCRBY k", 2 * size, with_weight(present(1 << 30).map(item), "1"))
        };
        race.fill(increments(100).take(5000));
        for size in [100, 1] {
            let total = if size == 1 { TOTAL / 4 } else { TOTAL };
            race.time(
                &format!("`CMS.INCRBY` ×{size}, {name}"),
                Some("FLOOR.PAIRS"),
                (total / size, size),
                increments(size),
            );
            race.items(name, "CMS.QUERY k", size, total, present(1 << 30).map(item));
        }
    }
}

fn top_k(race: &mut Race) {
    for (k, width) in [(50, 400), (1000, 14_000)] {
        race.all("DEL k");
        race.all(&format!("TOPK.RESERVE k {k} {width} 7 0.9"));
        race.fill(batches("TOPK.ADD k", 100, skewed()).take(5000));
        let name = format!("k = {k}");
        for head in ["TOPK.ADD k", "TOPK.QUERY k", "TOPK.COUNT k"] {
            race.items(&name, head, 100, TOTAL, skewed());
        }
        race.items(&name, "TOPK.ADD k", 1, TOTAL / 4, skewed());
        let increments = batches("TOPK.INCRBY k", 200, with_weight(skewed(), "100"));
        race.time(
            &format!("`TOPK.INCRBY` ×100 by 100, {name}"),
            Some("FLOOR.PAIRS"),
            (50, 100),
            increments,
        );
        race.time(
            &format!("`TOPK.LIST`, {name}, an item"),
            None,
            (100_000 / k, k),
            std::iter::repeat("TOPK.LIST k WITHCOUNT".into()),
        );
    }
}

fn t_digest(race: &mut Race) {
    race.all("DEL k");
    race.all("TDIGEST.CREATE k");
    race.items("", "TDIGEST.ADD k", 100, TOTAL, latencies());
    race.items("", "TDIGEST.ADD k", 1, TOTAL / 4, latencies());
    let numbers = |scale: f64| {
        present(1000).map(move |n| (n as f64 * scale / 1000.0).to_string().into_bytes())
    };
    for size in [100, 1] {
        race.items("", "TDIGEST.QUANTILE k", size, TOTAL / 4, numbers(1.0));
        race.items("", "TDIGEST.CDF k", size, TOTAL / 4, latencies());
    }
    race.items("", "TDIGEST.RANK k", 100, TOTAL, latencies());
    race.items("", "TDIGEST.BYRANK k", 100, TOTAL, numbers(1e6));
    let means = std::iter::repeat("TDIGEST.TRIMMED_MEAN k 0.1 0.9".into());
    race.time("`TDIGEST.TRIMMED_MEAN`", Some("FLOOR.ONE"), (50_000, 1), means);
    let pair = |value| [Command::new("TDIGEST.ADD k").arg(value), "TDIGEST.QUANTILE k 0.99".into()];
    race.time(
        "An add and a quantile in turn",
        Some("FLOOR.ONE"),
        (50_000, 1),
        latencies().flat_map(pair),
    );
}

pub fn run() {
    let race = &mut Race::new("Sketches");
    count_min(race);
    top_k(race);
    t_digest(race);
}
