"""From one SMILES to a molecule or a reason, and back to its canonical SMILES."""

import re

from rdkit import Chem, rdBase

from qsprcore.errors import MoleculeError

MAX_ATOMS = 1000
MAX_CHARACTERS = 50_000

# Cells pasted from web pages and word processors carry invisible characters.
_PADDING = " \t\r\n\u00a0\u200b\u200e\ufeff"
_STEREO = re.compile(r"[@/\\|]")
_STEREO_OR_ISOTOPE = re.compile(r"[@/\\]|\[\d")
_ATOM_MAP = re.compile(r":\d+\]")

# Fingerprints need rings, aromaticity and hydrogen counts, and none of these.
_GRAPH_ONLY = (
    Chem.SANITIZE_ALL
    ^ Chem.SANITIZE_SETCONJUGATION
    ^ Chem.SANITIZE_SETHYBRIDIZATION
    ^ Chem.SANITIZE_CLEANUPCHIRALITY
    ^ Chem.SANITIZE_CLEANUPATROPISOMERS
)
# Metals and radicals can only be written in brackets, or in a CXSMILES extension.
_ORGANIC_GRAPH = _GRAPH_ONLY ^ Chem.SANITIZE_CLEANUP_ORGANOMETALLICS ^ Chem.SANITIZE_FINDRADICALS


def _parameters(*, complete: bool) -> Chem.SmilesParserParams:
    parameters = Chem.SmilesParserParams()
    parameters.parseName = False  # or `CC O` is read as ethane, named O
    parameters.sanitize = parameters.removeHs = complete
    return parameters


_RAW, _COMPLETE = _parameters(complete=False), _parameters(complete=True)


def tidy(cell: object) -> str:
    """A cell's SMILES without padding or atom map numbers, which are no part of a structure."""
    text = "" if cell is None else str(cell).strip(_PADDING)
    return _ATOM_MAP.sub("]", text) if ":" in text else text


def parse(text: str) -> Chem.Mol:
    """The molecular graph of a tidy SMILES, with hydrogens implicit and stereo not perceived.

    Raises
    ------
    MoleculeError
        With the reason, in RDKit's words where it has any.
    """
    if not text:
        raise MoleculeError("empty SMILES")
    if len(text) > MAX_CHARACTERS:
        raise MoleculeError(f"too large: {len(text)} characters, the limit is {MAX_CHARACTERS}")
    # RDKit drops such characters at either end silently, and reads what is left.
    if not (text.isascii() and text.isprintable()):
        odd = next(letter for letter in text if not (letter.isascii() and letter.isprintable()))
        raise MoleculeError(f"invalid SMILES: it holds the character {odd!r}")
    mol = Chem.MolFromSmiles(text, _RAW)
    if mol is None:
        raise MoleculeError(f"invalid SMILES: {_syntax_fault(text)}")
    heavy_atoms = mol.GetNumHeavyAtoms()
    if heavy_atoms > MAX_ATOMS:
        raise MoleculeError(f"too large: {heavy_atoms} heavy atoms, the limit is {MAX_ATOMS}")
    try:
        if mol.GetNumAtoms() > heavy_atoms:
            return Chem.RemoveHs(mol)
        Chem.SanitizeMol(mol, _GRAPH_ONLY if "[" in text or "|" in text else _ORGANIC_GRAPH)
    except (ValueError, RuntimeError) as error:
        raise MoleculeError(f"invalid structure: {' '.join(str(error).split())}") from None
    return mol


def _syntax_fault(text: str) -> str:
    if " " in text and "|" not in text:
        return "it holds a space"
    with rdBase.CaptureErrorLog() as log:
        Chem.MolFromSmiles(text, _RAW)
    found = re.search(r"Error: (.+?)(?: while parsing| for input|$)", log.messages, re.MULTILINE)
    return found[1] if found else "RDKit cannot read it"


def canonical_smiles(text: str, mol: Chem.Mol) -> str:
    """The one spelling of the structure that `parse(text)` gave as `mol`."""
    return Chem.MolToSmiles(Chem.MolFromSmiles(text, _COMPLETE) if _STEREO.search(text) else mol)


def skeleton(canonical: str) -> str:
    """The canonical SMILES that a structure shares with its stereoisomers and isotopologues."""
    if not _STEREO_OR_ISOTOPE.search(canonical):
        return canonical
    flat = Chem.MolToSmiles(Chem.MolFromSmiles(canonical), isomericSmiles=False)
    return Chem.MolToSmiles(Chem.MolFromSmiles(flat))  # drops hydrogens that only held a label
