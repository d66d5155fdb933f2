import csv
import gzip
import io
import pickle
import subprocess
import sys

import fsspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from qsprcore.errors import InputError
from qsprcore.tables import open_table, text

CLEAN = "id,smiles,mp (°C)\n007,CCO,-114\n1E5,c1ccccc1,5.5\nNA,CC(=O)O,16\n"
ROWS = {
    "id": ["007", "1E5", "NA"],
    "smiles": ["CCO", "c1ccccc1", "CC(=O)O"],
    "mp (°C)": ["-114", "5.5", "16"],
}


@pytest.fixture
def opened(tmp_path):
    def write_and_open(content, name="input.csv", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return open_table(path, **options)

    return write_and_open


def molecules(table):
    return table.read()[table.smiles].to_pylist()


SAVED_AGAIN = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line feed": CLEAN.strip(),
    "bom": CLEAN.encode("utf-8-sig"),
    "windows": CLEAN.encode("cp1252"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "gzip": gzip.compress(CLEAN.encode()),
    "title": "Melting points\nBy lab 3, in May, unchecked, 2020\n\n" + CLEAN,
    "padded title": "SMILES and data,,\n,,\n" + CLEAN,
    "comments": "# a list of SMILES\n* cite us\n*\n" + CLEAN,
    "prose above tabs": "* by S Smith\n*\n" * 200 + "Vitamin C list\n" + CLEAN.replace(",", "\t"),
    "commented header": "#" + CLEAN,
    "excel hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "empty rows": CLEAN.replace("\n", "\n\n,,\n  \n"),
    "padded header": CLEAN.replace("smiles", " smiles "),
    "trailing separators": CLEAN.replace("\n", ",\n").replace("),", ")"),
}


@pytest.mark.parametrize("form", SAVED_AGAIN)
def test_a_file_saved_another_way_gives_the_same_table(opened, form):
    table = opened(SAVED_AGAIN[form])
    assert (table.smiles, table.rows, table.read().to_pydict()) == ("smiles", 3, ROWS)


@pytest.mark.parametrize(
    "name", ["café", "β-pinene", "120 °C ± 2", "5 µM", "苯", "Müller's", "-Cb\u2212"]
)
def test_utf8_is_never_taken_for_another_encoding(opened, name):
    assert opened(f"smiles,name\nCCO,{name}\n").read()["name"].to_pylist() == [name]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("CCO\nCCC", ["CCO", "CCC"]),
        ("\ufeffCCO\r\nCCC\r\n", ["CCO", "CCC"]),
        ("C\n", ["C"]),
        ("C1CC(\nCCO\nCCN\n", ["C1CC(", "CCO", "CCN"]),
        ("not_a_smiles\nCCO\nCCN\n", ["not_a_smiles", "CCO", "CCN"]),
        ("Xx1,a\nCCO,b\nCCN,c\n", ["Xx1", "CCO", "CCN"]),
        ("oops,n/a\nCCO,1\nCCN,2\n", ["oops", "CCO", "CCN"]),
        ("CCO,see smiles\nCCN,b\n", ["CCO", "CCN"]),
        ("# my list\nCCO\nCCN\n", ["CCO", "CCN"]),
        ("compound\nCCO\nCCN\n", ["CCO", "CCN"]),
        ("x,bp\nCCO,351\nCCN,290\n", ["CCO", "CCN"]),
        ("smiles\nCCO\nCC O\nCC,N\n", ["CCO", "CC O", "CC,N"]),
        ("smiles\nxx\nyy\n", ["xx", "yy"]),
        ("smiles,N,C\nCCO,0,2\n", ["CCO"]),
        ("id,Smiles\n1,CCO\n2,\n3,CCN\n", ["CCO", "", "CCN"]),
        ("id,line\nC1,CCO\nC2,CCN\n", ["CCO", "CCN"]),
        ("has_smiles,canonical_smiles\nyes,CCO\n", ["CCO"]),
        ("smiles,smiles\nCCO,CCO\n", ["CCO"]),
        ("name;smiles;mp\n1,2-diol;OCCO;-12,9\n", ["OCCO"]),
    ],
)
def test_finds_the_molecules_and_loses_none(opened, content, expected):
    assert molecules(opened(content)) == expected


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        (",,\n\n", "is empty"),
        ("smiles,tm\n", "no rows"),
        ("smiles Tg (K) Tm Tb\nCCO 97 159 351\n", "header has 5 words"),
        ("a,b\n1,2\n", "no column of SMILES.*a, b"),
        ("name,parent,product\nx,CCO,CC=O\n", "several columns of SMILES: parent, product"),
        ("smiles,tm\nCCO,1\nCCC,78,5\nCCN,2\n", "line 3, has 3 cells"),
        ('smiles,name\nCCO,"a\nCCC,b\nCCN,c\n', "line 2, has a stray quote"),
        ('smiles,name\nCCO,"a\nCCC,b\nCCN,"c"\n', "line 2, has a stray quote"),
        ('smiles,name\nCCO,"\nCCC,b\nCCN,"\n', "line 2, has a stray quote"),
        ('smiles,name\nCCO,a\nCCN,"c\n', "line 3, has a stray quote"),
        (gzip.compress(CLEAN.encode())[:-12], "truncated"),
        (b"PK\x03\x04\x00\x00\x81\x8d\x00", "not text"),
    ],
)
def test_an_unusable_file_names_the_cause(opened, content, cause):
    with pytest.raises(InputError, match=cause):
        opened(content).read()


