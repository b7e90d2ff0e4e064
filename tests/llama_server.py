"""llama.cpp's server on loopback, with a small chat model converted to its GGUF format."""

import json
import os
import re
import shutil
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

from tenacity import retry, stop_after_delay, wait_fixed

# `.ci/run` installs it here.
SERVER_PATH = shutil.which(
    "llama-server", path=f"{os.environ['PATH']}:{Path(__file__).parents[1]}/.venv/llama.cpp/bin"
)


def convert_to_gguf(model_directory, output_path):
    """Convert SmolLM2, a Llama model with a byte-level BPE tokenizer, to 8-bit GGUF."""
    import gguf
    from safetensors.torch import load_file

    config = json.loads((model_directory / "config.json").read_text())
    tokenizer = json.loads((model_directory / "tokenizer.json").read_text())
    writer = gguf.GGUFWriter(output_path, "llama")
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])

    vocabulary = tokenizer["model"]["vocab"]
    tokens = sorted(vocabulary, key=vocabulary.get)
    special_tokens = {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [
            gguf.TokenType.CONTROL if token in special_tokens else gguf.TokenType.NORMAL
            for token in tokens
        ]
    )
    gguf.SpecialVocab(model_directory, load_merges=True).add_to_gguf(writer, quiet=True)

    tensor_name_map = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    head_size = config["hidden_size"] // config["num_attention_heads"]
    for name, tensor in load_file(model_directory / "model.safetensors").items():
        weights = tensor.float().numpy()
        if re.search("[qk]_proj", name):  # llama.cpp interleaves the rotary dimensions.
            halves = weights.reshape(-1, 2, head_size // 2, weights.shape[1])
            weights = halves.swapaxes(1, 2).reshape(weights.shape)
        data_type = gguf.GGMLQuantizationType["Q8_0" if weights.ndim == 2 else "F32"]
        gguf_name = tensor_name_map.get_name(name, try_suffixes=[".weight"])
        writer.add_tensor(gguf_name, gguf.quantize(weights, data_type), raw_dtype=data_type)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@retry(stop=stop_after_delay(120), wait=wait_fixed(0.2), reraise=True)
def _wait_until_ready(port):
    build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{port}/health").close()


@contextmanager
def run_llama_server(model_path, port, log_path):
    options = ["--host", "127.0.0.1", "--port", str(port), "--threads", "1", "--parallel", "1"]
    command = [SERVER_PATH, "--model", model_path, "--ctx-size", "512", "--verbose", *options]
    with log_path.open("w") as log, subprocess.Popen(command, stdout=log, stderr=log) as process:
        try:
            _wait_until_ready(port)
            yield process
        finally:
            process.kill()
