// A LunCoEvent prim, which sends its event each time that its input rises past one half.
#include "sim/ports/ports.h"

static void apply_trigger(sst_device *device, const sst_port *port)
{
    if (port->value <= 0.5 || port->applied > 0.5) {
        return;
    }

    const sst_prim *prim = device->entity->prim;
    const char *name = sst_prim_text(prim, "lunco:event:name", SST_DEFAULT_TIME, prim->path->name);
    const char *severity = sst_prim_text(prim, "lunco:event:severity", SST_DEFAULT_TIME, "info");
    sst_runtime_emit(device->runtime, device->entity->parent, name, json_real(port->value),
                     severity);
}

static bool is_event(const sst_runtime *runtime, const sst_entity *entity)
{
    (void)runtime;
    return entity->prim && sst_equal(entity->prim->type_name, "LunCoEvent");
}

static const sst_device_port ports[] = {
    {"trigger", "", .apply = apply_trigger, .traits = SST_PORT_EDGE}, {0}};

const sst_device_type sst_trigger_device = {.fits = is_event, .ports = ports};
