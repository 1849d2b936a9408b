// What the commands that write a layer or a package share. Their public calls are in
// simstage/stage.h.
#pragma once

#include "base/findings.h"

// False after reporting that the output's extension is that of no layer or package.
bool sst_check_output_format(sst_findings *findings, const char *output);
