// Interpolation of keyframes and tracks.
#include "physics/physics.h"

// A binary search among `count` records, `stride` bytes apart, each of which begins with a time.
// Gives the last record that is not after `time`, or 0 if all are.
static size_t last_before(const void *records, size_t count, size_t stride, double time)
{
    size_t low = 0;
    for (size_t high = count; high - low > 1;) {
        size_t middle = (low + high) / 2;
        double at;
        memcpy(&at, (const char *)records + middle * stride, sizeof at);
        if (at <= time) {
            low = middle;
        } else {
            high = middle;
        }
    }
    return low;
}

sst_pose sst_keyframes_at(const sst_keyframe *keyframes, size_t count, double time)
{
    SST_ASSERT(count > 0);
    size_t i = last_before(keyframes, count, sizeof(sst_keyframe), time);
    const sst_keyframe *key = &keyframes[i];
    if (i + 1 == count || time <= key->time) {
        return key->pose;
    }
    return sst_pose_blend(key->pose, key[1].pose, (time - key->time) / (key[1].time - key->time));
}

sst_pose sst_body_pose_at(const sst_body *body, double time)
{
    if (!body->keyframe_count) {
        return body->pose;
    }
    return sst_keyframes_at(body->keyframes, body->keyframe_count, time);
}

double sst_track_follow(sst_track track, double time, double otherwise, sst_track_cursor *cursor)
{
    if (!track.count) {
        return otherwise;
    }

    if (!(time >= cursor->from && time < cursor->until)) {
        size_t i = last_before(track.pairs, track.count, 2 * sizeof(double), time);
        const double *pair = track.pairs + 2 * i;
        if (i + 1 == track.count || time < pair[0]) {
            return pair[1];
        }
        *cursor = (sst_track_cursor){pair[0], pair[2], pair[1],
                                     (pair[3] - pair[1]) / (pair[2] - pair[0])};
    }
    return cursor->value + cursor->slope * (time - cursor->from);
}

double sst_track_at(sst_track track, double time, double otherwise)
{
    return sst_track_follow(track, time, otherwise, &(sst_track_cursor){0});
}

void sst_drive_use_tracks(sst_drive *drive, const sst_scene *scene, int joint, int freedom)
{
    if ((size_t)joint >= scene->joint_count) {
        return;
    }

    const sst_drive *described = &scene->joints[joint].freedoms[freedom].drive;
    if (drive->positions.count && drive->positions.count == described->positions.count) {
        drive->positions = described->positions;
    }
    if (drive->velocities.count && drive->velocities.count == described->velocities.count) {
        drive->velocities = described->velocities;
    }
}
