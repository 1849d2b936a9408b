// A Scope whose collection `components` holds thrusters shares a wanted force and torque among
// them. With the wanted wrench w, and in each column of B the wrench of one thruster at full
// thrust, the commands u solve the bounded least-squares problem
//
//     minimise |B u - w|²,  with 0 ≤ u ≤ 1
#include "sim/devices/propulsion.h"
#include "sim/programs/adapter.h"
#include "sim/rules.h"
#include "usd/stage/schemas/schema.h"

enum { ROWS = 6, MOST_ROUNDS = 2000 };

static const char includes[] = "collection:components:includes";
static const char *const demands[ROWS] = {"desired_force_x",  "desired_force_y",
                                          "desired_force_z",  "desired_torque_x",
                                          "desired_torque_y", "desired_torque_z"};

typedef struct {
    sst_entity **thrusters;
    size_t count;
    double *values; // The demands, and then a command for each thruster.
    double (*columns)[ROWS];
} thrust_allocator;

static bool gather(const sst_prim *prim, sst_members *members)
{
    (void)members; // Thrusters keep their own wires.
    if (!sst_prim_has_api(prim, "CollectionAPI:components")) {
        return false;
    }
    sst_arena arena = {0};
    sst_paths paths = sst_prim_targets(prim, includes, &arena);
    bool all = paths.count > 0;
    for (size_t i = 0; i < paths.count && all; i++) {
        const sst_prim *member = sst_stage_prim(prim->stage, paths.items[i]);
        all = member && sst_prim_has_api(member, "LunCoForceActuatorAPI");
    }
    sst_arena_free(&arena);
    return all;
}

static bool compile(sst_program *program)
{
    sst_arena *arena = &program->arena;
    sst_paths paths = sst_prim_targets(program->prim, includes, arena);
    thrust_allocator *allocator = SST_NEW(arena, thrust_allocator, 1);
    program->state = allocator;
    sst_variable *variables = SST_NEW(arena, sst_variable, ROWS + paths.count);
    *allocator =
        (thrust_allocator){SST_NEW(arena, sst_entity *, paths.count), paths.count,
                           SST_NEW(arena, double, ROWS + paths.count),
                           sst_arena_zeroed(arena, paths.count, sizeof *allocator->columns)};
    for (size_t i = 0; i < ROWS; i++) {
        variables[i] =
            (sst_variable){.name = demands[i], .role = SST_ROLE_INPUT, .unit = i < 3 ? "N" : "N m"};
    }

    for (size_t i = 0; i < paths.count; i++) {
        const sst_prim *prim = sst_stage_prim(program->prim->stage, paths.items[i]);
        sst_entity *thruster = sst_entity_of(program->runtime, prim);
        allocator->thrusters[i] = thruster;
        const char *name =
            sst_prim_text(prim, "lunco:forceActuator:commandOutput", SST_DEFAULT_TIME, "");
        if (!thruster || !*name || !thruster->carrier ||
            thruster->carrier != allocator->thrusters[0]->carrier) {
            return sst_program_report(
                program, &sst_rule_port_setting, sst_prim_location(prim, NULL),
                "each thruster of an allocator is on the same body, and names an output in "
                "lunco:forceActuator:commandOutput; <%s> does not",
                sst_prim_path(prim));
        }
        variables[ROWS + i] = (sst_variable){.name = name, .role = SST_ROLE_OUTPUT};
    }

    program->variables = variables;
    program->variable_count = ROWS + paths.count;
    program->realtime_safe = true;
    return true;
}

// Projected gradient descent: u ← clamp(u - Bᵀ(B u - w) / trace(BᵀB), 0, 1). The trace bounds the
// largest eigenvalue, so the step is stable. Starting from zero shares a load evenly among
// thrusters that are alike.
static bool solve(sst_program *program, double time)
{
    (void)time;
    thrust_allocator *allocator = program->state;
    double *commands = allocator->values + ROWS;
    double trace = 0;
    for (size_t i = 0; i < allocator->count; i++) {
        sst_wrench full = sst_thruster_wrench(allocator->thrusters[i], INFINITY);
        memcpy(allocator->columns[i], &full, sizeof full);
        trace += sst_dot(full.force, full.force) + sst_dot(full.torque, full.torque);
        commands[i] = 0;
    }

    double change = trace > 0;
    for (int round = 0; round < MOST_ROUNDS && change > 1e-9; round++) {
        double residual[ROWS];
        for (size_t row = 0; row < ROWS; row++) {
            residual[row] = -allocator->values[row];
            for (size_t i = 0; i < allocator->count; i++) {
                residual[row] += allocator->columns[i][row] * commands[i];
            }
        }

        change = 0;
        for (size_t i = 0; i < allocator->count; i++) {
            double gradient = 0;
            for (size_t row = 0; row < ROWS; row++) {
                gradient += allocator->columns[i][row] * residual[row];
            }
            double next = sst_clamp(commands[i] - gradient / trace, 0, 1);
            change = sst_most(change, fabs(next - commands[i]));
            commands[i] = next;
        }
    }
    return true;
}

static void set(sst_program *program, size_t variable, double value)
{
    ((thrust_allocator *)program->state)->values[variable] = value;
}

static double get(const sst_program *program, size_t variable)
{
    return ((const thrust_allocator *)program->state)->values[variable];
}

static bool snapshot_values(sst_program *program, sst_snapshot *snapshot)
{
    const thrust_allocator *allocator = program->state;
    SST_SNAPSHOT_ARRAY(snapshot, allocator->values, program->variable_count);
    return true;
}

static void release(sst_program *program)
{
    (void)program;
}

const sst_backend sst_allocator_backend = {.name = "thrust allocator",
                                           .gather = gather,
                                           .compile = compile,
                                           .release = release,
                                           .set = set,
                                           .get = get,
                                           .settle = solve,
                                           .tick = solve,
                                           .snapshot = snapshot_values};
