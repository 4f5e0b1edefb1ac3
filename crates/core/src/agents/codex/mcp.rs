//! Codex takes a session's MCP servers only as arguments, so all that could be secret goes by variables.
//!
//! A file would not do: a sandboxed command can write under `/tmp`, and Codex runs servers outside its sandbox.

use elwood_helper::shell_quote;

use super::launch::toml;
use crate::{McpServer, Options};

#[derive(Default)]
pub struct Servers {
    pub settings: Vec<String>,
    pub variables: Vec<(String, String)>,
}

impl Servers {
    pub fn of(options: &Options) -> Self {
        let mut servers = Self::default();
        for (name, server) in &options.mcp_servers {
            let fields = match &server.url {
                Some(url) => servers.remote(url, server),
                None => servers.local(server),
            };
            servers.settings.push(format!("mcp_servers.{name}={{{fields}}}"));
        }
        servers
    }

    fn remote(&mut self, url: &str, server: &McpServer) -> String {
        let header = |(name, value): (&String, &String)| format!("{}=\"{}\"", toml(name), self.hide(value.clone()));
        let headers: Vec<_> = server.headers.iter().map(header).collect();
        format!("url={},env_http_headers={{{}}}", toml(url), headers.join(","))
    }

    fn local(&mut self, server: &McpServer) -> String {
        let exports: String =
            server.env.iter().map(|(name, value)| format!("export {name}={}; ", shell_quote(value))).collect();
        let words: Vec<_> = server.command.iter().chain(&server.args).map(|word| shell_quote(word)).collect();
        let script = self.hide(format!("{exports}exec {}", words.join(" ")));
        let run = toml(&format!("eval \"unset {script}; ${script}\""));
        format!("command=\"/bin/sh\",args=[\"-c\",{run}],env_vars=[\"{script}\"]")
    }

    /// Names a variable that has `value` in Codex, and is empty in the commands that it runs.
    fn hide(&mut self, value: String) -> String {
        let name = format!("ELWOOD_MCP_SECRET_{}", self.variables.len());
        self.settings.push(format!("shell_environment_policy.set.{name}=\"\""));
        self.variables.push((name.clone(), value));
        name
    }
}
