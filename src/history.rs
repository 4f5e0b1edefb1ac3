//! Reads history on one of Node's worker threads.

use std::panic::catch_unwind;
use std::path::PathBuf;

use elwood_core::{Code, Environment, HistoryQuery, parse_argument};
use napi::bindgen_prelude::AsyncTask;
use napi::{Env, Task};
use napi_derive::napi;

use crate::{environment_of, json, throw};

pub struct Reading {
    query: HistoryQuery,
    directory: PathBuf,
    environment: Environment,
}

impl Task for Reading {
    type Output = String;
    type JsValue = String;

    fn compute(&mut self) -> napi::Result<String> {
        let read =
            || elwood_core::read_history(&self.query, &self.directory, &self.environment).map(|page| json(&page));
        catch_unwind(read).unwrap_or_else(|_| Err(Code::InternalError.error("Reading history failed."))).map_err(throw)
    }

    fn resolve(&mut self, _: Env, page: String) -> napi::Result<String> {
        Ok(page)
    }
}

#[napi(catch_unwind)]
pub fn read_history(query: String, directory: String, environment: String) -> napi::Result<AsyncTask<Reading>> {
    let query = parse_argument("options", &query).map_err(throw)?;
    let environment = environment_of(parse_argument("environment", &environment).map_err(throw)?);
    Ok(AsyncTask::new(Reading { query, directory: directory.into(), environment }))
}
