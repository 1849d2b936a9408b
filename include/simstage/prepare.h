// Making a prop that is ready for simulation from a mesh, or from a USD asset that is only visual.
// docs/props.md explains each choice.
#ifndef SIMSTAGE_PREPARE_H
#define SIMSTAGE_PREPARE_H

#include "simstage/stage.h"

#ifdef __cplusplus
extern "C" {
#endif

// Start from sst_prepare_defaults(), since fields may be added. Zero or NULL leaves a choice to
// simstage. Lengths are in metres.
typedef struct {
    double unit; // The length of one unit of the file, whatever the file says.
    double size; // In place of a unit: the length that the longest side is to have.
    char up;     // 'x', 'y' or 'z': the axis that is up in the file, whatever the file says.

    // "box", "sphere", "capsule", "cylinder", "hull" or "decomposition".
    const char *collider;
    double tolerance; // How far the collider may be from the surface.

    const char *material; // Such as "wood". It gives the friction, and the density.
    double mass;          // In kilograms. It overrides the density.
    double wall;          // The prop is hollow, with a wall this thick.

    const char *label; // Its semantic class.
    double drop;       // The height of the trial at the end. The default is 0.5; zero makes none.
} sst_prepare_options;

sst_prepare_options sst_prepare_defaults(void);

// Writes the prop as sst_convert_layout writes an SST_ISAAC_PROP, and then drops it. Either set of
// options may be NULL. A prop that fails the drop is kept, and the result is SST_ERROR_INPUT.
//
// *json gets an object with the choices and the checks of the drop, which the caller frees; or NULL
// where nothing was written. `json` itself may be NULL.
sst_status sst_prepare(const char *input, const char *output, const sst_prepare_options *options,
                       const sst_open_options *open, char **json);

// The metres in a unit such as "mm" or "in"; 0 for an unknown name.
double sst_unit_length(const char *name);

#ifdef __cplusplus
}
#endif
#endif
