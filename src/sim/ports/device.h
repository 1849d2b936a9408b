// Devices: the sensors and actuators whose ports an entity has without a program. A body, a joint,
// a ray and a wheel are each a device, and an entity may have several.
//
// A type of device is one constant. The build gathers each `const sst_device_type` of sim/devices
// into one table, in the order of the files' names, so a new sensor is one file there.
// A device is called in this order:
//
//     configure                   once, when its entity gets it; also under `check`
//     (sample, read*, apply*)*    at each tick; `apply` also before a step, if a port was written
//     release
#pragma once

#include "sim/scene/entities.h"

typedef enum {
    SST_PORT_SAMPLED = 1 << 0,  // Once this output is named, its device is sampled at each tick.
    SST_PORT_FORCE = 1 << 1,    // This input lapses when nothing holds it, and needs realtimeSafe.
    SST_PORT_SUMMED = 1 << 2,   // It is applied in every round, and not only when it has changed.
    SST_PORT_POSITIVE = 1 << 3, // It refuses a value that is not above zero.
    SST_PORT_EDGE = 1 << 4,     // It acts on a change, so an edit of the scene must not repeat it.
    SST_PORT_COMMAND =
        1 << 5, // It is applied after each write or release, even with the same value.
    SST_PORT_NO_EPHEMERIS = 1 << 6 // It would need an ephemeris, so wires from it carry nothing.
} sst_port_trait;

// The axes in which a port is a component. `convert --layout` must know them to change the up axis.
typedef enum { SST_WORLD_FRAME, SST_BODY_FRAME, SST_OWN_FRAME, SST_ORIENTATION } sst_port_frame;

// One port of a type of device. It is an output if it has `read`, and an input if it has `apply`.
typedef struct {
    const char *name, *unit;
    double (*read)(sst_device *device, int component);

    // Hands port->value, which is finite, to the physics. port->applied is the value before.
    void (*apply)(sst_device *device, const sst_port *port);

    bool (*accepts)(const sst_device *device); // Whether it has this input. NULL: it always has.
    int component;                             // Such as the axis, for ports that share functions.
    unsigned traits;                           // Of sst_port_trait.
    sst_port_frame frame;
    bool (*exists)(const sst_device *device, int component); // NULL: every device has this port.
} sst_device_port;

// The three rows name_x, name_y and name_z.
// clang-format off
#define SST_XYZ_PORTS(name, ...) \
    {name "_x", __VA_ARGS__, .component = 0}, \
    {name "_y", __VA_ARGS__, .component = 1}, \
    {name "_z", __VA_ARGS__, .component = 2}
// clang-format on

typedef struct {
    // An entity has the device where its prim applies this schema, or else where `fits` says so.
    // With neither, it gets the device only from sst_device_add.
    const char *schema;
    bool (*fits)(const sst_runtime *runtime, const sst_entity *entity);

    const sst_device_port *ports; // Ends with a NULL name.
    size_t state_size;

    // The rest are optional.

    void (*configure)(sst_device *device); // Reads the prim's settings, and reports bad ones.
    void (*sample)(sst_device *device);    // See SST_PORT_SAMPLED.
    void (*commit)(sst_device *device);    // See sst_device_commit_from_now_on.

    // The scene has been edited: takes what should last from the entity's earlier device.
    void (*inherit)(sst_device *device, sst_device *earlier);
    void (*release)(sst_device *device);

    // What the devices of this type share, such as a cache. It ends when the scene is edited.
    size_t shared_size;
    void (*release_shared)(void *shared);
} sst_device_type;

struct sst_device {
    const sst_device_type *type;
    sst_runtime *runtime;
    sst_entity *entity;
    void *state; // `state_size` bytes, at first zero.
    bool sampled, committed;
    sst_device *next; // Of the same entity.
};

// ---- For a device ----

// NULL where the entity has no device of that type.
sst_device *sst_device_of(const sst_entity *entity, const sst_device_type *type);
sst_device *sst_device_add(sst_runtime *runtime, sst_entity *entity, const sst_device_type *type);

// The type's `shared_size` bytes, at first zero.
void *sst_device_shared(sst_runtime *runtime, const sst_device_type *type);

// Has `commit` called after each round of `apply`, as a body needs that sums its forces.
void sst_device_commit_from_now_on(sst_device *device);

// The `apply` of an input that only keeps its value, for the device to look at when it wants.
void sst_keep_input(sst_device *device, const sst_port *port);

// ---- For ports ----

// The row of the first of the entity's devices that has the port; NULL where none has. Sets
// *device, unless that is NULL.
const sst_device_port *sst_device_port_find(const sst_entity *entity, const char *name, bool input,
                                            sst_device **device);

void sst_device_start_sampling(sst_device *device);

// An input of a device has been given a value.
void sst_devices_note_input(sst_runtime *runtime, sst_port *port);

// ---- For the runtime ----

typedef struct sst_device_set sst_device_set;

// `types` ends with NULL.
sst_device_set *sst_devices_create(const sst_device_type *const *types);
void sst_devices_destroy(sst_device_set *devices);

// Gives each entity the devices that fit it and that it does not have yet.
void sst_devices_attach(sst_runtime *runtime);

// Gives each device what it inherits from the one of `earlier` with its entity and type.
void sst_devices_inherit(sst_device_set *earlier);

bool sst_devices_are_driven(const sst_device_set *devices); // Some input has been given a value.

// In the order of a tick.
void sst_devices_sample(sst_runtime *runtime);
void sst_devices_relax(sst_runtime *runtime); // Ends the forces that nothing holds.
void sst_devices_apply(sst_runtime *runtime); // Hands the inputs to the physics.
