// Contacts as rows, with friction and restitution; and the events of triggers and reports.
#include "engine/state.h"

#define FIRMNESS 1e4        // As a multiple of the mass that a contact feels.
#define PARTING_SPEED 0.3   // m/s: the fastest that an overlap is undone.
#define STICKING_SPEED 1e-3 // m/s: below it, static friction holds.
#define BOUNCING_SPEED 0.05 // m/s: a slower impact does not rebound.
#define CUSHION_LAG 0.02    // Seconds: the damping of a cushion over its stiffness.
#define TOUCHING_GAP 5e-5   // Metres.

static double combine(double a, double b, sst_combine first, sst_combine second)
{
    switch (SST_MAX(first, second)) {
    case SST_MINIMUM:
        return sst_least(a, b);
    case SST_PRODUCT:
        return a * b;
    case SST_MAXIMUM:
        return sst_most(a, b);
    default:
        return (a + b) / 2;
    }
}

static sst_material material_between(const sst_scene *scene, const sst_collider *const pair[2])
{
    sst_material m[2];
    for (int i = 0; i < 2; i++) {
        m[i] = pair[i]->material == SST_NONE ? sst_material_defaults()
                                             : scene->materials[pair[i]->material];
        m[i].static_friction = sst_most(m[i].static_friction, m[i].dynamic_friction);
    }
    sst_combine rule = m[0].friction_rule;
    return (sst_material){.static_friction = combine(m[0].static_friction, m[1].static_friction,
                                                     rule, m[1].friction_rule),
                          .dynamic_friction = combine(m[0].dynamic_friction, m[1].dynamic_friction,
                                                      rule, m[1].friction_rule),
                          .restitution = combine(m[0].restitution, m[1].restitution,
                                                 m[0].restitution_rule, m[1].restitution_rule)};
}

// Of a point on a kinematic body; the dofs account for all others.
static sst_vec3 carried_velocity(const sst_mover *mover, sst_vec3 point)
{
    return mover->kinematic ? sst_add(mover->velocity,
                                      sst_cross(mover->spin, sst_sub(point, mover->now.position)))
                            : (sst_vec3){0, 0, 0};
}

// Returns the row, or SIZE_MAX where nothing can move the contact.
static size_t add_row(sst_engine *engine, const sst_contact *contact, const int bodies[2],
                      const sst_material *material)
{
    sst_system *system = &engine->system;
    sst_vec3 tangent = sst_perpendicular(contact->normal);
    sst_mat3 axes = {contact->normal, tangent, sst_cross(contact->normal, tangent)};
    sst_row row = {.first = (uint32_t)system->terms.count, .contact = true};
    sst_add_linear_terms(engine, bodies, contact->point, axes);
    row.count = (uint32_t)system->terms.count - row.first;
    double mobility = 0;
    for (uint32_t i = row.first; i < row.first + row.count; i++) {
        const sst_term *term = &system->terms.items[i];
        mobility += sst_dot(term->j, term->j) / (3 * sst_system_diagonal(system, term->dof));
    }
    if (!(mobility > 1e-30 && isfinite(mobility + contact->depth))) {
        return SIZE_MAX;
    }
    sst_vec3 carried = sst_sub(carried_velocity(&engine->movers[bodies[1]], contact->point),
                               carried_velocity(&engine->movers[bodies[0]], contact->point));
    row.base = sst_add(sst_row_times(system, &row, engine->rates),
                       sst_mat3_apply(sst_mat3_transpose(axes), carried));
    row.firmness = FIRMNESS / mobility;
    row.low = contact->depth < 0 ? contact->depth / engine->span
                                 : sst_mending(engine, -contact->depth / 2, PARTING_SPEED);
    double cushion = sst_most(engine->movers[bodies[0]].cushion, engine->movers[bodies[1]].cushion);
    if (cushion > 0) {
        row.firmness = engine->kick * cushion * (engine->span + CUSHION_LAG);
        row.low = contact->depth < 0
                      ? row.low
                      : sst_least(contact->depth / (engine->span + CUSHION_LAG), PARTING_SPEED);
    }
    double closing = sst_most(0, -row.base.x);
    if (material->restitution > 0 && closing > BOUNCING_SPEED && row.base.x < row.low) {
        row.low = sst_most(row.low, material->restitution * closing);
    }
    // An impact inside the static cone sticks too.
    bool sticks =
        hypot(row.base.y, row.base.z) < STICKING_SPEED + material->static_friction * closing;
    row.friction = sticks ? material->static_friction : material->dynamic_friction;
    SST_PUSH(&system->rows, row);
    return system->rows.count - 1;
}

