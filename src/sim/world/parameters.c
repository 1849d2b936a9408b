// Masses, frictions and gains that a caller changes. The world keeps them, to outlast a reset.
#include "sim/devices/targets.h"
#include "sim/world/control.h"

static bool check_not_negative(sst_world *world, const char *name, sst_quantity quantity,
                               sst_doubles array, sst_array_row row)
{
    if (!sst_check_array(world, name, quantity, array, row)) {
        return false;
    }

    const double *values = sst_row_of(array, row);
    for (size_t i = 0; values && i < array.count / row.count; i++) {
        if (values[i] < 0) {
            return sst_refuse_entry(world, name, i, row, "%g, which is negative", values[i]);
        }
    }
    return true;
}

static bool check_masses(sst_world *world, const double *masses, sst_array_row row)
{
    for (size_t i = 0; masses && i < sst_description(world->runtime)->body_count; i++) {
        double present = sst_engine_mass(sst_engine_of(world->runtime), (int)i).mass;
        if (masses[i] == present) {
            continue;
        }

        if (!(present > 0)) {
            return sst_refuse_entry(world, "masses", i, row,
                                    "%g, but that body has no mass to scale", masses[i]);
        }
        if (masses[i] < SST_LEAST_MASS || masses[i] > SST_GREATEST_MASS) {
            return sst_refuse_entry(world, "masses", i, row,
                                    "%g, but a body must weigh from %g to %g kg", masses[i],
                                    SST_LEAST_MASS, SST_GREATEST_MASS);
        }
    }
    return true;
}

bool sst_check_parameters(sst_world *world, const sst_parameters *parameters, sst_array_row row)
{
    return sst_check_array(world, "masses", SST_MASSES, parameters->masses, row) &&
           check_masses(world, sst_row_of(parameters->masses, row), row) &&
           check_not_negative(world, "frictions", SST_FRICTIONS, parameters->frictions, row) &&
           check_not_negative(world, "stiffnesses", SST_STIFFNESSES, parameters->stiffnesses,
                              row) &&
           check_not_negative(world, "dampings", SST_DAMPINGS, parameters->dampings, row);
}

// ---- Applying ----
//
// A reset takes away the items that were added since the start, so an array may be too long.

static void apply_masses(sst_world *world, bool are_new)
{
    sst_given_parameters *given = &world->parameters;
    sst_engine *engine = sst_engine_of(world->runtime);
    sst_engine_scale_masses(
        engine, given->masses.items,
        SST_MIN(given->masses.count, sst_description(world->runtime)->body_count));
    if (are_new || !sst_engine_set_mobilities(engine, &given->mobilities)) {
        sst_engine_weigh(engine, &given->mobilities);
        sst_engine_set_mobilities(engine, &given->mobilities);
    }
}

static void apply_frictions(const sst_world *world)
{
    const sst_kept_array *frictions = &world->parameters.frictions;
    sst_engine_set_frictions(
        sst_engine_of(world->runtime), frictions->items,
        SST_MIN(frictions->count, sst_description(world->runtime)->collider_count));
}

static void apply_gains(const sst_world *world)
{
    const sst_kept_array *stiffnesses = &world->parameters.stiffnesses;
    const sst_kept_array *dampings = &world->parameters.dampings;
    for (size_t i = 0; i < sst_dofs_of(world->runtime)->all.count; i++) {
        sst_drive own = sst_own_drive(world->runtime, i);
        if (!own.enabled) {
            own.stiffness = own.damping = 0;
        }

        double stiffness = i < stiffnesses->count ? stiffnesses->items[i] : own.stiffness;
        double damping = i < dampings->count ? dampings->items[i] : own.damping;
        if (i < stiffnesses->count || i < dampings->count) {
            sst_set_own_gains(world->runtime, i, stiffness, damping);
        }
    }
}

// False where the array is not given.
static bool keep(sst_kept_array *kept, sst_doubles array, sst_array_row row)
{
    if (!array.values) {
        return false;
    }
    kept->count = array.count / row.count;
    SST_RESERVE(kept, kept->count);
    sst_copy(kept->items, sst_row_of(array, row), kept->count * sizeof(double));
    return true;
}

void sst_apply_parameters(sst_world *world, const sst_parameters *parameters, sst_array_row row)
{
    sst_given_parameters *given = &world->parameters;
    if (keep(&given->masses, parameters->masses, row)) {
        apply_masses(world, true);
    }
    if (keep(&given->frictions, parameters->frictions, row)) {
        apply_frictions(world);
    }

    bool has_stiffnesses = keep(&given->stiffnesses, parameters->stiffnesses, row);
    if (keep(&given->dampings, parameters->dampings, row) || has_stiffnesses) {
        apply_gains(world);
    }
}

void sst_reapply_parameters(sst_world *world)
{
    const sst_given_parameters *given = &world->parameters;
    if (given->masses.count) {
        apply_masses(world, false);
    }
    if (given->frictions.count) {
        apply_frictions(world);
    }
    if (given->stiffnesses.count || given->dampings.count) {
        apply_gains(world);
    }
}

sst_status sst_world_set_parameters(sst_world *world, const sst_parameters *parameters)
{
    if (!sst_check_parameters(world, parameters, SST_ONLY_ROW)) {
        return SST_ERROR_ARGUMENT;
    }
    sst_apply_parameters(world, parameters, SST_ONLY_ROW);
    return SST_OK;
}
