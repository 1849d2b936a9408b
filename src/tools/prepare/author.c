// What a prop has that its source had not: a body, colliders, a physics material and a label.
#include "physics/usd/writer.h"
#include "tools/prepare/prop.h"
#include "usd/layer/specs.h"

// Defines a child, with a number after its name if the asset has one of that name.
static sst_draft add_child(sst_draft parent, const char *name, const char *type)
{
    sst_context *context = parent.layer->context;
    sst_name free_name = sst_name_of(context, name);
    for (int number = 2; sst_spec_find(parent.spec, SST_CHILDREN, free_name); number++) {
        free_name =
            sst_name_of(context, sst_arena_format(&parent.layer->arena, "%s_%d", name, number));
    }
    const sst_path *path = sst_spec_path(context, parent.spec);
    return sst_draft_prim(parent.layer, sst_path_append(context, path, SST_PATH_PRIM, free_name),
                          type);
}

void sst_author_face_normals(sst_draft prim, const sst_mesh *mesh, const uint32_t *faces,
                             size_t face_count, double sign)
{
    sst_vec3 *normals = sst_allocate(face_count, sizeof *normals);
    for (size_t i = 0; i < mesh->triangle_count; i++) {
        sst_vec3 *sum = &normals[faces ? faces[i] : i];
        *sum = sst_add_scaled(*sum, sst_triangle_normal(mesh, i), sign);
    }

    // A face with no area is never seen, but its normal must still be a unit vector.
    for (size_t i = 0; i < face_count; i++) {
        normals[i] = sst_length(normals[i]) > 0 ? sst_unit(normals[i]) : sst_axis(2);
    }

    sst_draft attribute =
        sst_draft_reals(prim, "normal3f[]", "normals", (const double *)normals, face_count);
    sst_draft_note(attribute, "interpolation", SST_TYPE_TOKEN, "uniform");
    free(normals);
}

static const sst_path *add_material(sst_draft root, const sst_substance *substance)
{
    sst_draft material = add_child(root, "PhysicsMaterial", "Material");
    sst_draft_schema(material, "PhysicsMaterialAPI");
    sst_draft_note(material, "displayName", SST_TYPE_STRING, substance->name);
    sst_draft_real(material, "float", "physics:staticFriction", substance->static_friction);
    sst_draft_real(material, "float", "physics:dynamicFriction", substance->dynamic_friction);
    sst_draft_real(material, "float", "physics:restitution", substance->restitution);
    return sst_spec_path(root.layer->context, material.spec);
}

static sst_draft add_collider(sst_draft scope, const char *name, const char *type,
                              const sst_path *material)
{
    sst_draft collider = add_child(scope, name, type);
    sst_draft_schema(collider, "PhysicsCollisionAPI");
    sst_draft_schema(collider, "MaterialBindingAPI");
    sst_draft_text(collider, "uniform token", "purpose", "guide");
    sst_draft_targets(collider, "material:binding:physics", &material, 1);
    return collider;
}

// Each part of a decomposition is a collider of its own, so that every engine uses the same parts.
static void add_colliders(sst_draft root, const sst_fit *fit, const sst_path *material)
{
    sst_draft scope = add_child(root, "Colliders", "Scope");
    if (fit->kind < SST_FIT_HULL) {
        const char *type = sst_shape_types[fit->primitive.form];
        sst_write_primitive(add_collider(scope, type, type, material), &fit->primitive);
        return;
    }

    for (size_t i = 0; i < fit->parts.count; i++) {
        const sst_mesh *part = &fit->parts.items[i];
        const char *name = sst_arena_format(&root.layer->arena, "Hull_%zu", i + 1);
        sst_draft hull =
            add_collider(scope, fit->parts.count > 1 ? name : "Hull", "Mesh", material);
        sst_draft_schema(hull, "PhysicsMeshCollisionAPI");
        sst_draft_text(hull, "uniform token", "physics:approximation", "convexHull");
        sst_write_mesh(hull, part);
        sst_author_face_normals(hull, part, NULL, part->triangle_count, 1);
    }
}

// The inertia is stated, since an engine would work out that of the colliders.
void sst_prop_author_physics(sst_draft root, const sst_prop *prop)
{
    sst_draft_schema(root, "PhysicsRigidBodyAPI");
    sst_draft_schema(root, "PhysicsMassAPI");
    sst_draft_real(root, "float", "physics:mass", prop->mass.mass);
    sst_draft_vector(root, "point3f", "physics:centerOfMass", prop->mass.centre);
    sst_draft_vector(root, "float3", "physics:diagonalInertia", prop->mass.inertia);
    sst_draft_quat(root, "quatf", "physics:principalAxes", prop->mass.axes);
    add_colliders(root, &prop->fit, add_material(root, prop->substance));
}

void sst_prop_author_label(sst_draft root, const char *label)
{
    sst_name name = sst_name_of(root.layer->context, label);
    sst_draft_schema(root, "SemanticsLabelsAPI:class");
    sst_draft labels = sst_draft_attribute(root, "token[]", "semantics:labels:class");
    sst_spec_set(
        root.layer, labels.spec, sst_key_default,
        sst_value_make(&root.layer->arena, SST_TYPE_TOKEN, SST_ARRAY, (const void *)&name, 1));
}
