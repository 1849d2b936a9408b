// Splitting the specs of a flattened stage among the layers that are meant for them.
#include "tools/layout/layout.h"
#include "usd/layer/specs.h"

// The stores that lie in the parts' own layers.
enum {
    ENTRY_STORE = SST_OWN_STORE + SST_ENTRY,
    BASE_STORE = SST_OWN_STORE + SST_BASE,
    PHYSICS_STORE = SST_OWN_STORE + SST_PHYSICS
};

// Where the specs of one tree go. The tree is a root prim, or a prototype.
typedef struct {
    sst_restructuring *layout;
    const sst_layer *flat;
    sst_map *hashes;      // A prototype's hash, by prototype; its store, by (prototype, root).
    const sst_path *root; // The root prim under which the tree is used.
    const sst_path *top;  // The top of the tree, in `flat`.
    sst_layer *layers[SST_PARTS];
    const sst_path *roots[SST_PARTS]; // The path that `top` has in each of the layers.
} tree_split;

static bool starts_with_any(const char *name, const char *const *prefixes)
{
    while (*prefixes && !sst_starts_with(name, *prefixes)) {
        prefixes++;
    }
    return *prefixes != NULL;
}

bool sst_is_physics_schema(const char *name)
{
    return name && starts_with_any(
                       name, (const char *[]){"Physics", "Physx", "Mjc", "Newton", "Isaac", NULL});
}

bool sst_is_physics_property(const char *name)
{
    return starts_with_any(name, (const char *[]){"physics:", "physx",
                                                  "drive:", "limit:", "state:", "mjc:", "newton:",
                                                  "isaac:", "material:binding:physics", NULL});
}

bool sst_spec_has_physics(const sst_spec *spec)
{
    bool found = sst_is_physics_schema(spec->type_name);
    sst_items schemas = sst_spec_items(spec, sst_key_apiSchemas);
    for (size_t i = 0; i < schemas.count; i++) {
        found |= sst_is_physics_schema(((const sst_name *)schemas.items)[i]);
    }
    for (const sst_spec *property = sst_spec_first(spec, SST_PROPERTIES); property;
         property = property->next) {
        found |= sst_is_physics_property(property->name);
    }
    return found;
}

static bool has_type(const sst_spec *spec, const char *type)
{
    return spec->type_name && sst_equal(spec->type_name, type);
}

static bool is_program(const sst_spec *spec)
{
    sst_items schemas = sst_spec_items(spec, sst_key_apiSchemas);
    bool found = false;
    for (size_t i = 0; i < schemas.count; i++) {
        found |= sst_equal(((const sst_name *)schemas.items)[i], "LunCoProgramAPI");
    }
    return found;
}

bool sst_is_all_physics(const sst_spec *spec)
{
    return sst_is_physics_schema(spec->type_name) ||
           (has_type(spec, "Material") && sst_spec_has_physics(spec) &&
            !sst_spec_first(spec, SST_CHILDREN));
}

static bool is_shape(const sst_spec *spec)
{
    for (const sst_spec *property = sst_spec_first(spec, SST_PROPERTIES);
         property && !spec->type_name; property = property->next) {
        if (sst_equal(property->name, "points")) {
            return true;
        }
    }
    return has_type(spec, "Mesh") || has_type(spec, "TetMesh") || has_type(spec, "Points") ||
           has_type(spec, "NurbsPatch") ||
           (spec->type_name && sst_ends_with(spec->type_name, "Curves"));
}

// Whether one of the property's targets or connections lies outside `top`.
static bool has_path_outside(const sst_spec *property, const sst_path *top)
{
    sst_items paths = sst_spec_paths(property);
    for (size_t i = 0; i < paths.count; i++) {
        if (!sst_path_within(((const sst_path *const *)paths.items)[i], top)) {
            return true;
        }
    }
    return false;
}

