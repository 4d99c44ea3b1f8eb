// What a planted fault is: an op, a trigger on its node, and an effect that runs in its place.
#pragma once

#include <functional>
#include <vector>

#include "ggml.h"

// A node that is about to run. A fault of two fused ops also gets the first, which has not run yet.
struct Launch {
    ggml_tensor *node;
    ggml_tensor *producer;
};

using Effect = std::function<void(const Launch &)>;

struct Fault {
    const char *name;
    // "OP", "OP|OTHER" for either, or "FIRST+SECOND" for an op and its consumer in one graph.
    const char *op;
    // Sees shapes, types, strides and parameters. Data and addresses are for the effect to look at,
    // since a trigger is also asked before the tensors are allocated.
    bool (*trigger)(const ggml_tensor *node);
    Effect effect;
};

struct Kind {
    const char *name;
    std::vector<Fault> faults;
};

std::vector<Kind> addressing_faults();
std::vector<Kind> arithmetic_faults();
std::vector<Kind> memory_faults();
std::vector<Kind> conjunction_faults();

// Runs one node on ggml's CPU backend.
void compute(ggml_tensor *node);
