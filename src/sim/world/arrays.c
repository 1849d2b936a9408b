// The quantities of a world as arrays, and the checks of those that a caller gives.
#include "sim/devices/targets.h"
#include "sim/world/control.h"
#include "sim/world/rules.h"

const sst_world_dof *sst_world_dofs(sst_world *world, size_t *count)
{
    const sst_dof_table *table = sst_dofs_of(world->runtime);
    *count = table->all.count;
    return table->all.items;
}

const int *sst_world_free_bodies(sst_world *world, size_t *count)
{
    const sst_dof_table *table = sst_dofs_of(world->runtime);
    *count = table->free_bodies.count;
    return table->free_bodies.items;
}

// A quantity has `width` numbers for each of `count` items.
typedef struct {
    size_t count, width;
    const char *items;
} quantity_shape;

static quantity_shape shape_of(sst_world *world, sst_quantity quantity)
{
    const sst_scene *scene = sst_description(world->runtime);
    const sst_dof_table *table = sst_dofs_of(world->runtime);
    switch (quantity) {
    case SST_TIME:
        return (quantity_shape){1, 1, "clocks"};
    case SST_DOF_POSITIONS:
    case SST_DOF_VELOCITIES:
    case SST_DOF_EFFORTS:
    case SST_STIFFNESSES:
    case SST_DAMPINGS:
        return (quantity_shape){table->all.count, 1, "dofs"};
    case SST_BODY_POSES:
        return (quantity_shape){scene->body_count, SST_POSE_NUMBERS, "bodies"};
    case SST_BODY_VELOCITIES:
        return (quantity_shape){scene->body_count, SST_VELOCITY_NUMBERS, "bodies"};
    case SST_FREE_POSES:
        return (quantity_shape){table->free_bodies.count, SST_POSE_NUMBERS, "free bodies"};
    case SST_FREE_VELOCITIES:
        return (quantity_shape){table->free_bodies.count, SST_VELOCITY_NUMBERS, "free bodies"};
    case SST_CONTROLS:
        return (quantity_shape){scene->actuator_count, 1, "actuators"};
    case SST_MASSES:
        return (quantity_shape){scene->body_count, 1, "bodies"};
    case SST_FRICTIONS:
        return (quantity_shape){scene->collider_count, 1, "colliders"};
    default:
        return (quantity_shape){0};
    }
}

size_t sst_world_size(sst_world *world, sst_quantity quantity)
{
    quantity_shape shape = shape_of(world, quantity);
    return shape.count * shape.width;
}

// ---- Checks ----

static bool check_length(sst_world *world, const char *name, sst_quantity quantity, size_t count,
                         sst_array_row row)
{
    quantity_shape shape = shape_of(world, quantity);
    size_t wanted = shape.count * shape.width * row.count;
    if (count == wanted) {
        return true;
    }

    sst_text worlds = {0};
    if (row.count > 1) {
        sst_text_format(&worlds, " in each of %zu worlds", row.count);
    }
    sst_world_refuse(world, &sst_rule_array,
                     "%s has %zu numbers, but needs %zu: %zu for each of %zu %s%s", name, count,
                     wanted, shape.width, shape.count, shape.items, sst_text_string(&worlds));
    free(worlds.items);
    return false;
}

bool sst_check_room(sst_world *world, sst_quantity quantity, const double *values, size_t count,
                    sst_array_row row)
{
    if ((unsigned)quantity >= SST_QUANTITIES) {
        sst_world_refuse(world, &sst_rule_world_request, "there is no quantity %d", (int)quantity);
        return false;
    }
    return check_length(world, "the array", quantity, values ? count : 0, row);
}

bool sst_refuse_entry(sst_world *world, const char *name, size_t entry, sst_array_row row,
                      const char *is, ...)
{
    sst_text text = {0};
    sst_text_format(&text, "%s[%zu]", name, entry);
    if (row.count > 1) {
        sst_text_format(&text, " of world %zu", row.index);
    }
    sst_text_add(&text, " is ");

    va_list arguments;
    va_start(arguments, is);
    sst_text_vformat(&text, is, arguments);
    va_end(arguments);
    sst_world_refuse(world, &sst_rule_array, "%s", sst_text_string(&text));
    free(text.items);
    return false;
}

