//! Takes the tensors out of the model's file. Its checksum was verified, so its names and shapes are known.

use std::collections::HashMap;

use rten_onnx::onnx::{ModelProto, TensorProto};

pub struct Weights {
    tensors: HashMap<String, TensorProto>,
    /// The exporter gave the matrices numbers. This has each one's, by the name of the step that uses it.
    matrices: HashMap<String, String>,
}

/// Whole numbers, and what they are multiplied by: one scale for all, or one for each column.
pub struct Quantized {
    pub bytes: Vec<u8>,
    pub scales: Vec<f32>,
}

impl Weights {
    pub fn read(file: &[u8]) -> Option<Self> {
        let graph = ModelProto::parse_buf(file).ok()?.graph?;
        let matrices = graph.node.into_iter().filter_map(|node| {
            let step = node.name?.strip_suffix("/MatMul_quant")?.trim_start_matches('/').replace('/', ".");
            Some((step, node.input.get(1)?.strip_suffix("_quantized")?.to_owned()))
        });
        let tensors = graph.initializer.into_iter().filter_map(|tensor| Some((tensor.name.clone()?, tensor)));
        Some(Self { matrices: matrices.collect(), tensors: tensors.collect() })
    }

    pub fn floats(&mut self, name: &str) -> Option<Vec<f32>> {
        let TensorProto { raw_data, float_data, .. } = self.tensors.remove(name)?;
        let from_bytes = |bytes: Vec<u8>| bytes.as_chunks().0.iter().map(|float| f32::from_le_bytes(*float)).collect();
        Some(raw_data.map_or(float_data, |bytes| from_bytes(bytes.into_inner())))
    }

    pub fn quantized(&mut self, name: &str) -> Option<Quantized> {
        let bytes = self.tensors.remove(&format!("{name}_quantized"))?.raw_data?.into_inner();
        Some(Quantized { bytes, scales: self.floats(&format!("{name}_scale"))? })
    }

    pub fn matrix(&mut self, step: &str) -> Option<Quantized> {
        let name = self.matrices.remove(step)?;
        self.quantized(&name)
    }
}