static void note_touch(sst_engine *engine, const int colliders[2])
{
    const sst_collider *a = &engine->scene->colliders[colliders[0]];
    const sst_collider *b = &engine->scene->colliders[colliders[1]];
    int second = b->trigger || (!a->trigger && b->reported > a->reported);
    if (a->trigger || b->trigger || a->reported || b->reported) {
        SST_PUSH(&engine->touching,
                 (sst_pair){(uint32_t)colliders[second], (uint32_t)colliders[1 - second]});
    }
}

static void add_pair(sst_engine *engine, const sst_engine_part *a, const sst_engine_part *b)
{
    size_t first = engine->contacts.count;
    sst_collide(engine, a, b);
    if (engine->contacts.count == first) {
        return;
    }
    const sst_collider *const pair[2] = {&engine->scene->colliders[a->collider],
                                         &engine->scene->colliders[b->collider]};
    bool solid = !pair[0]->trigger && !pair[1]->trigger;
    sst_material material = material_between(engine->scene, pair);
    for (size_t i = first; i < engine->contacts.count; i++) {
        sst_contact *contact = &engine->contacts.items[i];
        contact->colliders[0] = a->collider;
        contact->colliders[1] = b->collider;
        if (solid) {
            size_t row = add_row(engine, contact, (int[]){a->body, b->body}, &material);
            SST_PUSH(&engine->contact_rows, row);
        } else if (contact->depth > 0) {
            note_touch(engine, contact->colliders);
        }
    }
    engine->contacts.count = engine->contact_rows.count;
}

void sst_contacts_add_rows(sst_engine *engine)
{
    sst_pairs_update(engine);
    engine->contacts.count = engine->contact_rows.count = engine->touching.count = 0;
    for (size_t i = 0; i < engine->pairs.count; i++) {
        sst_pair pair = engine->pairs.items[i];
        add_pair(engine, &engine->parts.items[pair.a], &engine->parts.items[pair.b]);
    }
}

static int compare_pairs(const void *left, const void *right)
{
    const sst_pair *p = left;
    const sst_pair *q = right;
    return p->a != q->a ? (p->a > q->a) - (p->a < q->a) : (p->b > q->b) - (p->b < q->b);
}

void sst_engine_succeed(sst_engine *engine, const sst_engine *earlier, sst_successors successors)
{
    for (size_t i = 0; i < earlier->touched.count; i++) {
        int a = successors.colliders[earlier->touched.items[i].a];
        int b = successors.colliders[earlier->touched.items[i].b];
        if (a != SST_NONE && b != SST_NONE) {
            SST_PUSH(&engine->touched, (sst_pair){(uint32_t)a, (uint32_t)b});
        }
    }
    sst_sort(engine->touched.items, engine->touched.count, sizeof(sst_pair), compare_pairs);
    for (size_t i = 0; i < earlier->scene->body_count; i++) {
        if (successors.bodies[i] != SST_NONE) {
            engine->movers[successors.bodies[i]].asleep &= earlier->movers[i].asleep;
        }
    }
    for (size_t i = 0; i < earlier->scene->joint_count; i++) {
        if (successors.joints[i] != SST_NONE) {
            engine->links[successors.joints[i]].broken = earlier->links[i].broken;
        }
    }
}

// An event for each pair that one sorted list has and the other has not.
static void add_events(const sst_engine *engine, const sst_pairs *in, const sst_pairs *not_in,
                       bool begins, sst_events *events)
{
    for (size_t i = 0; i < in->count; i++) {
        const sst_pair *pair = &in->items[i];
        if ((i && compare_pairs(pair, pair - 1) == 0) ||
            (not_in->count &&
             bsearch(pair, not_in->items, not_in->count, sizeof *pair, compare_pairs))) {
            continue;
        }
        sst_event_kind kind = begins ? SST_TOUCH : SST_PART;
        if (engine->scene->colliders[pair->a].trigger) {
            kind = begins ? SST_ENTER : SST_LEAVE;
        }
        SST_PUSH(events, (sst_event){kind, engine->time, {(int)pair->a, (int)pair->b}, SST_NONE});
    }
}

void sst_contacts_settle(sst_engine *engine, sst_events *events)
{
    size_t kept = 0;
    for (size_t i = 0; i < engine->contacts.count; i++) {
        sst_contact contact = engine->contacts.items[i];
        size_t row = engine->contact_rows.items[i];
        contact.force =
            row == SIZE_MAX ? 0 : engine->system.rows.items[row].impulse.x / engine->kick;
        if (contact.force > 0 || contact.depth > -TOUCHING_GAP) {
            engine->contacts.items[kept++] = contact;
            note_touch(engine, contact.colliders);
        }
    }
    engine->contacts.count = kept;
    sst_pairs now = engine->touching;
    sst_sort(now.items, now.count, sizeof *now.items, compare_pairs);
    add_events(engine, &engine->touched, &now, false, events);
    add_events(engine, &now, &engine->touched, true, events);
    engine->touching = engine->touched;
    engine->touched = now;
}
