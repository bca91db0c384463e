//! The report for Prometheus, in its text format.

use std::collections::BTreeMap;

use anyhow::Result;
use ironbloom_client::Facts;
use prometheus::{CounterVec, GaugeVec, Opts, Registry, TextEncoder};

use crate::messages::shown;

/// A name, its help, and its value for a key.
type KeyMetric = (&'static str, &'static str, fn(&Facts) -> Option<f64>);

const KEY_METRICS: &[KeyMetric] = &[
    ("memory_bytes", "The memory that it takes.", |facts| Some(facts.memory as f64)),
    ("items", "The items that it holds.", |facts| Some(facts.items? as f64)),
    ("capacity", "The items that it has room for.", |facts| Some(facts.capacity? as f64)),
    ("fill_ratio", "Its items over its capacity.", Facts::fill),
    ("current_error_ratio", "The error rate now.", |facts| facts.current_error),
    ("asked_error_ratio", "The error rate that it was made for.", |facts| facts.error),
    ("sub_filters", "The length of its chain.", |facts| Some(facts.sub_filters? as f64)),
    ("window_seconds", "The length of its window.", |facts| Some(facts.window_seconds? as f64)),
    ("shards", "The keys that it is spread over.", |facts| Some(facts.shards as f64)),
];

/// The endings of the fields of `INFO bf` that only ever rise.
const COUNTERS: [&str; 3] = ["_refusals", "_refused_items", "_growths"];

/// Each primary's address, and the fields of its `INFO bf`.
type Servers = [(String, BTreeMap<String, String>)];

fn gauges(registry: &Registry, name: &str, help: &str, labels: &[&str]) -> Result<GaugeVec> {
    let gauges = GaugeVec::new(Opts::new(name, help), labels)?;
    registry.register(Box::new(gauges.clone()))?;
    Ok(gauges)
}

fn add_keys(registry: &Registry, values: &[Facts]) -> Result<()> {
    for (name, help, measure) in KEY_METRICS {
        let metric = gauges(registry, &format!("key_{name}"), help, &["key", "type"])?;
        for (facts, value) in values.iter().filter_map(|facts| Some((facts, measure(facts)?))) {
            metric.with_label_values(&[&*label(&facts.key), facts.kind.name()]).set(value);
        }
    }
    let help = "1 for each thing that is wrong with it.";
    let metric = gauges(registry, "key_advice", help, &["key", "type", "advice"])?;
    for facts in values {
        for advice in facts.advice() {
            metric
                .with_label_values(&[&*label(&facts.key), facts.kind.name(), advice.name()])
                .set(1.0);
        }
    }
    Ok(())
}

/// A label is any UTF-8. A key with `\x` in it is escaped too, or it could pass for one that is not.
fn label(key: &[u8]) -> String {
    let text = str::from_utf8(key).ok().filter(|text| !text.contains("\\x"));
    text.map_or_else(|| shown(key), Into::into)
}

fn add_servers(registry: &Registry, servers: &Servers) -> Result<()> {
    let labels = ["server", "version", "vector_path"];
    let module = gauges(registry, "module_info", "The module that a server runs.", &labels)?;
    let mut numbers = BTreeMap::<&str, Vec<(&str, f64)>>::new();
    for (server, fields) in servers {
        let text = |name: &str| fields.get(name).map_or("", String::as_str);
        module
            .with_label_values(&[
                server.as_str(),
                text("bf_ironbloom_version"),
                text("bf_vector_path"),
            ])
            .set(1.0);
        for (name, value) in fields {
            if let Ok(value) = value.parse() {
                numbers.entry(name).or_default().push((server, value));
            }
        }
    }
    for (name, values) in numbers {
        let help = format!("{name} of INFO bf.");
        if COUNTERS.iter().any(|ending| name.ends_with(ending)) {
            let metric = CounterVec::new(Opts::new(format!("{name}_total"), help), &["server"])?;
            registry.register(Box::new(metric.clone()))?;
            values
                .iter()
                .for_each(|&(server, value)| metric.with_label_values(&[server]).inc_by(value));
        } else {
            let metric = gauges(registry, name, &help, &["server"])?;
            values
                .iter()
                .for_each(|&(server, value)| metric.with_label_values(&[server]).set(value));
        }
    }
    Ok(())
}

pub fn render(values: &[Facts], servers: &Servers) -> Result<String> {
    let registry = Registry::new_custom(Some("ironbloom".into()), None)?;
    add_keys(&registry, values)?;
    add_servers(&registry, servers)?;
    Ok(TextEncoder::new().encode_to_string(&registry.gather())?)
}