// A shape or a material on its way to a store.
typedef struct {
    int store;
    const sst_path *top; // NULL where nothing is being stored.
} stored_tree;

// Whether a child or a property goes to the store with its shape or material.
static bool goes_to_store(stored_tree stored, const sst_spec *spec)
{
    if (!stored.top) {
        return false;
    }
    if (spec->kind == SST_SPEC_PRIM && stored.store == SST_SHAPES) {
        return has_type(spec, "GeomSubset");
    }
    if (spec->kind == SST_SPEC_PRIM) {
        return !sst_spec_field(spec, sst_key_references) && !sst_is_all_physics(spec);
    }

    bool placing = starts_with_any(
        spec->name, (const char *[]){"xformOp", "visibility", "purpose", "material:binding", NULL});
    return !sst_is_physics_property(spec->name) && !has_path_outside(spec, stored.top) &&
           !(stored.store == SST_SHAPES && placing);
}

static uint64_t stored_tree_hash(stored_tree stored, const sst_spec *spec)
{
    uint64_t hash = SST_KEY(spec->type_name);
    for (unsigned family = SST_CHILDREN; family <= SST_PROPERTIES; family++) {
        for (const sst_spec *part = sst_spec_first(spec, family); part; part = part->next) {
            if (goes_to_store(stored, part)) {
                hash += sst_hash_pair(SST_KEY(part->name), family == SST_CHILDREN
                                                               ? stored_tree_hash(stored, part)
                                                               : sst_spec_hash(part, stored.top));
            }
        }
    }
    return hash;
}

static void copy_to_store(sst_layer *layer, sst_spec *to, stored_tree stored, const sst_spec *spec,
                          const sst_path *entry)
{
    to->specifier = spec->specifier;
    to->type_name = spec->type_name;
    for (const sst_spec *part = sst_spec_first(spec, SST_PROPERTIES); part; part = part->next) {
        if (goes_to_store(stored, part)) {
            sst_spec_copy(layer, to, part, (sst_rebasing){stored.top, entry});
        }
    }
    for (const sst_spec *part = sst_spec_first(spec, SST_CHILDREN); part; part = part->next) {
        if (goes_to_store(stored, part)) {
            copy_to_store(layer, sst_spec_like(layer, to, part), stored, part, entry);
        }
    }
}

// Adds an empty entry to a store, under `name` with a number if that is taken.
static const sst_path *new_entry(sst_restructuring *layout, int which, const char *name)
{
    sst_store *store = &layout->stores[which];
    sst_context *context = store->layer->context;
    sst_word *count = sst_map_at(&layout->names_taken, SST_KEY(store), SST_KEY(name));
    sst_name free_name;
    do {
        const char *number =
            count->number ? sst_arena_format(&layout->arena, "_%zu", (size_t)count->number) : "";
        free_name = sst_name_of(
            context, sst_arena_format(&layout->arena, "%s%s%s", name, store->suffix, number));
        count->number++;
    } while (sst_spec_find(store->scope, SST_CHILDREN, free_name));

    sst_spec *entry = sst_spec_add(store->layer, store->scope, SST_SPEC_PRIM, free_name);
    entry->specifier = which == PHYSICS_STORE ? SST_OVER : SST_DEF;
    return sst_spec_path(context, entry);
}

static sst_spec *spec_in(const tree_split *split, int part, const sst_path *path)
{
    return sst_layer_prim(split->layers[part], sst_path_rebase(split->flat->context, path,
                                                               split->top, split->roots[part]));
}

static void add_store_reference(const tree_split *split, int part, const sst_path *path, int store,
                                const sst_path *entry)
{
    const sst_store *to = &split->layout->stores[store];
    sst_arc arc = {
        sst_name_of(split->flat->context, to->layer == split->layers[part] ? "" : to->file), entry,
        .retiming = SST_NO_RETIMING};
    sst_spec_prepend(split->layers[part], spec_in(split, part, path), sst_key_references,
                     SST_TYPE_REFERENCE, &arc, 1);
}

