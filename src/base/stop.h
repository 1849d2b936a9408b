// Stopping long work early. A request comes from a signal, such as that of Ctrl-C, and then holds
// for the whole process; or from cancelling a task, and then holds for that task's threads.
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
