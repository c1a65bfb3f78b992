"""Messages spread over graphs and set the roots of each agent's network (Sutcliffe & Wang 2012)."""

from bnsoc.rules.diffusion.message import Message, Seeds
from bnsoc.rules.diffusion.rule import Diffusion, Peers

__all__ = ["Diffusion", "Message", "Peers", "Seeds"]
