"""The catalog, the starter suite and downloads (from a loopback server)."""

import csv
import hashlib
import os
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal, assert_series_equal

from nbcore import MixedNB, WekaStratifiedKFold, load_dataset, load_suite, run_study
from nbcore._support.paths import DATA
from nbcore.cli import main
from nbcore.datasets import _catalog, catalog, fetch
from nbcore.datasets._catalog import apply_step

CATALOG = catalog()
STARTER = list(CATALOG.index[CATALOG["starter"]])


def shape(dataset):
    return [*dataset.X.shape, len(dataset.y.cat.categories)]


def test_the_catalog_lists_both_suites():
    assert CATALOG["suite"].value_counts().to_dict() == {"imnb": 75, "pso": 19}
    assert CATALOG.index.is_unique


def test_the_starter_suite_is_small_credited_and_needs_no_files(tmp_path, monkeypatch):
    monkeypatch.setenv("NBCORE_DATA", str(tmp_path / "absent"))
    imnb, pso = load_suite("imnb", starter=True), load_suite("pso", starter=True)
    assert (len(imnb), len(pso)) == (14, 5)
    assert [d.name for d in imnb + pso] == STARTER
    assert not (tmp_path / "absent").exists()
    files = list((DATA / "starter").iterdir())
    assert sum(file.stat().st_size for file in files) < 1_000_000
    credit = (DATA / "README.md").read_text(encoding="utf-8")
    assert all(f"`{file.stem}`" in credit for file in files)


@pytest.mark.parametrize("name", STARTER)
def test_a_starter_set_gives_the_published_naive_bayes_figure(name):
    dataset, entry = load_dataset(name), CATALOG.loc[name]
    assert shape(dataset) == entry[["rows", "attributes", "classes"]].tolist()
    accuracy = run_study({"NB": MixedNB()}, dataset, classes="declared").table().iloc[0, 0]
    assert 100 * accuracy == pytest.approx(entry["published_nb"], abs=0.00501)


@pytest.mark.parametrize("name", STARTER)
def test_a_starter_set_equals_its_download(name, full_data):
    ours = load_dataset(name)
    download = _catalog._build(name, _catalog._read_sources(_catalog._entries()[name]))
    if name == "hepatitis":  # the download swaps the names of some levels
        for column in ours.X.select_dtypes("category"):
            download.X[column] = download.X[column].cat.rename_categories(
                ours.X[column].cat.categories
            )
    assert_frame_equal(ours.X, download.X, check_exact=True)
    assert_series_equal(ours.y, download.y)


def test_every_set_has_the_catalogs_shape_and_types(full_data):
    datasets = load_suite("imnb") + load_suite("pso")
    assert [d.name for d in datasets] == list(CATALOG.index)
    assert list(map(shape, datasets)) == CATALOG[["rows", "attributes", "classes"]].values.tolist()
    assert {str(dtype) for d in datasets for dtype in d.X.dtypes} == {"float64", "category"}


def test_the_prepared_sets_give_wekas_figures(full_data):
    wekas = {"cv": WekaStratifiedKFold(n_repeats=10), "classes": "declared"}
    means = run_study({"NB": MixedNB()}, load_suite("pso"), **wekas).table()["NB"]
    assert np.abs(100 * means - CATALOG.loc[means.index, "weka_nb"]).max() <= 0.00501


def test_the_files_oddities_survive(full_data):
    assert load_dataset("bridges-version1").y.isna().sum() == 2
    assert not load_dataset("anneal").X.isna().any(axis=None)  # a quoted '?' is a level
    assert load_dataset("pso/liver").X.isna().sum().sum() == 1


def test_the_crowd_suite_has_true_and_given_labels(full_data):
    datasets, listed = load_suite("crowd"), catalog("crowd")
    assert [d.name for d in datasets] == ["dog-7", "dog-4", "dog-2", "bird-10"]
    found = [[*shape(d), (d.y != d.noisy_y).sum()] for d in datasets]
    assert found == listed[["rows", "attributes", "classes", "wrong_labels"]].values.tolist()
    dogs = load_dataset("dog-4")
    assert list(dogs.y[:3]) == ["Beagle", "Brittany", "Foxhound"]
    assert "Hoarau" in dogs.summary()
    assert load_suite("crowd", starter=True) == []


def test_the_real_suite_has_true_classes_and_every_annotators_labels(full_data):
    datasets, listed = load_suite("real"), catalog("real")
    names = ["leaves", "income", "labelme", "cause", "ag-news", "yoruba"]
    assert [d.name for d in datasets] == names == list(listed.index)
    for data, wrong in zip(datasets, [0.45, 0.38, 0.26, 0.21, 0.20, 0.33], strict=True):
        entry, table = listed.loc[data.name], data.annotations
        assert shape(data)[::2] == [entry["rows"], entry["classes"]]
        assert data.noisy_y.notna().all() and data.y.notna().all()
        assert (data.y != data.noisy_y).mean() == pytest.approx(wrong, abs=0.04)
        assert (table is None) == (entry["annotators"] == "")
        if table is not None:
            assert table.shape == (entry["rows"], int(entry["annotators"]))
            labels = table.to_numpy(object)
            assert pd.notna(labels).sum() == int(entry["labels"])
            right = (labels == data.y.to_numpy(object)[:, None]).sum() / int(entry["labels"])
            assert 1 - right == pytest.approx(wrong, abs=0.005)
            assert (labels == data.noisy_y.to_numpy(object)[:, None]).any(axis=1).all()


def test_the_sms_messages_keep_their_quotation_marks(full_data):
    sms = load_dataset("sms-spam")
    assert sms.y.value_counts().to_dict() == {"ham": 4827, "spam": 747}
    assert sms.X["message"].str.startswith('"').any() and sms.noisy_y is None


