"""The report's finding and main figures, for a page that redraws them after each edit."""

from bnsoc.analysis.results import Results
from bnsoc.reports.canvas import image
from bnsoc.reports.finding import Finding, finding
from bnsoc.reports.result_figures import comparison_figure, main_figure, main_plot, net_benefit_figure

__all__ = ["Finding", "comparison_svg", "finding", "outcome_svg"]


def comparison_svg(result: Results, saved: Results | None = None, width: int = 640) -> str | None:
    """Each policy against the baseline in what decides, `width` CSS pixels wide. None where there is no choice."""
    if not result.study.spec.outcome or len(result.study.policy_names) < 2:
        return None
    figure = net_benefit_figure if result.study.spec.outcome.worth else comparison_figure
    return image(figure(result, width, saved), "svg").decode()


def outcome_svg(result: Results, saved: Results | None = None, width: int = 640) -> str:
    """The curves of the outcome, with those of `saved` faintly behind."""
    return image(main_figure(result, main_plot(result), width, saved), "svg").decode()
