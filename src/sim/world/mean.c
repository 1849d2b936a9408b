#include "sim/world/mean.h"

#include "sim/programs/lifecycle.h"

static bool is_built_in_output(const sst_port *port)
{
    return port->row && !port->input && !port->program;
}

static bool has_measure(const sst_port *port)
{
    return is_built_in_output(port) && port->row->measure;
}

static double measure_of(const sst_port *port, sst_force_measure measure)
{
    return port->row->measure(port->device, port->row->component, measure);
}

bool sst_port_is_force(const sst_port *port)
{
    return has_measure(port) || (is_built_in_output(port) &&
                                 (sst_equal(port->unit, "N") || sst_equal(port->unit, "N m")));
}

sst_port_mean sst_port_mean_begin(const sst_port *port)
{
    return (sst_port_mean){.carried = has_measure(port) ? measure_of(port, SST_IMPULSE_BEYOND) : 0};
}

void sst_port_mean_add(sst_port_mean *mean, const sst_port *port, double span)
{
    mean->span += span;
    if (has_measure(port)) {
        mean->sum += mean->carried + measure_of(port, SST_IMPULSE_WITHIN);
        mean->carried = measure_of(port, SST_IMPULSE_BEYOND);
    } else {
        mean->sum += span * sst_port_look(port);
    }
}

double sst_port_mean_take(sst_port_mean *mean, const sst_port *port)
{
    double value = mean->span > 0 ? mean->sum / mean->span : sst_port_look(port);
    mean->sum = mean->span = 0;
    return value;
}
