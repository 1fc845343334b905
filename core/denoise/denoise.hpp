#pragma once

#include <deque>

#include "denoise/analysis.hpp"
#include "denoise/classic_method.hpp"
#include "denoise/output.hpp"
#include "denoise/summary.hpp"
#include "learned/learned_method.hpp"

namespace quell {

/// The quell filter. For each frame, a method turns the frames on the reel into float planes, and Output writes them.
/// Analysis measures the noise for the classic method, and for the user.
class Denoise final : public Method {
public:
    /// What tests force.
    struct Overrides {
        std::optional<bool> shared_blocks; ///< The form of the kernels that GPUs get.
        std::optional<cl_int2> largest_tile;
        std::string_view instructions; ///< As for Convolver. They call for the kernels for tensor cores.
    };

    Denoise(const Device &device, const StreamSpec &spec, const quell_denoise_params &params, Overrides overrides = {});

    void update(const quell_denoise_params &params);

    [[nodiscard]] Needs needs() const override;
    [[nodiscard]] Reach reach() const override;
    void prepare(Device &device, const Storage &storage) override;
    void accept(int64_t frame) override;
    unsigned plan(const Position &position) override;
    void run(const Position &position) override;
    void conclude(const Position &position, Measurements &measurements) override;
    void work_ahead() override;
    void report(int64_t frame, Measurements &measurements) override;
    void sum_up() const override { summary_.log(); }

private:
    /// The frame between plan() and conclude().
    struct Job {
        quell_denoise_params params; ///< As they were when it was pushed.
        Run run;
        PlaneStrengths strengths{};  ///< For the ring's planes.
        unsigned planes = 0;         ///< Mask of the frame's planes to write.
        unsigned classic_planes = 0; ///< Mask of the ring's planes that the classic method makes.
        bool is_due = false;         ///< Its noise is measured.
        LearnedMethod *network = nullptr;
        Window window{};
        std::optional<Analysis::Noise> noise{};
    };

    [[nodiscard]] const FrameRing &ring() const { return reel_->ring(); }
    /// Whether a result depends on the estimate, which is otherwise only reported.
    [[nodiscard]] bool needs_noise(bool has_classic_planes) const {
        return has_classic_planes || spikes_ || !output_->does_without_noise();
    }
    void make_network(std::optional<LearnedMethod> &network, const Model &model);
    void prepare_methods(const quell_denoise_params &params);
    LearnedMethod &network_for(const Position &position);
    Window open_window(const Position &position);
    void measure(Job &job);

    StreamSpec spec_;
    quell_denoise_params params_;
    Preset preset_;
    Overrides overrides_;
    quell_network_kernel kernel_;
    Summary summary_;
    std::deque<quell_denoise_params> waiting_; ///< For each frame that has been accepted and not planned.
    std::optional<Job> job_;
    Device *device_ = nullptr;
    const Frames *source_ = nullptr;
    std::optional<Reel> reel_;
    std::optional<MotionSearch> search_;
    int64_t run_start_ = 0, scene_start_ = 0; ///< The first frames since the last gap, and the last cut.
    std::optional<Analysis> analysis_;
    int64_t next_estimate_ = 0;
    std::array<NoiseModel, QUELL_MAX_PLANES> stored_noise_; ///< Of the latest estimate.
    std::optional<SpikeFilter> spikes_;
    std::optional<ClassicMethod> classic_;
    std::optional<LearnedMethod> learned_, for_stills_;
    std::optional<Output> output_;
    cl::Buffer result_;
};

} // namespace quell
