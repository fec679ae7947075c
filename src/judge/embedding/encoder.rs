//! MiniLM's six layers, on rten's kernels. A general ONNX runtime spends as long again between the kernels, since a
//! comment is short and the graph has hundreds of steps. The arithmetic is that of the graph.

use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions, PackedBMatrix, QuantParams};
use rten_simd::{SimdOp, SimdUnaryOp};
use rten_tensor::Matrix;
use rten_vecmath::{Gelu, MinMax, Normalize, NormalizeOptions, Softmax, Sum, SumSquareSub};

use super::weights::{Quantized, Weights};

pub const WIDTH: usize = 384;
const LAYERS: usize = 6;
const HEAD_WIDTH: usize = 32;
const EPSILON: f32 = 1e-12;

type ByteKernel = GemmExecutor<u8, i8, i32>;

pub struct Encoder {
    words: Quantized,
    segments: Quantized,
    positions: Quantized,
    norm: Norm,
    layers: Vec<Layer>,
    bytes: ByteKernel,
    floats: GemmExecutor,
}

struct Layer {
    query: Dense,
    key: Dense,
    value: Dense,
    attended: Dense,
    attended_norm: Norm,
    widen: Dense,
    narrow: Dense,
    norm: Norm,
}

impl Encoder {
    pub fn new(mut weights: Weights) -> Option<Self> {
        let (weights, bytes) = (&mut weights, ByteKernel::new());
        let layer = |at| {
            let name = |part: &str| format!("encoder.layer.{at}.{part}");
            Some(Layer {
                query: Dense::new(weights, &name("attention.self.query"), &bytes)?,
                key: Dense::new(weights, &name("attention.self.key"), &bytes)?,
                value: Dense::new(weights, &name("attention.self.value"), &bytes)?,
                attended: Dense::new(weights, &name("attention.output.dense"), &bytes)?,
                attended_norm: Norm::new(weights, &name("attention.output"))?,
                widen: Dense::new(weights, &name("intermediate.dense"), &bytes)?,
                narrow: Dense::new(weights, &name("output.dense"), &bytes)?,
                norm: Norm::new(weights, &name("output"))?,
            })
        };
        Some(Self {
            layers: (0..LAYERS).map(layer).collect::<Option<_>>()?,
            words: weights.quantized("embeddings.word_embeddings.weight")?,
            segments: weights.quantized("embeddings.token_type_embeddings.weight")?,
            positions: weights.quantized("embeddings.position_embeddings.weight")?,
            norm: Norm::new(weights, "embeddings")?,
            floats: GemmExecutor::new(),
            bytes,
        })
    }

    /// `WIDTH` numbers for each token.
    pub fn encode(&self, tokens: &[u32]) -> Option<Vec<f32>> {
        let mut states = Vec::with_capacity(tokens.len() * WIDTH);
        for (at, token) in tokens.iter().enumerate() {
            let parts = row(&self.words, *token as usize)?.zip(row(&self.segments, 0)?).zip(row(&self.positions, at)?);
            states.extend(parts.map(|((word, segment), position)| word + segment + position));
        }
        self.norm.apply(&mut states);
        for layer in &self.layers {
            let input = Bytes::of(&states);
            let [query, key, value] = [&layer.query, &layer.key, &layer.value].map(|it| it.apply(&input, &self.bytes));
            let attended = self.attend(&query?, &key?, &value?)?;
            add(&mut states, &layer.attended.apply(&Bytes::of(&attended), &self.bytes)?);
            layer.attended_norm.apply(&mut states);
            let mut wide = layer.widen.apply(&Bytes::of(&states), &self.bytes)?;
            Gelu {}.map_mut(&mut wide);
            add(&mut states, &layer.narrow.apply(&Bytes::of(&wide), &self.bytes)?);
            layer.norm.apply(&mut states);
        }
        Some(states)
    }

    fn attend(&self, query: &[f32], key: &[f32], value: &[f32]) -> Option<Vec<f32>> {
        let tokens = query.len() / WIDTH;
        let (mut scores, mut mixed) = (vec![0.0; tokens * tokens], vec![0.0; tokens * HEAD_WIDTH]);
        let mut attended = vec![0.0; query.len()];
        let multiply = |product: &mut [f32], a: Matrix<'_>, b: Matrix<'_>, alpha| {
            let options = GemmOptions { alpha, ..GemmOptions::default() };
            self.floats.gemm(product, GemmInputA::Unpacked(a), GemmInputB::Unpacked(b), options).ok()
        };
        for start in (0..WIDTH).step_by(HEAD_WIDTH) {
            let [query, key, value] = [query, key, value]
                .map(|all| Matrix::from_slice_with_strides([tokens, HEAD_WIDTH], &all[start..], [WIDTH, 1]).ok());
            multiply(&mut scores, query?, key?.transposed(), (HEAD_WIDTH as f32).sqrt().recip())?;
            scores.chunks_exact_mut(tokens).for_each(|row| _ = Softmax::new_mut(row).dispatch());
            multiply(&mut mixed, Matrix::try_from_data([tokens, tokens], &scores[..]).ok()?, value?, 1.0)?;
            for (whole, part) in attended.chunks_exact_mut(WIDTH).zip(mixed.chunks_exact(HEAD_WIDTH)) {
                whole[start..start + HEAD_WIDTH].copy_from_slice(part);
            }
        }
        Some(attended)
    }
}

