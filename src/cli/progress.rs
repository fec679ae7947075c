//! Progress and notices, on stderr. A terminal gets a bar; a log gets only what is worth keeping.

use std::io::{self, IsTerminal, Write};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use super::output::plain;
use crate::domain::progress::Progress;

pub struct Terminal {
    bar: ProgressBar,
    quiet: bool,
}

impl Terminal {
    pub fn new(quiet: bool) -> Self {
        let bar = if quiet || !io::stderr().is_terminal() { ProgressBar::hidden() } else { ProgressBar::no_length() };
        Self { bar, quiet }
    }

    pub fn clear(&self) {
        self.bar.finish_and_clear();
    }

    /// Lines of our own for stderr.
    pub fn aside(&self, text: &str) {
        if !self.quiet {
            self.bar.suspend(|| drop(write!(io::stderr(), "{text}")));
        }
    }

    /// Keeps the bar off the screen during a prompt, without holding up the work that reports to it.
    pub fn hushed<T>(&self, prompt: impl FnOnce() -> T) -> T {
        let was_shown = !self.bar.is_hidden();
        self.bar.set_draw_target(ProgressDrawTarget::hidden());
        let _ = console::Term::stderr().clear_line();
        let answer = prompt();
        if was_shown {
            self.bar.set_draw_target(ProgressDrawTarget::stderr());
        }
        answer
    }
}

impl Progress for Terminal {
    fn stage(&self, name: &str, total: Option<u64>) {
        if self.bar.is_hidden() {
            return;
        }
        let template = match total {
            Some(_) => "{spinner} {prefix} {bar:24} {human_pos}/{human_len}, {eta} left {wide_msg}",
            None => "{spinner} {prefix} {wide_msg}",
        };
        self.bar.set_style(ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_spinner()));
        self.bar.set_prefix(name.to_owned());
        self.bar.set_message("");
        self.bar.set_length(total.unwrap_or(0));
        self.bar.reset();
        self.bar.enable_steady_tick(Duration::from_millis(120));
    }

    fn advance(&self, steps: u64) {
        self.bar.set_message("");
        self.bar.inc(steps);
    }

    fn waiting(&self, reason: &str) {
        match self.bar.is_hidden() {
            true => self.notice(&format!("Waiting: {reason}.")),
            false => self.bar.set_message(format!("· {}", plain(reason))),
        }
    }

    fn notice(&self, message: &str) {
        self.aside(&(plain(message) + "\n"));
    }
}
