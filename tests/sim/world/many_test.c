// Many worlds. This also runs under the thread sanitizer.
#include "support/episodes.h"

enum { WORLDS = 5, DOFS = 5, BODIES = 6, ROUNDS = 12 };

static sst_worlds *open_many(sst_stage *stage, unsigned threads)
{
    sst_worlds *worlds;
    assert_int_equal(sst_worlds_open(stage, NULL, WORLDS, threads, &worlds), SST_OK);
    return worlds;
}

static void fill(double *values, size_t count, uint64_t seed, double low, double high)
{
    for (size_t i = 0; i < count; i++) {
        values[i] = random_between(&seed, low, high);
    }
}

// What each world is given in one round. Half way through, some are reset, weighed and posed.
typedef struct {
    double positions[WORLDS][DOFS], masses[WORLDS][BODIES];
    bool chosen[WORLDS];
} round_inputs;

static round_inputs inputs_for(int round)
{
    round_inputs inputs;
    for (size_t i = 0; i < WORLDS; i++) {
        fill(inputs.positions[i], DOFS, (uint64_t)round * WORLDS + i, -0.5, 0.5);
        fill(inputs.masses[i], BODIES, i, 1, 9);
        inputs.chosen[i] = round == ROUNDS / 2 && i % 2;
    }
    return inputs;
}

static uint64_t run_alone(sst_stage *stage, size_t index)
{
    sst_world *world;
    assert_int_equal(sst_world_open(stage, NULL, &world), SST_OK);
    for (int round = 0; round < ROUNDS; round++) {
        round_inputs inputs = inputs_for(round);
        sst_doubles positions = {inputs.positions[index], DOFS};
        if (inputs.chosen[index]) {
            sst_world_reset(world);
            sst_world_set_parameters(world,
                                     &(sst_parameters){.masses = {inputs.masses[index], BODIES}});
            sst_world_set_state(world, &(sst_posture){.dof_positions = positions});
        }
        sst_world_act(world, &(sst_action){.positions = positions});
        assert_int_equal(sst_world_run(world, sst_world_time(world) + 0.02), SST_OK);
    }
    uint64_t result = digest(world);
    sst_world_close(world);
    return result;
}

static void run_together(sst_worlds *worlds)
{
    for (int round = 0; round < ROUNDS; round++) {
        round_inputs inputs = inputs_for(round);
        sst_doubles positions = {inputs.positions[0], (size_t)WORLDS * DOFS};
        sst_parameters parameters = {.masses = {inputs.masses[0], (size_t)WORLDS * BODIES}};
        sst_mask mask = {inputs.chosen, WORLDS};
        assert_int_equal(sst_worlds_reset(worlds, mask), SST_OK);
        assert_int_equal(sst_worlds_set_parameters(worlds, &parameters, mask), SST_OK);
        assert_int_equal(
            sst_worlds_set_state(worlds, &(sst_posture){.dof_positions = positions}, mask), SST_OK);
        assert_int_equal(sst_worlds_act(worlds, &(sst_action){.positions = positions}), SST_OK);
        assert_int_equal(sst_worlds_step(worlds, 0.02), SST_OK);

        // Looking changes nothing, and the worlds alone are not looked at.
        double velocities[WORLDS][DOFS];
        assert_int_equal(
            sst_worlds_read(worlds, SST_DOF_VELOCITIES, velocities[0], (size_t)WORLDS * DOFS),
            SST_OK);
        assert_true(velocities[3][1] == sst_world_joint(sst_worlds_at(worlds, 3), 1).velocity);
    }
}

static void each_equals_one_alone_at_any_thread_count(void **state)
{
    sst_stage *stage = open_text(workshop, NULL);
    uint64_t alone[WORLDS];
    for (size_t i = 0; i < WORLDS; i++) {
        alone[i] = run_alone(stage, i);
        assert_true(i == 0 || alone[i] != alone[0]);
    }

    for (unsigned threads = 1; threads <= 4; threads++) {
        sst_worlds *worlds = open_many(stage, threads);
        run_together(worlds);
        for (size_t i = 0; i < WORLDS; i++) {
            assert_int_equal(digest(sst_worlds_at(worlds, i)), alone[i]);
        }
        sst_worlds_close(worlds);
    }
    sst_stage_close(stage);
}

