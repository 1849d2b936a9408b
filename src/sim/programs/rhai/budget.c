// What each script and tree may use in a tick, and what the host's work costs it.
#include "base/clock.h"
#include "base/stop.h"
#include "sim/programs/rhai/script.h"

// Instrumented code is this many times slower, and gets that much more time.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define SLOWDOWN 10
#else
#define SLOWDOWN 1
#endif

#define UNATTENDED_SECONDS 10.0 // For each script, where nobody waits for the tick to end.
#define ATTENDED_SECONDS 1.2    // For all the scripts of a tick together, where somebody does.
#define SHARE (2.0 / 3)         // The part of the remaining ATTENDED_SECONDS that a script gets.
#define PAUSE_SECONDS 2.0
#define FEWEST_SECONDS 0.002

// A call may be costly in a large scene, but a script can always afford a few.
enum { MOST_REPLY_COST = 1000000, BYTES_PER_OPERATION = 12 };

bool sst_script_is_one_off(const sst_program *program)
{
    return program->phase == SST_PROGRAM_READY;
}

static double seconds_allowed(const sst_program *program, const sst_scripting *shared)
{
    if (!program->runtime->host.serves && !sst_stop_requested()) {
        return SLOWDOWN * UNATTENDED_SECONDS;
    }
    double spent = sst_script_is_one_off(program) ? 0 : shared->seconds_in_tick;
    return fmax(SHARE * (SLOWDOWN * ATTENDED_SECONDS - spent), SLOWDOWN * FEWEST_SECONDS);
}

void sst_script_begin_turn(sst_program *program)
{
    sst_script *script = program->state;
    sst_scripting *shared = script->shared;

    // A paused scene stays in one tick, and may reload its scripts any number of times.
    if (shared->tick != program->runtime->ticks ||
        (shared->seconds_in_tick > 0 &&
         sst_wall_clock() - shared->last_long_turn > PAUSE_SECONDS)) {
        shared->tick = program->runtime->ticks;
        shared->seconds_in_tick = 0;
    }
    sst_rhai_begin_turn(shared->vm, script->usage, seconds_allowed(program, shared));
}

void sst_script_end_turn(sst_program *program)
{
    sst_script *script = program->state;
    bool is_outermost = sst_rhai_end_turn(script->shared->vm, &script->usage);
    if (is_outermost && script->usage.seconds > 0 && !sst_script_is_one_off(program)) {
        script->shared->last_long_turn = sst_wall_clock();
        script->shared->seconds_in_tick += script->usage.seconds;
    }
}

bool sst_script_spend_on_json(sst_rhai *vm, const json_t *value)
{
    return sst_rhai_spend(vm,
                          SST_MIN(sst_json_bytes(value) / BYTES_PER_OPERATION, MOST_REPLY_COST));
}

size_t sst_command_cost(const char *name)
{
    static const struct {
        const char *name;
        size_t operations;
    } costs[] = {
        // These build the physics again, or compile a program.
        {"SpawnEntity", 2000},
        {"DeleteEntity", 2000},
        {"DetachJoint", 2000},
        {"MoveEntity", 2000},
        {"RotateEntity", 2000},
        {"RunRhai", 1000},
        {"RunScenario", 1000},
        {"RunScenarioAsset", 1000},
        {"EngageAutopilot", 1000},
        {"SetAutopilotBehavior", 1000},
        // These wait for the disk or for another process, which the script's clock does not see.
        {"RunLint", 100000},
        {"ValidateAsset", 20000},
        {"Save", 500000},
        {"SetProgramSource", 100000},
        {"RunPython", 1000000}};

    for (size_t i = 0; i < SST_COUNT(costs); i++) {
        if (sst_equal(costs[i].name, name)) {
            return costs[i].operations;
        }
    }
    return 20;
}

bool sst_tree_spend_as_script(sst_tree *tree, const sst_tree_node *node, size_t operations)
{
    sst_program *program = tree->user;
    const sst_script *script = program->state;
    if (!sst_rhai_spend(script->shared->vm, operations)) {
        return sst_script_report(program, node->where);
    }
    return true;
}
