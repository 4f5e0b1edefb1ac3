//! The questions that are with a decider outside this process.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use tokio::task::{AbortHandle, JoinSet};

use crate::deciders::Oracle;
use crate::{Answer, Dialog};

pub type Verdict = (String, Result<Answer, String>);

/// Dropping it ends every command that is still deciding.
pub struct Deciding {
    oracle: Option<Arc<Oracle>>,
    tasks: JoinSet<Verdict>,
    by_dialog: HashMap<String, AbortHandle>,
}

impl Deciding {
    pub fn new(oracle: Option<Oracle>) -> Self {
        Self { oracle: oracle.map(Arc::new), tasks: JoinSet::new(), by_dialog: HashMap::new() }
    }

    /// Gives the dialog back if the decider is the host's own.
    pub fn ask(&mut self, dialog: Dialog, task: String, limit: Duration) -> Option<Dialog> {
        let Some(oracle) = self.oracle.clone() else { return Some(dialog) };
        let id = dialog.id.clone();
        let asking = self.tasks.spawn(async move { (dialog.id.clone(), oracle.ask(&dialog, &task, limit).await) });
        self.by_dialog.insert(id, asking);
        None
    }

    pub fn stop(&mut self, id: &str) {
        self.by_dialog.remove(id).into_iter().for_each(|asking| asking.abort());
    }

    /// Safe to cancel.
    pub async fn next(&mut self) -> Verdict {
        loop {
            match self.tasks.join_next().await {
                Some(Ok(verdict)) => return verdict,
                Some(Err(_)) => {}
                None => std::future::pending().await,
            }
        }
    }
}
