// Picks the class to compile.
#include "base/file.h"
#include "lang/modelica/front.h"

// The class in the file that has the file's name, or else its only model.
static mo_member *own_model(mo_compiler *c)
{
    const mo_scope *file = c->front->file;
    const char *name = sst_file_name(c->front->options->file);
    mo_member *found = NULL;
    int models = 0;
    for (int i = 0; i < file->members.count; i++) {
        mo_member *member = file->members.items[i];
        const mo_class *definition = member->declared->definition;
        size_t length = strlen(member->name);
        if (file->members.count == 1 ||
            (strncmp(name, member->name, length) == 0 && name[length] == '.')) {
            return member;
        }
        if (mo_is_model_like(definition->restriction) && !definition->partial) {
            found = member;
            models++;
        }
    }

    if (models != 1) {
        mo_fail(c, &mo_rule_class, "the file has %d models, and none has its name", models);
    }
    return found;
}

mo_member *mo_choose_model(mo_compiler *c, const char *class_name)
{
    c->where = (sst_location){c->sources.items[1], 0}; // Source 0 holds the predefined types.
    if (!class_name) {
        return own_model(c);
    }

    // Split the name at its dots, which may also be inside quotes.
    mo_path path = {.where = c->where};
    for (const char *at = class_name;; at++) {
        const char *quote = *at == '\'' ? strchr(at + 1, '\'') : NULL;
        size_t length = quote ? (size_t)(quote + 1 - at) : strcspn(at, ".");
        MO_ADD(c, &path.parts, (mo_part){.name = sst_intern_text(c->names, at, length)});
        at += length;
        if (!*at) {
            break;
        }
    }

    // If the file holds one package, the name may leave that package out.
    mo_scope *scope = c->front->file;
    if (!mo_look_up(c, scope, path.parts.items[0].name) && scope->members.count == 1) {
        scope = mo_package(c, scope->members.items[0]);
    }
    return mo_find_class(c, scope, &path);
}
