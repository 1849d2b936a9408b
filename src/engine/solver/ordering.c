// The order of elimination, by minimum degree. A chain or a tree of blocks gets no fill, so a cable
// costs in proportion to its length.
#include <string.h>

#include "engine/solver/cholesky.h"

// A block in the elimination graph. Nodes of equal degree form a doubly linked list.
typedef struct {
    int *neighbours;
    int degree, capacity;
    int previous, next;
    int mark;
} graph_node;

typedef struct {
    sst_arena *arena;
    graph_node *nodes;
    int *by_degree; // The first node of each list, or -1.
    int least_degree;
    int mark; // The greatest that a node has been given.
} elimination_graph;

static void enlist(elimination_graph *graph, int index)
{
    graph_node *node = &graph->nodes[index];
    node->previous = -1;
    node->next = graph->by_degree[node->degree];
    if (node->next >= 0) {
        graph->nodes[node->next].previous = index;
    }
    graph->by_degree[node->degree] = index;
    graph->least_degree = SST_MIN(graph->least_degree, node->degree);
}

static void delist(const elimination_graph *graph, int index)
{
    const graph_node *node = &graph->nodes[index];
    if (node->previous >= 0) {
        graph->nodes[node->previous].next = node->next;
    } else {
        graph->by_degree[node->degree] = node->next;
    }
    if (node->next >= 0) {
        graph->nodes[node->next].previous = node->previous;
    }
}

static void add_neighbour(const elimination_graph *graph, graph_node *node, int neighbour)
{
    if (node->degree == node->capacity) {
        node->capacity = 2 * node->capacity + 8;
        int *more = sst_arena_take(graph->arena, (size_t)node->capacity * sizeof *more);
        sst_copy(more, node->neighbours, (size_t)node->degree * sizeof *more);
        node->neighbours = more;
    }
    node->neighbours[node->degree++] = neighbour;
}

// Drops `gone` and any repeats from a node's neighbours, and gives the others a new mark.
static void mark_neighbours(elimination_graph *graph, graph_node *node, int gone)
{
    int kept = 0;
    graph->mark++;
    for (int i = 0; i < node->degree; i++) {
        int neighbour = node->neighbours[i];
        if (neighbour != gone && graph->nodes[neighbour].mark != graph->mark) {
            graph->nodes[neighbour].mark = graph->mark;
            node->neighbours[kept++] = neighbour;
        }
    }
    node->degree = kept;
}

// The neighbours of a node that is eliminated become neighbours of each other.
static void eliminate(elimination_graph *graph, int index)
{
    const graph_node *pivot = &graph->nodes[index];
    delist(graph, index);
    for (int i = 0; i < pivot->degree; i++) {
        int own = pivot->neighbours[i];
        graph_node *node = &graph->nodes[own];
        delist(graph, own);
        mark_neighbours(graph, node, index);
        for (int k = 0; k < pivot->degree; k++) {
            int other = pivot->neighbours[k];
            if (other != own && graph->nodes[other].mark != graph->mark) {
                add_neighbour(graph, node, other);
            }
        }
        enlist(graph, own);
    }
}

// A node's neighbours at its elimination are the columns of its row.
static void list_columns(const elimination_graph *graph, const sst_block_matrix *matrix, int row)
{
    const graph_node *node = &graph->nodes[matrix->order[row]];
    int *columns = matrix->columns + matrix->first[row];
    columns[0] = row;
    for (int i = 0; i < node->degree; i++) {
        int column = matrix->place[node->neighbours[i]];
        int at = i + 1;
        for (; columns[at - 1] > column; at--) {
            columns[at] = columns[at - 1];
        }
        columns[at] = column;
    }
}

sst_block_matrix sst_block_matrix_lay_out(int size, const sst_block_edge *edges, size_t count,
                                          sst_arena *arena)
{
    size_t bytes = ((size_t)size + 1) * sizeof(int);
    sst_block_matrix matrix = {.size = size,
                               .place = sst_arena_take(arena, bytes),
                               .order = sst_arena_take(arena, bytes),
                               .first = sst_arena_take(arena, bytes)};
    elimination_graph graph = {.arena = arena,
                               .nodes = SST_NEW(arena, graph_node, (size_t)size),
                               .by_degree = memset(sst_arena_take(arena, bytes), -1, bytes)};

    for (size_t i = 0; i < count; i++) {
        add_neighbour(&graph, &graph.nodes[edges[i].a], edges[i].b);
        add_neighbour(&graph, &graph.nodes[edges[i].b], edges[i].a);
    }
    for (int i = 0; i < size; i++) {
        mark_neighbours(&graph, &graph.nodes[i], i);
        enlist(&graph, i);
    }

    matrix.first[0] = 0;
    for (int row = 0; row < size; row++) {
        while (graph.by_degree[graph.least_degree] < 0) {
            graph.least_degree++;
        }
        int index = graph.by_degree[graph.least_degree];
        matrix.order[row] = index;
        matrix.place[index] = row;
        matrix.first[row + 1] = matrix.first[row] + 1 + graph.nodes[index].degree;
        eliminate(&graph, index);
    }

    size_t entries = (size_t)matrix.first[size];
    matrix.columns = sst_arena_take(arena, entries * sizeof *matrix.columns);
    matrix.entries = sst_arena_take(arena, entries * sizeof *matrix.entries);
    for (int row = 0; row < size; row++) {
        list_columns(&graph, &matrix, row);
    }
    return matrix;
}
