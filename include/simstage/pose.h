// Positions and orientations.
#ifndef SIMSTAGE_POSE_H
#define SIMSTAGE_POSE_H

typedef struct {
    double x, y, z;
} sst_vec3;

typedef struct {
    double w, x, y, z;
} sst_quat;

typedef struct {
    sst_vec3 position;
    sst_quat orientation;
} sst_pose;

#endif
