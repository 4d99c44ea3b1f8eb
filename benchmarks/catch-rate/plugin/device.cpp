// A ggml backend that runs each node on the CPU backend, but for one planted fault.
//
//   PLANTED_FAULT=NAME  plants that fault; without it the device has none
//   PLANTED_FOCUS=1     declines the nodes that do not trigger it, so that a tool skips them
//   PLANTED_SURVEY=1    declines every node, and prints the faults that it would trigger
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <string_view>

#include "effects.h"
#include "ggml-backend-impl.h"
#include "ggml-cpu.h"

namespace {

const std::vector<Kind> &kinds() {
    static const auto all = [] {
        std::vector<Kind> all;
        for (const auto &part :
             {addressing_faults(), arithmetic_faults(), memory_faults(), conjunction_faults()}) {
            all.insert(all.end(), part.begin(), part.end());
        }
        return all;
    }();
    return all;
}

const Fault *find_planted() {
    const char *name = std::getenv("PLANTED_FAULT");
    if (!name) return nullptr;
    for (const Kind &kind : kinds()) {
        for (const Fault &fault : kind.faults) {
            if (std::strcmp(fault.name, name) == 0) return &fault;
        }
    }
    std::fprintf(stderr, "PLANTED_FAULT: no fault is called %s\n", name);
    std::exit(2);
}

const Fault *planted() {
    static const Fault *fault = find_planted();
    return fault;
}

bool is_view(const ggml_tensor *node) {
    return node->op == GGML_OP_VIEW || node->op == GGML_OP_RESHAPE || node->op == GGML_OP_PERMUTE ||
           node->op == GGML_OP_TRANSPOSE;
}

bool computes(const ggml_tensor *node) {
    return node->op != GGML_OP_NONE && !is_view(node) && !ggml_is_empty(node);
}

bool is_one_of(std::string_view ops, const ggml_tensor *node) {
    const size_t bar = ops.find('|');
    return ops.substr(0, bar) == ggml_op_desc(node) ||
           (bar != ops.npos && is_one_of(ops.substr(bar + 1), node));
}

bool consumes(const ggml_tensor *node,
              const std::function<bool(const ggml_tensor *)> &is_producer) {
    for (const ggml_tensor *source : node->src) {
        while (source && is_view(source)) source = source->src[0];
        if (source && is_producer(source)) return true;
    }
    return false;
}

// The first op of a fault of two, or nothing.
std::string_view producer_op(const Fault &fault) {
    const char *plus = std::strchr(fault.op, '+');
    return {fault.op, size_t(plus ? plus - fault.op : 0)};
}

bool triggers(const Fault &fault, const ggml_tensor *node) {
    const auto first = producer_op(fault);
    if (first.empty()) return is_one_of(fault.op, node) && fault.trigger(node);
    return is_one_of(fault.op + first.size() + 1, node) && fault.trigger(node) &&
           consumes(node, [&](const ggml_tensor *source) { return is_one_of(first, source); });
}

bool fuses(const Fault &fault, const ggml_tensor *producer, const ggml_tensor *node) {
    return is_one_of(producer_op(fault), producer) && triggers(fault, node) &&
           consumes(node, [&](const ggml_tensor *source) { return source == producer; });
}

void run(const std::vector<ggml_tensor *> &nodes) {
    const Fault *fault = planted();
    for (size_t i = 0; i < nodes.size(); i++) {
        if (fault && i + 1 < nodes.size() && fuses(*fault, nodes[i], nodes[i + 1])) {
            fault->effect({nodes[i + 1], nodes[i]});
            i++;
        } else if (fault && producer_op(*fault).empty() && triggers(*fault, nodes[i])) {
            fault->effect({nodes[i], nullptr});
        } else {
            compute(nodes[i]);
        }
    }
}

// The CPU backend asserts against many nodes that it claims. Here that is an error status: it
// saves restarting a process, and it cannot be taken for the crash of a planted fault.
struct CpuAssertion {};

ggml_status graph_compute(ggml_backend_t, ggml_cgraph *graph) {
    std::vector<ggml_tensor *> nodes;
    for (int i = 0; i < ggml_graph_n_nodes(graph); i++) {
        if (computes(ggml_graph_node(graph, i))) nodes.push_back(ggml_graph_node(graph, i));
    }
    const auto handler = ggml_set_abort_callback([](const char *) { throw CpuAssertion{}; });
    ggml_status status = GGML_STATUS_SUCCESS;
    try {
        run(nodes);
    } catch (const CpuAssertion &) {
        status = GGML_STATUS_ABORTED;
    }
    ggml_set_abort_callback(handler);
    return status;
}

void print_triggered(const ggml_tensor *node) {
    for (const Kind &kind : kinds()) {
        for (const Fault &fault : kind.faults) {
            if (triggers(fault, node)) std::printf("triggers %s\n", fault.name);
        }
    }
}

bool supports_op(ggml_backend_dev_t, const ggml_tensor *node) {
    static const bool survey = std::getenv("PLANTED_SURVEY"), focus = std::getenv("PLANTED_FOCUS");
    if (survey) {
        if (computes(node)) print_triggered(node);
        return false;
    }
    if (focus && planted() && computes(node) && !triggers(*planted(), node)) return false;
    return ggml_backend_dev_supports_op(ggml_backend_reg_dev_get(ggml_backend_cpu_reg(), 0), node);
}

ggml_backend_t init_backend(ggml_backend_dev_t device, const char *) {
    static ggml_guid guid = {'p', 'l', 'a', 'n', 't', 'e', 'd'};
    ggml_backend_i stream{};
    stream.get_name = [](ggml_backend_t) { return "Planted"; };
    stream.free = [](ggml_backend_t backend) { delete backend; };
    stream.graph_compute = graph_compute;
    return new ggml_backend{&guid, stream, device, nullptr};
}

ggml_backend_dev_t get_device(ggml_backend_reg_t registry, size_t) {
    static ggml_backend_device device{{}, registry, nullptr};
    auto &calls = device.iface;
    calls.get_name = [](ggml_backend_dev_t) { return "Planted"; };
    calls.get_description = [](ggml_backend_dev_t) { return "the CPU, with a planted fault"; };
    calls.get_memory = [](ggml_backend_dev_t, size_t *free, size_t *total) { *free = *total = 0; };
    calls.get_type = [](ggml_backend_dev_t) { return GGML_BACKEND_DEVICE_TYPE_ACCEL; };
    calls.get_props = [](ggml_backend_dev_t self, ggml_backend_dev_props *props) {
        props->name = ggml_backend_dev_name(self);
        props->description = ggml_backend_dev_description(self);
        props->type = ggml_backend_dev_type(self);
    };
    calls.init_backend = init_backend;
    calls.get_buffer_type = [](ggml_backend_dev_t) { return ggml_backend_cpu_buffer_type(); };
    calls.supports_op = supports_op;
    calls.supports_buft = [](ggml_backend_dev_t, ggml_backend_buffer_type_t type) {
        return ggml_backend_buft_is_host(type);
    };
    return &device;
}

} // namespace

