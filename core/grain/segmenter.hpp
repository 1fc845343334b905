#pragma once

#include "grain/removed.hpp"

namespace quell::grain {

/// Frames that share one model.
struct Segment {
    double start = 0, end = 0; ///< In seconds.
    Removed removed;
};

/// Splits a stream at cuts, and where the noise changes for more than a few frames.
class Segmenter {
public:
    /// Takes the frame that begins at `start`, and returns the segments that have ended.
    std::vector<Segment> add(double start, const Removed &removed, const Thumbnail &thumbnail);
    /// Returns those that are left. The last has no end.
    std::vector<Segment> finish();

    [[nodiscard]] const Segment &current() const { return current_; }

private:
    bool is_cut(const Thumbnail &thumbnail);
    [[nodiscard]] bool differs(const Removed &later) const;
    void split_off_run(std::vector<Segment> &ended);
    void absorb_run();
    std::vector<Segment> end_at(double time);

    Segment current_;
    Segment run_; ///< The latest frames, while each of them differs from the current segment.
    Thumbnail thumbnail_{};
    double picture_change_ = 0; ///< Between the last two frames.
};

} // namespace quell::grain
