#include "frame/scan.hpp"

namespace quell {

Scan::Scan(const StreamSpec &spec, const MakeMethod &make, bool by_fields) {
    for (int field = 0; field < (by_fields ? 2 : 1); field++) {
        StreamSpec own = spec;
        own.is_second_field = field == 1;
        if (by_fields)
            own.layout = spec.layout.field(field);
        if (by_fields && spec.second && spec.second_role == Second::guide)
            own.second = spec.second->field(field);
        workers_.emplace_back().method = make(own);
    }
}

void Scan::prepare(Device &device, const Storage &storage) {
    if (workers_.size() == 1)
        return workers_[0].method->prepare(device, storage);
    for (int field = 0; Worker & worker : workers_) {
        const Frames *second = storage.second;
        if (second && storage.second_role == Second::guide)
            second = &worker.second.emplace(device, *second, field);
        worker.method->prepare(device, {worker.source.emplace(device, storage.source, field), second,
                                        worker.target.emplace(device, storage.target, field), storage.second_role});
        field++;
    }
}

void Scan::update(const std::function<void(Method &)> &change) {
    for (Worker &worker : workers_)
        change(*worker.method);
}

void Scan::accept(int64_t frame) {
    for (Worker &worker : workers_)
        worker.method->accept(frame);
}

unsigned Scan::plan(const Position &position) {
    unsigned in_all = ~0U;
    for (Worker &worker : workers_)
        in_all &= worker.method->plan(position);
    return in_all;
}

void Scan::run(const Position &position) {
    for (Worker &worker : workers_)
        worker.method->run(position);
}

void Scan::conclude(const Position &position, Measurements &measurements) {
    Measurements others;
    for (Worker &worker : workers_)
        worker.method->conclude(position, &worker == &workers_.front() ? measurements : others);
}

void Scan::work_ahead() {
    for (Worker &worker : workers_)
        worker.method->work_ahead();
}

void Scan::report(int64_t frame, Measurements &measurements) {
    Measurements others;
    for (Worker &worker : workers_)
        worker.method->report(frame, &worker == &workers_.front() ? measurements : others);
}

} // namespace quell
