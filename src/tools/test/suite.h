// Testing many scenes side by side, and reporting them in order.
#pragma once

#include "sim/scene/host.h"
#include "simstage/test.h"

// sst_test, where each world gets `host`.
sst_status sst_test_with(const sst_host *host, const char *const *paths, size_t count,
                         const sst_test_options *options);
