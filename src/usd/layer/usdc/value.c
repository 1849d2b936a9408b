// Values in usdc, other than arrays and splines.
#include <math.h>

#include "usd/layer/array_edit.h"
#include "usd/layer/usdc/reader.h"

// What each nested value costs, so that values which share others cannot multiply for long.
enum { NESTED_COST = 256 };

// The least that one item of a dictionary, and of any other list, takes in the file.
enum { LEAST_ENTRY_SIZE = 20, LEAST_ITEM_SIZE = 4 };

static sst_arena *arena_of(const usdc_cursor *in)
{
    return &in->crate->layer->arena;
}

// jump: u64 distance from the jump itself to what follows it. Any values that the following part
// points to may lie in between.
static void jump(usdc_cursor *in)
{
    size_t from = in->at;
    in->at = from + usdc_read(in, 8);
}

// nested: jump; rep
static sst_value read_nested(usdc_cursor *in)
{
    jump(in);
    uint64_t rep = usdc_read(in, 8);
    if (!sst_crate_spend(in->crate, 1, NESTED_COST)) {
        return (sst_value){0};
    }
    return sst_crate_value(in->crate, rep);
}

// dictionary: u64 count; (string of the key, nested)[count]
sst_value sst_crate_read_dictionary(usdc_cursor *in)
{
    SST_VECTOR(sst_entry) entries = {0};
    for (size_t count = sst_crate_read_count(in, LEAST_ENTRY_SIZE); count && !in->crate->failed;
         count--) {
        sst_entry entry = {.key = usdc_read_text(in, SST_TYPE_STRING)};
        entry.value = read_nested(in);
        SST_PUSH(&entries, entry);
    }

    sst_value dictionary =
        sst_dictionary_make(arena_of(in), SST_TYPE_DICTIONARY, entries.items, entries.count);
    free(entries.items);
    return dictionary;
}

static const sst_path *read_prim_path(usdc_cursor *in, bool optional)
{
    const sst_path *path = sst_crate_path(in->crate, usdc_read(in, 4));
    bool fits = path ? path->kind == SST_PATH_PRIM && !path->in_variant : optional;
    if (!fits) {
        sst_crate_fail(in->crate, "the path before byte %zu must name a prim", in->at);
    }
    return path;
}

// reference: string of the asset; path; f64 offset; f64 scale; dictionary
// payload:   string of the asset; path; since 0.8, f64 offset and f64 scale
static sst_arc read_arc(usdc_cursor *in, sst_type type)
{
    sst_arc arc = {.asset = usdc_read_text(in, SST_TYPE_STRING), .retiming = SST_NO_RETIMING};
    arc.prim = read_prim_path(in, true);
    if (type == SST_TYPE_REFERENCE || in->crate->version >= USDC_PAYLOAD_LISTS) {
        arc.retiming.offset = usdc_read_double(in);
        arc.retiming.scale = usdc_read_double(in);
    }
    if (type == SST_TYPE_REFERENCE) {
        arc.custom_data = sst_crate_read_dictionary(in);
    }
    return arc;
}

// Besides texts, paths, arcs and plain numbers, an item may be:
//
// relocate:     path of the source; path of the target
// selection:    string of the variant set; string of the variant
// unregistered: nested
static void read_item(usdc_cursor *in, sst_type type, void *item)
{
    if (sst_type_is_text(type)) {
        *(sst_name *)item = usdc_read_text(in, type);
    } else if (type == SST_TYPE_PATH) {
        *(const sst_path **)item = sst_crate_path(in->crate, usdc_read(in, 4));
    } else if (type == SST_TYPE_REFERENCE || type == SST_TYPE_PAYLOAD) {
        *(sst_arc *)item = read_arc(in, type);
    } else if (type == SST_TYPE_RELOCATES) {
        sst_relocate *relocate = item;
        relocate->source = read_prim_path(in, false);
        relocate->target = read_prim_path(in, true);
    } else if (type == SST_TYPE_SELECTIONS) {
        sst_entry *selection = item;
        selection->key = usdc_read_text(in, SST_TYPE_STRING);
        sst_name variant = usdc_read_text(in, SST_TYPE_STRING);
        selection->value = sst_value_of(arena_of(in), SST_TYPE_STRING, (const void *)&variant);
    } else if (type == SST_TYPE_UNREGISTERED) {
        *(sst_value *)item = read_nested(in);
    } else {
        usdc_read_bytes(in, item, sst_types[type].size);
    }
}

static sst_value read_items(usdc_cursor *in, sst_type type, sst_shape shape, size_t count)
{
    size_t size = sst_types[type].size;
    if (!sst_crate_spend(in->crate, count, size)) {
        count = 0;
    }

    char *items = sst_arena_zeroed(arena_of(in), count, size);
    for (size_t i = 0; i < count; i++) {
        read_item(in, type, items + i * size);
    }
    return (sst_value){(uint8_t)type, (uint8_t)shape, .count = (uint32_t)count, .data = items};
}

