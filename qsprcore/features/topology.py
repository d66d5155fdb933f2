"""Symmetry, rigidity, shape and polarity, read from the molecular graph in bulk."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import combinations_with_replacement

import numpy as np
from rdkit import Chem

from qsprcore.features.base import Computed, Featurizer
from qsprcore.features.graph_stack import AROMATIC_ORDER, GraphStack
from qsprcore.molecules import Molecules
from qsprcore.molecules.views import View, graph

Columns = Iterator[tuple[str, np.ndarray]]
AtomSets = dict[str, np.ndarray]

ELEMENTS = {"C": 6, "N": 7, "O": 8, "F": 9, "Si": 14, "P": 15, "S": 16, "Cl": 17, "Br": 35, "I": 53}
PAIRED = ("donor", "oxo", "N_acceptor", "halogen", "methyl", "branch", "aromatic")
PAIR_DISTANCES = range(1, 8)
ATOM_PAIRS_AT_ONCE = 100_000


class Topology(Featurizer):
    """What decides how molecules pack and attract each other, for the whole formula unit.

    All sums are of whole numbers or fixed-point numbers, which are exact in any order. So every
    spelling gives the same values, without the cost of a canonical form. Stereo is not seen.
    """

    name = "topology"
    chunk_rows = 4096

    def views(self) -> list[View]:
        return [graph]

    def names(self) -> list[str]:
        return list(_names())

    def compute(self, molecules: Molecules, names: Sequence[str]) -> Computed:
        values = np.empty((len(molecules), len(names)), np.float32)
        sizes = np.array([mol.GetNumAtoms() for mol in molecules.graphs])
        for size in np.unique(sizes):
            alike, step = np.flatnonzero(sizes == size), max(ATOM_PAIRS_AT_ONCE // size**2, 1)
            for rows in np.split(alike, range(step, len(alike), step)):
                columns = _describe([molecules.graphs[row] for row in rows])
                values[rows] = np.array([columns[name] for name in names]).T
        return Computed(values, {})


@cache
def _names() -> tuple[str, ...]:
    return tuple(_describe([Chem.MolFromSmiles("C")]))


def _describe(graphs: Sequence[Chem.Mol]) -> dict[str, np.ndarray]:
    stack = GraphStack(graphs)
    sets = _atom_sets(stack)
    families = (_counts, _polarity, _rigidity, _shape, _symmetry, _pairs)
    return {name: column for family in families for name, column in family(stack, sets)}


def _atom_sets(stack: GraphStack) -> AtomSets:
    sets: AtomSets = {symbol: stack.element == number for symbol, number in ELEMENTS.items()}
    carbon, nitrogen, oxygen = sets["C"], sets["N"], sets["O"]
    highest_order, hydrogens = stack.order.max(axis=2), stack.hydrogens
    saturated, ring = highest_order <= 1, stack.ring_bonds.sum(axis=2) > 0
    aromatic = (stack.order == AROMATIC_ORDER).any(axis=2)
    oxo = oxygen & (stack.degree == 1) & (hydrogens == 0)
    by_acyl = stack.next_to(stack.next_to(oxo) > 0) > 0
    by_aromatic = stack.next_to(aromatic) > 0
    hydroxyl, ether = oxygen & (hydrogens > 0), oxygen & (stack.degree == 2)
    amine = nitrogen & saturated & ~by_acyl
    return sets | {
        "hetero": stack.element != 6,
        "halogen": sets["F"] | sets["Cl"] | sets["Br"] | sets["I"],
        "ring": ring,
        "aromatic": aromatic,
        "saturated": saturated,
        "saturated_ring": saturated & ring,
        "branch": stack.degree > 2,
        "quaternary": stack.degree > 3,
        "terminal": stack.degree == 1,
        "fusion": stack.ring_bonds.sum(axis=2) > 2,
        "methyl": carbon & (hydrogens == 3),
        "methylene": carbon & saturated & (hydrogens == 2) & ~ring,
        "methine": carbon & saturated & (hydrogens == 1),
        "aromatic_CH": carbon & aromatic & (hydrogens == 1),
        "double_C": carbon & (highest_order == 2),
        "triple": highest_order == 3,
        "donor": (nitrogen | oxygen) & (hydrogens > 0),
        "oxo": oxo,
        "acid": hydroxyl & by_acyl,
        "phenol": hydroxyl & by_aromatic,
        "alcohol": hydroxyl & ~by_acyl & ~by_aromatic,
        "ester": ether & by_acyl,
        "ether": ether & ~by_acyl,
        "amide": nitrogen & by_acyl,
        "amide_NH": nitrogen & by_acyl & (hydrogens > 0),
        "aniline": amine & by_aromatic,
        "amine": amine & ~by_aromatic,
        "NH2": nitrogen & (hydrogens > 1),
        "aromatic_NH": nitrogen & aromatic & (hydrogens > 0),
        "N_acceptor": nitrogen & ~saturated & (stack.degree + hydrogens < 3),
        "cation": stack.charge > 0,
        "anion": stack.charge < 0,
    }


def _counts(stack: GraphStack, sets: AtomSets) -> Columns:
    counts = {name: atoms.sum(axis=1) for name, atoms in sets.items()}
    counts["H"] = stack.hydrogens.sum(axis=1)
    counts["mass"] = stack.mass.sum(axis=1)
    counts["donor_H"] = (stack.hydrogens * sets["donor"]).sum(axis=1)
    counts["acceptor"] = counts["O"] + counts["N_acceptor"]
    counts["hydrogen_bonds"] = np.minimum(counts["donor_H"], counts["acceptor"])
    yield "atoms", np.full(len(stack.mass), stack.atoms)
    yield "components", _count_groups(stack.joined)
    yield from counts.items()
    shared = "H mass C N O hetero halogen ring aromatic saturated branch terminal methyl methylene"
    for name in (*shared.split(), "donor_H", "acceptor", "oxo"):
        yield f"{name}_per_atom", counts[name] / stack.atoms


def _polarity(stack: GraphStack, sets: AtomSets) -> Columns:
    """Kier and Hall's electrotopological states."""
    valence = stack.electrons - stack.hydrogens
    intrinsic = (4 * valence / stack.period**2 + 1) / np.maximum(stack.degree, 1)
    pull = (intrinsic[:, :, None] - intrinsic[:, None, :]) / (stack.distance + 1) ** 2
    shift = _exact(pull * stack.joined).sum(axis=2)
    state = _exact(intrinsic) + shift
    yield "state_max", state.max(axis=1)
    yield "state_min", state.min(axis=1)
    yield "state_mean", state.mean(axis=1)
    yield "state_shift", np.abs(shift).sum(axis=1)
    yield "state_shift_mean", np.abs(shift).mean(axis=1)
    typical = "C N O halogen aromatic aromatic_CH methyl methylene double_C donor oxo N_acceptor"
    for name in (*typical.split(), "branch", "saturated_ring"):
        yield f"state_{name}", (state * sets[name]).sum(1) / np.maximum(sets[name].sum(1), 1)


