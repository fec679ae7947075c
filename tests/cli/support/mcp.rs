//! A client that speaks JSON-RPC to `precedent mcp`, one line at a time.

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

use super::{Asked, Run};

pub const OLD: &str = "2025-11-25";
/// It has no handshake: each request says what it speaks.
pub const NEW: &str = "2026-07-28";

pub struct Client {
    server: Child,
    lines: Lines<BufReader<ChildStdout>>,
    revision: &'static str,
    last_id: u64,
    /// What the server said of itself.
    pub greeting: Value,
    pub notifications: Vec<Value>,
}

impl Client {
    pub fn start(mut command: Command, revision: &'static str) -> Self {
        let mut server = command.stdin(Stdio::piped()).spawn().unwrap();
        let lines = BufReader::new(server.stdout.take().unwrap()).lines();
        let mut client = Self { server, lines, revision, last_id: 0, greeting: Value::Null, notifications: Vec::new() };
        if revision == NEW {
            client.greeting = client.request("server/discover", json!({}))["result"].take();
        } else {
            let hello = json!({"protocolVersion": revision, "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}});
            client.greeting = client.request("initialize", hello)["result"].take();
            client.notify("notifications/initialized", json!({}));
        }
        client
    }

    pub fn write(&mut self, line: &str) {
        writeln!(self.server.stdin.as_ref().unwrap(), "{line}").unwrap();
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.write(&json!({"jsonrpc": "2.0", "method": method, "params": params}).to_string());
    }

    /// Returns the request's id.
    pub fn send(&mut self, method: &str, mut params: Value) -> u64 {
        if self.revision == NEW {
            params["_meta"]["io.modelcontextprotocol/protocolVersion"] = json!(NEW);
            params["_meta"]["io.modelcontextprotocol/clientCapabilities"] = json!({});
        }
        self.last_id += 1;
        self.write(&json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}).to_string());
        self.last_id
    }

    /// Returns the whole response.
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.send(method, params);
        loop {
            let message = parse(&self.lines.next().expect("the server answers").unwrap());
            if message["id"] == id {
                return message;
            }
            self.notifications.push(message);
        }
    }

    pub fn tool(&mut self, name: &str) -> Value {
        let listed = self.request("tools/list", json!({}));
        listed["result"]["tools"].as_array().unwrap().iter().find(|tool| tool["name"] == name).unwrap().clone()
    }

    #[track_caller]
    fn result(&mut self, name: &str, arguments: Value, is_error: bool) -> Value {
        let mut response = self.request("tools/call", json!({"name": name, "arguments": arguments}));
        assert_eq!(response["result"]["isError"], is_error, "{response}");
        let (text, json) =
            (response["result"]["content"][0]["text"].take(), response["result"]["structuredContent"].take());
        assert_eq!(serde_json::from_str::<Value>(text.as_str().unwrap()).unwrap(), json);
        assert!(json.to_string().len() < 41_000, "clients refuse large results");
        json
    }

    #[track_caller]
    pub fn call(&mut self, name: &str, arguments: Value) -> Value {
        self.result(name, arguments, false)
    }

    #[track_caller]
    pub fn refused(&mut self, name: &str, arguments: Value, cause: &str, next_step: &str) {
        let error = self.result(name, arguments, true)["error"].take();
        let has = |key: &str, text| error[key].as_str().unwrap().contains(text);
        assert!(has("message", cause) && has("hint", next_step), "{error}");
    }

    /// Answers until there are no more questions. Returns the last result, and every round that had some.
    #[track_caller]
    pub fn converse(
        &mut self,
        name: &str,
        mut arguments: Value,
        answer: impl Fn(&Asked) -> Value,
    ) -> (Value, Vec<Value>) {
        let mut rounds = Vec::new();
        for _ in 0..20 {
            let round = self.call(name, arguments.clone());
            let Some(questions) = round["questions"].as_array() else { return (round, rounds) };
            let answered = |it: &Value| (it["id"].as_str().unwrap().to_owned(), answer(&self.read(name, it)));
            arguments["answers"] = Value::Object(questions.iter().map(answered).collect());
            rounds.push(round);
        }
        panic!("the questions never end: {rounds:#?}");
    }

    /// With all parts of its input.
    fn read(&mut self, name: &str, question: &Value) -> Asked {
        assert!(question["task"].as_str().unwrap().len() > 100 && question["schema"]["properties"].is_object());
        let (mut part, mut input) = (question.clone(), String::new());
        loop {
            input += part["input"].as_str().unwrap();
            if part["input_continues"].is_null() {
                let kind = question["kind"].as_str().unwrap().to_owned();
                return Asked { kind, input, answer_file: String::new(), problem: None };
            }
            part = self.call(name, part["input_continues"].take());
        }
    }

    /// Closes the server's stdin, and waits for it to end.
    pub fn close(mut self) -> Run {
        drop(self.server.stdin.take());
        self.lines.for_each(|line| drop(parse(&line.unwrap())));
        self.server.wait_with_output().unwrap().into()
    }
}

fn parse(line: &str) -> Value {
    let message: Value = serde_json::from_str(line).unwrap_or_else(|_| panic!("not JSON on stdout: {line}"));
    assert_eq!(message["jsonrpc"], "2.0", "{line}");
    message
}
