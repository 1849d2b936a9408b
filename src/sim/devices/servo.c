#include "sim/devices/servo.h"

#include "physics/joint.h"
#include "sim/devices/targets.h"

void sst_servo_command(sst_servo *servo, sst_command_kind kind, const sst_port *port, double value)
{
    // A force that lapses after it was ended is no new command.
    if (port->write_number && port->write_number <= servo->ended && !port->wired) {
        return;
    }

    // A joint with one freedom may have two ports for the same command.
    if (!servo->ports[kind] || port->write_number >= servo->ports[kind]->write_number) {
        servo->ports[kind] = (sst_port *)port;
        servo->values[kind] = value;
        servo->is_stale = true;
    }
}

// Whether the authored drive serves a command as it is.
static bool is_native(const sst_servo *servo, sst_command_kind kind)
{
    if (kind == SST_FORCE_COMMAND) {
        return true;
    }
    double gain =
        kind == SST_POSITION_COMMAND ? servo->authored.stiffness : servo->authored.damping;
    return servo->authored.enabled && gain > 0;
}

static bool is_ended_by(const sst_servo *servo, const sst_runtime *runtime, sst_command_kind kind,
                        sst_command_kind by)
{
    const sst_port *port = servo->ports[kind];
    const sst_port *later = servo->ports[by];
    if (!later || later->write_number <= port->write_number) {
        return false;
    }

    bool is_same_tick = port->write_number && port->written_at == later->written_at;
    if (is_native(servo, kind) && is_native(servo, by) &&
        (is_same_tick || by == SST_FORCE_COMMAND)) {
        return false;
    }

    // A wire takes over again when the write's hold ends, and an authored value when it is
    // released.
    if (port->wired) {
        return sst_port_is_held(runtime, later);
    }
    return port->write_number || !later->released;
}

static bool is_in_force(const sst_servo *servo, const sst_runtime *runtime, sst_command_kind kind)
{
    const sst_port *port = servo->ports[kind];
    bool holds = port && (!port->released || port->wired || !isnan(port->authored));
    for (sst_command_kind by = 0; holds && by < SST_COMMANDS; by++) {
        holds = !is_ended_by(servo, runtime, kind, by);
    }
    return holds;
}

sst_drive sst_commanded_drive(const sst_drive *own, const sst_commands *commands,
                              sst_servo_maker *make_servo)
{
    bool positions = commands->is_given[SST_POSITION_COMMAND];
    bool speeds = commands->is_given[SST_VELOCITY_COMMAND];
    bool pushes = commands->is_given[SST_FORCE_COMMAND];
    sst_drive drive = *own;
    if (!drive.enabled && (positions || speeds || pushes)) {
        drive.enabled = true;
        drive.stiffness = drive.damping = 0;
    }

    if (positions) {
        if (make_servo && !(drive.stiffness > 0)) {
            make_servo(&drive, true);
        }
        drive.position = commands->values[SST_POSITION_COMMAND];
        drive.positions = drive.velocities = (sst_track){0};
        drive.velocity = 0;
    } else if (speeds) {
        if (make_servo && !(drive.damping > 0)) {
            make_servo(&drive, false);
        }
        drive.stiffness = 0;
    }

    if (speeds) {
        drive.velocity = commands->values[SST_VELOCITY_COMMAND];
        drive.velocities = (sst_track){0};
    }
    if (pushes) {
        drive.effort = commands->values[SST_FORCE_COMMAND];
    }
    return drive;
}

static sst_drive drive_for(const sst_servo *servo, const sst_runtime *runtime, bool keeps_gains)
{
    sst_commands commands;
    for (sst_command_kind kind = 0; kind < SST_COMMANDS; kind++) {
        commands.is_given[kind] = is_in_force(servo, runtime, kind);
        commands.values[kind] = servo->values[kind];
    }
    return sst_commanded_drive(&servo->authored, &commands, keeps_gains ? NULL : sst_make_servo);
}

static bool has_same_law(const sst_drive *a, const sst_drive *b)
{
    return a->enabled == b->enabled && a->acceleration == b->acceleration &&
           a->stiffness == b->stiffness && a->damping == b->damping &&
           a->max_force == b->max_force && a->velocity == b->velocity && a->effort == b->effort;
}

// The description that holds a track may be replaced, as when something is spawned.
static sst_track kept_track(sst_runtime *runtime, sst_track track)
{
    track.pairs = track.count ? sst_arena_copy(&runtime->arena, track.pairs,
                                               2 * track.count * sizeof *track.pairs)
                              : NULL;
    return track;
}

sst_drive sst_lasting_drive(sst_runtime *runtime, int joint, int freedom)
{
    sst_drive drive = sst_engine_drive(sst_engine_of(runtime), joint, freedom);
    if ((size_t)joint < sst_first_description(runtime)->joint_count) {
        sst_drive_use_tracks(&drive, sst_first_description(runtime), joint, freedom);
    } else {
        drive.positions = kept_track(runtime, drive.positions);
        drive.velocities = kept_track(runtime, drive.velocities);
    }
    return drive;
}

bool sst_servo_commands(const sst_servo *servo, const sst_drive *present)
{
    return servo->has_begun && has_same_law(present, &servo->applied);
}

void sst_servo_end(sst_servo *servo, const sst_runtime *runtime, int joint, int freedom)
{
    sst_drive present = sst_engine_drive(sst_engine_of(runtime), joint, freedom);
    if (sst_servo_commands(servo, &present)) {
        sst_engine_set_drive(sst_engine_of(runtime), joint, freedom, &servo->authored);
    }
    *servo = (sst_servo){.ended = runtime->ports->writes};
}

void sst_servo_snapshot(sst_servo *servo, sst_runtime *runtime, sst_snapshot *snapshot, int joint,
                        int freedom)
{
    SST_SNAPSHOT(snapshot, servo);
    for (int kind = 0; kind < SST_COMMANDS; kind++) {
        sst_snapshot_port(runtime, snapshot, &servo->ports[kind]);
    }
    sst_drive_use_tracks(&servo->authored, sst_first_description(runtime), joint, freedom);
    sst_drive_use_tracks(&servo->applied, sst_first_description(runtime), joint, freedom);
}

void sst_servo_update(sst_servo *servo, sst_runtime *runtime, int joint, int freedom)
{
    if (!servo->is_stale) {
        return;
    }

    sst_target_end(runtime, joint, freedom);

    // A caller may have replaced the drive since, and a strut that is crushed moves its target.
    sst_drive present = sst_engine_drive(sst_engine_of(runtime), joint, freedom);
    if (!sst_servo_commands(servo, &present)) {
        servo->authored = sst_lasting_drive(runtime, joint, freedom);
        servo->has_begun = true;
    } else if (present.position != servo->applied.position) {
        servo->authored.position = present.position;
    }
    servo->applied = drive_for(servo, runtime, sst_has_given_gains(runtime, joint, freedom));
    sst_engine_set_drive(sst_engine_of(runtime), joint, freedom, &servo->applied);

    // The end of a hold may change what is in force, with no new command.
    bool is_wired = false;
    bool is_held = false;
    for (int kind = 0; kind < SST_COMMANDS; kind++) {
        is_wired |= servo->ports[kind] && servo->ports[kind]->wired;
        is_held |= servo->ports[kind] && sst_port_is_held(runtime, servo->ports[kind]);
    }
    servo->is_stale = is_wired && is_held;
}
