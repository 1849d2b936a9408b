// Thrusters and reaction wheels: actuators that push and turn the body that carries them.
#pragma once

#include "sim/ports/ports.h"

// What a thruster does to its body when it is asked for a force: in that body's axes, and about its
// centre of mass. The entity must apply LunCoForceActuatorAPI, and have a carrier.
sst_wrench sst_thruster_wrench(const sst_entity *thruster, double force);
