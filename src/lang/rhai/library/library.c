// Registering the standard functions, and reading the arguments that select part of a value.
#include "lang/rhai/library/library.h"

// A bit for each type that a letter of a signature accepts; 0 for a mark.
static uint16_t types_of(char letter)
{
    enum { TEXT = 1 << SST_RHAI_STRING, LIST = 1 << SST_RHAI_ARRAY };
    static const uint16_t types[128] = {['*'] = UINT16_MAX,
                                        ['~'] = UINT16_MAX ^ 1 << SST_RHAI_POINTER,
                                        ['b'] = 1 << SST_RHAI_BOOL,
                                        ['i'] = 1 << SST_RHAI_INT,
                                        ['f'] = 1 << SST_RHAI_FLOAT,
                                        ['n'] = 1 << SST_RHAI_INT | 1 << SST_RHAI_FLOAT,
                                        ['c'] = 1 << SST_RHAI_CHAR,
                                        ['s'] = TEXT,
                                        ['t'] = TEXT | 1 << SST_RHAI_CHAR,
                                        ['a'] = LIST,
                                        ['B'] = 1 << SST_RHAI_BLOB,
                                        ['l'] = LIST | 1 << SST_RHAI_BLOB,
                                        ['m'] = 1 << SST_RHAI_MAP,
                                        ['r'] = 1 << SST_RHAI_RANGE,
                                        ['T'] = 1 << SST_RHAI_TIMESTAMP,
                                        ['p'] = 1 << SST_RHAI_POINTER,
                                        ['P'] = 1 << SST_RHAI_POINTER | TEXT};
    return types[letter & 127];
}

static rhai_native read_signature(const rhai_standard *row, const char *signature)
{
    rhai_native native = {.run = row->run, .user = (void *)row, .standard = true};
    memset(native.types, 0xff, sizeof native.types);

    bool optional = false;
    for (; *signature && *signature != ' '; signature++) {
        switch (*signature) {
        case '&':
            native.changes_first = true;
            break;
        case '.':
            native.is_property = true;
            break;
        case '=':
            native.constant_time = true;
            break;
        case '|':
            optional = true;
            break;
        case '+':
            native.most = SIZE_MAX;
            break;
        default:
            SST_ASSERT(types_of(*signature) && native.most < RHAI_MOST_TYPED_ARGUMENTS);
            native.types[native.most++] = types_of(*signature);
            native.least += !optional;
            break;
        }
    }
    return native;
}

static const char *next_word(const char *words)
{
    const char *space = strchr(words, ' ');
    return space ? space + 1 : NULL;
}

void sst_rhai_add_library(sst_rhai *vm)
{
    static const rhai_standard *const tables[] = {
        sst_rhai_list_functions, sst_rhai_string_functions, sst_rhai_map_functions,
        sst_rhai_math_functions, sst_rhai_visit_functions,  sst_rhai_binary_functions,
        sst_rhai_core_functions};

    for (size_t i = 0; i < SST_COUNT(tables); i++) {
        for (const rhai_standard *row = tables[i]; row->names; row++) {
            for (const char *name = row->names; name; name = next_word(name)) {
                rhai_symbol *symbol = sst_rhai_symbol(vm, name, strcspn(name, " "));
                for (const char *signature = row->signatures; signature;
                     signature = next_word(signature)) {
                    sst_rhai_add_native(vm, symbol, read_signature(row, signature));
                }
            }
        }
    }
}

rhai_extent sst_rhai_extent(const sst_rhai_native_call *call, int64_t fewest)
{
    if (call->count > 1 && call->arguments[1].type == SST_RHAI_RANGE) {
        const rhai_range *range = call->arguments[1].range;
        return (rhai_extent){SST_MAX(range->start.integer, 0), sst_rhai_range_count(range, fewest)};
    }
    return (rhai_extent){rhai_integer_or(call, 1, 0), rhai_integer_or(call, 2, INT64_MAX)};
}

rhai_span sst_rhai_selection(const sst_rhai_native_call *call, size_t length)
{
    rhai_extent extent = sst_rhai_extent(call, 1);
    return sst_rhai_span(length, extent.start, extent.count);
}

bool sst_rhai_append(sst_rhai_native_call *call)
{
    return sst_rhai_update(call->vm, RHAI_ADD | RHAI_COMPOUND, call->arguments, call->arguments[1]);
}