// list: u64 count; item[count]
static sst_value read_list(usdc_cursor *in, sst_type type, sst_shape shape)
{
    return read_items(in, type, shape, sst_crate_read_count(in, LEAST_ITEM_SIZE));
}

// list op: u8 flags; a list for each flag of sst_usdc_list_parts that is set
static sst_value read_list_op(usdc_cursor *in, sst_type type)
{
    uint64_t flags = usdc_read(in, 1);
    sst_list_op *op = SST_NEW(arena_of(in), sst_list_op, 1);
    op->is_explicit = flags & USDC_IS_EXPLICIT;

    // An explicit list and edits replace each other, so the last list decides which the op is.
    for (size_t i = 0; i < SST_LIST_EDITS; i++) {
        usdc_list_part part = sst_usdc_list_parts[i];
        if (flags & part.flag) {
            sst_value list = read_list(in, type, SST_LIST);
            op->is_explicit = part.edit == SST_EXPLICIT;
            op->lists[part.edit] = (sst_items){.items = list.data, .count = list.count};
        }
    }
    if (!op->is_explicit) {
        op->lists[SST_EXPLICIT].count = 0;
    }
    return (sst_value){(uint8_t)type, SST_LIST_OP, .count = 1, .data = op};
}

// Before payloads were lists, a prim had one or none.
static sst_value read_one_payload(usdc_cursor *in)
{
    sst_value one = read_items(in, SST_TYPE_PAYLOAD, SST_LIST, 1);
    const sst_arc *arc = one.data;
    bool any = one.count && (*arc->asset || arc->prim);
    return sst_list_op_with(arena_of(in), (sst_value){0}, SST_TYPE_PAYLOAD, SST_EXPLICIT,
                            (sst_items){.items = arc, .count = any});
}

// time samples: nested list of the times; jump; u64 count; rep[count]
static sst_value read_samples(usdc_cursor *in)
{
    sst_value times = read_nested(in);
    jump(in);
    size_t count = sst_crate_read_count(in, 8);
    if (times.type != SST_TYPE_DOUBLE || times.shape > SST_LIST || times.count != count ||
        !sst_crate_spend(in->crate, count, 2 * sizeof(sst_sample))) {
        sst_crate_fail(in->crate, "the time samples at byte %zu do not match their times", in->at);
        return (sst_value){0};
    }

    const double *numbers = sst_value_data(times);
    sst_sample *samples = sst_allocate(count, sizeof *samples);
    for (size_t i = 0; i < count; i++) {
        samples[i] = (sst_sample){numbers[i], sst_crate_value(in->crate, usdc_read(in, 8))};
        if (isnan(numbers[i]) || samples[i].value.type == SST_TYPE_SAMPLES ||
            !samples[i].value.type) {
            sst_crate_fail(in->crate, "the time sample at byte %zu is impossible", in->at);
        }
    }

    sst_value value = sst_samples_make(arena_of(in), samples, count);
    free(samples);
    return value;
}

// program: (head, arguments)*, as 64-bit words. A head has an action in its top byte and a count
// below it, and the arguments of that many steps follow. False where the program is corrupt.
static bool decode_steps(sst_arena *arena, sst_value program, sst_array_edit *edit)
{
    const int64_t *words = sst_value_data(program);
    sst_array_step *steps = SST_NEW(arena, sst_array_step, program.count);
    edit->steps = steps;

    for (size_t at = 0; at < program.count;) {
        uint64_t head = (uint64_t)words[at++];
        sst_array_step step = {.action = (sst_array_action)(head >> USDC_STEP_COUNT_BITS)};
        size_t count = head & ((UINT64_C(1) << USDC_STEP_COUNT_BITS) - 1);
        size_t arity = sst_array_action_is_binary(step.action) ? 2 : 1;
        if (step.action >= SST_ARRAY_ACTIONS || count > (program.count - at) / arity) {
            return false;
        }

        for (; count; count--, at += arity) {
            step.first = words[at];
            step.second = arity == 2 ? words[at + 1] : 0;
            const int64_t *literal = sst_array_step_literal(&step);
            if (literal && (uint64_t)*literal >= edit->literals.count) {
                return false;
            }
            steps[edit->count++] = step;
        }
    }
    return true;
}

// array edit: rep of the array of literals; rep of the program, an array of int64; u8, not used
// An edit at position 0 has no literals and no steps.
static sst_value read_array_edit(usdc_cursor *in, sst_type type)
{
    sst_crate *crate = in->crate;
    sst_array_edit *edit = SST_NEW(arena_of(in), sst_array_edit, 1);
    sst_value program = {.type = SST_TYPE_INT64};
    if (in->at) {
        edit->literals = sst_crate_array(crate, usdc_read(in, 8));
        program = sst_crate_array(crate, usdc_read(in, 8));
    } else {
        edit->literals = sst_crate_array(crate, usdc_make_rep(type, USDC_ARRAY, 0));
    }

    bool fine = edit->literals.type == type && program.type == SST_TYPE_INT64 &&
                sst_crate_spend(crate, program.count, sizeof(sst_array_step)) &&
                decode_steps(arena_of(in), program, edit);
    if (!fine) {
        sst_crate_fail(crate, "the array edit before byte %zu is corrupt", in->at);
    }
    return (sst_value){(uint8_t)type, SST_ARRAY_EDIT, .count = 1, .data = edit};
}

