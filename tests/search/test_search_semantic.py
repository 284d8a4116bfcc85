"""Search by meaning: with a tiny model made here, and with the default one."""

import json
import struct

import pytest
from support import ask, page, until

pytest.importorskip("onnxruntime")

from runbook_gateway.search.model import Embedder
from runbook_gateway.settings import cache_folder

FILES = {
    "tls.md": page("Certificate expiry", "Renew it when you see `x509: certificate has expired`."),
    "db.md": page("Disk full", "Grow the volume."),
    "queue.md": page("Queue backlog", "Add consumers."),
}
# As with the e5 models, any two texts are close.
VECTORS = {
    "[UNK]": (1, 0, 0),
    "certificate": (1, 0.6, 0),
    "insecure": (1, 0.6, 0),
    "disk": (1, 0, 0.6),
}
MEAN = {"1_Pooling/config.json": {"pooling_mode_mean_tokens": True, "pooling_mode_cls_token": False}}


def field(number, value):
    """In the Protocol Buffers encoding. Values and lengths here are all under 16,384."""
    if isinstance(value, int):
        return bytes([number << 3, value])
    if isinstance(value, str):
        value = value.encode()
    return bytes([number << 3 | 2, len(value) & 0x7F | 0x80, len(value) >> 7]) + value


def lookup_model():
    """An ONNX model that gives each token its row of VECTORS. The field numbers are those of onnx.proto."""
    float32 = 1
    int64 = 7

    def tensor(name, element_type):
        return field(1, name) + field(2, field(1, field(1, element_type)))

    numbers = b"".join(struct.pack("<3f", *vector) for vector in VECTORS.values())
    table = field(1, len(VECTORS)) + field(1, 3) + field(2, float32) + field(8, "table") + field(9, numbers)
    node = field(1, "table") + field(1, "input_ids") + field(2, "tokens") + field(4, "Gather")
    graph = field(1, node) + field(2, "lookup") + field(5, table)
    graph += field(11, tensor("input_ids", int64)) + field(12, tensor("tokens", float32))
    return field(1, 8) + field(7, graph) + field(8, field(2, 13))


def with_model(folder, configuration):
    vocabulary = {word: number for number, word in enumerate(VECTORS)}
    tokenizer = {
        "version": "1.0",
        "normalizer": {"type": "Lowercase"},
        "pre_tokenizer": {"type": "Whitespace"},
        "model": {"type": "WordLevel", "vocab": vocabulary, "unk_token": "[UNK]"},
    }
    folder.write({"../model/model.onnx": lookup_model()})
    for name, content in ({"tokenizer.json": tokenizer} | configuration).items():
        folder.write({f"../model/{name}": json.dumps(content)})
    folder.configure(search={"semantic": True, "model": "model"})
    return folder.write(FILES)


def search(folder, *arguments):
    return json.loads(folder.cli("search", "--json", *arguments).stdout)


@pytest.fixture
def embedded(monkeypatch):
    """The runbooks' texts that the model has been run on."""
    texts = []
    embed = Embedder.embed_document

    def recording(self, text):
        texts.append(text)
        return embed(self, text)

    monkeypatch.setattr(Embedder, "embed_document", recording)
    return texts


def test_another_models_scores_vouch_for_nothing(folder):
    result = search(with_model(folder, MEAN), "chocolate cake recipe")
    assert result["mode"] == "hybrid"
    assert {hit["match"] for hit in result["results"]} == {"weak"}


def test_another_model_still_ranks_by_meaning(folder):
    assert search(with_model(folder, MEAN), "insecure")["results"][0]["service"] == "tls"


def test_keywords_can_still_make_a_hit_strong(folder):
    assert search(with_model(folder, MEAN), "queue backlog")["results"][0]["match"] == "strong"


def test_meaning_keeps_to_the_service_asked_for(folder):
    result = search(with_model(folder, MEAN), "insecure disk", "--service", "db")
    assert [hit["service"] for hit in result["results"]] == ["db"]