void compute(ggml_tensor *node) {
    static ggml_context *context = ggml_init({ggml_graph_overhead_custom(1, false), nullptr, true});
    static ggml_cgraph *graph = ggml_new_graph_custom(context, 1, false);
    static std::vector<uint8_t> work;
    ggml_graph_clear(graph);
    ggml_graph_add_node(graph, node);
    ggml_cplan plan = ggml_graph_plan(graph, 1, nullptr);
    if (work.size() < plan.work_size) work.resize(plan.work_size);
    plan.work_data = work.data();
    ggml_graph_compute(graph, &plan);
}

extern "C" ggml_backend_reg_t ggml_backend_init() {
    static ggml_backend_reg registry{GGML_BACKEND_API_VERSION, {}, nullptr};
    registry.iface.get_name = [](ggml_backend_reg_t) { return "Planted"; };
    registry.iface.get_device_count = [](ggml_backend_reg_t) { return size_t{1}; };
    registry.iface.get_device = get_device;
    return &registry;
}

// A line for each fault: its name, its kind and its op, with tabs between.
extern "C" const char *planted_faults() {
    static std::string list;
    list.clear();
    for (const Kind &kind : kinds()) {
        for (const Fault &fault : kind.faults) {
            list += std::string(fault.name) + '\t' + kind.name + '\t' + fault.op + '\n';
        }
    }
    return list.c_str();
}
