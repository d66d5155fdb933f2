import pandas as pd
import pytest

from qsprcore.tables import open_table
from qsprcore.workflows.rows import chunk_size


@pytest.mark.parametrize(
    ("rows", "usual", "expected"),
    [(60, 8192, 256), (60, 64, 16), (60, 1, 1), (3000, 64, 64), (10_000, 8192, 1024)],
)
def test_a_short_table_is_spread_over_workers_as_far_as_that_pays(rows, usual, expected):
    assert chunk_size(open_table(pd.DataFrame({"smiles": ["CCO"] * rows})), usual) == expected
