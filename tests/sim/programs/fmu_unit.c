// An FMU of both FMI 2 and 3 for y' = k u, which refuses a negative u. Its parameter `trick` makes
// it misbehave, mostly from 0.5 s on. As the standard asks, it logs only if it is told to.
#include <math.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { OK, WARNING, DISCARD, ERROR };
enum { K, U, Y, TRICK, STEP, TABLE, COPY = 11 };
enum {
    BEHAVES,
    GET_FAILS,
    TERMINATE_FAILS,
    DISCARDS,
    GIVES_NAN,
    GIVES_INFINITY,
    CRASHES,
    EXITS,
    SLEEPS,
    ALLOCATES,
    WARNS,
    ENDS,
    RETURNS_EARLY,
    LOOKS_AT_TOOL,
};

typedef void logger2(void *, const char *, int, const char *, const char *, ...);
typedef void logger3(void *, int, const char *, const char *);

static double values[COPY] = {1};
static double now;
static int steps;
static bool is_stepping, was_set;
static char tool[4096];
static void *user;
static logger2 *log2_to;
static logger3 *log3_to;

static int say(int status, const char *message)
{
    if (log2_to) {
        log2_to(user, "unit", status, "", "%s", message);
    } else if (log3_to) {
        log3_to(user, status, "", message);
    }
    return status;
}

static bool does(int trick)
{
    return values[TRICK] == trick && now > 0.499;
}

static int set(unsigned reference, const double *from, size_t count)
{
    memcpy(values + reference, from, count * sizeof *from);
    was_set = is_stepping;
    return OK;
}

static int get(unsigned reference, double *to, size_t count)
{
    if (was_set || does(GET_FAILS)) {
        return say(ERROR, "no value");
    }
    memcpy(to, values + (reference == COPY ? TABLE : reference), count * sizeof *to);
    *to = does(GIVES_NAN) ? NAN : *to;
    *to = does(GIVES_INFINITY) ? INFINITY : *to;
    return OK;
}

static int initialise(void)
{
    is_stepping = true;
    if (values[TRICK] == LOOKS_AT_TOOL) {
        return say(OK, access(tool, X_OK) == 0 ? "executable" : "plain");
    }
    return values[TRICK] == WARNS ? say(OK, "ready") : OK;
}

static void misbehave(void)
{
    if (does(CRASHES)) {
        (void)raise(SIGKILL);
    }
    if (does(EXITS)) {
        exit(0);
    }
    if (does(SLEEPS)) {
        (void)fprintf(stderr, "%d\n", (int)getpid());
    }
    for (int i = 0; does(ALLOCATES) && i < 256; i++) {
        static char *blocks[256];
        blocks[i] = memset(malloc(1 << 20), 1, 1 << 20);
    }
    while (does(SLEEPS) || does(ALLOCATES)) {
        sleep(1);
    }
}

static int step(double time, double length)
{
    misbehave();
    if (fabs(time - now) > 1e-9) {
        return say(ERROR, "the step does not begin where the last one ended");
    }
    if (values[U] < 0) {
        return say(ERROR, "u is %s negative");
    }
    if (does(DISCARDS) || does(ENDS)) {
        return DISCARD;
    }

    int status = does(WARNS) ? say(WARNING, "too hot\n") : OK;
    values[Y] += length * values[K] * values[U];
    values[STEP] = length;
    now = time + length;
    was_set = false;
    steps++;
    return status;
}

static int terminate(void)
{
    return does(TERMINATE_FAILS) ? say(ERROR, "cannot save") : OK;
}

// The standard fixes these signatures, and most of their arguments are of no use here.
// clang-format off
void *fmi2Instantiate(const char *name, int type, const char *guid, const char *resources,
                      void **callbacks, int visible, int logs)
{
    log2_to = logs ? (logger2 *)callbacks[0] : NULL;
    user = callbacks[4];
    return values;
}
int fmi2SetupExperiment(void *instance) { return OK; }
int fmi2EnterInitializationMode(void *instance) { return OK; }
int fmi2ExitInitializationMode(void *instance) { return initialise(); }
int fmi2SetReal(void *instance, const unsigned *at, size_t n, double *from) { return set(*at, from, n); }
int fmi2GetReal(void *instance, const unsigned *at, size_t n, double *to) { return get(*at, to, n); }
int fmi2DoStep(void *instance, double time, double length) { return step(time, length); }
int fmi2GetBooleanStatus(void *instance, int kind, int *value) { *value = does(ENDS); return OK; }
int fmi2Terminate(void *instance) { return terminate(); }

void *fmi3InstantiateCoSimulation(const char *name, const char *token, const char *resources,
                                  bool visible, bool logs, bool events, bool early, void *required,
                                  size_t count, void *environment, logger3 *log, void *update)
{
    (void)snprintf(tool, sizeof tool, "%stool", resources);
    log3_to = logs ? log : NULL;
    user = environment;
    return *token == 't' ? values : NULL;
}
int fmi3EnterInitializationMode(void *instance) { return OK; }
int fmi3ExitInitializationMode(void *instance) { return initialise(); }
int fmi3SetFloat64(void *instance, const unsigned *at, size_t n, double *from, size_t count) { return set(*at, from, count); }
int fmi3GetFloat64(void *instance, const unsigned *at, size_t n, double *to, size_t count) { return get(*at, to, count); }
int fmi3SetInt16(void *instance) { return OK; }
int fmi3GetInt16(void *instance, const unsigned *at, size_t n, short *to) { *to = (short)-steps; return OK; }
int fmi3Terminate(void *instance) { return terminate(); }
int fmi3DoStep(void *instance, double time, double length, bool no_way_back, bool *event, bool *ends,
               bool *early, double *reached)
{
    *ends = does(ENDS);
    *early = does(RETURNS_EARLY);
    *reached = *early ? time : time + length;
    return step(time, length);
}
// clang-format on
