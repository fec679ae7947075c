"""Embeds the JSON list on stdin with onnxruntime, as precedent would, and prints the CPU time and the vectors."""

import importlib
import json
import sys
import time

# These are installed only where this file runs.
numpy, onnxruntime, tokenizers = map(importlib.import_module, ("numpy", "onnxruntime", "tokenizers"))
MAX_TOKENS = 64

folder, texts = sys.argv[1], json.load(sys.stdin)
began = time.process_time()
options = onnxruntime.SessionOptions()
options.intra_op_num_threads = options.inter_op_num_threads = 1
session = onnxruntime.InferenceSession(f"{folder}/onnx/model_quantized.onnx", options, ["CPUExecutionProvider"])
tokenizer = tokenizers.Tokenizer.from_file(f"{folder}/tokenizer.json")
vectors = []
for text in texts:
    encoding = tokenizer.encode(text)
    ids = [token for token, real in zip(encoding.ids, encoding.attention_mask, strict=True) if real]
    row = numpy.array([ids[:-1][: MAX_TOKENS - 1] + ids[-1:]], dtype=numpy.int64)
    inputs = {"input_ids": row, "attention_mask": numpy.ones_like(row), "token_type_ids": numpy.zeros_like(row)}
    vectors.append(session.run(["last_hidden_state"], inputs)[0][0].sum(axis=0))
json.dump({"seconds": time.process_time() - began, "vectors": [vector.tolist() for vector in vectors]}, sys.stdout)
