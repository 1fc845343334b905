#include "learned/stage.hpp"

#include "base/arithmetic.hpp"
#include "kernels.hpp"

namespace quell {
namespace {

/// Mirrors its namesake in learned/features.cl.
struct Others {
    struct Starts {
        cl_ulong picture, hidden, flow;
    };
    std::array<Starts, max_window_neighbours> of;
    cl_int present, unused;
};
static_assert(sizeof(Others) == 200);

} // namespace

Results::Results(const Quads &quads)
    : pictures(quads.ring.buffer()), hidden(pictures), slots(quads.ring.shape().slots),
      picture_size(quads.ring.start(1)) {}

Results::Results(Device &device, const Quads &quads, int slots)
    : slots(slots), picture_size(quads.ring.planes_size()),
      hidden_size(static_cast<size_t>(quads.size.s[0]) * quads.size.s[1]) {
    pictures = device.allocate(sizeof(float) * picture_size * slots, "the network's earlier results");
    hidden = device.allocate(8 * sizeof(cl_half) * hidden_size * slots, "the network's earlier results");
}

Stage::Stage(const Shared &shared, const StageWeights &weights, size_t number, Tiling tiling)
    : shared_(shared), neighbours_(weights.neighbours), number_(number), tiling_(std::move(tiling)),
      lanes_(shared.quads.subsampling.s[0] > 1 ? 1 : shared.quads.ring.launcher().lanes()),
      opens_(shared.quads.ring.launcher().lanes() == 1 &&
             shared.networks.convolver().can_open_with(weights.layers[0])) {
    const Convolver &convolver = shared.networks.convolver();
    Defines defines;
    defines.set("LANES", lanes_).set("NEIGHBOURS", std::ssize(neighbours_));
    defines.set("PLANAR", convolver.is_planar()).set("OPENS", opens_);
    const std::string opening = opens_ ? convolver.opening_source(defines) : "";
    for (const ChannelPart &part : weights.parts)
        defines.set(part.name, part.first);
    const cl::Program program =
        shared.quads.build(text(kernels::motion::lanes, kernels::network::activations, opening, kernels::learned::stage,
                                kernels::learned::follow, kernels::learned::features, kernels::learned::blend),
                           defines);
    write_features_ = cl::Kernel(program, "write_features");
    blend_ = cl::Kernel(program, "blend");
}

void Stage::run(int64_t frame, std::span<const int> offsets, const Results &from, const Results &to,
                const Showing &showing) {
    const auto &[quads, cells, flow, networks] = shared_;
    const FrameRing &ring = quads.ring;
    Results::Starts own = from.starts(frame);
    own.noisy = ring.start(frame);
    own.cells = cells.measure(frame);
    Others others{};
    for (const int offset : offsets) {
        const auto place = std::ranges::find(neighbours_, offset) - neighbours_.begin();
        const Results::Starts starts = from.starts(frame + offset);
        others.of[place] = {starts.picture, starts.hidden, flow.start(frame, offset)};
        others.present += 1 << place;
    }
    const cl_uint features_tile =
        set_arguments(write_features_, 0, ring.buffer(), from.pictures, from.hidden, cells.buffer(), cells.count(),
                      flow.buffer(), own, others, quads.colours, quads.range, quads.size);
    const cl_uint blend_tile =
        set_arguments(blend_, 0, ring.buffer(), from.pictures, cells.buffer(), cells.count(), cells.shares(), own,
                      quads.colours, quads.size, showing, to.pictures, to.hidden, to.starts(frame));

    const Device &device = ring.launcher().device();
    // PoCL compiles these long kernels sooner for groups of one item, and runs them no slower.
    const cl::NDRange group = lanes_ > 1 ? cl::NDRange(1, 1) : cl::NDRange(32, 4);
    for (const auto &[read, written] : tiling_.tiles) {
        const cl_uint next = set_arguments(write_features_, features_tile, read, networks.input());
        if (opens_)
            Convolver::set_opening(write_features_, next, networks.first_step(number_), read.size);
        device.launch(write_features_, cl::NDRange(divide_up(read.size.s[0], lanes_), read.size.s[1]), group);
        set_arguments(blend_, blend_tile, read, written, networks.input(), networks.run(number_, read.size, opens_));
        // An item takes as many quads as share a sample of colour.
        device.launch(blend_,
                      cl::NDRange(divide_up(written.size.s[0], lanes_) >> std::max(quads.subsampling.s[0] - 1, 0),
                                  written.size.s[1] >> std::max(quads.subsampling.s[1] - 1, 0)),
                      group);
    }
}

} // namespace quell
