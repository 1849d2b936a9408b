"""No order of closing, collecting or interrupting may crash the interpreter."""

import copy
import gc
import io
import os
import signal
import sys
import threading

import pytest
import simstage
from harness import PROJECT

DEMO = PROJECT / "examples/demo.usda"
TALKER = """#usda 1.0
def Scope "Talker" (apiSchemas = ["LunCoProgramAPI"]) {
    uniform token info:implementationSource = "sourceCode"
    uniform string info:sourceCode = 'fn on_tick(me) { print("tick"); }'
}
"""


def test_all_that_a_closed_stage_has_made_says_so():
    with simstage.open(DEMO) as stage:
        world, worlds, prim = stage.simulate(), stage.simulate_many(2), stage["/World"]
        member, state = worlds[1], world.save()
        world.render(size=(4, 4))

    for call in [
        stage.simulate,
        world.step,
        world.render,
        world.contacts,
        world.mass_matrix,
        worlds.reset,
        worlds.save,
        member.step,
        lambda: worlds[0],
        lambda: prim.type,
        lambda: world.restore(state),
    ]:
        with pytest.raises(ValueError, match="has been closed"):
            call()
    world.close()
    assert (worlds.positions == world.positions).all() and world.positions.max() == 1.6


def test_a_state_and_a_member_outlive_their_names():
    stage = simstage.open(DEMO)
    state = copy.deepcopy(stage.simulate().save())
    worlds = stage.simulate_many(2)
    worlds.restore(state)
    member = worlds[0]
    member.close()
    del stage, worlds
    gc.collect()
    member.step(0.01)
    assert member.time == pytest.approx(0.01)
    with pytest.raises(TypeError, match="cannot be copied"):
        copy.copy(member)


def test_a_cycle_is_collected_with_its_recording_written(tmp_path):
    stage = simstage.open(DEMO)
    stage._all = [stage, stage.simulate(), stage.simulate_many(2)[0]]
    stage._all += [stage._all[1].save(), stage._all[1].render(size=(4, 4))]
    stage._all[1].record(tmp_path / "run.csv")
    del stage
    gc.collect()
    assert (tmp_path / "run.csv").exists()


def test_python_that_runs_inside_a_call_cannot_pull_the_world_away(tmp_path, monkeypatch):
    (tmp_path / "talker.usda").write_text(TALKER)
    stage = simstage.open(tmp_path / "talker.usda")
    world, spares, refusals = stage.simulate(), [stage.simulate()], []

    class Meddler(io.StringIO):
        def write(self, text):
            spares.clear()
            with pytest.raises(simstage.UsageError, match="inside") as caught:
                stage.close()
            refusals.append(caught)

    monkeypatch.setattr(sys, "stdout", Meddler())
    world.step(0.1)
    assert refusals and world.time == pytest.approx(0.1)


def test_threads_may_use_a_stage_while_another_closes_it():
    stage = simstage.open(DEMO)
    shared, endings, under_way = stage.simulate_many(2), [], threading.Barrier(4)

    def work():
        try:
            for turn in range(10**6):
                shared.step()
                shared[0].restore(shared[1].save())
                stage.simulate().render(size=(4, 4), images="depth")
                if turn == 2:
                    under_way.wait(60)
        except ValueError as error:
            endings.append(str(error))

    threads = [threading.Thread(target=work) for _ in range(3)]
    for thread in threads:
        thread.start()
    under_way.wait(60)
    stage.close()
    for thread in threads:
        thread.join()
    assert len(endings) == 3 and all("has been closed" in it for it in endings)


def test_other_threads_run_during_a_step_and_ctrl_c_ends_it():
    worlds = simstage.open(DEMO).simulate_many(2)
    threading.Timer(0.1, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        worlds.step(1e9)
    worlds.reset()
    worlds.step(0.01)
    assert worlds.time.tolist() == pytest.approx([0.01, 0.01])


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_can_step_and_close():
    stage = simstage.open(DEMO)
    worlds = stage.simulate_many(4, threads=2)
    worlds.step(0.01)
    child = os.fork()
    if child == 0:
        status = 1
        try:
            signal.alarm(60)
            worlds.step(0.01)
            stage.close()
            status = 0
        finally:
            os._exit(status)
    assert os.waitpid(child, 0)[1] == 0