static void one_that_diverges_stops_alone(void **state)
{
    sst_text log = {0};
    sst_stage *stage = open_text(workshop, &log);
    sst_worlds *worlds = open_many(stage, 2);
    double efforts[WORLDS][DOFS] = {[2] = {0, 1e30}};
    sst_worlds_act(worlds, &(sst_action){.efforts = {efforts[0], (size_t)WORLDS * DOFS}});
    assert_int_equal(sst_worlds_step(worlds, 0.02), SST_OK);
    assert_contains(sst_text_string(&log), "world/stopped");
    assert_contains(sst_text_string(&log), "world 2 has stopped at 0 s");

    bool failed[WORLDS];
    double times[WORLDS];
    assert_int_equal(sst_worlds_failed(worlds, failed, WORLDS), SST_OK);
    sst_worlds_read(worlds, SST_TIME, times, WORLDS);
    for (size_t i = 0; i < WORLDS; i++) {
        assert_int_equal(failed[i], i == 2);
        assert_true(times[i] == (i == 2 ? 0 : 0.02));
    }

    log.count = 0;
    assert_int_equal(sst_worlds_reset(worlds, (sst_mask){failed, WORLDS}), SST_OK);
    efforts[2][1] = 0;
    sst_world_act(sst_worlds_at(worlds, 2), &(sst_action){.efforts = {efforts[2], DOFS}});
    assert_int_equal(sst_world_run(sst_worlds_at(worlds, 2), 0.02), SST_OK);
    assert_int_equal(digest(sst_worlds_at(worlds, 2)), digest(sst_worlds_at(worlds, 0)));
    assert_int_equal(log.count, 0);
    sst_worlds_close(worlds);
    sst_stage_close(stage);
    free(log.items);
}

static void all_take_the_state_of_a_world_that_is_gone(void **state)
{
    sst_stage *stage = open_text(workshop, NULL);
    sst_world *world;
    assert_int_equal(sst_world_open(stage, NULL, &world), SST_OK);
    sst_world_run(world, 0.3); // The cart is following its track.
    sst_state *saved;
    assert_int_equal(sst_world_save(world, &saved), SST_OK);
    sst_world_run(world, 0.4);
    uint64_t wanted = digest(world);
    sst_world_close(world);

    sst_worlds *worlds = open_many(stage, 3);
    run_together(worlds);
    assert_int_equal(sst_worlds_restore(worlds, saved, (sst_mask){0}), SST_OK);
    sst_state_destroy(saved);
    sst_worlds_step(worlds, 0.4 - 0.3);
    for (size_t i = 0; i < WORLDS; i++) {
        assert_int_equal(digest(sst_worlds_at(worlds, i)), wanted);
    }
    sst_worlds_close(worlds);
    sst_stage_close(stage);
}

static void a_fault_in_one_row_changes_no_world(void **state)
{
    sst_text log = {0};
    sst_stage *stage = open_text(workshop, &log);
    sst_worlds *worlds = open_many(stage, 2);
    uint64_t before = digest(sst_worlds_at(worlds, 0));

    double positions[WORLDS][DOFS] = {{0.5}, [3] = {0, NAN}};
    sst_posture posture = {.dof_positions = {positions[0], (size_t)WORLDS * DOFS}};
    assert_int_equal(sst_worlds_set_state(worlds, &posture, (sst_mask){0}), SST_ERROR_ARGUMENT);
    assert_contains(sst_text_string(&log), "dof_positions[1] of world 3 is not finite");

    bool flags[WORLDS] = {true};
    assert_int_equal(sst_worlds_set_state(worlds, &posture, (sst_mask){flags, 2}),
                     SST_ERROR_ARGUMENT);
    assert_contains(sst_text_string(&log), "the mask has 2 flags, but there are 5 worlds");
    assert_int_equal(sst_worlds_step(worlds, NAN), SST_ERROR_ARGUMENT);

    sst_world_options options = sst_world_defaults();
    options.step = 0.0005;
    sst_world *other;
    sst_state *saved;
    assert_int_equal(sst_world_open(stage, &options, &other), SST_OK);
    sst_world_run(other, 0.01);
    sst_world_save(other, &saved);
    assert_int_equal(sst_worlds_restore(worlds, saved, (sst_mask){0}), SST_ERROR_ARGUMENT);
    assert_contains(sst_text_string(&log), "world/state");
    assert_int_equal(digest(sst_worlds_at(worlds, 0)), before);

    // A row that the mask leaves out is not read.
    assert_int_equal(sst_worlds_set_state(worlds, &posture, (sst_mask){flags, WORLDS}), SST_OK);
    sst_state_destroy(saved);
    sst_world_close(other);
    sst_worlds_close(worlds);
    assert_int_equal(sst_worlds_open(stage, NULL, 0, 1, &worlds), SST_ERROR_ARGUMENT);
    sst_stage_close(stage);
    free(log.items);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_equals_one_alone_at_any_thread_count),
                                       cmocka_unit_test(one_that_diverges_stops_alone),
                                       cmocka_unit_test(all_take_the_state_of_a_world_that_is_gone),
                                       cmocka_unit_test(a_fault_in_one_row_changes_no_world)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
