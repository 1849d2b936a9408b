// A URDF's visuals, colliders and materials.
#include "geometry/shapes/primitive.h"
#include "physics/urdf/reader.h"

enum {
    MOST_TRIANGLES = 30000000, // Of all shapes together, with a mesh counted for each use.
    MOST_HULLS = 1024          // Of one OBJ file.
};

#define LEAST_SIZE 1e-7 // m

// One <visual> or <collision>.
typedef struct {
    sst_xml_element *element;
    const char *name;
    sst_geometry geometry; // For a mesh, `half` is the scale, and `mesh` is the index of the file.
} urdf_shape;

typedef struct {
    sst_urdf_reader *reader;
    sst_import *import;
    SST_VECTOR(urdf_shape) shapes;
    SST_VECTOR(sst_mesh_file) files;
    sst_map by_filename, by_path; // Indices of files plus one; UINT64_MAX for one that is missing.
    sst_map materials;            // The elements that define them, by name.
    sst_map looks; // Indices plus one, by element, and by the hashes of their values.
    size_t triangles;
} shape_reader;

// ---- Materials ----

static bool defines_material(sst_xml_element *material)
{
    return sst_urdf_child(material, "color") ||
           sst_urdf_text(sst_urdf_child(material, "texture"), "filename");
}

// As in ROS, a material that a visual defines can be named by any other visual.
static void note_material(shape_reader *self, sst_xml_element *material)
{
    const char *name = sst_urdf_text(material, "name");
    if (material && defines_material(material) && name) {
        sst_word *known = sst_urdf_entry(self->reader, &self->materials, name);
        known->pointer = known->pointer ? known->pointer : material;
    }

    // A material that nothing uses has still been read.
    sst_urdf_text(sst_urdf_child(material, "color"), "rgba");
    sst_urdf_text(sst_urdf_child(material, "texture"), "filename");
}

static sst_look read_look(shape_reader *self, sst_xml_element *material)
{
    sst_look look = sst_look_defaults();
    sst_xml_element *colour = sst_urdf_child(material, "color");
    double rgba[4] = {1, 1, 1, 1};
    sst_urdf_numbers(self->reader, colour, "rgba", 3, 4, rgba);
    for (size_t i = 0; i < SST_COUNT(rgba); i++) {
        if (rgba[i] < 0 || rgba[i] > 1) {
            sst_urdf_report(self->reader, colour, &sst_rule_urdf_material,
                            "the colour is clipped to numbers from 0 to 1");
        }
        rgba[i] = sst_clamp(rgba[i], 0, 1);
    }
    look.colour = sst_linear_colour((sst_vec3){rgba[0], rgba[1], rgba[2]});
    look.opacity = rgba[3];

    sst_xml_element *texture = sst_urdf_child(material, "texture");
    const char *filename = sst_urdf_text(texture, "filename");
    const char *path = filename && *filename ? sst_urdf_find(self->reader, texture, filename,
                                                             &sst_rule_texture_dropped)
                                             : NULL;
    if (path) {
        look.maps[SST_COLOUR_MAP] = sst_import_texture_file(self->import, path, texture->where);
    }
    return look;
}

static int add_look(shape_reader *self, sst_xml_element *material)
{
    uint64_t known = sst_map_get(&self->looks, SST_KEY(material), 0).number;
    if (known) {
        return (int)known - 1;
    }

    // Exporters define the same material again in every visual.
    const char *name = sst_urdf_text(material, "name");
    name = name && *name ? name : "material";
    sst_look look = read_look(self, material);
    const double values[] = {look.colour.x, look.colour.y, look.colour.z, look.opacity,
                             look.maps[SST_COLOUR_MAP]};
    sst_word *same = sst_map_at(&self->looks, sst_hash_bytes(values, sizeof values) | 1,
                                sst_hash_bytes(name, strlen(name)));
    if (!same->number) {
        look.label = sst_import_label(self->import, name, material->where);
        same->number = (uint64_t)sst_physics_add_look(self->import->physics, &look) + 1;
    }

    known = same->number;
    sst_map_at(&self->looks, SST_KEY(material), 0)->number = known;
    return (int)known - 1;
}

static int look_of(shape_reader *self, sst_xml_element *visual)
{
    sst_xml_element *material = sst_urdf_child(visual, "material");
    if (!material || defines_material(material)) {
        return material ? add_look(self, material) : SST_NONE;
    }

    const char *name = sst_urdf_text(material, "name");
    if (!name || !*name) {
        return SST_NONE;
    }

    // The first visual that names a missing material stands for its definition from then on.
    sst_word *known = sst_urdf_entry(self->reader, &self->materials, name);
    if (!known->pointer) {
        known->pointer = material;
        sst_urdf_report(self->reader, material, &sst_rule_urdf_material,
                        "the material '%s' is not defined", name);
    }
    return defines_material(known->pointer) ? add_look(self, known->pointer) : SST_NONE;
}

