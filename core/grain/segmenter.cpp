#include "grain/segmenter.hpp"

#include <cmath>
#include <numeric>
#include <utility>

namespace quell::grain {
namespace {

/// The noise that an encoder has left swings with the frame type. Grain that followed that would pulse.
constexpr int lasting_frames = 6;
/// How much more than the frame before a frame must change to be a cut. Fast motion changes every frame alike.
constexpr double cut_change = 0.5;
/// In the code values of 8 bits. Added to a picture's own, so that changes to a nearly flat one are no cuts.
constexpr double least_contrast = 8;

double contrast_energy(const Thumbnail &picture) {
    const double mean = std::accumulate(picture.begin(), picture.end(), 0.0) / static_cast<double>(picture.size());
    double energy = 0;
    for (const double cell : picture)
        energy += (cell - mean) * (cell - mean) + least_contrast * least_contrast;
    return energy;
}

/// 0 for the same picture, and about 1 or more for another.
double change_between(const Thumbnail &before, const Thumbnail &after) {
    double energy = 0;
    for (size_t cell = 0; cell < before.size(); cell++)
        energy += std::pow(after[cell] - before[cell], 2);
    return std::sqrt(energy / (contrast_energy(before) + contrast_energy(after)));
}

} // namespace

std::vector<Segment> Segmenter::add(double start, const Removed &removed, const Thumbnail &thumbnail) {
    std::vector<Segment> ended;
    // A frame that was passed on keeps its own noise, and must get no grain, even if it is the only one.
    if (is_cut(thumbnail) || removed.shape != current_.removed.shape ||
        removed.is_nothing() != current_.removed.is_nothing())
        ended = end_at(start);

    if (run_.removed.frames == 0)
        run_.start = start;
    run_.removed.add(removed);
    if (current_.removed.frames == 0 || !differs(removed))
        absorb_run();
    else if (run_.removed.frames == lasting_frames)
        split_off_run(ended);
    return ended;
}

std::vector<Segment> Segmenter::finish() {
    return end_at(INFINITY);
}

bool Segmenter::is_cut(const Thumbnail &thumbnail) {
    const double change = current_.removed.frames ? change_between(thumbnail_, thumbnail) : 0;
    thumbnail_ = thumbnail;
    return change - std::exchange(picture_change_, change) > cut_change;
}

/// Less is known of a short segment, so more is asked of a change from it.
bool Segmenter::differs(const Removed &later) const {
    return current_.removed.distance_to(later) > 1 + lasting_frames / 2.0 / current_.removed.frames;
}

/// Frames that stray to either side of the segment may still be like it on the whole.
void Segmenter::split_off_run(std::vector<Segment> &ended) {
    if (!differs(run_.removed))
        return absorb_run();
    current_.end = run_.start;
    ended.push_back(std::exchange(current_, std::exchange(run_, {})));
}

void Segmenter::absorb_run() {
    if (run_.removed.frames)
        current_.removed.add(std::exchange(run_, {}).removed);
}

/// A run that is cut short is split off only if it differs by as much more as it is shorter.
std::vector<Segment> Segmenter::end_at(double time) {
    std::vector<Segment> ended;
    if (run_.removed.frames && current_.removed.distance_to(run_.removed) * run_.removed.frames > lasting_frames)
        split_off_run(ended);
    absorb_run();
    current_.end = time;
    if (current_.removed.frames)
        ended.push_back(current_);
    current_ = {.start = time, .end = time, .removed = {}};
    return ended;
}

} // namespace quell::grain
