#include "engine/solver.h"

// Which trees share a row, as lists of half edges.
typedef struct {
    int *first, *next, *to;
    int count;
} graph;

static void link_trees(graph *self, int from, int to)
{
    if (self->first[from] && self->to[self->first[from]] == to) {
        return;
    }
    self->count++;
    self->to[self->count] = to;
    self->next[self->count] = self->first[from];
    self->first[from] = self->count;
}

static graph connect_trees(sst_system *system)
{
    sst_arena *arena = &system->scratch;
    size_t most = 6 * system->rows.count + 1; // A row has terms from at most four trees.
    graph self = {.first = SST_NEW(arena, int, (size_t)system->tree_count),
                  .next = sst_arena_take(arena, 4 * most * sizeof(int)),
                  .to = sst_arena_take(arena, 4 * most * sizeof(int))};
    for (const sst_row *row = system->rows.items; row < system->rows.items + system->rows.count;
         row++) {
        const sst_term *terms = system->terms.items + row->first;
        for (uint32_t i = 1; i < row->count; i++) {
            int a = system->tree_of[terms[i - 1].dof];
            int b = system->tree_of[terms[i].dof];
            if (a != b) {
                link_trees(&self, a, b);
                link_trees(&self, b, a);
            }
        }
    }
    return self;
}

// Lists breadth first the trees connected to `start`, gives them the mark, and returns how many.
static int flood(const graph *self, int start, int *marks, int mark, int *queue)
{
    int count = 1;
    queue[0] = start;
    marks[start] = mark;
    for (int i = 0; i < count; i++) {
        for (int edge = self->first[queue[i]]; edge; edge = self->next[edge]) {
            if (marks[self->to[edge]] != mark) {
                marks[self->to[edge]] = mark;
                queue[count++] = self->to[edge];
            }
        }
    }
    return count;
}

static void share_rows(sst_system *system, sst_islands *islands, const int *marks)
{
    sst_row **slots = sst_arena_take(&system->scratch, system->rows.count * sizeof *slots);
    for (int pass = 0; pass < 2; pass++) {
        for (sst_row *row = system->rows.items; row < system->rows.items + system->rows.count;
             row++) {
            int tree = system->tree_of[system->terms.items[row->first].dof];
            sst_island *island = &islands->items[marks[tree] - 1];
            if (pass) {
                island->rows[island->row_count] = row;
            }
            island->row_count++;
        }
        for (sst_island *it = islands->items; !pass && it < islands->items + islands->count; it++) {
            it->rows = slots;
            slots += it->row_count;
            it->row_count = 0;
        }
    }
}

// Reverse Cuthill-McKee from a far end of each island; within a tree, the leaves come first.
sst_islands sst_system_islands(sst_system *system)
{
    sst_arena *arena = &system->scratch;
    size_t trees = (size_t)system->tree_count;
    graph links = connect_trees(system);
    sst_islands islands = {.items = SST_NEW(arena, sst_island, trees),
                           .place = SST_NEW(arena, int, (size_t)system->dof_count)};
    int *dofs = SST_NEW(arena, int, (size_t)system->dof_count);
    int *marks = SST_NEW(arena, int, trees);
    int *queue = SST_NEW(arena, int, trees);
    for (int start = 0; start < system->tree_count; start++) {
        if (marks[start]) {
            continue;
        }
        sst_island *island = &islands.items[islands.count++];
        int count = flood(&links, start, marks, -1, queue);
        flood(&links, queue[count - 1], marks, islands.count, queue);
        while (count--) {
            int first = system->tree_first[queue[count]];
            for (int dof = first + system->tree_size[queue[count]] - 1; dof >= first; dof--) {
                islands.place[dof] = island->dof_count;
                dofs[island->dof_count++] = dof;
            }
        }
        island->dofs = dofs;
        dofs += island->dof_count;
    }
    share_rows(system, &islands, marks);
    return islands;
}
