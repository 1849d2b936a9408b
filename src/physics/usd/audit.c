// Reports all that looks physical on a stage and that the reader did not use.
#include "physics/usd/reader.h"

// Unread properties of one kind, reported together at the first of them.
typedef struct {
    const sst_rule *rule;
    sst_location where;
    sst_text names;
    sst_prim_list prims;
} leftover;

typedef struct {
    sst_physics_reader *reader;
    SST_VECTOR(leftover) leftovers;
    sst_map by_kind, named;
    uint64_t namespace_marks;
    sst_map sound; // Definitions whose schemas are all simulated.
} auditor;

// The first prefix that matches decides.
static const struct {
    const char *prefix;
    const sst_rule *rule;
} namespaces[] = {{"physics:", &sst_rule_physics_unread},
                  {"drive:", &sst_rule_physics_unread},
                  {"limit:", &sst_rule_physics_unread},
                  {"state:", &sst_rule_physics_unread},
                  {"physxScene:", &sst_rule_physics_tuning},
                  {"physxArticulation:", &sst_rule_physics_tuning},
                  {"physxRigidBody:locked", &sst_rule_physics_unsupported},
                  {"physxRigidBody:", &sst_rule_physics_tuning},
                  {"physxCollision:", &sst_rule_physics_tuning},
                  {"physxContactReport:", &sst_rule_physics_tuning},
                  {"physxConvex", &sst_rule_physics_tuning},
                  {"physxCooked", &sst_rule_physics_tuning},
                  {"physxSDF", &sst_rule_physics_tuning},
                  {"physxTriangleMesh", &sst_rule_physics_tuning},
                  {"physx", &sst_rule_physics_unsupported},
                  {"newton:", &sst_rule_physics_tuning},
                  {"mjc:", &sst_rule_physics_tuning}};

// NULL for a name that does not look physical.
static const sst_rule *rule_for(sst_name name)
{
    for (size_t i = 0; i < SST_COUNT(namespaces); i++) {
        if (sst_starts_with(name, namespaces[i].prefix)) {
            return namespaces[i].rule;
        }
    }
    return NULL;
}

static void add_leftover(auditor *self, const sst_prim *prim, sst_name name, const sst_rule *rule)
{
    size_t length = rule == &sst_rule_physics_tuning        ? 0
                    : rule == &sst_rule_physics_unsupported ? strcspn(name, ":")
                                                            : strlen(name);
    sst_word *slot = sst_map_at(&self->by_kind, SST_KEY(rule), sst_hash_bytes(name, length));
    if (!slot->number) {
        SST_PUSH(&self->leftovers, (leftover){rule, .where = sst_prim_location(prim, name)});
        slot->number = self->leftovers.count;
    }
    leftover *it = &self->leftovers.items[slot->number - 1];
    if (sst_map_add(&self->named, SST_KEY(name), 0)) {
        sst_text_format(&it->names, "%s%s", it->names.count ? ", " : "", name);
    }
    SST_PUSH(&it->prims, prim);
}

static bool says_something(sst_physics_reader *reader, const sst_prim *prim, sst_name name)
{
    if (sst_prim_property(prim, name)->kind == SST_SPEC_RELATIONSHIP) {
        sst_paths targets = sst_prim_targets(prim, name, &reader->arena);
        return targets.count && !(sst_equal(name, "physics:simulationOwner") && reader->scene &&
                                  targets.items[0] == reader->scene->path);
    }
    return sst_prim_has_value(prim, name);
}

// False for a prim of a type that looks physical and is not read; that is reported instead.
static bool audit_type(const sst_physics_reader *reader, const sst_prim *prim)
{
    const char *type = prim->type_name;
    const sst_spec *end = sst_prim_property(prim, "physics:body1");
    end = end ? end : sst_prim_property(prim, "physics:body0");
    if (end && !sst_map_get(&reader->taken, SST_KEY(prim), SST_KEY(end->name)).number) {
        sst_suggestion nearest = {.wanted = type};
        for (int i = 0; i <= SST_GENERIC_JOINT; i++) {
            sst_suggest(&nearest, sst_joint_types[i]);
        }

        for (int i = 0; i < SST_GENERIC_JOINT && !nearest.best; i++) {
            nearest.best = strcasestr(type, sst_joint_words[i]) ? sst_joint_types[i] : NULL;
        }
        sst_prim_report(prim, NULL, &sst_rule_physics_unread,
                        "\"%s\" is not a type of joint, so nothing is joined%s%s%s", type,
                        nearest.best ? "; did you mean " : "", nearest.best ? nearest.best : "",
                        nearest.best ? "?" : "");
        return false;
    }

    if (sst_starts_with(type, "Phys") && !sst_schema_find(type) &&
        !sst_ends_with(type, "GearJoint") && !sst_ends_with(type, "PinionJoint")) {
        sst_prim_report(prim, NULL, &sst_rule_physics_unsupported, "a %s is not simulated", type);
        return false;
    }
    return true;
}

