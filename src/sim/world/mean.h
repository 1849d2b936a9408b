// The means of ports over many steps. A sample of a force would miss or overstate each impact.
#pragma once

#include "sim/ports/ports.h"

// Whether a port is a built-in output of a force, a torque, or the acceleration that those give.
bool sst_port_is_force(const sst_port *port);

// The integral of one port over the steps since it was last taken.
typedef struct {
    double sum, span;
    double carried; // The part of the last step's impulse that counts for the next step.
} sst_port_mean;

// Between two steps.
sst_port_mean sst_port_mean_begin(const sst_port *port);

// After each step, which has lasted for `span`.
void sst_port_mean_add(sst_port_mean *mean, const sst_port *port, double span);

// The mean so far, after which the integral starts anew. With no step, it is the present value.
double sst_port_mean_take(sst_port_mean *mean, const sst_port *port);