static void send_to_store(const tree_split *split, stored_tree stored, const sst_spec *spec)
{
    sst_restructuring *layout = split->layout;
    sst_store *store = &layout->stores[stored.store];

    // Materials are told apart by their names too, since people know them by their names.
    uint64_t hash =
        stored_tree_hash(stored, spec) + (stored.store == SST_MATERIALS ? SST_KEY(spec->name) : 0);
    const sst_path *entry = sst_map_get(&layout->stored, SST_KEY(store), hash).constant;
    if (!entry) {
        entry = new_entry(layout, stored.store, spec->name);
        sst_map_at(&layout->stored, SST_KEY(store), hash)->constant = entry;
        copy_to_store(store->layer, sst_layer_find(store->layer, entry), stored, spec, entry);
    }
    add_store_reference(split, SST_BASE, stored.top, stored.store, entry);
}

static const sst_spec *prototype_of(const tree_split *split, const sst_spec *spec)
{
    sst_items arcs = sst_spec_items(spec, sst_key_references);
    return arcs.count ? sst_layer_find(split->flat, ((const sst_arc *)arcs.items)->prim) : NULL;
}

static uint64_t prototype_hash(const tree_split *split, const sst_spec *prototype);

static uint64_t tree_hash(const tree_split *split, const sst_spec *spec, const sst_path *top)
{
    const sst_spec *prototype = prototype_of(split, spec);
    uint64_t hash = sst_spec_hash(spec, top);

    // A nested instance counts by its prototype's contents, and not by that prototype's path.
    if (prototype) {
        hash += prototype_hash(split, prototype) -
                sst_field_hash(sst_spec_field(spec, sst_key_references), top);
    }
    for (unsigned family = SST_CHILDREN; family <= SST_PROPERTIES; family++) {
        for (const sst_spec *child = sst_spec_first(spec, family); child; child = child->next) {
            hash += sst_hash_pair(SST_KEY(child->name), tree_hash(split, child, top));
        }
    }
    return hash;
}

static uint64_t prototype_hash(const tree_split *split, const sst_spec *prototype)
{
    uint64_t hash = sst_map_get(split->hashes, SST_KEY(prototype), 0).number;
    if (!hash) {
        hash = tree_hash(split, prototype, sst_spec_path(split->flat->context, prototype));
        sst_map_at(split->hashes, SST_KEY(prototype), 0)->number = hash;
    }
    return hash;
}

static void split_children(const tree_split *split, const sst_spec *spec, const sst_path *path,
                           stored_tree stored);

// Whether a path under `spec`, other than one of physics, leads outside both its prototype and
// `scope`, which may be NULL.
static bool escapes(const tree_split *split, const sst_spec *spec, const sst_path *prototype,
                    const sst_path *scope)
{
    const sst_spec *inner = prototype_of(split, spec);
    bool found = inner && escapes(split, inner, sst_spec_path(split->flat->context, inner), scope);
    for (const sst_spec *child = sst_spec_first(spec, SST_PROPERTIES); child && !found;
         child = child->next) {
        found = !sst_is_physics_property(child->name) && has_path_outside(child, prototype) &&
                (!scope || has_path_outside(child, scope));
    }
    for (const sst_spec *child = sst_spec_first(spec, SST_CHILDREN); child && !found;
         child = child->next) {
        found = escapes(split, child, prototype, scope);
    }
    return found;
}

// A prototype must be stored where its paths can reach their targets.
static int choose_store(const tree_split *split, const sst_spec *prototype)
{
    const sst_path *path = sst_spec_path(split->flat->context, prototype);
    if (!escapes(split, prototype, path, NULL)) {
        return SST_PROTOTYPES;
    }
    return escapes(split, prototype, path, split->root) ? ENTRY_STORE : BASE_STORE;
}

