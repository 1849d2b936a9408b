// The programs that info:id names. They give a viewer the numbers that it draws a sensor from.
#include "sim/devices/ray.h"
#include "sim/programs/adapter.h"
#include "sim/rules.h"

enum { LENGTH, HIT };

static const sst_variable beam_variables[] = {
    [LENGTH] = {.name = "length", .role = SST_ROLE_OUTPUT, .unit = "m"},
    [HIT] = {.name = "hit", .role = SST_ROLE_OUTPUT}};

static bool find_ray(sst_program *program)
{
    sst_entity *ray = program->entity;
    while (ray && !sst_device_of(ray, &sst_ray_device)) {
        ray = ray->parent;
    }

    if (!ray) {
        return sst_program_report(program, &sst_rule_port_setting, (sst_location){0},
                                  "%s shows a ray, but is under no prim with LunCoRaycastAPI",
                                  program->driver);
    }

    // Naming an output makes the ray be cast at each tick.
    sst_port_find(program->runtime, ray, "ray_distance", false);
    program->state = sst_device_of(ray, &sst_ray_device)->state;
    program->variables = beam_variables;
    program->variable_count = SST_COUNT(beam_variables);
    program->realtime_safe = true;
    return true;
}

// A beam that meets nothing is as long as the ray.
static double get_beam(const sst_program *program, size_t variable)
{
    const sst_range_finder *ray = program->state;
    bool hit = ray->hit.collider != SST_NONE;
    if (variable == HIT) {
        return hit;
    }
    return hit ? ray->hit.distance : ray->reach;
}

static bool note_links(sst_program *program)
{
    sst_program_report(program, &sst_rule_program_unsupported, (sst_location){0},
                       "radio links are not simulated, so link_beams draws nothing");
    return true;
}

static void release_nothing(sst_program *program)
{
    (void)program;
}

static const sst_backend range_beam = {
    .name = "range_beam", .compile = find_ray, .release = release_nothing, .get = get_beam};
static const sst_backend range_hit = {
    .name = "range_hit", .compile = find_ray, .release = release_nothing, .get = get_beam};
static const sst_backend link_beams = {
    .name = "link_beams", .compile = note_links, .release = release_nothing};

const sst_backend *const sst_drivers[] = {&range_beam, &range_hit, &link_beams, NULL};
