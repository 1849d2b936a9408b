// Every language that a program can be written in.
#include "sim/programs/adapter.h"

extern const sst_backend sst_allocator_backend, sst_rhai_backend, sst_python_backend,
    sst_tree_backend, sst_modelica_backend, sst_network_backend, sst_fmu_backend;

// The allocator is a narrower kind of network than Modelica's, so it is asked first.
const sst_backend *const sst_backends[] = {
    &sst_allocator_backend, &sst_rhai_backend,    &sst_python_backend, &sst_tree_backend,
    &sst_modelica_backend,  &sst_network_backend, &sst_fmu_backend,    NULL};
