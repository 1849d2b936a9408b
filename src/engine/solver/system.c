#include "engine/solver/system.h"

void sst_system_begin(sst_system *system, int size)
{
    sst_arena_rewind(&system->scratch, (sst_arena){0});
    system->size = size;
    system->impulse = SST_NEW(&system->scratch, sst_vec6, (size_t)size);
    system->change = SST_NEW(&system->scratch, sst_vec6, (size_t)size);
    system->masses.count = 0;
    system->rows.count = 0;
    system->terms.count = 0;
}

void sst_system_free(sst_system *system)
{
    free(system->masses.items);
    free(system->rows.items);
    free(system->terms.items);
    sst_arena_free(&system->scratch);
}

sst_row *sst_system_add_row(sst_system *system, sst_row_kind kind)
{
    static const sst_row empty = {.unknown = -1, .floor = -INFINITY, .cap = INFINITY};
    SST_PUSH(&system->rows, empty);
    sst_row *row = &system->rows.items[system->rows.count - 1];
    row->kind = kind;
    row->first = (uint32_t)system->terms.count;
    return row;
}

sst_term *sst_system_term(sst_system *system, int block)
{
    sst_row *row = &system->rows.items[system->rows.count - 1];
    SST_ASSERT(row->first + row->count == system->terms.count);
    for (size_t i = system->terms.count; i-- > row->first;) {
        if (system->terms.items[i].block == block) {
            return &system->terms.items[i];
        }
    }

    static const sst_term empty = {0};
    SST_PUSH(&system->terms, empty);
    row->count++;
    sst_term *term = &system->terms.items[system->terms.count - 1];
    term->block = block;
    return term;
}
