"""Base classes for Gymnasium, which the extra `simstage[gym]` installs.

A task is a subclass of `Task`. Written with `[..., i]` to index its arrays, one task serves as both
an `Env` and a `VectorEnv`:

    class BalanceEnv(Balance, simstage.gym.Env): ...
    class BalanceEnvs(Balance, simstage.gym.VectorEnv): ...
"""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from ._arguments import choice
from ._findings import InputError
from ._simulation import Simulation
from ._world import World, Worlds

Flags = NDArray[np.bool_]
Info = dict[str, Any]


class Task:
    """What an environment asks of its subclass. `world` is a World, or Worlds."""

    world: Simulation
    period = 0.02  # Seconds from one action to the next.
    max_steps: int | None = None  # After so many, an episode is truncated.
    camera: str | None = None  # For `render`, as is the next.
    size = (320, 240)

    def actions(self) -> gymnasium.Space[Any]:
        """The space of one world's actions."""
        raise NotImplementedError

    def start(self, random: np.random.Generator, mask: Flags | None) -> None:
        """Varies the worlds that have just been reset. Pass `mask` on to `set_state`."""

    def apply(self, action: Any) -> None:
        """Calls `world.act`."""
        raise NotImplementedError

    def observe(self) -> ArrayLike:
        """An array, which may be a view of the world."""
        raise NotImplementedError

    def reward(self, action: Any) -> ArrayLike:
        """For the step that has just been taken."""
        raise NotImplementedError

    def terminated(self) -> ArrayLike:
        return False

    def observations(self, example: NDArray[Any]) -> gymnasium.Space[Any]:
        """The space of one world's observations. By default, all that their type can hold."""
        limits = np.iinfo(example.dtype) if example.dtype.kind in "iu" else np.finfo(example.dtype)
        return gymnasium.spaces.Box(limits.min, limits.max, example.shape, example.dtype.type)

    def _observation(self) -> NDArray[Any]:
        """A copy, in float32 unless it holds integers, as a picture does."""
        seen = np.asarray(self.observe())
        return seen.astype(seen.dtype if seen.dtype.kind in "iu" else np.float32)

    def _color(self) -> NDArray[np.uint8]:
        return self.world.render(size=self.size, camera=self.camera, images="color").color


class Env(Task, gymnasium.Env[Any, Any]):
    """One world. An episode that diverges is truncated, with `info["diverged"]`."""

    metadata: Info = {"render_modes": ["rgb_array"]}

    def __init__(self, world: World, render_mode: str | None = None) -> None:
        if not isinstance(world, World):
            raise TypeError(
                f"an Env takes the World that stage.simulate gives, not {type(world).__name__}; "
                "a VectorEnv takes Worlds"
            )
        choice("render_mode", render_mode, [None, "rgb_array"])
        self.world, self.render_mode = world, render_mode
        self.metadata = {**self.metadata, "render_fps": round(1 / self.period)}
        self.action_space = self.actions()
        self.observation_space = self.observations(self._observation())
        self._steps = 0

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Any, Info]:
        super().reset(seed=seed)
        self._steps = 0
        self.world.reset()
        self.start(self.np_random, None)
        return self._observation(), {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, Info]:
        self.apply(action)
        self._steps += 1
        diverged = False
        try:
            self.world.step(self.period)
        except InputError:
            diverged = True

        reward = np.asarray(self.reward(action), np.float64).item()
        truncated = diverged or self._steps >= (self.max_steps or np.inf)
        return (
            self._observation(),
            reward,
            bool(self.terminated()),
            truncated,
            {"diverged": diverged},
        )

    def render(self) -> Any:
        return self._color() if self.render_mode else None

    def close(self) -> None:
        self.world.close()


class VectorEnv(Task, gymnasium.vector.VectorEnv[Any, Any, Any]):
    """Many worlds. One whose episode has ended is reset by the next step, as Gymnasium's are."""

    world: Worlds
    metadata: Info = {"render_modes": ["rgb_array"], "autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(self, worlds: Worlds, render_mode: str | None = None) -> None:
        if not isinstance(worlds, Worlds):
            raise TypeError(
                "a VectorEnv takes the Worlds that stage.simulate_many gives, "
                f"not {type(worlds).__name__}; an Env takes a World"
            )
        choice("render_mode", render_mode, [None, "rgb_array"])
        self.world, self.render_mode, self.num_envs = worlds, render_mode, len(worlds)
        self.metadata = {**self.metadata, "render_fps": round(1 / self.period)}
        self.single_action_space = self.actions()
        self.single_observation_space = self.observations(self._observation()[0])
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self._steps = np.zeros(self.num_envs, int)
        self._ended = np.zeros(self.num_envs, bool)

    def _restart(self, mask: Flags) -> None:
        self.world.reset(mask)
        self.start(self.np_random, mask)
        self._steps[mask] = 0

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Any, Info]:
        """`options={"reset_mask": mask}` resets only some."""
        super().reset(seed=seed)
        mask = (options or {}).get("reset_mask", np.ones(self.num_envs, bool))
        self._restart(mask)
        self._ended[mask] = False
        return self._observation(), {}

    def step(self, actions: Any) -> tuple[Any, Any, Flags, Flags, Info]:
        self.apply(actions)
        self.world.step(self.period)
        self._steps += 1

        running = ~self._ended
        diverged = running & self.world.failed
        rewards = np.where(running, np.asarray(self.reward(actions), np.float64), 0)
        terminated = running & np.asarray(self.terminated(), bool)
        truncated = diverged | (running & (self._steps >= (self.max_steps or np.inf)))

        if self._ended.any():
            self._restart(self._ended)
        self._ended = terminated | truncated
        info = {"diverged": diverged, "_diverged": running}
        return self._observation(), rewards, terminated, truncated, info

    def render(self) -> Any:
        return tuple(self._color()) if self.render_mode else None

    def close_extras(self, **keywords: Any) -> None:
        # Gymnasium also closes an object whose arguments were refused.
        if hasattr(self, "world"):
            self.world.close()
