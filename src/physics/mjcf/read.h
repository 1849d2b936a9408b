// Reading MJCF, through MuJoCo's own parser and compiler. docs/importing.md is its manual.
#pragma once

#include "physics/import/import.h"

// False after an error has been reported.
bool sst_read_mjcf(sst_import *import);
