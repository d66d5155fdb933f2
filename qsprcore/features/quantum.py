"""The quantum-chemical descriptors of Chi et al. 2022, whichever method solves the electrons."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import ClassVar, NamedTuple

import numpy as np
from rdkit import Chem
from scipy import constants

from qsprcore.errors import MoleculeError
from qsprcore.features.base import PerIonFeaturizer
from qsprcore.features.conformer import conformer

BOHR_ANGSTROM = constants.value("Bohr radius") / constants.angstrom
HARTREE_EV = constants.value("Hartree energy in eV")
E_BOHR_DEBYE = constants.value("atomic unit of electric dipole mom.") * constants.c * 1e21

LAST_ELEMENT = 86  # of both GFN2-xTB and the def2 bases
_SUBSHELL_SIZES = (2, 2, 6, 2, 6, 2, 10, 6, 2, 10, 6, 2, 14, 10, 6)  # in the order they fill
_ATOM_ENERGIES: dict[tuple[str, int], float] = {}


class System(NamedTuple):
    """Atomic numbers, positions in bohr, the net charge and the number of unpaired electrons."""

    numbers: np.ndarray
    positions: np.ndarray
    charge: int
    unpaired: int

    @classmethod
    def of_molecule(cls, mol: Chem.Mol) -> "System":
        """From a molecule with hydrogens and a conformer. Its radical electrons are parallel."""
        numbers = np.array([atom.GetAtomicNum() for atom in mol.GetAtoms()])
        charge = Chem.GetFormalCharge(mol)
        if numbers.max() > LAST_ELEMENT:
            symbol = mol.GetAtomWithIdx(int(numbers.argmax())).GetSymbol()
            raise MoleculeError(f"no parameters for {symbol}")
        if len(numbers) == 1 and not charge:
            return cls.of_atom(int(numbers[0]))
        radicals = sum(atom.GetNumRadicalElectrons() for atom in mol.GetAtoms())
        uncounted = (int(numbers.sum()) - charge - radicals) % 2  # RDKit counts none on a metal
        positions = mol.GetConformer().GetPositions() / BOHR_ANGSTROM
        return cls(numbers, positions, charge, radicals + uncounted)

    @classmethod
    def of_atom(cls, number: int) -> "System":
        """The free atom, with its spin by Hund's rule."""
        electrons = number
        for size in _SUBSHELL_SIZES:
            if electrons <= size:
                break
            electrons -= size
        return cls(np.array([number]), np.zeros((1, 3)), 0, min(electrons, size - electrons))

    def centred(self) -> "System":
        """With the centre of nuclear charge at the origin, which the moments are taken about."""
        centre = np.average(self.positions, axis=0, weights=self.numbers)
        return self._replace(positions=self.positions - centre)


class Solution(NamedTuple):
    """A converged calculation, in atomic units.

    Attributes
    ----------
    levels, electrons
        For each spin, the orbital energies in rising order and the number of electrons.
    second_moment
        The sum of charge times squared distance from the origin, over nuclei and electrons.
    """

    energy: float
    levels: np.ndarray
    electrons: tuple[int, int]
    dipole: np.ndarray
    second_moment: float

    def frontier(self) -> tuple[float, float]:
        """The highest occupied and lowest empty level of either spin, or NaN if there is none."""
        spins = list(zip(self.levels, self.electrons, strict=True))
        occupied = [level for levels, count in spins for level in levels[:count]]
        empty = [level for levels, count in spins for level in levels[count:]]
        return max(occupied, default=np.nan), min(empty, default=np.nan)


class QuantumFeaturizer(PerIonFeaturizer):
    """Descriptors of one molecule in the gas phase.

    Energies are in eV, the dipole in debye and the quadrupole in debye angstrom. As in the paper,
    `hardness` is the whole gap and `quadrupole` is a third of the trace of the second moment of
    charge. `atomization_energy` leads to neutral atoms and has no zero-point energy.
    """

    cached_singly = True
    max_heavy_atoms: ClassVar[int]

    @abstractmethod
    def relax(self, system: System) -> System:
        """The geometry to describe, from the force field's."""

    @abstractmethod
    def solve(self, system: System) -> Solution:
        """One self-consistent calculation. A failure is a MoleculeError."""

    def descriptor_names(self) -> list[str]:
        return [
            *("HOMO", "LUMO", "hardness", "electronegativity"),
            *("atomization_energy", "quadrupole", "dipole"),
        ]

    def calculator(self, names: Sequence[str]) -> Callable[[Chem.Mol], list[float]]:
        def calculate(mol: Chem.Mol) -> list[float]:
            system = self.relax(System.of_molecule(conformer(mol, self.max_heavy_atoms)))
            solution = self.solve(system.centred())
            homo, lumo = np.multiply(solution.frontier(), HARTREE_EV)
            values = {
                "HOMO": homo,
                "LUMO": lumo,
                "hardness": lumo - homo,
                "electronegativity": -(homo + lumo) / 2,
                "quadrupole": solution.second_moment / 3 * E_BOHR_DEBYE * BOHR_ANGSTROM,
                "dipole": np.linalg.norm(solution.dipole) * E_BOHR_DEBYE,
            }
            if "atomization_energy" in names:
                atoms = sum(map(self._atom_energy, system.numbers.tolist()))
                values["atomization_energy"] = (atoms - solution.energy) * HARTREE_EV
            return [values[name] for name in names]

        return calculate

    def _atom_energy(self, number: int) -> float:
        key = (repr(self), number)  # the method and its options
        if key not in _ATOM_ENERGIES:
            _ATOM_ENERGIES[key] = self.solve(System.of_atom(number)).energy
        return _ATOM_ENERGIES[key]
