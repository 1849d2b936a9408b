// A Scope whose collection `components` holds thrusters shares a wanted force and torque among
// them: the commands, each from 0 to 1, whose wrench is nearest to it.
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
} allocator;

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
    allocator *self = program->state = SST_NEW(arena, allocator, 1);
    sst_variable *variables = SST_NEW(arena, sst_variable, ROWS + paths.count);
    *self = (allocator){SST_NEW(arena, sst_entity *, paths.count), paths.count,
                        SST_NEW(arena, double, ROWS + paths.count),
                        sst_arena_zeroed(arena, paths.count, sizeof *self->columns)};
    for (size_t i = 0; i < ROWS; i++) {
        variables[i] =
            (sst_variable){.name = demands[i], .role = SST_ROLE_INPUT, .unit = i < 3 ? "N" : "N m"};
    }

    for (size_t i = 0; i < paths.count; i++) {
        const sst_prim *prim = sst_stage_prim(program->prim->stage, paths.items[i]);
        sst_entity *it = self->thrusters[i] = sst_entity_of(program->runtime, prim);
        const char *name =
            sst_prim_text(prim, "lunco:forceActuator:commandOutput", SST_DEFAULT_TIME, "");
        if (!it || !*name || !it->carrier || it->carrier != self->thrusters[0]->carrier) {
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

// Projected gradient descent from zero, which shares a load evenly among thrusters that are alike.
static bool solve(sst_program *program, double time)
{
    (void)time;
    allocator *self = program->state;
    double *commands = self->values + ROWS;
    double trace = 0;
    for (size_t i = 0; i < self->count; i++) {
        sst_wrench full = sst_thruster_wrench(self->thrusters[i], INFINITY);
        memcpy(self->columns[i], &full, sizeof full);
        trace += sst_dot(full.force, full.force) + sst_dot(full.torque, full.torque);
        commands[i] = 0;
    }

    double change = trace > 0;
    for (int round = 0; round < MOST_ROUNDS && change > 1e-9; round++) {
        double residual[ROWS];
        for (size_t row = 0; row < ROWS; row++) {
            residual[row] = -self->values[row];
            for (size_t i = 0; i < self->count; i++) {
                residual[row] += self->columns[i][row] * commands[i];
            }
        }

        change = 0;
        for (size_t i = 0; i < self->count; i++) {
            double gradient = 0;
            for (size_t row = 0; row < ROWS; row++) {
                gradient += self->columns[i][row] * residual[row];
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
    ((allocator *)program->state)->values[variable] = value;
}

static double get(const sst_program *program, size_t variable)
{
    return ((const allocator *)program->state)->values[variable];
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
                                           .tick = solve};
