// Reports all that looks physical on a stage and that the reader did not use.
#include "base/number.h"
#include "physics/usd/vendors/vendors.h"

// Unread properties of one kind, reported together at the first of them.
typedef struct {
    const sst_rule *rule;
    sst_location where;
    sst_text names;
    sst_prim_list prims;
} unread_group;

typedef struct {
    sst_physics_reader *reader;
    SST_VECTOR(unread_group) groups;
    sst_map by_kind; // By rule and kind_length's part of a name: a group's index, plus one.
    sst_map named;   // The names that some group lists already.
    uint64_t namespace_marks; // Of all the namespaces below, to pass over most prims quickly.
    sst_map sound;            // The prim definitions whose schemas are all simulated.
} audit_state;

// Those of UsdPhysics come first.
static const char *const namespaces[] = {
    "physics:", "drive:", "limit:", "state:", "physx", "newton:", "mjc:"};
enum { STANDARD_NAMESPACES = 4 };

// Isaac Sim's importer and run time leave these for themselves.
static bool is_isaac_note(sst_name name)
{
    return sst_starts_with(name, "physics:tensor:") ||
           sst_ends_with(name, ":physics:appliedForce") ||
           sst_among_words(
               name, strlen(name),
               "physics:JointEquivalentInertia physics:engine physics:newton:articulation_index");
}

static bool is_standard_name(sst_name name)
{
    for (size_t i = 0; i < STANDARD_NAMESPACES; i++) {
        if (sst_starts_with(name, namespaces[i])) {
            return !is_isaac_note(name);
        }
    }
    return false;
}

// Whether the value is the token, or has only the number, that `neutral` spells.
static bool is_neutral(sst_physics_reader *reader, const sst_prim *prim, sst_name name,
                       const char *neutral)
{
    sst_value value = sst_prim_value(prim, name, reader->units.start, &reader->arena);
    if (sst_value_text(value)) {
        return sst_equal(sst_value_text(value), neutral);
    }

    size_t count = sst_value_real_count(value);
    double *numbers = SST_NEW(&reader->arena, double, count);
    double wanted = sst_strtod(neutral, NULL);
    bool is_same = sst_prim_animation(prim, name, &reader->arena).count <= 1;
    if (count) {
        sst_value_to_reals(value, numbers);
    }

    // Minus infinity asks for an engine's default, and the largest float means no limit.
    for (size_t i = 0; i < count; i++) {
        is_same &= numbers[i] == wanted || numbers[i] < -SST_NO_LIMIT ||
                   (wanted == INFINITY && numbers[i] > SST_NO_LIMIT);
    }
    return is_same && value.type;
}

// The rule for a vendor's property that nothing has read; NULL if there is nothing to say.
static const sst_rule *vendor_rule(sst_physics_reader *reader, const sst_prim *prim, sst_name name)
{
    const char *intended;
    const sst_vendor_row *row = sst_vendor_row_of(name, &reader->arena, &intended);
    if (!row) {
        sst_prim_report(prim, name, &sst_rule_physics_unread,
                        "no schema of PhysX, Newton or MuJoCo has %s%s", name,
                        sst_suggestion_text(&(sst_suggestion){.best = intended}).text);
        return NULL;
    }

    // PhysX ignores these in an articulation too.
    int joint = sst_reader_index(reader, prim, SST_AS_JOINT);
    if (row->class == SST_TUNING ||
        (joint != SST_NONE && reader->articulated[joint] && sst_starts_with(name, "physxLimit:"))) {
        return &sst_rule_physics_tuning;
    }
    if (row->neutral && is_neutral(reader, prim, name, row->neutral)) {
        return NULL;
    }
    return row->class == SST_SIMULATED ? &sst_rule_physics_unread : &sst_rule_physics_unsupported;
}

// How much of a name decides its group. Settings for other engines make one group, unsupported
// attributes make one for each namespace, and any other name has a group to itself.
static size_t kind_length(sst_name name, const sst_rule *rule)
{
    if (rule == &sst_rule_physics_tuning) {
        return 0;
    }
    return rule == &sst_rule_physics_unsupported ? strcspn(name, ":") : strlen(name);
}

static void add_unread(audit_state *audit, const sst_prim *prim, sst_name name,
                       const sst_rule *rule)
{
    size_t length = kind_length(name, rule);
    sst_word *slot = sst_map_at(&audit->by_kind, SST_KEY(rule), sst_hash_bytes(name, length));
    if (!slot->number) {
        SST_PUSH(&audit->groups, (unread_group){rule, .where = sst_prim_location(prim, name)});
        slot->number = audit->groups.count;
    }

    unread_group *group = &audit->groups.items[slot->number - 1];
    if (sst_map_add(&audit->named, SST_KEY(name), 0)) {
        sst_text_format(&group->names, "%s%s", group->names.count ? ", " : "", name);
    }
    SST_PUSH(&group->prims, prim);
}

// Whether the property would change anything if it were read.
static bool has_effect(sst_physics_reader *reader, const sst_prim *prim, sst_name name)
{
    if (sst_prim_property(prim, name)->kind != SST_SPEC_RELATIONSHIP) {
        return sst_prim_has_value(prim, name);
    }

    sst_paths targets = sst_prim_targets(prim, name, &reader->arena);
    if (!targets.count) {
        return false;
    }
    bool names_the_scene = sst_equal(name, "physics:simulationOwner") && reader->scene &&
                           targets.items[0] == reader->scene->path;
    return !names_the_scene;
}

