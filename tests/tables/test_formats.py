import csv
import gzip
import pickle
import random

import fsspec
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from rdkit import Chem

from qsprcore.errors import InputError
from qsprcore.tables import files, open_table, parquet, write_csv


def library(start, stop):
    return pa.table({"smiles": ["CCO"] * (stop - start), "n": list(range(start, stop))})


@pytest.mark.parametrize("group_rows", [3, 100, 5000])
def test_parquet_chunks_are_references_that_read_in_any_order(tmp_path, group_rows, monkeypatch):
    monkeypatch.setattr(parquet, "BATCH_ROWS", 50)
    for i, (start, stop) in enumerate([(0, 700), (700, 700), (700, 705), (705, 1000)]):
        part = library(start, stop).cast(library(0, 1).schema)
        pq.write_table(part, tmp_path / f"{i}.parquet", row_group_size=group_rows)
    table = open_table(tmp_path)
    assert (table.rows, len(table.files)) == (1000, 4)
    chunks = [pickle.dumps(chunk) for chunk in table.chunks(64)]
    assert max(map(len, chunks)) < 2000
    random.Random(0).shuffle(chunks)
    for chunk in map(pickle.loads, chunks):
        assert chunk.read() == library(chunk.first_row, chunk.first_row + chunk.rows)
    assert table.read() == library(0, 1000)


def test_a_large_row_group_is_decoded_once(tmp_path, monkeypatch):
    pq.write_table(library(0, 50_000), tmp_path / "one.parquet")
    decoded, iter_batches = [], pq.ParquetFile.iter_batches

    def counting(*args, **options):
        for batch in iter_batches(*args, **options):
            decoded.append(batch.num_rows)
            yield batch

    monkeypatch.setattr(pq.ParquetFile, "iter_batches", counting)
    for chunk in list(open_table(tmp_path / "one.parquet").chunks(500))[::3]:
        assert chunk.read()["n"][0].as_py() == chunk.first_row
    assert sum(decoded) <= 50_000


def test_parquet_parts_share_one_schema_and_keep_their_partitions(tmp_path):
    for kind, note in [("acid", None), ("base", "late")]:
        (tmp_path / f"kind={kind}").mkdir()
        part = pa.table({"smiles": pa.array(["CCO"]).dictionary_encode(), "note": [note]})
        pq.write_table(part, tmp_path / f"kind={kind}" / "part.parquet")
    table = open_table(f"{tmp_path}/*/*.parquet")
    assert {chunk.read().schema for chunk in table.chunks(1)} == {table.schema}
    assert table.read().to_pydict() == {
        "smiles": ["CCO", "CCO"],
        "note": [None, "late"],
        "kind": ["acid", "base"],
    }


def test_a_rewritten_parquet_file_is_read_afresh():
    for start in (0, 3):
        with fsspec.open("memory://library.parquet", "wb") as file:
            pq.write_table(library(start, start + 3), file)
        assert open_table("memory://library.parquet").read() == library(start, start + 3)


def test_a_large_input_is_fingerprinted_without_reading_it(tmp_path, monkeypatch):
    def fingerprint(rows):
        pq.write_table(library(0, rows), tmp_path / "large.parquet")
        table = open_table(tmp_path)
        with monkeypatch.context() as patch:
            patch.setattr(files, "HASHED_BYTES", 10)
            patch.delattr(files.File, "open")
            return table.fingerprint()

    assert fingerprint(5) != fingerprint(6)


@pytest.mark.parametrize(("name", "cause"), [("a.parquet", "Parquet"), ("a.xlsx", "workbook")])
@pytest.mark.parametrize("content", ["", "smiles\nCCO\n"])
def test_a_damaged_file_names_its_format(tmp_path, name, cause, content):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=f"not a readable {cause}"):
        open_table(tmp_path / name)


def test_frames_keep_their_types_and_their_named_index():
    frame = pd.DataFrame(
        {"SMILES": ["CCO", None, "CCN"], 7: [1.5, 2, 3], "mp": [121.5, "120-122", None]},
        index=pd.Index(["a", "b", "c"], name="id"),
    )
    table = open_table(frame)
    assert table.read().to_pydict() == {
        "id": ["a", "b", "c"],
        "SMILES": ["CCO", None, "CCN"],
        "7": [1.5, 2, 3],
        "mp": ["121.5", "120-122", None],
    }
    assert table.fingerprint() == open_table(frame.copy()).fingerprint()
    assert table.fingerprint() != open_table(frame[::-1]).fingerprint()
    with pytest.raises(InputError, match="holds double, not SMILES"):
        open_table(frame, smiles="7")


