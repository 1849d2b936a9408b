// Ports: the named numbers of entities. A port is made when something first names it. Behind it
// stands a device (device.h), a variable of a program (program.h), or nothing but its value.
#pragma once

#include "sim/ports/device.h"
#include "sim/ports/program.h"
#include "usd/stage/resolve/connectable.h"

// An input and an output may have the same name.
struct sst_port {
    sst_entity *entity;
    sst_name name;
    const char *unit;
    sst_port *next; // Of the same entity.
    bool input;

    // What stands behind it. An input may feed both a device and a program.
    sst_device *device;
    const sst_device_port *row;
    sst_program *program;
    size_t variable;

    double value;
    double authored;   // What a force returns to. NaN where nothing is authored.
    double applied;    // What its device last got.
    double held_until; // Until then, a value that was written beats its wires.
    double written_at;
    uint64_t write_number; // Of its last write, among those of all ports; 0 where it has had none.

    bool declared; // Its prim has the attribute.
    bool given;    // Something has set its value.
    bool wired;    // A wire ends at it.
    bool read;     // A wire starts at it.
    bool released; // That write has been taken back.
    bool driven;   // It is among the inputs that are handed to devices.
};

typedef SST_VECTOR(sst_port *) sst_ports;

typedef struct sst_port_table {
    sst_map by_name; // By entity, side and name.
    uint64_t writes;
} sst_port_table;

// ---- Finding ports ----

// The first gives a port that has been made. The second also makes one that a device or a program
// offers. Both give NULL for any other, which the third makes too.
sst_port *sst_port_peek(const sst_runtime *runtime, const sst_entity *entity, const char *name,
                        bool input);
sst_port *sst_port_find(sst_runtime *runtime, sst_entity *entity, const char *name, bool input);
sst_port *sst_port_make(sst_runtime *runtime, sst_entity *entity, const char *name, bool input);

// Takes "x", "inputs:x" or "outputs:x". A bare name means the input if `to_write`, and else the
// output; where that side does not exist, it means the other.
sst_port *sst_port_named(sst_runtime *runtime, sst_entity *entity, const char *name, bool to_write);

// The same for "/Prim.x". Where there is no such port, it appends the reason to `problem`.
sst_port *sst_port_locate(sst_runtime *runtime, const char *address, bool to_write,
                          sst_text *problem);

// Makes every port that the entity offers, so that first_port lists them all.
void sst_ports_complete(sst_runtime *runtime, sst_entity *entity);

// Appends "; did you mean 'x'?", or else the names that the entity offers.
void sst_ports_offer(sst_runtime *runtime, sst_entity *entity, const char *wanted, sst_text *text);

void sst_port_print(const sst_port *port, sst_text *text); // "/Prim.x"

// Whether an attribute holds one number, as that of a port must.
bool sst_is_scalar(const sst_prim *prim, const char *property);

static inline bool sst_port_has_trait(const sst_port *port, sst_port_trait trait)
{
    return port->row && port->row->traits & trait;
}

// Whether it is an input that its network works out.
bool sst_port_is_internal(const sst_port *port);

// ---- Values ----

// What wires and scripts see: a program's outputs are held between its periods.
double sst_port_read(const sst_port *port);

// The value beats the port's wires, and a force lasts, for `hold` seconds; NaN means the usual.
// Where the port cannot be written, both return the reason, and otherwise NULL.
const char *sst_port_write(sst_runtime *runtime, sst_port *port, double value, double hold);
const char *sst_port_refusal(const sst_port *port, double value);

void sst_port_release(sst_runtime *runtime, sst_port *port); // Takes back a write.

// Gives it a value, as a wire or a default does.
void sst_port_store(sst_runtime *runtime, sst_port *port, double value);

static inline bool sst_port_is_held(const sst_runtime *runtime, const sst_port *port)
{
    return runtime->time < port->held_until - 1e-6 * runtime->tick;
}

// ---- When the scene is edited ----

typedef SST_VECTOR(sst_port) sst_saved_ports;

// Saves a copy of every port. Then only those of programs stay, and they forget the old stage.
void sst_ports_unbind(sst_runtime *runtime, sst_saved_ports *saved);

// Puts the entities' new devices behind the ports that stayed.
void sst_ports_rebind(sst_runtime *runtime);

// Gives back each value that was written or wired, unless the edit was about that very port.
void sst_ports_restore(sst_runtime *runtime, const sst_saved_ports *saved);