static int store_for(const tree_split *split, const sst_spec *prototype)
{
    int store = (int)sst_map_get(split->hashes, SST_KEY(prototype), SST_KEY(split->root)).number;
    if (!store) {
        store = choose_store(split, prototype);
        sst_map_at(split->hashes, SST_KEY(prototype), SST_KEY(split->root))->number =
            (uint64_t)store;
    }

    // A prototype nested in one of the entry layer must be in that layer too.
    bool in_entry = split->layers[SST_BASE] == split->layout->stores[ENTRY_STORE].layer;
    return store == BASE_STORE && in_entry ? ENTRY_STORE : store;
}

// No layer can override the inside of an instance, so the instance's physics is a second reference.
static void split_instance(const tree_split *split, const sst_spec *spec, const sst_path *path,
                           const sst_spec *prototype)
{
    sst_restructuring *layout = split->layout;
    int which = store_for(split, prototype);
    const sst_store *store = &layout->stores[which];
    uint64_t hash = prototype_hash(split, prototype);

    // Split each distinct prototype once.
    const tree_split *inner = sst_map_get(&layout->stored, SST_KEY(store), hash).constant;
    if (!inner) {
        const sst_path *entry = new_entry(layout, which, spec->name);
        tree_split made = {
            .layout = layout,
            .flat = split->flat,
            .hashes = split->hashes,
            .root = split->root,
            .top = sst_spec_path(split->flat->context, prototype),
            .layers = {store->layer, store->layer, layout->stores[PHYSICS_STORE].layer},
            .roots = {entry, entry, new_entry(layout, PHYSICS_STORE, spec->name)}};
        inner = sst_arena_copy(&layout->arena, &made, sizeof made);
        sst_map_at(&layout->stored, SST_KEY(store), hash)->constant = inner;
        split_children(inner, prototype, inner->top, (stored_tree){0});
    }

    add_store_reference(split, which == ENTRY_STORE ? SST_ENTRY : SST_BASE, path, which,
                        inner->roots[SST_BASE]);
    if (sst_layer_find(inner->layers[SST_PHYSICS], inner->roots[SST_PHYSICS])->families) {
        add_store_reference(split, SST_PHYSICS, path, PHYSICS_STORE, inner->roots[SST_PHYSICS]);
    }
}

static void split_schemas(const tree_split *split, const sst_spec *spec, const sst_path *path)
{
    sst_items all = sst_spec_items(spec, sst_key_apiSchemas);
    sst_name *chosen = SST_NEW(&split->layout->arena, sst_name, all.count);
    for (int part = SST_BASE; part <= SST_PHYSICS; part++) {
        size_t count = 0;
        for (size_t i = 0; i < all.count; i++) {
            chosen[count] = ((const sst_name *)all.items)[i];
            count += sst_is_physics_schema(chosen[count]) == (part == SST_PHYSICS);
        }
        if (count) {
            sst_spec_prepend(split->layers[part], spec_in(split, part, path), sst_key_apiSchemas,
                             SST_TYPE_TOKEN, (const void *)chosen, count);
        }
    }
}

// Isaac Sim's validator wants a Scope named Meshes or Visuals hidden, so such a Scope becomes an
// Xform and stays visible. A Scope with a program keeps its type, since only on a Scope does a
// program belong to the parent.
static sst_name type_for(const tree_split *split, const sst_spec *spec)
{
    bool reserved = has_type(spec, "Scope") && !is_program(spec) &&
                    (sst_equal(spec->name, "Meshes") || sst_equal(spec->name, "Visuals"));
    return reserved ? sst_name_of(split->flat->context, "Xform") : spec->type_name;
}

static int part_for_property(const tree_split *split, const sst_spec *property)
{
    if (sst_is_physics_property(property->name)) {
        return SST_PHYSICS;
    }

    // A path cannot lead out of a reference, so a path to another root prim is in the entry layer.
    return has_path_outside(property, split->top) ? SST_ENTRY : SST_BASE;
}