def test_a_chunk_of_a_table_in_memory_carries_only_its_rows():
    assert len(pickle.dumps(next(open_table(library(0, 100_000)).chunks(10)))) < 2000


def test_workbooks(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("data")
    for row in [["Melting points"], [], ["id", " Smiles ", "mp"], ["007", "CCO", -114.1], []]:
        sheet.append(row)
    sheet.append([8, None, "120-122"])
    book.save(tmp_path / "book.xlsx")
    assert open_table(tmp_path / "book.xlsx").read().to_pydict() == {
        "id": ["007", "8"],
        "Smiles": ["CCO", ""],
        "mp": ["-114.1", "120-122"],
    }
    book.copy_worksheet(sheet).title = "more"
    book.save(tmp_path / "book.xlsx")
    with pytest.raises(InputError, match="several sheets: data, more"):
        open_table(tmp_path / "book.xlsx")


def record(structure, title="", **fields):
    molecule = Chem.MolFromSmiles(structure, sanitize=False)
    molecule.SetProp("_Name", title)
    data = "".join(f">  <{name}>  (1) \n{value}\n\n" for name, value in fields.items())
    return f"{Chem.MolToMolBlock(molecule, kekulize=False)}{data}$$$$\n"


def test_sdf_keeps_bad_records_and_late_fields(tmp_path):
    records = [record("OCC", "ethanol", id="007"), "junk\n$$$$\n", record("C(C)(C)(C)(C)C")]
    records += [record("CCN")] * 200 + [record("C[C@H](N)O", late="two\nlines", id="> 300")]
    path = tmp_path / "library.sdf.gz"
    path.write_bytes(gzip.compress("".join(records).replace("\n", "\r\n").encode()))
    table = open_table(path)
    rows = pickle.loads(pickle.dumps(next(table.chunks(500)))).read().to_pylist()
    assert table.rows == len(rows) == 204
    assert rows[0] == {"smiles": "CCO", "name": "ethanol", "id": "007", "late": ""}
    assert [Chem.MolFromSmiles(row["smiles"]) for row in rows[1:3]] == [None, None]
    assert rows[-1] == {"smiles": "C[C@H](N)O", "name": "", "id": "> 300", "late": "two\nlines"}


def test_sdf_prefers_its_smiles_field(tmp_path):
    path = tmp_path / "library.sdf"
    path.write_text(record("C", SMILES="OCC") + record("CCN").removesuffix("$$$$\n"))
    table = open_table(path)
    assert table.read()[table.smiles].to_pylist() == ["OCC", "CCN"]


def test_csv_is_streamed_and_formulas_stay_text(tmp_path):
    notes = ["=1+1", "@SUM(A1)", "-2+cmd|x", "-114.5", 'a "b", c', None]
    part = pa.table({"=note": notes, "value": [-1.5] * 6, "list": [[1]] * 6})
    write_csv(iter([part, part]), str(tmp_path / "new" / "out.csv.gz"))
    with gzip.open(tmp_path / "new" / "out.csv.gz", "rt") as file:
        header, *rows = csv.reader(file)
    assert header == ["'=note", "value", "list"]
    expected = ["'=1+1", "'@SUM(A1)", "'-2+cmd|x", "-114.5", 'a "b", c', ""]
    assert rows == [[note, "-1.5", "[1]"] for note in expected] * 2


@pytest.mark.parametrize("protocol", ["", "memory://"])
def test_csv_appears_whole_or_not_at_all(tmp_path, protocol):
    def failing():
        yield library(5, 9)
        raise RuntimeError

    destination = f"{protocol}{tmp_path}/out.csv"
    write_csv([library(0, 2)], destination)
    with pytest.raises(RuntimeError):
        write_csv(failing(), destination)
    assert open_table(destination).read()["n"].to_pylist() == ["0", "1"]
    fs, folder = fsspec.url_to_fs(f"{protocol}{tmp_path}")
    assert len(fs.ls(folder)) == 1
