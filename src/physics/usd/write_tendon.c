// Sites and tendons. A tendon is MuJoCo's where that can hold it, and otherwise PhysX's.
#include "physics/usd/writer.h"

#define SITE_RADIUS 0.005 // m

static void write_site(sst_writer *writer, size_t index)
{
    const sst_site *site = &writer->scene->sites[index];
    writer->sites[index] =
        sst_writer_path_in(writer, writer->layer, site->body, "Sites", site->label.name);
    sst_draft prim = sst_writer_define(writer->layer, writer->sites[index], "Sphere", site->label);
    sst_geometry ball = {
        SST_SPHERE, site->body, site->pose, {SITE_RADIUS, SITE_RADIUS, SITE_RADIUS}, SST_NONE};
    sst_write_shape(writer, prim, &ball, false);
    sst_draft_text(prim, "uniform token", "purpose", "guide");
    sst_draft_schema(prim, "MjcSiteAPI");
}

static double start_length(const sst_scene *scene, const sst_tendon *tendon)
{
    double length = sst_tendon_span(scene, tendon);
    for (size_t i = 0; i < tendon->joint_count; i++) {
        const sst_joint *joint = &scene->joints[tendon->joints[i].joint];
        length +=
            tendon->joints[i].gearing * sst_joint_start(scene, joint, sst_joint_freedom(joint));
    }
    return length;
}

static bool has_limits(const sst_tendon *tendon)
{
    return isfinite(tendon->low) || isfinite(tendon->high);
}

// ---- MuJoCo's ----

static bool fits_mujoco(const sst_tendon *tendon)
{
    bool fits = tendon->enabled && (isinf(tendon->limit_stiffness) || !has_limits(tendon));
    for (size_t i = 0; i < tendon->joint_count; i++) {
        const sst_tendon_joint *term = &tendon->joints[i];
        fits &= fabs(term->lever - term->gearing) <= 1e-6 * fabs(term->gearing);
    }
    for (size_t i = 1; i < tendon->site_count; i++) {
        fits &= tendon->sites[i].gearing >= 0;
    }
    return fits;
}

// A relationship names each prim once, so a path that comes back to one needs indices.
static void write_path(sst_writer *writer, sst_draft prim, const sst_path **steps, size_t count)
{
    const sst_path **targets = SST_NEW(&writer->arena, const sst_path *, count);
    double *indices = SST_NEW(&writer->arena, double, count);
    size_t target_count = 0;
    sst_map known = {0};
    for (size_t i = 0; i < count; i++) {
        sst_word *number = sst_map_at(&known, SST_KEY(steps[i]), 0);
        if (!number->number) {
            targets[target_count++] = steps[i];
            number->number = target_count;
        }
        indices[i] = (double)(number->number - 1);
    }
    sst_map_free(&known);

    sst_draft_targets(prim, "mjc:path", targets, target_count);
    if (target_count < count) {
        sst_draft_reals(prim, "uniform int[]", "mjc:path:indices", indices, count);
    }
}

static void write_joint_path(sst_writer *writer, sst_draft prim, const sst_tendon *tendon)
{
    const sst_path **steps = SST_NEW(&writer->arena, const sst_path *, tendon->joint_count);
    double *coefficients = SST_NEW(&writer->arena, double, tendon->joint_count);
    for (size_t i = 0; i < tendon->joint_count; i++) {
        steps[i] = writer->joints[tendon->joints[i].joint];
        coefficients[i] = tendon->joints[i].gearing;
    }

    sst_draft_text(prim, "uniform token", "mjc:type", "fixed");
    write_path(writer, prim, steps, tendon->joint_count);
    sst_draft_reals(prim, "uniform double[]", "mjc:path:coef", coefficients, tendon->joint_count);
}

// A segment is a run of spans with one gearing, which is 1 / divisor. The divisor of segment 0
// is 1.
static void write_site_path(sst_writer *writer, sst_draft prim, const sst_tendon *tendon)
{
    size_t most = 2 * tendon->site_count;
    const sst_path **steps = SST_NEW(&writer->arena, const sst_path *, most);
    double *segments = SST_NEW(&writer->arena, double, most);
    double *divisors = SST_NEW(&writer->arena, double, most);
    size_t count = 0;
    size_t segment = 0;
    divisors[0] = 1;
    for (size_t i = 1; i < tendon->site_count; i++) {
        double gearing = tendon->sites[i].gearing;
        if (gearing == 0) {
            continue;
        }

        if (!count || gearing != tendon->sites[i - 1].gearing) {
            segment += count || gearing != 1;
            divisors[segment] = 1 / gearing;
            segments[count] = (double)segment;
            steps[count++] = writer->sites[tendon->sites[i - 1].site];
        }
        segments[count] = (double)segment;
        steps[count++] = writer->sites[tendon->sites[i].site];
    }

    if (!count) {
        sst_writer_refuse(writer, tendon->label, "a tendon whose spans all have a gearing of zero");
        return;
    }
    write_path(writer, prim, steps, count);
    if (segment) {
        sst_draft_reals(prim, "uniform int[]", "mjc:path:segments", segments, count);
        sst_draft_reals(prim, "uniform double[]", "mjc:path:divisors", divisors, segment + 1);
    }
}

