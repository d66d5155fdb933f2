"""Quantum-chemical descriptors by GFN2-xTB (Bannwarth, Ehlert and Grimme 2019), through tblite."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, Self

import numpy as np
from rdkit import Chem

from qsprcore.errors import InputError, MoleculeError, import_extra
from qsprcore.features.quantum import BOHR_ANGSTROM, QuantumFeaturizer, Solution, System

LARGEST_FORCE = 5e-4  # hartree / bohr
RELAXATION_STEPS = 500
LONGEST_BOND = 1.3  # times the sum of the covalent radii


class XTB(QuantumFeaturizer):
    """Semi-empirical descriptors: they follow the trends of `dft`, but not its values.

    Parameters
    ----------
    relax_geometry
        Whether to go on from the force field's geometry to the nearest GFN2-xTB minimum. It costs
        about ten times as much, and hardly changes how ordinary organic molecules rank.
    """

    name = "xtb"
    chunk_rows = 16
    seconds = 600
    packages = ("rdkit", "tblite", "scipy")
    max_heavy_atoms = 100

    def __init__(self, *, relax_geometry: bool = False) -> None:
        self.relax_geometry = relax_geometry

    def fit(self, smiles: Any = None, y: Any = None) -> Self:
        if not isinstance(self.relax_geometry, bool):
            raise InputError(f"xtb relax_geometry is {self.relax_geometry!r}. Valid: true, false.")
        import_extra("tblite", "quantum")
        return self

    def relax(self, system: System) -> System:
        return relax_by_xtb(system) if self.relax_geometry else system

    def solve(self, system: System) -> Solution:
        with _calculator(system) as calculator:
            calculator.set("save-integrals", 1)
            result = calculator.singlepoint()
        levels = np.atleast_2d(result.get("orbital-energies"))
        paired = (round(result.get("orbital-occupations").sum()) - system.unpaired) // 2
        return Solution(
            energy=float(result.get("energy")),
            levels=np.broadcast_to(levels, (2, levels.shape[1])),
            electrons=(paired + system.unpaired, paired),
            dipole=result.get("dipole"),
            second_moment=_second_moment(system, calculator, result),
        )


def relax_by_xtb(system: System) -> System:
    """The nearest minimum of the GFN2-xTB energy, unless a bond breaks on the way there.

    In the gas phase a zwitterion hands its proton back. That is another molecule than the one
    asked for, which keeps its given geometry instead.
    """
    from scipy.optimize import minimize

    last = None  # each step starts from the previous one's wavefunction

    def energy_and_gradient(coordinates: np.ndarray) -> tuple[float, np.ndarray]:
        nonlocal last
        calculator.update(coordinates.reshape(-1, 3))
        last = calculator.singlepoint(last)
        return float(last.get("energy")), last.get("gradient").ravel()

    options = {"gtol": LARGEST_FORCE, "maxiter": RELAXATION_STEPS, "maxcor": 50}
    with _calculator(system) as calculator:
        start = system.positions.ravel()
        found = minimize(energy_and_gradient, start, jac=True, method="L-BFGS-B", options=options)
    if not found.success:
        raise MoleculeError(f"the geometry did not converge in {found.nit} steps")
    relaxed = system._replace(positions=found.x.reshape(-1, 3))
    return relaxed if _bonded(relaxed)[_bonded(system)].all() else system


def _bonded(system: System) -> np.ndarray:
    """For each pair of atoms, whether they are within a bond's length."""
    radii = np.array(list(map(Chem.GetPeriodicTable().GetRcovalent, system.numbers.tolist())))
    distances = np.linalg.norm(system.positions[:, None] - system.positions, axis=2)
    return distances * BOHR_ANGSTROM < LONGEST_BOND * (radii[:, None] + radii)


@contextmanager
def _calculator(system: System) -> Iterator[Any]:
    """A silent tblite calculator, whose failures become the molecule's reason."""
    interface = import_extra("tblite.interface", "quantum")
    from tblite.exceptions import TBLiteRuntimeError

    try:
        calculator = interface.Calculator("GFN2-xTB", *system, logger=lambda message: None)
        calculator.set("verbosity", 0)
        if system.unpaired:  # without it, free atoms lie far too high
            calculator.add("spin-polarization", 1.0)
        yield calculator
    except TBLiteRuntimeError as error:
        raise MoleculeError(f"GFN2-xTB failed: {' '.join(str(error).split())}") from None


def _second_moment(system: System, calculator: Any, result: Any) -> float:
    """From Mulliken populations and the size of each valence shell.

    tblite's own quadrupole is traceless, and it is the trace that is wanted.
    """
    overlap = result.get("overlap-matrix")
    density = result.get("density-matrix").reshape(-1, *overlap.shape).sum(axis=0)
    populations = (density * overlap).sum(axis=1)
    shell_sizes = np.concatenate([_shell_sizes(number) for number in system.numbers.tolist()])
    of_charges = result.get("charges") @ (system.positions**2).sum(axis=1)
    return of_charges - populations @ shell_sizes[calculator.get("orbital-map")]


@cache
def _shell_sizes(number: int) -> np.ndarray:
    """The mean squared radius, in bohr^2, of each of an element's Slater shells."""
    element = _element_parameters()[Chem.GetPeriodicTable().GetElementSymbol(number)]
    principal = np.array([int(shell[0]) for shell in element["shells"]])
    return (2 * principal + 1) * (2 * principal + 2) / (2 * np.array(element["slater"])) ** 2


@cache
def _element_parameters() -> dict[str, dict[str, Any]]:
    from tblite import library

    parameters, table = library.new_param(), library.new_table()
    library.export_gfn2_param(parameters)
    library.dump_param(parameters, table)
    return library.table_to_dict(table)["element"]