def test_each_load_is_a_fresh_copy():
    X = load_dataset("iris").X
    X.iloc[0, 0] = -1
    assert load_dataset("iris").X.iloc[0, 0] == 5.1


def test_unknown_names_are_refused():
    with pytest.raises(ValueError, match="did you mean 'pso/wdbc'"):
        load_dataset("wdbc")
    with pytest.raises(ValueError, match="'imnb' or 'pso'"):
        load_suite("uci")


def test_bins_are_equal_and_closed_on_the_right():
    X, _ = apply_step(pd.DataFrame({"x": [0, 1, 1.5, np.nan, 4]}), None, "bins:4")
    assert X["x"].cat.codes.tolist() == [0, 0, 1, -1, 3]
    assert len(X["x"].cat.categories) == 4


def test_levels_become_the_given_numbers_only_where_their_count_fits():
    X = pd.DataFrame({"two": list("121"), "three": list("123")}).astype("category")
    assert apply_step(X, None, "numeric:1/3/2")[0].values.T.tolist() == [[1, 2, 1], [1, 3, 2]]


ARFF = b"@relation t\r\n@attribute x real\r\n@attribute class {a,b}\r\n@data\r\n1,a\r\n2,b\r\n"


@pytest.fixture
def server(tmp_path, monkeypatch):
    """A catalog of three small sets, and a loopback server that has them."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            host.requests.append(self.path)
            body = ARFF + b"%" + self.path[-6].encode()
            status = host.busy.pop(0) if host.busy else 200
            self.send_response(404 if host.fault == "absent" else status)
            if status == 429:
                self.send_header("Retry-After", "7")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write({"corrupt": body[::-1], "cut": body[:20]}.get(host.fault, body))

        def log_message(self, *_):
            pass

    host = HTTPServer(("127.0.0.1", 0), Handler)
    host.requests, host.fault, host.busy = [], None, []
    with open(tmp_path / "catalog.csv", "w", newline="") as file:
        writer = csv.DictWriter(file, CATALOG.columns[:-1])
        writer.writeheader()
        for name in "abc":
            sha256 = hashlib.sha256(ARFF + b"%" + name.encode()).hexdigest()
            source = {"repo": "o/r", "commit": "c0", "path": f"my sets/{name}.arff"}
            entry = {"suite": "imnb", "name": name, "format": "arff", "class_attribute": "class"}
            writer.writerow(source | entry | {"sha256": sha256})
    monkeypatch.setattr(_catalog, "DATA", tmp_path)
    monkeypatch.setenv("NBCORE_DATA", str(tmp_path / "files"))
    monkeypatch.setenv("NBCORE_DATA_URL", f"http://127.0.0.1:{host.server_port}")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    _catalog._entries.cache_clear()
    threading.Thread(target=host.serve_forever, args=(0.01,), daemon=True).start()
    yield host
    host.shutdown()
    host.server_close()
    _catalog._entries.cache_clear()


def kept(tmp_path):
    return sorted(file.name for file in (tmp_path / "files").rglob("*") if file.is_file())


def test_a_file_is_downloaded_on_first_use_only(server, tmp_path):
    for _ in range(2):
        assert load_dataset("a").X["x"].tolist() == [1, 2]
    assert server.requests == ["/o/r/c0/my%20sets/a.arff"]
    assert (tmp_path / "files/o/r/my sets/a.arff").read_bytes().startswith(ARFF)


def test_fetch_gets_what_is_absent_or_damaged(server, tmp_path, capsys):
    assert main(["fetch"]) == 0
    assert "all 3 data sets" in capsys.readouterr().out
    (tmp_path / "files/o/r/my sets/b.arff").write_bytes(ARFF.replace(b"1,a", b"7,a"))
    assert load_dataset("b").X["x"].tolist() == [1, 2]
    assert fetch() == tmp_path / "files"
    assert [path[-6] for path in server.requests] == ["a", "b", "c", "b"]


@pytest.mark.parametrize(
    ("fault", "cause"), [("corrupt", "wrong SHA-256"), ("cut", "broke off"), ("absent", "404")]
)
def test_a_bad_download_leaves_nothing_and_can_be_retried(server, tmp_path, fault, cause):
    server.fault = fault
    with pytest.raises(OSError, match=cause):
        load_dataset("a")
    assert kept(tmp_path) == []
    server.fault = None
    assert len(load_suite("imnb")) == 3


def test_a_busy_server_is_asked_again_but_not_for_ever(server, monkeypatch):
    pauses = []
    monkeypatch.setattr(_catalog.time, "sleep", pauses.append)
    server.busy = [429, 503]
    assert len(load_dataset("a").X) == 2
    assert pauses == [7, 2]
    server.busy = [503] * 9
    with pytest.raises(OSError, match="answered 503"):
        load_dataset("b")
    assert len(server.requests) == 3 + 5


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such modes")
def test_a_class_can_share_the_downloads(server, tmp_path):
    before = os.umask(0o002)
    try:
        fetch()
    finally:
        os.umask(before)
    modes = {path.stat().st_mode & 0o777 for path in (tmp_path / "files").rglob("*")}
    assert modes == {0o664, 0o775}


def test_without_a_network_the_suite_does_not_shrink(server, monkeypatch, capsys):
    load_dataset("a")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("NBCORE_DATA_URL", f"http://127.0.0.1:{closed.getsockname()[1]}")
        with pytest.raises(
            OSError, match=r"b\.arff is missing.*no connection.*1 more.*NBCORE_DATA"
        ):
            load_suite("imnb")
        assert main(["fetch"]) == 2
    assert capsys.readouterr().err.count("\n") == 1
