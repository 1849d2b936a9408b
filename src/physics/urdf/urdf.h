// URDF, the robot format of ROS.
#pragma once

#include "physics/import/import.h"

// The reader in the table of formats.
bool sst_read_urdf(sst_import *import);
