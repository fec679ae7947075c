//! A file that git has left conflict markers in.

use std::ops::Range;

use crate::domain::text::with_line_ends_of;

/// The bytes of each conflict, from its first marker to the end of its last. None if the markers do not pair up.
pub fn conflicts(text: &str) -> Vec<Range<usize>> {
    let (mut found, mut open, mut at) = (Vec::new(), None, 0);
    for line in text.split_inclusive('\n') {
        match (line.get(..8), open) {
            (Some("<<<<<<< "), None) => open = Some(at),
            (Some(">>>>>>> "), Some(start)) => {
                found.push(start..at + line.len());
                open = None;
            }
            (Some("<<<<<<< " | ">>>>>>> "), _) => return Vec::new(),
            _ => {}
        }
        at += line.len();
    }
    if open.is_some() { Vec::new() } else { found }
}

pub fn is_marker(line: &str) -> bool {
    ["<<<<<<< ", "||||||| ", ">>>>>>> "].iter().any(|marker| line.starts_with(marker))
}

/// `text` with each conflict replaced by its resolution.
pub fn resolved(text: &str, resolutions: &[&str]) -> String {
    let (mut whole, mut done) = (String::new(), 0);
    for (conflict, lines) in conflicts(text).into_iter().zip(resolutions) {
        let end = if lines.is_empty() || lines.ends_with('\n') { "" } else { "\n" };
        whole.extend([&text[done..conflict.start], &with_line_ends_of(text, &format!("{lines}{end}"))]);
        done = conflict.end;
    }
    whole + &text[done..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_conflicts_are_replaced() {
        let conflict = "<<<<<<< HEAD\nours\n=======\ntheirs\n>>>>>>> 1a2b\n";
        assert_eq!(resolved(&format!("a\n{conflict}b\n{conflict}"), &["both", ""]), "a\nboth\nb\n");
        assert!(conflicts(&format!("<<<<<<< quoted\n{conflict}")).is_empty());
    }
}
