// Following the connections of a UsdShade network.
#pragma once

#include "geometry/materials/material.h"

typedef struct {
    const sst_prim *prim;
    const char *name;
} sst_socket;

typedef struct {
    double time;
    sst_image_files *images;
    sst_arena *arena;
    bool foreign; // Its shader has been reported as one that we cannot draw: say no more.
} sst_network;

// Through node graphs and interfaces, to a shader's output or else to the outermost value.
sst_socket sst_network_source(const sst_network *network, sst_socket at);

// What an asset path means in the layer that gives the socket its value.
sst_resolved sst_socket_resolve(sst_socket at, const char *authored);

// Without the "ND_" of MaterialX's versions of the preview nodes; empty where there is none.
const char *sst_shader_id(const sst_prim *shader);

// These leave alone what the socket does not decide. The last says whether it decides anything.
const char *sst_network_text(const sst_network *network, sst_socket at, const char *otherwise);
void sst_network_numbers(const sst_network *network, sst_socket at, double value[4]);
bool sst_network_input(const sst_network *network, sst_socket at, sst_input *input);

// An input that is the image at `file`, placed by the primvar "st".
bool sst_network_image(const sst_network *network, sst_socket file, sst_input *input);
