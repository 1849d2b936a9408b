// libmujoco, loaded on first use: linked outright, it would slow the start of every command.
//
// Left to itself, MuJoCo writes its warnings to a file in the working folder, ends the process on
// an error, and resets a state that has diverged. None of that happens in the calls below.
#pragma once

#include <mujoco/mujoco.h>

#include "base/findings.h"

// clang-format off
#define SST_MUJOCO_CALLS(X)                                                                        \
    X(mj_version) X(mj_parseXMLString) X(mj_compile) X(mjs_getError) X(mj_deleteSpec)              \
    X(mj_deleteModel) X(mj_makeData) X(mj_deleteData) X(mj_resetDataKeyframe)                      \
    X(mj_forward) X(mj_kinematics) X(mj_step) X(mj_solveM)                                         \
    X(mj_parseXML) X(mj_defaultVFS) X(mj_mountVFS) X(mj_deleteVFS) X(mjs_getId)                    \
    X(mjs_firstElement) X(mjs_nextElement) X(mjs_getString) X(mjs_setString)                       \
    X(mjs_asBody) X(mjs_asJoint) X(mjs_asGeom) X(mjs_asSite) X(mjs_asCamera) X(mjs_asLight)        \
    X(mjs_asFlex) X(mjs_asMesh) X(mjs_asHField) X(mjs_asTexture) X(mjs_asMaterial) X(mjs_asPair)   \
    X(mjs_asExclude) X(mjs_asEquality) X(mjs_asTendon) X(mjs_asActuator) X(mjs_asSensor)
// clang-format on

#define SST_MUJOCO_FIELD(name) __typeof__(name) *name; // NOLINT(bugprone-macro-parentheses)

typedef struct {
    SST_MUJOCO_CALLS(SST_MUJOCO_FIELD)
    mjfLogHandler (*set_thread_handler)(mjfLogHandler handler);
} sst_mujoco;

// False after a report.
bool sst_mujoco_open(sst_mujoco *mujoco, sst_findings *findings);

// What MuJoCo said, on one line.
typedef struct {
    char text[512];
} sst_mujoco_message;

// Calls `work`, which calls MuJoCo. After an error of MuJoCo's, `work` is left by a jump and the
// result is false. `message` gets that error, or else the first warning if it is still empty.
bool sst_mujoco_guard(const sst_mujoco *mujoco, void (*work)(void *user), void *user,
                      sst_mujoco_message *message);

// A model and its state.
typedef struct {
    const sst_mujoco *mujoco;
    mjModel *model;
    mjData *data;
    sst_mujoco_message message; // Why a call below gave false.
} sst_mujoco_run;

// Compiles a document that names no file, and starts from its first keyframe if it has one.
// Whatever the result, end the run with sst_mujoco_end.
bool sst_mujoco_start(sst_mujoco_run *run, const sst_mujoco *mujoco, const char *xml);

// False where MuJoCo fails or warns, as it does of a state that has diverged.
bool sst_mujoco_step(sst_mujoco_run *run);

void sst_mujoco_end(sst_mujoco_run *run);
