//! Asks an OpenAI-compatible chat completions endpoint.

use std::num::NonZeroU32;
use std::time::Duration;

use serde_json::{Value, json};
use ureq::http::Uri;
use ureq::tls::{RootCerts, TlsConfig};

use crate::json::Fields;
use crate::{Error, Result};

/// A reasoning model spends most of this before it answers.
const MAX_TOKENS: u32 = 2048;
const REPLY_BYTES: u64 = 4 << 20;

#[derive(Clone)]
pub struct Endpoint {
    url: Uri,
    model: String,
    max_tokens: u32,
    key: Option<String>,
    client: ureq::Agent,
}

impl Endpoint {
    pub fn new(url: &str, model: Option<String>, max_tokens: Option<NonZeroU32>, key: Option<String>) -> Result<Self> {
        let url = url.parse::<Uri>().ok().filter(|url| matches!(url.scheme_str(), Some("http" | "https")));
        let url = url.ok_or_else(|| {
            Error::invalid("decider.url", "expected the http or https address of a chat completions endpoint")
        })?;
        #[expect(deprecated, reason = "the other provider needs a large C build for each platform")]
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .unversioned_rustls_crypto_provider(rustls::crypto::ring::default_provider().into());
        // A redirect could take the task and the key to another host.
        let mut config =
            ureq::Agent::config_builder().tls_config(tls.build()).max_redirects(0).http_status_as_error(false);
        if matches!(url.host(), Some("localhost" | "127.0.0.1" | "[::1]")) {
            config = config.proxy(None);
        }
        let (model, max_tokens) = (model.unwrap_or("default".into()), max_tokens.map_or(MAX_TOKENS, NonZeroU32::get));
        Ok(Self { url, model, max_tokens, key, client: config.build().into() })
    }

    pub async fn complete(&self, system: &str, user: String, limit: Duration) -> Result<String, String> {
        let messages = json!([{ "role": "system", "content": system }, { "role": "user", "content": user }]);
        // OpenAI's own reasoning models refuse the older name, and many other servers know no other.
        let bound = if self.url.host() == Some("api.openai.com") { "max_completion_tokens" } else { "max_tokens" };
        let (body, endpoint) =
            (json!({ "model": self.model, bound: self.max_tokens, "messages": messages }), self.clone());
        let reply = tokio::task::spawn_blocking(move || endpoint.post(&body, limit))
            .await
            .map_err(|error| error.to_string())??;
        let choice = &reply["choices"][0];
        if choice["finish_reason"] == "length" {
            return Err("the reply was cut short; raise maxTokens".into());
        }
        choice["message"].owned("content").ok_or("the reply holds no message".into())
    }

    fn post(&self, body: &Value, limit: Duration) -> Result<Value, String> {
        let failed = |error: ureq::Error| format!("the request failed: {error}");
        let mut request =
            self.client.post(&self.url).config().timeout_global(Some(limit)).build().content_type("application/json");
        if let Some(key) = &self.key {
            request = request.header("authorization", format!("Bearer {key}"));
        }
        let mut response = request.send(body.to_string()).map_err(failed)?;
        if !response.status().is_success() {
            return Err(format!("the endpoint answered {}", response.status()));
        }
        let bytes = response.body_mut().with_config().limit(REPLY_BYTES).read_to_vec().map_err(failed)?;
        serde_json::from_slice(&bytes).map_err(|_| "the endpoint's reply is not JSON".into())
    }
}
