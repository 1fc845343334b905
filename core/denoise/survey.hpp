#pragma once

#include <cmath>
#include <optional>

#include "cl/pinned.hpp"
#include "denoise/motion.hpp"
#include "noise/fit.hpp"

namespace quell {

/// Estimates each plane's noise in one frame: from the frame itself, and from its change since a neighbour.
class Survey {
public:
    struct Subject {
        int plane;
        quell_model kind;
    };

    struct Finding {
        NoiseModel model;
        bool is_still; ///< No neighbour shows the same picture with other noise.
    };

    Survey(Device &device, const Workspace &workspace, const Motion &motion, const std::vector<Subject> &subjects,
           int most_blocks);

    /// Enqueues the sampling. The window's motion must have been enqueued.
    void start(const Moment &moment) { sample(workspace_.window(moment), 0); }
    /// One finding for each subject. Waits for the samples, but not for what was enqueued after them.
    std::vector<Finding> estimate(const Moment &moment);

private:
    struct Part {
        Subject subject;
        int columns, rows;
        int first;           ///< Its samples of the frame, then those of the change.
        double last_own = 0; ///< The variance that the previous frame showed by itself.
    };

    /// What is known of one part's noise so far.
    struct Hearing {
        std::vector<int> witnesses;
        std::optional<NoiseModel> change;
        double own = 0;
        NoiseModel rejected{};
        double ceiling = INFINITY; ///< The most variance that a rejected change leaves possible.
    };

    int lay_out(const std::vector<Subject> &subjects, int most_blocks);
    bool hear_change(const Part &part, Hearing &hearing, double neighbours_own) const;
    void sample(const Window &window, int neighbour);
    [[nodiscard]] std::span<const BlockSample> samples(const Part &part, bool of_change) const;

    const Workspace &workspace_;
    const Motion &motion_;
    std::vector<Part> parts_;
    size_t bytes_;
    cl::Buffer samples_;
    Pinned copy_;
    cl::Event copied_;
    cl::Kernel kernel_;
};

} // namespace quell
