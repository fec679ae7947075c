//! Which exact edits settle this comment, or mend this build?

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use super::excerpt::line;
use super::wants::{self, Curious, Want};
use crate::domain::respond::edit::Edit;
use crate::domain::respond::promises::promises_follow_up;
use crate::domain::review::anchor::without_gutter;
use crate::domain::thread::vocabulary;
use crate::judge::question::{Question, Tier, list, number, object, one_of, text, word};

vocabulary! {
    Verdict { Fixed = "fixed", Already = "already", Cannot = "cannot" }
}

pub struct WriteFix {
    input: String,
    /// The files that may be edited, with their text.
    files: BTreeMap<String, String>,
}

#[derive(Deserialize)]
pub struct Answer {
    #[serde(deserialize_with = "word")]
    pub verdict: Verdict,
    edits: Vec<Proposed>,
    pub reply: String,
    wants: Vec<Want>,
}

#[derive(Deserialize)]
struct Proposed {
    path: String,
    line: u32,
    old: String,
    new: String,
}

impl WriteFix {
    pub fn new(code: &str, request: &str, files: BTreeMap<String, String>) -> Self {
        let names: String = files.keys().map(|path| line(path, 400) + "\n").collect();
        Self {
            input: format!("# Code\n\n{code}\n# The files that you may edit\n\n{names}\n# The request\n\n{request}"),
            files,
        }
    }

    /// The answer's edits, each checked to apply, and all of them together.
    pub fn edits(&self, answer: &Answer) -> Result<Vec<Edit>, String> {
        let (mut edits, mut texts) = (Vec::<Edit>::new(), BTreeMap::new());
        for (Proposed { path, line, old, new }, n) in
            answer.edits.iter().filter(|_| answer.verdict == Verdict::Fixed).zip(1..)
        {
            let fault = |problem: String| format!("edit {n}: {problem}");
            let (path, text) = self
                .files
                .get_key_value(path.trim())
                .ok_or_else(|| fault("that is not a file that you may edit".into()))?;
            let edit = Edit::new(path, text, &without_gutter(old), &without_gutter(new), *line).map_err(fault)?;
            let so_far: &mut String = texts.entry(path).or_insert_with(|| text.clone());
            *so_far =
                edit.apply(so_far).ok_or_else(|| fault("it is too near an earlier edit; make them one".into()))?;
            edits.push(edit);
        }
        Ok(edits)
    }
}

impl Question for WriteFix {
    type Answer = Answer;
    const KIND: &'static str = "write-fix";
    const TIER: Tier = Tier::Strong;
    const INSTRUCTIONS: &'static str = include_str!("fix.md");

    fn schema() -> Value {
        object([
            ("verdict", one_of(&["fixed", "already", "cannot"])),
            ("edits", list(object([("path", text()), ("line", number()), ("old", text()), ("new", text())]))),
            ("reply", text()),
            ("wants", wants::schema()),
        ])
    }

    fn input(&self) -> &str {
        &self.input
    }

    fn answer_tokens(&self) -> u64 {
        1500
    }

    fn check(&self, answer: &Answer) -> Result<(), String> {
        match (answer.verdict, self.edits(answer)?.len()) {
            (Verdict::Fixed, 0) => Err("\"fixed\" needs at least one edit".to_owned()),
            (Verdict::Cannot, _) => Ok(()),
            _ if answer.reply.trim().is_empty() => Err("`reply` is empty".to_owned()),
            _ if promises_follow_up(&answer.reply) => {
                Err("`reply` speaks of later work; settle it in full, or say \"cannot\"".to_owned())
            }
            _ => Ok(()),
        }
    }
}

impl Curious for WriteFix {
    fn wants(answer: &Answer) -> &[Want] {
        &answer.wants
    }

    fn with_more(&self, more: &str) -> Self {
        Self { input: format!("{}{more}", self.input), files: self.files.clone() }
    }
}
