#pragma once

#include <deque>
#include <functional>
#include <memory>

#include "frame/method.hpp"

namespace quell {

using MakeMethod = std::function<std::unique_ptr<Method>(const StreamSpec &)>;

/// One way through a stream's frames: whole, with one method, or field by field, with a method for each.
class Scan {
public:
    Scan(const StreamSpec &spec, const MakeMethod &make, bool by_fields);

    [[nodiscard]] Needs needs() const { return workers_.front().method->needs(); }
    [[nodiscard]] Reach reach() const { return workers_.front().method->reach(); }
    /// `storage` is of whole frames.
    void prepare(Device &device, const Storage &storage);
    void update(const std::function<void(Method &)> &change);

    /// These do as Method's, for all fields. What is measured is the top field's.
    void accept(int64_t frame);
    unsigned plan(const Position &position);
    void run(const Position &position);
    void conclude(const Position &position, Measurements &measurements);
    void work_ahead();
    void report(int64_t frame, Measurements &measurements);
    void sum_up() const { workers_.front().method->sum_up(); }

private:
    struct Worker {
        std::optional<Frames> source, second, target; ///< One field of the stream's.
        std::unique_ptr<Method> method;
    };
    std::deque<Worker> workers_;
};

} // namespace quell
