// The ports of a collider: what touches it, and the mass of its body.
#include "sim/devices/collider.h"

static void add_sum(sst_contact_sum *total, const sst_contact_sum *sum)
{
    total->touched |= sum->touched;
    total->load += sum->load;
    total->force = sst_add(total->force, sum->force);
}

// A mesh is several colliders, one after another, where its faces have several materials.
static sst_contact_sum sum_on_colliders(const sst_runtime *runtime, const sst_entity *entity,
                                        const sst_contact_sum *sums)
{
    const sst_entity_list *owners = &runtime->entities->of_collider;
    sst_contact_sum total = {0};
    for (size_t i = (size_t)entity->collider; i < owners->count && owners->items[i] == entity;
         i++) {
        add_sum(&total, &sums[i]);
    }
    return total;
}

// What touches the device's body, or else its collider.
static sst_contact_sum sum_on(const sst_device *device, sst_force_measure measure)
{
    const sst_entity *entity = device->entity;
    const sst_scene *scene = sst_description(device->runtime);
    sst_contact_sums sums = sst_engine_contact_sums(sst_engine_of(device->runtime), measure);
    if (entity->body == SST_NONE) {
        return sum_on_colliders(device->runtime, entity, sums.colliders);
    }
    if (sums.bodies[entity->body].touched) {
        return sums.bodies[entity->body];
    }

    // A body with no collider of its own, such as a leg, feels through the bodies nested in it.
    sst_contact_sum nested = {0};
    for (const sst_entity *part = entity; part; part = sst_entity_walk(part, entity)) {
        if (part->carrier == entity && part->collider != SST_NONE &&
            scene->colliders[part->collider].enabled) {
            return (sst_contact_sum){0};
        }
        if (part->body != SST_NONE) {
            add_sum(&nested, &sums.bodies[part->body]);
        }
    }
    return nested;
}

double sst_read_contact(sst_device *device, int unused)
{
    (void)unused;
    return sum_on(device, SST_MEAN_FORCE).touched;
}

double sst_measure_contact_load(sst_device *device, int unused, sst_force_measure measure)
{
    (void)unused;
    return sum_on(device, measure).load;
}

double sst_measure_contact_force(sst_device *device, int axis, sst_force_measure measure)
{
    return sst_component(sum_on(device, measure).force, axis);
}

static double read_mass(sst_device *device, int unused)
{
    (void)unused;
    const sst_runtime *runtime = device->runtime;
    int body = sst_description(runtime)->colliders[device->entity->collider].geometry.body;
    return body == SST_NONE ? 0 : sst_engine_mass(sst_engine_of(runtime), body).mass;
}

static bool is_collider(const sst_runtime *runtime, const sst_entity *entity)
{
    (void)runtime;
    return entity->collider != SST_NONE;
}

static const sst_device_port ports[] = {
    {"mass", "kg", .read = read_mass},
    {"contact", "", .read = sst_read_contact},
    {"contact_force", "N", .measure = sst_measure_contact_load},
    SST_XYZ_PORTS("contact_force", "N", .measure = sst_measure_contact_force),
    {0}};

const sst_device_type sst_collider_device = {.fits = is_collider, .ports = ports};
