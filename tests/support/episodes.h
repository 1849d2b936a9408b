// Worlds that are driven at random, for the tests of simstage/control.h.
#pragma once

#include "simstage/simstage.h"
#include "support/support.h"

enum { MOST_NUMBERS = 1024 }; // In one array of these scenes.

// An arm on a cart, with a ball joint and a weld that breaks, among boxes that fall and sleep.
extern const char workshop[];

// A hash of every quantity, contact and event of the world.
uint64_t digest(sst_world *world);

// Positions for the dofs that no actuator moves, and controls for the actuators.
typedef struct {
    double positions[MOST_NUMBERS], controls[MOST_NUMBERS];
    sst_action action;
} random_action;

void choose_action(sst_world *world, uint64_t *seed, random_action *chosen);

// Acts at random and runs for 20 ms, so many times. Returns a hash of all the digests on the way.
uint64_t play(sst_world *world, uint64_t seed, int rounds);

#define assert_near(value, wanted, tolerance)                                                      \
    do {                                                                                           \
        if (!(fabs((value) - (wanted)) <= (tolerance))) {                                          \
            fail_msg("%s is %.12g, not %.12g", #value, (double)(value), (double)(wanted));         \
        }                                                                                          \
    } while (0)
