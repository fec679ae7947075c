//! Reads TOML with errors that name the file and the line.

use std::path::Path;

use serde::de::DeserializeOwned;

use crate::domain::error::{Error, Result};
use crate::domain::text::{clip, one_line};

pub fn parse<T: DeserializeOwned>(text: &str, path: &Path, next_step: &str) -> Result<T> {
    toml::from_str(text).map_err(|error| {
        let line = line_at(text, error.span().map_or(0, |span| span.start));
        Error::failed(format!("{}:{line}: {}", path.display(), clip(&one_line(error.message()), 400)), next_step)
    })
}

pub fn line_at(text: &str, offset: usize) -> usize {
    text.bytes().take(offset).filter(|byte| *byte == b'\n').count() + 1
}
