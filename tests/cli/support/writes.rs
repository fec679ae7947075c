//! The mock's writes, as strict as GitHub's, and the ways in which one can go wrong.

use serde_json::{Value, json};

use super::change::{Inline, Origin, Posted};
use super::github::{Fault, State};
use super::history::Pull;
use super::http::Response;

const MAX_BODY_CHARS: usize = 65_536;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum WriteFault {
    /// A 502, and nothing is written.
    BadGateway,
    WriteThen502,
    /// It is written, and the connection closes without a word.
    WriteThenDrop,
    /// A 422, as for a bad anchor.
    Refuse,
    /// A secondary limit that lasts no time, so that it is waited out even with `--max-wait 0`.
    RateLimit,
    /// A 403, as for a fork's token.
    ReadOnly,
    /// No answer until `heal`, and nothing is written. Kill the client after `wait_until_held`.
    HoldBefore,
    /// It is written, and then as `HoldBefore`.
    HoldAfter,
}

impl WriteFault {
    /// Whether the write is made, and what the client meets.
    pub fn effect(self) -> (bool, Fault) {
        let gateway = Fault::Respond(Response::text(502, "<html>Bad Gateway</html>"));
        let forbidden = |message| Response::json(403, json!({"message": message}));
        match self {
            Self::BadGateway => (false, gateway),
            Self::WriteThen502 => (true, gateway),
            Self::WriteThenDrop => (true, Fault::Drop),
            Self::Refuse => (false, Fault::Respond(invalid("Line could not be resolved"))),
            Self::RateLimit => {
                (false, Fault::Respond(forbidden("A secondary rate limit holds").header("retry-after", 0)))
            }
            Self::ReadOnly => (false, Fault::Respond(forbidden("Resource not accessible by integration"))),
            Self::HoldBefore => (false, Fault::Hold),
            Self::HoldAfter => (true, Fault::Hold),
        }
    }
}

/// `to` is the comment that a reply is for.
pub fn write(state: &mut State, kind: &'static str, number: u64, to: Option<u64>, sent: &Value) -> Response {
    let (now, viewer, origin) = (state.now(), state.viewer.clone(), state.origin.clone());
    let pull = state.pulls.iter_mut().find(|pull| pull.number == number && pull.change.is_some());
    let (Some(pull), Some(origin)) = (pull, origin) else { return not_found() };
    let Some(body) = body_of(sent) else { return invalid("Body is missing or too long") };
    if kind != "Comment" && pull.reviews.iter().any(|review| review.pending && review.login == viewer) {
        return invalid("User can only have one pending review per pull request");
    }
    let opens_a_thread = |to| pull.threads.iter().any(|thread| thread.comments.first().is_some_and(|it| it.id == to));
    let posted = match to {
        Some(to) if !opens_a_thread(to) => return not_found(),
        Some(to) => Posted { id: pull.add_reply(to, &viewer, body, now), ..Posted::default() },
        None if kind == "Comment" => Posted { id: pull.add_comment(&viewer, body, now), ..Posted::default() },
        None => match review(pull, &origin, &viewer, sent, now) {
            Ok(posted) => posted,
            Err(problem) => return invalid(problem),
        },
    };
    pull.updated = now;
    let id = pull.change_mut().posted.push_mut(Posted { kind, to, body: body.to_owned(), ..posted }).id;
    Response::json(if kind == "Review" { 200 } else { 201 }, json!({"id": id, "body": body}))
}

/// One bad anchor refuses all of it.
fn review(pull: &mut Pull, origin: &Origin, viewer: &str, sent: &Value, now: i64) -> Result<Posted, &'static str> {
    if sent["event"] != "COMMENT" {
        return Err("The mock takes only reviews that comment");
    }
    let commit = sent["commit_id"].as_str().filter(|commit| origin.has_commit(commit)).ok_or("No such commit")?;
    let diff = origin.diff(&pull.change().base, commit);
    let mut anchored = Vec::new();
    for comment in sent["comments"].as_array().into_iter().flatten() {
        let number = |key: &str| comment[key].as_u64().map(|line| line as u32);
        let path = comment["path"].as_str().ok_or("Path is missing")?;
        let place = number("line")
            .filter(|_| comment["start_line"].is_null() || comment["start_side"] == comment["side"])
            .and_then(|line| diff.place(path, number("start_line"), line, comment["side"] == "LEFT"));
        let body = body_of(comment).ok_or("Body is missing or too long")?;
        anchored.push((path, place.ok_or("Line could not be resolved")?, body));
    }
    let review = pull.add_review(viewer, body_of(sent).unwrap_or_default(), now);
    let inline = anchored.into_iter().map(|(path, place, body)| Inline {
        path: path.to_owned(),
        start_line: place.start_line,
        line: place.line,
        on_old_side: place.on_old_side,
        body: body.to_owned(),
        id: pull.add_thread(review, path, place, body, now),
    });
    Ok(Posted { id: review, commit: Some(commit.to_owned()), inline: inline.collect(), ..Posted::default() })
}

fn body_of(sent: &Value) -> Option<&str> {
    sent["body"].as_str().filter(|body| !body.trim().is_empty() && body.chars().count() <= MAX_BODY_CHARS)
}

fn invalid(problem: &str) -> Response {
    Response::json(422, json!({"message": "Unprocessable Entity", "errors": [problem]}))
}

pub fn not_found() -> Response {
    Response::json(404, json!({"message": "Not Found"}))
}
