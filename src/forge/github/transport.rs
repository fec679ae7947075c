//! Sends one GraphQL request, and says what kind of trouble it met.

use std::time::Duration;

use jiff::Timestamp;
use reqwest::blocking::Client;
use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderValue};
use reqwest::{StatusCode, redirect};
use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;

use crate::domain::error::{Error, Result};
use crate::domain::pattern;
use crate::domain::text::{clip, one_line};
use crate::forge::locate::Token;
use crate::forge::{Quota, net};

/// GitHub ends a query after ten seconds; the rest is for a slow link.
const TIMEOUT: Duration = Duration::from_secs(60);

pub enum Fault {
    /// A time-out, or an answer with holes. Asking for less may work.
    TooHeavy(String),
    /// Asking again may work.
    Passing(String),
    /// No connection was made. Asking again may work, or the address or the proxy is wrong.
    Unreachable(String),
    /// With how long to wait, if the server said.
    Limited(Option<Duration>),
    /// An older server lacks these fields.
    UnknownFields(Vec<String>),
    Final(Error),
}

pub struct Transport {
    client: Client,
    url: Url,
    token: Token,
    authorization: HeaderValue,
    /// As of the last answer.
    pub quota: Option<Quota>,
}

#[derive(Deserialize)]
struct Reply {
    #[serde(default)]
    data: Value,
    #[serde(default)]
    errors: Vec<Problem>,
    /// Outside a 200, GitHub answers in REST's shape.
    message: Option<String>,
}

#[derive(Deserialize)]
struct Problem {
    #[serde(rename = "type")]
    kind: Option<String>,
    #[serde(default)]
    message: String,
}

impl Transport {
    pub fn new(url: Url, token: Token) -> Result<Self> {
        let mut authorization = HeaderValue::from_str(&format!("Bearer {}", token.secret)).map_err(|_| {
            Error::failed(format!("the token in {} holds characters that no token has", token.source), "copy it again")
        })?;
        authorization.set_sensitive(true);
        let origin = url.origin();
        let same_server = redirect::Policy::custom(move |attempt| {
            match attempt.url().origin() == origin && attempt.previous().len() < 5 {
                true => attempt.follow(),
                false => attempt.stop(),
            }
        });
        let client = net::client(&url, |builder| builder.timeout(TIMEOUT).redirect(same_server))?;
        Ok(Self { client, url, token, authorization, quota: None })
    }

    /// The `data` of the answer. Something that does not exist is a `null` in it, not a fault.
    pub fn send(&mut self, query: &str, variables: &Value) -> Result<Value, Fault> {
        let request = self.client.post(self.url.clone()).header(AUTHORIZATION, self.authorization.clone());
        let response = request
            .json(&json!({"query": query, "variables": variables}))
            .send()
            .map_err(|error| self.unreached(&error))?;
        let (status, headers) = (response.status(), response.headers().clone());
        let body = response.bytes().map_err(|error| self.unreached(&error))?;
        self.quota = quota(&headers);
        let reply = serde_json::from_slice::<Reply>(&body).ok();
        let first_message = reply
            .as_ref()
            .and_then(|reply| reply.message.as_ref().or(reply.errors.first().map(|error| &error.message)));
        let said =
            clip(&one_line(&first_message.cloned().unwrap_or_default().replace(&self.token.secret, "[token]")), 300);
        let has_kind = |kinds: &[&str]| {
            reply
                .iter()
                .flat_map(|reply| &reply.errors)
                .any(|error| kinds.contains(&error.kind.as_deref().unwrap_or_default()))
        };

        let refused = status == StatusCode::FORBIDDEN;
        let spent = headers.contains_key("retry-after") || self.quota.is_some_and(|quota| quota.remaining == 0);
        if status == StatusCode::TOO_MANY_REQUESTS
            || (refused && spent)
            || has_kind(&["RATE_LIMITED", "RATE_LIMIT"])
            || pattern!("(?i)rate limit|abuse detection").is_match(&said)
        {
            return Err(Fault::Limited(self.time_to_wait(&headers)));
        }
        let source = &self.token.source;
        let fail = |cause: String, next_step: &str| Err(Fault::Final(Error::failed(cause, next_step)));
        if refused || has_kind(&["FORBIDDEN", "INSUFFICIENT_SCOPES"]) {
            let next_step = "give it read access to the repository's contents and pull requests, and authorize it for single sign-on";
            return fail(format!("the token from {source} is not allowed to do this: {said}"), next_step);
        }
        match (status.as_u16(), reply) {
            (401, _) => fail(
                format!("the server refused the token from {source}: {said}"),
                &format!("put a current token in {source}, or run `gh auth login`"),
            ),
            (408 | 502 | 504, _) => Err(Fault::TooHeavy(format!("the server timed out ({status})"))),
            (500..=599, _) => Err(Fault::Passing(format!("the server failed ({status})"))),
            (200, Some(reply)) => data(reply, &said),
            (200, None) if !body.trim_ascii_start().starts_with(b"<") => {
                Err(Fault::TooHeavy("the answer was cut off".to_owned()))
            }
            _ => fail(
                format!("{} does not answer as GitHub's GraphQL API does ({status}) {said}", self.url),
                "check the host or `--api-url`, which for an Enterprise server ends in /api/v3",
            ),
        }
    }

