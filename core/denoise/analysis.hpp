#pragma once

#include "denoise/motion.hpp"
#include "denoise/options.hpp"
#include "frame/method.hpp"
#include "noise/estimator.hpp"

namespace quell {

/// The first half of the denoiser. It turns a stream's frames into windows and noise models, for the stages.
class Analysis {
public:
    struct Noise {
        FrameNoise working{};                            ///< Of the ring's planes.
        std::array<NoiseModel, QUELL_MAX_PLANES> stored; ///< Of the frame's own, which differ for RGB.
    };

    /// `spec` must have a border. With `shared_blocks`, kernels take the form that suits a GPU.
    Analysis(Device &device, const StreamSpec &spec, const Frames &source, const quell_denoise_params &params,
             bool shared_blocks);

    [[nodiscard]] static Needs needs(const quell_denoise_params &params);
    [[nodiscard]] const FrameRing &ring() const { return ring_; }

    /// Enqueues the copying of a frame from the source, for a caller whose source will not hold it until open().
    void store(int64_t frame) { ring_.store(frame); }
    /// Enqueues the copying of the frames that the window lacks, the search for motion and the sampling of the noise.
    /// Called for each frame in turn, and then measure().
    Window open(const Position &position);
    /// What `known` gives takes the place of what is measured.
    Noise measure(const Window &window, const quell_denoise_params &known);
    /// Uses the time in which the device filters.
    void work_ahead() { estimator_.work_ahead(); }

private:
    double white_;
    int later_frames_; ///< The most in a window.
    Launcher launcher_;
    FrameRing ring_;
    MotionSearch motion_;
    std::vector<NoiseEstimator::Request> requests_;
    NoiseEstimator estimator_;
    int64_t run_start_ = 0; ///< The first frame since the last gap or cut.
};

} // namespace quell
