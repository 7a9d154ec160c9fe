"""all-MiniLM-L6-v2 in its ONNX build: the mean of a text's tokens, at unit length."""

from functools import cache

import numpy as np

_MODEL = "Xenova/all-MiniLM-L6-v2"
DIMENSIONS = 384
MOST_TOKENS = 128  # as its tokenizer.json says


@cache
def _loaded():
    from huggingface_hub import hf_hub_download
    from onnxruntime import InferenceSession, SessionOptions
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(hf_hub_download(_MODEL, "tokenizer.json")).compile()
    options = SessionOptions()
    options.intra_op_num_threads = 1
    return tokenizer, InferenceSession(hf_hub_download(_MODEL, "onnx/model.onnx"), options)


@cache
def pooled(text):
    """Before it is scaled to unit length."""
    tokenizer, model = _loaded()
    ids = np.array([tokenizer.encode(text, padding=None).ids])
    inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
    return model.run(None, inputs)[0][0].mean(axis=0)


def minilm(text):
    return (pooled(text) / np.linalg.norm(pooled(text))).tolist()
