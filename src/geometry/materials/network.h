// Following the connections of a UsdShade network.
#pragma once

#include "geometry/materials/material.h"

// An input or an output of a shader, a node graph or a material.
typedef struct {
    const sst_prim *prim;
    const char *name;
} sst_socket;

typedef struct {
    double time;
    sst_image_files *images;
    sst_arena *arena;
    bool foreign; // The surface shader is reported as one that cannot be drawn, so its nodes are
                  // not.
} sst_network;

// Follows connections through node graphs and interfaces. The result is a shader's output, or else
// the outermost socket that has a value.
sst_socket sst_network_source(const sst_network *network, sst_socket at);

// What an asset path means in the layer that gives the socket its value.
sst_resolved sst_socket_resolve(sst_socket at, const char *authored);

// A shader's info:id, without the "ND_" of MaterialX's nodes. It is empty where there is none.
const char *sst_shader_id(const sst_prim *shader);

// Each of these keeps the caller's value where the socket gives none. sst_network_input says
// whether the socket gave anything.
void sst_network_numbers(const sst_network *network, sst_socket at, double value[4]);
bool sst_network_input(const sst_network *network, sst_socket at, sst_input *input);

// Makes an input of the image that `file` names, placed by the primvar "st". False without an
// image.
bool sst_network_image(const sst_network *network, sst_socket file, sst_input *input);
