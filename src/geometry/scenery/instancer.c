#include "geometry/scenery/instancer.h"

#include "geometry/rules.h"
#include "geometry/units.h"
#include "usd/layer/list_op.h"

typedef struct {
    const sst_prim *prim;
    double time;
    size_t count;
    sst_arena *arena;
} reader;

// NULL where it is not authored, or after a report.
static const double *per_instance(const reader *self, const char *name, double time, size_t width)
{
    sst_numbers read = sst_prim_numbers(self->prim, name, time, width, self->arena);
    bool fits = read.count == self->count && sst_numbers_sound(read.items, width * read.count);
    if (read.count && !fits) {
        sst_prim_report(self->prim, name, &sst_rule_instancer,
                        "%s does not hold a finite value for each of the %zu instances, and is "
                        "left out",
                        name, self->count);
    }
    return fits ? read.items : NULL;
}

// With velocities, instances move on from the last sample, and are not blended towards the next.
static double base_time(const reader *self, const char *name, const char *rate)
{
    sst_value samples = sst_prim_animation(self->prim, name, self->arena);
    if (samples.type != SST_TYPE_SAMPLES || !samples.count || isnan(self->time) ||
        !sst_prim_value(self->prim, rate, self->time, self->arena).count) {
        return self->time;
    }
    const sst_sample *all = samples.data;
    size_t last = 0;
    while (last + 1 < samples.count && all[last + 1].time <= self->time) {
        last++;
    }
    return all[last].time;
}

static void add_ids(sst_map *set, sst_value ids)
{
    const int64_t *items = ids.type == SST_TYPE_INT64 ? sst_value_data(ids) : NULL;
    for (size_t i = 0; items && ids.shape != SST_LIST_OP && i < ids.count; i++) {
        sst_map_at(set, 1, (uint64_t)items[i])->number = 1;
    }
}

static sst_map hidden_ids(const reader *self)
{
    sst_map hidden = {0};
    add_ids(&hidden, sst_prim_value(self->prim, "invisibleIds", self->time, self->arena));
    sst_value inactive = sst_prim_metadata(self->prim, NULL, "inactiveIds", self->arena);
    if (inactive.shape == SST_LIST_OP) {
        sst_items list = ((const sst_list_op *)inactive.data)->lists[SST_EXPLICIT];
        add_ids(&hidden, (sst_value){inactive.type, SST_ARRAY, false, list.count, list.items});
    }
    return hidden;
}

static const int64_t *read_ids(const reader *self)
{
    sst_value ids = sst_prim_value(self->prim, "ids", self->time, self->arena);
    bool fits = ids.type == SST_TYPE_INT64 && ids.count == self->count;
    if (ids.count && !fits) {
        sst_prim_report(self->prim, "ids", &sst_rule_instancer,
                        "ids does not hold an int64 for each of the %zu instances, and is left out",
                        self->count);
    }
    return fits ? sst_value_data(ids) : NULL;
}

static void read_prototypes(const reader *self, sst_instances *all)
{
    const sst_stage *stage = self->prim->stage;
    sst_paths targets = sst_prim_targets(self->prim, "prototypes", self->arena);
    all->prototypes = SST_NEW(self->arena, const sst_prim *, targets.count);
    all->prototype_count = targets.count;
    for (size_t i = 0; i < targets.count; i++) {
        all->prototypes[i] = sst_stage_prim(stage, targets.items[i]);
        if (!all->prototypes[i]) {
            sst_prim_report(self->prim, "prototypes", &sst_rule_instancer,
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

// False where there are no positions.
static bool place_instances(const reader *self, sst_instance *items)
{
    const char *turn_name =
        sst_prim_has_value(self->prim, "orientationsf") ? "orientationsf" : "orientations";
    double moved_at = base_time(self, "positions", "velocities");
    double turned_at = base_time(self, turn_name, "angularVelocities");
    const double *positions = per_instance(self, "positions", moved_at, 3);
    const double *velocities = per_instance(self, "velocities", moved_at, 3);
    const double *accelerations = per_instance(self, "accelerations", moved_at, 3);
    const double *turns = per_instance(self, turn_name, turned_at, 4);
    const double *spins = per_instance(self, "angularVelocities", turned_at, 3);
    const double *scales = per_instance(self, "scales", self->time, 3);
    double rate = sst_stage_units(self->prim->stage).codes_per_second;
    double moved = isnan(self->time) ? 0 : (self->time - moved_at) / rate;
    double turned = isnan(self->time) ? 0 : (self->time - turned_at) / rate;
    for (size_t i = 0; positions && i < self->count; i++) {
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
    reader self = {prim, time, choices.count, arena};
    sst_instances all = {.items = SST_NEW(arena, sst_instance, self.count),
                         .authored_count = self.count};
    read_prototypes(&self, &all);
    self.arena = &scratch;
    if (!place_instances(&self, all.items) && self.count) {
        sst_prim_report(prim, "positions", &sst_rule_instancer,
                        "the instances have no positions, and are left out");
        choices.count = 0;
    }
    if (!sst_counts_below(choices, all.prototype_count)) {
        sst_prim_report(
            prim, "protoIndices", &sst_rule_instancer,
            "protoIndices goes outside the %zu prototypes; those instances are left out",
            all.prototype_count);
    }

    const int64_t *ids = read_ids(&self);
    sst_map hidden = hidden_ids(&self);
    for (uint32_t i = 0; i < choices.count; i++) {
        uint32_t choice = choices.items[i];
        if (choice < all.prototype_count && all.prototypes[choice] &&
            !sst_map_get(&hidden, 1, ids ? (uint64_t)ids[i] : i).number) {
            all.items[all.count++] = (sst_instance){all.items[i].placement, choice, i};
        }
    }
    sst_map_free(&hidden);
    sst_arena_free(&scratch);
    return all;
}
