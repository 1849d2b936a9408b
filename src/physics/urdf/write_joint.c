// The joints of a URDF. One with several freedoms becomes a chain, through links with no mass.
#include "physics/urdf/writer.h"
#include "physics/words.h"

// URDF asks for every limit, and this is the number that Gazebo gives for none.
#define NO_LIMIT 1e16

typedef struct {
    sst_urdf_writer *writer;
    const sst_coupling **mimics; // By joint: what it follows, or NULL.
} joint_writer;

// One <joint>.
typedef struct {
    const char *name, *type, *parent, *child;
    sst_pose origin;
} joint_head;

static void open_joint(sst_text *text, joint_head head)
{
    sst_text_add(text, "  <joint");
    sst_urdf_put_text(text, "name", head.name);
    sst_urdf_put_text(text, "type", head.type);
    sst_text_add(text, ">\n    <parent");
    sst_urdf_put_text(text, "link", head.parent);
    sst_text_add(text, "/>\n    <child");
    sst_urdf_put_text(text, "link", head.child);
    sst_text_add(text, "/>\n");
    sst_urdf_put_origin(text, "    ", head.origin);
}

static void write_plain_joint(sst_text *text, joint_head head)
{
    open_joint(text, head);
    sst_text_add(text, "  </joint>\n");
}

static void write_empty_link(sst_text *text, const char *name)
{
    sst_text_add(text, "  <link");
    sst_urdf_put_text(text, "name", name);
    sst_text_add(text, "/>\n");
}

static void put_bound(sst_text *text, const char *name, double bound)
{
    sst_urdf_put_numbers(text, name, &(double){sst_clamp(bound, -NO_LIMIT, NO_LIMIT)}, 1);
}

// A range from zero to zero means no limit to most readers of URDF, so it counts as locked.
static bool moves(const sst_freedom *freedom)
{
    return !sst_is_locked(freedom) && (freedom->low != 0 || freedom->high != 0);
}

static const char *type_of(const sst_freedom *freedom, int index)
{
    if (!sst_is_angular(index)) {
        return "prismatic";
    }
    return isfinite(freedom->low) || isfinite(freedom->high) ? "revolute" : "continuous";
}

static void write_limit_and_dynamics(sst_text *text, const sst_freedom *freedom, bool has_range)
{
    double effort = sst_least(freedom->actuator_range[1], -freedom->actuator_range[0]);
    if (freedom->drive.enabled) {
        effort = sst_least(effort, freedom->drive.max_force);
    }
    if (has_range || isfinite(effort) || isfinite(freedom->max_speed)) {
        sst_text_add(text, "    <limit");
        if (has_range) {
            put_bound(text, "lower", freedom->low);
            put_bound(text, "upper", freedom->high);
        }
        put_bound(text, "effort", sst_most(effort, 0));
        put_bound(text, "velocity", freedom->max_speed);
        sst_text_add(text, "/>\n");
    }

    double damping = freedom->per_inertia ? 0 : freedom->damping;
    if (damping + freedom->friction > 0) {
        sst_text_add(text, "    <dynamics");
        sst_urdf_put_numbers(text, "damping", &damping, 1);
        sst_urdf_put_numbers(text, "friction", &freedom->friction, 1);
        sst_text_add(text, "/>\n");
    }
}

// x + offset + gearing y = 0 is x = -gearing y - offset. Gears hold from wherever they start.
static void write_mimic(const joint_writer *self, const sst_coupling *coupling)
{
    const sst_urdf_writer *writer = self->writer;
    double offset = -coupling->offset;
    if (coupling->meshed) {
        double starts[2];
        for (int side = 0; side < 2; side++) {
            int freedom = sst_coupling_freedom(coupling, writer->scene->joints, side);
            starts[side] = writer->assembly.joints[coupling->joints[side]].values[freedom];
        }
        offset = starts[0] + coupling->gearing * starts[1];
    }

    sst_text_add(writer->text, "    <mimic");
    sst_urdf_put_text(writer->text, "joint", writer->joints[coupling->joints[1]]);
    sst_urdf_put_numbers(writer->text, "multiplier", &(double){-coupling->gearing}, 1);
    sst_urdf_put_numbers(writer->text, "offset", &offset, 1);
    sst_text_add(writer->text, "/>\n");
}

static void lose_of_freedom(sst_urdf_writer *writer, sst_label label, const sst_freedom *freedom,
                            double start)
{
    const sst_drive *drive = &freedom->drive;
    sst_urdf_lose(writer,
                  drive->enabled && drive->stiffness + drive->damping + fabs(drive->effort) > 0,
                  label, "the gains and targets of a drive");
    sst_urdf_lose(writer, freedom->armature > 0, label, "armature");
    sst_urdf_lose(writer, freedom->stiffness > 0 || (freedom->per_inertia && freedom->damping > 0),
                  label, "a spring in a joint");
    sst_urdf_lose(writer, isfinite(freedom->limit_stiffness), label, "a soft limit");
    sst_urdf_lose(writer,
                  freedom->static_friction > freedom->friction ||
                      freedom->friction_per_force + freedom->friction_per_torque > 0,
                  label, "friction that depends on speed or load");
    sst_urdf_lose(writer, fabs(start) > 1e-5 || fabs(freedom->velocity) > 0, label,
                  "a joint that does not start at rest at zero");
}

