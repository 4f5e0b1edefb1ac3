//! The files that flags name for a session: instructions, MCP servers and scripted replies.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use elwood_core::{McpServer, Options, parse_argument};
use elwood_scripted::Rules;
use serde_json::Value;

use crate::failure::{Failure, Outcome};
use crate::flags::SessionFlags;
use crate::input;

/// Fills in `options`, and gives the scripted model's rules.
pub async fn read(flags: &SessionFlags, options: &mut Options) -> Outcome<Rules> {
    let (instructions, servers, rules) =
        (flags.instructions_file.clone(), flags.mcp_config.clone(), flags.rules.clone());
    let read = move || {
        let instructions = instructions.as_deref().map(input::file).transpose();
        let instructions = instructions.map_err(|problem| Failure::usage(format!("--instructions-file {problem}")))?;
        let rules = rules.as_deref().map(Rules::load).transpose().map_err(|error| Failure::usage(error.to_string()))?;
        Ok((instructions.map(|text| text.trim().into()), mcp_servers(&servers)?, rules.unwrap_or_default()))
    };
    let rules;
    (options.instructions, options.mcp_servers, rules) = input::aside(read).await?;
    Ok(rules)
}

fn mcp_servers(files: &[PathBuf]) -> Outcome<BTreeMap<String, McpServer>> {
    files.iter().try_fold(BTreeMap::new(), |mut servers, file| {
        servers.extend(mcp_file(file)?);
        Ok(servers)
    })
}

/// Takes Claude Code's `.mcp.json` as it is, or only its map of servers.
fn mcp_file(path: &Path) -> Outcome<BTreeMap<String, McpServer>> {
    let invalid = |problem: &str| Failure::usage(format!("--mcp-config {}: {problem}.", path.display()));
    let mut file = input::json_file("--mcp-config", path)?;
    let mut servers = file.get_mut("mcpServers").map(Value::take).unwrap_or(file);
    for (name, server) in servers.as_object_mut().into_iter().flatten() {
        let kind = server.as_object_mut().and_then(|server| server.remove("type"));
        if let Some(kind) = kind.filter(|kind| kind != "stdio" && kind != "http") {
            return Err(invalid(&format!("{name} has the type {kind}, and only stdio and http work on both agents")));
        }
    }
    parse_argument("mcpServers", &servers.to_string()).map_err(|error| invalid(&error.message))
}
