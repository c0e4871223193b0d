"""Damaged backbones. The hub is a server on this computer that has the published weights."""

import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from embryo_core.models import backbones
from embryo_core.training.export_backbone import WEIGHTS, find_weights

BACKBONE = backbones.BACKBONES["mobilenetv2"]
PINNED = f"/timm/{BACKBONE.timm_name}/resolve/{BACKBONE.revision}/{WEIGHTS}"
CROPS = np.random.default_rng(0).normal(size=(1, BACKBONE.side, BACKBONE.side)).astype(np.float32)


def altered(content):
    """Among the weights, where ONNX Runtime would notice nothing."""
    middle = len(content) // 2
    return content[:middle] + bytes(1000) + content[middle + 1000 :]


DAMAGE = {
    "emptied": lambda content: b"",
    "truncated": lambda content: content[:-1],
    "altered": altered,
}


@pytest.fixture
def asked_of_hub(tmp_path, monkeypatch):
    weights = find_weights(BACKBONE).read_bytes()
    asked = []

    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            asked.append((self.command, self.path, self.headers["Authorization"]))
            self.send_response(200)
            self.send_header("X-Repo-Commit", BACKBONE.revision)
            self.send_header("ETag", BACKBONE.sha256)
            self.send_header("Content-Length", str(len(weights)))
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            self.wfile.write(weights)

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{hub.server_port}")
        monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setenv("HF_TOKEN", "the-users-own")
        monkeypatch.delenv(backbones.FOLDER_VARIABLE, raising=False)
        yield asked
        hub.shutdown()


@pytest.fixture
def true_embedding(tmp_path, monkeypatch):
    """Leaves a copy of the exported backbone, in a cache of the test's own."""
    embedding = BACKBONE.embed(CROPS)
    (tmp_path / "backbones").mkdir()
    for path in (BACKBONE.path, BACKBONE.digest_path):
        shutil.copy(path, tmp_path / "backbones")
    monkeypatch.setenv("EMBRYO_CACHE", str(tmp_path))
    return embedding


@pytest.mark.usefixtures("true_embedding")
@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_any_damage_to_an_export_is_noticed(damage):
    assert BACKBONE.is_exported()
    BACKBONE.path.write_bytes(damage(BACKBONE.path.read_bytes()))
    assert not BACKBONE.is_exported()


@pytest.mark.slow
def test_a_damaged_export_is_rebuilt_and_damaged_weights_are_fetched_again(
    true_embedding, asked_of_hub, tmp_path
):
    repository = tmp_path / f"hub/models--timm--{BACKBONE.timm_name}"
    downloaded = repository / "snapshots" / BACKBONE.revision / WEIGHTS
    blob = repository / "blobs" / BACKBONE.sha256
    for path in (downloaded, blob):
        path.parent.mkdir(parents=True)
    blob.write_bytes(b"cut short")
    downloaded.symlink_to(blob)
    BACKBONE.path.write_bytes(altered(BACKBONE.path.read_bytes()))

    np.testing.assert_allclose(BACKBONE.embed(CROPS), true_embedding, atol=1e-5)
    assert BACKBONE.is_exported()
    assert asked_of_hub == [("HEAD", PINNED, None), ("GET", PINNED, None)]
