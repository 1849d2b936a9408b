// The materials, visuals and colliders of a URDF, and the files of its meshes and textures.
#include "base/number.h"
#include "geometry/shapes/primitive.h"
#include "physics/rules.h"
#include "physics/urdf/writer.h"
#include "physics/usd/writer.h"

// One <visual> or <collision>, before its geometry is known to fit URDF.
typedef struct {
    const char *tag;
    sst_label label;
    int look;
} shape_head;

// ---- Files ----

// Saves a file in the folder of meshes, once for any content, and gives its name there.
static const char *save(sst_urdf_writer *writer, const char *name, const char *extension,
                        const void *bytes, size_t size)
{
    sst_word *known = sst_map_at(&writer->mesh_files, sst_hash_bytes(bytes, size) | 1, size);
    if (known->constant || writer->status) {
        return known->constant ? known->constant : "";
    }
    if (!writer->mesh_folder) {
        sst_physics_report(writer->physics, (sst_label){0}, &sst_rule_physics_format,
                           "a URDF in memory can have no meshes or textures");
        writer->status = SST_ERROR_ARGUMENT;
        return "";
    }

    const char *file = sst_arena_format(&writer->arena, "%s/%s%s", writer->mesh_folder,
                                        sst_identifier(&writer->arena, name), extension);
    int error = sst_file_write_beside(&writer->arena, &file, bytes, size);
    if (error) {
        writer->status = sst_report_io(writer->physics->findings, "write", file, error);
    }
    known->constant = sst_file_name(file);
    return known->constant;
}

static const char *save_texture(sst_urdf_writer *writer, int index)
{
    const sst_texture *texture = &writer->scene->textures[index];
    const char *dot = strrchr(sst_file_name(texture->label.name), '.');
    const char *extension =
        dot ? sst_arena_format(&writer->arena, ".%.8s", sst_identifier(&writer->arena, dot + 1))
            : "";
    return save(writer, sst_file_stem(&writer->arena, texture->label.name), extension,
                texture->bytes, texture->size);
}

// A binary STL: 80 bytes of text, a count, and for each triangle a normal, three points and two
// spare bytes.
static void encode_stl(const sst_mesh *mesh, sst_text *bytes)
{
    uint32_t count = (uint32_t)mesh->triangle_count;
    sst_text_format(bytes, "%-80s", "In metres, from simstage");
    sst_text_append(bytes, &count, sizeof count);
    for (size_t i = 0; i < count; i++) {
        for (size_t k = 0; k < 4; k++) {
            sst_vec3 v = k ? mesh->points[mesh->corners[3 * i + k - 1]]
                           : sst_unit(sst_triangle_normal(mesh, i));
            const float numbers[] = {(float)v.x, (float)v.y, (float)v.z};
            sst_text_append(bytes, numbers, sizeof numbers);
        }
        sst_text_repeat(bytes, '\0', 2);
    }
}

static void put_obj_lines(sst_text *text, const char *keyword, const double *numbers, size_t count,
                          size_t width)
{
    for (size_t i = 0; numbers && i < count * width; i++) {
        char digits[SST_NUMBER_SIZE];
        sst_text_add(text, i % width ? "" : keyword);
        sst_text_add(text, " ");
        sst_text_append(text, digits,
                        (size_t)(sst_print_float(digits, (float)numbers[i]) - digits));
        sst_text_add(text, (i + 1) % width ? "" : "\n");
    }
}

// RViz takes a mesh's texture only from the mesh's own material, so that goes in an MTL file.
static void encode_obj(sst_urdf_writer *writer, const sst_mesh *mesh, int look, sst_text *text)
{
    int texture = look == SST_NONE ? SST_NONE : writer->scene->looks[look].maps[SST_COLOUR_MAP];
    if (texture != SST_NONE) {
        const char *name = sst_identifier(&writer->arena, writer->materials[look]);
        const char *library =
            sst_arena_format(&writer->arena, "newmtl %s\nKd 1 1 1\nd %g\nmap_Kd %s\n", name,
                             writer->scene->looks[look].opacity, save_texture(writer, texture));
        sst_text_format(text, "mtllib %s\nusemtl %s\n",
                        save(writer, name, ".mtl", library, strlen(library)), name);
    }

    size_t corners = 3 * mesh->triangle_count;
    put_obj_lines(text, "v", (const double *)mesh->points, mesh->point_count, 3);
    put_obj_lines(text, "vt", mesh->uvs, corners, 2);
    put_obj_lines(text, "vn", (const double *)mesh->normals, corners, 3);
    for (size_t i = 0; i < corners; i++) {
        sst_text_format(text, "%s %u/", i % 3 ? "" : "f", mesh->corners[i] + 1);
        if (mesh->uvs) {
            sst_text_format(text, "%zu", i + 1);
        }
        if (mesh->normals) {
            sst_text_format(text, "/%zu", i + 1);
        }
        sst_text_add(text, i % 3 == 2 ? "\n" : "");
    }
}

