// From a URDF to a description.
#include "physics/urdf/reader.h"

bool sst_read_urdf(sst_import *import)
{
    sst_urdf_reader reader = {
        .import = import, .arena = &import->arena, .robot = sst_urdf_parse(import)};
    bool usable = reader.robot && sst_urdf_read_tree(&reader);
    if (usable) {
        const char *name = sst_urdf_text(reader.robot, "name");
        sst_physics_set_name(import->physics,
                             name && *name ? name : sst_file_stem(reader.arena, import->path));
        sst_urdf_place_links(&reader);
        usable = sst_urdf_add_bodies(&reader);
    }
    if (usable) {
        sst_urdf_add_joints(&reader);
        sst_urdf_add_shapes(&reader);
        sst_urdf_report_untaken(&reader);
    }

    free((void *)reader.order.items);
    sst_map_free(&reader.links);
    sst_map_free(&reader.joints);
    sst_map_free(&reader.packages);
    return usable;
}
