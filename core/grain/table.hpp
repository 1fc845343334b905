#pragma once

#include <cmath>

#include "base/log.hpp"
#include "grain/segmenter.hpp"
#include "grain/table_file.hpp"

namespace quell::grain {

/// A film grain table in the making: frames go in, and a model for each segment goes to the file.
class Table {
public:
    Table(Log log, const char *path, double frame_rate);

    [[nodiscard]] const Log &log() const { return log_; }

    /// On any clock, for the next call of next_time().
    void set_time(double seconds) { given_time_ = seconds; }
    /// Called once for each frame, in order. Returns when it begins, in seconds from the first.
    double next_time();
    /// Takes a frame with its time from next_time().
    void add(double time, const Removed &removed, const Thumbnail &thumbnail);
    void finish();

private:
    void write(const std::vector<Segment> &ended);

    Log log_;
    double frame_seconds_;
    TableFile file_;
    Segmenter segmenter_;
    double given_time_ = NAN;
    double origin_ = NAN; ///< The first frame's time on the caller's clock.
    std::optional<double> latest_time_;
    int64_t frames_ = 0, frames_with_grain_ = 0, segments_ = 0;
    bool finished_ = false;
};

} // namespace quell::grain
