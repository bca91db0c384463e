//! One small value of each kind, and a way to use any of them.

use ironbloom_core::count_min::CellSize;
use ironbloom_core::embedding::chunks::{self, Chunked, Partial};
use ironbloom_core::embedding::count_min::RawCountMin;
use ironbloom_core::embedding::t_digest::RawTDigest;
use ironbloom_core::embedding::top_k::RawTopK;
use ironbloom_core::top_k::{self};
use ironbloom_core::{Layout, Window, bloom, cuckoo};

use super::*;

/// Tells a forged size from a real one quickly.
pub const TIGHT: &Ceiling = &Ceiling { bytes: 1 << 20, limit: "a test" };
const NOW: u64 = 1_800_000_000_000;
/// One at which a sample's window is up to date, and one at which a part of it has expired.
const TIMES: [u64; 2] = [NOW + 5000, NOW + 13_000];

/// Something that is done with each sample.
pub trait Visitor {
    fn visit<T: Exercise>(&mut self, name: &str, value: T);
}

pub trait Exercise: Value {
    /// Calls every operation.
    fn exercise(&mut self);
}

impl Exercise for RawBloom {
    fn exercise(&mut self) {
        let items = counters(1000..1200);
        let _ = self.rotate(NOW + 5000, TIGHT);
        for batch in [&items[..1], &items] {
            self.add(slices(batch), TIGHT, |_| {});
            found_at(self, batch, NOW + 6000);
        }
        let _ = (self.items(&|| NOW), self.capacity(), self.sub_filters(), self.error());
        let _ = (self.current_error(&|| NOW), self.scaled_capacity(TIGHT));
        if let Ok(copy) = self.try_clone(TIGHT) {
            let _ = self.merge(&[&copy], TIGHT);
        }
    }
}

impl Exercise for RawCuckoo {
    fn exercise(&mut self) {
        let items = counters(0..150);
        for (batch, if_absent) in [(&items[..1], false), (&items[..], true), (&items[..40], false)]
        {
            self.add(
                slices(batch),
                AddOptions {
                    if_absent,
                    most_tables: usize::MAX,
                    is_replayed: &|| false,
                    budget: TIGHT,
                },
                |_| {},
            );
            self.may_contain(slices(batch), |_| {});
        }
        items.iter().for_each(|item| _ = (self.count(item), self.delete(item)));
        self.compact();
    }
}

impl<T: Chunked + Exercise> Exercise for Partial<T> {
    fn exercise(&mut self) {
        let _ = (self.receive(41, &[0xff; 40], true), self.is_complete());
    }
}

impl Exercise for RawCountMin {
    fn exercise(&mut self) {
        let _ = self.rotate(NOW + 5000, TIGHT);
        increment(self, &counters(0..50), -10..);
        for now in TIMES {
            self.query(slices(&counters(0..50)), &|| now, |_| {});
            self.total(&|| now);
        }
        let _ = self.merge(
            &[ironbloom_core::embedding::count_min::Weighted { sketch: None, weight: 2 }],
            &|| NOW,
        );
    }
}

impl Exercise for RawTopK {
    fn exercise(&mut self) {
        let items = counters(0..60);
        let _ = self.rotate(NOW + 5000, TIGHT);
        self.add(
            &slices(&items).zip((0..).map(|n| 1 + n % 3 * n * 20)).collect::<Vec<_>>(),
            &mut |_| {},
        );
        for now in TIMES {
            self.count(slices(&items), &|| now, |_| {});
            self.leaders(&|| now);
            let _ = Self::merged(&[self, self], &|| now, TIGHT);
        }
    }
}

impl Exercise for RawTDigest {
    fn exercise(&mut self) {
        let _ = self.rotate(NOW + 5000, TIGHT);
        for now in TIMES {
            let held = self.at(&|| now);
            for part in [0.0, 0.01, 0.4, 0.99] {
                let Some(value) = held.quantile(part) else { break };
                let _ = (held.cdf(value), held.rank(part), held.reverse_rank(value));
                let _ = (held.by_reverse_rank(3), held.trimmed_mean(part, 1.0));
            }
            let values: Vec<_> = (0..100).map(|n| f64::from(n * n % 61) / 8.0).collect();
            let _ = self.insert_many(&values);
        }
        let _ = RawTDigest::merged(3, &[self, self], &|| NOW, TIGHT);
    }
}

fn used<T: Exercise>(mut value: T) -> T {
    value.exercise();
    value
}