// ---- <geometry> ----

static double read_size(const sst_urdf_reader *reader, sst_xml_element *form, const char *name)
{
    return sst_urdf_required(reader, form, name) ? sst_urdf_number(reader, form, name, NAN) : NAN;
}

// The index of the file that a <mesh> names; SST_NONE after an error.
static int read_filename(shape_reader *self, sst_xml_element *mesh)
{
    sst_urdf_reader *reader = self->reader;
    const char *filename = sst_urdf_required(reader, mesh, "filename");
    if (!filename) {
        return SST_NONE;
    }

    sst_word *known = sst_urdf_entry(reader, &self->by_filename, filename);
    if (!known->number) {
        const char *path = sst_urdf_find(reader, mesh, filename, &sst_rule_missing_mesh);
        sst_word *file = path ? sst_urdf_entry(reader, &self->by_path, path) : NULL;
        if (file && !file->number) {
            SST_PUSH(&self->files, (sst_mesh_file){.path = path, .where = mesh->where});
            file->number = self->files.count;
        }
        known->number = file ? file->number : UINT64_MAX;
    }
    return known->number == UINT64_MAX ? SST_NONE : (int)known->number - 1;
}

// Sets the form and the size. The size is not finite after an error.
static void read_form(shape_reader *self, sst_xml_element *form, sst_geometry *geometry)
{
    const sst_urdf_reader *reader = self->reader;
    geometry->half = (sst_vec3){NAN, NAN, NAN};
    if (sst_equal(form->name, "box")) {
        geometry->form = SST_BOX;
        if (sst_urdf_required(reader, form, "size")) {
            geometry->half = sst_scale(sst_urdf_vector(reader, form, "size", geometry->half), 0.5);
        }
    } else if (sst_equal(form->name, "sphere")) {
        double radius = read_size(reader, form, "radius");
        geometry->form = SST_SPHERE;
        geometry->half = (sst_vec3){radius, radius, radius};
    } else if (sst_equal(form->name, "cylinder") || sst_equal(form->name, "capsule")) {
        double radius = read_size(reader, form, "radius");
        geometry->form = sst_equal(form->name, "capsule") ? SST_CAPSULE : SST_CYLINDER;
        geometry->half = (sst_vec3){radius, radius, read_size(reader, form, "length") / 2};
    } else if (sst_equal(form->name, "mesh")) {
        double scale[3] = {1, 1, 1};
        if (sst_urdf_numbers(reader, form, "scale", 1, 3, scale) == 1) {
            scale[1] = scale[2] = scale[0];
        }
        geometry->form = SST_MESH;
        geometry->mesh = read_filename(self, form);
        if (geometry->mesh != SST_NONE) {
            geometry->half = (sst_vec3){scale[0], scale[1], scale[2]};
        }
    } else {
        sst_urdf_report(reader, form, &sst_rule_urdf_value,
                        "<%s> is not a box, cylinder, sphere, capsule or mesh", form->name);
        sst_urdf_skip(form);
    }
}

static bool has_size(const sst_geometry *geometry)
{
    if (geometry->form == SST_MESH) {
        return sst_smallest(sst_abs(geometry->half)) >= LEAST_SIZE * LEAST_SIZE;
    }
    if (geometry->form == SST_CAPSULE) {
        return geometry->half.x >= LEAST_SIZE && geometry->half.z >= 0;
    }
    return sst_smallest(geometry->half) >= LEAST_SIZE;
}

// A shape with no name of its own is named for its file or its form. On the body of another link it
// also bears its own link's name.
static const char *name_shape(shape_reader *self, const sst_urdf_link *link,
                              const urdf_shape *shape, const char *form)
{
    const char *name = sst_urdf_text(shape->element, "name");
    if (name && *name) {
        return name;
    }

    sst_arena *arena = self->reader->arena;
    name = shape->geometry.form == SST_MESH
               ? sst_file_stem(arena, self->files.items[shape->geometry.mesh].path)
               : form;
    return link->host == link ? name : sst_arena_format(arena, "%.200s_%s", link->name, name);
}

