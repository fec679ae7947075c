//! A loopback server that refuses what each provider documents as refused, and otherwise follows a script.

use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::{Value, json};
use tiny_http::{Header, Request, Response, Server};

use super::KEY;

#[derive(Clone)]
pub struct Canned(pub u16, pub Vec<(&'static str, &'static str)>, pub String);

pub fn ok(body: Value) -> Canned {
    Canned(200, vec![], body.to_string())
}

pub fn error(status: u16, kind: &str, message: &str) -> Canned {
    Canned(status, vec![], json!({"error": {"type": kind, "message": message}}).to_string())
}

impl Canned {
    pub fn with(mut self, name: &'static str, value: &'static str) -> Self {
        self.1.push((name, value));
        self
    }
}

pub type Rules = fn(&Request, &Value) -> Result<(), Canned>;

pub struct StandIn {
    pub url: String,
    server: Arc<Server>,
    seen: Arc<Mutex<Vec<Value>>>,
}

impl StandIn {
    /// The script's last answer repeats.
    pub fn start(rules: Rules, mut script: Vec<Canned>) -> Self {
        let server = Arc::new(Server::http("127.0.0.1:0").unwrap());
        let stand_in = Self { url: format!("http://{}", server.server_addr()), server, seen: Arc::default() };
        let (server, seen) = (stand_in.server.clone(), stand_in.seen.clone());
        thread::spawn(move || {
            for mut request in server.incoming_requests() {
                let body: Value = serde_json::from_reader(request.as_reader()).unwrap();
                let next = |()| if script.len() > 1 { script.remove(0) } else { script[0].clone() };
                let Canned(status, headers, text) = rules(&request, &body).map_or_else(|refusal| refusal, next);
                seen.lock().unwrap().push(body);
                let mut response = Response::from_string(text).with_status_code(status);
                for (name, value) in headers {
                    response.add_header(Header::from_bytes(name, value).unwrap());
                }
                request.respond(response).unwrap();
            }
        });
        stand_in
    }

    pub fn requests(&self) -> Vec<Value> {
        self.seen.lock().unwrap().clone()
    }
}

impl Drop for StandIn {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

fn header<'a>(request: &'a Request, name: &'static str) -> &'a str {
    request.headers().iter().find(|header| header.field.equiv(name)).map_or("", |header| header.value.as_str())
}

fn require(holds: bool, status: u16, message: &str) -> Result<(), Canned> {
    if holds { Ok(()) } else { Err(error(status, "invalid_request_error", message)) }
}

fn only(body: &Value, fields: &[&str]) -> Result<(), Canned> {
    let extra = body.as_object().unwrap().keys().find(|key| !fields.contains(&key.as_str()));
    require(extra.is_none(), 400, &format!("Unsupported parameter: {extra:?}"))
}

pub fn anthropic(request: &Request, body: &Value) -> Result<(), Canned> {
    let key = header(request, "x-api-key");
    require(request.url() == "/v1/messages", 404, "Not found")?;
    require(key == KEY, 401, &format!("invalid x-api-key {key}"))?;
    require(header(request, "anthropic-version") == "2023-06-01", 400, "anthropic-version: header is required")?;
    only(body, &["model", "max_tokens", "system", "messages", "output_config"])?;
    require(body["model"].as_str().is_some_and(|model| model.starts_with("claude-")), 404, "model: unknown")?;
    require(body["max_tokens"].as_u64().is_some_and(|limit| limit <= 21_333), 400, "max_tokens: required")?;
    require(body["messages"].as_array().unwrap().iter().all(|turn| turn["role"] == "user"), 400, "no prefill")?;
    let format = &body["output_config"]["format"];
    require(format["type"] == "json_schema" && format["schema"]["additionalProperties"] == false, 400, "bad schema")
}

pub fn openai(request: &Request, body: &Value) -> Result<(), Canned> {
    require(request.url() == "/v1/chat/completions", 404, "Invalid URL")?;
    require(header(request, "authorization") == format!("Bearer {KEY}"), 401, "Incorrect API key provided")?;
    require(body["model"].is_string(), 400, "you must provide a model parameter")?;
    let renamed = "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens'.";
    require(body["max_tokens"].is_null(), 400, renamed)?;
    only(body, &["model", "messages", "response_format", "max_completion_tokens", "prompt_cache_key"])?;
    let format = &body["response_format"]["json_schema"];
    let closed = format["strict"] == true && format["schema"]["additionalProperties"] == false;
    require(format["name"].is_string() && closed, 400, "Invalid schema")
}

/// An imitation with no key, no schemas and none of the newer fields.
pub fn plain_compatible(request: &Request, body: &Value) -> Result<(), Canned> {
    require(request.url() == "/v1/chat/completions" && header(request, "authorization").is_empty(), 404, "Not found")?;
    only(body, &["model", "messages", "response_format", "max_tokens"])?;
    require(body["response_format"]["type"] == "json_object", 400, "This response_format type is unavailable now")
}

/// Ollama would take a request without these settings, and cut it.
pub fn ollama(request: &Request, body: &Value) -> Result<(), Canned> {
    require(request.url() == "/api/chat", 404, "page not found")?;
    if body["model"] != "small:1b" {
        return Err(Canned(404, vec![], json!({"error": format!("model {} not found", body["model"])}).to_string()));
    }
    let whole = ["stream", "truncate", "shift"].iter().all(|flag| body[flag] == false);
    require(whole && body["options"]["num_ctx"].is_u64() && body["format"].is_object(), 400, "it would be cut")
}