// Lists the freedoms that move, from the first frame to the second: the translations, then the
// swing, and then the twist. Returns how many there are.
static size_t list_freedoms(const sst_joint *joint, int freedoms[SST_DISTANCE])
{
    size_t count = 0;
    for (int i = 0; i < SST_DISTANCE; i++) {
        int index = i < SST_ROT_X ? i : SST_ROT_X + (sst_joint_twist(joint) + 1 + i) % 3;
        if (moves(&joint->freedoms[index])) {
            freedoms[count++] = index;
        }
    }
    return count;
}

// Whether the freedoms are two slides and the turn about their normal, with nothing else to say.
static bool is_planar(const sst_joint *joint, const int *freedoms, size_t count)
{
    bool planar = count == 3 && freedoms[1] < SST_ROT_X &&
                  freedoms[0] + freedoms[1] + freedoms[2] == SST_ROT_X + 3;
    for (size_t i = 0; planar && i < count; i++) {
        const sst_freedom *freedom = &joint->freedoms[freedoms[i]];
        planar = isinf(freedom->low) && isinf(freedom->high) && isinf(freedom->max_speed) &&
                 !freedom->drive.enabled && freedom->damping + freedom->friction == 0;
    }
    return planar;
}

static void put_axis(sst_text *text, sst_vec3 axis)
{
    // USD keeps a joint's frames as floats, whose rounding is not a lean of the axis.
    for (int i = 0; i < 3; i++) {
        if (fabs(sst_component(axis, i)) < 3e-7) {
            axis = sst_with_component(axis, i, 0);
        }
    }
    sst_text_add(text, "    <axis");
    sst_urdf_put_vector(text, "xyz", sst_unit(axis));
    sst_text_add(text, "/>\n");
}

// Writes a joint of the tree. Where its child is its first body, the chain runs backwards along
// reversed axes, so that positions and limits keep their meaning.
static void write_tree_joint(const joint_writer *self, int index)
{
    sst_urdf_writer *writer = self->writer;
    sst_text *text = writer->text;
    const sst_joint *joint = &writer->scene->joints[index];
    const sst_placed_joint *placed = &writer->assembly.joints[index];
    int side = joint->bodies[1] == placed->child;
    int parent = joint->bodies[!side];

    sst_pose link_in_frame =
        sst_pose_inverse(sst_urdf_in_link(writer, placed->child, placed->frames[side]));
    joint_head head = {
        writer->joints[index], "fixed", writer->links[parent].name,
        writer->links[placed->child].name,
        sst_pose_mul(sst_urdf_in_link(writer, parent, placed->frames[!side]), link_in_frame)};
    sst_quat axes = placed->frames[side].orientation;

    int freedoms[SST_DISTANCE];
    size_t count = list_freedoms(joint, freedoms);
    for (size_t i = 0; i < count; i++) {
        lose_of_freedom(writer, joint->label, &joint->freedoms[freedoms[i]],
                        placed->values[freedoms[i]]);
    }
    if (!count || is_planar(joint, freedoms, count)) {
        head.name = sst_urdf_unique(writer, 'j', joint->label.name);
        head.type = count ? "planar" : "fixed";
        open_joint(text, head);
        if (count) {
            put_axis(text, sst_rotate(axes, sst_axis(freedoms[2] - SST_ROT_X)));
        }
        sst_text_add(text, "  </joint>\n");
        return;
    }

    for (size_t i = 0; i < count; i++) {
        int moved = freedoms[side ? i : count - 1 - i];
        const sst_freedom *freedom = &joint->freedoms[moved];
        const char *name =
            sst_arena_format(&writer->arena, "%s_%s", joint->label.name, sst_freedom_words[moved]);
        head.name = count > 1 ? sst_urdf_unique(writer, 'j', name) : writer->joints[index];
        head.type = type_of(freedom, moved);
        head.child = writer->links[placed->child].name;
        if (i + 1 < count) {
            head.child = sst_urdf_unique(writer, 'l', name);
            write_empty_link(text, head.child);
        }

        open_joint(text, head);
        put_axis(text, sst_rotate(axes, sst_scale(sst_axis(moved % 3), side ? 1 : -1)));
        write_limit_and_dynamics(text, freedom, !sst_equal(head.type, "continuous"));
        if (self->mimics[index]) {
            write_mimic(self, self->mimics[index]);
        }
        sst_text_add(text, "  </joint>\n");
        head.parent = head.child;
        head.origin = SST_NO_MOVE;
    }
}

