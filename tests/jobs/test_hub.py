import io
import socket
import threading
import time

import datasets
import polars as pl
import pytest
from hub_server import HubServer, compute_commit
from huggingface_hub import constants

from crosslingo.errors import UserError
from crosslingo.jobs.hub import MAX_ATTEMPTS, fetch_dataset, fetch_model

WEIGHTS = b"weights" * 1000
DATASET_CARD = b"""---
configs:
- {config_name: de, data_files: [{split: train, path: de/a.tsv}, {split: test, path: de/b.tsv}]}
- {config_name: fr, data_files: [{split: train, path: fr/a.tsv}]}
---"""
DATA_FILES = {
    f"{name}.tsv": f"text\tlabel\n{name}\t1\n".encode() for name in ("de/a", "de/b", "fr/a")
}


@pytest.fixture
def hub(monkeypatch, tmp_path):
    """The mock hub, the only reachable address. `delays` records `time.sleep` durations."""
    server = HubServer()
    server.delays = []
    server.repositories["lab/model"] = {"main": {"model.safetensors": WEIGHTS}}
    server.repositories["lab/data"] = {"main": {"README.md": DATASET_CARD, **DATA_FILES}}
    get_address_info = socket.getaddrinfo

    def resolve_server_address(host, port, *arguments, **options):
        assert (host, port) == server.server_address
        return get_address_info(host, port, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", resolve_server_address)
    monkeypatch.setattr(time, "sleep", server.delays.append)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    url_template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, server.url)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", url_template)
    monkeypatch.setattr(constants, "ENDPOINT", server.url)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "datasets")
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


@pytest.fixture
def fetch_texts(tmp_path):
    def fetch_by_split(name, config=None, splits=None, revision=None):
        row_counts, _ = fetch_dataset(name, tmp_path / "out", config, splits, revision)
        return {
            split: pl.read_parquet(tmp_path / f"out/{split}.parquet")["text"].to_list()
            for split in row_counts
        }

    return fetch_by_split


def test_a_rate_limit_is_retried_after_the_requested_delay(hub):
    hub.rate_limited_count = 2
    snapshot = fetch_model("lab/model", None)
    assert (snapshot / "model.safetensors").read_bytes() == WEIGHTS
    assert (snapshot.name, hub.delays) == (compute_commit("main"), [7, 7])


def test_truncated_download_is_retried(hub):
    hub.truncated_count = 8  # More than the client's own retries.
    assert (fetch_model("lab/model", None) / "model.safetensors").read_bytes() == WEIGHTS


@pytest.mark.parametrize(
    ("fault", "message"),
    [("rate_limited_count", "HTTP 429.*hf auth login"), ("truncated_count", "cut short")],
)
def test_persistent_fault_raises_user_error(hub, fault, message):
    setattr(hub, fault, 100 * MAX_ATTEMPTS)
    with pytest.raises(UserError, match=message):
        fetch_model("lab/model", None)


def test_missing_model_or_revision_raises_without_retries(hub):
    with pytest.raises(UserError, match=r"`lab/gone`.*withdrawn"):
        fetch_model("lab/gone", None)
    with pytest.raises(UserError, match="no revision `v2`"):
        fetch_model("lab/model", "v2")
    assert hub.delays == []


def test_only_the_requested_files_are_downloaded(hub, fetch_texts):
    hub.rate_limited_count = 1
    assert fetch_texts("lab/data", "de", ["test"]) == {"test": ["de/b"]}
    assert set(hub.download_counts) == {"README.md", "de/b.tsv"}
    with pytest.raises(UserError, match=r"lab/data.*\['de', 'fr'\].*`config`"):
        fetch_texts("lab/data")


def test_offline_uses_the_hubs_cache_if_it_has_the_files(hub, fetch_texts, monkeypatch):
    fetch_texts("lab/data", "de")
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert fetch_texts("lab/data", "de") == {"train": ["de/a"], "test": ["de/b"]}
    with pytest.raises(UserError, match="not in the hub's cache, and the hub cannot be reached"):
        fetch_texts("lab/data", "fr")


def test_offline_mode_uses_load_dataset_cache(hub, fetch_texts, monkeypatch, tmp_path):
    (tmp_path / "mirror/data").mkdir(parents=True)
    (tmp_path / "mirror/data/train.jsonl").write_text('{"text": "A."}\n')
    datasets.load_dataset_builder(str(tmp_path / "mirror/data")).download_and_prepare()
    (tmp_path / "datasets/data").rename(tmp_path / "datasets/lab___data")
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert fetch_texts("lab/data") == {"train": ["A."]}


def encode_parquet(text):
    pl.DataFrame({"text": [text]}).write_parquet(buffer := io.BytesIO())
    return buffer.getvalue()


def test_a_script_is_replaced_by_one_configuration_of_its_parquet_export(hub, fetch_texts):
    branches = hub.repositories["lab/old"] = {"main": {"old.py": b"raise SystemExit"}}
    with pytest.raises(UserError, match="is a loading script"):
        fetch_texts("lab/old")
    paths = [
        "scores/train/0000.parquet",
        "scores/test/0000.parquet",
        "phenomena/train/0000.parquet",
    ]
    branches["refs/convert/parquet"] = {path: encode_parquet(path) for path in paths}
    expected = {"train": paths[:1], "test": paths[1:2]}
    assert fetch_texts("lab/old", "scores") == expected
    assert set(hub.download_counts) == set(paths[:2])
    assert fetch_texts("lab/old", "scores", revision="refs/convert/parquet") == expected
    with pytest.raises(UserError, match="Choose from: phenomena, scores"):
        fetch_texts("lab/old")
