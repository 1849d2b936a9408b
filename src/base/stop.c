#include "base/stop.h"

#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>

static atomic_bool requested;

static void request_stop(int number)
{
    (void)number;
    requested = true;
}

static void catch_signal(int number, int flags)
{
    struct sigaction before;
    if (sigaction(number, NULL, &before) == 0 && number == SIGHUP && before.sa_handler == SIG_IGN) {
        return;
    }
    sigaction(number, &(struct sigaction){.sa_handler = request_stop, .sa_flags = flags}, NULL);
}

void sst_stop_on_signals(void)
{
    catch_signal(SIGINT, (int)SA_RESETHAND);
    catch_signal(SIGTERM, (int)SA_RESETHAND);
    catch_signal(SIGHUP, 0);
}

bool sst_stop_requested(void)
{
    return atomic_load_explicit(&requested, memory_order_relaxed);
}