@pytest.mark.parametrize(
    "pooling, direction",
    [
        ({"pooling_mode_mean_tokens": True}, (1, 0.3, 0.3)),
        ({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, (1, 0.6, 0)),
        ({"pooling_mode_lasttoken": True}, (1, 0, 0.6)),
        ({"pooling_mode": "max"}, (1, 0.6, 0.6)),
    ],
)
def test_pooling_is_the_models_own(folder, pooling, direction):
    with_model(folder, {"1_Pooling/config.json": pooling})
    vector = Embedder(str(folder.root / "model")).embed_query("certificate disk")
    assert (vector / vector[0]).tolist() == pytest.approx(direction)


def test_prefixes_are_the_models_own(folder):
    prompts = {"prompts": {"query": "certificate ", "passage": "disk "}}
    with_model(folder, MEAN | {"config_sentence_transformers.json": prompts})
    embedder = Embedder(str(folder.root / "model"))
    assert embedder.embed_query("other").nonzero()[0].tolist() == [0, 1]
    assert embedder.embed_document("other").nonzero()[0].tolist() == [0, 2]


@pytest.mark.parametrize(
    "configuration, reason",
    [
        ({}, "it has no 1_Pooling/config.json"),
        ({"1_Pooling/config.json": {"pooling_mode_weightedmean_tokens": True}}, "its pooling (weightedmean_tokens)"),
        (MEAN | {"modules.json": [{"type": "sentence_transformers.models.Dense"}]}, "it needs a Dense step"),
        (
            {
                "1_Pooling/config.json": {"pooling_mode": "mean", "include_prompt": False},
                "config_sentence_transformers.json": {"prompts": {"query": "query: "}},
            },
            "it leaves its prefix out",
        ),
    ],
)
def test_a_model_that_cannot_be_run_as_trained_is_refused_with_the_reason(folder, configuration, reason):
    result = with_model(folder, configuration).cli("search", "certificate", "--json")
    assert json.loads(result.stdout)["mode"] == "keyword"
    assert reason in result.stderr


def test_a_folder_with_no_model_leaves_keywords(folder):
    folder.write(FILES).configure(search={"semantic": True, "model": "runbooks"})
    result = folder.cli("search", "certificate", "--json")
    assert json.loads(result.stdout)["mode"] == "keyword"
    assert "cannot be used: it has no onnx/model.onnx" in result.stderr


def test_a_restart_embeds_only_new_text(folder, embedded):
    search(with_model(folder, MEAN), "disk")
    embedded.clear()
    search(folder.write({"db.md": page("Disk full", "Delete logs.")}), "disk")
    assert embedded == ["Disk full. Disk full: Delete logs."]


def test_a_changed_configuration_embeds_afresh(folder, embedded):
    search(with_model(folder, MEAN), "disk")
    first_time = len(embedded)
    search(with_model(folder, {"1_Pooling/config.json": {"pooling_mode": "cls"}}), "disk")
    assert len(embedded) == 2 * first_time


def test_damaged_vectors_cost_only_time(folder):
    expected = search(with_model(folder, MEAN), "insecure")
    [file] = (cache_folder() / "search").glob("vectors-*")
    file.write_bytes(file.read_bytes()[:100])
    assert search(folder, "insecure") == expected


def test_hidden_runbooks_do_not_sway_meaning(folder):
    def visible_results():
        view = folder.view("tls", "db")
        view.searcher.build_vectors(view.catalog, lambda done, total: True)
        return ask(view, "search_runbooks", query="insecure")

    with_model(folder, MEAN).write({"queue.md": None})
    alone = visible_results()
    folder.write({f"secret/{number}.md": page("Insecure", "insecure " * 20) for number in range(9)})
    assert visible_results() == alone
    assert alone["mode"] == "hybrid"


@pytest.mark.integration
@pytest.mark.extras
def test_the_default_model_finds_by_meaning_and_a_server_reuses_its_vectors(folder, live, embedded):
    query = "browsers warn that our HTTPS site is insecure"
    assert search(folder.write(FILES), query)["results"] == []
    folder.configure(search={"semantic": True})
    result = folder.cli("search", query)
    assert result.stdout.startswith("tls@")
    assert "Building vectors" in result.stderr
    assert search(folder, "chocolate cake recipe")["results"] == []

    embedded.clear()
    running = live(folder)
    until(lambda: running("search_runbooks", query=query)["mode"] == "hybrid")
    assert embedded == []
