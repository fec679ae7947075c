//! Masks what looks like a credential. Lines are never added or removed, so line numbers hold.

use std::sync::{PoisonError, RwLock};

use regex::{Captures, Regex};

use super::pattern;

pub const MASK: &str = "[secret]";

/// A name that ends in a word for a secret: `DB_PASSWORD` and `apiKey`, but not `token_url` or `max_tokens`.
macro_rules! secret_name {
    () => {
        r"(?P<name>[A-Za-z0-9_]*(?i-u:secret|token|passw(?:or)?d|passphrase|_pass|_pwd|secret_key_base|(?:api|access|account|app|auth|encryption|license|master|private|secret|signing)[_-]?key))"
    };
}

/// The credentials that this run holds, longest first. They may have no telling shape, and can turn up in any text.
static HELD: RwLock<Vec<String>> = RwLock::new(Vec::new());

/// From now on `mask` hides this value. A word that stands in for a key, such as `anything`, is left in the history.
pub fn remember(value: &str) {
    let mut held = HELD.write().unwrap_or_else(PoisonError::into_inner);
    let shortest = if value.contains(|c: char| c.is_ascii_digit()) { 10 } else { 16 };
    if value.len() >= shortest && !held.iter().any(|known| known == value) {
        held.push(value.to_owned());
        held.sort_by_key(|value| std::cmp::Reverse(value.len()));
    }
}

pub fn mask(text: &str) -> String {
    let mut text = without(text, &HELD.read().unwrap_or_else(PoisonError::into_inner));
    // One mask can uncover another by changing what stands beside it. Each pass leaves less to mask, so this ends.
    loop {
        let masked = assignments(&known_shapes(&private_keys(&text)));
        if masked == text {
            return text;
        }
        text = masked;
    }
}

/// As `mask`, and also these values, whatever they look like.
pub fn mask_with(text: &str, known: &[String]) -> String {
    mask(&without(text, known))
}

fn without(text: &str, values: &[String]) -> String {
    values.iter().fold(text.to_owned(), |text, secret| text.replace(secret, MASK))
}

/// Masks the group `value` of each match that `is_secret`.
fn hide(text: &str, pattern: &Regex, is_secret: impl Fn(&Captures) -> bool) -> String {
    let (mut masked, mut done) = (String::with_capacity(text.len()), 0);
    for found in pattern.captures_iter(text) {
        if let Some(value) = found.name("value").filter(|value| value.as_str() != MASK && is_secret(&found)) {
            masked.extend([&text[done..value.start()], MASK]);
            done = value.end();
        }
    }
    masked + &text[done..]
}

fn known_shapes(text: &str) -> String {
    let issued = pattern!(
        r"(?x-u) (?: \b | \\[nrt] | _ ) (?P<value>
            gh[pousr]_[A-Za-z0-9]{20,} (?: _[\w.-]{20,} )? | github_pat_\w{20,} | gl(?:pat|dt|rt|ptt|oas|cbt)-[\w.-]{20,}
          | (?:AKIA|ASIA)[A-Z0-9]{16}\b | AIza[\w-]{35,} | ya29\.[\w.-]{20,} | GOCSPX-[\w-]{20,} | do[opr]_v1_[a-f0-9]{64}
          | sk-(?:ant|proj|svcacct|admin|or)-[\w-]{20,} | sk-[A-Za-z0-9]{32,} | (?:hf_|gsk_|xai-|npm_)[A-Za-z0-9]{30,}
          | [sr]k_(?:live|test)_[A-Za-z0-9]{16,} | xox[abeprs]-[A-Za-z0-9-]{10,} | pypi-AgE[\w-]{30,}
          | SG\.[\w-]{20,}\.[\w-]{20,} | hooks\.slack\.com/services/[\w/]{20,} | AGE-SECRET-KEY-1[A-Z0-9]{50,}
          | eyJ[\w-]{8,}\.eyJ[\w-]{4,}\.[\w-]*
        )"
    );
    let in_url = pattern!(r#"://[^\s/:@"'`]*:(?P<value>[^\s/"'`,]+)@[A-Za-z0-9\[$\{]"#);
    let as_user = pattern!(r"(?-u)https?://(?P<value>[\w%.~-]{20,})(?::[\w%.~\[\]-]*)?@");
    let in_header = pattern!(r"(?-u)\b(?:[Bb]earer|Basic|: token) +(?P<value>[\w.~+/-]{16,}=*)");
    let text = hide(text, issued, |_| true);
    let text = hide(&text, in_url, |found| !is_reference(&found["value"]));
    let text = hide(&text, as_user, |_| true);
    hide(&text, in_header, |found| looks_random(&found["value"]) || found["value"].ends_with('='))
}

