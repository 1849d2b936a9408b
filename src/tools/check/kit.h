// What Isaac Sim, and the Kit application under it, write into every asset.
#pragma once

#include "usd/stage/stage.h"

// Whether a path leads into the viewport's prims. Kit saves its /Render settings into any layer
// that it edits, and keeps the cameras that they name in its own session layer.
bool sst_is_kit_viewport(const sst_stage *stage, const sst_path *path);

// Whether a variant set named Physics, at or above a path, has None selected. Isaac's
// importers write that variant to leave out the joints and bodies, which other layers still name.
bool sst_is_physics_switched_off(const sst_stage *stage, const sst_path *path);

// Whether a file is in a folder named configuration. Isaac's importers keep an asset's base,
// physics, robot and sensor layers there, and only the entry layer puts them together.
bool sst_is_configuration_layer(const char *absolute_path);

// Whether a file is such a layer; or, under the isaac profile, is one in ISA.001's payloads folder.
bool sst_needs_entry_layer(const char *absolute_path, unsigned profiles);
