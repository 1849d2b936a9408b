// What a stage's numbers mean.
#pragma once

#include "usd/stage/stage.h"

typedef struct {
    double metres, kilograms; // In one unit.
    int up;                   // 1 for y, 2 for z.
    double codes_per_second;
    double start; // The time code at which a simulation begins.
} sst_units;

// With USD's fallbacks: centimetres, kilograms, y up, 24 codes a second.
sst_units sst_stage_units(const sst_stage *stage);