// MuJoCo's length has no offset, so each length is given without it.
static void write_mujoco_tendon(sst_writer *writer, const sst_path *path, const sst_tendon *tendon,
                                const double rest[2])
{
    sst_draft prim = sst_writer_define(writer->layer, path, "MjcTendon", tendon->label);
    if (tendon->joint_count) {
        write_joint_path(writer, prim, tendon);
    } else {
        write_site_path(writer, prim, tendon);
    }

    double offset = tendon->offset;
    if (tendon->stiffness > 0) {
        sst_draft_real(prim, "uniform double", "mjc:stiffness", tendon->stiffness);
        sst_draft_reals(prim, "uniform double[]", "mjc:springlength",
                        (double[]){rest[0] - offset, rest[1] - offset}, 2);
    }
    sst_draft_unless(prim, "uniform double", "mjc:damping", tendon->damping, 0);
    sst_draft_unless(prim, "uniform double", "mjc:frictionloss", tendon->friction, 0);
    sst_draft_unless(prim, "uniform double", "mjc:armature", tendon->armature, 0);
    sst_write_mjc_range(prim, "mjc:limited", "mjc:range",
                        (double[]){tendon->low - offset, tendon->high - offset});
    sst_write_mjc_range(prim, "mjc:actuatorfrclimited", "mjc:actuatorfrcrange",
                        tendon->actuator_range);
}

// ---- PhysX's ----

// One instance of a tendon's schema, on a joint or a body.
typedef struct {
    sst_writer *writer;
    sst_draft prim;
    const char *instance;
} tendon_piece;

static tendon_piece add_part(sst_writer *writer, const sst_path *path, const char *schema,
                             const char *instance)
{
    tendon_piece part = {writer, sst_draft_prim(writer->layer, path, NULL), instance};
    sst_draft_schema(part.prim, sst_arena_format(&writer->arena, "%s:%s", schema, instance));
    return part;
}

static const char *name_of(tendon_piece part, const char *name)
{
    return sst_arena_format(&part.writer->arena, "physxTendon:%s:%s", part.instance, name);
}

static void write_physx_spring(tendon_piece root, tendon_piece leaf, const sst_tendon *tendon,
                               double rest)
{
    sst_draft_real(root.prim, "float", name_of(root, "stiffness"), tendon->stiffness);
    sst_draft_real(root.prim, "float", name_of(root, "damping"), tendon->damping);
    sst_draft_unless(root.prim, "float", name_of(root, "offset"), tendon->offset, 0);
    sst_draft_unless(root.prim, "float", name_of(root, "limitStiffness"), tendon->limit_stiffness,
                     INFINITY);
    sst_draft_unless(root.prim, "bool", name_of(root, "tendonEnabled"), tendon->enabled, true);
    sst_draft_real(leaf.prim, "float", name_of(leaf, "restLength"), rest);
    sst_draft_unless(leaf.prim, "float", name_of(leaf, "lowerLimit"), tendon->low, -INFINITY);
    sst_draft_unless(leaf.prim, "float", name_of(leaf, "upperLimit"), tendon->high, INFINITY);
}

// The joints of a fixed tendon form a tree: each starts from the body that an earlier one moves.
// The root is the first of them, or else a fixed joint just before it. SST_NONE where there is
// none.
static int root_of(const sst_scene *scene, const sst_tendon *tendon)
{
    int top = scene->joints[tendon->joints[0].joint].bodies[0];
    bool branches = false;
    for (size_t i = 1; i < tendon->joint_count; i++) {
        int from = scene->joints[tendon->joints[i].joint].bodies[0];
        bool follows = false;
        for (size_t k = 0; k < i; k++) {
            follows |= scene->joints[tendon->joints[k].joint].bodies[1] == from;
            if (tendon->joints[k].joint == tendon->joints[i].joint) {
                return SST_NONE;
            }
        }
        if (!follows && from != top) {
            return SST_NONE;
        }
        branches |= !follows;
    }

    for (int i = 0; branches && i < (int)scene->joint_count; i++) {
        if (scene->joints[i].type == SST_FIXED_JOINT && scene->joints[i].bodies[1] == top) {
            return i;
        }
    }
    return branches ? SST_NONE : tendon->joints[0].joint;
}