// A number of 64 bits is inline as the 32-bit number of the same kind.
static double widen(sst_type type, uint32_t bits)
{
    if (type == SST_TYPE_INT64) {
        return (int32_t)bits;
    }
    if (type == SST_TYPE_UINT64) {
        return bits;
    }
    float real;
    memcpy(&real, &bits, sizeof real);
    return real;
}

// A value that fits in 32 bits is inline as it is, and a text as an index. A vector, or the
// diagonal of a matrix that has zeros elsewhere, is inline as signed bytes.
static sst_value read_inline(sst_crate *crate, sst_type type, uint32_t bits)
{
    sst_arena *arena = &crate->layer->arena;
    const sst_type_info *info = &sst_types[type];
    if (sst_type_is_text(type)) {
        bool token = type == SST_TYPE_TOKEN || type == SST_TYPE_ASSET;
        sst_name text = token ? sst_crate_token(crate, bits) : sst_crate_string(crate, bits);
        return sst_value_of(arena, type, (const void *)&text);
    }
    if (type == SST_TYPE_DICTIONARY || type == SST_TYPE_BLOCK || type == SST_TYPE_ANIMATION_BLOCK) {
        return (sst_value){.type = (uint8_t)type};
    }
    if (info->size && info->size <= sizeof bits) {
        return sst_value_of(arena, type, &bits);
    }
    if (!info->width || sst_type_is_quaternion(type)) {
        sst_crate_fail(crate, "a value of type %d cannot be inline", (int)type);
        return (sst_value){0};
    }

    sst_any_item item = {0};
    if (info->width == 1) {
        item.numbers[0] = widen(type, bits);
    } else {
        size_t count = info->rows ? info->rows : info->width;
        size_t stride = info->rows + 1U;
        for (size_t i = 0; i < count; i++) {
            item.numbers[i * stride] = (int8_t)(bits >> 8 * i);
        }
    }
    return sst_value_from_reals(arena, type, SST_SINGLE, item.numbers, 1);
}

// Reads a value that is neither inline nor an array.
static sst_value read_stored(usdc_cursor *in, unsigned code)
{
    for (const usdc_container *container = sst_usdc_containers; container->code; container++) {
        if (container->code == code && container->shape == SST_LIST) {
            return read_list(in, container->type, SST_LIST);
        }
        if (container->code == code) {
            return read_list_op(in, container->type);
        }
    }

    switch (code) {
    case SST_TYPE_DICTIONARY:
        return sst_crate_read_dictionary(in);
    case SST_TYPE_SAMPLES:
        return read_samples(in);
    case SST_TYPE_SPLINE:
        return sst_crate_read_spline(in);
    case SST_TYPE_RELOCATES:
        return read_list(in, code, SST_SINGLE);
    case SST_TYPE_SELECTIONS: {
        sst_value list = read_list(in, code, SST_SINGLE);
        return sst_dictionary_make(arena_of(in), code, (sst_entry *)list.data, list.count);
    }
    case USDC_ONE_PAYLOAD:
        return read_one_payload(in);
    case USDC_ANY_VALUE:
        return read_nested(in);
    default:
        if (code > SST_TYPE_ANIMATION_BLOCK || !sst_types[code].size) {
            sst_crate_fail(in->crate, "the value at byte %zu has the unknown type %u", in->at,
                           code);
            return (sst_value){0};
        }
        return read_items(in, code, SST_SINGLE, 1);
    }
}

sst_value sst_crate_value(sst_crate *crate, uint64_t rep)
{
    unsigned code = usdc_rep_code(rep);
    usdc_cursor in = {crate, rep & USDC_PAYLOAD_MASK};
    sst_value value = {0};
    if (crate->failed || !code) {
        return value;
    }

    crate->depth++;
    if (crate->depth > SST_MAX_NESTING) {
        sst_crate_fail(crate, "the value at byte %zu holds itself, or is over %d deep", in.at,
                       SST_MAX_NESTING);
    } else if (rep & USDC_ARRAY_EDIT) {
        value = read_array_edit(&in, code);
    } else if (rep & USDC_ARRAY) {
        value = sst_crate_array(crate, rep);
    } else if (code == USDC_SPECIFIER || code == USDC_VARIABILITY) {
        value = read_inline(crate, SST_TYPE_UINT, (uint32_t)rep);
    } else if (code <= SST_TYPE_ANIMATION_BLOCK &&
               (rep & USDC_INLINE || code == SST_TYPE_BLOCK || code == SST_TYPE_ANIMATION_BLOCK)) {
        value = read_inline(crate, code, (uint32_t)rep);
    } else {
        value = read_stored(&in, code);
    }
    crate->depth--;
    return crate->failed ? (sst_value){0} : value;
}
