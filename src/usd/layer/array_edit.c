#include "usd/layer/array_edit.h"

// A few bytes of text can ask for any size, and for any amount of shifting.
enum { MAX_GROWTH = 16 << 20, MAX_WORK = 2000 << 20 };

typedef struct {
    sst_type type;
    size_t size; // Of one item.
    sst_text bytes;
    size_t work;
} workpiece;

const int64_t *sst_array_step_literal(const sst_array_step *step)
{
    if (step->action == SST_WRITE_LITERAL || step->action == SST_INSERT_LITERAL) {
        return &step->first;
    }
    bool fills = step->action == SST_MIN_SIZE_FILL || step->action == SST_RESIZE_FILL;
    return fills ? &step->second : NULL;
}

// NULL where the index is outside the array, extended by `slack` items.
static char *item_at(workpiece *w, int64_t index, int64_t slack)
{
    int64_t count = (int64_t)(w->bytes.count / w->size);
    index = index == SST_ARRAY_END ? count : index < 0 ? index + count : index;
    return index >= 0 && index < count + slack ? w->bytes.items + (size_t)index * w->size : NULL;
}

static void resize(workpiece *w, size_t count, const void *fill)
{
    static const char zeros[128];
    sst_name empty = sst_empty_name;
    fill = fill ? fill : sst_type_is_text(w->type) ? (const void *)&empty : zeros;
    while (w->bytes.count < count * w->size) {
        sst_text_append(&w->bytes, fill, w->size);
        w->work += 16 + w->size;
    }
    w->bytes.count = count * w->size;
}

static void move_item(workpiece *w, const sst_array_step *step, const void *literal)
{
    bool inserts = step->action == SST_INSERT_LITERAL || step->action == SST_INSERT_ITEM;
    const char *end = sst_text_room(&w->bytes, w->size);
    const void *from = literal ? literal : item_at(w, step->first, 0);
    char *to = item_at(w, step->action == SST_ERASE ? step->first : step->second, inserts);
    if (!from || !to) {
        return;
    }

    char item[128];
    memcpy(item, from, w->size);
    if (step->action == SST_ERASE) {
        memmove(to, to + w->size, (size_t)(end - to) - w->size);
        w->bytes.count -= w->size;
    } else {
        memmove(to + w->size, to, inserts ? (size_t)(end - to) : 0);
        memcpy(to, item, w->size);
        w->bytes.count += inserts ? w->size : 0;
    }
    w->work += step->action >= SST_INSERT_LITERAL ? (size_t)(end - to) : 0;
}

sst_value sst_array_edit_apply(sst_arena *arena, sst_value edit, sst_value array)
{
    const sst_array_edit *script = edit.data;
    workpiece w = {.type = edit.type, .size = sst_types[edit.type].size};
    if (array.type == edit.type && array.shape == SST_ARRAY) {
        sst_text_append(&w.bytes, sst_value_data(array), array.count * w.size);
    }

    size_t most = (w.bytes.count + MAX_GROWTH) / w.size;
    for (size_t i = 0; i < script->count && w.work <= MAX_WORK; i++) {
        const sst_array_step *step = &script->steps[i];
        const int64_t *index = sst_array_step_literal(step);
        const void *literal = index ? sst_value_item(script->literals, (size_t)*index).data : NULL;
        size_t count = w.bytes.count / w.size;
        if (step->action <= SST_ERASE) {
            move_item(&w, step, literal);
        } else if (step->first >= 0) {
            size_t wanted = (size_t)step->first;
            wanted = step->action == SST_MAX_SIZE ? SST_MIN(wanted, count) : wanted;
            wanted = step->action < SST_RESIZE ? SST_MAX(wanted, count) : wanted;
            w.work += wanted > most ? MAX_WORK + 1 : 0;
            resize(&w, wanted > most ? 0 : wanted, literal);
        }
    }

    sst_value result = {0};
    if (w.work <= MAX_WORK) {
        result = sst_value_make(arena, w.type, SST_ARRAY, w.bytes.items, w.bytes.count / w.size);
    }
    free(w.bytes.items);
    return result;
}
