// The actions of a tree that is a program: commands, and Rhai functions.
#pragma once

#include "sim/programs/rhai/script.h"

// Finds what each action at or under the node calls, and checks its ports. The tree's `user` is the
// program, whose state starts with an sst_script.
void sst_actions_bind(sst_tree *tree, sst_tree_node *node);

// Refuses an input that names an entry which nothing writes. All actions must be bound first.
void sst_actions_check_inputs(sst_tree *tree, const sst_tree_node *node);

// The tree's `act` and `halt`.
sst_outcome sst_action_run(sst_tree *tree, sst_tree_node *node);
void sst_action_halt(sst_tree *tree, sst_tree_node *node);