// Names the joints of the tree that are one hinge or slider, and reports the rest of the joints.
static void survey_joints(sst_urdf_writer *writer)
{
    const sst_scene *scene = writer->scene;
    writer->joints = SST_NEW(&writer->arena, const char *, scene->joint_count);
    for (size_t i = 0; i < scene->joint_count; i++) {
        const sst_joint *joint = &scene->joints[i];
        const sst_placed_joint *placed = &writer->assembly.joints[i];
        int freedoms[SST_DISTANCE];
        size_t count = list_freedoms(joint, freedoms);
        if (placed->child == SST_NONE) {
            // Each joint that is left out changes the mechanism, so each gets its own finding.
            if (placed->active) {
                sst_physics_report(writer->physics, joint->label, &sst_rule_no_urdf_form,
                                   "URDF has no form for a joint that %s, so it is left out",
                                   count == SST_DISTANCE ? "locks no axis" : "closes a loop");
            }
            continue;
        }

        if (count == 1) {
            writer->joints[i] = sst_urdf_unique(writer, 'j', joint->label.name);
        }
        const sst_freedom *distance = &joint->freedoms[SST_DISTANCE];
        sst_urdf_lose(writer, count > 1 && sst_is_angular(freedoms[count - 2]), joint->label,
                      "a joint that turns about several axes, which becomes hinges in a row");
        sst_urdf_lose(writer, isfinite(joint->cone[0]) || isfinite(joint->cone[1]), joint->label,
                      "a cone limit");
        sst_urdf_lose(writer,
                      distance->low > 0 || isfinite(distance->high) || distance->drive.enabled,
                      joint->label, "a limit or drive on a distance");
        sst_urdf_lose(writer, sst_is_breakable(joint), joint->label, "a joint that can break");
        sst_urdf_lose(writer, joint->collide, joint->label, "contacts between jointed bodies");
    }
}

// A joint can mimic one other, and no ring of joints can mimic each other.
static void choose_mimics(joint_writer *self)
{
    sst_urdf_writer *writer = self->writer;
    const sst_scene *scene = writer->scene;
    self->mimics = SST_NEW(&writer->arena, const sst_coupling *, scene->joint_count);
    int *sets = SST_NEW(&writer->arena, int, scene->joint_count);
    for (int i = 0; i < (int)scene->joint_count; i++) {
        sets[i] = i;
    }

    for (const sst_coupling *it = scene->couplings; it < scene->couplings + scene->coupling_count;
         it++) {
        bool linear = it->higher[0] == 0 && it->higher[1] == 0 && it->higher[2] == 0;
        bool fits = linear && writer->joints[it->joints[0]] && writer->joints[it->joints[1]] &&
                    !self->mimics[it->joints[0]] &&
                    sst_sets_join(sets, it->joints[0], it->joints[1]);
        if (fits) {
            self->mimics[it->joints[0]] = it;
        }
        sst_urdf_lose(writer, !fits, it->label,
                      "a coupling that is not one hinge or slider following one other");
        sst_urdf_lose(writer, fits && it->stiffness + it->damping > 0, it->label,
                      "the spring of a coupling, which becomes rigid");
    }
}

static const char *name_joint_of(sst_urdf_writer *writer, const char *link)
{
    return sst_urdf_unique(writer, 'j', sst_arena_format(&writer->arena, "%s_joint", link));
}

void sst_urdf_write_joints(sst_urdf_writer *writer, int root)
{
    const sst_scene *scene = writer->scene;
    joint_writer self = {.writer = writer};
    survey_joints(writer);
    choose_mimics(&self);

    for (size_t i = 0; i < scene->body_count; i++) {
        int body = writer->assembly.order[i];
        const sst_placed_body *placed = &writer->assembly.bodies[body];
        const char *name = writer->links[body].name;
        if (placed->joint == SST_NONE) {
            const char *type = scene->bodies[body].motion == SST_DYNAMIC ? "floating" : "fixed";
            write_plain_joint(writer->text,
                              (joint_head){name_joint_of(writer, name), type,
                                           writer->links[SST_NONE].name, name,
                                           sst_urdf_in_link(writer, SST_NONE, placed->pose)});
        } else if (body != root) {
            write_tree_joint(&self, placed->joint);
        }
    }

    for (const sst_site *site = scene->sites; site < scene->sites + scene->site_count; site++) {
        const char *name = sst_urdf_unique(writer, 'l', site->label.name);
        write_empty_link(writer->text, name);
        write_plain_joint(writer->text,
                          (joint_head){name_joint_of(writer, name), "fixed",
                                       writer->links[site->body].name, name,
                                       sst_urdf_in_link(writer, site->body, site->pose)});
    }
}
