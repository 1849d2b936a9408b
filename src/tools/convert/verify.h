// Verifying that the programs in a new package find their files, before the package takes its name.
#pragma once

#include "base/findings.h"

typedef struct {
    sst_findings *findings;
    const char *output; // The name that the package is to take.
} sst_package_destination;

// Reads the package as a run would, and fails after reporting that a program misses a file in it.
// This is a `verify` for an sst_package_plan, and `user` is an sst_package_destination.
sst_status sst_verify_package(void *user, const char *bytes, size_t size);
