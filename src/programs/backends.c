// Every language that a program can be written in.
#include "programs/program.h"

extern const sst_backend sst_rhai_backend, sst_python_backend, sst_tree_backend;

const sst_backend *const sst_backends[] = {&sst_rhai_backend, &sst_python_backend,
                                           &sst_tree_backend, NULL};
