#pragma once

#include "sim/ports/device.h"

// Whether a prim that is no body has the ports of its pose and velocity. It has none where those
// names may mean something else: on a program, or where the prim gives such a port a source.
bool sst_prim_has_pose_ports(const sst_prim *prim);