static void audit_schemas(auditor *self, const sst_prim *prim)
{
    sst_word *sound = sst_map_at(&self->sound, SST_KEY(prim->definition), 0);
    sst_names schemas = sound->number ? (sst_names){0} : sst_prim_schemas(prim);
    sound->number = true;
    for (size_t i = 0; i < schemas.count; i++) {
        const char *name = schemas.items[i];
        bool unknown =
            sst_starts_with(name, "Physics") && !strchr(name, ':') && !sst_schema_find(name);
        if (unknown || strstr(name, "Deformable") || sst_starts_with(name, "PhysxParticle")) {
            sst_prim_report(prim, NULL, &sst_rule_physics_unsupported,
                            "%s is not a schema that is simulated", name);
            sound->number = false;
        }
    }
}

static void audit_prim(auditor *self, const sst_prim *prim)
{
    sst_physics_reader *reader = self->reader;
    if (!audit_type(reader, prim)) {
        return;
    }

    audit_schemas(self, prim);
    if (!(prim->namespace_marks & self->namespace_marks)) {
        return;
    }

    sst_arena mark = reader->arena;
    sst_names names = sst_prim_properties(prim, &reader->arena);
    for (size_t i = 0; i < names.count; i++) {
        sst_name name = names.items[i];
        const sst_rule *rule = rule_for(name);
        if (rule && !sst_map_get(&reader->taken, SST_KEY(prim), SST_KEY(name)).number &&
            says_something(reader, prim, name)) {
            add_leftover(self, prim, name, rule);
        }
    }
    sst_arena_rewind(&reader->arena, mark);
}

static void audit_nesting(sst_physics_reader *reader)
{
    const sst_scene *scene = &reader->physics->scene;
    bool *jointed = SST_NEW(&reader->arena, bool, scene->body_count + 1);
    for (size_t i = 0; i < 2 * scene->joint_count; i++) {
        jointed[scene->joints[i / 2].bodies[i % 2] + 1] = true;
    }

    for (size_t i = 0; i < reader->prims.count; i++) {
        const sst_prim *prim = reader->prims.items[i];
        int body = sst_reader_index(reader, prim, SST_AS_BODY);
        if (sst_motion_of(scene, body) == SST_DYNAMIC && !jointed[body + 1] &&
            !sst_prim_has_api(prim, "PhysxVehicleWheelAPI") &&
            sst_motion_of(scene, sst_reader_body(reader, prim->parent)) != SST_STATIC) {
            sst_prim_report(prim, NULL, &sst_rule_nested_body,
                            "this body is inside another and has no joint, so it falls free");
        }
    }
}

void sst_audit(sst_physics_reader *reader)
{
    auditor self = {.reader = reader};
    for (size_t i = 0; i < SST_COUNT(namespaces); i++) {
        self.namespace_marks |= sst_namespace_mark(namespaces[i].prefix);
    }

    for (size_t i = 0; i < reader->prims.count; i++) {
        audit_prim(&self, reader->prims.items[i]);
    }
    for (size_t i = 0; i < self.leftovers.count; i++) {
        leftover *it = &self.leftovers.items[i];
        const char *lead = it->rule == &sst_rule_physics_tuning   ? "settings for other engines"
                           : it->rule == &sst_rule_physics_unread ? "nothing on this prim reads"
                                                                  : "not simulated";
        for (size_t k = 0; k < it->prims.count; k++) {
            const char *path = sst_prim_path(it->prims.items[k]);
            const char *names = sst_text_string(&it->names);
            bool single = it->rule == &sst_rule_physics_unread;
            sst_report(reader->physics->findings, it->rule, it->where,
                       single ? sst_arena_format(&reader->arena, "%s.%s", path, names) : path,
                       "%s: %s", lead, names);
        }
        free(it->names.items);
        free((void *)it->prims.items);
    }

    free(self.leftovers.items);
    sst_map_free(&self.by_kind);
    sst_map_free(&self.named);
    sst_map_free(&self.sound);
    audit_nesting(reader);
}
