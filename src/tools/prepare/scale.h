// How large an asset is, and which way is up in it.
#pragma once

#include "simstage/prepare.h"
#include "tools/prepare/prop.h"

typedef struct {
    // What the file's numbers and axes are taken to mean, and who says so: "option", "file" or
    // "default".
    double unit;
    int up;
    const char *unit_from, *up_from;

    // What is left to do. The reader of a mesh file has applied some of the above.
    bool of_mesh_file;
    double metres; // In one unit of the stage.
    int turned_up; // The axis of the stage that becomes z.
} sst_prop_scale;

// False after reporting that the size is implausible.
bool sst_prop_choose_scale(const sst_prop_roots *roots, const sst_stage *stage,
                           const sst_prepare_options *options, sst_prop_scale *scale);