def test_faults_far_down_a_file_are_found(opened):
    long = b"smiles,name\n" + b"CCCCCCCCCCCCCCCCCCCC,icosane\n" * 80_000
    with pytest.raises(InputError, match="line 80002, has 3 cells"):
        opened(long + b"CCO,a,b\n").read()
    with pytest.raises(InputError, match="truncated"):
        opened(gzip.compress(long)[:-30]).read()
    with pytest.raises(InputError, match="Save it as UTF-8"):
        opened(long + b"CCO,caf\xe9\n").read()


@given(name=st.text("ab1-°±µé\u2013\u2212β苯", min_size=1))
def test_utf8_survives_any_mix_of_symbols(name):
    content = f"smiles,name\nC1=CC=C(C=C1)OCC(CC(CNCCN)NCCN)O,{name}\n"
    fsspec.filesystem("memory").pipe_file("/symbols.csv", content.encode())
    assert open_table("memory://symbols.csv").read()["name"].to_pylist() == [name]


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"No file matches .*absent\.csv"):
        open_table(tmp_path / "absent.csv")


def test_short_rows_are_padded_in_place(opened):
    table = opened("smiles,name,note\nCCO,a,x\nCCC\nCCN,c\n").read()
    assert table.to_pydict() == {
        "smiles": ["CCO", "CCC", "CCN"],
        "name": ["a", "", "c"],
        "note": ["x", "", ""],
    }


def test_column_names_are_forgiving_but_never_guessed(opened):
    table = opened("SMILES,Tg  (K),tm,tm,row,error\nCCO,97,159,160,a,b\n")
    assert table.schema.names == ["SMILES", "Tg (K)", "tm.1", "tm.2", "row", "error"]
    assert table.column(" tg (k) ") == "Tg (K)"
    with pytest.raises(InputError, match=r"2 columns called 'tm'.*tm\.1, tm\.2"):
        table.column("tm")
    with pytest.raises(InputError, match="Did you mean 'error'"):
        table.column("eror")


def test_the_user_can_name_the_smiles_column(opened):
    assert molecules(opened("parent,product\nCCO,CC=O\n", smiles="Product")) == ["CC=O"]
    assert opened("a,b\n1,2\n", need_smiles=False).smiles == ""


