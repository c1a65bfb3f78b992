"""Knowledge converges by social and individual learning (Billiard, Derex, Maisonneuve & Rey)."""

from bnsoc.rules.knowledge.diagnostics import Diagnosis, diagnose
from bnsoc.rules.knowledge.rule import Knowledge

__all__ = ["Diagnosis", "Knowledge", "diagnose"]
