// Physical trials: does an asset survive being simulated?
#ifndef SIMSTAGE_PROBE_H
#define SIMSTAGE_PROBE_H

#include "simstage/stage.h"

#ifdef __cplusplus
extern "C" {
#endif

// Start from sst_probe_defaults(), since fields may be added.
typedef struct {
    double seconds;
    double drop; // From how high, in metres. 0 lets the asset settle where it stands.
} sst_probe_options;

sst_probe_options sst_probe_defaults(void);

// The worst that one check measured. It passes if the value is within the limit.
typedef struct {
    const char *name, *unit;
    const char *path; // Where that was, or empty. It lasts as long as the stage.
    double value, limit;
} sst_probe_check;

enum { SST_PROBE_CHECKS = 5 }; // Overlap, explosion, jitter, penetration and drift.

// Each prim that fails a check is also a finding, and makes the result SST_ERROR_INPUT. Where the
// trial could not be made, the checks are zeroed; with no dynamic body, it is SST_ERROR_ARGUMENT.
sst_status sst_probe(sst_stage *stage, const sst_probe_options *options,
                     sst_probe_check checks[SST_PROBE_CHECKS]);

// The ways in which a driven joint can fail. docs/running.md describes each.
enum { SST_FALLS_SHORT, SST_OVERSHOOTS, SST_SATURATES, SST_COLLIDES, SST_JOINT_CHECKS };

// What one joint or tendon did. Strings last until the callback returns.
typedef struct {
    const char *path;        // Of the joint; or of the actuator, where one moved it.
    const char *axis;        // Such as "rotX", of a joint that has several; otherwise empty.
    const char *unit;        // "rad" or "m".
    double low, high;        // The range that it was moved through.
    double error, tolerance; // How far it stayed from a target, at worst; and how far it may.
    double overshoot;        // As a share of a small step. NaN unless it has a target position.
    bool failed[SST_JOINT_CHECKS];
    const char *colliders[2]; // Where it collides: what touches, and what stops that. Or empty.
} sst_joint_sweep;

typedef struct {
    void (*report)(void *user, const sst_joint_sweep *sweep); // May be NULL.
    void *user;
} sst_joint_sweep_sink;

// Moves each driven joint through its range. Each check counts the joints that fail it. The result
// is as that of sst_probe; with no driven joint, it is SST_ERROR_ARGUMENT.
sst_status sst_probe_joints(sst_stage *stage, sst_joint_sweep_sink sink,
                            sst_probe_check checks[SST_JOINT_CHECKS]);

enum { SST_MUJOCO_CHECKS = 4 }; // The gaps of hinges, sliders, positions and orientations.

// Runs the stage here and in MuJoCo, with the same commands, for the seconds of the options. Each
// check is the gap that is greatest for its limit. The result is as that of sst_probe.
sst_status sst_probe_mujoco(sst_stage *stage, const sst_probe_options *options,
                            sst_probe_check checks[SST_MUJOCO_CHECKS]);

// Trials of the cables and connectors in a pack's file. docs/cables.md describes each.
typedef enum { SST_SAG, SST_COIL, SST_INSERT, SST_LOCK, SST_CABLE_DROP } sst_cable_trial;

// It passes if `measured` is from `low` to `high`. Strings last until the callback returns.
typedef struct {
    const char *name, *unit, *path;
    double measured, theory, low, high;
} sst_measurement;

typedef struct {
    void (*report)(void *user, const sst_measurement *measurement);
    void *user;
} sst_measurement_sink;

bool sst_has_cables(const sst_stage *stage);

// Tries each cable, or only the one at the path `cable` unless that is NULL. Only a drop reads the
// options. A measurement that fails is also a finding, and makes the result SST_ERROR_INPUT; with
// nothing to try, it is SST_ERROR_ARGUMENT.
sst_status sst_probe_cables(sst_stage *stage, sst_cable_trial trial, const char *cable,
                            const sst_probe_options *options, sst_measurement_sink sink);

#ifdef __cplusplus
}
#endif
#endif
