//! The numbers that Codex puts in its hooks and its rollout.

use serde_json::Value;

use crate::json::Fields;
use crate::{Quota, Stats};

pub fn read(source: &Value, stats: &mut Stats) {
    let event = &source["payload"];
    if let Some(model) = source.text("model").or(event["thread_settings"].text("model")) {
        stats.model = Some(model.into());
    }
    stats.context_window = event["info"]["model_context_window"].as_u64().or(stats.context_window);
    let window = |name: &str| {
        let window = &event["rate_limits"][name];
        let (window_minutes, resets_at) = (window["window_minutes"].as_u64(), window["resets_at"].as_u64());
        Some(Quota {
            used_percent: window["used_percent"].as_f64()?,
            window_minutes,
            resets_at: resets_at.map(|seconds| seconds.saturating_mul(1000)),
        })
    };
    let quota: Vec<Quota> = ["primary", "secondary"].into_iter().filter_map(window).collect();
    if !quota.is_empty() {
        stats.quota = quota;
    }
}
