"""XML without entities."""

import re
from typing import Any

from bnsoc.core.errors import BnsocError, Place

Element = Any


def parse_xml(data: bytes, file: str) -> Element:
    from lxml import etree

    parser = etree.XMLParser(resolve_entities=False, huge_tree=True, remove_comments=True, remove_pis=True)
    entities = BnsocError("the file declares XML entities, which bnsoc does not expand", Place(file))
    if b"<!ENTITY" in data:
        raise entities
    try:
        root = etree.fromstring(data, parser)
    except etree.XMLSyntaxError as error:
        raise BnsocError(f"this is not well-formed XML: {error.msg}", Place(file, error.lineno)) from None
    declared = root.getroottree().docinfo.internalDTD
    if (declared is not None and declared.entities()) or next(root.iter(etree.Entity), None) is not None:
        raise entities
    return root


def printable(text: str) -> str:
    """Without the control characters that XML cannot hold."""
    return re.sub("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]", "\ufffd", text)
