import subprocess
import sys

import pytest

import lahme_ref
import oracle


@pytest.mark.parametrize("name", oracle.__all__)
def test_all_that_oracle_offers_imports_from_lahme_ref(name):
    assert getattr(lahme_ref, name) is getattr(oracle, name)


def test_the_command_starts_without_the_heavy_libraries():
    program = "import sys, lahme_ref.cli.app; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    heavy = {"numpy", "pandas", "scipy", "sympy", "networkx", "hypothesis", "matplotlib"}
    assert heavy.intersection(loaded) == set()
