import copy
import pickle

import numpy as np
import pytest

from rasid.checks.memory.seen import NEW, POLL, look_up, new_seen, remember

IDENTITY = np.arange(1, 7, dtype=np.int64).tobytes()


@pytest.mark.parametrize("copied", [copy.deepcopy, lambda seen: pickle.loads(pickle.dumps(seen))])
def test_a_kernel_writes_to_a_copys_own_arrays(copied):
    seen = new_seen()
    assert look_up(seen, IDENTITY)[0] == NEW
    other = copied(seen)
    remember(other, NEW, -1, IDENTITY, True, 0, b"a")
    assert (look_up(seen, IDENTITY)[0], look_up(other, IDENTITY)[0]) == (NEW, POLL)
    assert (seen.ids[0], other.ids[0]) == (0, 1)
