"""The one geometry that the 3D and quantum descriptors of a structure start from."""

from rdkit import Chem

from qsprcore.errors import MoleculeError

SEED = 1
EMBEDDING_ATTEMPTS = 20
FORCE_FIELD_STEPS = 2000
CLOSEST_ANGSTROM = 0.6

# (Start from random coordinates, keep aromatic systems flat). A fullerene needs the last.
_STRATEGIES = ((False, True), (True, True), (True, False))
_SHAPES = {5: Chem.ChiralType.CHI_TRIGONALBIPYRAMIDAL, 6: Chem.ChiralType.CHI_OCTAHEDRAL}
_TETRAHEDRAL = (Chem.ChiralType.CHI_TETRAHEDRAL_CW, Chem.ChiralType.CHI_TETRAHEDRAL_CCW)


def conformer(mol: Chem.Mol, max_heavy_atoms: int) -> Chem.Mol:
    """One component with its hydrogens and one seeded ETKDG conformer, relaxed by MMFF94 or UFF.

    Every spelling of a structure, and its mirror image, gives the same coordinates. An open end
    (`*`) is closed with a carbon. Where neither force field has parameters, the conformer stays
    as embedded. It is a local minimum, and not the result of a conformer search.

    Raises
    ------
    MoleculeError
        If the molecule is too large, or has no geometry.
    """
    from rdkit.Chem import rdDistGeom

    size = sum(atom.GetAtomicNum() != 1 for atom in mol.GetAtoms())
    if size > max_heavy_atoms:
        raise MoleculeError(f"too large: {size} heavy atoms, the limit is {max_heavy_atoms}")
    parameters = rdDistGeom.ETKDGv3()
    parameters.randomSeed = SEED
    parameters.maxIterations = EMBEDDING_ATTEMPTS  # a time limit would depend on the machine
    try:
        mol = Chem.AddHs(_one_enantiomer(_close_open_ends(mol)))
        _shape_hypervalent_atoms(mol)
        for from_random, flat_rings in _STRATEGIES:
            parameters.useRandomCoords = from_random
            parameters.useBasicKnowledge = parameters.useExpTorsionAnglePrefs = flat_rings
            if rdDistGeom.EmbedMolecule(mol, parameters) >= 0 and not _overlaps(_relax(mol)):
                return mol
    except (ValueError, RuntimeError) as error:
        raise MoleculeError(f"no 3D geometry: {' '.join(str(error).split())}") from None
    raise MoleculeError("no 3D geometry was found: check the stereocentres and ring closures")


def _close_open_ends(mol: Chem.Mol) -> Chem.Mol:
    """Carbon and not hydrogen, which would turn a polyether's `*O` into an alcohol."""
    closed = Chem.RWMol(mol)
    for atom in mol.GetAtoms():
        if atom.GetAtomicNum() == 0:
            closed.ReplaceAtom(atom.GetIdx(), Chem.Atom(6))
    Chem.SanitizeMol(closed)
    return closed


def _one_enantiomer(mol: Chem.Mol) -> Chem.Mol:
    """Of the molecule and its mirror image, the one whose canonical SMILES sorts first."""
    mirrored = Chem.Mol(mol)
    for atom in mirrored.GetAtoms():
        if atom.GetChiralTag() in _TETRAHEDRAL:
            atom.InvertChirality()
    return Chem.MolFromSmiles(min(Chem.MolToSmiles(mol), Chem.MolToSmiles(mirrored)))


def _shape_hypervalent_atoms(mol: Chem.Mol) -> None:
    """Without a stated shape, RDKit puts the fluorines of PF6- on top of each other."""
    for atom in mol.GetAtoms():
        if atom.GetDegree() in _SHAPES and atom.GetChiralTag() == Chem.ChiralType.CHI_UNSPECIFIED:
            atom.SetChiralTag(_SHAPES[atom.GetDegree()])
            atom.SetUnsignedProp("_chiralPermutation", 1)


def _relax(mol: Chem.Mol) -> Chem.Mol:
    from rdkit.Chem import rdForceFieldHelpers as fields

    typed = Chem.Mol(mol)  # MMFF overwrites the aromaticity with its own
    if fields.MMFFHasAllMoleculeParams(typed):
        fields.MMFFOptimizeMolecule(typed, maxIters=FORCE_FIELD_STEPS)
        mol.GetConformer().SetPositions(typed.GetConformer().GetPositions())
    elif fields.UFFHasAllMoleculeParams(mol):
        fields.UFFOptimizeMolecule(mol, maxIters=FORCE_FIELD_STEPS)
    return mol


def _overlaps(mol: Chem.Mol) -> bool:
    from scipy.spatial.distance import pdist

    return not (pdist(mol.GetConformer().GetPositions()) > CLOSEST_ANGSTROM).all()
