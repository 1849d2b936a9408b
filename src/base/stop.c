#include "base/stop.h"
#include "base/task.h"

#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>
#include <unistd.h>

static atomic_bool requested;
static atomic_uint grace_seconds; // 0: as long as it takes.

static void request_stop(int number)
{
    (void)number;
    if (!atomic_exchange(&requested, true) && grace_seconds) {
        alarm(grace_seconds);
    }
}

static void give_up(int number)
{
    (void)number;
    _exit(128 + SIGINT);
}

static void catch_signal(int number)
{
    struct sigaction before;
    if (sigaction(number, NULL, &before) == 0 && number == SIGHUP && before.sa_handler == SIG_IGN) {
        return;
    }
    sigaction(number, &(struct sigaction){.sa_handler = request_stop}, NULL);
}

void sst_stop_on_signals(void)
{
    catch_signal(SIGINT);
    catch_signal(SIGTERM);
    catch_signal(SIGHUP);
}

void sst_stop_on_signals_within(unsigned seconds)
{
    grace_seconds = seconds;
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = give_up}, NULL);
    sst_stop_on_signals();
}

bool sst_stop_requested(void)
{
    return atomic_load_explicit(&requested, memory_order_relaxed) || sst_task_is_cancelled();
}
