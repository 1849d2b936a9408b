// What `check` asks of the runtime: to load a stage as `run` does, with its programs, wires,
// vehicles and devices, and to run nothing.
#pragma once

#include "physics/physics.h"

// `physics` describes the same stage, or is NULL where that has none. With `lunco` the stage is
// read as LunCoSim does. The findings are left pending.
void sst_programs_check(sst_stage *stage, sst_physics *physics, bool lunco, sst_findings *findings);

// Whether a file's extension is that of a program.
bool sst_is_program_name(const char *file);

// The same for one file. Of the options, the library and the guard of files apply.
void sst_program_check_file(const char *file, const sst_open_options *options,
                            sst_findings *findings);