bool sst_check_array(sst_world *world, const char *name, sst_quantity quantity, sst_doubles array,
                     sst_array_row row)
{
    if (!array.values) {
        return true;
    }
    if (!check_length(world, name, quantity, array.count, row)) {
        return false;
    }

    const double *values = sst_row_of(array, row);
    size_t size = array.count / row.count;
    for (size_t i = 0; i < size; i++) {
        if (!isfinite(values[i])) {
            return sst_refuse_entry(world, name, i / shape_of(world, quantity).width, row,
                                    "not finite: it has %s", isnan(values[i]) ? "NaN" : "infinity");
        }
    }
    return true;
}

// ---- Reading ----

static double read_dof(sst_runtime *runtime, sst_quantity quantity, size_t index)
{
    const sst_engine *engine = sst_engine_of(runtime);
    const sst_world_dof *dof = &sst_dofs_of(runtime)->all.items[index];
    if (quantity == SST_DOF_POSITIONS) {
        return sst_engine_freedom_position(engine, dof->joint, dof->freedom);
    }
    if (quantity == SST_DOF_VELOCITIES) {
        return sst_engine_freedom_velocity(engine, dof->joint, dof->freedom);
    }
    if (quantity == SST_DOF_EFFORTS) {
        return sst_engine_actuated_freedom(engine, dof->joint, dof->freedom).force;
    }

    sst_drive drive = sst_own_drive(runtime, index);
    if (!drive.enabled) {
        return 0;
    }
    return quantity == SST_STIFFNESSES ? drive.stiffness : drive.damping;
}

static void read_pose(const sst_engine *engine, int body, double *values)
{
    sst_pose pose = sst_engine_pose(engine, body);
    sst_copy(values, &pose, sizeof pose);
}

static void read_velocity(const sst_engine *engine, int body, double *values)
{
    sst_body_state state = sst_engine_body(engine, body);
    sst_vec3 both[] = {state.velocity, state.angular_velocity};
    sst_copy(values, both, sizeof both);
}

static void read_item(sst_runtime *runtime, sst_quantity quantity, int item, double *values)
{
    const sst_engine *engine = sst_engine_of(runtime);
    switch (quantity) {
    case SST_TIME:
        *values = runtime->time;
        break;
    case SST_BODY_POSES:
        read_pose(engine, item, values);
        break;
    case SST_BODY_VELOCITIES:
        read_velocity(engine, item, values);
        break;
    case SST_FREE_POSES:
        read_pose(engine, sst_dofs_of(runtime)->free_bodies.items[item], values);
        break;
    case SST_FREE_VELOCITIES:
        read_velocity(engine, sst_dofs_of(runtime)->free_bodies.items[item], values);
        break;
    case SST_CONTROLS:
        *values = sst_engine_actuator_input(engine, item).control;
        break;
    case SST_MASSES:
        *values = sst_engine_mass(engine, item).mass;
        break;
    case SST_FRICTIONS:
        *values = sst_engine_friction(engine, item);
        break;
    default:
        *values = read_dof(runtime, quantity, (size_t)item);
    }
}

void sst_read_quantity(sst_world *world, sst_quantity quantity, double *values)
{
    quantity_shape shape = shape_of(world, quantity);
    for (size_t i = 0; i < shape.count; i++) {
        read_item(world->runtime, quantity, (int)i, values + i * shape.width);
    }
}

sst_status sst_world_read(sst_world *world, sst_quantity quantity, double *values, size_t count)
{
    if (!sst_check_room(world, quantity, values, count, SST_ONLY_ROW)) {
        return SST_ERROR_ARGUMENT;
    }
    sst_read_quantity(world, quantity, values);
    return SST_OK;
}
