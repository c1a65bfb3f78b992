"""The Study."""

from contextlib import nullcontext
from os import PathLike
from pathlib import Path
from typing import Any

from bnsoc.api.result import Result
from bnsoc.api.saving import save_result, study_folder
from bnsoc.core.display import Displayable
from bnsoc.core.errors import BnsocError
from bnsoc.core.progress import Progress
from bnsoc.files.disk import write_files
from bnsoc.files.sources import describe_sources
from bnsoc.runs.folder import ResultsFolder
from bnsoc.runs.runner import run_study
from bnsoc.studies.inputs import Inputs
from bnsoc.studies.resolution import ResolvedStudy
from bnsoc.studies.spec import StudySpec


class Study(ResolvedStudy, Displayable):
    """An immutable study, from the keys of a study file. Making one reads its files and checks every policy.

    Args:
        **keys: The keys of a study file, as plain values or as objects. Each can be read back as an attribute.
    """

    def __init__(self, **keys: Any) -> None:
        super().__init__(StudySpec(**keys), Inputs())

    def __getattr__(self, key: str) -> Any:
        if key not in StudySpec.model_fields:
            raise AttributeError(f"a study has no {key!r}")
        return getattr(self.spec, key)

    def __repr__(self) -> str:
        return f"<Study: {self.spec.title}>" if self.spec.title else "<Study>"

    def bindings(self) -> list[str]:
        """Which files the study took, and what it bound to which node, in words."""
        return [*describe_sources(self.inputs.file, self.inputs.hashes), *super().bindings()]

    def save(self, path: str | Path, force: bool = False) -> None:
        """Write a file that `Study.load` and the commands read as this study.

        Networks, DataFrames, graphs and a posterior that were given in Python go in a folder beside it. Files that the
        study read stay where they are, and a rule of your own is named by its kind.

        Args:
            path: Ends in .yaml.
            force: Replace files that are already there.
        """
        from bnsoc.studies.writing import study_files

        if (path := Path(path)).suffix.lower() not in (".yaml", ".yml"):
            raise BnsocError(f"a study is saved in a file that ends in .yaml, not as {path}")
        files = study_files(self, path, {})
        contents = {one: data.encode() if isinstance(data, str) else data for one, data in files.items()}
        new = {one: data for one, data in contents.items() if not one.is_file() or one.read_bytes() != data}
        write_files(new, force)

    def run(
        self,
        workers: int | None = None,
        *,
        out: str | Path | ResultsFolder | None = None,
        force: bool = False,
        scheduler: str | None = None,
        batch_size: int | None = None,
        progress: Progress | bool = False,
        command: str | None = None,
    ) -> Result:
        """Run every policy at every point of the sweep.

        Args:
            workers: The number of threads; by default all cores, where that pays. The results do not depend on it.
            out: A folder for the tables, the report and the finished batches, from which the same call resumes.
            force: Start afresh in `out`, though it holds other results or edited files under the results' names.
            scheduler: The address of a Dask scheduler, to run on its cluster.
            batch_size: The replicates in a batch; by default as many as suit the study.
            progress: True for a bar in a terminal or a notebook, or a function that is told the share done, 0 to 1.
            command: What the report gives as the way to run it again.
        """
        opening = study_folder(self, out, force, command) if isinstance(out, str | PathLike) else nullcontext(out)
        with opening as folder:
            result = Result(self, *run_study(self, workers, folder, scheduler, batch_size, progress), command)
            if folder is not None:
                save_result(result, folder)
        return result
