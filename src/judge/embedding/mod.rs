//! Sentence embeddings, computed on this machine.

mod encoder;
mod model_files;
mod weights;

use rayon::prelude::*;
use rten_text::Tokenizer;

pub use model_files::{MODEL_NAME, ModelFiles};

use self::encoder::{Encoder, WIDTH};
use self::weights::Weights;
use crate::domain::error::{OrFail, Result};
use crate::domain::pattern;

/// A comment makes its point early, and the cost grows faster than the length.
const MAX_TOKENS: usize = 64;
const REFETCH: &str = "delete the model's folder, so that it is downloaded again";

/// A direction, scaled so that its largest part fills a byte.
pub type Vector = Vec<i8>;

pub struct Embedder {
    encoder: Encoder,
    tokenizer: Tokenizer,
}

impl Embedder {
    pub fn load(files: ModelFiles) -> Result<Self> {
        let attempt = "cannot load the embedding model";
        let encoder = Weights::read(&files.weights).and_then(Encoder::new).ok_or("a tensor is missing");
        let tokenizer = Tokenizer::from_json(&String::from_utf8_lossy(&files.tokenizer)).or_fail(attempt, REFETCH)?;
        Ok(Self { encoder: encoder.or_fail(attempt, REFETCH)?, tokenizer })
    }

    /// Each text runs alone. In a batch, the model's dynamic quantization would let texts affect each other, and two
    /// clones would disagree.
    pub fn embed(&self, texts: &[&str]) -> Result<Vec<Vector>> {
        let tokens = texts.iter().map(|text| self.tokens(text)).collect::<Result<Vec<_>>>()?;
        let encoder = &self.encoder;
        let vectors: Option<_> = tokens.par_iter().map(|tokens| Some(pooled(&encoder.encode(tokens)?))).collect();
        vectors.ok_or("its tensors do not fit each other").or_fail("the embedding model failed", REFETCH)
    }

    /// Splits words here and asks only for their pieces, as `Tokenizer::encode` panics on some long words.
    fn tokens(&self, text: &str) -> Result<Vec<u32>> {
        let attempt = "cannot tokenize a comment";
        let mark = |name| self.tokenizer.get_token_id(name).or_fail(attempt, REFETCH);
        let mut ids = vec![mark("[CLS]")?];
        let text = text.to_lowercase();
        for word in pattern!(r"[^\W_]+|\S").find_iter(&text).take(MAX_TOKENS) {
            ids.extend(self.tokenizer.model().encode(word.as_str()).or_fail(attempt, REFETCH)?);
        }
        ids.truncate(MAX_TOKENS - 1);
        ids.push(mark("[SEP]")?);
        Ok(ids)
    }
}

fn pooled(states: &[f32]) -> Vector {
    let mut sum = [0.0_f32; WIDTH];
    for token in states.chunks(WIDTH) {
        sum.iter_mut().zip(token).for_each(|(sum, part)| *sum += part);
    }
    let largest = sum.iter().fold(f32::MIN_POSITIVE, |largest, part| largest.max(part.abs()));
    sum.iter().map(|part| (part / largest * 127.0).round() as i8).collect()
}
