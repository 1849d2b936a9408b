// The ways in which another simulator departs from UsdPhysics and from simstage's own rules. Each
// is an option of its own, and the code that it changes tests that option alone. Only this folder
// knows which simulator has which. docs/programs.md describes them for users.
#pragma once

#include <stdbool.h>

#include "simstage/world.h"

// Zeroed is the standard behaviour.
typedef struct {
    // Reading files.
    bool loose_separators; // A missing statement separator is only a warning.

    // Reading the physics.
    bool lunar_gravity;        // Without a PhysicsScene, gravity is the Moon's.
    bool mass_needs_no_schema; // Mass attributes without PhysicsMassAPI get no warning.
    bool bare_bodies_collide;  // A body with no collider collides with its own shape.
    bool joints_never_collide; // Jointed bodies pass through each other, whatever is authored.
    bool unscaled_anchors;     // A joint's anchors are in its bodies' axes, and not scaled.
    bool gainless_drives_are_servos; // A drive with no stiffness and no damping follows its target.
    bool gears_are_springs;          // A gear joint is a spring, with the gains of its drive.

    // Devices and vehicles.
    bool angles_wrap;        // The port `angle` stays within half a turn.
    bool capped_suspensions; // A suspension pushes with at most 100 kN.
    bool parked_tyres_creep; // A standing tyre holds by its slip alone.
    bool unchecked_ground;   // Ground that is more slippery than a tyre gets no warning.
    bool escape_ends_run;    // A body that leaves the static colliders far behind is a fault.

    // Programs.
    bool code_selects_itself;         // info:sourceCode runs without info:implementationSource.
    bool slow_models;                 // A model's period is 0.1 s, unless it names one.
    bool parameters_may_drift;        // A parameter whose wire moves on is a warning, not a fault.
    bool faulty_networks_are_skipped; // Such a network is left out, and the rest of the scene runs.
    bool undeclared_python_outputs;   // Python may set outputs that its prim does not declare.
    bool member_aliases;              // A network has its members' outputs as `__member_...`.
    bool trees_wait_for_autopilot;    // A vehicle's tree is paused until EngageAutopilot.
    bool tests_skip_stop_hooks;       // A test ends without running them.
    bool lunco_lint;                  // RunLint says only what LunCoSim's own linter would.
} sst_departures;

// The departures that a world's options ask for.
sst_departures sst_departures_of_world(const sst_world_options *options);

// Adds the departures of a profile of `check`, by its name. Most profiles have none.
void sst_departures_add_profile(sst_departures *departures, const char *profile);

// Whether LunCoSim's own linter has a rule, which is named without its group and slash.
bool sst_lunco_linter_has(const char *rule);
