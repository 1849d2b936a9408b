// Each static function here returns false where the value is not of the type.
#include "serve/live/json_to_usda.h"

#include <math.h>

#include "base/number.h"
#include "usd/layer/usda/usda.h"

static bool print_scalar(sst_text *text, sst_type type, const json_t *value)
{
    if (type == SST_TYPE_BOOL && json_is_boolean(value)) {
        sst_text_add(text, json_is_true(value) ? "true" : "false");
    } else if (type == SST_TYPE_ASSET && json_is_string(value)) {
        sst_print_asset(text, json_string_value(value));
    } else if (sst_type_is_text(type) && json_is_string(value)) {
        sst_print_string(text, json_string_value(value));
    } else if (sst_types[type].width == 1 && json_is_integer(value)) {
        sst_text_format(text, "%lld", json_integer_value(value));
    } else if (sst_types[type].width == 1 && json_is_real(value)) {
        double number = json_real_value(value);
        sst_text_add_double(text, number);
        bool is_integer_type = type <= SST_TYPE_UINT64;
        return !is_integer_type || number == floor(number);
    } else {
        return false;
    }
    return true;
}

// In JSON a matrix is one list of its numbers, by rows. A quaternion has w first, as in usda.
static bool print_element(sst_text *text, sst_type type, const json_t *value)
{
    const sst_type_info *info = &sst_types[type];
    if (info->width <= 1) {
        return print_scalar(text, type, value);
    }
    if (json_array_size(value) != info->width) {
        return false;
    }

    sst_text_add(text, info->rows ? "((" : "(");
    for (size_t i = 0; i < info->width; i++) {
        if (i > 0) {
            bool starts_row = info->rows && i % info->rows == 0;
            sst_text_add(text, starts_row ? "), (" : ", ");
        }
        if (!print_scalar(text, info->component, json_array_get(value, i))) {
            return false;
        }
    }
    sst_text_add(text, info->rows ? "))" : ")");
    return true;
}

static bool print_value(sst_text *text, sst_value kind, const json_t *value)
{
    if (kind.shape != SST_ARRAY) {
        return print_element(text, kind.type, value);
    }
    if (!json_is_array(value)) {
        return false;
    }

    sst_text_add(text, "[");
    for (size_t i = 0; i < json_array_size(value); i++) {
        sst_text_add(text, i ? ", " : "");
        if (!print_element(text, kind.type, json_array_get(value, i))) {
            return false;
        }
    }
    sst_text_add(text, "]");
    return true;
}

const char *sst_json_to_usda(sst_arena *arena, sst_value kind, const json_t *value)
{
    sst_text text = {0};
    const char *usda = NULL;
    if (print_value(&text, kind, value)) {
        usda = sst_arena_format(arena, "%s", sst_text_string(&text));
    }
    free(text.items);
    return usda;
}
