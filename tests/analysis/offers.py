"""A study whose outcomes and costs can be worked out by hand."""

import bnsoc

OFFER = bnsoc.Network(
    {
        "Offer": {"states": ["heard", "unheard"]},
        "Buys": {
            "states": ["yes", "no"],
            "scores": [1, 0],
            "parents": ["Offer"],
            "cpt": {"confidence": 30, "table": {"heard": [0.6, 0.4], "unheard": [0.1, 0.9]}},
        },
    }
)


def campaign(changes=None, network=OFFER):
    """Each agent who is told buys with 0.5 more, and tells nobody: 10 of 100 buy, or 15, or 30."""
    study = bnsoc.Study(
        agents=100,
        traits={"Age": {"balanced": ["young", "old"]}},
        graphs={"g": {"kind": "random", "degree": 4}},
        rule={
            "kind": "diffusion",
            "network": network,
            "messages": {"Offer": {"over": "g", "rate": 0, "seeds": 0, "levels": {"unheard": 0, "heard": 1}}},
        },
        policies={
            "none": {},
            "few": {"rule.messages.Offer.seeds": [{"agents": 10, "cost": 2}]},
            "many": {"rule.messages.Offer.seeds": [{"agents": 40, "cost": 2}], "cost": 60},
        },
        outcome={"measure": "Buys", "over": "final"},
        steps=3,
        replicates=10,
    )
    return study.override(changes or {})
