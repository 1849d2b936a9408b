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

typedef struct {
    bool is_given[SST_COMMANDS];
    double values[SST_COMMANDS];
} sst_commands;

typedef void sst_servo_maker(sst_drive *drive, bool holds_position);

// What commands that are in force together make of a freedom's own drive. Where that lacks the gain
// that a command needs, `make_servo` gives it other gains, unless that is NULL.
sst_drive sst_commanded_drive(const sst_drive *own, const sst_commands *commands,
                              sst_servo_maker *make_servo);

// The present drive of a freedom, with tracks that outlast the present description.
sst_drive sst_lasting_drive(sst_runtime *runtime, int joint, int freedom);

// Zeroed is a freedom that no port has commanded.
typedef struct {
    sst_port *ports[SST_COMMANDS]; // Each may be NULL.
    double values[SST_COMMANDS];
    bool has_begun, is_stale;
    uint64_t ended;     // The writes up to this number came before sst_servo_end.
    sst_drive authored; // What the drive is without commands.
    sst_drive applied;  // What the commands last made of it.
} sst_servo;

// Notes a port's new value, for the next update.
void sst_servo_command(sst_servo *servo, sst_command_kind kind, const sst_port *port, double value);

// Gives the engine the drive that the commands now call for.
void sst_servo_update(sst_servo *servo, sst_runtime *runtime, int joint, int freedom);

// Whether a drive is what the commands last made of the authored one.
bool sst_servo_commands(const sst_servo *servo, const sst_drive *present);

// Ends all commands so far, and gives the freedom its own drive back.
void sst_servo_end(sst_servo *servo, const sst_runtime *runtime, int joint, int freedom);

void sst_servo_snapshot(sst_servo *servo, sst_runtime *runtime, sst_snapshot *snapshot, int joint,
                        int freedom);
