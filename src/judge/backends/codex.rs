//! The user's Codex CLI, with no tools.

use serde_json::Value;

use super::process::{Program, model_arguments};
use super::scratch::Scratch;
use super::{answer, count, text};
use crate::domain::error::Result;
use crate::judge::backend::{Backend, Prompt, Reply, Usage};

const ANSWER_FILE: &str = "last.json";

pub struct Codex(pub Program);

impl Backend for Codex {
    fn ask(&self, prompt: &Prompt, model: &str) -> Result<Reply> {
        let (mut command, scratch) = (self.0.command()?, Scratch::new()?);
        command.args(["exec", "--sandbox", "read-only", "--ephemeral", "--skip-git-repo-check", "--ignore-rules"]);
        // The read-only sandbox alone still offers a shell and web search.
        for feature in ["shell_tool", "multi_agent", "goals", "view_image"] {
            command.args(["--disable", feature]);
        }
        command.args(["-c", r#"web_search="disabled""#, "-c", "project_doc_max_bytes=0"]);
        command.arg("--output-schema").arg(scratch.write("schema.json", &prompt.schema.to_string())?);
        command.arg("-o").arg(scratch.path(ANSWER_FILE)).arg("--json").args(model_arguments("-m", model)).arg("-");
        let output = match self.0.run(command, &format!("{}\n\n{}", prompt.instructions, prompt.input), &scratch) {
            Ok(output) => output,
            Err(fault) => return fault.into_reply(None),
        };
        let events: Vec<Value> = output.stdout.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
        let last = |kind: &str| events.iter().rfind(|event| event["type"] == kind);
        let usage = last("turn.completed").map(|event| &event["usage"]).filter(|said| said.is_object());
        let usage = usage.map(|said| Usage {
            input_tokens: count(&said["input_tokens"]),
            cached_tokens: count(&said["cached_input_tokens"]),
            output_tokens: count(&said["output_tokens"]),
            dollars: None,
        });
        // An `error` event alone can be a mere warning.
        let failed = last("turn.failed").map(|event| &event["error"]);
        if failed.is_some() || !output.status.success() {
            let said = failed.or(last("error")).map_or("", |error| text(&error["message"]));
            return self.0.failure(&output, said).into_reply(usage);
        }
        Ok(Reply { text: answer(&scratch.read(ANSWER_FILE)), usage })
    }
}
