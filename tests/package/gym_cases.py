"""The task of the manual, under Gymnasium's own checker and beside its own VectorEnv."""

import re
import warnings

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from harness import PROJECT
from numpy.testing import assert_array_equal


@pytest.fixture
def manual(monkeypatch):
    """What the manual's block of Gymnasium defines."""
    monkeypatch.chdir(PROJECT)
    page = (PROJECT / "docs/python.md").read_text()
    [code] = re.findall("```python\n(import gymnasium.*?)```", page, re.S)
    exec(code, scope := {})
    return scope


def test_an_env_passes_the_checker_without_a_warning(manual):
    def make(render_mode=None):
        return manual["BalanceEnv"](manual["stage"].simulate(), render_mode)

    make.metadata = manual["BalanceEnv"].metadata
    spec = gymnasium.envs.registration.EnvSpec("Balance-v0", make)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(spec.make(render_mode="rgb_array").unwrapped)


def test_a_vector_env_equals_gymnasiums_of_single_ones(manual):
    class Fixed(manual["Balance"]):
        max_steps = 20

        def start(self, random, mask):
            positions = np.broadcast_to([0, np.pi], self.world.dof_positions.shape)
            self.world.set_state(dof_positions=positions, mask=mask)

    class One(Fixed, manual["simstage"].gym.Env): ...

    class Many(Fixed, manual["simstage"].gym.VectorEnv): ...

    stage = manual["stage"]
    ours = Many(stage.simulate_many(3), "rgb_array")
    theirs = gymnasium.vector.SyncVectorEnv([lambda: One(stage.simulate())] * 3)
    assert (ours.observation_space, ours.action_space) == (
        theirs.observation_space,
        theirs.action_space,
    )
    assert_array_equal(ours.reset(seed=1)[0], theirs.reset(seed=1)[0])

    endings = np.zeros((2, 3), int)
    for step in range(45):
        actions = np.array([[0], [1], [1e30 * (step == 3)]], np.float32)
        *results, info = ours.step(actions)
        for our, their in zip(results, theirs.step(actions), strict=False):
            assert_array_equal(our, their)
        assert info["diverged"].tolist() == [False, False, step == 3]
        endings += results[2:]
    assert endings[0, 1] >= 2 and endings[1, 0] == 2
    assert [it.shape for it in ours.render()] == [(240, 320, 3)] * 3
    ours.close()
