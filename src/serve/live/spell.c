#include "serve/live/spell.h"

#include <math.h>

#include "base/number.h"
#include "usd/layer/usda/usda.h"

static bool spell_item(sst_text *text, sst_type type, const json_t *value)
{
    if (type == SST_TYPE_BOOL && json_is_boolean(value)) {
        sst_text_add(text, json_is_true(value) ? "true" : "false");
    } else if (sst_type_is_text(type) && json_is_string(value)) {
        (type == SST_TYPE_ASSET ? sst_print_asset : sst_print_string)(text,
                                                                      json_string_value(value));
    } else if (sst_types[type].width == 1 && json_is_integer(value)) {
        sst_text_format(text, "%lld", json_integer_value(value));
    } else if (sst_types[type].width == 1 && json_is_real(value)) {
        double number = json_real_value(value);
        sst_text_add_double(text, number);
        return type > SST_TYPE_UINT64 || number == floor(number);
    } else {
        return false;
    }
    return true;
}

// A matrix is its numbers in one list, by rows; a quaternion has w first, as usda does.
static bool spell_tuple(sst_text *text, sst_type type, const json_t *value)
{
    const sst_type_info *info = &sst_types[type];
    if (info->width <= 1) {
        return spell_item(text, type, value);
    }
    bool fine = json_array_size(value) == info->width;
    sst_text_add(text, info->rows ? "((" : "(");
    for (size_t i = 0; fine && i < info->width; i++) {
        sst_text_add(text, !i ? "" : info->rows && i % info->rows == 0 ? "), (" : ", ");
        fine = spell_item(text, info->component, json_array_get(value, i));
    }
    sst_text_add(text, info->rows ? "))" : ")");
    return fine;
}

const char *sst_spell_json(sst_arena *arena, sst_value kind, const json_t *value)
{
    sst_text text = {0};
    bool listed = kind.shape == SST_ARRAY;
    bool fine = listed ? json_is_array(value) : spell_tuple(&text, kind.type, value);
    for (size_t i = 0; fine && listed && i < json_array_size(value); i++) {
        sst_text_add(&text, i ? ", " : "");
        fine = spell_tuple(&text, kind.type, json_array_get(value, i));
    }
    const char *spelling = sst_arena_format(arena, listed ? "[%s]" : "%s", sst_text_string(&text));
    free(text.items);
    return fine ? spelling : NULL;
}
