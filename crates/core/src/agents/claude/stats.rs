//! The numbers that Claude Code puts in its hooks and its transcript.

use serde_json::Value;

use crate::Stats;
use crate::json::Fields;

pub fn read(source: &Value, stats: &mut Stats) {
    let answered =
        source["message"].text("model").filter(|model| *model != "<synthetic>" && !source.flag("isSidechain"));
    let switched = source.text("to_model").filter(|_| source["hook_event_name"] == "PostModelSwitch");
    if let Some(model) =
        answered.or(switched).or(source.text("model").filter(|_| source["hook_event_name"].is_string()))
    {
        stats.model = Some(model.into());
    }
    stats.context_window = source["context_window"]["context_window_size"].as_u64().or(stats.context_window);
    stats.cost_usd = source["totalCostUSD"].as_f64().or(stats.cost_usd);
}
