//! A quick way to read a ledger that is still as precedent wrote it. Its values are JSON but for their keys, and JSON is
//! read ten times as fast as TOML. Anything unexpected gives `None`, and the TOML parser then has the last word.

use std::collections::BTreeMap;

use memchr::{memchr_iter, memchr3};
use rayon::prelude::*;
use serde::de::DeserializeOwned;

use crate::domain::lesson::{Lesson, LessonId};

/// Fewer are read sooner than a second thread starts.
const LESSONS_PER_THREAD: usize = 100;
const DEL: u8 = 0x7f;

/// The lines under `[lessons]`, which must hold no comment.
pub fn lessons(text: &str) -> Option<BTreeMap<LessonId, Lesson>> {
    let mut from = 0;
    let ends = memchr_iter(b'\n', text.as_bytes()).chain([text.len()]);
    let lines = ends.map(|end| text[std::mem::replace(&mut from, end + 1)..end].trim_end_matches('\r'));
    let facts: Vec<(&str, &str)> =
        lines.filter(|line| !line.is_empty()).map(|line| line.split_once('.')).collect::<Option<_>>()?;
    let blocks: Vec<&[(&str, &str)]> = facts.chunk_by(|a, b| a.0 == b.0).collect();
    let read: Option<Vec<_>> = match blocks.len() > LESSONS_PER_THREAD {
        true => blocks
            .par_iter()
            .with_min_len(LESSONS_PER_THREAD)
            .map_init(String::new, |json, it| lesson(it, json))
            .collect(),
        false => blocks.iter().map(|block| lesson(block, &mut String::new())).collect(),
    };
    Some(BTreeMap::from_iter(read?)).filter(|lessons| lessons.len() == blocks.len())
}

/// `facts` are its lines, each as the id and the rest. `json` is scratch space.
fn lesson(facts: &[(&str, &str)], json: &mut String) -> Option<(LessonId, Lesson)> {
    let mut threads = Vec::new();
    json.clear();
    json.push('{');
    for (_, fact) in facts {
        let (key, value) = fact.split_once(' ').and_then(|(key, rest)| Some((key, rest.strip_prefix("= ")?)))?;
        match key.split_once('.') {
            Some((list, thread)) => threads.push((list, thread, value)),
            None if matches!(key, "evidence" | "contrary") || !key.bytes().all(is_bare) => return None,
            None => {
                json.extend([if json.len() > 1 { ",\"" } else { "\"" }, key, "\":"]);
                to_json(value, json)?;
            }
        }
    }
    json.push('}');
    let mut lesson: Lesson = serde_json::from_str(json).ok()?;
    for (list, thread, value) in threads {
        let list = match list {
            "evidence" => &mut lesson.evidence,
            "contrary" => &mut lesson.contrary,
            _ => return None,
        };
        // A key that stands twice is a merge's, and both versions count.
        list.insert(thread.parse().ok()?, read(value, json)?).is_none().then_some(())?;
    }
    Some((facts[0].0.to_owned().try_into().ok()?, lesson))
}

fn read<T: DeserializeOwned>(value: &str, json: &mut String) -> Option<T> {
    json.clear();
    to_json(value, json)?;
    serde_json::from_str(json).ok()
}

fn is_bare(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// Quotes the keys of one value.
fn to_json(value: &str, json: &mut String) -> Option<()> {
    let bytes = value.as_bytes();
    let (mut at, mut copied, mut depth) = (0, 0, 0_usize);
    while let Some(byte) = bytes.get(at) {
        let start = at;
        at += 1;
        match byte {
            b'"' => loop {
                at += memchr3(b'"', b'\\', DEL, bytes.get(at..)?)? + 1;
                match bytes[at - 1..] {
                    [b'"', ..] => break,
                    // JSON has these, and TOML does not.
                    [DEL, ..] | [_, b'/', ..] | [_, b'u', b'd' | b'D', ..] => return None,
                    _ => at += 1,
                }
            },
            b'{' | b'[' => depth += 1,
            b'}' | b']' => depth = depth.checked_sub(1)?,
            b',' if depth > 0 => {}
            b' ' => {}
            _ => {
                at = start + bytes[start..].iter().take_while(|byte| is_bare(**byte)).count();
                let word = &value[start..at];
                if depth > 0 && bytes[at..].starts_with(b" = ") {
                    json.extend([&value[copied..start], "\"", word, "\":"]);
                    at += 3;
                    copied = at;
                } else if !matches!(word, "true" | "false") && word.parse::<i64>().is_err() {
                    return None;
                }
            }
        }
    }
    json.push_str(&value[copied..]);
    (depth == 0).then_some(())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const WRITTEN: &str = r#"a1.rule = "Say \"x = 1\", {y} \\"
a1.paths = ["*.rs", "b"]
a1.note = { because = "é\u007f\n", date = "2025-01-02" }
a1.curated = true

b2.draft = { rule = "r", cohesion = 40, by = "builtin" }
b2.evidence.line-7 = { pr = 3, outcome = "open", basis = "none", role = "writer", date = "2025-01-02T00:00:00Z", as_of = "2025-01-02T00:00:00Z", judge = "builtin" }
"#;

    fn as_toml(text: &str) -> Option<BTreeMap<LessonId, Lesson>> {
        toml::from_str(text).ok()
    }

    #[test]
    fn what_precedent_writes_takes_the_quick_way() {
        assert_eq!(lessons(WRITTEN).expect("the quick way"), as_toml(WRITTEN).unwrap());
    }

    #[test]
    fn a_fact_that_stands_twice_is_left_to_the_merge() {
        for line in WRITTEN.lines().filter(|line| !line.is_empty()) {
            assert_eq!(lessons(&format!("{WRITTEN}{line}\n")), None, "{line}");
        }
    }

    #[test]
    fn what_only_json_allows_is_left_to_be_refused() {
        for value in [r#""a\/b""#, r#""\ud83d\ude00""#, "\"\u{7f}\"", "null"] {
            assert_eq!(lessons(&format!("a.rule = {value}\n")), None, "{value}");
        }
    }

    proptest! {
        #[test]
        fn whatever_is_read_is_what_toml_reads(at in 0..WRITTEN.len(), cut in 0..12_usize, new in r#"[a-z0-9"'\\=.,:{}\[\] #\n-]{0,4}|null|\\/|\\ud83d\\ude00|\x7f"#) {
            let [start, end] = [at, at + cut].map(|at| WRITTEN.floor_char_boundary(at));
            let text = [&WRITTEN[..start], &new, &WRITTEN[end..]].concat();
            if let Some(read) = lessons(&text) {
                prop_assert_eq!(Some(read), as_toml(&text), "{}", text);
            }
        }
    }
}
