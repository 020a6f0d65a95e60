"""Models by name, against a Hub on loopback."""

import json
import os
import ssl
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.conftest import IMAGES, MODEL, ROOT, Dgprobe
from tests.end_to_end.hub import Hub, address
from tests.reference import checkpoints

FILES = {str(p.relative_to(MODEL)): p.read_bytes() for p in MODEL.rglob("*") if p.is_file()}
WEIGHTS = "unet/diffusion_pytorch_model.safetensors"
TOKEN = "hf_madeUpForThisTest"


@pytest.fixture
def hub(monkeypatch, tmp_path):
    hub = Hub()
    hub.commit(FILES)
    monkeypatch.setenv("HF_ENDPOINT", address(hub.front) + "/")
    monkeypatch.setenv("HF_HOME", str(tmp_path / "home"))
    monkeypatch.delenv("HF_HUB_OFFLINE")
    yield hub
    hub.close()


def load(dgprobe, *arguments, name="org/model", **options):
    text = f"nodes: {{model: {{stage: load_model, with: {{source: '{name}'}}, publish: true}}}}"
    return dgprobe.experiment(text, *arguments, **options)


def python_download(files, **environment):
    code = "import sys, huggingface_hub as h\n"
    code += "for f in sys.argv[1:]: h.hf_hub_download('org/model', f)"
    subprocess.run([sys.executable, "-c", code, *files], env=os.environ | environment, check=True)


def test_a_probe_by_name_equals_one_by_folder_and_records_the_commit(hub, dgprobe):
    by_name = dgprobe.probe(IMAGES / "sneaker.png", model="org/model", quantities="lid_pca")
    origin = f"org/model@{hub.references['main']}"
    assert by_name.summary["models"] == [origin]
    assert origin in (by_name.out / "report.html").read_text()
    assert "4.5 of 4.5 MB" in by_name.stderr
    by_folder = dgprobe.probe(IMAGES / "sneaker.png", quantities="lid_pca")
    assert by_folder.nodes("ran") <= {"model", "report"}  # its page names the model


def test_the_cache_is_shared_with_the_python_client_both_ways(hub, dgprobe, tmp_path, monkeypatch):
    hub.storage.host = "localhost"  # the client takes another port for the Hub itself
    load(dgprobe)
    python_download(FILES, HF_HUB_OFFLINE="1")
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "other"))
    python_download(FILES)
    hub.requests.clear()
    assert load(dgprobe).summary["ran"] == 0
    assert {method for _, method, _, _ in hub.requests} == {"HEAD"}


def test_revisions_and_a_branch_that_moves(hub, dgprobe):
    first = hub.references["main"]
    load(dgprobe)
    scheduler = FILES["scheduler/scheduler_config.json"].replace(b"0.02", b"0.03")
    second = hub.commit(FILES | {"scheduler/scheduler_config.json": scheduler})
    hub.references["refs/pr/1"] = first
    assert load(dgprobe).summary["models"] == [f"org/model@{second}"]
    assert load(dgprobe, name="org/model@refs/pr/1").summary["models"] == [f"org/model@{first}"]
    assert hub.downloads() == [None]
    hub.requests.clear()
    load(dgprobe, name=f"org/model@{first}")
    assert not hub.requests
    assert "no such revision" in load(dgprobe, name="org/model@v9", status=2).stderr
    assert "no such model" in load(dgprobe, name="org/other", status=2).stderr
    load(dgprobe, name="old/name")


def test_offline_and_with_the_hub_down_the_cache_serves(hub, dgprobe, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "true")
    assert "HF_HUB_OFFLINE" in load(dgprobe, status=2).stderr
    assert not hub.requests
    monkeypatch.setenv("HF_HUB_OFFLINE", "0")
    load(dgprobe)
    hub.statuses = [503]
    assert "comes from the cache" in load(dgprobe).stderr
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    hub.requests.clear()
    load(dgprobe)
    assert not hub.requests


HALF = f"bytes={len(FILES[WEIGHTS]) // 2}-"


