"""A network as people write one: in several files, with comments, anchors and every form of CPT."""

FILES = {
    "networks/cough.yaml": """
        # keep: about the network
        CPTs: ../cpts/cough
        nodes:
          # keep: the roots
          Smoker: {states: &two [yes, no], cpt: {table: [25%, 75%], confidence: 8}}
          Air:
            label: Air quality  # keep: label
            states:
              - bad
              - fair
              - good
            bands: {bad: 100, fair: [50, 100], good: 0}
          Cold: {states: *two}
          Lungs: {states: [weak, sound], parents: [smoker, Air]}
          Cough: {states: [bad, mild, none], parents: [Lungs, Cold], scores: [2, 1, 0]}
          Doctor: {states: [visits, waits], parents: [Cough, Smoker]}
        outputs: [cough, Doctor]
        """,
    "cpts/cough/lungs.yml": """
        # keep: lungs
        given: [Air, Smoker]
        states: [sound, weak]
        monotone: {Smoker: same, air: Same}
        table:
          BAD:  {yes: [0.4, 0.6], no: [4/5, 1/5]}  # keep: bad air
          fair:
            yes: {Weak: 40%, sound: 60%}
            no:  [0.95, 0.05]
          good:
            yes: [0.7, 0.3]
            no:  Sound
        confidence: {bad: 50, fair: {no: 10}}
        """,
    "cpts/cough/Doctor.yaml": """
        given: [Cough, Smoker]
        ladder:  # keep: ladder
          weights: {Cough: 3, Smoker: -1}
          rows: [[0.9, 0.1], [0.3, 0.7], [0.02, 0.98]]
          confidence: [5, 10, 20]
        table:
          none: {yes: waits}
        """,
    "cpts/cough/Cough.yaml": """
        noisy_max:
          leak: [0, 0.05, 0.95]  # keep: leak
          causes:
            Lungs: {weak: [0.3, 0.4, 0.3]}
            Cold: {yes: {bad: 0.2, mild: 0.6, none: 0.2}}
          confidence: {leak: 100, causes: {Lungs: {weak: 7}, Cold: 9}}
        """,
}