    fn unreached(&self, error: &reqwest::Error) -> Fault {
        let (host, reasons) = (self.url.host_str().unwrap_or_default(), net::reasons(error));
        if reasons.contains("certificate") {
            let cause = format!("the certificate of {host} is not trusted: {reasons}");
            Fault::Final(Error::failed(
                cause,
                "add your CA to the system's trust store, or name its file in SSL_CERT_FILE",
            ))
        } else if error.is_connect() {
            Fault::Unreachable(format!("cannot reach {host} ({reasons})"))
        } else if error.is_timeout() {
            Fault::TooHeavy("the request timed out".to_owned())
        } else {
            Fault::Passing(format!("the connection dropped ({reasons})"))
        }
    }

    fn time_to_wait(&self, headers: &HeaderMap) -> Option<Duration> {
        let until_reset = || {
            let quota = self.quota.filter(|quota| quota.remaining == 0)?;
            // The server's clock, since ours may be off.
            let date = headers.get("date").and_then(|date| jiff::fmt::rfc2822::parse(date.to_str().ok()?).ok());
            let now = date.map_or_else(Timestamp::now, |date| date.timestamp());
            Some(u64::try_from(quota.resets_at.duration_since(now).as_secs()).unwrap_or(0) + 1)
        };
        number(headers, "retry-after").or_else(until_reset).map(Duration::from_secs)
    }
}

fn data(reply: Reply, said: &str) -> Result<Value, Fault> {
    let unknown = pattern!(r#"(?:Field|Cannot query field) ['"](\w+)['"] (?:doesn't exist )?on type"#);
    let fields: Vec<String> =
        reply.errors.iter().filter_map(|error| Some(unknown.captures(&error.message)?[1].to_owned())).collect();
    let is_absence = |error: &Problem| error.kind.as_deref() == Some("NOT_FOUND");
    if !fields.is_empty() {
        Err(Fault::UnknownFields(fields))
    } else if reply.errors.iter().all(is_absence) && reply.data.is_object() {
        Ok(reply.data)
    } else {
        Err(Fault::TooHeavy(format!("the server reported an error ({said})")))
    }
}

fn number(headers: &HeaderMap, name: &str) -> Option<u64> {
    headers.get(name)?.to_str().ok()?.trim().parse().ok()
}

fn quota(headers: &HeaderMap) -> Option<Quota> {
    let resets_at = Timestamp::from_second(number(headers, "x-ratelimit-reset")?.try_into().ok()?).ok()?;
    Some(Quota { remaining: number(headers, "x-ratelimit-remaining")?, resets_at })
}
