#include "serve/live/playback.h"

#include "base/clock.h"
#include "sim/world/world.h"

// Seconds. A world that falls further behind forgets the rest, and so runs slower than real time.
#define LONGEST_LAG 1.0

void sst_playback_play(sst_playback *playback, double time)
{
    if (!playback->playing) {
        playback->playing = true;
        playback->epoch = sst_wall_clock() - time;
    }
}

void sst_playback_ask_steps(sst_playback *playback, uint64_t steps, bool add_up)
{
    uint64_t from = add_up ? playback->steps_asked : playback->steps_done;
    playback->steps_asked = SST_MAX(playback->steps_asked, from + steps);
    playback->playing = false;
}

void sst_playback_count_steps(sst_playback *playback, uint64_t steps)
{
    playback->steps_done = SST_MIN(playback->steps_done + steps, playback->steps_asked);
}

void sst_playback_cancel_steps(sst_playback *playback)
{
    playback->steps_done = playback->steps_asked;
}

bool sst_playback_is_stepping(const sst_playback *playback)
{
    return playback->steps_done < playback->steps_asked;
}

static bool follows_wall_clock(const sst_playback *playback, const sst_world *world)
{
    return playback->playing && !world->failed;
}

void sst_playback_limit_lag(sst_playback *playback, const sst_world *world, double now)
{
    double without_lag = now - world->runtime->time;
    if (follows_wall_clock(playback, world)) {
        playback->epoch = fmax(playback->epoch, without_lag - LONGEST_LAG);
    } else {
        playback->epoch = without_lag;
    }
}

uint64_t sst_playback_steps_due(const sst_playback *playback, const sst_world *world, double now)
{
    if (!follows_wall_clock(playback, world)) {
        return playback->steps_asked - playback->steps_done;
    }
    double lag = now - playback->epoch - world->runtime->time;
    return (uint64_t)fmax(0, floor(lag / world->step));
}
