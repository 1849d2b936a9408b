#include "geometry/scenery/instancer.h"

#include "geometry/rules.h"
#include "geometry/units.h"
#include "usd/layer/list_op.h"

typedef struct {
    const sst_prim *prim;
    double time;
    size_t count;
    sst_arena *arena;
} instancer_reader;

// An array with one item for each instance. NULL where it is not authored, or after a report.
static const double *per_instance(const instancer_reader *reader, const char *name, double time,
                                  size_t width)
{
    sst_numbers read = sst_prim_numbers(reader->prim, name, time, width, reader->arena);
    bool fits = read.count == reader->count && sst_numbers_in_range(read.items, width * read.count);
    if (read.count && !fits) {
        sst_prim_report(reader->prim, name, &sst_rule_instancer,
                        "%s does not hold a finite value for each of the %zu instances, and is "
                        "left out",
                        name, reader->count);
    }
    return fits ? read.items : NULL;
}

// The time at which to read an attribute. Where its rate is authored, instances move on from the
// last sample at that rate, and are not blended towards the next sample.
static double base_time(const instancer_reader *reader, const char *name, const char *rate)
{
    sst_value samples = sst_prim_animation(reader->prim, name, reader->arena);
    if (samples.type != SST_TYPE_SAMPLES || !samples.count || isnan(reader->time) ||
        !sst_prim_value(reader->prim, rate, reader->time, reader->arena).count) {
        return reader->time;
    }

    const sst_sample *times = samples.data;
    size_t last = 0;
    while (last + 1 < samples.count && times[last + 1].time <= reader->time) {
        last++;
    }
    return times[last].time;
}

static void add_ids(sst_map *set, sst_value ids)
{
    const int64_t *items = ids.type == SST_TYPE_INT64 ? sst_value_data(ids) : NULL;
    for (size_t i = 0; items && ids.shape != SST_LIST_OP && i < ids.count; i++) {
        sst_map_at(set, 1, (uint64_t)items[i])->number = 1;
    }
}

static sst_map hidden_ids(const instancer_reader *reader)
{
    sst_map hidden = {0};
    add_ids(&hidden, sst_prim_value(reader->prim, "invisibleIds", reader->time, reader->arena));
    sst_value inactive = sst_prim_metadata(reader->prim, NULL, "inactiveIds", reader->arena);
    if (inactive.shape == SST_LIST_OP) {
        sst_items list = ((const sst_list_op *)inactive.data)->lists[SST_EXPLICIT];
        add_ids(&hidden, (sst_value){inactive.type, SST_ARRAY, false, list.count, list.items});
    }
    return hidden;
}

static const int64_t *read_ids(const instancer_reader *reader)
{
    sst_value ids = sst_prim_value(reader->prim, "ids", reader->time, reader->arena);
    bool fits = ids.type == SST_TYPE_INT64 && ids.count == reader->count;
    if (ids.count && !fits) {
        sst_prim_report(reader->prim, "ids", &sst_rule_instancer,
                        "ids does not hold an int64 for each of the %zu instances, and is left out",
                        reader->count);
    }
    return fits ? sst_value_data(ids) : NULL;
}

static void read_prototypes(const instancer_reader *reader, sst_instances *instances)
{
    const sst_stage *stage = reader->prim->stage;
    sst_paths targets = sst_prim_targets(reader->prim, "prototypes", reader->arena);
    instances->prototypes = SST_NEW(reader->arena, const sst_prim *, targets.count);
    instances->prototype_count = targets.count;
    for (size_t i = 0; i < targets.count; i++) {
        instances->prototypes[i] = sst_stage_prim(stage, targets.items[i]);
        if (!instances->prototypes[i]) {
            sst_prim_report(reader->prim, "prototypes", &sst_rule_instancer,
                            "<%s> is not on the stage, so its instances are left out",
                            sst_path_text(stage->context, targets.items[i]));
        }
    }
}

static sst_vec3 vector_at(const double *numbers, size_t index, double otherwise)
{
    return numbers ? ((const sst_vec3 *)numbers)[index]
                   : (sst_vec3){otherwise, otherwise, otherwise};
}

// After the times t and u since the samples of positions and orientations:
//   position = p + (v + a t / 2) t
//   orientation = turn(angular velocity * u) * q
// False where there are no positions.
static bool place_instances(const instancer_reader *reader, sst_instance *items)
{
    const char *turn_name =
        sst_prim_has_value(reader->prim, "orientationsf") ? "orientationsf" : "orientations";
    double moved_at = base_time(reader, "positions", "velocities");
    double turned_at = base_time(reader, turn_name, "angularVelocities");

    const double *positions = per_instance(reader, "positions", moved_at, 3);
    const double *velocities = per_instance(reader, "velocities", moved_at, 3);
    const double *accelerations = per_instance(reader, "accelerations", moved_at, 3);
    const double *turns = per_instance(reader, turn_name, turned_at, 4);
    const double *spins = per_instance(reader, "angularVelocities", turned_at, 3);
    const double *scales = per_instance(reader, "scales", reader->time, 3);

    double rate = sst_stage_units(reader->prim->stage).codes_per_second;
    double moved = isnan(reader->time) ? 0 : (reader->time - moved_at) / rate;
    double turned = isnan(reader->time) ? 0 : (reader->time - turned_at) / rate;

    for (size_t i = 0; positions && i < reader->count; i++) {
        sst_quat turn = turns ? sst_quat_unit(((const sst_quat *)turns)[i]) : SST_NO_TURN;
        if (spins) {
            sst_vec3 spin = sst_scale(vector_at(spins, i, 0), turned * SST_DEGREE);
            turn = sst_quat_mul(sst_quat_from_turn(spin), turn);
        }

        sst_vec3 velocity =
            sst_add_scaled(vector_at(velocities, i, 0), vector_at(accelerations, i, 0), moved / 2);
        items[i].placement = (sst_affine){
            sst_mat3_mul(sst_mat3_from_quat(turn), sst_mat3_diagonal(vector_at(scales, i, 1))),
            sst_add_scaled(vector_at(positions, i, 0), velocity, moved)};
    }
    return positions != NULL;
}

sst_instances sst_instances_read(const sst_prim *prim, double time, sst_arena *arena)
{
    sst_arena scratch = {0};
    sst_counts choices = sst_prim_counts(prim, "protoIndices", time, &scratch);
    instancer_reader reader = {prim, time, choices.count, arena};
    sst_instances instances = {.items = SST_NEW(arena, sst_instance, reader.count),
                               .authored_count = reader.count};
    read_prototypes(&reader, &instances);

    reader.arena = &scratch;
    if (!place_instances(&reader, instances.items) && reader.count) {
        sst_prim_report(prim, "positions", &sst_rule_instancer,
                        "the instances have no positions, and are left out");
        choices.count = 0;
    }
    if (!sst_counts_below(choices, instances.prototype_count)) {
        sst_prim_report(
            prim, "protoIndices", &sst_rule_instancer,
            "protoIndices goes outside the %zu prototypes; those instances are left out",
            instances.prototype_count);
    }

    const int64_t *ids = read_ids(&reader);
    sst_map hidden = hidden_ids(&reader);
    for (uint32_t i = 0; i < choices.count; i++) {
        uint32_t choice = choices.items[i];
        if (choice < instances.prototype_count && instances.prototypes[choice] &&
            !sst_map_get(&hidden, 1, ids ? (uint64_t)ids[i] : i).number) {
            instances.items[instances.count++] =
                (sst_instance){instances.items[i].placement, choice, i};
        }
    }
    sst_map_free(&hidden);
    sst_arena_free(&scratch);
    return instances;
}