@pytest.mark.parametrize(
    ("faults", "ranges"),
    [
        (["cut"], [None, HALF]),
        (["cut", "no range"], [None, HALF]),
        (["corrupt"], [None, None]),
        (["cut", "corrupt"], [None, HALF, None]),
    ],
)
def test_a_broken_download_is_resumed_or_repeated(faults, ranges, hub, dgprobe, tmp_path):
    hub.statuses, hub.faults = [503, 429], list(faults)
    load(dgprobe)
    assert hub.downloads() == ranges
    assert next(tmp_path.glob(f"home/hub/*/snapshots/*/{WEIGHTS}")).read_bytes() == FILES[WEIGHTS]


def test_a_later_run_resumes_what_an_earlier_one_left(hub, dgprobe):
    hub.faults = ["cut", "refuse"]
    assert "HTTP 403" in load(dgprobe, status=2).stderr
    load(dgprobe)
    assert hub.downloads() == [None, HALF, HALF]


def test_content_that_never_matches_its_hash_is_not_kept(hub, dgprobe, tmp_path):
    hub.faults = ["corrupt"] * 9
    assert "does not match its hash" in load(dgprobe, status=2).stderr
    assert not list(tmp_path.glob(f"home/hub/*/snapshots/*/{WEIGHTS}"))


def test_a_tag_that_is_no_hash_does_not_become_a_path(hub, dgprobe):
    hub.tag = '"../../elsewhere"'
    assert "did not answer as the Hub does" in load(dgprobe, status=2).stderr


@pytest.mark.parametrize("in_file", [False, True])
def test_the_token_goes_to_the_hub_and_nowhere_else(in_file, hub, dgprobe, monkeypatch, tmp_path):
    hub.token = TOKEN
    assert "set HF_TOKEN" in load(dgprobe, status=2).stderr
    if in_file:
        (tmp_path / "token").write_text(TOKEN + "\r\n")
    monkeypatch.setenv(*(("HF_TOKEN_PATH", "token") if in_file else ("HF_TOKEN", TOKEN)))
    assert TOKEN not in load(dgprobe).stderr
    assert [h["Authorization"] for server, _, _, h in hub.requests if server is hub.storage] == [
        None
    ]
    for path in tmp_path.rglob("*"):
        assert path.is_dir() or path.name == "token" or TOKEN.encode() not in path.read_bytes()


def test_a_proxy_is_used(hub, dgprobe, monkeypatch):
    monkeypatch.setenv("http_proxy", address(hub.front))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("HF_ENDPOINT", "http://hub.invalid")
    load(dgprobe)
    assert hub.requests[0][2].startswith("http://hub.invalid/org/model/")


@pytest.mark.parametrize("variable", ["SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"])
def test_a_certificate_is_trusted_only_once_it_is_named(
    variable, hub, dgprobe, monkeypatch, tmp_path
):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    command = [
        ROOT / ".toolchain/build/bin/openssl",
        "req",
        "-x509",
        "-newkey",
        "ed25519",
        "-nodes",
    ]
    command += ["-keyout", key, "-out", certificate, "-subj", "/CN=test"]
    subprocess.run([*command, "-addext", "subjectAltName=IP:127.0.0.1"], check=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    secure = Hub(tls)
    secure.commit(FILES)
    monkeypatch.setenv("HF_ENDPOINT", address(secure.front))
    for name in ["SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE"]:
        monkeypatch.delenv(name, raising=False)
    assert "certificate" in load(dgprobe, status=2).stderr
    monkeypatch.setenv(variable, str(certificate))
    load(dgprobe)
    secure.close()


def test_runs_at_once_download_once(hub, tmp_path):
    for name in "abc":
        (tmp_path / name).mkdir()
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda name: load(Dgprobe(tmp_path / name)), "abc"))
    assert hub.downloads() == [None]


def test_a_dry_run_says_what_it_would_download(hub, dgprobe, tmp_path):
    assert "would be downloaded: 4 MB" in load(dgprobe, "--dry-run").stderr
    assert not (tmp_path / "home").exists()


