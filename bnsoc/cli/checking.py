"""The check command."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bnsoc.cli.arguments import EitherArgument, Plugins, StudySettings, kind_of_file, load_network, load_study
from bnsoc.cli.output import note, say
from bnsoc.core.errors import BnsocError
from bnsoc.files.bundled import locate_file
from bnsoc.files.disk import label, write_files

if TYPE_CHECKING:
    from bnsoc import Network


def check(
    reference: EitherArgument,
    settings: StudySettings = None,
    plugins: Plugins = None,
    skeletons: Annotated[
        bool, typer.Option("--skeletons", help="Write a file to fill in for each missing CPT.")
    ] = False,
) -> None:
    """Report every problem of a network or a study at once, each with its file and line."""
    if skeletons:
        _write_skeletons(reference)
    elif kind_of_file(reference, "studies") == "networks":
        if settings:
            raise typer.BadParameter("--set is for a study, and this is a network")
        _check_network(load_network(reference))
    else:
        _check_study(reference, settings, plugins)


def _check_network(network: Network, confidence: float | None = None) -> None:
    from bnsoc.bayes.uncertainty import moved_means
    from bnsoc.bayes.written import remarks

    for remark in (*network.notes, *remarks(network), *moved_means(network, confidence)):
        note(f"note: {remark}")
    if breaches := network.monotonicity_breaches():
        raise BnsocError(breaches)
    network.to_pgmpy()
    rows = sum(table.confidence.size for table in network.tables.values())
    say(f"The network {network.name} is fine: {len(network.nodes):,} nodes, {rows:,} rows, and pgmpy's check passes.")


def _check_study(reference: str, settings: list[str] | None, plugins: list[Path] | None) -> None:
    from bnsoc.reports.wording import size_in_words
    from bnsoc.runs.dry_run import dry_run
    from bnsoc.studies.dials import cpt_path

    study = load_study(reference, settings, plugins, quiet=True)
    networks: dict[Network | None, bool] = {}
    for variant in study.variants:
        edited = any(cpt_path(str(key)) is not None for key in study.spec.policies.get(variant.policy, ()))
        networks[variant.base_network] = edited and networks.get(variant.base_network, True)
    for network, edited in networks.items():
        if network and edited:  # a policy intervenes, and need not keep the experts' promises
            for breach in network.monotonicity_breaches():
                note(f"note: under a policy, {breach.message}")
        elif network:
            _check_network(network, study.spec.uncertainty.confidence if study.spec.uncertainty else None)
    dry_run(study, steps=1)
    for line in study.bindings():
        say(line)
    for variant in study.first_point:
        if lines := list(variant.behaviour.diagnose(variant.world())):
            say("\n".join([f"{variant.label}:", *(f"  {line}" for line in lines)]))
    say(f"The study is fine: {size_in_words(study)}.")


def _write_skeletons(reference: str) -> None:
    from bnsoc.files.networks import NetworkLoader

    files = NetworkLoader().reading(locate_file(reference, "networks")).skeletons()
    write_files(files)
    say("\n".join(f"Wrote {label(path)}: fill in its rows." for path in files) or "No node lacks a CPT.")