static void read_shape(shape_reader *self, const sst_urdf_link *link, sst_xml_element *element)
{
    urdf_shape shape = {.element = element, .geometry = {.body = link->body, .mesh = SST_NONE}};
    shape.geometry.pose =
        sst_pose_mul(sst_urdf_in_body(link), sst_urdf_origin(self->reader, element));
    sst_urdf_text(element, "name");

    sst_xml_element *geometry = sst_urdf_child(element, "geometry");
    sst_xml_element *form = geometry ? geometry->first : NULL;
    if (!form) {
        sst_urdf_report(self->reader, element, &sst_rule_urdf_shape,
                        "<%s> has no shape, so it is left out", element->name);
        return;
    }

    form->taken = true;
    read_form(self, form, &shape.geometry);
    if (sst_finite(shape.geometry.half) && !has_size(&shape.geometry)) {
        sst_urdf_report(self->reader, form, &sst_rule_urdf_shape,
                        "the %s has no size, so it is left out", form->name);
    } else if (sst_finite(shape.geometry.half)) {
        shape.name = name_shape(self, link, &shape, form->name);
        SST_PUSH(&self->shapes, shape);
    }
}

static void read_shapes(shape_reader *self, const sst_urdf_link *link)
{
    for (sst_xml_element *it = sst_urdf_child(link->element, "visual"); it;
         it = sst_urdf_next(it)) {
        note_material(self, sst_urdf_child(it, "material"));
        read_shape(self, link, it);
    }
    for (sst_xml_element *it = sst_urdf_child(link->element, "collision"); it;
         it = sst_urdf_next(it)) {
        read_shape(self, link, it);
    }
}

// ---- Visuals ----

// As in RViz, a glTF file is turned from y up to z up, and a Collada file's up axis is ignored.
static sst_mat3 stretch_of(const sst_mesh_file *file, sst_vec3 scale)
{
    int up = sst_has_extension(file->path, ".dae") ? SST_NONE : file->up;
    return sst_mat3_mul(sst_mat3_diagonal(scale), sst_upright(up));
}

// A robot that was made for a viewer which obeys that axis comes out in pieces, so it is noted.
static void note_ignored_up_axis(const shape_reader *self)
{
    for (size_t i = 0; i < self->files.count; i++) {
        const sst_mesh_file *file = &self->files.items[i];
        if (file->piece_count && file->up != 2 && sst_has_extension(file->path, ".dae")) {
            sst_report(self->import->findings, &sst_rule_urdf_up_axis, file->where, NULL,
                       "'%s' is the first Collada file whose up axis is not z; as in ROS, no such "
                       "mesh is turned",
                       sst_file_name(file->path));
            return;
        }
    }
}

// Where a point of a primitive lies in its texture. `unit` is the point in a shape of size 2. Each
// flat face shows the whole image, and a round side has the image wrapped about it once.
static void map_point(sst_form form, sst_vec3 unit, sst_vec3 facing, double uv[2])
{
    sst_vec3 lean = sst_abs(facing);
    if (form == SST_BOX || (form == SST_CYLINDER && lean.z > 0.5)) {
        uv[0] = (1 + (lean.x > 0.5 ? unit.y : unit.x)) / 2;
        uv[1] = (1 + (lean.z > 0.5 ? unit.y : unit.z)) / 2;
        return;
    }

    // The angle is measured from that of the triangle, so that no triangle spans the seam.
    double middle = atan2(facing.y, facing.x);
    double aside = hypot(unit.x, unit.y) > 1e-9 ? atan2(unit.y, unit.x) - middle : 0;
    uv[0] = 0.5 + (middle + remainder(aside, 2 * M_PI)) / (2 * M_PI);
    uv[1] = form == SST_SPHERE ? 0.5 + asin(sst_clamp(unit.z, -1, 1)) / M_PI : (1 + unit.z) / 2;
}

// USD's primitives have no texture coordinates, so one with a texture becomes a mesh.
static void make_textured(shape_reader *self, sst_geometry *geometry)
{
    sst_arena scratch = {0};
    sst_vec3 half = geometry->half;
    sst_mesh mesh = sst_primitive_mesh(geometry->form, half, &scratch);
    half.z += geometry->form == SST_CAPSULE ? half.x : 0;

    double *uvs = SST_NEW(&scratch, double, 6 * mesh.triangle_count);
    for (size_t i = 0; i < 3 * mesh.triangle_count; i++) {
        sst_vec3 point = mesh.points[mesh.corners[i]];
        map_point(geometry->form, (sst_vec3){point.x / half.x, point.y / half.y, point.z / half.z},
                  sst_unit(sst_triangle_normal(&mesh, i / 3)), uvs + 2 * i);
    }

    mesh.uvs = uvs;
    self->triangles += mesh.triangle_count;
    geometry->form = SST_MESH;
    geometry->mesh = sst_physics_add_mesh(self->import->physics, &mesh);
    sst_arena_free(&scratch);
}

