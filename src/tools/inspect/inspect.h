// What `inspect` shares with the workbench's commands.
#pragma once

#include <jansson.h>

#include "usd/stage/stage.h"

json_t *sst_json_variants(const sst_prim *prim); // {set: {selected, variants}}
