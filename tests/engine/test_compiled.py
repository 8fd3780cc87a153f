import runpy

import pytest

KERNELS = """
from rasid.compiled import kernel

@kernel
def inner(number):
    if number > 2:
        raise ValueError("too large", number)
    return number

@kernel
def outer(number):
    return inner(1) + inner(2) + inner(number)
"""


def test_a_called_kernel_is_compiled_once_and_can_raise(tmp_path):
    (tmp_path / "kernels.py").write_text(KERNELS)
    kernels = runpy.run_path(str(tmp_path / "kernels.py"), run_name="__main__")
    assert kernels["outer"](0) == 3
    assert len(kernels["inner"].within_kernels.signatures) == 1
    with pytest.raises(ValueError, match="'too large', 5"):
        kernels["outer"](5)
