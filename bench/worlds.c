// Many walkers: making them, stepping them with actions at 50 Hz, and resetting them.
//
//     bench_worlds SCENE THREADS
//
// It prints one line of JSON for worlds.py, which runs MuJoCo on the same job.
#include <malloc.h>
#include <math.h>

#include "simstage/simstage.h"
#include "timing.h"

enum { MOST_WORLDS = 1024, WORLDS = 256, ACTIONS = 100, DOFS = 12, RUNS = 3 };

#define PERIOD 0.02

static sst_worlds *open_worlds(sst_stage *stage, size_t count, unsigned threads)
{
    sst_worlds *worlds;
    require(sst_worlds_open(stage, NULL, count, threads, &worlds) == SST_OK, "no worlds");
    return worlds;
}

// Of the targets, in radians. worlds.py has the same.
typedef struct {
    const char *name;
    double amplitude, phase; // The phase is from one dof to the next.
} gait;

static const gait gaits[] = {{"sway", 0.04, 0}, {"stride", 0.3, 1}};

static void act_and_step(sst_worlds *worlds, int action, gait it)
{
    size_t size = sst_worlds_count(worlds) * DOFS;
    static double values[MOST_WORLDS * DOFS];
    for (size_t i = 0; i < size; i++) {
        values[i] = it.amplitude * sin(4 * action * PERIOD + it.phase * (double)i);
    }
    require(sst_worlds_act(worlds, &(sst_action){.positions = {values, size}}) == SST_OK &&
                sst_worlds_step(worlds, PERIOD) == SST_OK &&
                sst_worlds_read(worlds, SST_DOF_POSITIONS, values, size) == SST_OK &&
                sst_worlds_read(worlds, SST_DOF_VELOCITIES, values, size) == SST_OK,
            "a call failed");
}

static double heap_bytes(void)
{
    struct mallinfo2 heap = mallinfo2();
    return (double)(heap.uordblks + heap.hblkhd);
}

// Prints the least processor time of some runs, and of the resets after them.
static void time_runs(sst_worlds *worlds, gait it)
{
    double run = INFINITY;
    double reset = INFINITY;
    for (int i = 0; i < RUNS; i++) {
        double start = seconds_used();
        for (int action = 0; action < ACTIONS; action++) {
            act_and_step(worlds, action, it);
        }
        run = fmin(run, seconds_used() - start);

        double times[WORLDS];
        sst_worlds_read(worlds, SST_TIME, times, WORLDS);
        for (size_t k = 0; k < WORLDS; k++) {
            require(times[k] > (ACTIONS - 0.5) * PERIOD, "a world stopped");
        }

        start = seconds_used();
        require(sst_worlds_reset(worlds, (sst_mask){0}) == SST_OK, "cannot reset");
        reset = fmin(reset, seconds_used() - start);
    }
    printf("\"%s\": %g, \"reset_%s\": %g, ", it.name, run, it.name, reset);
}

int main(int count, char **arguments)
{
    sst_stage *stage = NULL;
    require(count == 3 && sst_stage_open(arguments[1], NULL, &stage) == SST_OK, "no scene");
    unsigned threads = (unsigned)strtoul(arguments[2], NULL, 10);

    double bytes = heap_bytes();
    double start = seconds_used();
    sst_worlds *worlds = open_worlds(stage, MOST_WORLDS, threads);
    printf("{\"making\": %g, ", seconds_used() - start);
    for (int action = 0; action < 5; action++) {
        act_and_step(worlds, action, gaits[0]);
    }
    printf("\"bytes\": %g, ", (heap_bytes() - bytes) / MOST_WORLDS);
    sst_worlds_close(worlds);

    worlds = open_worlds(stage, WORLDS, threads);
    time_runs(worlds, gaits[0]);
    time_runs(worlds, gaits[1]);
    printf("\"step\": %g}\n", sst_world_step(sst_worlds_at(worlds, 0)));
    sst_worlds_close(worlds);
    sst_stage_close(stage);
    return 0;
}
