// How long a model, an FMU or a Python program may take for one period, and to stop.
//
// An allowance is spent in the program's own time: the time in which it computes or sleeps. Time in
// which it waits for a processor does not count, so a loaded machine faults nothing.
#pragma once

#include "sim/programs/adapter.h"

typedef struct {
    sst_program *program;
    double limit;      // In seconds.
    int periods;       // How many have begun, counted up to two.
    double used;       // In this period.
    double since_stop; // Used since a stop was requested.
    bool was_cut;      // A stop request cut the program short, which is no fault of its own.
} sst_allowance;

typedef enum {
    SST_ALLOWANCE_LEFT,
    SST_ALLOWANCE_OVERDUE,    // The caller reports it, with sst_allowance_report.
    SST_ALLOWANCE_INTERRUPTED // The run is stopping, and has been told that this program was cut.
} sst_allowance_state;

// The limit is the world's patience where that is given. Otherwise it is short in a served scene,
// whose clients wait meanwhile, and `offline_limit` in any other.
sst_allowance sst_allowance_for(sst_program *program, double offline_limit);

void sst_allowance_renew(sst_allowance *allowance);  // A period begins.
void sst_allowance_refund(sst_allowance *allowance); // What it has used so far does not count.
sst_allowance_state sst_allowance_spend(sst_allowance *allowance, double seconds);

// Reports that `subject`, such as "Python did not answer", within the limit. Returns false.
bool sst_allowance_report(const sst_allowance *allowance, const sst_rule *rule,
                          const char *subject);
