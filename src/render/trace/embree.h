// Embree, loaded on first use: linked outright, it would slow the start of every command.
#pragma once

#include <embree4/rtcore.h>

#include "base/findings.h"

// clang-format off
#define SST_EMBREE_CALLS(X)                                                                        \
    X(NewDevice) X(ReleaseDevice) X(GetDeviceError)                                                \
    X(NewScene) X(SetSceneFlags) X(CommitScene) X(ReleaseScene)                                    \
    X(NewGeometry) X(SetNewGeometryBuffer) X(SetSharedGeometryBuffer)                              \
    X(SetGeometryInstancedScene) X(CommitGeometry) X(AttachGeometryByID) X(ReleaseGeometry)        \
    X(GetGeometry) X(GetGeometryBufferData) X(UpdateGeometryBuffer)                                \
    X(Intersect1) X(Intersect8) X(Occluded1)
// clang-format on

#define SST_EMBREE_FIELD(name) __typeof__(rtc##name) *name; // NOLINT(bugprone-macro-parentheses)

typedef struct {
    SST_EMBREE_CALLS(SST_EMBREE_FIELD)
    RTCDevice device;
} sst_embree;

// False after a report.
bool sst_embree_open(sst_embree *embree, unsigned threads, sst_findings *findings);
void sst_embree_close(sst_embree *embree); // Accepts a zeroed struct.
