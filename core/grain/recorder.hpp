#pragma once

#include <memory>

#include "grain/meter.hpp"
#include "grain/table.hpp"

namespace quell::grain {

/// Runs another method, and adds what that removes from each frame to a table.
class Recorder final : public Method {
public:
    /// `spec` is of whole frames. With a method for each field, only the first is wrapped, and measures for both.
    Recorder(std::unique_ptr<Method> inner, StreamSpec spec, std::shared_ptr<Table> table)
        : inner_(std::move(inner)), spec_(std::move(spec)), table_(std::move(table)) {}

    [[nodiscard]] Method &inner() { return *inner_; }

    [[nodiscard]] Needs needs() const override {
        Needs needs = inner_->needs();
        needs.reads_images = false;
        return needs;
    }

    [[nodiscard]] Reach reach() const override { return inner_->reach(); }
    void prepare(Device &device, const Storage &storage) override {
        inner_->prepare(device, storage);
        meter_.emplace(device, spec_, storage);
    }

    void accept(int64_t frame) override {
        times_.push_back(table_->next_time());
        inner_->accept(frame);
    }

    unsigned plan(const Position &position) override { return inner_->plan(position); }
    void run(const Position &position) override { inner_->run(position); }

    /// By now the target holds the frame as the caller gets it: both fields, and whatever passes unfiltered.
    void conclude(const Position &position, Measurements &measurements) override {
        meter_->measure(position.frame);
        inner_->conclude(position, measurements);
    }

    void work_ahead() override { inner_->work_ahead(); }

    void report(int64_t frame, Measurements &measurements) override {
        inner_->report(frame, measurements);
        const Reading reading = meter_->read();
        table_->add(times_.front(), reading.removed, reading.thumbnail);
        times_.pop_front();
    }

    void sum_up() const override { inner_->sum_up(); }

private:
    std::unique_ptr<Method> inner_;
    StreamSpec spec_;
    std::shared_ptr<Table> table_;
    std::optional<Meter> meter_;
    std::deque<double> times_; ///< Of the frames that have been accepted and not reported.
};

} // namespace quell::grain
