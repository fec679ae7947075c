//! A mock of GitHub's GraphQL API, with scripted faults and a log of what it was asked.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::time::Duration;

use rustls::ServerConfig;
use serde_json::{Value, json};

use super::graphql;
use super::history::{Pull, REPOSITORY};
use super::http::{Request, Response, Server};

pub const TOKEN: &str = "invented-token-0123";
/// 2100-01-01T00:00:00Z, when the quota comes back.
pub const RESET: u64 = 4_102_444_800;
/// Only so that a broken test ends.
const PATIENCE: Duration = Duration::from_secs(120);

#[derive(Clone)]
pub enum Fault {
    /// An ordinary answer, so that a later request meets the fault.
    Pass,
    Respond(Response),
    /// The connection closes before any answer.
    Drop,
    /// The connection closes halfway through the answer.
    CutShort,
    /// A 200 with the right data, but for a `null` at this JSON pointer and an error beside it.
    Hole(&'static str),
    /// No answer until `heal`.
    Hold,
}

#[derive(Debug, Clone)]
pub struct Call {
    pub operation: String,
    pub query: String,
    pub variables: Value,
    /// Host and path.
    pub url: String,
    pub token: String,
}

/// What the server holds. Tests change it between runs.
pub struct State {
    pub pulls: Vec<Pull>,
    pub id: &'static str,
    pub name: &'static str,
    /// Other names that lead here, as after a rename.
    pub redirects: Vec<&'static str>,
    pub parent: Option<&'static str>,
    /// `None` sends no rate-limit headers.
    pub quota: Option<u64>,
    /// Fields that this server's schema lacks.
    pub lacks: Vec<&'static str>,
    /// A request for more items than this times out.
    pub heaviest: usize,
    script: HashMap<String, VecDeque<Fault>>,
    calls: Vec<Call>,
    holding: bool,
}

pub struct GitHub {
    pub server: Server,
    shared: Arc<(Mutex<State>, Condvar)>,
}

impl GitHub {
    pub fn new(pulls: Vec<Pull>) -> Self {
        Self::start(pulls, None)
    }

    pub fn start(pulls: Vec<Pull>, tls: Option<Arc<ServerConfig>>) -> Self {
        let state = State {
            pulls,
            id: "R_shop",
            name: REPOSITORY,
            redirects: Vec::new(),
            parent: None,
            quota: Some(5000),
            lacks: Vec::new(),
            heaviest: 100,
            script: HashMap::new(),
            calls: Vec::new(),
            holding: false,
        };
        let shared = Arc::new((Mutex::new(state), Condvar::new()));
        let served = shared.clone();
        Self { server: Server::http(tls, move |request| serve(&served, &request)), shared }
    }

    pub fn api_url(&self) -> String {
        format!("{}/api/v3", self.server.url())
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.shared.0.lock().unwrap()
    }

    /// Changes a pull request, which makes it the last one updated. `change` is told the time.
    pub fn update(&self, number: u64, change: impl FnOnce(&mut Pull, i64)) {
        let mut state = self.state();
        let now = state.pulls.iter().map(|pull| pull.updated).max().unwrap() + 60;
        let pull = state.pulls.iter_mut().find(|pull| pull.number == number).unwrap();
        change(pull, now);
        pull.updated = now;
    }

    /// The next requests for this operation meet these faults, one each.
    pub fn script(&self, operation: &str, faults: impl IntoIterator<Item = Fault>) {
        self.state().script.entry(operation.to_owned()).or_default().extend(faults);
    }

    /// More of the fault than any client will sit through.
    pub fn keep_failing(&self, operation: &str, fault: Fault) {
        self.script(operation, vec![fault; 100]);
    }

    /// Drops what is left of the script, and answers a held request.
    pub fn heal(&self) {
        let mut state = self.state();
        state.script.clear();
        state.holding = false;
        self.shared.1.notify_all();
    }

    pub fn wait_until_held(&self) {
        let held = self.shared.1.wait_timeout_while(self.state(), PATIENCE, |state| !state.holding).unwrap().0.holding;
        assert!(held, "no request was held");
    }

    /// The requests since this was last asked.
    pub fn calls(&self) -> Vec<Call> {
        std::mem::take(&mut self.state().calls)
    }

    pub fn operations(&self) -> Vec<String> {
        self.calls().into_iter().map(|call| call.operation).collect()
    }
}

fn serve((state, changed): &(Mutex<State>, Condvar), request: &Request) -> Option<Response> {
    if request.method != "POST" || !["/api/graphql", "/graphql"].contains(&request.target.as_str()) {
        return Some(Response::json(404, json!({"message": "Not Found"})));
    }
    let body: Value = serde_json::from_slice(&request.body).unwrap();
    let query = body["query"].as_str().unwrap();
    let call = Call {
        operation: query.split([' ', '(']).nth(1).unwrap().to_owned(),
        query: query.to_owned(),
        variables: body["variables"].clone(),
        url: format!("{}{}", request.headers["host"], request.target),
        token: request.headers["authorization"].trim_start_matches("Bearer ").to_owned(),
    };
    let mut state = state.lock().unwrap();
    state.calls.push(call.clone());
    let fault = state.script.get_mut(&call.operation).and_then(VecDeque::pop_front).unwrap_or(Fault::Pass);
    if matches!(fault, Fault::Hold) {
        state.holding = true;
        changed.notify_all();
        state = changed.wait_timeout_while(state, PATIENCE, |state| state.holding).unwrap().0;
    }
    if call.size() > state.heaviest {
        return Some(Response::text(502, "<html>Bad Gateway</html>"));
    }
    let mut answer = graphql::answer(&state, &call);
    let response = match fault {
        Fault::Respond(response) => return Some(response),
        Fault::Drop => return None,
        Fault::CutShort => Response::json(200, answer).cut_short(),
        Fault::Hole(pointer) => {
            *answer.pointer_mut(pointer).unwrap() = Value::Null;
            answer["errors"] = json!([{"message": "Something went wrong while executing your query."}]);
            Response::json(200, answer)
        }
        Fault::Pass | Fault::Hold => Response::json(200, answer),
    };
    Some(match state.quota {
        Some(left) => response.header("x-ratelimit-remaining", left).header("x-ratelimit-reset", RESET),
        None => response,
    })
}

impl Call {
    /// How many items it asks for.
    pub fn size(&self) -> usize {
        let first = self.variables["first"].as_u64().map(|first| first as usize);
        let ids = self.variables["ids"].as_array().map(Vec::len);
        first.or(ids).unwrap_or_else(|| self.query.matches("pullRequest(number").count())
    }
}
