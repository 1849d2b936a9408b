"""Sampling MPC swings a pole up: try many plans from the present, and follow the best."""

from pathlib import Path

import numpy as np
import simstage

PLANS, HORIZON, PERIOD, MOST_FORCE = 32, 10, 0.1, 15

stage = simstage.open(Path(__file__).with_name("cartpole.usda"))
world = stage.simulate(dt=0.005)
trials = stage.simulate_many(PLANS, dt=0.005)
random = np.random.default_rng(0)


def cost(worlds):
    (x, angle), (speed, spin) = worlds.dof_positions.T, worlds.dof_velocities.T
    return 3 * (1 + np.cos(angle)) + x**2 + 0.1 * speed**2 + 0.02 * spin**2


plan = np.zeros(HORIZON)
while world.time < 4:
    # The first plan is the last best one. The others stray from it, more and more.
    noise = random.normal(size=(PLANS, HORIZON)) * 7 * np.linspace(0, 1, PLANS)[:, None] ** 2
    plans = np.clip(plan + noise, -MOST_FORCE, MOST_FORCE)

    trials.restore(world.save())
    costs = np.zeros(PLANS)
    for forces in plans.T:
        trials.act(efforts=np.outer(forces, (1, 0)))
        trials.step(PERIOD)
        costs += cost(trials)

    best = plans[costs.argmin()]
    world.act(efforts=(best[0], 0))
    world.step(PERIOD)
    plan = np.append(best[1:], 0)

x, angle = world.dof_positions
lean = np.degrees(np.arccos(-np.cos(angle)))
print(
    f"After {world.time:.1f} s the pole leans by {lean:.1f} degrees, and the cart is at {x:.2f} m."
)