/// The tables of embeddings have their zero at 128.
fn row(table: &Quantized, at: usize) -> Option<impl Iterator<Item = f32>> {
    let (bytes, scale) = (table.bytes.chunks_exact(WIDTH).nth(at)?, *table.scales.first()?);
    Some(bytes.iter().map(move |byte| (f32::from(*byte) - 128.0) * scale))
}

fn add(sums: &mut [f32], parts: &[f32]) {
    sums.iter_mut().zip(parts).for_each(|(sum, part)| *sum += part);
}

/// Numbers spread over a byte's range, as ONNX's DynamicQuantizeLinear does it.
struct Bytes {
    values: Vec<u8>,
    scale: f32,
    zero: u8,
}

impl Bytes {
    fn of(numbers: &[f32]) -> Self {
        /// Adding this leaves a number's nearest integer in the low bits. Unlike `round`, that vectorizes everywhere.
        const SHIFT: f32 = 12_582_912.0;
        let (least, most) = MinMax::new(numbers).dispatch();
        let scale = (most.max(0.0) - least.min(0.0)) / 255.0;
        let (zero, inverse) = ((-least.min(0.0) / scale).round_ties_even() as u8, scale.recip());
        let offset = i32::from(zero) - SHIFT.to_bits().cast_signed();
        let byte = |number: &f32| (number * inverse + SHIFT).to_bits().cast_signed().wrapping_add(offset).clamp(0, 255);
        Self { values: numbers.iter().map(|number| byte(number) as u8).collect(), scale, zero }
    }
}

struct Dense {
    matrix: PackedBMatrix<i8>,
    inputs: usize,
    scales: Vec<f32>,
    bias: Vec<f32>,
}

impl Dense {
    fn new(weights: &mut Weights, name: &str, kernel: &ByteKernel) -> Option<Self> {
        let (Quantized { bytes, scales }, bias) = (weights.matrix(name)?, weights.floats(&format!("{name}.bias"))?);
        let (inputs, signed) =
            (bytes.len().checked_div(bias.len())?, Vec::from_iter(bytes.into_iter().map(u8::cast_signed)));
        let matrix = kernel.prepack_b(Matrix::try_from_data([inputs, bias.len()], &signed[..]).ok()?);
        Some(Self { matrix, inputs, scales, bias })
    }

    fn apply(&self, input: &Bytes, kernel: &ByteKernel) -> Option<Vec<f32>> {
        let tokens = input.values.len() / self.inputs;
        let (mut sums, zeros) = (vec![0; tokens * self.bias.len()], vec![input.zero; tokens]);
        let values = GemmInputA::Unpacked(Matrix::try_from_data([tokens, self.inputs], &input.values[..]).ok()?);
        let options = GemmOptions { a_quant: Some(QuantParams { zero_point: &zeros }), ..GemmOptions::default() };
        kernel.gemm(&mut sums, values, GemmInputB::Packed(&self.matrix), options).ok()?;
        let mut output = Vec::with_capacity(sums.len());
        for row in sums.chunks_exact(self.bias.len()) {
            let columns = row.iter().zip(&self.scales).zip(&self.bias);
            output.extend(columns.map(|((sum, scale), bias)| *sum as f32 * (input.scale * scale) + bias));
        }
        Some(output)
    }
}

struct Norm {
    scales: Vec<f32>,
    bias: Vec<f32>,
}

impl Norm {
    fn new(weights: &mut Weights, name: &str) -> Option<Self> {
        let [scales, bias] = ["weight", "bias"].map(|part| weights.floats(&format!("{name}.LayerNorm.{part}")));
        Some(Self { scales: scales?, bias: bias? })
    }

    fn apply(&self, states: &mut [f32]) {
        for state in states.chunks_exact_mut(WIDTH) {
            let mean = Sum::new(state).dispatch() / WIDTH as f32;
            let variance = SumSquareSub::new(state, mean).dispatch() / WIDTH as f32;
            let options = NormalizeOptions {
                pre_scale_bias: mean,
                scale: (variance + EPSILON).sqrt().recip(),
                element_scale: Some(&self.scales),
                bias: 0.0,
                element_bias: Some(&self.bias),
            };
            Normalize::new_mut(state, options).dispatch();
        }
    }
}
