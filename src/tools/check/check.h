// `check`, for those that stand on it.
#pragma once

#include "sim/programs/command.h"
#include "simstage/check.h"

// sst_check, where programs may name the commands of `host`.
sst_status sst_check_with(const sst_host *host, const char *const *paths, size_t count,
                          const sst_check_options *options, sst_check_summary *summary);

// commands.c: the commands that run it from inside a scene.
extern const sst_command sst_lint_commands[];
