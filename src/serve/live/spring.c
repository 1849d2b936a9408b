#include "serve/live/spring.h"

#include "sim/world/world.h"

#define FREQUENCY 10.0         // ω, in rad/s.
#define MOST_ACCELERATION 60.0 // m/s²

void sst_drag_spring_apply(const sst_drag_spring *spring, const sst_world *world)
{
    if (world->runtime->time >= spring->until) {
        return;
    }
    const sst_entity *entity = sst_entity_at(world->runtime, spring->entity);
    if (!entity || entity->body == SST_NONE) {
        return;
    }

    // The anchor's position p and velocity v in the world.
    sst_body_state body = sst_world_body(world, entity->body);
    sst_vec3 lever = sst_rotate(body.pose.orientation, spring->anchor);
    sst_vec3 point = sst_add(body.pose.position, lever);
    sst_vec3 velocity = sst_add(body.velocity, sst_cross(body.angular_velocity, lever));

    // A critically damped spring: a = ω² (target - p) - 2 ω v.
    sst_vec3 acceleration = sst_add_scaled(
        sst_scale(sst_sub(spring->target, point), FREQUENCY * FREQUENCY), velocity, -2 * FREQUENCY);

    // An anchor at a distance r from the centre of mass also turns the body, so it gains up to
    // k = 1 + m r² / I times the acceleration. A step h stays stable if the force is scaled by at
    // most 1 / (4 ω h k).
    double radius = sst_distance(spring->anchor, body.mass.centre);
    double gain = 1 + body.mass.mass * radius * radius / sst_smallest(body.mass.inertia);
    double stable_scale = 1 / (4 * FREQUENCY * world->step * gain);
    double scale = fmin(fmin(1, MOST_ACCELERATION / sst_length(acceleration)), stable_scale);

    sst_vec3 force = sst_scale(acceleration, body.mass.mass * scale);
    if (sst_finite(force)) {
        sst_engine_load(sst_engine_of(world->runtime), entity->body, point, force, (sst_vec3){0});
    }
}
