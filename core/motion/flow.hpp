#pragma once

#include "motion/reel.hpp"

namespace quell {

/// The frames of a stream that belong together, and have come so far.
struct Run {
    int64_t first, last;
};

/// Motion to a fraction of a sample, from each frame on the reel to those at some offsets. Each is found once.
class Flow {
public:
    static constexpr int coarsest_side = 64;

    struct Wanted {
        int64_t frame;
        int offset;
    };

    /// A flow that `is_stiff` keeps to the motion round a thin thing, as it must not follow a scratch.
    Flow(Device &device, Reel &reel, std::vector<int> offsets, bool is_stiff = false);

    /// Enqueues the search for the frames on either side, where the run has them, unless it has been made.
    Window find_adjacent(int64_t frame, Run run);
    /// The same for any of the offsets, in few launches. The ring must hold the frames on the way.
    void find(std::span<const Wanted> wanted);

    /// A float4 for each block: the vector, and the mismatch, which is infinite across a cut.
    [[nodiscard]] const cl::Buffer &buffer() const { return flows_; }
    [[nodiscard]] cl_ulong start(int64_t frame, int offset) const;

private:
    /// These mirror FlowFields and Way in motion/flow.cl.
    struct Fields {
        cl_int columns, rows, slots, backward, forward;
        cl_int unused = 0;
    };
    struct Way {
        cl_ulong from, to;
        cl_int slot, offset, place;
        cl_int unused = 0;
    };
    static_assert(sizeof(Fields) == 24 && sizeof(Way) == 32);

    [[nodiscard]] int place_of(int offset) const;
    [[nodiscard]] size_t index_of(int64_t frame, int offset) const;
    /// Unless that flow has been found.
    bool add(std::vector<Way> &ways, int64_t frame, int offset);
    /// Finds the flow between a frame and the one before it.
    void link(int64_t frame);
    /// With a kernel of motion/comparison.cl, whose last arguments are set, and which may want more columns of blocks.
    void launch(std::span<const Way> some, cl::Kernel &compare, int more_columns = 0);
    [[nodiscard]] cl::Buffer allocate_parts(Device &device, size_t parts) const;

    Reel &reel_;
    bool looks_ahead_;
    std::vector<int> offsets_;
    Fields fields_;
    cl::Program program_;
    MotionSearch search_;
    std::vector<int64_t> found_; ///< The frame that each field is of.
    cl::Buffer flows_, terms_, guesses_;
    cl::Kernel compare_adjacent_, compare_further_, refine_, pool_, reverse_;
};

} // namespace quell
