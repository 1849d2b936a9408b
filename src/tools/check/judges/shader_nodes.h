// The UsdPreviewSurface family of shaders.
#pragma once

#include "base/text.h"

// A list of ports is written as "type name,type name,", with a comma after each port.
typedef struct {
    const char *id, *inputs, *outputs;
} sst_shader_node;

// NULL for any other id. `nearest`, unless NULL, is offered each id.
const sst_shader_node *sst_shader_node_find(const char *id, sst_suggestion *nearest);

// The type of a port, in the arena; NULL where there is none. `nearest`, unless NULL, is offered
// the name of each port.
const char *sst_shader_port_type(const char *ports, const char *name, sst_arena *arena,
                                 sst_suggestion *nearest);
