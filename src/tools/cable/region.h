// Areas that are put together from convex polygons, and taken apart into others.
#pragma once

#include "tools/cable/polygon.h"

// What is in one of `solids` and in none of `cuts`.
typedef struct {
    const sst_polygon *solids, *cuts;
    size_t solid_count, cut_count;
} sst_section;

// What is in all of `within` and in none of `without`.
typedef struct {
    const sst_section *within, *without;
    size_t within_count, without_count;
} sst_region;

// Part of a boundary, with the inside on its left. Normals are smooth along an arc.
typedef struct {
    sst_point ends[2], normals[2];
} sst_wall;

typedef SST_VECTOR(sst_wall) sst_walls;

// Each appends. The pieces are convex, fill the region exactly, and do not overlap.
void sst_region_pieces(const sst_region *region, sst_arena *arena, sst_contours *pieces);
void sst_region_walls(const sst_region *region, sst_walls *walls);
