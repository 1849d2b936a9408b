// The state of an algorithm that is being executed symbolically.
#pragma once

#include "lang/modelica/front.h"

// A place that holds a node, and a value for it.
typedef struct {
    mo_node **slot, *value;
} mo_write;

typedef MO_LIST(mo_write) mo_writes;

// It lives on the stack of mo_execute().
struct mo_frame {
    mo_compiler *c;
    mo_writes undo; // What each store replaced, while anything may have to be taken back.
    int trials;     // How many branches and loops are open whose conditions are not known.
    int loops;
    mo_node *unbroken, *unreturned; // True where no `break`, and no `return`, has been taken.
    mo_node *holds, *message;       // The assertions inside a loop of unknown length.
};

// assign.c
void mo_store(mo_frame *frame, mo_node **slot, mo_node *value); // In a way that can be undone.
mo_node *mo_running(const mo_frame *frame); // True where the next statement is reached.
void mo_assign(const mo_context *context, mo_frame *frame, const mo_expression *target,
               mo_value value);
