import numpy as np
import pytest

from rasid.arabic.hash_table import ABSENT, build, find


@pytest.mark.parametrize("size", [0, 1, 4, 1000])
@pytest.mark.parametrize("dtype", [np.uint32, np.int64])
def test_a_table_holds_what_a_dict_would(dtype, size):
    rng = np.random.default_rng(size)
    # The keys share their low bits, so they collide.
    keys, values = (rng.integers(0, 2000, size) << 9).astype(dtype), rng.integers(0, 5, size)
    table, expected = build(keys, values), dict(zip(keys.tolist(), values.tolist(), strict=True))
    asked = range(0, 2000 << 9, 1 << 9)
    assert [find(table, key, key) for key in asked] == [expected.get(key, ABSENT) for key in asked]
