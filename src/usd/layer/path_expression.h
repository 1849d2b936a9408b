// Path expressions, such as "/World//Wheel* - /World/Spare": patterns joined by set operators.
#pragma once

#include "usd/layer/path.h"

// A token is one of `+ & - ~ ( )`, a reference that starts with `%`, or a pattern.
// Skips the space at *text, and returns the end of the token there; *text itself at the end.
const char *sst_expression_token(const char **text);

// NULL where the path has no counterpart.
typedef const sst_path *sst_path_mapper(const void *user, const sst_path *path);

typedef struct {
    const sst_path *anchor; // For relative patterns.
    sst_path_mapper *map;   // For the literal start of each pattern; may be NULL.
    const void *user;
    const char *weaker; // What `%_` stands for; NULL keeps it.
} sst_expression_rewrite;

// NULL where the expression is malformed.
sst_name sst_expression_apply(sst_context *context, const char *expression,
                              const sst_expression_rewrite *rewrite);
