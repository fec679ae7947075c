//! Gets a query answered: waits out limits, retries, asks for less, and adapts to an older schema.

use std::thread::sleep;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::queries::Schema;
use super::transport::{Fault, Transport};
use crate::domain::error::{Error, Result};
use crate::domain::progress::Progress;

/// GitHub's largest page.
pub const FULL_BATCH: usize = 100;
/// Enough to halve a full batch down to one.
const MAX_FAILURES: u32 = 8;
const MAX_LIMIT_WAITS: u32 = 6;
/// A time-out costs points, so a halved batch grows again only after this many answers in a row.
const ANSWERS_BEFORE_GROWING: u32 = 20;
const RESUME: &str = "run the same command again; it resumes where it stopped";

pub struct Session<'a> {
    pub transport: Transport,
    progress: &'a dyn Progress,
    max_wait: Duration,
    schema: Schema,
    batch: usize,
    answers_in_a_row: u32,
}

pub struct Request {
    pub query: String,
    pub variables: Value,
    /// How many items it asks for.
    pub size: usize,
}

impl<'a> Session<'a> {
    pub fn new(transport: Transport, max_wait: Duration, progress: &'a dyn Progress) -> Self {
        Self { transport, progress, max_wait, schema: Schema::default(), batch: FULL_BATCH, answers_in_a_row: 0 }
    }

    /// `build` makes the request for at most so many items. Returns the answer, and how many it was asked for.
    pub fn ask<T: DeserializeOwned>(&mut self, build: impl Fn(&Schema, usize) -> Request) -> Result<(T, usize)> {
        let (mut failures, mut limit_waits) = (0, 0);
        loop {
            let request = build(&self.schema, self.batch);
            let answer = self.transport.send(&request.query, &request.variables).and_then(|data| {
                serde_json::from_value(data)
                    .map_err(|error| Fault::TooHeavy(format!("the answer was incomplete ({error})")))
            });
            let unreachable = matches!(answer, Err(Fault::Unreachable(_)));
            let reason = match answer {
                Ok(answer) => {
                    self.answers_in_a_row += 1;
                    if self.answers_in_a_row.is_multiple_of(ANSWERS_BEFORE_GROWING) {
                        self.batch = (self.batch * 2).min(FULL_BATCH);
                    }
                    return Ok((answer, request.size));
                }
                Err(Fault::Final(error)) => return Err(error),
                Err(Fault::UnknownFields(fields)) => {
                    self.schema.do_without(&fields)?;
                    continue;
                }
                Err(Fault::Limited(wait)) => {
                    self.wait_out_limit(wait, limit_waits)?;
                    limit_waits += 1;
                    continue;
                }
                Err(Fault::TooHeavy(reason)) if request.size > 1 => {
                    (self.batch, self.answers_in_a_row) = (request.size / 2, 0);
                    format!("{reason}; asking for {} at a time", self.batch)
                }
                Err(Fault::TooHeavy(reason) | Fault::Passing(reason) | Fault::Unreachable(reason)) => reason,
            };
            failures += 1;
            if failures > MAX_FAILURES {
                let check = if unreachable { "check the host's name, the network and HTTPS_PROXY, then " } else { "" };
                let cause = format!("the sync gave up after {failures} tries: {reason}");
                return Err(Error::failed(cause, format!("{check}{RESUME}")));
            }
            self.progress.waiting(&format!("{reason}; trying again"));
            sleep((Duration::from_millis(50) * 2_u32.pow(failures)).min(self.max_wait));
        }
    }

    fn wait_out_limit(&self, told: Option<Duration>, earlier_waits: u32) -> Result<()> {
        let wait = told.unwrap_or(Duration::from_secs(60) * 2_u32.pow(earlier_waits));
        let until = SignedDuration::try_from(wait)
            .ok()
            .and_then(|wait| Timestamp::now().checked_add(wait).ok())
            .unwrap_or(Timestamp::MAX);
        let until = until.strftime("%Y-%m-%d %H:%M:%S UTC");
        if wait > self.max_wait || earlier_waits >= MAX_LIMIT_WAITS {
            return Err(Error::failed(
                format!("the forge's rate limit holds until {until}"),
                format!("after that, {RESUME}"),
            ));
        }
        self.progress.waiting(&format!("rate limit reached; waiting {} s, until {until}", wait.as_secs()));
        sleep(wait);
        Ok(())
    }
}
