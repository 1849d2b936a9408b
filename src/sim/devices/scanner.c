// A fan or a grid of rays, which a prim declares with simstage:scan: attributes. A ray is cast when
// its port is read, so the rays that nothing reads cost nothing.
#include "sim/devices/scanner.h"

#include "engine/scan.h"
#include "geometry/dimensions.h"
#include "sim/ports/device.h"
#include "sim/rules.h"

#define PREFIX "simstage:scan:"

static const char ray_prefix[] = "scan_distance_";

// ---- Settings ----

// Leaves the values as they are where the prim has no such attribute.
static void read_numbers(const sst_device *device, const char *name, double *values, size_t count)
{
    const sst_prim *prim = device->entity->prim;
    if (!sst_prim_reals(prim, name, SST_DEFAULT_TIME, values, count)) {
        return;
    }

    double unit = sst_si_unit(device->entity->mount->units, prim, name);
    for (size_t i = 0; i < count; i++) {
        values[i] *= unit;
    }
}

static size_t read_count(const sst_device *device, const char *name)
{
    double count = 1;
    read_numbers(device, name, &count, 1);
    if (!(count >= 1 && count <= INT32_MAX && count == floor(count))) {
        sst_entity_report(device->runtime, device->entity, name, &sst_rule_port_setting,
                          "%s must be a whole number above zero", name);
        return 1;
    }
    return (size_t)count;
}

static void report_unknown_settings(const sst_device *device)
{
    static const char *const known =
        "columns rows forward up azimuth elevation across along reach skipMechanism";
    sst_arena arena = {0};
    sst_names names = sst_prim_properties(device->entity->prim, &arena);
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        if (sst_starts_with(name, PREFIX) &&
            !sst_among_words(name + strlen(PREFIX), strlen(name) - strlen(PREFIX), known)) {
            sst_entity_report(device->runtime, device->entity, name, &sst_rule_port_setting,
                              "a scanner has no setting %s; it has: %s", name, known);
        }
    }
    sst_arena_free(&arena);
}

static void configure(sst_device *device)
{
    sst_ray_pattern *pattern = device->state;
    *pattern = sst_ray_pattern_defaults();
    pattern->columns = read_count(device, PREFIX "columns");
    pattern->rows = read_count(device, PREFIX "rows");
    sst_prim_reals(device->entity->prim, PREFIX "forward", SST_DEFAULT_TIME, &pattern->forward.x,
                   3);
    sst_prim_reals(device->entity->prim, PREFIX "up", SST_DEFAULT_TIME, &pattern->up.x, 3);
    read_numbers(device, PREFIX "azimuth", pattern->azimuth, 2);
    read_numbers(device, PREFIX "elevation", pattern->elevation, 2);
    read_numbers(device, PREFIX "across", pattern->across, 2);
    read_numbers(device, PREFIX "along", pattern->along, 2);
    read_numbers(device, PREFIX "reach", &pattern->reach, 1);
    pattern->skip_mechanism =
        sst_prim_real(device->entity->prim, PREFIX "skipMechanism", SST_DEFAULT_TIME, 0) != 0;
    report_unknown_settings(device);

    const char *fault =
        isinf(pattern->reach) ? "its reach must be finite" : sst_ray_pattern_fault(pattern);
    if (fault) {
        sst_entity_report(device->runtime, device->entity, NULL, &sst_rule_port_setting,
                          "the prim cannot scan: %s", fault);
        *pattern = sst_ray_pattern_defaults();
    }
}

// ---- Ports ----

static sst_scan scan_of(const sst_device *device)
{
    return sst_scan_begin(sst_engine_of(device->runtime),
                          sst_entity_frame(device->runtime, device->entity), device->state);
}

// A port must be finite, so a ray that misses gives its reach.
static double distance_of(const sst_scan *scan, size_t ray)
{
    return sst_least(sst_scan_cast(scan, ray).distance, scan->pattern->reach);
}

static double read_distance(sst_device *device, int ray)
{
    sst_scan scan = scan_of(device);
    return distance_of(&scan, (size_t)ray);
}

enum { NEAREST, NEAREST_RAY };

static double read_nearest(sst_device *device, int which)
{
    sst_scan scan = scan_of(device);
    double nearest[] = {[NEAREST] = scan.pattern->reach, [NEAREST_RAY] = -1};
    for (size_t i = 0; i < scan.pattern->rows * scan.pattern->columns; i++) {
        double distance = distance_of(&scan, i);
        if (distance < nearest[NEAREST]) {
            nearest[NEAREST] = distance;
            nearest[NEAREST_RAY] = (double)i;
        }
    }
    return nearest[which];
}

// scan_distance_0, scan_distance_1, and so on.
static const sst_device_port *numbered_output(sst_device *device, const char *name)
{
    if (!sst_starts_with(name, ray_prefix)) {
        return NULL;
    }

    const sst_ray_pattern *pattern = device->state;
    const char *digits = name + strlen(ray_prefix);
    unsigned long ray = strtoul(digits, NULL, 10);
    if (!*digits || digits[strspn(digits, "0123456789")] ||
        ray >= pattern->rows * pattern->columns) {
        return NULL;
    }

    sst_device_port row = {sst_runtime_name(device->runtime, name), "m", read_distance,
                           .component = (int)ray};
    return sst_arena_copy(&device->runtime->arena, &row, sizeof row);
}

static bool is_scanner(const sst_runtime *runtime, const sst_entity *entity)
{
    (void)runtime;
    return entity->prim && (sst_prim_property(entity->prim, PREFIX "columns") ||
                            sst_prim_property(entity->prim, PREFIX "rows"));
}

static const sst_device_port ports[] = {
    {"scan_nearest", "m", read_nearest, .component = NEAREST},
    {"scan_nearest_ray", "", read_nearest, .component = NEAREST_RAY},
    {"scan_distance_0", "m", read_distance, .component = 0},
    {0}};

const sst_device_type sst_scanner_device = {.fits = is_scanner,
                                            .ports = ports,
                                            .numbered_output = numbered_output,
                                            .state_size = sizeof(sst_ray_pattern),
                                            .snapshot = sst_snapshot_nothing,
                                            .configure = configure};

sst_ray_pattern sst_scanner_pattern(const sst_entity *entity)
{
    const sst_device *device = sst_device_of(entity, &sst_scanner_device);
    return device ? *(const sst_ray_pattern *)device->state : sst_ray_pattern_defaults();
}
