//! Accepts the bridge's connections, and holds each until its reply is known.

use std::io;
use std::path::Path;
use std::sync::Arc;

use elwood_helper::{MAX_HOOK_BYTES, REPLY_MARK};
use interprocess::local_socket::tokio::prelude::*;
use interprocess::local_socket::tokio::{Listener, Stream};
use interprocess::local_socket::{GenericFilePath, ListenerOptions};
use sha2::{Digest, Sha256};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::task::JoinSet;
use tokio::time::timeout;

use crate::limits::{HOOK_CONNECTIONS, HOOK_TRANSFER};

/// Room for the token and the topic.
const HEADER_BYTES: usize = 128;

pub struct Server {
    listener: Listener,
    token: Arc<str>,
    reading: JoinSet<Option<Request>>,
}

pub struct Request {
    /// A hook's name, or the editor's topic.
    pub topic: String,
    pub body: Vec<u8>,
    pub responder: Responder,
}

/// Dropped with no reply, it tells the bridge that the host failed.
pub struct Responder(Stream);

impl Server {
    pub fn bind(path: &Path, token: &str) -> io::Result<Self> {
        let listener = ListenerOptions::new().name(path.to_fs_name::<GenericFilePath>()?).create_tokio()?;
        Ok(Self { listener, token: token.into(), reading: JoinSet::new() })
    }

    /// The next request that has the right token and is within the limits. Safe to cancel.
    pub async fn next(&mut self) -> Request {
        loop {
            tokio::select! {
                biased;
                Some(read) = self.reading.join_next() => if let Ok(Some(request)) = read {
                    return request;
                },
                accepted = self.listener.accept(), if self.reading.len() < HOOK_CONNECTIONS => match accepted {
                    Ok(stream) => drop(self.reading.spawn(read(stream, self.token.clone()))),
                    // Out of descriptors: the connection stays queued, and trying again at once would spin.
                    Err(_) => tokio::time::sleep(crate::limits::TRANSCRIPT_POLL).await,
                },
            }
        }
    }
}

async fn read(stream: Stream, token: Arc<str>) -> Option<Request> {
    let mut bytes = Vec::with_capacity(4096);
    let mut capped = (&stream).take((HEADER_BYTES + MAX_HOOK_BYTES + 1) as u64);
    timeout(HOOK_TRANSFER, capped.read_to_end(&mut bytes)).await.ok()?.ok()?;
    let header_end = bytes.iter().take(HEADER_BYTES).position(|&byte| byte == b'\n')?;
    let body = bytes.split_off(header_end + 1);
    let (given, topic) = str::from_utf8(&bytes[..header_end]).ok()?.split_once(' ')?;
    // Comparing digests keeps the time taken from telling how much of the token was right.
    let valid = Sha256::digest(given) == Sha256::digest(&*token) && body.len() <= MAX_HOOK_BYTES;
    valid.then(|| Request { topic: topic.into(), body, responder: Responder(stream) })
}

impl Responder {
    pub fn reply(mut self, body: String) {
        tokio::spawn(async move {
            let _ = timeout(HOOK_TRANSFER, self.0.write_all(&[&[REPLY_MARK], body.as_bytes()].concat())).await;
        });
    }
}
