// Cutting a shape into pieces along planes across the axes, and choosing those planes.
#pragma once

#include "geometry/convex/voids.h"

// What a shape has inside a box. The triangles leave the faces of the cuts open.
typedef struct {
    sst_mesh mesh;
    sst_bounds box;
} sst_piece;

typedef struct {
    int axis;
    double position;
} sst_cut;

// The part of a piece below a cut (side 0) or above it (side 1).
sst_piece sst_piece_side(sst_space *space, const sst_piece *piece, sst_cut cut, int side,
                         sst_arena *arena);

// A piece's convex hull, with few points. The hull has no triangles where the piece is empty.
sst_mesh sst_piece_hull(sst_space *space, const sst_piece *piece, sst_arena *arena);

// Chooses the cut that shrinks the hulls most. The next cut counts too, since halving a ring gains
// nothing by itself. `focus` is the middle of the voids in the piece's hull. False where the piece
// is too small to cut.
bool sst_choose_cut(sst_space *space, const sst_piece *piece, sst_vec3 focus, sst_cut *cut);
