import hashlib
import socket
import threading
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from rdkit import Chem

from qsprcore.datasets import cards, open_source
from qsprcore.errors import InputError, QsprError
from qsprcore.paths import bundled
from qsprcore.tables import convert, open_table, read_measurements

CARDS = cards()
CONTENT = b"smiles,tm_K\nCCO,159\n"


def check_against_card(name):
    table, card = open_source(name)
    rows = table.read()
    assert (table.name, table.smiles, rows.num_rows) == (name, card.smiles, card.rows)
    if card.target:
        read = read_measurements(rows[card.target], column=card.target, unit=card.unit)
        assert np.isfinite(read.values).mean() > 0.99
        if card.name in ("tm", "tg", "bp"):
            assert card.model_unit == "K"
            assert 150 < np.nanmedian(convert(read.values, card.unit, "K")) < 700


@pytest.mark.parametrize("name", [name for name, card in CARDS.items() if not card.url])
def test_bundled_sets_match_their_cards(name):
    check_against_card(name)


@pytest.mark.parametrize("name", [name for name, card in CARDS.items() if card.url and card.rows])
def test_downloaded_sets_match_their_cards(name, mirror):
    check_against_card(name)


def test_the_pyridinium_rows_are_bromides(mirror):
    table, _ = open_source("tm-pyridinium")
    assert all("[n+]" in s and "[Br-]" in s for s in table.read()["smiles"].to_pylist())


def test_every_bundled_file_has_a_card():
    files = {path.name for path in bundled("datasets").glob("*.csv")}
    assert files == {card.file for card in CARDS.values() if not card.url}


def test_the_patent_card_reads_a_file_of_its_shape(tmp_path):
    card = CARDS["tm-tetko"]
    block = Chem.MolToMolBlock(Chem.MolFromSmiles("CCO"))
    (tmp_path / card.file).write_text(
        "".join(
            f"{block}> <SMILES>\nOCC\n\n> <Value>\n{value}\n\n> <OriginalText>\nmp\n\n$$$$\n"
            for value in ["120 to 122", "121", "~121", "~120 to 122", ">300"]
        )
    )
    rows = open_table(tmp_path / card.file, smiles=card.smiles).read()
    read = read_measurements(rows[card.target], column=card.target, unit=card.unit)
    np.testing.assert_equal(read.values, [121, 121, 121, 121, np.nan])


def test_names_and_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="Did you mean 'pah-bp'"):
        open_source("pah_bp")
    with pytest.raises(InputError, match="not a table"):
        open_source("mol2vec-300")
    (tmp_path / "pah-bp").write_bytes(CONTENT)
    table, card = open_source("pah-bp")
    assert (table.rows, card) == (1, None)


@pytest.fixture
def server(tmp_path, monkeypatch):
    """The address of a loopback server of `tmp_path`, with an empty cache and no mirror."""
    monkeypatch.setenv("QSPR_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("QSPR_MIRROR", raising=False)
    (tmp_path / "data.csv").write_bytes(CONTENT)
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as http:
        threading.Thread(target=http.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{http.server_port}"
        http.shutdown()


def card_at(url):
    sha256 = hashlib.sha256(CONTENT).hexdigest()
    return replace(CARDS["tg-measured"], file="data.csv", url=url, sha256=sha256)


def test_a_download_is_cached_and_a_damaged_cache_is_replaced(server, tmp_path):
    card = card_at(f"{server}/data.csv")
    card.fetch().write_bytes(b"damaged")
    assert card.fetch().read_bytes() == CONTENT
    (tmp_path / "data.csv").unlink()
    assert card.fetch() == tmp_path / "cache" / "downloads" / "data.csv"


@pytest.mark.parametrize("route", ["publisher", "folder", "url"])
def test_the_checksum_is_checked_on_every_route(server, tmp_path, monkeypatch, route):
    card = card_at(f"{server}/{'data.csv' if route == 'publisher' else 'absent'}")
    if route != "publisher":
        monkeypatch.setenv("QSPR_MIRROR", server if route == "url" else str(tmp_path))
    (tmp_path / "data.csv").write_bytes(b"something else")
    with pytest.raises(InputError, match="sha256"):
        card.fetch()
    assert not list(tmp_path.glob("cache/*/*"))
    (tmp_path / "data.csv").write_bytes(CONTENT)
    assert card.fetch().read_bytes() == CONTENT


def test_a_mirror_without_the_file_falls_back_on_the_publisher(server, monkeypatch):
    monkeypatch.setenv("QSPR_MIRROR", f"{server}/empty")
    assert card_at(f"{server}/data.csv").fetch().read_bytes() == CONTENT


def test_a_failed_download_is_one_line_about_the_mirror(server):
    with pytest.raises(QsprError, match=r"^Cannot download [^\n]*QSPR_MIRROR[^\n]*$"):
        card_at(f"{server}/absent").fetch()


def test_a_url_is_an_input(server):
    table, card = open_source(f"{server}/data.csv?token=secret")
    assert (table.read()["tm_K"].to_pylist(), card) == (["159"], None)
    assert "secret" not in table.name


def test_a_long_file_streams_from_a_server_without_ranges(server, tmp_path):
    (tmp_path / "long.smi").write_text(f"{'C' * 59}\n" * 200_000)
    assert open_table(f"{server}/long.smi").read().num_rows == 200_000
    with pytest.raises(InputError, match=r"Cannot open .*absent\.csv"):
        open_table(f"{server}/absent.csv")


def test_a_dead_mirror_and_no_network(server, monkeypatch):
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        dead = f"http://127.0.0.1:{not_listening.getsockname()[1]}"
        monkeypatch.setenv("QSPR_MIRROR", dead)
        with pytest.raises(QsprError, match="QSPR_MIRROR"):
            card_at(f"{dead}/data.csv").fetch()
