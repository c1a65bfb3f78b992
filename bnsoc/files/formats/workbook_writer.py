"""Write a network as a workbook: an overview, then a sheet per node with labelled rows and a live sum."""

import io
import itertools
import json
import math
import re
from collections.abc import Iterable
from typing import Any
from urllib.parse import quote

import openpyxl
from openpyxl.cell import WriteOnlyCell
from openpyxl.formatting.rule import FormulaRule
from openpyxl.styles import Alignment, Font, PatternFill
from openpyxl.utils import get_column_letter

from bnsoc.bayes.bands import shown_bands
from bnsoc.bayes.cpt import SUM_TOLERANCE
from bnsoc.bayes.network import Network
from bnsoc.bayes.written import written_cpt
from bnsoc.core.errors import TooLargeError
from bnsoc.core.parameters import FORMAT
from bnsoc.files.formats.compact import compact_document
from bnsoc.files.formats.markup import printable
from bnsoc.files.formats.workbook import AS_WRITTEN, IF_BLANK

MAX_ROWS = 1_000_000
MAX_LETTERS = 32_767
_HELP = (
    "Each node has a sheet. Edit its P(...) cells; a Sum that is not 1 turns red. "
    "Confidence is how many observed cases a row is worth; left empty, the row is exact, "
    "or keeps the confidence that it had if this workbook is taken back into CPT files."
)


def write(network: Network) -> bytes:
    book = openpyxl.Workbook(write_only=True)
    overview = _sheet(book, "Network", [14, 90])
    details = [("Network", network.name), ("Description", network.description), ("Format", FORMAT), ("Help", _HELP)]
    ends = [*(("Input", name) for name in network.inputs), *(("Output", name) for name in network.outputs)]
    _add_details(overview, details + ends)
    taken = {"network", "history"}  # Excel reserves History
    for name in network.nodes:
        _add_node(book, _title(name, taken), network, name)
    _add_compact_forms(book, network)
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def _add_compact_forms(book: Any, network: Network) -> None:
    """On a hidden sheet, as JSON cut into cells, since the visible rows are the ones to edit."""
    documents = {name: document for name in network.nodes if (document := compact_document(network, name))}
    if documents:
        sheet, text = book.create_sheet(AS_WRITTEN), quote(json.dumps(documents, separators=(",", ":")), '[]{}",:')
        sheet.sheet_state = "hidden"
        for start in range(0, len(text), MAX_LETTERS):
            sheet.append([_text(sheet, text[start : start + MAX_LETTERS])])


def _title(name: str, taken: set[str]) -> str:
    """Sheet names are short and plain; the node's own name is in its first cell."""
    title = stem = re.sub(r"[\[\]:*?/\\']|[^\x00-\uffff]", "_", name)[:25]
    for number in itertools.count(2):
        if title.lower() not in taken:
            break
        title = f"{stem} {number}"
    taken.add(title.lower())
    return title


def _sheet(book: Any, title: str, widths: Iterable[int]) -> Any:
    sheet = book.create_sheet(title)
    for column, width in enumerate(widths, 1):
        sheet.column_dimensions[get_column_letter(column)].width = min(width, 90)
    return sheet


def _text(sheet: Any, text: str, heading: bool = False) -> Any:
    if len(text) > MAX_LETTERS:
        raise TooLargeError(f"a cell holds {MAX_LETTERS:,} letters, and a text of {sheet.title} has more")
    cell = WriteOnlyCell(sheet, printable(text))
    # Text, whatever it starts with, and also after it is typed again.
    cell.data_type, cell.number_format = "s", "@"
    if heading:
        cell.font, cell.fill = Font(bold=True), PatternFill("solid", fgColor="E8EEF4")
    return cell


def _add_details(sheet: Any, details: Iterable[tuple[str, Any]]) -> None:
    for key, value in details:
        cell = _text(sheet, value) if isinstance(value, str) else WriteOnlyCell(sheet, value)
        cell.alignment = Alignment(horizontal="left", wrap_text=key == "Help")
        sheet.append([_text(sheet, key, heading=True), cell])


def _add_node(book: Any, title: str, network: Network, name: str) -> None:
    node, table, parents = network.nodes[name], network.tables[name], network.parent_states(name)
    if table.confidence.size > MAX_ROWS:
        raise TooLargeError(f"{name} has {table.confidence.size:,} rows, and a sheet holds {MAX_ROWS:,}")
    details: list[tuple[str, Any]] = [("Node", name), ("Label", node.label), ("Description", node.description)]
    details.append(("Source", table.source))
    details += [(f"Score of {state}", score) for state, score in zip(node.states, node.scores or (), strict=False)]
    details += [(f"Band of {state}", band) for state, band in shown_bands(node.bands or {}).items()]
    details += [(f"Monotone in {parent}", way) for parent, way in table.monotone.items()]
    rows = table.probabilities.reshape(-1, len(node.states)).tolist()
    if written_cpt(network, name).is_default:  # in numbers, it would come back as the expert's own answer
        rows = [[math.nan] * len(node.states)]
        details.append((IF_BLANK, "the states count as equally likely"))
    header = [
        *(f"given {parent}" for parent in parents),
        *(f"P({state})" for state in node.states),
        "Sum",
        "Confidence",
    ]
    widest = max(len(key) for key, _ in details)
    sheet = _sheet(book, title, [max(len(text), 10 if column else widest) + 3 for column, text in enumerate(header)])
    top = len(details) + 3
    first, last, total = (
        get_column_letter(len(parents) + step) for step in (1, len(node.states), len(node.states) + 1)
    )
    wrong = FormulaRule(formula=[f"ABS({total}{top}-1)>{SUM_TOLERANCE}"], fill=PatternFill(bgColor="FFC7CE"))
    sheet.conditional_formatting.add(f"{total}{top}:{total}{top + table.confidence.size - 1}", wrong)
    _add_details(sheet, details)
    sheet.append([])
    sheet.append([_text(sheet, text, heading=True) for text in header])
    labelled = zip(itertools.product(*parents.values()), rows, table.confidence.ravel().tolist(), strict=True)
    for number, (states, row, worth) in enumerate(labelled, top):
        labels = [_text(sheet, state) for state in states]
        *entries, cases = (None if math.isnan(value) else value for value in (*row, worth))
        sheet.append([*labels, *entries, f"=SUM({first}{number}:{last}{number})", cases])