def _rigidity(stack: GraphStack, sets: AtomSets) -> Columns:
    inner, planar = stack.degree > 1, ~sets["saturated"]
    links = stack.bonds_between(inner, inner) & (stack.order == 1) & ~stack.ring_bonds
    conjugated = stack.bonds_between(planar, planar | sets["N"] | sets["O"] | sets["S"])
    chain = sets["methylene"] | sets["methyl"]
    rotors = links & ~conjugated
    for name, bonds in {
        "rotors": rotors,
        "conjugated_rotors": links & conjugated,
        "ring_links": links & stack.bonds_between(sets["ring"], sets["ring"]),
    }.items():
        yield name, bonds.sum(axis=(1, 2)) / 2
        yield f"{name}_per_atom", bonds.sum(axis=(1, 2)) / 2 / stack.atoms
    for name, bonds in {
        "rigid": stack.bonded & ~links,
        "stiff": stack.bonded & ~rotors,
        "conjugated": conjugated,
        "ring_system": stack.ring_bonds,
        "aromatic_system": stack.order == AROMATIC_ORDER,
        "chain": stack.bonds_between(chain, chain),
    }.items():
        together = stack.fragments(bonds)
        sizes, groups = together.sum(axis=2), _count_groups(together)
        yield f"{name}_largest", sizes.max(axis=1)
        yield f"{name}_share", sizes.mean(axis=1) / stack.atoms
        yield f"{name}_length", (stack.distance * together).max(axis=(1, 2))
        yield f"{name}_parts", groups - (sizes == 1).sum(axis=1)
        yield f"{name}_rings", bonds.sum(axis=(1, 2)) / 2 - stack.atoms + groups
        if name == "chain":
            yield "chain_is_odd", sizes.max(axis=1) % 2
        if name == "ring_system":
            carriers = sets["ring"] & (stack.bonded & ~bonds).any(axis=2)
            pairs = stack.distance * (together & carriers[:, :, None] & carriers[:, None, :])
            for distance, relation in enumerate(("ortho", "meta", "para", "far"), start=1):
                yield relation, (pairs == distance).sum(axis=(1, 2)) / 2
            yield "substituents", carriers.sum(axis=1)


