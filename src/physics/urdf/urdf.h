// URDF, the robot format of ROS.
#pragma once

#include "physics/import/import.h"

// The reader in the table of formats.
bool sst_read_urdf(sst_import *import);

// Appends a URDF, and puts its meshes and textures in the folder "meshes" beside `file`, where
// they replace nothing. With no `file` it can have neither. What URDF cannot hold is a warning.
sst_status sst_write_urdf(sst_physics *physics, const char *file, sst_text *text);

// The name that a folder's package.xml gives it; NULL where it has no such file.
const char *sst_urdf_package_name(sst_arena *arena, const char *folder);
