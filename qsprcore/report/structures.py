"""Molecules drawn as small SVG images."""

import re

from markupsafe import Markup
from rdkit import Chem, rdBase
from rdkit.Chem.Draw import rdMolDraw2D

from qsprcore.molecules.parsing import tidy
from qsprcore.report.plots.canvas import image

WIDTH, HEIGHT = 190, 125
MOST_ATOMS = 120
# RDKit spells out classes and default styles on every line, which doubles the size.
_REDUNDANT = re.compile(
    r"class='[^']*' |fill-rule:evenodd;|;stroke-linecap:butt;stroke-linejoin:miter;stroke-opacity:1"
)


def drawing(smiles: str) -> Markup:
    """An image, or a short note for a molecule that would be unreadable at this size."""
    with rdBase.BlockLogs():
        # What follows a space is CXSMILES, whose labels are free text.
        mol = Chem.MolFromSmiles(tidy(smiles).partition(" ")[0])
        if mol is None or mol.GetNumAtoms() > MOST_ATOMS:
            return Markup('<div class="undrawn">Too large to draw</div>')
        drawer = rdMolDraw2D.MolDraw2DSVG(WIDTH, HEIGHT)
        options = drawer.drawOptions()
        options.clearBackground, options.bondLineWidth, options.fixedBondLength = False, 1.3, 22
        options.minFontSize = 8
        options.useAvalonAtomPalette()  # the default has a yellow that is lost on white
        drawer.DrawMolecule(mol)
        drawer.FinishDrawing()
    return image(_REDUNDANT.sub("", drawer.GetDrawingText()), smiles)
