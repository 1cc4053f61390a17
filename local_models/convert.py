"""Convert safetensors to a quantised GGUF file. Enough for SmolLM2 and SmolLM3, and no more.

The same input gives the same bytes.
"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray

from local_models import SetupError

FILES = ["config.json", "tokenizer.json", "tokenizer_config.json", "model*.safetensors"]

# For each architecture, GGUF's name for the rule that splits text before tokens are merged.
PRE_TOKENIZERS = {"llama": "smollm", "smollm3": "smaug-bpe"}


def convert(folder: Path, target: Path, quantisation: str) -> None:
    """`folder` holds `FILES`, and `quantisation` is "Q4_0" or "Q8_0"."""
    config = _read_json(folder / "config.json")
    writer = gguf.GGUFWriter(target, config["model_type"])
    writer.add_file_type(gguf.LlamaFileType[f"MOSTLY_{quantisation}"])
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    _add_shape(writer, config)
    _add_tokenizer(writer, folder, config)
    _add_weights(writer, folder, config, gguf.GGMLQuantizationType[quantisation])
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def _add_shape(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])


def _add_tokenizer(writer: gguf.GGUFWriter, folder: Path, config: dict[str, Any]) -> None:
    tokenizer = _read_json(folder / "tokenizer.json")
    vocabulary, merges = tokenizer["model"]["vocab"], tokenizer["model"]["merges"]
    types = dict.fromkeys(vocabulary, gguf.TokenType.NORMAL)
    for added in tokenizer["added_tokens"]:
        vocabulary[added["content"]] = added["id"]
        types[added["content"]] = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
    tokens = sorted(vocabulary, key=vocabulary.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(PRE_TOKENIZERS[config["model_type"]])
    writer.add_token_list(tokens)
    writer.add_token_types([types[token] for token in tokens])
    writer.add_token_merges([merge if isinstance(merge, str) else " ".join(merge) for merge in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    # For llama.cpp's server. Ollama is given a template when the model is created.
    if template := _read_json(folder / "tokenizer_config.json").get("chat_template"):
        writer.add_chat_template(template)


def _add_weights(
    writer: gguf.GGUFWriter, folder: Path, config: dict[str, Any], quantisation: gguf.GGMLQuantizationType
) -> None:
    # SmolLM3 names its tensors as Llama does.
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    for shard in sorted(folder.glob("model*.safetensors")):
        for source_name, weights in _tensors(shard):
            name = names.get_name(source_name, try_suffixes=(".weight",))
            if name is None:
                raise SetupError(f"{shard}: GGUF has no name for the tensor {source_name}")
            if count := heads.get(source_name.split(".")[-2]):
                weights = weights[_interleaved(len(weights), count)]
            if weights.ndim == 1:
                stored_as = gguf.GGMLQuantizationType.F32
            elif name in ("token_embd.weight", "output.weight"):
                stored_as = gguf.GGMLQuantizationType.Q8_0  # Rounding here changes the logits directly.
            else:
                stored_as = quantisation
            writer.add_tensor(name, gguf.quantize(weights, stored_as), raw_dtype=stored_as)


def _tensors(path: Path) -> Iterator[tuple[str, NDArray[np.float32]]]:
    """numpy has no bfloat16, but one is the upper half of a float32."""
    with path.open("rb") as file:
        index_size = int.from_bytes(file.read(8), "little")
        index = json.loads(file.read(index_size))
    index.pop("__metadata__", None)
    for name, entry in index.items():
        if entry["dtype"] != "BF16":
            raise SetupError(f"{path}: {name} is {entry['dtype']}, and only BF16 can be converted")
        first, last = entry["data_offsets"]
        halves = np.fromfile(path, "<u2", count=(last - first) // 2, offset=8 + index_size + first)
        words = np.left_shift(halves, 16, dtype=np.uint32)
        yield name, words.view(np.float32).reshape(entry["shape"])


def _interleaved(rows: int, heads: int) -> list[int]:
    """The source rotates row i of a head with row i + half; llama.cpp rotates neighbours."""
    size = rows // heads
    return [head * size + i // 2 + i % 2 * (size // 2) for head in range(heads) for i in range(size)]
