//! Regular expressions that cannot leave their line, so that a whole file is searched in one pass.

use regex_automata::meta::{self, Regex};
use regex_syntax::ParserBuilder;
use regex_syntax::hir::{Class, ClassBytes, ClassBytesRange, ClassUnicode, ClassUnicodeRange, Hir, HirKind, Look};

const MAX_COMPILED_BYTES: usize = 2 << 20;
const MAX_NESTING: u32 = 50;
/// A shorter literal is on too many lines to narrow a search.
pub const MIN_LITERAL_BYTES: usize = 3;

pub fn parse(pattern: &str) -> Result<Hir, String> {
    let parsed = ParserBuilder::new().nest_limit(MAX_NESTING).build().parse(pattern).map_err(|error| {
        let reason = match &error {
            regex_syntax::Error::Parse(error) => error.kind().to_string(),
            regex_syntax::Error::Translate(error) => error.kind().to_string(),
            other => other.to_string(),
        };
        format!("`{pattern}` is not a regular expression: {reason}")
    })?;
    confine(parsed).ok_or_else(|| format!("`{pattern}` holds a line break, but is matched against one line at a time"))
}

pub fn build(expression: &Hir) -> Result<Regex, String> {
    // A full DFA takes longer to build than it saves on a change of ordinary size.
    let config = meta::Config::new().nfa_size_limit(Some(MAX_COMPILED_BYTES)).dfa(false).onepass(false);
    let built = meta::Builder::new().configure(config).build_from_hir(expression);
    built.map_err(|_| "the regular expression is too large; use smaller counts in `{…}`".to_owned())
}

/// Every match holds one of these. None if no such literals are known.
pub fn literals(expression: &Hir) -> Vec<Vec<u8>> {
    match expression.kind() {
        HirKind::Literal(literal) if literal.0.len() >= MIN_LITERAL_BYTES => vec![literal.0.to_vec()],
        HirKind::Capture(group) => literals(&group.sub),
        HirKind::Repetition(repetition) if repetition.min > 0 => literals(&repetition.sub),
        HirKind::Concat(parts) => {
            parts.iter().map(literals).max_by_key(|all| all.iter().map(Vec::len).min()).unwrap_or_default()
        }
        HirKind::Alternation(parts) => {
            let each: Vec<_> = parts.iter().map(literals).collect();
            if each.iter().any(Vec::is_empty) { Vec::new() } else { each.concat() }
        }
        _ => Vec::new(),
    }
}

/// Takes line ends out of every class, and ties anchors to the line. `None` if it asks for a line break outright.
fn confine(expression: Hir) -> Option<Hir> {
    let all = |parts: Vec<Hir>| parts.into_iter().map(confine).collect::<Option<Vec<_>>>();
    Some(match expression.into_kind() {
        HirKind::Empty => Hir::empty(),
        HirKind::Literal(literal) if literal.0.contains(&b'\n') => return None,
        HirKind::Literal(literal) => Hir::literal(literal.0),
        HirKind::Class(Class::Unicode(mut class)) => {
            class.difference(&ClassUnicode::new(['\n', '\r'].map(|end| ClassUnicodeRange::new(end, end))));
            Hir::class(Class::Unicode(class))
        }
        HirKind::Class(Class::Bytes(mut class)) => {
            class.difference(&ClassBytes::new(b"\n\r".map(|end| ClassBytesRange::new(end, end))));
            Hir::class(Class::Bytes(class))
        }
        HirKind::Look(Look::Start | Look::StartLF) => Hir::look(Look::StartCRLF),
        HirKind::Look(Look::End | Look::EndLF) => Hir::look(Look::EndCRLF),
        HirKind::Look(look) => Hir::look(look),
        HirKind::Repetition(mut repetition) => {
            *repetition.sub = confine(*repetition.sub)?;
            Hir::repetition(repetition)
        }
        HirKind::Capture(mut group) => {
            *group.sub = confine(*group.sub)?;
            Hir::capture(group)
        }
        HirKind::Concat(parts) => Hir::concat(all(parts)?),
        HirKind::Alternation(parts) => Hir::alternation(all(parts)?),
    })
}