// The type of joint that a misspelt type is nearest to, or whose word it holds; otherwise NULL.
static const char *intended_joint_type(const char *type)
{
    sst_suggestion nearest = {.wanted = type};
    for (int i = 0; i <= SST_GENERIC_JOINT; i++) {
        sst_suggest(&nearest, sst_joint_types[i]);
    }
    if (nearest.best) {
        return nearest.best;
    }

    for (int i = 0; i < SST_GENERIC_JOINT; i++) {
        if (strcasestr(type, sst_joint_words[i])) {
            return sst_joint_types[i];
        }
    }
    return NULL;
}

// Reports a prim whose type looks physical and is not read, and then returns false.
static bool audit_type(sst_physics_reader *reader, const sst_prim *prim)
{
    const char *type = prim->type_name;
    const sst_spec *end = sst_prim_property(prim, "physics:body1");
    if (!end) {
        end = sst_prim_property(prim, "physics:body0");
    }
    if (end && !sst_map_get(&reader->taken, SST_KEY(prim), SST_KEY(end->name)).number) {
        const char *intended = intended_joint_type(type);
        const char *advice =
            intended ? sst_arena_format(&reader->arena, "; did you mean %s?", intended) : "";
        sst_prim_report(prim, NULL, &sst_rule_physics_unread,
                        "\"%s\" is not a type of joint, so nothing is joined%s", type, advice);
        return false;
    }

    if ((sst_starts_with(type, "Physics") && !sst_schema_find(type)) ||
        !sst_vendor_schema_is_read(type)) {
        sst_prim_report(prim, NULL, &sst_rule_physics_unsupported, "a %s is not simulated", type);
        return false;
    }
    return true;
}

static void audit_schemas(audit_state *audit, const sst_prim *prim)
{
    sst_word *sound = sst_map_at(&audit->sound, SST_KEY(prim->definition), 0);
    if (sound->number) {
        return;
    }

    sst_names schemas = sst_prim_schemas(prim);
    sound->number = true;
    for (size_t i = 0; i < schemas.count; i++) {
        const char *name = schemas.items[i];
        bool unknown =
            sst_starts_with(name, "Physics") && !strchr(name, ':') && !sst_schema_find(name);
        if (unknown || strstr(name, "Deformable") || !sst_vendor_schema_is_read(name)) {
            sst_prim_report(prim, NULL, &sst_rule_physics_unsupported,
                            "%s is not a schema that is simulated", name);
            sound->number = false;
        }
    }
}

static void audit_prim(audit_state *audit, const sst_prim *prim)
{
    sst_physics_reader *reader = audit->reader;
    if (!audit_type(reader, prim)) {
        return;
    }

    audit_schemas(audit, prim);
    if (!(prim->namespace_marks & audit->namespace_marks)) {
        return;
    }

    sst_arena mark = reader->arena;
    sst_names names = sst_prim_properties(prim, &reader->arena);
    for (size_t i = 0; i < names.count; i++) {
        sst_name name = names.items[i];
        bool is_standard = is_standard_name(name);
        if (!(is_standard || sst_is_vendor_name(name)) ||
            sst_map_get(&reader->taken, SST_KEY(prim), SST_KEY(name)).number ||
            !has_effect(reader, prim, name)) {
            continue;
        }

        const sst_rule *rule =
            is_standard ? &sst_rule_physics_unread : vendor_rule(reader, prim, name);
        if (rule) {
            add_unread(audit, prim, name, rule);
        }
    }
    sst_arena_rewind(&reader->arena, mark);
}

static void audit_nesting(sst_physics_reader *reader)
{
    const sst_scene *scene = &reader->physics->scene;
    bool *jointed = SST_NEW(&reader->arena, bool, scene->body_count + 1); // By body, plus one.
    for (size_t i = 0; i < scene->joint_count; i++) {
        jointed[scene->joints[i].bodies[0] + 1] = true;
        jointed[scene->joints[i].bodies[1] + 1] = true;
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

static void report_group(sst_physics_reader *reader, unread_group *group)
{
    const char *lead = "not simulated";
    if (group->rule == &sst_rule_physics_tuning) {
        lead = "settings for other engines";
    } else if (group->rule == &sst_rule_physics_unread) {
        lead = "nothing on this prim reads";
    }

    const char *names = sst_text_string(&group->names);
    for (size_t i = 0; i < group->prims.count; i++) {
        const char *path = sst_prim_path(group->prims.items[i]);
        if (group->rule == &sst_rule_physics_unread) {
            path = sst_arena_format(&reader->arena, "%s.%s", path, names);
        }
        sst_report(reader->physics->findings, group->rule, group->where, path, "%s: %s", lead,
                   names);
    }
}

void sst_audit(sst_physics_reader *reader)
{
    audit_state audit = {.reader = reader};
    for (size_t i = 0; i < SST_COUNT(namespaces); i++) {
        audit.namespace_marks |= sst_namespace_mark(namespaces[i]);
    }

    for (size_t i = 0; i < reader->prims.count; i++) {
        audit_prim(&audit, reader->prims.items[i]);
    }
    for (size_t i = 0; i < audit.groups.count; i++) {
        unread_group *group = &audit.groups.items[i];
        report_group(reader, group);
        free(group->names.items);
        free((void *)group->prims.items);
    }

    free(audit.groups.items);
    sst_map_free(&audit.by_kind);
    sst_map_free(&audit.named);
    sst_map_free(&audit.sound);
    audit_nesting(reader);
}
