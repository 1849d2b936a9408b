// The clock of a served scene, which says how many steps its world owes.
//
// While the scene plays, the world's time follows the wall clock. While it is paused, the world
// runs only the steps that Step commands have asked for. `steps_done` never exceeds `steps_asked`,
// and neither ever goes down, so a reply can wait for a count.
#pragma once

#include "simstage/world.h"

typedef struct sst_playback {
    bool playing;
    bool resetting; // The world must start again before its next step.
    double epoch;   // What the wall clock read at the world's time zero, had it never paused.

    // Totals over all Step commands. A step that was cancelled counts as done.
    uint64_t steps_asked, steps_done;
} sst_playback;

// Plays on from the world's time, unless the scene is playing already.
void sst_playback_play(sst_playback *playback, double time);

// Pauses, and asks for steps. Unless they `add_up`, the steps that are still owed count among them.
void sst_playback_ask_steps(sst_playback *playback, uint64_t steps, bool add_up);
void sst_playback_count_steps(sst_playback *playback, uint64_t steps); // That the world has run.
void sst_playback_cancel_steps(sst_playback *playback);
bool sst_playback_is_stepping(const sst_playback *playback);

// Moves the epoch so that the world owes no time for a pause, and little for a long delay.
void sst_playback_limit_lag(sst_playback *playback, const sst_world *world, double now);

uint64_t sst_playback_steps_due(const sst_playback *playback, const sst_world *world, double now);
