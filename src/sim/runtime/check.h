// What the tools that simulate nothing ask of the runtime: to load a stage as `run` does, with its
// programs, wires, vehicles and devices, and to report what is wrong.
#pragma once

#include "physics/physics.h"
#include "sim/scene/state.h"

// `physics` describes the same stage, or is NULL where that has none. Of the host, only the
// commands are used. The findings are left pending.
void sst_programs_check(sst_stage *stage, sst_physics *physics, const sst_departures *departures,
                        const sst_host *host, sst_findings *findings);

// Whether a file's extension is that of a program. An .xml file may be a model instead.
bool sst_is_program_name(const char *file);

// Checks the program in one file. Of the options, the library and the guard of files apply.
void sst_program_check_file(const char *file, const sst_open_options *options, const sst_host *host,
                            sst_findings *findings);

// The Modelica model of the network at a prim, which the caller frees; NULL where there is none.
char *sst_generated_model(sst_stage *stage, const sst_prim *prim);
