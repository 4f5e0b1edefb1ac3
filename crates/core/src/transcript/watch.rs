//! The one file watcher that serves every session in the process.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use notify::{RecommendedWatcher, RecursiveMode, Watcher};
use parking_lot::Mutex;
use tokio::sync::Notify;

/// Taken before `LISTENERS`. Its calls wait for the watcher's thread, which takes only `LISTENERS`.
static WATCHER: Mutex<Option<RecommendedWatcher>> = Mutex::new(None);
static LISTENERS: Mutex<BTreeMap<PathBuf, Vec<Arc<Notify>>>> = Mutex::new(BTreeMap::new());

pub struct Watch {
    path: PathBuf,
    changed: Arc<Notify>,
}

impl Watch {
    /// `None` when the system has no watch to spare.
    pub fn new(path: &Path, changed: Arc<Notify>) -> Option<Self> {
        let mut watcher = WATCHER.lock();
        if watcher.is_none() {
            *watcher = notify::recommended_watcher(wake).ok();
        }
        watcher.as_mut()?.watch(path, RecursiveMode::NonRecursive).ok()?;
        LISTENERS.lock().entry(path.into()).or_default().push(changed.clone());
        Some(Self { path: path.into(), changed })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        let mut watcher = WATCHER.lock();
        let mut all = LISTENERS.lock();
        let Some(listeners) = all.get_mut(&self.path) else { return };
        if let Some(index) = listeners.iter().position(|other| Arc::ptr_eq(other, &self.changed)) {
            listeners.swap_remove(index);
        }
        if listeners.is_empty() {
            all.remove(&self.path);
            drop(all);
            let _ = watcher.as_mut().map(|watcher| watcher.unwatch(&self.path));
        }
    }
}

fn wake(event: notify::Result<notify::Event>) {
    let all = LISTENERS.lock();
    match event {
        Ok(event) if event.kind.is_access() => {}
        Ok(event) if !event.need_rescan() => {
            let paths = event.paths.iter().flat_map(|path| path.ancestors().take(2));
            paths.filter_map(|path| all.get(path)).flatten().for_each(|changed| changed.notify_one());
        }
        _ => all.values().flatten().for_each(|changed| changed.notify_one()),
    }
}