@pytest.mark.parametrize(
    ("content", "smiles", "names"),
    [
        ("CCO ethanol\nCC O\n", ["CCO", "CC"], ["ethanol", "O"]),
        ("CCO\nCCC\n", ["CCO", "CCC"], ["", ""]),
        ("CCO\tethyl alcohol\nCCC\tpropane\n", ["CCO", "CCC"], ["ethyl alcohol", "propane"]),
        ("CCO ethyl alcohol\nCCC\nOCCO\t1,2-diol\n", ["CCO", "CCC", "OCCO"], None),
        ("smiles name\nCCO  007\n", ["CCO"], ["007"]),
        ("C[CH]C |^1:1| radical\nCC x\n", ["C[CH]C |^1:1|", "CC"], ["radical", "x"]),
        ("oops first\nCCO ethyl alcohol\n", ["oops", "CCO"], ["first", "ethyl alcohol"]),
    ],
)
def test_smi_files(opened, content, smiles, names):
    table = opened(content, "input.smi").read()
    assert table["smiles"].to_pylist() == smiles
    assert table["name"].to_pylist() == (names or ["ethyl alcohol", "", "1,2-diol"])


@pytest.mark.parametrize("count", [1, 10, 11, 25])
def test_chunks_cover_the_rows_in_order(opened, count):
    table = opened("smiles,id\n" + "".join(f"CCO,{i}\n" for i in range(count)))
    chunks = [pickle.loads(pickle.dumps(chunk)) for chunk in table.chunks(10)]
    assert [chunk.index for chunk in chunks] == list(range(-(-count // 10)))
    assert sum(chunk.rows for chunk in chunks) == count
    for chunk in chunks:
        expected = range(chunk.first_row, chunk.first_row + chunk.rows)
        assert chunk.read()["id"].to_pylist() == list(map(str, expected))


def test_a_late_column_keeps_one_schema_and_chunks_stay_small(opened):
    table = opened("smiles,note\n" + "CCCCCCCCCCCCO,\n" * 100_000 + "CCN,007\n")
    chunks = list(table.chunks(1000))
    assert {chunk.read().schema for chunk in chunks} == {table.schema}
    assert chunks[-1].read()["note"].to_pylist() == ["007"]
    assert max(len(pickle.dumps(chunk)) for chunk in chunks) < 30_000
    assert table.rows == pytest.approx(100_001, rel=0.05)


@given(
    notes=st.lists(st.text('xy ,;"\n\t°', max_size=8), min_size=1, max_size=12),
    block=st.integers(1, 60),
)
def test_reads_what_the_csv_module_writes_wherever_blocks_end(notes, block):
    content = io.StringIO()
    csv.writer(content).writerows([["smiles", "note", "n"], *(["CCO", n, 1] for n in notes)])
    fsspec.filesystem("memory").pipe_file("/round-trip.csv", content.getvalue().encode())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(text, "BLOCK_CHARACTERS", block)
        assert open_table("memory://round-trip.csv").read()["note"].to_pylist() == notes


def test_many_files_are_one_table_in_natural_order(tmp_path):
    (tmp_path / "part-10.csv").write_text("id,smiles\nb,CCN\n")
    (tmp_path / "part-2.csv.gz").write_bytes(gzip.compress(b"smiles;id\nCCO;a\n"))
    (tmp_path / "_SUCCESS").touch()
    for source in (tmp_path, f"{tmp_path}/*"):
        assert open_table(source).read().to_pydict() == {"smiles": ["CCO", "CCN"], "id": ["a", "b"]}
    (tmp_path / "part-11.csv").write_text("smiles,other\nCCC,c\n")
    with pytest.raises(InputError, match=r"same columns.*part-11"):
        open_table(tmp_path)
    (tmp_path / "more.sdf").touch()
    with pytest.raises(InputError, match="mixes formats"):
        open_table(tmp_path)


def test_the_fingerprint_follows_the_content(opened):
    first = opened(CLEAN).fingerprint()
    assert opened(CLEAN, "copy.csv").fingerprint() == first
    assert opened(CLEAN.replace("16", "17")).fingerprint() != first


def test_importing_leaves_heavy_libraries_alone():
    code = "import sys, qsprcore.datasets; sys.exit(len({'pandas', 'rdkit'} & {*sys.modules}))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
