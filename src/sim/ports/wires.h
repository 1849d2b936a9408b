// Wires: the USD connections between ports, as flat arrays, and moving values along them.
#pragma once

#include "sim/ports/ports.h"

typedef struct sst_wiring sst_wiring;

sst_wiring *sst_wires_create(void);
void sst_wires_destroy(sst_wiring *wires);

// Makes the ports that the entities from `first` on declare, and the wires that end at them.
void sst_wires_compile(sst_runtime *runtime, size_t first);

size_t sst_wire_count(const sst_wiring *wires);

// The names of the ports that wires name and that do not exist.
const sst_name *sst_wires_dangling(const sst_wiring *wires, size_t *count);

// Gives each input that has time samples its present value.
void sst_wires_animate(sst_runtime *runtime);

// Reads every source, and then writes every target. Returns the greatest relative change.
double sst_wires_propagate(sst_runtime *runtime);
