#pragma once

#include <deque>

#include "motion/window.hpp"

namespace quell {

/// The frames of a long window, as the means of a few groups with their drift undone. Every span has the same number
/// of groups, so neither time nor memory grows with it.
///
/// A frame's drift is measured against a template, the plain mean of the last frames of the group before. That depends
/// on no earlier measurement, so no frame has an effect for ever.
class Groups {
public:
    static constexpr int most_in_span = 8;
    /// Two spans, and the group that they begin in.
    static constexpr int slots = 2 * most_in_span + 1;

    struct Group {
        int64_t number; ///< The first of a span is a multiple of the groups in one.
        int64_t first_frame, last_frame;
        int count;
        int template_count = 0;
    };

    /// The frames are held as `ring` holds them. It and `source` must outlive this.
    Groups(Device &device, const FrameRing &ring, const Frames &source, int span);

    /// Enqueues the adding of a frame from the source. Frames may be skipped, and whole groups too.
    void add(int64_t frame);

    [[nodiscard]] int64_t number_of(int64_t frame) const { return frame * in_span_ / span_; }
    /// The latest groups, oldest first.
    [[nodiscard]] const std::deque<Group> &held() const { return held_; }
    [[nodiscard]] const cl::Buffer &buffer() const { return buffer_; }
    /// Of a group's planes, within the buffer.
    [[nodiscard]] cl_ulong start(int64_t number) const { return number % slots * size_; }

    /// For each of the latest frames, where it lies in its group; for each group, where the next one lies in it.
    [[nodiscard]] const cl::Buffer &shifts() const { return shifts_; }
    [[nodiscard]] int shift_slot(int64_t frame) const { return static_cast<int>(frame % shift_count_); }
    [[nodiscard]] const cl::Buffer &links() const { return links_; }

    /// It also holds the kernels of parts.cl and choose.cl.
    [[nodiscard]] const cl::Program &program() const { return program_; }
    /// Launches one of its kernels that has a work-group for each of `count` jobs.
    void launch_teams(const cl::Kernel &kernel, int count) const;

private:
    void measure_drift(int64_t frame, bool follows_on);
    void add_to_template(int64_t number, float share);

    int span_, in_span_, shift_count_;
    FrameRing arrival_;
    size_t size_, template_size_; ///< Of a frame's planes, and of the pyramid that follows them.
    std::deque<Group> held_;
    cl::Buffer buffer_, templates_, levels_, shifts_, links_;
    cl::Program program_;
    cl::Kernel find_drift_, add_to_template_, add_to_group_;
};

} // namespace quell
