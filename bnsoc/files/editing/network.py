"""The EditableNetwork: a network as its files say it, which may be unfinished."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

from bnsoc.bayes.network import Network
from bnsoc.core.descriptions import internal
from bnsoc.core.errors import BnsocError, Problem
from bnsoc.files.editing.change import Change
from bnsoc.files.editing.checked_network import CheckedNetwork
from bnsoc.files.editing.cpt_edits import CptEdits
from bnsoc.files.editing.losses import losses
from bnsoc.files.editing.nests import Entry
from bnsoc.files.editing.origin import Edited, placed
from bnsoc.files.editing.saving import Snapshot
from bnsoc.files.editing.structure_edits import StructureEdits
from bnsoc.files.editing.updating import reorderings, update_from


class EditableNetwork(StructureEdits, CptEdits):
    """From `bnsoc.edit`. It is immutable: each edit returns a new one, in which existing rows keep their meaning.

    A row is named by `{Parent: state}`, by None for a root, or by `("ladder", [0])`, `("leak", [])` or
    `("cause", [parent, state])`. A number may be text, such as "25%", which is saved as it was typed. A wrong number
    is kept and listed in `problems`; an edit that would break the structure raises `BnsocError`.
    """

    def __repr__(self) -> str:
        return f"<EditableNetwork {self.name}: {len(self.checked.nodes)} nodes, {len(self.unfilled):,} unfilled>"

    @property
    def name(self) -> str:
        """The network's name."""
        return self.checked.document.get("name") or self.origin.path.stem

    @property
    def unfilled(self) -> list[str]:
        """What is still to be filled in, such as "Worry given Trust=low"."""
        return self.checked.unfilled()

    @property
    def problems(self) -> list[Problem]:
        """What is filled in wrongly."""
        return self.checked.problems()

    def network(self) -> Network:
        """The finished network. Raises while anything is unfilled or wrong."""
        if found := [*self.problems, *(Problem(f"{row} is unfilled") for row in self.unfilled)]:
            raise BnsocError(found)
        return self.checked.network

    @cached_property
    def files(self) -> Mapping[Path, bytes]:
        """Every file of the network, as `save` would leave it."""
        return {path: file.text().encode() for path, file in self.documents.items()}

    @cached_property
    @internal
    def documents(self) -> Mapping[Path, Edited]:
        """What each file is to say, which is quicker to find than its text."""
        return self.origin.files(self.checked.document)

    @property
    @internal
    def folders(self) -> dict[Path, Path]:
        """The folder of CPTs, if there is one, and the network's file."""
        folder = self.origin.folder(self.checked.document)
        return {folder: self.origin.path} if folder else {}

    @internal
    def with_cpt(self, node: str, entry: Entry) -> EditableNetwork:
        """With this as a node's CPT, as part of the last edit."""
        change = Change(self.checked)
        change.remarks += self.remarks
        change.replace_cpt(node, entry)
        return self._edited(change)

    def save(self, *, force: bool = False) -> list[Path]:
        """Change the files in just what was edited, all or none. Returns those that were written or removed.

        Args:
            force: Replace even a file that something else has written since it was read.
        """
        return self.snapshot.save(self.files, self.folders, force)

    def moved_to(self, path: str | Path) -> EditableNetwork:
        """A copy that saves elsewhere, with its comments.

        Args:
            path: The new network file. For `networks/x.yaml` the CPTs go in `cpts/x`, beside `networks`.
        """
        if self.origin.parts:
            raise BnsocError("a network with parts is saved where it is, so that it still finds them")
        origin, document = placed(self.origin, self.checked.document, Path(path).absolute())
        return EditableNetwork(CheckedNetwork(document, {}, self.checked, origin.path.stem), origin, Snapshot())

    def updated_from(self, other: EditableNetwork) -> EditableNetwork:
        """Take over what differs in another version, such as a workbook that came back.

        The rest stays as written, and so does whatever is blank there. `remarks` names what had to be dropped.

        Args:
            other: That version.
        """
        aligned = self
        for edit, node, order in reorderings(self.checked, other.checked):
            aligned = aligned._on_node(edit, node, order)
        change = Change(aligned.checked)
        update_from(change, other.checked, bool(other.origin.text))
        updated = aligned._edited(change)
        return dataclasses.replace(updated, remarks=tuple(losses(self.checked, updated.checked)))
