"""An embedding model in ONNX form, run as its own sentence-transformers configuration says. Needs the extra."""

import hashlib
import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from tokenizers import Tokenizer, Truncation

from runbook_gateway.search.postings import Array
from runbook_gateway.settings import SearchSettings

_DEFAULT_MODEL = SearchSettings().model
# The default model's full and int8 files, by which a copy of it in a folder is recognised.
_DEFAULT_MODEL_DIGESTS = (
    "759c3cd2b7fe7e93933ad23c4c9181b7396442a2ed746ec7c1d46192c469c46e",
    "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
)
_INT8_FILE = "onnx/model_quantized.onnx"
_MODEL_FILES = ("onnx/model.onnx", "model.onnx", _INT8_FILE, "model_quantized.onnx")
_MAX_TOKENS = 256
_MODULES = ("Transformer", "Pooling", "Normalize")
# Older configurations have a flag for each way of pooling, and newer ones its name.
_POOLING_NAMES = {"mean_tokens": "mean", "cls_token": "cls", "max_tokens": "max", "lasttoken": "lasttoken"}
_DOCUMENT_PROMPTS = ("document", "passage", "corpus")


class UnusableModel(Exception):
    pass


@dataclass(frozen=True)
class ModelConventions:
    """How a model was trained to be used. The defaults are the default model's, whose files do not say."""

    pooling: str = "mean"
    query_prefix: str = ""
    document_prefix: str = ""
    max_tokens: int = _MAX_TOKENS


class Embedder:
    def __init__(self, name: str) -> None:
        """`name` is a folder, or a model on Hugging Face."""
        model = _required_file(name, (_INT8_FILE,) if name == _DEFAULT_MODEL else _MODEL_FILES)
        tokenizer = _required_file(name, ("tokenizer.json",))
        digest = _digest(model)
        # Each model has its own scale of cosines, and only the default one's was measured.
        self.is_calibrated = name == _DEFAULT_MODEL or digest in _DEFAULT_MODEL_DIGESTS
        self._usage = ModelConventions() if self.is_calibrated else _configured_usage(name)
        # Changes whenever a text's vector may.
        self.version = f"{digest} {_digest(tokenizer)} {self._usage!a}"

        options = onnxruntime.SessionOptions()
        # One thread, so that building vectors leaves a core for reads.
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
        self._inputs = [item.name for item in self._session.get_inputs()]
        self._tokenizer = Tokenizer.from_file(tokenizer).compile()

    def embed_query(self, text: str) -> Array:
        return self._embed(self._usage.query_prefix + text)

    def embed_document(self, text: str) -> Array:
        return self._embed(self._usage.document_prefix + text)

    def _embed(self, text: str) -> Array:
        # One text at a time: on a CPU, padding a batch costs more than batching saves.
        encoded = self._tokenizer.encode(text, padding=None, truncation=Truncation(self._usage.max_tokens))
        ids = np.array([encoded.ids], np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        outputs = self._session.run(None, {name: inputs[name] for name in self._inputs})
        [tokens] = outputs[0]
        if tokens.ndim != 2:
            raise UnusableModel("its first output is not a vector for each token")
        return unit_vector(_pooled(tokens, self._usage.pooling))


def unit_vector(vector: Array) -> Array:
    return np.asarray(vector / np.linalg.norm(vector), np.float32)


def _pooled(tokens: Array, pooling: str) -> Any:
    if pooling == "cls":
        return tokens[0]
    if pooling == "lasttoken":
        return tokens[-1]
    if pooling == "max":
        return tokens.max(axis=0)
    return tokens.mean(axis=0)


def _configured_usage(name: str) -> ModelConventions:
    pooling_folder = "1_Pooling"
    for module in _configuration(name, "modules.json") or []:
        kind = module["type"].rpartition(".")[2]
        if kind not in _MODULES:
            raise UnusableModel(f"it needs a {kind} step, which is not supported")
        if kind == "Pooling":
            pooling_folder = module["path"]
    pooling = _configuration(name, f"{pooling_folder}/config.json")
    if pooling is None:
        raise UnusableModel(f"it has no {pooling_folder}/config.json to say how it pools its output")

    prompts = (_configuration(name, "config_sentence_transformers.json") or {}).get("prompts") or {}
    if any(prompts.values()) and not pooling.get("include_prompt", True):
        raise UnusableModel("it leaves its prefix out when pooling, which is not supported")
    document_prefixes = [prompts[key] for key in _DOCUMENT_PROMPTS if prompts.get(key)]
    limits = _configuration(name, "sentence_bert_config.json") or {}
    return ModelConventions(
        pooling=_pooling_name(pooling),
        query_prefix=prompts.get("query") or "",
        document_prefix=document_prefixes[0] if document_prefixes else "",
        max_tokens=min(_MAX_TOKENS, limits.get("max_seq_length") or _MAX_TOKENS),
    )


def _pooling_name(configuration: dict[str, Any]) -> str:
    names = []
    for key, value in configuration.items():
        if key == "pooling_mode":
            names.append(str(value))
        elif key.startswith("pooling_mode_") and value:
            flag = key.removeprefix("pooling_mode_")
            names.append(_POOLING_NAMES.get(flag, flag))
    if len(names) != 1 or names[0] not in _POOLING_NAMES.values():
        supported = ", ".join(_POOLING_NAMES.values())
        raise UnusableModel(f"its pooling ({', '.join(names) or 'none'}) is not one of {supported}")
    return names[0]


def _configuration(name: str, file: str) -> Any:
    """None if the model has no such file."""
    path = _file(name, file)
    if path is None:
        return None
    try:
        return json.loads(Path(path).read_bytes())
    except ValueError as error:
        raise UnusableModel(f"its {file} is not JSON: {error}") from None


def _required_file(name: str, choices: tuple[str, ...]) -> str:
    for file in choices:
        if path := _file(name, file):
            return path
    raise UnusableModel(f"it has no {choices[0]}")


def _file(name: str, file: str) -> str | None:
    """Its path on this machine, or None if the model has no such file."""
    if os.path.isdir(name):
        path = os.path.join(name, file)
        return path if os.path.isfile(path) else None
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import EntryNotFoundError, LocalEntryNotFoundError

    # Once a file is here, or is known not to exist, an outage of the hub must not hold search up.
    cached = try_to_load_from_cache(name, file)
    if cached is not None:
        return cached if isinstance(cached, str) else None
    try:
        return hf_hub_download(name, file)
    except LocalEntryNotFoundError:
        # The hub could not be asked, so the file may well exist.
        raise
    except EntryNotFoundError:
        return None


def _digest(path: str) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
