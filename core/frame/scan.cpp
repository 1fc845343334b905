#include "frame/scan.hpp"

namespace quell {

Scan::Scan(const StreamSpec &spec, const MakeMethod &make, bool by_fields) {
    for (int field = 0; field < (by_fields ? 2 : 1); field++) {
        StreamSpec own = spec;
        if (by_fields)
            own.layout = spec.layout.field(field);
        if (by_fields && spec.second && spec.second_role == Second::guide)
            own.second = spec.second->field(field);
        parts_.emplace_back().method = make(own);
    }
}

void Scan::prepare(Device &device, const Storage &storage) {
    if (parts_.size() == 1)
        return parts_[0].method->prepare(device, storage);
    for (int field = 0; Part & part : parts_) {
        const Frames *second = storage.second;
        if (second && storage.second_role == Second::guide)
            second = &part.second.emplace(device, *second, field);
        part.method->prepare(device, {part.source.emplace(device, storage.source, field), second,
                                      part.target.emplace(device, storage.target, field), storage.second_role});
        field++;
    }
}

void Scan::update(const std::function<void(Method &)> &change) {
    for (Part &part : parts_)
        change(*part.method);
}

void Scan::accept(int64_t frame) {
    for (Part &part : parts_)
        part.method->accept(frame);
}

unsigned Scan::plan(const Moment &moment) {
    unsigned in_all = ~0U;
    for (Part &part : parts_)
        in_all &= part.method->plan(moment);
    return in_all;
}

void Scan::run(const Moment &moment) {
    for (Part &part : parts_)
        part.method->run(moment);
}

void Scan::conclude(const Moment &moment, Measurements &measurements) {
    Measurements others;
    for (Part &part : parts_)
        part.method->conclude(moment, &part == &parts_.front() ? measurements : others);
}

} // namespace quell
