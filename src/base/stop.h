// Stopping long work early, as Ctrl-C asks. Signals come to a process, so the request is the
// process's too. A library's host that never calls sst_stop_on_signals is not affected.
#pragma once

#include <stdbool.h>

// From now on SIGINT, SIGTERM and SIGHUP request a stop. A repeat changes nothing, since a closing
// terminal and `timeout` each send two. Under nohup, SIGHUP stays ignored.
void sst_stop_on_signals(void);

// The same, for work that has nothing to save: if the process has not wound up within so many
// seconds of the request, it ends with status 130. It takes SIGALRM for that.
void sst_stop_on_signals_within(unsigned seconds);

// Long loops ask this now and then, from any thread, and wind up if it is true.
bool sst_stop_requested(void);
