#pragma once

#include <deque>

#include "denoise/analysis.hpp"
#include "denoise/learned.hpp"
#include "denoise/long_window.hpp"
#include "denoise/output.hpp"
#include "denoise/summary.hpp"

namespace quell {

/// The quell filter. For each frame, Analysis gives a window and its noise, a stage turns those into float planes, and
/// Output writes them.
class Denoise final : public Method {
public:
    /// What tests force.
    struct Overrides {
        std::optional<bool> shared_blocks; ///< The form of the kernels that GPUs get.
        std::optional<cl_int2> largest_tile;
    };

    Denoise(const Device &device, const StreamSpec &spec, const quell_denoise_params &params, Overrides overrides = {});

    void update(const quell_denoise_params &params);

    [[nodiscard]] Needs needs() const override { return Analysis::needs(params_); }
    void prepare(Device &device, const Storage &storage) override;
    void accept(int64_t frame) override;
    unsigned plan(const Position &position) override;
    void run(const Position &position) override;
    void conclude(const Position &position, Measurements &measurements) override;
    void report(int64_t frame, Measurements &measurements) override;
    void sum_up() const override { summary_.log(); }

private:
    /// The frame between plan() and conclude().
    struct Job {
        quell_denoise_params params; ///< As they were when it was pushed.
        Window window;
        Analysis::Noise noise;
        PlaneStrengths strengths; ///< For the ring's planes.
        unsigned planes;          ///< Mask of the frame's planes to write.
    };

    void prepare_stages(const quell_denoise_params &params);
    void run_classic(const Job &job, const PlaneStrengths &strengths, unsigned planes);

    StreamSpec spec_;
    quell_denoise_params params_;
    Preset preset_;
    Overrides overrides_;
    quell_network_kernel kernel_;
    Summary summary_;
    std::deque<quell_denoise_params> waiting_; ///< For each frame that has been accepted and not planned.
    std::optional<Job> job_;
    Device *device_ = nullptr;
    std::optional<Analysis> analysis_;
    std::optional<ClassicStage> classic_;
    std::optional<LearnedStage> learned_;
    std::optional<SpikeFilter> spikes_;
    std::optional<LongWindow> long_window_;
    std::optional<Events> events_;
    std::optional<Output> output_;
    cl::Buffer estimate_, result_; ///< The first is what events are added to.
};

} // namespace quell