static void write_physx_axes(sst_writer *writer, const char *instance, const sst_tendon *tendon,
                             double rest)
{
    int top = root_of(writer->scene, tendon);
    if (top == SST_NONE) {
        sst_writer_refuse(
            writer, tendon->label,
            "soft limits or levers on a tendon whose joints do not follow each other");
        return;
    }

    tendon_piece root = add_part(writer, writer->joints[top], "PhysxTendonAxisRootAPI", instance);
    write_physx_spring(root, root, tendon, rest);
    for (size_t i = 0; i < tendon->joint_count; i++) {
        const sst_tendon_joint *term = &tendon->joints[i];
        bool angular = sst_is_angular(sst_joint_freedom(&writer->scene->joints[term->joint]));
        tendon_piece part = term->joint == top ? root
                                               : add_part(writer, writer->joints[term->joint],
                                                          "PhysxTendonAxisAPI", instance);
        sst_draft_real(part.prim, "float[]", name_of(part, "gearing"),
                       term->gearing * (angular ? SST_DEGREE : 1));
        sst_draft_real(part.prim, "float[]", name_of(part, "forceCoefficient"), term->lever);
    }
}

// The first site is the leaf, and each attachment has the gearing of the span to its parent.
static void write_physx_attachments(sst_writer *writer, const char *name, const sst_tendon *tendon,
                                    double rest)
{
    tendon_piece leaf = {0};
    tendon_piece child = {0};
    for (size_t i = 0; i < tendon->site_count; i++) {
        const char *schema = i ? "PhysxTendonAttachmentAPI" : "PhysxTendonAttachmentLeafAPI";
        if (i + 1 == tendon->site_count) {
            schema = "PhysxTendonAttachmentRootAPI";
        }

        const sst_site *site = &writer->scene->sites[tendon->sites[i].site];
        const char *instance = i ? sst_writer_path(writer, writer->scene_path, name)->name : name;
        tendon_piece part = add_part(writer, writer->bodies[site->body], schema, instance);
        sst_draft_vector(part.prim, "point3f", name_of(part, "localPos"), site->pose.position);
        if (i) {
            sst_draft_real(child.prim, "float", name_of(child, "gearing"),
                           tendon->sites[i].gearing);
            sst_draft_text(child.prim, "token", name_of(child, "parentAttachment"), instance);
            sst_draft_targets(child.prim, name_of(child, "parentLink"), &writer->bodies[site->body],
                              1);
        } else {
            leaf = part;
        }
        child = part;
    }
    write_physx_spring(child, leaf, tendon, rest);
}

static void write_physx_tendon(sst_writer *writer, const sst_tendon *tendon, const double rest[2])
{
    if (tendon->friction + tendon->armature > 0 || rest[0] != rest[1] ||
        (tendon->site_count && rest[0] < 0) ||
        (has_limits(tendon) && isinf(tendon->limit_stiffness))) {
        sst_writer_refuse(
            writer, tendon->label,
            "friction, armature, slack or hard limits on a tendon that is disabled, or "
            "has soft limits, levers or a negative span");
        return;
    }

    // The names of instances are unique, as if they were those of prims under the scene.
    const char *instance = sst_writer_path(writer, writer->scene_path, tendon->label.name)->name;
    if (tendon->joint_count) {
        write_physx_axes(writer, instance, tendon, rest[0]);
    } else {
        write_physx_attachments(writer, instance, tendon, rest[0]);
    }
}

void sst_write_tendons(sst_writer *writer)
{
    const sst_scene *scene = writer->scene;
    writer->sites = SST_NEW(&writer->arena, const sst_path *, scene->site_count);
    writer->tendons = SST_NEW(&writer->arena, const sst_path *, scene->tendon_count);
    for (size_t i = 0; i < scene->site_count; i++) {
        write_site(writer, i);
    }

    for (size_t i = 0; i < scene->tendon_count; i++) {
        const sst_tendon *tendon = &scene->tendons[i];
        double rest[2] = {tendon->rest[0], tendon->rest[1]};
        if (isnan(rest[0])) {
            rest[0] = rest[1] = start_length(scene, tendon);
        }

        if (fits_mujoco(tendon)) {
            writer->tendons[i] =
                sst_writer_path_in(writer, writer->layer, SST_NONE, "Tendons", tendon->label.name);
            write_mujoco_tendon(writer, writer->tendons[i], tendon, rest);
        } else {
            write_physx_tendon(writer, tendon, rest);
        }
    }
}