// Only a visual with normals or texture coordinates needs more than STL has.
static const char *save_mesh(sst_urdf_writer *writer, shape_head head, int body,
                             const sst_mesh *mesh)
{
    bool shaded = sst_equal(head.tag, "visual") && (mesh->normals || mesh->uvs);
    sst_text bytes = {0};
    if (shaded) {
        encode_obj(writer, mesh, head.look, &bytes);
    } else {
        encode_stl(mesh, &bytes);
    }

    const char *link = writer->links[body].name;
    const char *name = sst_starts_with(head.label.name, link)
                           ? head.label.name
                           : sst_arena_format(&writer->arena, "%s_%s", link, head.label.name);
    const char *file = save(writer, name, shaded ? ".obj" : ".stl", bytes.items, bytes.count);
    free(bytes.items);
    return sst_arena_format(&writer->arena, "%s/%s", writer->mesh_prefix, file);
}

// ---- Elements ----

// Writes a box, a round sphere, a cylinder, or else `mesh`.
static void write_element(sst_urdf_writer *writer, shape_head head, sst_geometry geometry,
                          const sst_mesh *mesh)
{
    sst_text *text = &writer->links[geometry.body].shapes;
    sst_text_format(text, "    <%s", head.tag);
    sst_urdf_put_text(text, "name", sst_urdf_unique(writer, 's', head.label.name));
    sst_text_add(text, ">\n");
    sst_urdf_put_origin(text, "      ", sst_urdf_in_link(writer, geometry.body, geometry.pose));

    sst_text_add(text, "      <geometry>\n        <");
    if (mesh) {
        sst_text_add(text, "mesh");
        sst_urdf_put_text(text, "filename", save_mesh(writer, head, geometry.body, mesh));
    } else if (geometry.form == SST_BOX) {
        sst_text_add(text, "box");
        sst_urdf_put_vector(text, "size", sst_scale(geometry.half, 2));
    } else {
        sst_text_add(text, geometry.form == SST_SPHERE ? "sphere" : "cylinder");
        sst_urdf_put_numbers(text, "radius", &geometry.half.x, 1);
    }
    if (!mesh && geometry.form == SST_CYLINDER) {
        sst_urdf_put_numbers(text, "length", &(double){2 * geometry.half.z}, 1);
    }
    sst_text_add(text, "/>\n      </geometry>\n");

    if (head.look != SST_NONE) {
        sst_text_add(text, "      <material");
        sst_urdf_put_text(text, "name", writer->materials[head.look]);
        sst_text_add(text, "/>\n");
    }
    sst_text_format(text, "    </%s>\n", head.tag);
}

// A capsule is exactly a cylinder and two spheres.
static void write_capsule(sst_urdf_writer *writer, shape_head head, sst_geometry capsule)
{
    sst_geometry part = capsule;
    part.form = SST_CYLINDER;
    if (capsule.half.z > 0) {
        write_element(writer, head, part, NULL);
    }

    part.form = SST_SPHERE;
    for (int end = -1; end <= 1; end += 2) {
        part.pose.position = sst_pose_apply(capsule.pose, (sst_vec3){0, 0, end * capsule.half.z});
        write_element(writer, head, part, NULL);
    }
}

// A plane becomes the top of a slab. One that has no size gets 100 m.
static sst_geometry slab_under(sst_geometry plane)
{
    const double half_thickness = 0.05;
    const double half_width = 50;
    plane.form = SST_BOX;
    plane.half = (sst_vec3){plane.half.x > 0 ? plane.half.x : half_width,
                            plane.half.y > 0 ? plane.half.y : half_width, half_thickness};
    plane.pose.position = sst_pose_apply(plane.pose, (sst_vec3){0, 0, -half_thickness});
    return plane;
}

