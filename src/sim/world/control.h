// The calls of simstage/control.h in two halves, so that many worlds can check all their arrays
// before they change anything, and can then work on other threads. Nothing here delivers findings.
#pragma once

#include "sim/world/world.h"

// Where the arrays of one world are, among those of `count` worlds.
typedef struct {
    size_t index, count;
} sst_array_row;

#define SST_ONLY_ROW ((sst_array_row){0, 1})

// ---- arrays.c ----

// Each check returns false after it has reported what is wrong.
bool sst_check_room(sst_world *world, sst_quantity quantity, const double *values, size_t count,
                    sst_array_row row);
void sst_read_quantity(sst_world *world, sst_quantity quantity, double *values);

// An array that is given must have the length of a quantity for each world, and be finite.
bool sst_check_array(sst_world *world, const char *name, sst_quantity quantity, sst_doubles array,
                     sst_array_row row);

// Reports that an entry of the world's row `is` something, such as "negative". Returns false.
bool sst_refuse_entry(sst_world *world, const char *name, size_t entry, sst_array_row row,
                      const char *is, ...) SST_PRINTF(5, 6);

// The numbers of one world; NULL where the array is not given.
static inline const double *sst_row_of(sst_doubles array, sst_array_row row)
{
    return array.values ? array.values + row.index * (array.count / row.count) : NULL;
}

// ---- action.c, posture.c and parameters.c ----

bool sst_check_action(sst_world *world, const sst_action *action, sst_array_row row);
void sst_apply_action(sst_world *world, const sst_action *action, sst_array_row row);

bool sst_check_posture(sst_world *world, const sst_posture *posture, sst_array_row row);
void sst_apply_posture(sst_world *world, const sst_posture *posture, sst_array_row row);

bool sst_check_parameters(sst_world *world, const sst_parameters *parameters, sst_array_row row);
void sst_apply_parameters(sst_world *world, const sst_parameters *parameters, sst_array_row row);

// After a reset: applies again what the world has been given.
void sst_reapply_parameters(sst_world *world);

// ---- state.c ----

// A state of the world as it is, whatever its programs are.
sst_state *sst_take_state(sst_world *world);

// With `kin`, a state of any world from the same stage and options fits.
bool sst_check_restore(sst_world *world, const sst_state *state, bool kin);
bool sst_check_reset(sst_world *world);

// The first of each pair builds what the world lacks for the second, which is seldom anything. Only
// the second may run beside that of other worlds.
void sst_prepare_restore(sst_world *world, const sst_state *state);
void sst_apply_restore(sst_world *world, const sst_state *state);
void sst_prepare_reset(sst_world *world);
void sst_apply_reset(sst_world *world);
