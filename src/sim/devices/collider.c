// The ports of a collider: what touches it, and the mass of its body.
#include "sim/devices/collider.h"

// In place of a force. A contact may touch with a force of zero.
#define UNTOUCHED (-1.0)

// The normal forces on all colliders and bodies, summed once for each time at which one is read.
typedef struct {
    double time;
    SST_VECTOR(double) forces; // By collider; then the world's; then by body.
} contact_sums;

extern const sst_device_type sst_collider_device;

static void release_sums(void *shared)
{
    contact_sums *sums = shared;
    free(sums->forces.items);
}

static void add_force(double *sum, double force)
{
    *sum = sst_most(*sum, 0) + force;
}

static const double *forces_now(sst_runtime *runtime)
{
    const sst_scene *scene = sst_description(runtime);
    contact_sums *sums = sst_device_shared(runtime, &sst_collider_device);
    size_t total = scene->collider_count + 1 + scene->body_count;
    if (sums->time == runtime->time && sums->forces.count == total) {
        return sums->forces.items;
    }

    sums->time = runtime->time;
    sums->forces.count = 0;
    while (sums->forces.count < total) {
        SST_PUSH(&sums->forces, UNTOUCHED);
    }

    size_t count;
    const sst_contact *contacts = sst_engine_contacts(sst_engine_of(runtime), &count);
    double *on_body = sums->forces.items + scene->collider_count + 1;
    for (size_t i = 0; i < count; i++) {
        for (int side = 0; side < 2; side++) {
            int collider = contacts[i].colliders[side];
            add_force(&sums->forces.items[collider], contacts[i].force);
            add_force(&on_body[scene->colliders[collider].geometry.body], contacts[i].force);
        }
    }
    return sums->forces.items;
}

// A mesh is several colliders, one after another, where its faces have several materials.
static double force_on_colliders(const sst_runtime *runtime, const sst_entity *entity,
                                 const double *forces)
{
    const sst_entity_list *owners = &runtime->entities->of_collider;
    double sum = UNTOUCHED;
    for (size_t i = (size_t)entity->collider; i < owners->count && owners->items[i] == entity;
         i++) {
        if (forces[i] >= 0) {
            add_force(&sum, forces[i]);
        }
    }
    return sum;
}

// The force on a body, or else on a collider; or UNTOUCHED.
static double force_on(sst_runtime *runtime, const sst_entity *entity)
{
    const sst_scene *scene = sst_description(runtime);
    const double *forces = forces_now(runtime);
    if (entity->body == SST_NONE) {
        return force_on_colliders(runtime, entity, forces);
    }

    const double *on_body = forces + scene->collider_count + 1;
    if (on_body[entity->body] >= 0) {
        return on_body[entity->body];
    }

    // A body with no collider of its own, such as a leg, feels through the bodies nested in it.
    double nested = UNTOUCHED;
    for (const sst_entity *part = entity; part; part = sst_entity_walk(part, entity)) {
        if (part->carrier == entity && part->collider != SST_NONE &&
            scene->colliders[part->collider].enabled) {
            return UNTOUCHED;
        }
        if (part->body != SST_NONE && on_body[part->body] >= 0) {
            add_force(&nested, on_body[part->body]);
        }
    }
    return nested;
}

double sst_read_contact(sst_device *device, int unused)
{
    (void)unused;
    return force_on(device->runtime, device->entity) >= 0;
}

double sst_read_contact_force(sst_device *device, int unused)
{
    (void)unused;
    return sst_most(force_on(device->runtime, device->entity), 0);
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

static const sst_device_port ports[] = {{"mass", "kg", .read = read_mass},
                                        {"contact", "", .read = sst_read_contact},
                                        {"contact_force", "N", .read = sst_read_contact_force},
                                        {0}};

const sst_device_type sst_collider_device = {.fits = is_collider,
                                             .ports = ports,
                                             .shared_size = sizeof(contact_sums),
                                             .release_shared = release_sums};
