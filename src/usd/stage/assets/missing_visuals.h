// Going on without the missing files that hold only what is seen.
#pragma once

#include "usd/stage/stage.h"

// Reports each arc that composition has set aside. It is a warning where the rest of the stage
// shows that the file is visual, and an error where the file may hold physics.
void sst_report_missing_files(sst_stage *stage);