def _shape(stack: GraphStack, sets: AtomSets) -> Columns:
    distance = stack.distance.astype(np.float64)
    reach, remoteness = distance.max(axis=2), distance.mean(axis=2)
    sums = distance.sum(axis=2)
    yield "diameter", reach.max(axis=1)
    yield "elongation", reach.max(axis=1) / stack.atoms
    yield "mean_distance", sums.sum(axis=1) / stack.atoms**2
    yield "stretch", sums.sum(axis=1) / stack.atoms**2.5
    yield "lopsidedness", (remoteness.max(axis=1) + 1) / (remoteness.min(axis=1) + 1)
    inertia = np.einsum("mi,mij,mj->m", stack.mass, distance**2, stack.mass)
    yield "gyration", np.sqrt(inertia) / np.maximum(stack.mass.sum(axis=1), 1)
    yield (
        "randic",
        _exact(
            stack.bonded
            / np.sqrt(np.maximum(stack.degree[:, :, None] * stack.degree[:, None, :], 1))
        ).sum(axis=(1, 2))
        / 2,
    )
    for steps in (2, 3, 4, 6):
        yield f"crowding_{steps}", (distance == steps).sum(axis=(1, 2)) / stack.atoms
    for name in ("donor", "oxo", "hetero", "halogen", "ring", "methyl"):
        members, count = sets[name], np.maximum(sets[name].sum(axis=1), 1)
        among = distance * (members[:, :, None] & members[:, None, :])
        yield f"{name}_span", among.max(axis=(1, 2)) / (reach.max(axis=1) + 1)
        yield f"{name}_outwardness", (sums * members).sum(axis=1) / count / (sums.mean(axis=1) + 1)


def _symmetry(stack: GraphStack, sets: AtomSets) -> Columns:
    """`outline` takes all atoms as alike: a chlorine packs much as a methyl group does."""
    for name, labels in {"symmetry": stack.kind, "outline": np.zeros_like(stack.kind)}.items():
        same = stack.equivalent(labels)
        copies, classes = same.sum(axis=2), _count_groups(same)
        yield f"{name}_classes", classes
        yield f"{name}_mean", stack.atoms / classes
        yield f"{name}_least", copies.min(axis=1)
        yield f"{name}_most", copies.max(axis=1)
        yield f"{name}_unique", (copies == 1).sum(axis=1)
        yield f"{name}_repeated_share", (copies > 1).mean(axis=1)
        yield (
            f"{name}_span",
            (stack.distance * same).max(axis=(1, 2)) / (stack.distance.max(axis=(1, 2)) + 1),
        )
        yield (
            f"{name}_ring_share",
            ((copies > 1) & sets["ring"]).sum(axis=1) / np.maximum(sets["ring"].sum(axis=1), 1),
        )
        if name == "symmetry":
            bonded = stack.bonded.astype("f4")
            distinct = ((bonded @ same.astype("f4")) * bonded).sum(axis=2) == stack.degree
            yield (
                "stereocentres",
                (distinct & sets["saturated"] & (stack.degree > 2) & sets["C"]).sum(axis=1),
            )


def _pairs(stack: GraphStack, sets: AtomSets) -> Columns:
    """Ordered pairs of atoms by kind and distance, such as a donor that can reach an acceptor."""
    members = np.stack([sets[name] for name in PAIRED], axis=1).astype(np.float32)
    for steps in PAIR_DISTANCES:
        counts = members @ (stack.distance == steps).astype(np.float32) @ members.mT
        for (i, one), (j, other) in combinations_with_replacement(enumerate(PAIRED), 2):
            yield f"pair_{one}_{other}_{steps}", counts[:, i, j]


def _count_groups(together: np.ndarray) -> np.ndarray:
    """The number of classes of an equivalence between atoms."""
    return np.rint((1 / together.sum(axis=2)).sum(axis=1))


def _exact(values: np.ndarray) -> np.ndarray:
    """Multiples of 2 ** -16, whose sum does not depend on their order."""
    return np.rint(values * 65536) / 65536
