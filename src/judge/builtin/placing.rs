//! With no model: whether a rule is already written down, and which heading it belongs under. Both go by shared words.

use super::point::Point;
use crate::domain::markdown::Section;
use crate::domain::pattern;

/// The share of a rule's words that another must have to cover it, or to be enhanced by it.
pub const COVERS: f32 = 0.75;
pub const RELATES: f32 = 0.5;

/// How much of `rule` the other says too, from 0 to 1.
pub fn overlap(rule: &Point, other: &str) -> f32 {
    let other = Point::of_rule(other);
    let shared = rule.words.intersection(&other.words).count();
    let share = shared as f32 / rule.words.len().max(1) as f32;
    // "Use X, not Y" and "use Y, not X" have the same words, and a long paragraph has many by chance.
    let is_doubtful = forbidden(rule)
        .is_some_and(|word| forbidden(&other).is_some_and(|theirs| theirs != word && rule.body.prose.contains(theirs)))
        || other.words.len() > 4 * rule.words.len() + 8;
    match shared {
        0 | 1 if rule.words.len() > shared => 0.0,
        _ if is_doubtful => share.min(RELATES - 0.01),
        _ => share,
    }
}

/// The name that a rule says not to use.
fn forbidden(rule: &Point) -> Option<&str> {
    let found = pattern!(r"(?i)\b(?:not|never|instead of|rather than|avoid)(?: use| with)? `([^`]+)`")
        .captures(&rule.body.prose);
    found.map(|found| found.extract::<1>().1[0])
}

/// A heading on the rule's subject, or else one for conventions at large. With `lists`, it must have bullets.
pub fn section<'a>(rule: &Point, sections: &'a [Section], lists: bool) -> Option<&'a Section> {
    let about_code = pattern!(r"(?i)\b(cod(e|ing)|development|working|general|style)\b");
    let general = pattern!(
        r"(?i)\b(conventions?|style|rules|guidelines|standards|practices|preferences|general|common (gaps|mistakes|pitfalls))\b"
    );
    let elsewhere =
        pattern!(r"(?i)\b(git|commits?|branch\w*|test\w*|doc\w*|placement|guides|\w+-specific|variant|css)\b");
    let score = |section: &Section| {
        let words = Point::of_rule(&section.title).words;
        let shared = words.intersection(&rule.words).count();
        let is_general = general.is_match(&section.title) && !elsewhere.is_match(&section.title);
        match shared * 2 >= words.len().max(1) {
            true => 3 + shared,
            false => usize::from(is_general) * (1 + usize::from(about_code.is_match(&section.title))),
        }
    };
    let open = sections.iter().rev().filter(|section| !lists || section.bullets > 0);
    open.map(|section| (score(section), section))
        .filter(|(score, _)| *score > 0)
        .max_by_key(|(score, _)| *score)
        .map(|(_, section)| section)
}

/// Whether a comment says of itself that it holds beyond its own line.
pub fn sounds_systemic(comment: &str) -> bool {
    pattern!(r"(?i)\b(always|never|everywhere|throughout|systemic|(all|every) (other|the other)|across the)\b")
        .is_match(comment)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_opposite_rule_does_not_cover() {
        let rule = Point::of_rule("Use `Decimal` for money, not `float`");
        assert!(overlap(&rule, "Money is `Decimal`, never `float`.") >= COVERS);
        assert!(overlap(&rule, "Use `float` for money, not `Decimal`") < RELATES);
    }
}
