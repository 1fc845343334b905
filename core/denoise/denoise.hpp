#pragma once

#include <deque>

#include "denoise/stages.hpp"
#include "denoise/still_pilot.hpp"
#include "denoise/survey.hpp"
#include "frame/method.hpp"
#include "noise/tracker.hpp"

namespace quell {

/// The quell filter: measures the noise of each frame, and filters it accordingly.
///
/// Noise seldom changes. So the device starts on a frame with the previous frame's model while the host fits the new
/// one, and filters a plane again only if the two differ.
class Denoise final : public Method {
public:
    /// Tests force `shared_blocks`, the form of the kernels that GPUs get.
    Denoise(const Device &device, const StreamSpec &spec, const quell_denoise_params &params,
            std::optional<bool> shared_blocks = {});

    void update(const quell_denoise_params &params);

    [[nodiscard]] Needs needs() const override;
    void prepare(Device &device, const Storage &storage) override;
    void accept(int64_t frame) override;
    unsigned plan(const Moment &moment) override;
    void run(const Moment &moment) override;
    void conclude(const Moment &moment, Measurements &measurements) override;

private:
    /// A plane to filter.
    struct Task {
        int plane;
        bool is_chroma;
        NoiseTracker tracker{};
        Survey::Finding steadied{}; ///< The latest, after the tracker.
        bool guessed_well = false;  ///< The one before was close to it.
        NoiseModel model{};         ///< What the current frame is filtered with.
        bool is_still = false;
        bool is_due = false; ///< It has yet to be filtered with that.
    };

    [[nodiscard]] double strength_of(const Task &task) const;
    void adopt(Task &task) const;
    void filter_due(const Moment &moment, bool only_guesses);
    void filter(const Window &window, const Task &task);
    void finish(int64_t frame, const Task &task);

    Log log_;
    StreamSpec spec_;
    quell_denoise_params params_;
    bool shared_blocks_;
    std::deque<quell_denoise_params> waiting_; ///< As they were when each frame was pushed.
    quell_denoise_params current_{};
    bool running_ = false;   ///< The current frame is not bypassed.
    bool announced_ = false; ///< The noise has been logged.
    std::vector<Task> tasks_;
    std::optional<Storage> storage_;
    std::optional<Workspace> workspace_;
    std::optional<Motion> motion_;
    std::optional<Survey> survey_;
    std::optional<Stages> stages_;
    std::optional<StillPilot> still_pilot_;
    cl::Kernel unpack_, measure_drift_, finish_;
    cl::Buffer drifts_;
};

} // namespace quell