static void add_visual(shape_reader *self, const urdf_shape *shape)
{
    sst_physics *physics = self->import->physics;
    sst_visual visual = sst_visual_defaults();
    visual.label = sst_import_label(self->import, shape->name, shape->element->where);
    visual.geometry = shape->geometry;
    visual.look = look_of(self, shape->element);
    if (shape->geometry.form == SST_MESH) {
        sst_mesh_file *file = &self->files.items[shape->geometry.mesh];
        sst_mesh_file_add_visuals(self->import, file, stretch_of(file, shape->geometry.half),
                                  &visual);
        return;
    }

    if (visual.look != SST_NONE && physics->scene.looks[visual.look].maps[SST_COLOUR_MAP] >= 0) {
        make_textured(self, &visual.geometry);
    }
    sst_physics_add_visual(physics, &visual);
}

// ---- Colliders ----

// Tools that decompose a shape write its convex parts as the objects of one OBJ file.
static bool holds_parts(const sst_mesh_file *file)
{
    bool parts = sst_has_extension(file->path, ".obj") && file->piece_count <= MOST_HULLS;
    for (size_t i = 0; parts && i < file->piece_count; i++) {
        parts = file->piece_count > 1 && sst_mesh_is_closed(&file->pieces[i].mesh);
    }
    return parts;
}

static void add_hull(shape_reader *self, sst_collider collider, sst_mesh mesh, sst_mat3 stretch)
{
    sst_arena scratch = {0};
    mesh.normals = NULL;
    mesh.uvs = NULL;
    mesh = sst_mesh_placed(&mesh, (sst_affine){.linear = stretch}, &scratch);
    collider.approximation = SST_CONVEX_HULL;
    collider.geometry.mesh = sst_physics_add_mesh(self->import->physics, &mesh);
    if (collider.geometry.mesh != SST_NONE) {
        sst_physics_add_collider(self->import->physics, &collider);
    }
    sst_arena_free(&scratch);
}

static void add_collider(shape_reader *self, const urdf_shape *shape)
{
    sst_collider collider = sst_collider_defaults();
    collider.label = sst_import_label(self->import, shape->name, shape->element->where);
    collider.geometry = shape->geometry;
    if (shape->geometry.form != SST_MESH) {
        sst_physics_add_collider(self->import->physics, &collider);
        return;
    }

    const sst_mesh_file *file = &self->files.items[shape->geometry.mesh];
    sst_mat3 stretch = stretch_of(file, shape->geometry.half);
    if (holds_parts(file)) {
        for (size_t i = 0; i < file->piece_count; i++) {
            add_hull(self, collider, file->pieces[i].mesh, stretch);
        }
    } else if (file->piece_count) {
        sst_arena scratch = {0};
        add_hull(self, collider, sst_mesh_file_whole(file, &scratch), stretch);
        sst_arena_free(&scratch);
    }
}

static void add_all(shape_reader *self)
{
    for (size_t i = 0; i < self->shapes.count; i++) {
        const urdf_shape *shape = &self->shapes.items[i];
        if (shape->geometry.form == SST_MESH) {
            self->triangles += self->files.items[shape->geometry.mesh].triangle_count;
        }
        if (self->triangles > MOST_TRIANGLES) {
            sst_urdf_report(self->reader, shape->element, &sst_rule_import_limit,
                            "the shapes of a URDF may have %d triangles together", MOST_TRIANGLES);
            return;
        }

        if (sst_equal(shape->element->name, "visual")) {
            add_visual(self, shape);
        } else {
            add_collider(self, shape);
        }
    }
}

void sst_urdf_add_shapes(sst_urdf_reader *reader)
{
    shape_reader self = {.reader = reader, .import = reader->import};
    for (sst_xml_element *it = sst_urdf_child(reader->robot, "material"); it;
         it = sst_urdf_next(it)) {
        note_material(&self, it);
    }
    for (size_t i = 0; i < reader->order.count; i++) {
        read_shapes(&self, reader->order.items[i]);
    }

    sst_mesh_files_read(reader->import, self.files.items, self.files.count);
    note_ignored_up_axis(&self);
    add_all(&self);

    free(self.shapes.items);
    free(self.files.items);
    sst_map_free(&self.by_filename);
    sst_map_free(&self.by_path);
    sst_map_free(&self.materials);
    sst_map_free(&self.looks);
}
