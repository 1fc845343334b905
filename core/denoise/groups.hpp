#pragma once

#include <deque>

#include "denoise/scales.hpp"
#include "motion/registration.hpp"
#include "motion/window.hpp"

namespace quell {

/// The frames of a long window, as the means and scatters of a few groups with their motion undone. Every span has the
/// same number of groups, so neither time nor memory grows with it.
class Groups {
public:
    static constexpr int most_in_span = 8;
    /// Two spans, and the group that they begin in.
    static constexpr int slots = 2 * most_in_span + 1;

    /// What a window shows of one plane's change over time. measure_variation in denoise/groups.cl says what they hold.
    struct Variation {
        const Scales &scales;
        const cl::Buffer &means, &variances, &totals;
    };

    /// The frames are held as `ring` holds them. It and `source` must outlive this.
    Groups(Device &device, const FrameRing &ring, const Frames &source, int span);

    /// Enqueues the adding of a frame from the source. Frames may be skipped, and whole groups too.
    void add(int64_t frame);
    /// Enqueues the averaging of all frames from `earliest` on that show the scene of the window's frame, as it lies.
    void average(const Window &window, int64_t earliest);
    /// That average, with 8 samples of padding. The first float of totals() is the number of its frames.
    [[nodiscard]] const cl::Buffer &mean() const { return mean_; }
    [[nodiscard]] const cl::Buffer &totals() const { return totals_; }
    /// Enqueues the measuring of a plane of the same frames, in units of `unit`^2.
    Variation measure(int plane, float unit);

private:
    struct Group {
        int64_t number; ///< The first of a span is a multiple of the groups in one.
        int64_t first_frame, last_frame;
        int count;
    };

    [[nodiscard]] int64_t number_of(int64_t frame) const { return frame * in_span_ / span_; }
    /// A group has its planes, then their scales, and then the scatters of those.
    [[nodiscard]] cl_ulong start(int64_t number) const { return number % slots * (planes_size_ + 2 * scales_.size()); }
    void place_members(int64_t frame, int64_t earliest);
    cl_uint set_members(cl::Kernel &kernel) const;
    void launch(const cl::Kernel &kernel, const PaddedPlane &largest, int margin, int deep = 1) const;

    int span_, in_span_;
    FrameRing arrival_;
    Registration registration_;
    cl::Program program_;
    Scales scales_;
    size_t planes_size_;
    std::deque<Group> held_; ///< Oldest first.
    int member_count_ = 0;
    std::array<cl::Buffer, 2> raw_; ///< The planes of the latest frame, and of the one before.
    cl::Buffer mended_, buffer_, arrived_scales_, placings_, references_, comparisons_, members_, totals_, mean_,
        mean_scales_, variances_;
    cl::Kernel mend_clipped_rows_, add_to_group_, place_members_, find_references_, compare_members_, move_members_,
        average_members_, measure_variation_;
};

} // namespace quell
