// MJCF: sites and tendons.
#include "physics/mjcf/writer.h"

static void add_joint_terms(sst_mjcf_writer *writer, const sst_tendon *tendon)
{
    const sst_mjcf *mjcf = writer->mjcf;
    for (size_t i = 0; i < tendon->joint_count; i++) {
        int joint = tendon->joints[i].joint;
        int axis =
            sst_mjcf_find_freedom(mjcf, joint, sst_joint_freedom(&writer->scene->joints[joint]));
        sst_text_format(&writer->tendons, "  <joint joint=\"%s\"",
                        mjcf->coordinates.items[axis].name);
        sst_mjcf_number(&writer->tendons, "coef", tendon->joints[i].gearing);
        sst_text_add(&writer->tendons, "/>\n");
    }
}

// A <pulley> starts a branch, and divides its length. So each change of gearing needs one.
static void add_path(sst_mjcf_writer *writer, const sst_tendon *tendon)
{
    sst_text *text = &writer->tendons;
    int last = SST_NONE;
    double gearing = 1;
    for (size_t i = 1; i < tendon->site_count; i++) {
        const sst_tendon_site *point = &tendon->sites[i];
        int from = point[-1].site;
        if (point->gearing == 0 || point->site == from) {
            continue;
        }

        bool branches = point->gearing != gearing || (last != SST_NONE && last != from);
        if (branches) {
            sst_text_add(text, "  <pulley");
            sst_mjcf_number(text, "divisor", 1 / point->gearing);
            sst_text_add(text, "/>\n");
        }
        if (branches || last == SST_NONE) {
            sst_text_format(text, "  <site site=\"%s\"/>\n", writer->site_names[from]);
        }
        sst_text_format(text, "  <site site=\"%s\"/>\n", writer->site_names[point->site]);
        last = point->site;
        gearing = point->gearing;
    }
}

// A distance runs between a joint's frames, and a cone between two points on their axes.
static void add_joint_path(sst_mjcf_writer *writer, const sst_mjcf_coordinate *tendon)
{
    const sst_joint *joint = tendon->joint;
    int twist = sst_joint_twist(joint);
    for (int side = 0; side < 2; side++) {
        sst_pose frame = writer->mjcf->assembly.joints[tendon->source].frames[side];
        if (tendon->kind == SST_MJCF_CONE) {
            // MuJoCo weighs a tendon by its direction at the start, so the two must not coincide.
            sst_vec3 point =
                sst_add_scaled(sst_axis(twist), sst_axis((twist + 1) % 3), side * 1e-6);
            frame.position = sst_pose_apply(frame, sst_scale(point, SST_MJCF_AXIS_LENGTH));
        }
        sst_text_format(&writer->tendons, "  <site site=\"%s\"/>\n",
                        sst_mjcf_add_site(writer, joint->bodies[side], joint->label,
                                          side ? ":1" : ":0", frame));
    }
}

static void add_tendon(sst_mjcf_writer *writer, sst_mjcf_coordinate *coordinate)
{
    const sst_tendon *tendon = NULL;
    const char *suffix = coordinate->kind == SST_MJCF_CONE ? ":cone" : ":distance";
    if (coordinate->kind == SST_MJCF_TENDON) {
        tendon = &writer->scene->tendons[coordinate->source];
        suffix = "";
    }

    const char *tag = tendon && tendon->joint_count ? "fixed" : "spatial";
    coordinate->name = sst_mjcf_name(writer, 'j', coordinate->label, suffix);
    sst_text_format(&writer->tendons, "<%s name=\"%s\"", tag, coordinate->name);
    sst_mjcf_add_law(writer, &writer->tendons, coordinate);
    sst_text_add(&writer->tendons, ">\n");

    if (tendon) {
        add_joint_terms(writer, tendon);
        add_path(writer, tendon);
    } else {
        add_joint_path(writer, coordinate);
    }
    sst_text_format(&writer->tendons, "</%s>\n", tag);
}

void sst_mjcf_write_tendons(sst_mjcf_writer *writer)
{
    // Any part may use the sites of the world.
    const sst_scene *scene = writer->scene;
    writer->site_names = SST_NEW(&writer->arena, const char *, scene->site_count);
    for (size_t i = 0; i < scene->site_count; i++) {
        const sst_site *site = &scene->sites[i];
        if (site->body == SST_NONE || sst_mjcf_writes(writer, site->body)) {
            writer->site_names[i] =
                sst_mjcf_add_site(writer, site->body, site->label, "", site->pose);
        }
    }

    int id = 0;
    for (size_t i = 0; i < writer->mjcf->coordinates.count; i++) {
        sst_mjcf_coordinate *coordinate = &writer->mjcf->coordinates.items[i];
        if (sst_mjcf_is_tendon(coordinate) && sst_mjcf_writes(writer, coordinate->element)) {
            coordinate->id = id++;
            add_tendon(writer, coordinate);
        }
    }
}
