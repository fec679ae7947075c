//! Sentence embeddings, computed on this machine.

mod model_files;

use std::sync::Arc;

use rayon::prelude::*;
use rten::{Model, ModelOptions, NodeId, RunOptions, ThreadPool};
use rten_tensor::NdTensor;
use rten_tensor::prelude::*;
use rten_text::Tokenizer;

pub use model_files::{MODEL_NAME, ModelFiles};

use crate::domain::error::{OrFail, Result};
use crate::domain::pattern;

/// A comment makes its point early, and the cost grows faster than the length.
const MAX_TOKENS: usize = 64;
const REFETCH: &str = "delete the model's folder, so that it is downloaded again";

/// A direction, scaled so that its largest part fills a byte.
pub type Vector = Vec<i8>;

pub struct Embedder {
    model: Model,
    tokenizer: Tokenizer,
    inputs: [NodeId; 3],
    output: NodeId,
}

impl Embedder {
    pub fn load(files: ModelFiles) -> Result<Self> {
        let attempt = "cannot load the embedding model";
        let model = ModelOptions::with_all_ops().prepack_weights(true).load(files.weights).or_fail(attempt, REFETCH)?;
        let tokenizer = Tokenizer::from_json(&String::from_utf8_lossy(&files.tokenizer)).or_fail(attempt, REFETCH)?;
        let node = |name| model.node_id(name).or_fail(attempt, REFETCH);
        let inputs = [node("input_ids")?, node("attention_mask")?, node("token_type_ids")?];
        Ok(Self { inputs, output: node("last_hidden_state")?, model, tokenizer })
    }

    /// Each text runs alone, one to a core. In a batch, the model's dynamic quantization would let texts affect
    /// each other, and two clones would disagree.
    pub fn embed(&self, texts: &[&str]) -> Result<Vec<Vector>> {
        let encoded = texts.iter().map(|text| self.encode(text)).collect::<Result<Vec<_>>>()?;
        let Self { model, inputs, output, .. } = self;
        thread_local!(static POOL: Arc<ThreadPool> = Arc::new(ThreadPool::with_num_threads(1)));
        encoded.into_par_iter().map(|ids| run(model, *inputs, *output, ids, POOL.with(Arc::clone))).collect()
    }

    /// Splits words here and asks only for their pieces, as `Tokenizer::encode` panics on some long words.
    fn encode(&self, text: &str) -> Result<Vec<i32>> {
        let attempt = "cannot tokenize a comment";
        let mark = |name| self.tokenizer.get_token_id(name).or_fail(attempt, REFETCH);
        let mut ids = vec![mark("[CLS]")?];
        let text = text.to_lowercase();
        for word in pattern!(r"[^\W_]+|\S").find_iter(&text).take(MAX_TOKENS) {
            ids.extend(self.tokenizer.model().encode(word.as_str()).or_fail(attempt, REFETCH)?);
        }
        ids.truncate(MAX_TOKENS - 1);
        ids.push(mark("[SEP]")?);
        Ok(ids.into_iter().map(u32::cast_signed).collect())
    }
}

fn run(model: &Model, inputs: [NodeId; 3], output: NodeId, ids: Vec<i32>, pool: Arc<ThreadPool>) -> Result<Vector> {
    let attempt = "the embedding model failed";
    let shape = [1, ids.len()];
    let values = [NdTensor::from_data(shape, ids), NdTensor::full(shape, 1), NdTensor::full(shape, 0)];
    let options = RunOptions::default().with_thread_pool(Some(pool));
    let inputs = inputs.into_iter().zip(values.map(Into::into)).collect();
    let [states] = model.run_n(inputs, [output], Some(options)).or_fail(attempt, REFETCH)?;
    let states = NdTensor::<f32, 3>::try_from(states).or_fail(attempt, REFETCH)?;
    let mut sum = vec![0.0_f32; states.size(2)];
    for token in states.to_vec().chunks(sum.len()) {
        sum.iter_mut().zip(token).for_each(|(sum, part)| *sum += part);
    }
    let largest = sum.iter().fold(f32::MIN_POSITIVE, |largest, part| largest.max(part.abs()));
    Ok(sum.iter().map(|part| (part / largest * 127.0).round() as i8).collect())
}
