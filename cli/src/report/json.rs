//! The report for programs.

use ironbloom_client::Facts;
use serde_json::{Value, json};

use crate::messages::shown;

fn entry(facts: &Facts) -> Value {
    let advice = facts.advice().into_iter();
    let advice = advice.map(|advice| json!({ "name": advice.name(), "text": advice.to_string() }));
    let key = str::from_utf8(&facts.key);
    json!({
        "key": key.map_or_else(|_| shown(&facts.key), Into::into),
        "key_is_escaped": key.is_err(),
        "type": facts.kind.name(),
        "memory_bytes": facts.memory,
        "items": facts.items,
        "capacity": facts.capacity,
        "fill": facts.fill(),
        "current_error": facts.current_error,
        "error": facts.error,
        "sub_filters": facts.sub_filters,
        "window_seconds": facts.window_seconds,
        "shards": facts.shards,
        "advice": advice.collect::<Value>(),
    })
}

pub fn render(values: &[Facts]) -> String {
    format!("{:#}\n", values.iter().map(entry).collect::<Value>())
}
