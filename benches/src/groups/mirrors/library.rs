//! `ironbloom-core`'s plain calls, in structures that fit the cache and in some that do not.

use std::hint::black_box;

use ironbloom_core::bloom::BloomOptions;
use ironbloom_core::{Bloom, CountMin, Cuckoo, TDigest, TopK, Window};

use super::row;
use crate::race::{NATIVE, Race};
use crate::row::Target;
use crate::run::Run;
use crate::work::clock;
use crate::workload::{item, latencies, short};

const ITEMS: usize = 20_000;
const WINDOW: Window = Window { seconds: 3600, slices: 10 };

type Items<'a> = &'a [Vec<u8>];

struct Timer<'a, 'run> {
    race: &'a mut Race<'run>,
    next_number: u64,
}

impl Timer<'_, '_> {
    /// Each round has new items.
    fn time<T>(&mut self, name: &str, mut work: impl FnMut(Items) -> T) {
        row(self.race, name, ("ns", Target::None), |_| {
            let items: Vec<_> = (self.next_number..).take(ITEMS).map(item).collect();
            self.next_number += ITEMS as u64;
            clock(|| black_box(work(&items))).0 / ITEMS as f64
        });
    }

    /// Times `call` on single items, and `many` on batches of 7 and on all of them.
    fn sizes<S, One, Many>(
        &mut self,
        name: &str,
        structure: &mut S,
        call: impl Fn(&mut S, &Vec<u8>) -> One,
        many: impl Fn(&mut S, Items) -> Many,
    ) {
        self.time(&format!("{name}, one"), |items| {
            items.iter().for_each(|item| _ = black_box(call(structure, item)));
        });
        for size in [7, ITEMS] {
            self.time(&format!("{name}, {size} at a time"), |items| {
                items.chunks(size).for_each(|batch| _ = black_box(many(structure, batch)));
            });
        }
    }

    fn bloom(&mut self, name: &str, options: BloomOptions) {
        let filter = &mut Bloom::with_options(options).unwrap();
        filter.insert_all(held(options.capacity / 2)).unwrap();
        let lookup = format!("{name}: contains");
        self.sizes(&lookup, filter, |it, item| it.contains(item), |it, all| it.contains_many(all));
        let add = format!("{name}: insert");
        self.sizes(&add, filter, |it, item| it.insert(item), |it, all| it.insert_many(all));
    }

    fn cuckoo(&mut self, capacity: u64) {
        let filter = &mut Cuckoo::new(capacity, 0.001).unwrap();
        filter.insert_all(held(capacity / 2)).unwrap();
        let lookup = format!("Cuckoo, {}: contains", short(capacity));
        self.sizes(&lookup, filter, |it, item| it.contains(item), |it, all| it.contains_many(all));
        let add = format!("Cuckoo, {}: insert", short(capacity));
        self.sizes(&add, filter, |it, item| it.insert(item), |it, all| it.insert_all(all));
    }

    fn count_min(&mut self, name: &str, sketch: &mut CountMin) {
        sketch.insert_all(held(sketch.width().into())).unwrap();
        let (add, count) = (format!("{name}: insert"), format!("{name}: count"));
        self.sizes(&add, sketch, |it, item| it.insert(item), |it, all| it.insert_all(all));
        self.sizes(&count, sketch, |it, item| it.count(item), |it, all| it.count_many(all));
    }

    fn top_k(&mut self, name: &str, sketch: &mut TopK) {
        let (add, count) = (format!("{name}: insert"), format!("{name}: count"));
        self.sizes(&add, sketch, |it, item| it.insert(item), |it, all| it.insert_all(all));
        self.sizes(&count, sketch, |it, item| it.count(item), |it, all| it.count_many(all));
    }

    fn t_digest(&mut self, name: &str, digest: &mut TDigest) {
        let values: Vec<_> = latencies(fastrand::Rng::with_seed(1)).take(ITEMS).collect();
        self.time(&format!("{name}: insert"), |_| {
            values.iter().for_each(|&value| digest.insert(value).unwrap());
        });
        self.time(&format!("{name}: insert_many"), |_| digest.insert_many(&values).unwrap());
        self.time(&format!("{name}: quantile"), |_| {
            (0..ITEMS).filter_map(|step| digest.quantile(step as f64 / ITEMS as f64)).sum::<f64>()
        });
    }
}

/// Items that are not among those timed.
fn held(count: u64) -> impl Iterator<Item = [u8; 8]> {
    (0..count).map(u64::to_le_bytes)
}

pub fn run(run: &Run) {
    let Some(race) = &mut Race::start(run, "The core library", NATIVE) else { return };
    let mut timer = Timer { race, next_number: 0 };
    for capacity in [1_100_000, 37_000_000] {
        let (options, size) = (BloomOptions::new(capacity, 0.001), short(capacity));
        timer.bloom(&format!("Bloom, {size}"), options);
        let windowed = BloomOptions { window_seconds: Some(WINDOW.seconds), ..options };
        timer.bloom(&format!("Bloom, {size}, a window"), windowed);
        timer.cuckoo(capacity);
    }
    let count_min = |width| CountMin::with_dimensions(width, 5).unwrap();
    timer.count_min("Count-min, 60 kB", &mut count_min(3000));
    timer.count_min("Count-min, 60 MB", &mut count_min(3_000_000));
    timer.count_min("Count-min, a window", &mut count_min(3000).with_window(WINDOW).unwrap());
    timer.top_k("Top 70", &mut TopK::new(70).unwrap());
    timer.top_k("Top 70, a window", &mut TopK::new(70).unwrap().with_window(WINDOW).unwrap());
    let digest = || TDigest::new(100).unwrap();
    timer.t_digest("t-digest", &mut digest());
    timer.t_digest("t-digest, a window", &mut digest().with_window(WINDOW).unwrap());
}