fn half_loaded<T: Chunked>(value: &T) -> Partial<T> {
    let mut partial = Partial::begin(&value.header(), FREE).unwrap();
    chunks::dump_all(value, |cursor, chunk| {
        let first_forty = cursor.wrapping_sub(chunk.len() as u64).wrapping_add(40);
        _ = partial.receive(first_forty, &chunk[..chunk.len().min(40)], false);
    });
    partial
}

pub fn visit_all(visitor: &mut impl Visitor) {
    let items = counters(0..700);
    for layout in Layout::ALL {
        let mut filter = RawBloom::new(
            bloom::BloomOptions { layout, ..bloom::BloomOptions::new(50, 0.01) },
            FREE,
        )
        .unwrap();
        add(&mut filter, &items);
        visitor.visit(&format!("bloom-{}-partial", layout.name()), half_loaded(&filter));
        visitor.visit(&format!("bloom-{}", layout.name()), filter);

        let mut filter = RawCuckoo::new(cuckoo::CuckooOptions::new(layout, 200), FREE).unwrap();
        insert(&mut filter, &[&items[..], &vec![b"same".to_vec(); 5]].concat(), false);
        items[..30].iter().for_each(|item| _ = filter.delete(item));
        visitor.visit(&format!("cuckoo-{}-partial", layout.name()), half_loaded(&filter));
        visitor.visit(&format!("cuckoo-{}", layout.name()), filter);
    }

    let mut segmented = RawBloom::new(
        bloom::BloomOptions { nonscaling: true, ..bloom::BloomOptions::new(2500, 1e-6) },
        FREE,
    )
    .unwrap();
    add(&mut segmented, &items);
    visitor.visit("bloom-segmented", segmented);

    let (window_seconds, seed, tightening) = (Some(9), Some(&b"seed"[..]), Some(0.5));
    let params = bloom::BloomOptions {
        window_seconds,
        seed,
        tightening,
        ..bloom::BloomOptions::new(300, 0.01)
    };
    let mut window = RawBloom::new(params, FREE).unwrap();
    for (step, batch) in (0..).zip(items.windows(200).step_by(150)) {
        window.rotate(NOW - 9000 + 3000 * step, FREE).unwrap();
        add(&mut window, batch);
    }
    let mut norenew = RawBloom::new(bloom::BloomOptions { norenew: true, ..params }, FREE).unwrap();
    for (now, batch) in [(NOW - 3000, &items[..40]), (NOW, &items[20..60])] {
        norenew.rotate(now, FREE).unwrap();
        add(&mut norenew, batch);
    }
    visitor.visit("bloom-window-norenew", norenew);
    let mut set_back = reloaded(&window);
    set_back.rotate(NOW - 60_000, FREE).unwrap();
    add(&mut set_back, &items[..20]);
    visitor.visit("bloom-window", window);
    visitor.visit("bloom-window-set-back", set_back);

    visitor.visit("count-min", used(RawCountMin::new(20, 9, CellSize::Four, FREE).unwrap()));
    visitor.visit("top-k", used(RawTopK::new(top_k::TopKOptions::for_k(5), FREE).unwrap()));
    visitor.visit("t-digest", used(RawTDigest::new(10, FREE).unwrap()));
    visitor.visit("count-min-cells", used(RawCountMin::new(20, 3, CellSize::One, FREE).unwrap()));
    visit_windows(visitor, &items);
}

/// Each has three slices in use, the last of them from `exercise`.
fn visit_windows(visitor: &mut impl Visitor, items: &[Vec<u8>]) {
    let window = Some(Window { seconds: 9, slices: 3 });
    let count_min = RawCountMin::new(20, 3, CellSize::Eight, FREE).unwrap();
    let top_k = RawTopK::new(top_k::TopKOptions::for_k(3), FREE).unwrap();
    let mut count_min = count_min.with_window(window, FREE).unwrap();
    let mut top_k = top_k.with_window(window, FREE).unwrap();
    let mut digest = RawTDigest::new(10, FREE).unwrap().with_window(window, FREE).unwrap();
    for (now, batch) in [(NOW - 3000, &items[..90]), (NOW, &items[20..40])] {
        count_min.rotate(now, FREE).unwrap();
        increment(&mut count_min, batch, 1..);
        top_k.rotate(now, FREE).unwrap();
        top_k.add(&slices(batch).zip(1..).collect::<Vec<_>>(), &mut |_| {});
        digest.rotate(now, FREE).unwrap();
        digest.insert_many(&(0..batch.len()).map(|n| n as f64).collect::<Vec<_>>()).unwrap();
    }
    visitor.visit("count-min-window", used(count_min));
    visitor.visit("top-k-window", used(top_k));
    visitor.visit("t-digest-window", used(digest));
}
