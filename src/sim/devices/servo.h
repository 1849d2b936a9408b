// What the ports of one freedom of a joint make of its drive.
//
// The last command decides: a position, a velocity or a force ends the commands before it. The
// exceptions are those that the authored drive can serve together. It takes a force on top of its
// targets, and a position and a velocity that come in the same tick.
#pragma once

#include "sim/ports/ports.h"

typedef enum {
    SST_POSITION_COMMAND,
    SST_VELOCITY_COMMAND,
    SST_FORCE_COMMAND,
    SST_COMMANDS
} sst_command_kind;

// Zeroed is a freedom that no port has commanded.
typedef struct {
    const sst_port *ports[SST_COMMANDS]; // Each may be NULL.
    double values[SST_COMMANDS];
    bool has_begun, is_stale;
    sst_drive authored; // What the drive is without commands.
    sst_drive applied;  // What the commands last made of it.
} sst_servo;

// Notes a port's new value, for the next update.
void sst_servo_command(sst_servo *servo, sst_command_kind kind, const sst_port *port, double value);

// Gives the engine the drive that the commands now call for.
void sst_servo_update(sst_servo *servo, sst_runtime *runtime, int joint, int freedom);
