//! The MCP servers that a caller gives a session.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::{Error, Result, limits};

/// Either `command` with `args` and `env`, or `url` with `headers`.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct McpServer {
    pub command: Option<String>,
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
    pub url: Option<String>,
    pub headers: BTreeMap<String, String>,
}

pub(crate) fn validate(servers: &BTreeMap<String, McpServer>) -> Result<()> {
    if servers.len() > limits::MCP_SERVERS {
        return Err(Error::invalid("mcpServers", format!("expected at most {} servers", limits::MCP_SERVERS)));
    }
    for (name, server) in servers {
        if !is_name(name, "_-") || name.len() > limits::MCP_NAME_BYTES {
            let problem = format!("expected names of 1 to {} letters, digits, - and _", limits::MCP_NAME_BYTES);
            return Err(Error::invalid("mcpServers", problem));
        }
        server.check().map_err(|problem| Error::invalid(&format!("mcpServers.{name}"), problem))?;
    }
    Ok(())
}

impl McpServer {
    /// A problem never quotes a value, which could be a secret.
    fn check(&self) -> Result<(), String> {
        let pairs = self.env.iter().chain(&self.headers).flat_map(|(name, value)| [name, value]);
        let words: Vec<_> = self.command.iter().chain(&self.url).chain(&self.args).chain(pairs).collect();
        if words.iter().map(|word| word.len() + 1).sum::<usize>() > limits::MCP_SERVER_BYTES {
            return Err(format!("it is over {} KiB", limits::MCP_SERVER_BYTES >> 10));
        }
        if words.iter().any(|word| word.contains('\0')) {
            return Err("a value holds a NUL character".into());
        }
        let is_variable = |name: &String| is_name(name, "_") && !name.starts_with(|c: char| c.is_ascii_digit());
        let is_address = |url: &str| {
            ["http://", "https://"].iter().any(|scheme| url.strip_prefix(scheme).is_some_and(|rest| !rest.is_empty()))
        };
        let is_header = |(name, value): (&String, &String)| is_name(name, "_-.") && !value.contains(char::is_control);
        let problem = match (&self.command, &self.url) {
            (Some(command), None) if self.headers.is_empty() => {
                if command.trim().is_empty() {
                    "command is blank"
                } else if !self.env.keys().all(is_variable) {
                    "expected names in env of letters, digits and _, with no digit first"
                } else {
                    return Ok(());
                }
            }
            (None, Some(url)) if self.args.is_empty() && self.env.is_empty() => {
                if !is_address(url) {
                    "expected a url that starts with http:// or https://"
                } else if !self.headers.iter().all(is_header) {
                    "headers holds a name or a value that HTTP does not allow"
                } else {
                    return Ok(());
                }
            }
            _ => "expected { command, args?, env? } or { url, headers? }",
        };
        Err(problem.into())
    }
}

fn is_name(name: &str, signs: &str) -> bool {
    !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || signs.contains(c))
}
