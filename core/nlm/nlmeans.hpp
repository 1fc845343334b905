#pragma once

#include <deque>

#include "nlm/search.hpp"
#include "noise/immerkaer.hpp"

namespace quell {

Reach reach_of(const quell_nlmeans_params &params);

/// The quell_nlmeans filter: turns its options into searches and their strengths.
class Nlmeans final : public Method {
public:
    Nlmeans(const Device &device, const StreamSpec &spec, const quell_nlmeans_params &params);

    void update(const quell_nlmeans_params &params);

    [[nodiscard]] Needs needs() const override;
    [[nodiscard]] Reach reach() const override { return reach_of(params_); }
    void prepare(Device &device, const Storage &storage) override;
    void accept(int64_t frame) override;
    unsigned plan(const Position &position) override;
    void run(const Position &position) override;
    void conclude(const Position &position, Measurements &measurements) override;

private:
    /// The planes that one kernel filters together.
    struct Task {
        SearchPlan plan;
        quell_nlmeans_kernel kernel;
        std::unique_ptr<Search> search;
        Strengths strengths;
    };

    void measure_noise(int64_t frame);
    [[nodiscard]] Strength strength_of(const quell_nlmeans_params &params, int plane, int patch) const;

    Log log_;
    StreamSpec spec_;
    quell_nlmeans_params params_;
    std::deque<quell_nlmeans_params> waiting_; ///< As they were when each frame was pushed.
    std::vector<Task> tasks_;
    std::optional<Immerkaer> estimator_;
    std::array<double, QUELL_MAX_PLANES> noise_{};
    bool uses_noise_ = false; ///< In the current frame.
};

} // namespace quell
