// The ports of a body's mass, moments of inertia and centre of mass. Axes are the body's own.
#pragma once

#include "sim/ports/ports.h"

double sst_body_read_mass(sst_device *device, int unused);
double sst_body_read_moment(sst_device *device, int axis);
double sst_body_read_centre(sst_device *device, int axis);

void sst_body_apply_mass(sst_device *device, const sst_port *port);
void sst_body_apply_moment(sst_device *device, const sst_port *port);
void sst_body_apply_centre(sst_device *device, const sst_port *port);