static void write_primitive(sst_urdf_writer *writer, shape_head head, sst_geometry geometry)
{
    if (geometry.form == SST_CAPSULE) {
        write_capsule(writer, head, geometry);
    } else if (geometry.form == SST_PLANE) {
        sst_urdf_lose(writer, true, head.label, "a plane, which becomes a slab");
        write_element(writer, head, slab_under(geometry), NULL);
    } else if (geometry.form == SST_CONE || sst_is_ellipsoid(&geometry)) {
        sst_arena scratch = {0};
        sst_mesh mesh = sst_primitive_mesh(geometry.form, geometry.half, &scratch);
        write_element(writer, head, geometry, &mesh);
        sst_arena_free(&scratch);
    } else {
        write_element(writer, head, geometry, NULL);
    }
}

// A collider is written as the shapes with which it collides, such as the parts of a decomposition.
static void write_collider(sst_urdf_writer *writer, const sst_collider *collider)
{
    sst_label label = collider->label;
    if (!collider->enabled || collider->trigger) {
        sst_urdf_lose(writer, collider->enabled, label, "a trigger");
        return;
    }
    sst_urdf_lose(writer, collider->material != SST_NONE || collider->patch_radius > 0, label,
                  "a collider's friction and restitution");

    shape_head head = {"collision", label, SST_NONE};
    sst_cooked cooked = sst_collider_cook(writer->physics, collider);
    if (collider->geometry.form != SST_MESH) {
        write_primitive(writer, head, collider->geometry);
    } else if (cooked.geometry.form != SST_MESH) {
        write_primitive(writer, head, cooked.geometry);
    } else if (cooked.surface) {
        sst_urdf_lose(writer, true, label, "the choice that a mesh collides as more than its hull");
        write_element(writer, head, cooked.geometry, cooked.surface);
    } else {
        for (size_t i = 0; i < cooked.hulls.count; i++) {
            write_element(writer, head, cooked.geometry, &cooked.hulls.items[i]);
        }
    }
}

static void write_material(sst_urdf_writer *writer, const sst_look *look, const char *name)
{
    sst_text *text = writer->text;
    int texture = look->maps[SST_COLOUR_MAP];
    sst_vec3 colour = texture == SST_NONE ? sst_srgb_colour(look->colour) : (sst_vec3){1, 1, 1};
    double rgba[] = {colour.x, colour.y, colour.z, look->opacity};
    for (size_t i = 0; i < SST_COUNT(rgba); i++) {
        rgba[i] = round(sst_clamp(rgba[i], 0, 1) * 1e5) / 1e5;
    }

    sst_text_add(text, "  <material");
    sst_urdf_put_text(text, "name", name);
    sst_text_add(text, ">\n    <color");
    sst_urdf_put_numbers(text, "rgba", rgba, 4);
    if (texture != SST_NONE) {
        sst_text_add(text, "/>\n    <texture");
        sst_urdf_put_text(text, "filename",
                          sst_arena_format(&writer->arena, "%s/%s", writer->mesh_prefix,
                                           save_texture(writer, texture)));
    }
    sst_text_add(text, "/>\n  </material>\n");

    bool richer = look->metallic > 0 || sst_largest(look->emission) > 0;
    for (int map = SST_COLOUR_MAP + 1; map < SST_MAPS; map++) {
        richer |= look->maps[map] != SST_NONE;
    }
    sst_urdf_lose(writer, richer, look->label,
                  "a material's metal, glow or maps other than colour");
}

void sst_urdf_write_shapes(sst_urdf_writer *writer)
{
    const sst_scene *scene = writer->scene;
    writer->materials = SST_NEW(&writer->arena, const char *, scene->look_count);
    for (size_t i = 0; i < scene->look_count; i++) {
        writer->materials[i] = sst_urdf_unique(writer, 'm', scene->looks[i].label.name);
        write_material(writer, &scene->looks[i], writer->materials[i]);
    }

    for (const sst_visual *it = scene->visuals; it < scene->visuals + scene->visual_count; it++) {
        shape_head head = {"visual", it->label, it->look};
        if (it->visible && it->geometry.form != SST_MESH) {
            write_primitive(writer, head, it->geometry);
        } else if (it->visible && scene->meshes[it->geometry.mesh].triangle_count) {
            write_element(writer, head, it->geometry, &scene->meshes[it->geometry.mesh]);
        }
    }

    for (size_t i = 0; i < scene->collider_count; i++) {
        write_collider(writer, &scene->colliders[i]);
    }
}
