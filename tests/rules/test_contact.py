import numpy as np
import pytest

from bnsoc.rules.diffusion.senses import _meet_by_count
from bnsoc.simulation.streams import Streams


@pytest.mark.parametrize(
    ("most", "kind"), [(0, np.uint8), (3, np.uint8), (24, np.uint8), (40, np.uint8), (6, np.uint16)]
)
def test_contact_is_a_plain_draw_against_its_chance(most, kind):
    # So many agents that some draws agree with their chance in the leading 16 bits.
    rates, rng = np.array([[0], [1e-7], [0.06], [0.5], [1]]), Streams(most, range(5), 300_001)
    chances = 1 - (1 - rates) ** np.arange(most + 1)
    counts = rng.integers("counts", most + 1).astype(kind)
    counts[:, 1000:2000] = 0
    met = np.full(counts.shape, -1, np.int8)
    _meet_by_count(counts, chances, rng.keys("contact"), met)
    assert np.array_equal(met, rng.uniform("contact") < np.take_along_axis(chances, counts, axis=1))
