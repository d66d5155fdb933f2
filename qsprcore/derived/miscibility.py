"""Which solvents mix with a polymer or liquid: those of nearly the same Hildebrand parameter."""

from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from qsprcore.datasets import open_source
from qsprcore.derived.base import Columns, Derivation, Units
from qsprcore.derived.hildebrand import UNIT, Hildebrand
from qsprcore.errors import InputError
from qsprcore.molecules import Molecules, parse_all
from qsprcore.tables import Table

ROOM_TEMPERATURE = 298.15
MAX_SOLVENTS = 1000


class Miscibility(Derivation):
    """A column for each solvent, and one that lists those that mix, the closest first.

    Parameters
    ----------
    model
        An estimate in MPa^0.5. By default the polymer's, or else the only one.
    solvents
        A table with SMILES, `hvap` and, if it has them, `name` and `vm_cm3_mol`.
    hvap
        The solvents' column of heats of vaporization at 298 K. Those at the boiling point would
        make their parameters too low by most of `limit`.
    limit
        Two substances mix if their parameters differ by less, in MPa^0.5.
    """

    name = "miscibility"

    def __init__(
        self,
        *,
        model: str | None = None,
        solvents: str = "solvents",
        hvap: str = "hvap_298_kJ_mol",
        limit: float = 2.0,
    ) -> None:
        self.model = model
        self.solvents = solvents
        self.hvap = hvap
        self.limit = limit

    def prepare(self, units: Units, input_columns: list[str]) -> Units:
        if not (isinstance(self.limit, int | float) and self.limit > 0):
            raise InputError(f"miscibility takes a limit above 0, in {UNIT}, not {self.limit!r}.")
        parameters = {name: unit for name, unit in units.items() if unit == UNIT}
        if not parameters:
            raise InputError(
                "miscibility needs a Hildebrand parameter: derive polymer-hildebrand or hildebrand "
                f"before it, or give a model whose unit is {UNIT}."
            )
        polymer = "polymer_hildebrand" if "polymer_hildebrand" in parameters else None
        self.bind(self.model or polymer, parameters, UNIT)
        self.deltas_ = self._solvent_deltas()
        return {}

    @cached_property
    def _table(self) -> Table:
        return open_source(str(self.solvents))[0]

    def _solvent_deltas(self) -> dict[str, float]:
        rows, source = self._table.read(), self._table.name
        if not 0 < len(rows) <= MAX_SOLVENTS:
            raise InputError(f"{source} has {len(rows):,} solvents: give 1 to {MAX_SOLVENTS:,}.")
        smiles = rows[self._table.smiles].to_pylist()
        formula = Hildebrand(hvap=self.hvap, temperature=ROOM_TEMPERATURE)
        formula.prepare({}, rows.column_names)
        found = pa.table(formula.compute(parse_all(smiles)[0], rows, {})).to_pylist()
        names = rows["name"].to_pylist() if "name" in rows.column_names else smiles
        deltas: dict[str, float] = {}
        self.notes_: dict[str, str] = {}
        for given, structure, solvent in zip(names, smiles, found, strict=True):
            name, note = str(given or structure), solvent["hildebrand_note"]
            if solvent["hildebrand_pred"] is None or name in deltas:
                fault = "it is listed twice" if name in deltas else note
                raise InputError(f"The solvent {name!r} in {source} cannot be used: {fault}.")
            deltas[name] = solvent["hildebrand_pred"]
            self.notes_ |= {name: note} if note else {}
        return deltas

    def fingerprints(self) -> dict[str, str]:
        return {"solvents": self._table.fingerprint()}

    def summary(self) -> dict[str, Any]:
        return {"of": self.input_, "solvents": self.deltas_, "notes": self.notes_}

    def compute(self, molecules: Molecules, rows: pa.Table, columns: Columns) -> Columns:
        own, names = self.inputs(columns)["pred"], np.array(list(self.deltas_))
        gaps = np.abs(own[:, None] - np.array(list(self.deltas_.values())))
        mixes, is_null = gaps < self.limit, np.isnan(own)
        closest_first = zip(names[gaps.argsort(kind="stable")], mixes.sum(axis=1), strict=True)
        listed = ["; ".join(ranked[:count]) for ranked, count in closest_first]
        return {"solvents": pa.array(listed, pa.string(), mask=is_null)} | {
            f"mixes_with_{name}": pa.array(column, mask=is_null)
            for name, column in zip(names, mixes.T, strict=True)
        }
