"""Each fuzz target on its seeds and on mutations of them. run.py searches further."""

import importlib
import os
import random

import pytest

from fuzz.inputs import mutate
from fuzz.run import TARGETS

SEEDS = int(os.environ.get("TORCHFRAME_TEST_SEEDS", 3))
MUTATIONS = {"numerals": 300, "arrow": 150, "pickles": 150, "dates": 100}  # a seed; others have 25


@pytest.mark.parametrize("seed", range(SEEDS))
@pytest.mark.parametrize("name", TARGETS)
def test_target(name, seed):
    target = importlib.import_module(f"fuzz.targets.{name}")
    rng, seeds = random.Random(seed), target.seeds()
    mutations = [mutate(rng, seeds) for _ in range(MUTATIONS.get(name, 25))]
    for data in seeds[seed::SEEDS] + mutations:
        try:
            target.check(data)
        except Exception as error:
            error.add_note(f"for the input {data!r}")
            raise