def test_a_mistyped_path_is_not_sent_to_the_hub(hub, dgprobe):
    (dgprobe.folder / "models").mkdir()
    assert "does not exist" in load(dgprobe, name="models/mine", status=2).stderr
    assert not hub.requests


def test_sharded_half_precision_weights(hub, dgprobe, tmp_path, monkeypatch):
    unet = checkpoints.load(MODEL).half()
    unet.save_pretrained(tmp_path / "unet", variant="fp16", max_shard_size="1MB")
    shards = {f"unet/{path.name}": path.read_bytes() for path in (tmp_path / "unet").iterdir()}
    assert len(shards) > 3
    hub.commit({name: content for name, content in FILES.items() if name != WEIGHTS} | shards)
    weight = load(dgprobe).array("weights/conv_in.weight", "model/model.h5")
    assert (weight == unet.conv_in.weight.numpy()).all()
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    assert load(dgprobe).summary["ran"] == 0


def half_precision_files(folder):
    checkpoints.load(MODEL).half().save_pretrained(folder / "unet", variant="fp16")
    return {f"unet/{path.name}": path.read_bytes() for path in (folder / "unet").glob("*fp16*")}


@pytest.mark.parametrize("lacking", ["model_index.json", WEIGHTS])
def test_a_cache_that_python_part_filled_gives_what_an_empty_one_does(
    lacking, hub, dgprobe, tmp_path, monkeypatch
):
    index = json.loads(FILES["model_index.json"]) | {"vqvae": ["diffusers", "VQModel"]}
    files = (
        FILES | half_precision_files(tmp_path) | {"model_index.json": json.dumps(index).encode()}
    )
    commit = hub.commit(files)
    expected = (load(dgprobe).out / "model/model.h5").read_bytes()
    hub.storage.host = "localhost"
    for number, name in enumerate(["org/model", f"org/model@{commit}"]):
        monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / f"cache{number}"))
        python_download(files.keys() - {lacking})
        monkeypatch.setenv("HF_HUB_OFFLINE", "1")
        assert "may also have" in load(dgprobe, name=name, status=2).stderr
        for offline in "01":
            monkeypatch.setenv("HF_HUB_OFFLINE", offline)
            assert (load(dgprobe, name=name).out / "model/model.h5").read_bytes() == expected
        monkeypatch.delenv("HF_HUB_OFFLINE")


def test_a_cache_that_python_filled_serves_offline(hub, dgprobe, monkeypatch):
    hub.commit({name.split("/")[-1]: content for name, content in FILES.items()})
    hub.storage.host = "localhost"
    python_download(["config.json", "scheduler_config.json", WEIGHTS.removeprefix("unet/")])
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    load(dgprobe)


@pytest.mark.parametrize("header", ["seconds", "date", "RateLimit"])
def test_a_busy_hub_is_left_alone_for_as_long_as_it_asks(header, hub, dgprobe):
    hub.limit_rate(header, seconds=2)
    load(dgprobe)
    assert hub.turned_away == 1


def test_a_wait_of_hours_is_refused(hub, dgprobe):
    hub.limit_rate("seconds", seconds=7200)
    assert "asks for a wait of 2 h" in load(dgprobe, status=2).stderr


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_a_mirror_may_redirect_to_the_hub_which_does_not_get_its_token(
    host, hub, dgprobe, monkeypatch
):
    hub.front.host = host
    monkeypatch.setenv("HF_ENDPOINT", address(hub.mirror))
    monkeypatch.setenv("HF_TOKEN", TOKEN)
    assert load(dgprobe, name="old/name").summary["models"] == [
        f"old/name@{hub.references['main']}"
    ]
    assert {(server is hub.mirror, h["Authorization"]) for server, _, _, h in hub.requests} == {
        (True, f"Bearer {TOKEN}"),
        (False, None),
    }
    hub.token = TOKEN
    assert "not given the token" in load(dgprobe, status=2).stderr