fn assignments(text: &str) -> String {
    let quoted = pattern!(concat!(
        secret_name!(),
        r#"\\?["']?\]?(?:: *&?(?:'static )?[A-Za-z]+)?[ \t]*(?::=|=>|=|:)[ \t]*[br]?\\?["'](?P<value>[^\s"'\\]{6,})\\?["']"#
    ));
    let bare =
        pattern!(concat!(secret_name!(), r#"(?P<sign>[ \t]*[=:][ \t]*)(?P<value>[^\s"'`\\=:&;,][^\s"'`\\;,]{5,})"#));
    let text = hide(text, quoted, |found| {
        let (name, value) = (found["name"].to_lowercase(), &found["value"]);
        let is_words = !value.contains(|c: char| c.is_ascii_digit());
        // A lexer's token is a word, and a constant often holds the name of a variable or a field.
        let is_label = is_words
            && (name.ends_with("token") && (value.len() < 20 || value.contains(['_', '-', '.']))
                || name.replace('_', "").contains(&value.to_lowercase().replace(['_', '-'], ""))
                || pattern!("^[A-Z]+(?:_[A-Z]+)+$").is_match(value));
        !is_label && !is_reference(value) && value.contains(char::is_alphanumeric)
    });
    hide(&text, bare, |found| {
        let (name, value) = (&found["name"], &found["value"]);
        let is_code = pattern!(r"^[A-Za-z_][A-Za-z0-9_.:]*[(\[<]|^(?:[A-Za-z_]+[0-9]*\.)+[A-Za-z_][A-Za-z0-9_]*\)*$");
        let in_env_file = &found["sign"] == "=" && !name.contains(char::is_lowercase) && !value.contains(name);
        (in_env_file || looks_random(value)) && !is_code.is_match(value) && !is_reference(value)
    })
}

/// It says where the secret is, or holds its place.
fn is_reference(value: &str) -> bool {
    pattern!(r"^(?:\$[A-Za-z_({]|%[A-Za-z(]|[<{\[]|[.~]*/[a-z._-]+/|https?://)|[$#]\{|\{\{|^[*x.]+$").is_match(value)
}

/// Digits in several places, which names seldom have, or a long run of hexadecimal.
fn looks_random(value: &str) -> bool {
    let digit_runs = value.split(|c: char| !c.is_ascii_digit()).filter(|run| !run.is_empty()).count();
    let is_hex = value.len() >= 32 && value.chars().all(|c| c.is_ascii_hexdigit());
    is_hex || (value.len() >= 12 && digit_runs >= 3 && value.contains(char::is_alphabetic))
}

/// One marker is enough, since a hunk can begin or end inside a key. Code that only mentions the markers stays.
fn private_keys(text: &str) -> String {
    if !text.contains("PRIVATE KEY") {
        return text.to_owned();
    }
    let begin = pattern!("-BEGIN [A-Z0-9 ]*PRIVATE KEY");
    let end = pattern!("-END [A-Z0-9 ]*PRIVATE KEY");
    let long_run = pattern!("[A-Za-z0-9+/]{32}");
    // Behind a line number, a diff's sign, a quotation mark or a comment's.
    let body = pattern!(
        r#"^(?:\s*[0-9]+[\s:|]+)?[\s>]*[-+]?(?:[\s#*"'`]|// )*(?:(?P<value>[A-Za-z0-9+/=]+)|\[secret\]|(?:Proc-Type|DEK-Info|Version|Comment): .*)?(?:\\[rn])*[\s"'`,;+\\)]*$"#
    );
    let lines: Vec<&str> = text.split_inclusive('\n').collect();
    let (mut masked, mut done) = (String::with_capacity(text.len()), 0);
    for run in lines.chunk_by(|a, b| body.is_match(a) && body.is_match(b)) {
        let after_begin = lines[..done].last().is_some_and(|line| begin.is_match(line));
        done += run.len();
        let before_end = lines.get(done).is_some_and(|line| end.is_match(line));
        let is_key = (after_begin || before_end) && run.iter().any(|line| long_run.is_match(line));
        masked.extend(run.iter().map(|line| hide(line, body, |_| is_key)));
    }
    let on_one_line = pattern!(r"-BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-+(?P<value>(?:[A-Za-z0-9+/= ]|\\+[rn])+)");
    hide(&masked, on_one_line, |found| long_run.is_match(&found["value"]))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// Put together at run time, so that no scanner takes this file for a leak.
    fn filler(length: usize) -> String {
        "a1B2c3D4".chars().cycle().take(length).collect()
    }

    #[test]
    fn issued_keys_are_masked_wherever_they_stand() {
        let prefixes = ["ghp_", "github_pat_", "glpat-", "sk-ant-api03-", "sk-proj-", "sk-", "AIza", "hf_", "xoxb-"];
        let mut keys = prefixes.map(|prefix| format!("{prefix}{}", filler(36))).to_vec();
        keys.push(format!("AKIA{}", filler(16).to_uppercase()));
        keys.push(format!("eyJ{0}.eyJ{0}.{0}", filler(20)));
        for key in keys {
            assert_eq!(mask(&format!("use ({key}), or\\n{key}")), "use ([secret]), or\\n[secret]");
        }
    }

    #[test]
    fn assigned_secrets_lose_their_value_and_keep_their_name() {
        for (shape, value) in [
            ("+DB_PASSWORD=§", "hunter2"),
            ("export AWS_SECRET_ACCESS_KEY=§ # prod", "wJalr/K7MDENG/bPxRfiCY"),
            ("password = \"§\"", "supersecret"),
            ("{\"apiKey\": \"§\"}", "abc123def"),
            (r#"{\"client_secret\": \"§\"}"#, "abc123def"),
            ("const TOKEN: &str = \"§\";", "t0ps3cret"),
            ("config['secret'] = '§'", "p@ss(word)!"),
            ("  api-key: §", &filler(20)),
            ("postgres://app:§@db:5432/shop", "p@ssw0rd"),
            ("https://§@forge.test/acme/shop", &filler(40)),
            ("Authorization: Bearer §", &filler(24)),
        ] {
            assert_eq!(mask(&shape.replace('§', value)), shape.replace('§', MASK));
        }
    }

    #[test]
    fn a_held_credential_is_masked_and_a_word_in_its_place_is_not() {
        ["held-for-1-test", "placeholder"].into_iter().for_each(remember);
        assert_eq!(mask("a placeholder, held-for-1-test"), "a placeholder, [secret]");
    }

    #[test]
    fn ordinary_code_is_left_alone() {
        for code in [
            "token = get_token()",
            "TOKEN=get_token()",
            "connect(password=password, API_KEY=settings.API_KEY)",
            "GITHUB_TOKEN=$GH_TOKEN; API_KEY=${KEY} TOKEN=$(gh auth token)",
            "token: ${{ secrets.GITHUB_TOKEN }}",
            "password: Option<String>, token: Base64Token",
            "if token == \"identifier\" { next_token = \"semicolon\" }",
            "const KEY_TOKEN: &str = \"GITHUB_TOKEN\"; PASSWORD = 'password'",
            "password: \"Enter your password\"",
            "max_tokens = 100000; token_url = \"https://example.com/o/2\"",
            "secret_key = sha256_digest; Token::Identifier",
            "http://localhost:8080/@me https://user:${PASSWORD}@host git@host:o/r",
            "task-runner-with-a-very-long-name-of-many-words 0123456789abcdef0123456789abcdef01234567",
            "if line == \"-----BEGIN PRIVATE KEY-----\" {\n  start\n}\nstop(\"-----END PRIVATE KEY-----\")",
        ] {
            assert_eq!(mask(code), code);
        }
    }

    #[test]
    fn private_keys_go_line_by_line_even_when_cut() {
        let [begin, end] = ["BEGIN", "END"].map(|word| format!("-----{word} RSA PRIVATE KEY-----"));
        for shape in [
            format!("+{begin}\r\n+§\r\n+¶\r\n+{end}\r\nafter"),
            format!("{begin}\nProc-Type: 4,ENCRYPTED\n\n§\n§"),
            format!("12 | §\n13 | ¶\n14 | {end}"),
            format!("key = \"{begin}\\n\" +\n  \"§\\n\" +\n  \"{end}\""),
        ] {
            let key = shape.replace('§', &filler(64)).replace('¶', "Zg==");
            assert_eq!(mask(&key), shape.replace(['§', '¶'], MASK));
        }
        assert_eq!(mask(&format!("{begin}\\n{}\\nZg==\\n{end}", filler(64))), format!("{begin}{MASK}{end}"));
    }

    proptest! {
        #[test]
        fn a_models_json_still_parses(
            text in r#"(TOKEN|password|=|:|"|'|\\|\n| |@h|://u:|ghp_|(a1B2){1,9}|-BEGIN PRIVATE KEY-){0,16}"#
        ) {
            let answer = serde_json::json!({"a": [{"b": [{"c": text}]}], "d": [text, text]}).to_string();
            prop_assert!(serde_json::from_str::<serde_json::Value>(&mask(&answer)).is_ok(), "{}", mask(&answer));
        }

        #[test]
        fn masking_keeps_lines_and_is_idempotent(
            text in r#"(TOKEN|password|=|: |"|\n|\r\n| |é|@h|://u:|Bearer |sk-|ghp_|(a1B2){1,9}|\[secret\]|-BEGIN PRIVATE KEY-|-END PRIVATE KEY-){0,24}"#
        ) {
            let masked = mask(&text);
            prop_assert_eq!(masked.matches('\n').count(), text.matches('\n').count());
            prop_assert_eq!(mask(&masked), masked);
        }
    }
}
