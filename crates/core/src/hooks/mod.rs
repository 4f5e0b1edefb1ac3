//! Hooks: what the agent asks its host, over a private socket.

pub(crate) mod server;
pub(crate) mod shape;

use std::sync::Arc;

use serde_json::Value;

use crate::json::{Fields, parse_lossy};

#[derive(Debug, Clone)]
pub struct Hook {
    pub name: String,
    /// The tool's own name, for a hook that concerns one.
    pub tool: Option<String>,
    /// The CLI's payload, with every field that it sent.
    pub payload: Arc<Value>,
}

impl Hook {
    /// A tool that is neither in `known_tools` nor from an MCP server is called `unknown:<name>` in the payload.
    pub(crate) fn parse(body: &[u8], known_tools: &[&str]) -> Result<Self, String> {
        let mut payload = parse_lossy(body).map_err(|error| format!("The payload is not JSON: {error}"))?;
        let name = payload.owned("hook_event_name").ok_or("The payload has no hook_event_name.")?;
        let tool = payload.owned("tool_name");
        if let Some(tool) = tool.as_deref().filter(|tool| !known_tools.contains(tool) && !tool.starts_with("mcp__")) {
            payload["tool_name"] = format!("unknown:{tool}").into();
        }
        Ok(Self { name, tool, payload: Arc::new(payload) })
    }

    pub(crate) fn is(&self, name: &str) -> bool {
        self.name == name
    }

    /// The subagent that the hook came from, if not from the main conversation.
    pub(crate) fn subagent(&self) -> Option<&str> {
        self.payload.text("agent_id")
    }

    /// Whether the reply decides if a tool runs.
    pub(crate) fn guards_tool(&self) -> bool {
        self.is("PreToolUse") || self.is("PermissionRequest")
    }
}
