// The quantity that each attribute holds. dimensions.c gives each quantity its dimension.
#pragma once

#include <stddef.h>

// A quantity is named for its plainest case: a speed is a LENGTH, and a spring's stiffness a MASS.
typedef enum {
    SST_IS_NUMBER, // Also radians, seconds, and what is in SI on every stage.
    SST_IS_DEGREES,
    SST_IS_LENGTH,
    SST_IS_LENGTH_OR_UNSET,
    SST_IS_AREA,
    SST_IS_PER_VOLUME,
    SST_IS_MASS,
    SST_IS_PER_MASS,
    SST_IS_DENSITY,
    SST_IS_PRESSURE,
    SST_IS_PRESSURE_PER_LENGTH,
    SST_IS_FORCE,
    SST_IS_FORCE_OR_UNSET,
    SST_IS_TORQUE, // Also a moment of inertia, and an energy.
    SST_IS_TORQUE_OR_UNSET,
    SST_IS_DEGREES_PER_TORQUE,
    SST_IS_MATRIX,           // Its translation is a length.
    SST_IS_PLANE,            // (normal, distance)
    SST_IS_NUMBER_AND_FORCE, // This and the next two are the points of graphs.
    SST_IS_NUMBER_AND_POINT,
    SST_IS_SPEED_AND_NUMBER,

    // These depend on whether a freedom of a joint slides or turns.
    SST_IS_JOINT_POSITION,
    SST_IS_JOINT_POSITION_IN_RADIANS,
    SST_IS_JOINT_EFFORT,
    SST_IS_JOINT_INERTIA, // Also a gain per radian.
    SST_IS_JOINT_GAIN,    // Effort per unit of position.
    SST_IS_JOINT_COMPLIANCE,

    // These depend on other attributes of the prim, or on the prims that it names.
    SST_IS_DRIVE_TARGET,
    SST_IS_DRIVE_GAIN,
    SST_IS_MIMIC_OFFSET,
    SST_IS_MIMIC_GEARING,
    SST_IS_GEAR_RATIO,
    SST_IS_RACK_RATIO,
    SST_IS_TENDON_GEARING,
    SST_IS_TENDON_LEVER,
    SST_IS_CONTACT_GAIN,
    SST_IS_APPLIED_FORCE,
    SST_IS_APPLIED_TORQUE,
    SST_IS_TYRE_GRIP,
    SST_IS_MARGIN,
    SST_IS_IMPEDANCE,
    SST_IS_INTENSITY
} sst_measured;

typedef struct {
    const char *prefix; // A * stands for the instance of a multiple-apply schema.
    sst_measured quantity;
    const char *names; // What follows the prefix, between spaces; NULL for anything.
} sst_dimension_row;

// In each table the first row that matches decides, and the last row has no prefix.
extern const sst_dimension_row sst_namespaced_dimensions[];
extern const sst_dimension_row sst_plain_dimensions[]; // Of names with no namespace.
extern const sst_dimension_row sst_light_dimensions[]; // With or without "inputs:" before them.
