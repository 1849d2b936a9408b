// The names of connectable properties, "inputs:name" and "outputs:name". Shaders, lights and the
// ports of a running scene all use them.
#pragma once

#include "base/text.h"

// Each gives the name after its prefix, or NULL where the property does not have that prefix.
static inline const char *sst_input_name(const char *property)
{
    return sst_starts_with(property, "inputs:") ? property + strlen("inputs:") : NULL;
}

static inline const char *sst_output_name(const char *property)
{
    return sst_starts_with(property, "outputs:") ? property + strlen("outputs:") : NULL;
}

// The same for either prefix. `input`, which may be NULL, is set to whether the prefix is
// "inputs:".
static inline const char *sst_property_port(const char *property, bool *input)
{
    bool is_input = sst_starts_with(property, "inputs:");
    if (input) {
        *input = is_input;
    }
    return is_input ? property + strlen("inputs:") : sst_output_name(property);
}
