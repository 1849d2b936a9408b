// The ports of an actuator, and of a tendon. Their units are those that the actuator's gear gives.
#include "sim/ports/ports.h"

enum { CONTROL, TARGET_VELOCITY, FEEDFORWARD, LENGTH, VELOCITY, FORCE, ACTIVATION };

static double read_actuator(sst_device *device, int which)
{
    sst_actuator_state state =
        sst_engine_actuator(sst_engine_of(device->runtime), device->entity->actuator);
    const double values[] = {state.input.control, state.input.velocity, state.input.effort,
                             state.length,        state.velocity,       state.force,
                             state.activation};
    return values[which];
}

static void apply(sst_device *device, const sst_port *port)
{
    sst_engine *engine = sst_engine_of(device->runtime);
    sst_actuator_input input = sst_engine_actuator_input(engine, device->entity->actuator);
    double *const values[] = {&input.control, &input.velocity, &input.effort};
    *values[port->row->component] = port->value;
    sst_engine_actuate(engine, device->entity->actuator, input);
}

static bool is_actuator(const sst_runtime *runtime, const sst_entity *entity)
{
    (void)runtime;
    return entity->actuator != SST_NONE;
}

static const sst_device_port actuator_ports[] = {
    {"ctrl", "", read_actuator, apply, .traits = SST_PORT_COMMAND, .component = CONTROL},
    {"target_velocity", "", read_actuator, apply, .traits = SST_PORT_COMMAND,
     .component = TARGET_VELOCITY},
    {"feedforward", "", read_actuator, apply, .traits = SST_PORT_COMMAND, .component = FEEDFORWARD},
    {"length", "", read_actuator, .component = LENGTH},
    {"velocity", "", read_actuator, .component = VELOCITY},
    {"force", "", read_actuator, .component = FORCE},
    {"activation", "", read_actuator, .component = ACTIVATION},
    {0}};

const sst_device_type sst_actuator_device = {.fits = is_actuator, .ports = actuator_ports};

static double read_tendon(sst_device *device, int which)
{
    sst_tendon_state state =
        sst_engine_tendon(sst_engine_of(device->runtime), device->entity->tendon);
    const double values[] = {
        [LENGTH] = state.length, [VELOCITY] = state.velocity, [FORCE] = state.force};
    return values[which];
}

static bool is_tendon(const sst_runtime *runtime, const sst_entity *entity)
{
    (void)runtime;
    return entity->tendon != SST_NONE;
}

static const sst_device_port tendon_ports[] = {{"length", "", read_tendon, .component = LENGTH},
                                               {"velocity", "", read_tendon, .component = VELOCITY},
                                               {"force", "", read_tendon, .component = FORCE},
                                               {0}};

const sst_device_type sst_tendon_device = {.fits = is_tendon, .ports = tendon_ports};