// `stored` is the shape or material above this prim that has gone to a store, if there is one.
static void split_prim(const tree_split *split, const sst_spec *spec, const sst_path *path,
                       stored_tree stored)
{
    const sst_spec *prototype = prototype_of(split, spec);
    if (sst_is_all_physics(spec) && !prototype && !sst_spec_first(spec, SST_CHILDREN)) {
        sst_spec_copy_all(split->layers[SST_PHYSICS], spec_in(split, SST_PHYSICS, path)->parent,
                          spec, (sst_rebasing){split->top, split->roots[SST_PHYSICS]});
        return;
    }

    // The specifier and the type. A shape or a material gets its type from the store.
    sst_spec *own = spec_in(split, SST_BASE, path);
    if (!goes_to_store(stored, spec)) {
        own->specifier = spec->specifier;
        bool storable = !prototype && (is_shape(spec) || has_type(spec, "Material"));
        stored.store = is_shape(spec) ? SST_SHAPES : SST_MATERIALS;
        stored.top = storable ? path : NULL;
        own->type_name = storable ? NULL : type_for(split, spec);
        if (storable) {
            send_to_store(split, stored, spec);
        }
    }

    // The metadata and the properties.
    for (const sst_field *field = spec->fields; field; field = field->next) {
        if (field->key == sst_key_primOrder) {
            sst_spec_set(split->layers[SST_ENTRY], spec_in(split, SST_ENTRY, path), field->key,
                         field->value);
        } else if (field->key != sst_key_apiSchemas && field->key != sst_key_references) {
            sst_spec_set(split->layers[SST_BASE], own, field->key, field->value);
        }
    }

    split_schemas(split, spec, path);
    for (const sst_spec *property = sst_spec_first(spec, SST_PROPERTIES); property;
         property = property->next) {
        if (!goes_to_store(stored, property)) {
            int part = part_for_property(split, property);
            sst_spec_copy(split->layers[part], spec_in(split, part, path), property,
                          (sst_rebasing){split->top, split->roots[part]});
        }
    }

    if (prototype) {
        split_instance(split, spec, path, prototype);
    }
    split_children(split, spec, path, stored);
}

static void split_children(const tree_split *split, const sst_spec *spec, const sst_path *path,
                           stored_tree stored)
{
    for (const sst_spec *child = sst_spec_first(spec, SST_CHILDREN); child; child = child->next) {
        split_prim(split, child,
                   sst_path_append(split->flat->context, path, SST_PATH_PRIM, child->name), stored);
    }
}

sst_parts sst_layout_split(sst_restructuring *layout, const sst_layer *flat)
{
    sst_parts parts;
    sst_map hashes = {0};
    for (size_t i = 0; i < SST_PARTS; i++) {
        parts.layers[i] = sst_restructuring_layer(layout);
    }

    const sst_field *order = sst_spec_field(flat->root, sst_key_primOrder);
    if (order) {
        sst_spec_set(parts.layers[SST_BASE], parts.layers[SST_BASE]->root, order->key,
                     order->value);
    }

    for (const sst_spec *spec = sst_spec_first(flat->root, SST_CHILDREN); spec; spec = spec->next) {
        const sst_path *path = sst_spec_path(flat->context, spec);
        tree_split root = {
            .layout = layout,
            .flat = flat,
            .hashes = &hashes,
            .root = path,
            .top = path,
            .layers = {parts.layers[SST_ENTRY], parts.layers[SST_BASE], parts.layers[SST_PHYSICS]},
            .roots = {path, path, path}};

        // A root prim that the stage lacks is a prototype, which is split with its instances.
        if (sst_stage_prim(layout->stage, path)) {
            split_prim(&root, spec, path, (stored_tree){0});
        }
    }
    sst_map_free(&hashes);
    return parts;
}
