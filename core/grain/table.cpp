#include "grain/table.hpp"

#include <utility>

#include "base/error.hpp"

namespace quell::grain {
namespace {

/// The segment in progress is written after its first frame and then this often, in case the process is killed.
constexpr int frames_between_drafts = 128;

} // namespace

Table::Table(Log log, const char *path, double frame_rate) : log_(log), frame_seconds_(1 / frame_rate), file_(path) {}

double Table::next_time() {
    const double given = std::exchange(given_time_, NAN);
    const std::optional<double> before = latest_time_;
    double time = given - origin_;
    if (!before || !std::isfinite(time) || time <= *before) {
        time = before ? *before + frame_seconds_ : 0;
        if (std::isfinite(given))
            origin_ = given - time;
    }
    latest_time_ = time;
    // Halfway from the frame before, as the encoder rounds times in a way of its own.
    return (before.value_or(0) + time) / 2;
}

void Table::add(double time, const Removed &removed, const Thumbnail &thumbnail) {
    require(!finished_, "The filter's grain table has been closed");
    frames_++;
    const std::vector<Segment> ended = segmenter_.add(time, removed, thumbnail);
    write(ended);
    const Segment &open = segmenter_.current();
    if (ended.empty() && frames_ % frames_between_drafts != 1)
        return;
    if (open.removed.is_faint())
        file_.drop_open();
    else
        file_.add_open(open.start, fit_model(open.removed));
}

void Table::finish() {
    finished_ = true;
    write(segmenter_.finish());
    file_.drop_open();
    log_(QUELL_LOG_INFO, "The grain table has ", segments_, segments_ == 1 ? " segment" : " segments",
         ", with grain for ", frames_with_grain_, " of ", frames_, " frames");
}

void Table::write(const std::vector<Segment> &ended) {
    for (const Segment &segment : ended) {
        if (segment.removed.is_faint())
            continue;
        file_.add(segment.start, segment.end, fit_model(segment.removed));
        frames_with_grain_ += segment.removed.frames;
        segments_++;
    }
}

} // namespace quell::grain
