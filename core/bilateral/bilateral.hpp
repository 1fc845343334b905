#pragma once

#include "bilateral/smoother.hpp"

namespace quell {

/// The quell_bilateral filter: turns its options into a window for each plane, and picks the way to compute it.
class Bilateral final : public Method {
public:
    Bilateral(const Device &device, const StreamSpec &spec, const quell_bilateral_params &params);

    void update(const quell_bilateral_params &params);

    [[nodiscard]] Needs needs() const override;
    void prepare(Device &device, const Storage &storage) override;
    unsigned plan(const Position &position) override;
    void run(const Position &position) override;

private:
    struct Task {
        SmoothingPlan plan;
        bool on_grid;
        std::optional<quell_bilateral_kernel> kernel; ///< None where the window is sampled.
        std::unique_ptr<Smoother> smoother;

        [[nodiscard]] bool can_take(SmoothingShape shape) const;
    };

    [[nodiscard]] AxisWindow window_of(int log2_subsampling) const;
    [[nodiscard]] Task describe(const Traits &traits, const SmoothingShape &shape) const;

    StreamSpec spec_;
    quell_bilateral_params params_;
    std::vector<Task> tasks_;
};

} // namespace quell
